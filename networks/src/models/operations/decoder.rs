//! A wide output layer's error against a sparse target, in tiles: the output is never held whole.

use std::ops::Range;

use rayon::prelude::*;
use tch::Kind;

use super::activation::{elu, elu_slope};
use super::{Mask, SparseRows};
use crate::models::engine::{Tape, Value, filled, shape, values};
use sliceweave::core::Csr;
use sliceweave::numerics::dense::{add_product, product, rows, rows_mut, sum_in_order};
use sliceweave::numerics::simd::{dot, vectorised};

const TILE_ROWS: usize = 256;
const TILE_COLUMNS: usize = 256;
/// The columns are dealt into this many parts at most, each with its own gradient of the input.
const MOST_PARTS: usize = 16;
/// The most outputs that the tensor expression holds at once.
const DEVICE_TILE: usize = 1 << 25;

/// The mean over entries of `(dropout(ELU(input W')) - target)^2`.
pub fn decoding_error(tape: &Tape, input: &Value, weight: &Value, mask: Mask, target: &SparseRows) -> Value {
    let (size @ [count, width], columns) = (shape(&input.tensor), target.matrix.columns);
    let entries = (count * columns) as f64;
    if !tape.uses_kernels() {
        return tape.in_tiles([input, weight], count, DEVICE_TILE.div_ceil(columns), |[input, weight], rows| {
            let output = input.narrow(0, rows.start as i64, rows.len() as i64).matmul(&weight.tr()).elu();
            let output = mask.expression(&output, rows.start * columns) * output;
            (output - target.tensor(rows).to_dense(None, false)).square().sum(Kind::Float) / entries
        });
    }
    let tiles =
        Tiles { input: values(&input.tensor), width, mask, target: &target.matrix, factor: (2.0 / entries) as f32 };
    let part_columns = columns.div_ceil(MOST_PARTS).next_multiple_of(TILE_COLUMNS);
    let (weights, mut errors, mut to_input) = (values(&weight.tensor), Vec::new(), Vec::new());
    let to_weight = filled([columns, width], |out| {
        let parts = out.par_chunks_mut(part_columns * width).zip(weights.par_chunks(part_columns * width));
        (errors, to_input) =
            parts.enumerate().map(|(part, (out, weights))| tiles.run(part * part_columns, weights, out)).unzip();
    });
    let to_input = filled(size, |out| out.copy_from_slice(&sum_in_order(to_input)));
    tape.with_gradients(errors.iter().sum::<f64>() / entries, [(input, to_input), (weight, to_weight)])
}

struct Tiles<'a> {
    input: &'a [f32],
    width: usize,
    mask: Mask,
    target: &'a Csr<f32>,
    /// From a residual to its gradient.
    factor: f32,
}

impl Tiles<'_> {
    /// For the columns from `first` that have these weights: the sum of squares, and the input's gradient.
    fn run(&self, first: usize, weights: &[f32], to_weights: &mut [f32]) -> (f64, Vec<f32>) {
        let width = self.width;
        let (mut error, mut to_input) = (0.0, vec![0.0; self.input.len()]);
        let (mut tile, mut transposed) = (vec![0.0; TILE_ROWS * TILE_COLUMNS], vec![0.0; width * TILE_COLUMNS]);
        let before = |row| self.target.row(row).0.partition_point(|&column| (column as usize) < first);
        let mut unread: Vec<Range<usize>> = (0..self.target.rows())
            .map(|row| self.target.offsets[row] + before(row)..self.target.offsets[row + 1])
            .collect();
        to_weights.fill(0.0);
        let strips = weights.chunks(TILE_COLUMNS * width).zip(to_weights.chunks_mut(TILE_COLUMNS * width));
        for ((weights, to_weights), first) in strips.zip((first..).step_by(TILE_COLUMNS)) {
            let columns = weights.len() / width;
            let transposed = &mut transposed[..weights.len()];
            rows_mut(transposed, columns).copy_from(rows(weights, width).transpose());
            let blocks = self.input.chunks(TILE_ROWS * width).zip(to_input.chunks_mut(TILE_ROWS * width));
            for (block, ((input, to_input), unread)) in blocks.zip(unread.chunks_mut(TILE_ROWS)).enumerate() {
                let tile = &mut tile[..unread.len() * columns];
                product(rows_mut(tile, columns), rows(input, width), rows(transposed, columns));
                error += f64::from(self.compare(tile, block * TILE_ROWS, first..first + columns, unread));
                add_product(rows_mut(to_input, width), rows(tile, columns), rows(weights, width));
                add_product(rows_mut(to_weights, width), rows(tile, columns).transpose(), rows(input, width));
            }
        }
        (error, to_input)
    }

    /// Turns a tile of products into their gradients, and returns its sum of squares.
    fn compare(&self, tile: &mut [f32], first_row: usize, columns: Range<usize>, unread: &mut [Range<usize>]) -> f32 {
        let (mask, factor, target) = (self.mask, self.factor, self.target);
        vectorised(
            #[inline(always)]
            || {
                let mut error = 0.0;
                for ((products, unread), row) in tile.chunks_exact_mut(columns.len()).zip(unread).zip(first_row..) {
                    let mut residuals = [0.0; TILE_COLUMNS];
                    for (&column, &value) in target.indices[unread.clone()].iter().zip(&target.values[unread.clone()]) {
                        let Some(slot) = residuals.get_mut(column as usize - columns.start) else { break };
                        (*slot, unread.start) = (value, unread.start + 1);
                    }
                    let first = (row * target.columns + columns.start) as u32;
                    for (column, (product, residual)) in products.iter_mut().zip(&mut residuals).enumerate() {
                        let (output, kept) = (elu(*product), mask.factor(first.wrapping_add(column as u32)));
                        *residual = kept * output - *residual;
                        *product = factor * kept * *residual * elu_slope(output);
                    }
                    error += dot(&residuals, &residuals);
                }
                error
            },
        )
    }
}
