use sliceweave::stages::{harness, merge_peaks::MergePeaks};

fn main() -> std::process::ExitCode {
    harness::main::<MergePeaks>()
}
