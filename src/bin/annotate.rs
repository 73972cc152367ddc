use sliceweave::stages::{annotate::Annotate, harness};

fn main() -> std::process::ExitCode {
    harness::main::<Annotate>()
}
