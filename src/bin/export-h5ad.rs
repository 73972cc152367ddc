use sliceweave::stages::{export_h5ad::ExportH5ad, harness};

fn main() -> std::process::ExitCode {
    harness::main::<ExportH5ad>()
}
