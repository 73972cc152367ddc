//! Each group against the rest by Wilcoxon's rank-sum test, as Scanpy has it and the papers use it: on the pooled
//! spots, and with no allowance for ties. Only non-zero values are sorted: O(non-zeros log spots).

use std::ops::Range;

use rayon::prelude::*;

use super::contrast::{Contrast, GroupSums, Spot};

/// A task sorts about this many values.
const TASK_ENTRIES: usize = 1 << 22;
const FEWEST_TASKS: usize = 16;

pub struct RankSums {
    groups: usize,
    /// Feature by feature, one for each group.
    contrasts: Vec<Contrast>,
}

impl RankSums {
    pub fn new(features: usize, groups: usize) -> Self {
        Self { groups, contrasts: vec![Contrast::default(); features * groups] }
    }

    /// Tests some columns in all spots. `ranked` turns a value into the number to rank.
    /// `averaged` turns a column's ranked number into the one to average, keeping the order and the zeros.
    pub fn add<T: Copy + Sync>(
        &mut self,
        mut spots: Vec<Spot<'_, T>>,
        measured: &[&[bool]],
        columns: Range<usize>,
        ranked: impl Fn(T) -> f32 + Sync,
        averaged: impl Fn(usize, f32) -> f32 + Sync,
    ) {
        spots.sort_by(|a, b| a.total.total_cmp(&b.total));
        let (groups, sizes) = (self.groups, GroupSums::new(&spots, self.groups, measured, |_| 1.0));
        let entries: usize = spots.iter().map(|spot| spot.values.len()).sum();
        let width = columns.len().div_ceil(FEWEST_TASKS.max(entries / TASK_ENTRIES)).max(1);
        let tasks = self.contrasts[columns.start * groups..columns.end * groups].par_chunks_mut(width * groups);
        let workspace = || (vec![Vec::new(); width], Vec::new(), vec![[0.0; 2]; groups]);
        tasks.enumerate().for_each_init(workspace, |(keys, strays, own), (task, contrasts)| {
            let first = columns.start + task * width;
            for spot in &spots {
                for (column, value) in spot.entries_from(first) {
                    let Some(keys) = keys.get_mut(column) else { break };
                    keys.push(key(ranked(value) / spot.total, spot.group));
                }
            }
            for ((keys, contrasts), column) in keys.iter_mut().zip(contrasts.chunks_exact_mut(groups)).zip(first..) {
                sort_nearly_descending(keys, strays);
                let fewer = sizes.of_feature(column);
                test(keys, fewer.as_deref().unwrap_or(sizes.of_all()), own, contrasts, |value| averaged(column, value));
            }
            keys.iter_mut().for_each(Vec::clear);
        });
    }

    /// One for each group.
    pub fn contrasts(&self, column: usize) -> &[Contrast] {
        &self.contrasts[column * self.groups..][..self.groups]
    }
}

/// Tests one feature's ascending keys. `own` is working memory, for each group's ranks and values.
fn test(keys: &[u64], sizes: &[f64], own: &mut [[f64; 2]], contrasts: &mut [Contrast], averaged: impl Fn(f32) -> f32) {
    let spots: f64 = sizes.iter().sum();
    // Ranks are centred, and scaled to lie within a half of zero.
    let (zeros, unit) = (spots - keys.len() as f64, 1.0 / (spots + 1.0));
    let negatives = keys.partition_point(|&key| value_of(key) < 0.0);
    let zero_rank = (negatives as f64 + 0.5 * (zeros + 1.0)) * unit - 0.5;
    own.iter_mut().zip(sizes).for_each(|(own, size)| *own = [size * zero_rank, 0.0]);
    let (mut total, mut below) = (0.0, 0);
    for tied in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
        let (count, value) = (tied.len() as f64, f64::from(averaged(value_of(tied[0]))));
        let rank = (below as f64 + if below >= negatives { zeros } else { 0.0 } + 0.5 * (count + 1.0)) * unit - 0.5;
        for &key in tied {
            let [ranks, values] = &mut own[key as u32 as usize];
            (*ranks, *values) = (*ranks + rank - zero_rank, *values + value);
        }
        (total, below) = (total + count * value, below + tied.len());
    }
    for ((contrast, &mut [ranks, values]), &size) in contrasts.iter_mut().zip(own).zip(sizes) {
        if 0.0 < size && size < spots {
            let statistic = ranks / (size * (spots - size) * unit / 12.0).sqrt();
            *contrast = Contrast { statistic, means: [values / size, (total - values) / (spots - size)] };
        }
    }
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
