use sliceweave::stages::{export_peaks::ExportPeaks, harness};

fn main() -> std::process::ExitCode {
    harness::main::<ExportPeaks>()
}
