//! Label transfer by a vote among the nearest labelled spots.

use std::cmp::Reverse;

use ndarray::Array2;
use rustc_hash::FxHashSet;

use crate::core::{Labels, Spots};
use crate::numerics::by_row::select_rows;
use crate::numerics::nearest::{Neighbours, usual_distance};
use crate::numerics::random::{is_sampled, sample_of_classes};

pub const USUAL_NEIGHBOURS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vote {
    pub label: u32,
    /// The share of the voters that carry the label, unless it has been discounted.
    pub confidence: f64,
    /// The mean distance to the voters.
    distance: f32,
}

/// Every spot's own label, or else its neighbours' vote; nothing if no spot has a label.
pub fn annotate(
    embedding: &Array2<f32>,
    labels: &Labels,
    k: usize,
    most_voters: usize,
    discount: bool,
) -> Vec<Option<Vote>> {
    let given = |label| Vote { label, confidence: 1.0, distance: 0.0 };
    let mut votes: Vec<_> = labels.codes.iter().map(|code| code.map(given)).collect();
    let (known, unknown) =
        (voters(labels, most_voters), (0..votes.len()).filter(|&row| votes[row].is_none()).collect::<Vec<_>>());
    if !known.is_empty() && !unknown.is_empty() {
        let mut found = transfer(embedding, &known, &unknown, k);
        if discount {
            discount_far(&mut found, embedding, &known, k);
        }
        unknown.iter().zip(found).for_each(|(&row, vote)| votes[row] = Some(vote));
    }
    votes
}

/// The (row, label) of the labelled spots, or of a sample of about `most`. 0 means all.
pub fn voters(labels: &Labels, most: usize) -> Vec<(usize, u32)> {
    let known: Vec<(usize, u32)> = labels.known().collect();
    let kept = sample_of_classes(
        &known.iter().map(|&(_, label)| label).collect::<Vec<_>>(),
        if most == 0 { known.len() } else { most },
    );
    kept.into_iter().map(|place| known[place]).collect()
}

/// A vote for each of `rows`, among the `k` nearest of `known`, which holds at least one (row, label).
/// A tie goes to the lowest label.
pub fn transfer(embedding: &Array2<f32>, known: &[(usize, u32)], rows: &[usize], k: usize) -> Vec<Vote> {
    vote(&select_rows(embedding, rows), embedding, known, k)
}

/// The same for points that are not rows of the embedding.
pub fn vote(queries: &Array2<f32>, embedding: &Array2<f32>, known: &[(usize, u32)], k: usize) -> Vec<Vote> {
    let nearest = Neighbours::among(queries, &points_of(embedding, known), k);
    let vote = |query: usize| {
        let mut ballots: Vec<u32> = nearest.graph.row(query).iter().map(|&voter| known[voter as usize].1).collect();
        ballots.sort_unstable();
        let winners = ballots.chunk_by(u32::eq).min_by_key(|same| Reverse(same.len())).expect("there is a voter");
        let confidence = winners.len() as f64 / ballots.len() as f64;
        Vote { label: winners[0], confidence, distance: nearest.mean_distance(query) }
    };
    (0..queries.nrows()).map(vote).collect()
}

/// METHOD: the nearest labels agree however far away they are. So the confidence falls off, as a normal density does,
/// once a spot is further from its voters than labelled spots are from theirs.
pub fn discount_far(votes: &mut [Vote], embedding: &Array2<f32>, known: &[(usize, u32)], k: usize) {
    let usual = usual_distance(&points_of(embedding, known), k).max(f32::MIN_POSITIVE);
    for vote in votes {
        vote.confidence *= f64::from(2.0 * (1.0 - (vote.distance / usual).powi(2))).exp().min(1.0);
    }
}

/// Whether the labels can be taken to name every region: they cover most of their slices, and few spots are unlike
/// all labelled ones. Beside tissue, the labels of cells without positions are not regions.
pub fn name_every_region(embedding: &Array2<f32>, spots: &Spots, labels: &Labels) -> bool {
    const PROBES: usize = 5000;
    const MOST_UNLIKE: f64 = 0.1;
    let is_tissue = |row: usize| spots.positions[row].is_some();
    let in_tissue: FxHashSet<u32> = labels.known().filter(|&(row, _)| is_tissue(row)).map(|(_, label)| label).collect();
    if (0..spots.len()).any(is_tissue) && in_tissue.len() < labels.names.len() {
        return false;
    }
    let labelled = |rows: &[usize]| rows.iter().filter(|&&row| labels.codes[row].is_some()).count();
    let in_their_slices: usize = spots.rows_by_slice().iter().filter(|rows| labelled(rows) > 0).map(Vec::len).sum();
    if 2 * labels.known().count() <= in_their_slices {
        return false;
    }
    let stride = spots.len().div_ceil(PROBES);
    let unknown: Vec<usize> =
        (0..spots.len()).filter(|&row| labels.codes[row].is_none() && is_sampled(row, stride)).collect();
    if unknown.is_empty() {
        return true;
    }
    let known = voters(labels, PROBES);
    let usual = usual_distance(&points_of(embedding, &known), USUAL_NEIGHBOURS);
    let unlike =
        transfer(embedding, &known, &unknown, USUAL_NEIGHBOURS).into_iter().filter(|vote| vote.distance > usual);
    (stride * unlike.count()) as f64 <= MOST_UNLIKE * spots.len() as f64
}

fn points_of(embedding: &Array2<f32>, known: &[(usize, u32)]) -> Array2<f32> {
    select_rows(embedding, &known.iter().map(|&(row, _)| row).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::synthetic::{bands, tissue};

    /// Two slices of three bands, in which `is_labelled` picks rows of the first.
    fn study(is_labelled: impl Fn(usize, u32) -> bool) -> (Array2<f32>, Spots, Labels) {
        let (kinds, mut spots) = (bands(24, 3).repeat(2), Spots::default());
        (0..kinds.len()).for_each(|row| spots.push(["a", "b"][row / 576], &row.to_string(), Some([0.0; 2])));
        let name = |(row, &kind): (usize, &u32)| (row < 576 && is_labelled(row, kind)).then(|| kind.to_string());
        (tissue(&kinds, 5, 8.0, 0), spots, Labels::from_names(&kinds.iter().enumerate().map(name).collect::<Vec<_>>()))
    }

    #[test]
    fn spots_unlike_every_labelled_one_get_a_low_confidence() {
        let (embedding, _, labels) = study(|_, kind| kind < 2);
        let votes = annotate(&embedding, &labels, USUAL_NEIGHBOURS, 0, true);
        let mean = |rows: std::ops::Range<usize>| {
            votes[rows].iter().flatten().map(|vote| vote.confidence).sum::<f64>() / 192.0
        };
        assert!(mean(576..768) > 0.98 && mean(960..1152) < 0.05);
    }

    #[test]
    fn labels_name_every_region_only_if_they_cover_their_slice_and_its_kinds() {
        let verdict = |(embedding, spots, labels)| name_every_region(&embedding, &spots, &labels);
        assert!(verdict(study(|row, _| row % 5 > 0)));
        assert!(!verdict(study(|row, _| row % 5 == 0)));
        assert!(!verdict(study(|_, kind| kind < 2)));
    }
}
