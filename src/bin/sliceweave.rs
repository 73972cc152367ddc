use sliceweave::stages::harness::allocator::{self, Allocator};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    allocator::tune();
    sliceweave::driver::main()
}
