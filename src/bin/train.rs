// These two are not in the library, so that no other binary links libtorch.
#[path = "../methods/models/mod.rs"]
mod models;
#[path = "../stages/train/mod.rs"]
mod stage;

fn main() -> std::process::ExitCode {
    sliceweave::stages::harness::main::<stage::Train>()
}
