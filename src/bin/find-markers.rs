use sliceweave::stages::{find_markers::FindMarkers, harness};

fn main() -> std::process::ExitCode {
    harness::main::<FindMarkers>()
}
