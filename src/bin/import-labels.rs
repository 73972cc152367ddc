use sliceweave::stages::{harness, import_labels::ImportLabels};

fn main() -> std::process::ExitCode {
    harness::main::<ImportLabels>()
}
