use sliceweave::stages::{find_domains::FindDomains, harness};

fn main() -> std::process::ExitCode {
    harness::main::<FindDomains>()
}
