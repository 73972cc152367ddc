//! What every model needs: a device, parameters, gradients, an optimiser and a loop.

mod adam;
mod memory;
mod parameters;
mod tape;
mod training;
mod workers;

pub use adam::Adam;
pub use memory::{filled, values};
pub use parameters::{Layer, ParameterId, Parameters};
pub use tape::{Tape, Value};
pub use training::{Model, Step, train};

use ndarray::Array2;
use tch::{Device, Tensor};

use sliceweave::numerics::dense::flat;

/// How operations are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Our fused kernels on the CPU. The result does not depend on the number of threads.
    Kernels,
    /// libtorch's expressions and its automatic gradients.
    Tensors(Device),
}

impl Engine {
    pub fn cuda() -> Option<Self> {
        tch::Cuda::is_available().then_some(Self::Tensors(Device::Cuda(0)))
    }

    /// Sets up the process for a training loop, which lasts as long as the result is kept.
    pub fn prepare(self) -> workers::Awake {
        // libtorch's own threads would make sums depend on their number.
        tch::set_num_threads(1);
        workers::Awake::new(self == Self::Kernels)
    }

    pub fn device(self) -> Device {
        match self {
            Self::Kernels => Device::Cpu,
            Self::Tensors(device) => device,
        }
    }

    pub fn tensor(self, array: &Array2<f32>) -> Tensor {
        Tensor::from_slice(flat(array)).view([array.nrows() as i64, array.ncols() as i64]).to(self.device())
    }

    pub fn indices(self, indices: impl Iterator<Item = usize>) -> Tensor {
        Tensor::from_slice(&indices.map(|index| index as i64).collect::<Vec<_>>()).to(self.device())
    }
}

/// Any tensor's entries, row by row.
pub fn to_vec(tensor: &Tensor) -> Vec<f32> {
    values(&tensor.detach().to(Device::Cpu).contiguous()).to_vec()
}

pub fn to_array(matrix: &Tensor) -> Array2<f32> {
    Array2::from_shape_vec(shape(matrix), to_vec(matrix)).expect("the shape is the tensor's own")
}

/// A matrix's rows and columns.
pub fn shape(matrix: &Tensor) -> [usize; 2] {
    let size = matrix.size();
    [size[0] as usize, size[1] as usize]
}

/// With the GPU, if there is one.
#[cfg(test)]
pub fn tensor_engines() -> impl Iterator<Item = Engine> {
    [Engine::Tensors(Device::Cpu)].into_iter().chain(Engine::cuda())
}
