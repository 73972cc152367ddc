//! The labelled spots on their own, as the scores that need labels see them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ndarray::Array2;
use rand::seq::IndexedRandom;

use super::judge::{Effort, Judge, SAMPLE_SIZE, SAMPLED};
use crate::numerics::by_row::select_rows;
use crate::numerics::nearest::Neighbours;
use crate::numerics::random::stream;

pub struct Labelled<'a> {
    pub points: Array2<f32>,
    pub labels: Vec<u32>,
    pub slices: Vec<u32>,
    pub label_count: usize,
    pub slice_count: usize,
    /// Among the labelled spots only.
    pub nearest: Cow<'a, Neighbours>,
    /// Sorted by label, then slice.
    pub strata: Vec<Stratum>,
    pub effort: Effort,
}

/// The spots of one label in one slice.
pub struct Stratum {
    pub label: u32,
    pub size: usize,
    /// All of them, or a sample in a large study.
    pub rows: Vec<usize>,
}

impl Stratum {
    /// How many spots each of `rows` stands for.
    pub fn weight(&self) -> f64 {
        self.size as f64 / self.rows.len() as f64
    }
}

impl<'a> Labelled<'a> {
    /// `nearest` is among all spots, and is reused if they all have labels.
    pub fn new(judge: &Judge<'_>, embedding: &Array2<f32>, nearest: &'a Neighbours) -> Result<Self, &'static str> {
        let (rows, labels): (Vec<usize>, Vec<u32>) = judge.labels.known().unzip();
        if rows.len() < 2 {
            return Err("fewer than two spots have a label");
        }
        let points = select_rows(embedding, &rows);
        let nearest =
            if rows.len() == embedding.nrows() { Cow::Borrowed(nearest) } else { Cow::Owned(judge.nearest(&points)) };
        let slices: Vec<u32> = rows.iter().map(|&row| judge.spots.slice[row]).collect();
        let strata = stratify(&labels, &slices, judge.effort);
        let (label_count, slice_count) = (judge.labels.names.len(), judge.spots.samples.len());
        Ok(Self { points, labels, slices, label_count, slice_count, nearest, strata, effort: judge.effort })
    }

    pub fn is_large(&self) -> bool {
        !self.effort.limit.allows(self.labels.len())
    }

    pub fn sampling_note(&self) -> Option<&'static str> {
        self.is_large().then_some(SAMPLED)
    }

    /// Each label's strata, in the order of the labels.
    pub fn by_label(&self) -> impl Iterator<Item = &[Stratum]> {
        self.strata.chunk_by(|a, b| a.label == b.label)
    }

    /// METHOD: as in INSTINCT, a label is isolated if exactly one slice has it.
    pub fn isolated_labels(&self) -> Result<Vec<u32>, &'static str> {
        let isolated: Vec<u32> =
            self.by_label().filter(|strata| strata.len() == 1).map(|strata| strata[0].label).collect();
        if self.slices.iter().all(|&slice| slice == self.slices[0]) {
            Err("only one slice has labels")
        } else if isolated.is_empty() {
            Err("no label is in exactly one slice")
        } else {
            Ok(isolated)
        }
    }
}

/// A sample takes the same share of every stratum, but enough of a small one to judge it by.
fn stratify(labels: &[u32], slices: &[u32], effort: Effort) -> Vec<Stratum> {
    let mut groups: BTreeMap<(u32, u32), Vec<usize>> = BTreeMap::new();
    labels
        .iter()
        .zip(slices)
        .enumerate()
        .for_each(|(row, (&label, &slice))| groups.entry((label, slice)).or_default().push(row));
    let share = if effort.limit.allows(labels.len()) {
        1.0
    } else {
        SAMPLE_SIZE.min(effort.limit.0) as f64 / labels.len() as f64
    };
    let (fewest, random) = ((SAMPLE_SIZE / groups.len()).clamp(2, 100), &mut stream(effort.seed, 1));
    let stratum = |((label, _), rows): (_, Vec<usize>)| {
        let (size, taken) = (rows.len(), fewest.max((share * rows.len() as f64).ceil() as usize));
        Stratum { label, size, rows: if taken < size { rows.sample(random, taken).copied().collect() } else { rows } }
    };
    groups.into_iter().map(stratum).collect()
}
