//! A network's parameters, as they are stored.

use crate::models::engine::{Parameters, to_vec};
use sliceweave::formats::tables::weights::Arrays;

pub fn weights_of(parameters: &Parameters) -> Arrays {
    let mut weights = Arrays::default();
    for (name, tensor) in parameters.names.iter().zip(&parameters.tensors) {
        weights.add(name, &tensor.size().into_iter().map(|size| size as usize).collect::<Vec<_>>(), &to_vec(tensor));
    }
    weights
}
