//! A sparse input, and the first layer's product with it.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;
use tch::{Kind, Tensor};

use crate::models::engine::{Engine, Layer, Tape, Value, filled, shape, values};
use sliceweave::core::Csr;
use sliceweave::numerics::simd::{Panels, STRIP, Strip};
use sliceweave::numerics::tiled::TiledMatrix;

pub struct SparseRows {
    pub(super) matrix: Arc<Csr<f32>>,
    layout: Layout,
}

enum Layout {
    Tiled(TiledMatrix),
    /// Each entry's row and column, and its value, on the device.
    Entries([Tensor; 2]),
}

impl SparseRows {
    pub fn new(engine: Engine, matrix: Arc<Csr<f32>>) -> Rc<Self> {
        let layout = if engine == Engine::Kernels {
            Layout::Tiled(TiledMatrix::from_rows(matrix.rows(), matrix.columns, |row, entries| {
                entries.extend(matrix.entries(row).map(|(column, value)| (column as u32, value)));
            }))
        } else {
            let rows = (0..matrix.rows()).flat_map(|row| std::iter::repeat_n(row, matrix.row(row).0.len()));
            let places = engine.indices(rows.chain(matrix.indices.iter().map(|&column| column as usize)));
            Layout::Entries([
                places.view([2, matrix.values.len() as i64]),
                Tensor::from_slice(&matrix.values).to(engine.device()),
            ])
        };
        Rc::new(Self { matrix, layout })
    }

    pub fn rows(&self) -> usize {
        self.matrix.rows()
    }

    /// Some rows as one of libtorch's sparse tensors.
    pub(super) fn tensor(&self, rows: Range<usize>) -> Tensor {
        let Layout::Entries(parts) = &self.layout else { unreachable!("kernels take no tensor") };
        let [first, end] = [rows.start, rows.end].map(|row| self.matrix.offsets[row] as i64);
        let [places, values] = parts.each_ref().map(|part| part.narrow(-1, first, end - first));
        let origin = Tensor::from_slice(&[rows.start as i64, 0]).view([2, 1]).to(places.device());
        let size = [rows.len() as i64, self.matrix.columns as i64];
        Tensor::sparse_coo_tensor_indices_size(&(places - origin), &values, size, (Kind::Float, values.device()), true)
    }
}

/// `input W + b`. This weight is stored inputs by outputs, the order in which a sparse row reads it.
pub fn sparse_affine(tape: &Tape, input: &Rc<SparseRows>, layer: Layer) -> Value {
    let (weight, bias) = tape.layer(layer);
    let bias = bias.expect("the layer has a bias").tensor.detach();
    let Layout::Tiled(_) = &input.layout else {
        return Value::of(input.tensor(0..input.rows()).mm(&weight.tensor) + bias);
    };
    // A normalisation follows and cancels the bias, so that gets no gradient.
    let output = by_strips(&weight.tensor, input, TiledMatrix::times, values(&bias));
    let input = input.clone();
    tape.record(output, &[&weight], move |gradient| {
        vec![Some(by_strips(gradient, &input, TiledMatrix::transposed_times, &vec![0.0; shape(gradient)[1]]))]
    })
}

/// A product with each strip of `dense`'s columns, side by side, plus `bias` on every row.
fn by_strips(
    dense: &Tensor,
    sparse: &SparseRows,
    product: fn(&TiledMatrix, &[Strip]) -> Vec<Strip>,
    bias: &[f32],
) -> Tensor {
    const BLOCK_ROWS: usize = 64;
    let (Layout::Tiled(matrix), width) = (&sparse.layout, bias.len()) else { unreachable!("only kernels call this") };
    let panels = Panels::of(values(dense), width).0;
    let strips: Vec<Vec<Strip>> = panels.into_par_iter().map(|panel| product(matrix, &panel)).collect();
    filled([strips[0].len(), width], |out| {
        out.par_chunks_mut(BLOCK_ROWS * width).enumerate().for_each(|(block, out)| {
            for ((strips, bias), first) in strips.iter().zip(bias.chunks(STRIP)).zip((0..).step_by(STRIP)) {
                let strips: &[[f32; STRIP]] = bytemuck::cast_slice(&strips[block * BLOCK_ROWS..]);
                for (out, strip) in out.chunks_exact_mut(width).zip(strips) {
                    out[first..].iter_mut().zip(strip).zip(bias).for_each(|((out, value), bias)| *out = value + bias);
                }
            }
        });
    })
}
