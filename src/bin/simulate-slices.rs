use sliceweave::stages::{harness, simulate_slices::SimulateSlices};

fn main() -> std::process::ExitCode {
    harness::main::<SimulateSlices>()
}
