//! Tells the binary and the tests where libtorch is, so that they run with no variable set.

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    let Ok(built_against) = std::env::var("DEP_TCH_LIBTORCH_LIB") else {
        return;
    };
    // `make install` copies libtorch to the first of these.
    println!("cargo:rustc-link-arg=-Wl,-rpath,$ORIGIN/../lib/sliceweave/lib:{built_against}");
    // No symbol of libtorch.so is used, but without it CUDA goes missing.
    println!("cargo:rustc-link-arg=-Wl,--push-state,--no-as-needed,-ltorch,--pop-state");
}
