use sliceweave::stages::{harness, score_motifs::ScoreMotifs};

fn main() -> std::process::ExitCode {
    harness::main::<ScoreMotifs>()
}
