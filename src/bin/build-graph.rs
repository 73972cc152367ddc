use sliceweave::stages::{build_graph::BuildGraph, harness};

fn main() -> std::process::ExitCode {
    harness::main::<BuildGraph>()
}
