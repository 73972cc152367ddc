//! Label transfer by a vote among the nearest labelled spots.

use std::cmp::Reverse;

use ndarray::Array2;

use crate::core::Labels;
use crate::numerics::by_row::select_rows;
use crate::numerics::nearest::Neighbours;
use crate::numerics::random::sample_of_classes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vote {
    pub label: u32,
    /// The share of the voters that carry the label.
    pub confidence: f64,
}

/// Every spot's own label, or else its neighbours' vote; nothing if no spot has a label.
pub fn annotate(embedding: &Array2<f32>, labels: &Labels, k: usize, most_voters: usize) -> Vec<Option<Vote>> {
    let mut votes: Vec<_> = labels.codes.iter().map(|code| code.map(|label| Vote { label, confidence: 1.0 })).collect();
    let known = voters(labels, most_voters);
    if !known.is_empty() {
        let unknown: Vec<usize> = (0..votes.len()).filter(|&row| votes[row].is_none()).collect();
        unknown.iter().zip(transfer(embedding, &known, &unknown, k)).for_each(|(&row, vote)| votes[row] = Some(vote));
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
    let voters: Vec<usize> = known.iter().map(|&(row, _)| row).collect();
    let nearest = Neighbours::among(queries, &select_rows(embedding, &voters), k).graph;
    let vote = |query: usize| {
        let mut ballots: Vec<u32> = nearest.row(query).iter().map(|&voter| known[voter as usize].1).collect();
        ballots.sort_unstable();
        let winners = ballots.chunk_by(u32::eq).min_by_key(|same| Reverse(same.len())).expect("there is a voter");
        Vote { label: winners[0], confidence: winners.len() as f64 / ballots.len() as f64 }
    };
    (0..queries.nrows()).map(vote).collect()
}
