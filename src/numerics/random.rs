//! Seeded random numbers.

use ndarray::Array2;
use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::by_row::select_rows;

/// A generator whose output is fixed by its specification, so seeds keep their meaning.
pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// One of a seed's independent streams. Parallel work takes a stream per item, never per thread.
pub fn stream(seed: u64, number: u64) -> Random {
    Random::seed_from_u64(xxh3_64_with_seed(&number.to_le_bytes(), seed))
}

pub const HASH_FACTORS: [u32; 3] = [0x9e37_79b9, 0x85eb_ca6b, 0xc2b2_ae35];

/// Random bits for a number. Unlike a generator's draws these do not depend on each other, so they vectorise.
#[inline(always)]
pub fn hash(number: u32, key: u32) -> u32 {
    let mix = |bits: u32, factor: u32| (bits ^ (bits >> 16)).wrapping_mul(factor);
    let bits = mix(mix(number.wrapping_mul(HASH_FACTORS[0]) ^ key, HASH_FACTORS[1]), HASH_FACTORS[2]);
    bits ^ (bits >> 16)
}

/// Picks one row in about `stride`. A hash, since every n-th spot of a grid would be some of its lanes.
pub fn is_sampled(row: usize, stride: usize) -> bool {
    (hash(row as u32, 0) as usize).is_multiple_of(stride)
}

/// At most `most` rows, drawn at random and kept in their order.
pub fn sample_rows(matrix: &Array2<f32>, most: usize, random: &mut Random) -> Array2<f32> {
    let mut rows = rand::seq::index::sample(random, matrix.nrows(), most.min(matrix.nrows())).into_vec();
    rows.sort_unstable();
    select_rows(matrix, &rows)
}

/// About `most` rows: the same share of each class, but enough of a small one for it to win a vote.
pub fn sample_of_classes(classes: &[u32], most: usize) -> Vec<usize> {
    const FEWEST: usize = 100;
    let mut sizes = vec![0; classes.iter().max().map_or(0, |&last| last as usize + 1)];
    classes.iter().for_each(|&class| sizes[class as usize] += 1);
    let stride = |row: usize| classes.len().div_ceil(most).min(sizes[classes[row] as usize] / FEWEST).max(1);
    (0..classes.len()).filter(|&row| is_sampled(row, stride(row))).collect()
}
