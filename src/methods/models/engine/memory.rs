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

/// A new matrix, every entry of which `fill` must write.
pub fn filled(shape: [usize; 2], fill: impl FnOnce(&mut [f32])) -> Tensor {
    let tensor = Tensor::empty(shape.map(|size| size as i64), (Kind::Float, Device::Cpu));
    if tensor.numel() > 0 {
        // SAFETY: the tensor is new, so nothing else refers to its floats.
        fill(unsafe { std::slice::from_raw_parts_mut(tensor.data_ptr().cast(), tensor.numel()) });
    }
    tensor
}

/// Every step frees and allocates the same large arrays. Returning them to the system in between
/// would cost a page fault for every page, each step.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these calls only set two of the allocator's thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
    }
}
