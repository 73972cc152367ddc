//! CPU tensors as plain slices, for the kernels.

#![allow(unsafe_code)]

use tch::{Device, Kind, Tensor};

/// A tensor's entries. No operation changes a tensor in place while a step is being computed.
///
/// # Panics
/// Unless the tensor is contiguous, 32-bit and on the CPU.
pub fn values(tensor: &Tensor) -> &[f32] {
    assert!(tensor.device() == Device::Cpu && tensor.kind() == Kind::Float && tensor.is_contiguous());
    match tensor.numel() {
        0 => &[],
        // SAFETY: by the assertion, the pointer leads to that many floats, which live as long as the tensor.
        length => unsafe { std::slice::from_raw_parts(tensor.data_ptr().cast(), length) },
    }
}

/// A new matrix of zeros, for `fill` to write in.
pub fn filled(shape: [usize; 2], fill: impl FnOnce(&mut [f32])) -> Tensor {
    let tensor = Tensor::zeros(shape.map(|size| size as i64), (Kind::Float, Device::Cpu));
    if tensor.numel() > 0 {
        // SAFETY: its floats are initialised, and the tensor is new, so nothing else refers to them.
        fill(unsafe { std::slice::from_raw_parts_mut(tensor.data_ptr().cast(), tensor.numel()) });
    }
    tensor
}
