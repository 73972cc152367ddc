//! Leading eigenvectors of a large symmetric operator, by block Lanczos iteration with full
//! reorthogonalisation (Golub and Underwood 1977). Applied to A A' or A' A, this is a truncated SVD.

use anyhow::{Result, anyhow};
use faer::{Mat, MatRef, Side};
use rand::RngExt;
use rayon::prelude::*;

use super::dense::{add_product, product, rows, rows_mut, sum_in_order};
use super::random::Random;
use super::simd::{STRIP, Strip, ZERO_STRIP};

/// Iteration ends when the sum of the wanted eigenvalues grows by less than this share between checks.
const TOLERANCE: f64 = 2e-3;
const BLOCKS_BETWEEN_CHECKS: usize = 2;
/// The basis never grows beyond this many times the number of wanted vectors, plus a few blocks.
const LARGEST_BASIS: usize = 10;
const CHUNK_ROWS: usize = 1024;

/// The `count` leading eigenvectors of a positive semi-definite operator on `size` dimensions,
/// as blocks of [`STRIP`] columns. Columns past `count` are zero.
pub fn leading_eigenvectors(
    size: usize,
    count: usize,
    apply: impl Fn(&[Strip]) -> Vec<Strip>,
    random: &mut Random,
) -> Result<Vec<Vec<Strip>>> {
    let fewest_blocks = (2 * count).div_ceil(STRIP) + 2;
    let most_blocks = (LARGEST_BASIS * count).div_ceil(STRIP) + 8;
    // A space that a few blocks would fill is taken whole, which is exact.
    let whole = size <= (fewest_blocks + 4) * STRIP;
    let most_blocks = if whole { size.div_ceil(STRIP) } else { most_blocks.min(size / STRIP) };

    let mut basis = Basis(Vec::new());
    // Column block b of the projected operator, down to its diagonal.
    let mut projected: Vec<Vec<f32>> = Vec::new();
    let (mut image, mut captured) = (vec![ZERO_STRIP; size], 0.0);
    loop {
        let block = if whole { unit_block(size, basis.0.len()) } else { basis.next_block(image, random) };
        image = apply(&block);
        basis.0.push(block);
        projected.push(basis.project_out(&mut image));

        let blocks = basis.0.len();
        let due = !whole && blocks >= fewest_blocks && (blocks - fewest_blocks).is_multiple_of(BLOCKS_BETWEEN_CHECKS);
        if blocks == most_blocks {
            break;
        } else if due {
            let values = assemble::<f32>(&projected).self_adjoint_eigenvalues(Side::Upper).map_err(no_convergence)?;
            let sum: f64 = values.iter().rev().take(count).copied().map(f64::from).sum();
            if sum - captured <= TOLERANCE * sum {
                break;
            }
            captured = sum;
        }
    }
    let eigen = assemble::<f64>(&projected).self_adjoint_eigen(Side::Upper).map_err(no_convergence)?;
    let vectors = eigen.U().reverse_cols();
    let combine = |first: usize| {
        let wanted = |row, column| if first + column < count { vectors[(row, first + column)] as f32 } else { 0.0 };
        let mut block = vec![ZERO_STRIP; size];
        basis.add_combination(Mat::from_fn(vectors.nrows(), STRIP, wanted).as_ref(), &mut block);
        block
    };
    Ok((0..count).step_by(STRIP).map(combine).collect())
}

fn no_convergence(error: faer::linalg::evd::EvdError) -> anyhow::Error {
    anyhow!("the eigendecomposition failed ({error:?}); try another --seed")
}

fn matrix(block: &[Strip]) -> MatRef<'_, f32> {
    rows(bytemuck::cast_slice(block), STRIP)
}

fn unit_block(size: usize, number: usize) -> Vec<Strip> {
    let mut block = vec![ZERO_STRIP; size];
    for (column, strip) in block[number * STRIP..].iter_mut().take(STRIP).enumerate() {
        bytemuck::cast_slice_mut::<_, f32>(strip)[column] = 1.0;
    }
    block
}

fn assemble<T: From<f32>>(projected: &[Vec<f32>]) -> Mat<T> {
    let size = projected.len() * STRIP;
    Mat::from_fn(size, size, |row, column| {
        let (row, column) = (row.min(column), row.max(column));
        T::from(projected[column / STRIP][row * STRIP + column % STRIP])
    })
}

/// Orthonormal blocks.
struct Basis(Vec<Vec<Strip>>);

impl Basis {
    /// An orthonormal block for `residual`, orthogonal to the basis.
    fn next_block(&self, mut residual: Vec<Strip>, random: &mut Random) -> Vec<Strip> {
        // Noise at the level of rounding supplies new directions where the operator has run out of them.
        let values: &mut [f32] = bytemuck::cast_slice_mut(&mut residual);
        let largest = values.iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
        for value in values {
            *value = *value / largest.max(f32::MIN_POSITIVE) + 1e-6 * random.random_range(-1.0..1.0);
        }
        orthonormalise(&mut residual);
        // Where a projection removes much, its rounding is magnified and it must be repeated.
        for _ in 0..4 {
            let removed: f32 = self.project_out(&mut residual).iter().map(|part| part * part).sum();
            orthonormalise(&mut residual);
            if removed < 0.25 {
                break;
            }
        }
        residual
    }

    /// Removes the basis's part from `block`, and returns its coefficients: a row per basis vector.
    fn project_out(&self, block: &mut [Strip]) -> Vec<f32> {
        let parts = block.par_chunks(CHUNK_ROWS).enumerate().map(|(chunk, block)| {
            let mut part = vec![0.0; self.0.len() * STRIP * STRIP];
            for (known, part) in self.0.iter().zip(part.chunks_exact_mut(STRIP * STRIP)) {
                let known = matrix(&known[chunk * CHUNK_ROWS..][..block.len()]);
                product(rows_mut(part, STRIP), known.transpose(), matrix(block));
            }
            part
        });
        let coefficients = sum_in_order(parts.collect());
        self.add_combination((-rows(&coefficients, STRIP)).as_ref(), block);
        coefficients
    }

    fn add_combination(&self, coefficients: MatRef<'_, f32>, block: &mut [Strip]) {
        block.par_chunks_mut(CHUNK_ROWS).enumerate().for_each(|(chunk, block)| {
            for (number, known) in self.0.iter().enumerate() {
                let known = matrix(&known[chunk * CHUNK_ROWS..][..block.len()]);
                add_product(
                    rows_mut(bytemuck::cast_slice_mut(block), STRIP),
                    known,
                    coefficients.subrows(number * STRIP, STRIP),
                );
            }
        });
    }
}

fn orthonormalise(block: &mut [Strip]) {
    let orthonormal = matrix(block).qr().compute_thin_Q();
    rows_mut(bytemuck::cast_slice_mut::<_, f32>(block), STRIP).copy_from(&orthonormal);
}
