use sliceweave::stages::{evaluate::Evaluate, harness};

fn main() -> std::process::ExitCode {
    harness::main::<Evaluate>()
}
