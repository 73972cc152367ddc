use sliceweave::stages::{export_model::ExportModel, harness};

fn main() -> std::process::ExitCode {
    harness::main::<ExportModel>()
}
