fn main() -> std::process::ExitCode {
    sliceweave::launcher::launch(env!("CARGO_BIN_NAME"))
}
