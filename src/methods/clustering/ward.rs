//! Ward's clustering by the nearest-neighbour chain on centroids (Murtagh 1983).
//!
//! Time is O(spots^2 x width), and memory O(spots x width): no matrix of distances is formed.

use ndarray::Array2;
use rayon::prelude::*;

use super::cluster_count;
use super::numbering::renumber;
use crate::numerics::by_row::{mean_of_rows, select_rows};
use crate::numerics::dense::array;
use crate::numerics::nearest::{ExactLimit, Neighbours};
use crate::numerics::random::is_sampled;
use crate::numerics::simd::vectorised;

/// Clusters per block; a block holds each coordinate of all of them side by side.
const BLOCK: usize = 32;
const BLOCKS_PER_TASK: usize = 64;

/// Each spot's cluster when `wanted` are left.
///
/// METHOD: beyond the limit a sample is clustered, and every spot joins the nearest centroid.
pub fn ward(embedding: &Array2<f32>, wanted: usize, limit: ExactLimit) -> Vec<u32> {
    if limit.allows(embedding.nrows()) {
        return exact(embedding, wanted);
    }
    let stride = embedding.nrows().div_ceil(limit.0.max(2 * wanted));
    let rows: Vec<usize> = (0..embedding.nrows()).filter(|&row| is_sampled(row, stride)).collect();
    let sample = select_rows(embedding, &rows);
    let clusters = exact(&sample, wanted);
    let mut members = vec![Vec::new(); cluster_count(&clusters)];
    clusters.iter().enumerate().for_each(|(place, &cluster)| members[cluster as usize].push(place));
    let centroids = array(members.iter().flat_map(|rows| mean_of_rows(&sample, rows)).collect(), sample.ncols());
    let mut nearest = Neighbours::among(embedding, &centroids, 1).graph.neighbours;
    renumber(&mut nearest);
    nearest
}

fn exact(embedding: &Array2<f32>, wanted: usize) -> Vec<u32> {
    let spots = embedding.nrows();
    let mut active = Active::new(embedding);
    let (mut merges, mut chain) = (Vec::new(), Vec::new());
    while active.spots.len() > 1 {
        let last = chain.pop().unwrap_or(active.spots[0]);
        let (cost, nearest) = active.nearest(last);
        // The previous link wins ties, so that the chain cannot circle.
        match chain.last().map(|&previous| (active.cost(last, previous), previous)) {
            Some((previous_cost, previous)) if previous == nearest || previous_cost <= cost => {
                chain.pop();
                merges.push((previous_cost, last, previous));
                active.merge(last, previous);
            }
            _ => chain.extend([last, nearest]),
        }
    }
    // The chain merges in no particular order; the cheapest merges are those that come first.
    merges.sort_by(|a, b| a.0.total_cmp(&b.0));
    super::components(spots, merges.iter().take(spots.saturating_sub(wanted)).map(|&(_, a, b)| (a, b)))
}

/// The clusters that remain, packed at the front. Each is known by one of its spots.
struct Active {
    width: usize,
    /// Per block, a row for each coordinate and then one of sizes.
    rows: Vec<[f64; BLOCK]>,
    spots: Vec<usize>,
    places: Vec<usize>,
}

impl Active {
    fn new(embedding: &Array2<f32>) -> Self {
        let (count, width) = embedding.dim();
        let rows = vec![[1.0; BLOCK]; count.div_ceil(BLOCK) * (width + 1)];
        let mut active = Self { width, rows, spots: (0..count).collect(), places: (0..count).collect() };
        embedding
            .rows()
            .into_iter()
            .enumerate()
            .for_each(|(place, point)| active.set(place, point.iter().map(|&value| f64::from(value))));
        active
    }

    /// The centroid, followed by the size.
    fn get(&self, place: usize) -> Vec<f64> {
        self.rows[place / BLOCK * (self.width + 1)..][..=self.width].iter().map(|row| row[place % BLOCK]).collect()
    }

    fn set(&mut self, place: usize, values: impl IntoIterator<Item = f64>) {
        self.rows[place / BLOCK * (self.width + 1)..]
            .iter_mut()
            .zip(values)
            .for_each(|(row, value)| row[place % BLOCK] = value);
    }

    fn cost(&self, first: usize, second: usize) -> f64 {
        let place = self.places[second];
        costs(&self.get(self.places[first]), &self.rows[place / BLOCK * (self.width + 1)..][..=self.width])
            [place % BLOCK]
    }

    /// The cheapest cluster to merge with, and the cost.
    fn nearest(&self, spot: usize) -> (f64, usize) {
        let (own_place, count, block_rows) = (self.places[spot], self.spots.len(), self.width + 1);
        let own = self.get(own_place);
        let tasks =
            self.rows[..count.div_ceil(BLOCK) * block_rows].par_chunks(BLOCKS_PER_TASK * block_rows).enumerate();
        let best = tasks.map(|(task, rows)| {
            vectorised(
                #[inline(always)]
                || {
                    let mut best = (f64::INFINITY, 0);
                    for (number, block) in (task * BLOCKS_PER_TASK..).zip(rows.chunks_exact(block_rows)) {
                        let costs = costs(&own, block);
                        if costs.iter().fold(false, |any, &cost| any | (cost < best.0)) {
                            for (place, cost) in
                                (number * BLOCK..count).zip(costs).filter(|&(place, _)| place != own_place)
                            {
                                best = if cost < best.0 { (cost, place) } else { best };
                            }
                        }
                    }
                    best
                },
            )
        });
        let (cost, place) =
            best.reduce(|| (f64::INFINITY, 0), |first, second| if second.0 < first.0 { second } else { first });
        (cost, self.spots[place])
    }

    fn merge(&mut self, gone: usize, kept: usize) {
        let (first, second) = (self.get(self.places[gone]), self.get(self.places[kept]));
        let size = first[self.width] + second[self.width];
        let centroid = (0..self.width)
            .map(|column| second[column] + (first[column] - second[column]) * first[first.len() - 1] / size);
        self.set(self.places[kept], centroid.chain([size]));
        let (hole, last) = (self.places[gone], self.spots.len() - 1);
        self.set(hole, self.get(last));
        self.places[self.spots[last]] = hole;
        self.spots.swap_remove(hole);
    }
}

/// The rise in the sum of squares from merging `own` with each cluster of a block.
#[inline(always)]
fn costs(own: &[f64], block: &[[f64; BLOCK]]) -> [f64; BLOCK] {
    let width = own.len() - 1;
    let mut costs = [0.0; BLOCK];
    for (row, &own) in block[..width].iter().zip(own) {
        for lane in 0..BLOCK {
            costs[lane] += (row[lane] - own) * (row[lane] - own);
        }
    }
    for (cost, size) in costs.iter_mut().zip(block[width]) {
        *cost *= size * own[width] / (size + own[width]);
    }
    std::hint::black_box(costs)
}
