use sliceweave::stages::{harness, trace_lineage::TraceLineage};

fn main() -> std::process::ExitCode {
    harness::main::<TraceLineage>()
}
