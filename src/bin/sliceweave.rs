fn main() -> std::process::ExitCode {
    sliceweave::driver::main()
}
