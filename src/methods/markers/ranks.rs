//! Each group against the rest, for every feature. Only non-zero values are sorted: O(non-zeros log spots).
//!
//! METHOD: by default the ranks are taken within each slice and level of depth, and combined as van Elteren (1960) does, so
//! that neither's effect can pass for a group's. The variance allows for ties, without which a peak open
//! in few spots could never be significant. The statistic then also allows for the skew of such a peak's
//! rank sum, which would give false markers. Scanpy's test, which the papers use, has none of the three.

use std::ops::Range;

use rayon::prelude::*;

/// A task sorts about this many values.
const TASK_ENTRIES: usize = 1 << 22;
const FEWEST_TASKS: usize = 16;
const DEPTH_LEVELS: usize = 8;
const FEWEST_IN_LEVEL: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub struct Contrast {
    /// Standard normal if the group is like the rest.
    pub statistic: f64,
    /// Inside the group, and outside it.
    pub means: [f64; 2],
}

/// A spot's features that are not zero, their values, and its group.
pub struct Spot<'a, T> {
    pub columns: &'a [u32],
    pub values: &'a [T],
    /// What the values are divided by before they are ranked.
    pub total: f32,
    pub group: u32,
}

/// Spots that are compared only with each other.
pub struct Stratum<'a, T> {
    /// By ascending total.
    spots: Vec<Spot<'a, T>>,
    /// So many are ranked together. The means are still of all.
    level_length: usize,
}

impl<'a, T> Stratum<'a, T> {
    /// A deep spot has fewer zeros, which alone would raise its ranks. `by_depth` ranks it among its like.
    pub fn new(mut spots: Vec<Spot<'a, T>>, by_depth: bool) -> Self {
        spots.sort_by(|a, b| a.total.total_cmp(&b.total));
        let levels = if by_depth { (spots.len() / FEWEST_IN_LEVEL).clamp(1, DEPTH_LEVELS) } else { 1 };
        Self { level_length: spots.len().div_ceil(levels).max(1), spots }
    }
}

/// One feature in one group, summed over the strata.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// The rank sum's first three cumulants: its excess, its variance and its skew.
    cumulants: [f64; 3],
    means: [f64; 2],
}

/// Takes the strata one after another, so only one need be in memory.
pub struct RankSums {
    groups: usize,
    allow_for_ties: bool,
    /// Feature by feature, one for each group.
    sums: Vec<Sums>,
    /// What each group's means are divided by.
    weights: Vec<f64>,
}

/// Spots that are ranked together.
struct Level<'a> {
    spots: f64,
    sizes: Vec<f64>,
    /// Each group's share of the whole stratum.
    shares: &'a [f64],
    allow_for_ties: bool,
}

impl RankSums {
    pub fn new(features: usize, groups: usize, allow_for_ties: bool) -> Self {
        Self { groups, allow_for_ties, sums: vec![Sums::default(); features * groups], weights: vec![0.0; groups] }
    }

    /// Each of a stratum's columns is added once, in any ranges. `ranked` turns a value into the number to rank.
    /// `averaged` turns a column's ranked number into the one to average, keeping the order and the zeros.
    pub fn add<T: Copy + Sync>(
        &mut self,
        stratum: &Stratum<'_, T>,
        columns: Range<usize>,
        ranked: impl Fn(T) -> f32 + Sync,
        averaged: impl Fn(usize, f32) -> f32 + Sync,
    ) {
        let (groups, all) = (self.groups, stratum.spots.len() as f64);
        let shares: Vec<f64> = sizes(&stratum.spots, groups).into_iter().map(|size| size / all.max(1.0)).collect();
        if columns.start == 0 {
            self.weights.iter_mut().zip(&shares).for_each(|(weight, share)| *weight += share * (1.0 - share) * all);
        }
        let level = |spots: &[Spot<'_, T>]| Level {
            spots: spots.len() as f64,
            sizes: sizes(spots, groups),
            shares: &shares,
            allow_for_ties: self.allow_for_ties,
        };
        let levels: Vec<_> = stratum.spots.chunks(stratum.level_length).map(|spots| (spots, level(spots))).collect();
        let entries: usize = stratum.spots.iter().map(|spot| spot.values.len()).sum();
        let width = columns.len().div_ceil(FEWEST_TASKS.max(entries / levels.len().max(1) / TASK_ENTRIES)).max(1);
        let tasks = self.sums[columns.start * groups..columns.end * groups].par_chunks_mut(width * groups).enumerate();
        let workspace = || (vec![Vec::new(); width], Vec::new(), vec![[0.0; 2]; groups]);
        tasks.for_each_init(workspace, |(keys, strays, own), (task, sums)| {
            let first = columns.start + task * width;
            for (spots, level) in &levels {
                for spot in *spots {
                    let start = spot.columns.partition_point(|&column| (column as usize) < first);
                    for (&column, &value) in spot.columns[start..].iter().zip(&spot.values[start..]) {
                        let Some(keys) = keys.get_mut(column as usize - first) else { break };
                        keys.push(key(ranked(value) / spot.total, spot.group));
                    }
                }
                for ((keys, sums), column) in keys.iter_mut().zip(sums.chunks_exact_mut(groups)).zip(first..) {
                    // Among zeros alone no group stands out, unless ties are ignored.
                    if !keys.is_empty() || !level.allow_for_ties {
                        sort_nearly_descending(keys, strays);
                        level.add(keys, own, sums, |value| averaged(column, value));
                    }
                }
                keys.iter_mut().for_each(Vec::clear);
            }
        });
    }

    /// For each of the `columns`, one for each group.
    pub fn contrasts(&self, columns: &[usize]) -> Vec<Contrast> {
        let sums = columns.iter().flat_map(|column| self.sums[column * self.groups..].iter().zip(&self.weights));
        sums.map(|(&sums, &weight)| self.contrast(sums, weight)).collect()
    }

    fn contrast(&self, Sums { cumulants: [excess, variance, skew], means }: Sums, weight: f64) -> Contrast {
        if variance < 1e-18 {
            return Contrast::default();
        }
        let mut statistic = excess / variance.sqrt();
        // In the long tail: the signed root of the deviance of a Poisson variable with this skew.
        let surplus = excess * skew / (variance * variance);
        if self.allow_for_ties && surplus > 1e-4 {
            statistic *= (2.0 * ((1.0 + surplus) * surplus.ln_1p() - surplus)).sqrt() / surplus;
        }
        Contrast { statistic, means: means.map(|sum| sum / weight) }
    }
}

impl Level<'_> {
    /// Adds one feature's ascending keys to its sums. `own` is working memory, for each group's ranks and values.
    fn add(&self, keys: &[u64], own: &mut [[f64; 2]], sums: &mut [Sums], averaged: impl Fn(f32) -> f32) {
        let (spots, sizes) = (self.spots, &self.sizes);
        // Ranks are centred, and scaled to lie within a half of zero.
        let (zeros, unit) = (spots - keys.len() as f64, 1.0 / (spots + 1.0));
        let negatives = keys.partition_point(|&key| value_of(key) < 0.0);
        let zero_rank = (negatives as f64 + 0.5 * (zeros + 1.0)) * unit - 0.5;
        let (mut moments, mut total) = ([2, 3].map(|power| zeros * zero_rank.powi(power)), 0.0);
        own.iter_mut().zip(sizes).for_each(|(own, size)| *own = [size * zero_rank, 0.0]);
        let mut below = 0;
        for tied in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let (count, value) = (tied.len() as f64, f64::from(averaged(value_of(tied[0]))));
            let rank = (below as f64 + if below >= negatives { zeros } else { 0.0 } + 0.5 * (count + 1.0)) * unit - 0.5;
            for &key in tied {
                let [ranks, values] = &mut own[key as u32 as usize];
                (*ranks, *values) = (*ranks + rank - zero_rank, *values + value);
            }
            moments = [moments[0] + count * rank * rank, moments[1] + count * rank * rank * rank];
            (total, below) = (total + count * value, below + tied.len());
        }
        let squares = if self.allow_for_ties { moments[0] } else { spots * (spots - 1.0) * unit / 12.0 };
        for (((sums, &mut [ranks, values]), &size), share) in sums.iter_mut().zip(own).zip(sizes).zip(self.shares) {
            if 0.0 < size && size < spots {
                let weight = size * (spots - size) / spots;
                let skew = moments[1] * (spots - 2.0 * size) / (spots - 2.0).max(1.0);
                let terms = [ranks, weight * squares / (spots - 1.0), weight * skew / (spots - 1.0)];
                sums.cumulants.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
            sums.means = [sums.means[0] + (1.0 - share) * values, sums.means[1] + share * (total - values)];
        }
    }
}

fn sizes<T>(spots: &[Spot<'_, T>], groups: usize) -> Vec<f64> {
    let mut sizes = vec![0.0; groups];
    spots.iter().for_each(|spot| sizes[spot.group as usize] += 1.0);
    sizes
}

/// Sorts by value. Most counts are 1 and the spots come by ascending total, so most keys already descend.
fn sort_nearly_descending(keys: &mut Vec<u64>, strays: &mut Vec<u64>) {
    let mut least = u64::MAX;
    keys.retain(|&key| {
        least = least.min(key >> 32);
        strays.extend((key >> 32 > least).then_some(key));
        key >> 32 == least
    });
    keys.reverse();
    if !strays.is_empty() {
        strays.sort_unstable();
        keys.append(strays);
        keys.sort_by_key(|key| key >> 32);
    }
}

/// An integer that orders as the value does, with the group in its low half.
#[inline]
fn key(value: f32, group: u32) -> u64 {
    let bits = value.to_bits();
    u64::from(if value < 0.0 { !bits } else { bits | 1 << 31 }) << 32 | u64::from(group)
}

#[inline]
fn value_of(key: u64) -> f32 {
    let bits = (key >> 32) as u32;
    f32::from_bits(if bits >> 31 == 1 { bits & !(1 << 31) } else { !bits })
}
