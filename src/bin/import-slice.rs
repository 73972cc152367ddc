use sliceweave::stages::{harness, import_slice::ImportSlice};

fn main() -> std::process::ExitCode {
    harness::main::<ImportSlice>()
}
