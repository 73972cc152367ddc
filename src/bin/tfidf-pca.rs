use sliceweave::stages::{harness, tfidf_pca::TfidfPca};

fn main() -> std::process::ExitCode {
    harness::main::<TfidfPca>()
}
