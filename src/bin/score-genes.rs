use sliceweave::stages::{harness, score_genes::ScoreGenes};

fn main() -> std::process::ExitCode {
    harness::main::<ScoreGenes>()
}
