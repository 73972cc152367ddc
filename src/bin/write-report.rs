use sliceweave::stages::{harness, write_report::WriteReport};

fn main() -> std::process::ExitCode {
    harness::main::<WriteReport>()
}
