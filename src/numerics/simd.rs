//! SIMD chosen at run time.
//!
//! Kernels are plain Rust on [`Line`]s, inside [`vectorised`].

use std::ops::{Add, AddAssign, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

pub use crate::core::vectorised;

pub const LANES: usize = 16;

/// One cache line of floats: an AVX-512 register, or two of AVX2.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [f32; LANES]);

impl Line {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    fn zip(mut self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    /// Combines the lanes by halves, which is both quick and the same on every CPU.
    #[inline(always)]
    fn reduce(self, combine: impl Fn(f32, f32) -> f32) -> f32 {
        // Left to see through this, LLVM narrows all the arithmetic before it to two lanes.
        let Self(lanes) = std::hint::black_box(self);
        let half: [f32; 8] = std::array::from_fn(|lane| combine(lanes[lane], lanes[lane + 8]));
        let quarter: [f32; 4] = std::array::from_fn(|lane| combine(half[lane], half[lane + 4]));
        combine(combine(quarter[0], quarter[2]), combine(quarter[1], quarter[3]))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.reduce(f32::add)
    }
}

impl Add for Line {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, f32::add)
    }
}

impl AddAssign for Line {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Line {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.zip(other, f32::sub)
    }
}

impl Mul for Line {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.zip(other, f32::mul)
    }
}

impl Mul<f32> for Line {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self * Self([factor; LANES])
    }
}

/// Two lines: the unit in which sparse kernels walk along a dense row.
pub type Strip = [Line; 2];
pub const STRIP: usize = 2 * LANES;
pub const ZERO_STRIP: Strip = [Line::ZERO; 2];

/// `sum += factor * strip`
#[inline(always)]
pub fn add_scaled(sum: &mut Strip, factor: f32, strip: &Strip) {
    sum[0] += strip[0] * factor;
    sum[1] += strip[1] * factor;
}

/// A dense matrix cut into panels of [`STRIP`] columns, the last padded with zeros.
pub struct Panels(pub Vec<Vec<Strip>>);

impl Panels {
    /// Copies a row-major matrix.
    pub fn of(matrix: &[f32], width: usize) -> Self {
        Self::padded(matrix, width, width, 0.0)
    }

    /// The same with a further column of ones.
    pub fn with_ones(matrix: &[f32], width: usize) -> Self {
        Self::padded(matrix, width, width + 1, 1.0)
    }

    fn padded(matrix: &[f32], width: usize, padded_width: usize, filler: f32) -> Self {
        const BLOCK_ROWS: usize = 512;
        let panel = |first: usize| {
            let (own, all) = (STRIP.min(width - first), STRIP.min(padded_width - first));
            let mut strips = vec![ZERO_STRIP; matrix.len() / width];
            strips.par_chunks_mut(BLOCK_ROWS).zip(matrix.par_chunks(BLOCK_ROWS * width)).for_each(|(strips, rows)| {
                for (strip, row) in
                    bytemuck::cast_slice_mut::<_, [f32; STRIP]>(strips).iter_mut().zip(rows.chunks_exact(width))
                {
                    strip[..own].copy_from_slice(&row[first..first + own]);
                    strip[own..all].fill(filler);
                }
            });
            strips
        };
        Self((0..padded_width).step_by(STRIP).map(panel).collect())
    }
}

/// e^x to about one part in ten million, without branches so that loops over it vectorise.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this moves the rounded integer into the lowest bits of the mantissa.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = -2.121_944_4e-4;
    let x = x.clamp(-87.0, 88.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let rest = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    let mut series = 1.0 / 5040.0;
    for coefficient in [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + coefficient;
    }
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// The logarithm of a positive, normal x to about one part in a million, without branches.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x is a power of two times a number between the root of a half and the root of two.
    let twos = (x.to_bits() as i32 - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let rest = f32::from_bits((x.to_bits() as i32 - (twos << 23)) as u32);
    let ratio = (rest - 1.0) / (rest + 1.0);
    let square = ratio * ratio;
    twos as f32 * std::f32::consts::LN_2
        + ratio * (2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0))))
}

/// The sum of `term` over the pairs of two equally long rows.
#[inline(always)]
pub fn sum_pairs(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32 + Copy) -> f32 {
    let ((left_lines, left_rest), (right_lines, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = Line::ZERO;
    for (left, right) in left_lines.iter().zip(right_lines) {
        sums += Line(*left).zip(Line(*right), term);
    }
    let mut sum = sums.sum();
    for (&left, &right) in left_rest.iter().zip(right_rest) {
        sum += term(left, right);
    }
    sum
}

#[inline(always)]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    sum_pairs(left, right, f32::mul)
}

#[inline(always)]
pub fn squared_distance(left: &[f32], right: &[f32]) -> f32 {
    sum_pairs(left, right, |a, b| (a - b) * (a - b))
}

#[inline(always)]
pub fn largest(row: &[f32]) -> f32 {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let Some(&last) = row.last_chunk::<LANES>() else {
        return row.iter().copied().fold(f32::NEG_INFINITY, larger);
    };
    let mut lanes = Line(last);
    for line in row.as_chunks::<LANES>().0 {
        lanes = lanes.zip(Line(*line), larger);
    }
    lanes.reduce(larger)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::synthetic::random_matrix;

    #[test]
    fn exp_is_exact_to_rounding() {
        for x in random_matrix(1, 10_000, 0) * 80.0 {
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 3e-7, "{x}");
        }
    }

    #[test]
    fn ln_is_exact_to_a_millionth() {
        for x in (-600..600).map(|step| 1.1f32.powi(step)) {
            assert!((ln(x) - x.ln()).abs() <= 1e-6 * x.ln().abs().max(1.0), "{x}");
        }
    }
}
