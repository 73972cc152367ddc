//! The choice of instruction set, which parsers and numerics share.

/// Compiles `kernel` once per instruction set, and runs the best that the CPU has. The closure, and
/// whatever it calls, must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}
