//! Tells `train` and the tests where libtorch is, so that they run with no variable set.

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    let Ok(built_against) = std::env::var("DEP_TCH_LIBTORCH_LIB") else {
        return;
    };
    let arguments = [
        // `make install` copies libtorch to the first of these.
        format!("-Wl,-rpath,$ORIGIN/../lib/sliceweave/lib:{built_against}"),
        // No symbol of libtorch.so is used, but without it CUDA goes missing.
        "-Wl,--push-state,--no-as-needed,-ltorch,--pop-state".to_owned(),
    ];
    for argument in arguments {
        println!("cargo:rustc-link-arg-bin=train={argument}");
        println!("cargo:rustc-link-arg-tests={argument}");
    }
}
