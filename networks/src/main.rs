//! `train-network`: what `train` becomes for INSTINCT and spatiAlign. It takes the same flags.

mod models;
mod stage;

use sliceweave::stages::harness::allocator::{self, Allocator};
use sliceweave::stages::harness::{self, Stage};
use sliceweave::stages::train::Train;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    allocator::tune();
    harness::main(Train::NAME, &sliceweave::pipeline::stages(), std::env::args_os().skip(1).collect(), Some(stage::run))
}
