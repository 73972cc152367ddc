use sliceweave::stages::{embed_umap::EmbedUmap, harness};

fn main() -> std::process::ExitCode {
    harness::main::<EmbedUmap>()
}
