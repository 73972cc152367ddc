use sliceweave::stages::{apply_model::ApplyModel, harness};

fn main() -> std::process::ExitCode {
    harness::main::<ApplyModel>()
}
