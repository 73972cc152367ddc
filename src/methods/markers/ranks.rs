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
const FEWEST_TASKS: usize = 32;
const DEPTH_LEVELS: usize = 8;
const FEWEST_IN_LEVEL: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub struct Contrast {
    /// Standard normal if the group is like the rest.
    pub statistic: f64,
    /// Inside the group, and outside it.
    pub means: [f64; 2],
}

#[derive(Clone)]
pub struct Design {
    pub groups: usize,
    /// The sets of spots that are ranked together, as rows and their groups.
    pub strata: Vec<Vec<(usize, u32)>>,
    pub allow_for_ties: bool,
    /// Whether each stratum is ranked level by level. Its means are still of all its spots.
    pub is_by_depth: bool,
}

/// One feature in one group, summed over the strata.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// The rank sum's first three cumulants: its excess, its variance and its skew.
    cumulants: [f64; 3],
    means: [f64; 2],
    weight: f64,
}

impl Design {
    /// Parts each stratum by depth. A deep spot has fewer zeros, which alone would raise its ranks.
    pub fn split_by_depth(&mut self, depths: &[f32]) {
        for stratum in &mut self.strata {
            stratum.sort_by(|a, b| depths[a.0].total_cmp(&depths[b.0]));
            let length = level_length(stratum.len(), true);
            stratum.chunks_mut(length).for_each(<[_]>::sort_unstable);
        }
        self.is_by_depth = true;
    }

    /// For each of `columns`, a contrast per group. `row` appends a row's non-zero (column, value) within some
    /// columns, and there are about `entries` in all. `tested` turns a column's value into the one to average,
    /// keeping the order and the zeros.
    pub fn test(
        &self,
        columns: Range<usize>,
        entries: usize,
        row: impl Fn(usize, Range<usize>, &mut Vec<(u32, f32)>) + Sync,
        tested: impl Fn(usize, f32) -> f32 + Sync,
    ) -> Vec<Contrast> {
        let width = columns.len().div_ceil(FEWEST_TASKS.max(entries / TASK_ENTRIES)).max(1);
        let mut levels = Vec::new();
        for stratum in &self.strata {
            let own = stratum.chunks(level_length(stratum.len(), self.is_by_depth));
            levels.extend(own.map(|level| (level, [self.sizes(level), self.sizes(stratum)])));
        }
        let tasks = columns.clone().into_par_iter().step_by(width).map_init(
            || (vec![Vec::new(); width], Vec::new()),
            |(keys, entries), first| {
                let own = first..columns.end.min(first + width);
                let mut sums = vec![Sums::default(); own.len() * self.groups];
                for (level, sizes) in &levels {
                    for &(number, group) in *level {
                        entries.clear();
                        row(number, own.clone(), entries);
                        entries
                            .iter()
                            .for_each(|&(column, value)| keys[column as usize - first].push(key(value, group)));
                    }
                    for ((keys, sums), column) in keys.iter_mut().zip(sums.chunks_exact_mut(self.groups)).zip(first..) {
                        keys.sort_unstable();
                        self.add_level(keys, sizes, sums, |value| tested(column, value));
                        keys.clear();
                    }
                }
                sums.into_iter().map(|sums| self.contrast(sums)).collect::<Vec<_>>()
            },
        );
        tasks.collect::<Vec<_>>().concat()
    }

    /// The number of spots, and that in each group.
    fn sizes(&self, spots: &[(usize, u32)]) -> (f64, Vec<f64>) {
        let mut sizes = vec![0.0; self.groups];
        spots.iter().for_each(|&(_, group)| sizes[group as usize] += 1.0);
        (spots.len() as f64, sizes)
    }

    fn add_level(
        &self,
        keys: &[u64],
        [level, stratum]: &[(f64, Vec<f64>); 2],
        sums: &mut [Sums],
        tested: impl Fn(f32) -> f32,
    ) {
        let (spots, sizes) = (level.0, &level.1);
        // Ranks are centred, and scaled to lie within a half of zero.
        let (zeros, unit) = (spots - keys.len() as f64, 1.0 / (spots + 1.0));
        let negatives = keys.partition_point(|&key| value_of(key) < 0.0);
        let zero_rank = (negatives as f64 + 0.5 * (zeros + 1.0)) * unit - 0.5;
        let (mut moments, mut total) = ([2, 3].map(|power| zeros * zero_rank.powi(power)), 0.0);
        let (mut own, mut below): (Vec<[f64; 2]>, usize) =
            (sizes.iter().map(|size| [size * zero_rank, 0.0]).collect(), 0);
        for tied in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let (count, value) = (tied.len() as f64, f64::from(tested(value_of(tied[0]))));
            let rank = (below as f64 + if below >= negatives { zeros } else { 0.0 } + 0.5 * (count + 1.0)) * unit - 0.5;
            for &key in tied {
                let [ranks, values] = &mut own[key as u32 as usize];
                (*ranks, *values) = (*ranks + rank - zero_rank, *values + value);
            }
            moments = [moments[0] + count * rank * rank, moments[1] + count * rank * rank * rank];
            (total, below) = (total + count * value, below + tied.len());
        }
        let squares = if self.allow_for_ties { moments[0] } else { spots * (spots - 1.0) * unit / 12.0 };
        for (((sums, [ranks, values]), &size), &inside) in sums.iter_mut().zip(own).zip(sizes).zip(&stratum.1) {
            if 0.0 < size && size < spots {
                let weight = size * (spots - size) / spots;
                let skew = moments[1] * (spots - 2.0 * size) / (spots - 2.0).max(1.0);
                let terms = [ranks, weight * squares / (spots - 1.0), weight * skew / (spots - 1.0)];
                sums.cumulants.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
            let share = inside / stratum.0;
            sums.means = [sums.means[0] + (1.0 - share) * values, sums.means[1] + share * (total - values)];
            sums.weight += share * (1.0 - share) * spots;
        }
    }

    fn contrast(&self, Sums { cumulants: [excess, variance, skew], means, weight }: Sums) -> Contrast {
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

fn level_length(spots: usize, is_by_depth: bool) -> usize {
    spots.div_ceil(if is_by_depth { (spots / FEWEST_IN_LEVEL).clamp(1, DEPTH_LEVELS) } else { 1 }).max(1)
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
