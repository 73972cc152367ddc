use sliceweave::stages::{fragment_count::FragmentCount, harness};

fn main() -> std::process::ExitCode {
    harness::main::<FragmentCount>()
}
