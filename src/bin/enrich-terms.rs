use sliceweave::stages::{enrich_terms::EnrichTerms, harness};

fn main() -> std::process::ExitCode {
    harness::main::<EnrichTerms>()
}
