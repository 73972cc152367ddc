//! Approximate nearest neighbours through an inverted file (Sivic and Zisserman 2003).
//!
//! The points are divided into k-means cells, and each is compared exactly with the members of the
//! cells whose centres are nearest to it. Time is O(points x PROBED_POINTS x width).

use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;

use super::by_row::select_rows;
use super::dense::{flat, product, rows, rows_mut};
use super::kmeans::kmeans_from;
use super::products::{as_queries, as_targets, centre_of, largest_products};
use super::random::stream;
use super::simd::vectorised;
use super::top_k::{Scratch, TopK};

const POINTS_PER_CELL: usize = 512;
/// Each point is compared with about this many, less some for each centre: finding and ranking those takes time too.
const PROBED_POINTS: usize = 24_576;
const CENTRE_COST: usize = 4;
const TRAINING_POINTS_PER_CELL: usize = 24;
const TRAINING_ROUNDS: usize = 8;
const TILE_QUERIES: usize = 64;
const TILE_TARGETS: usize = 2048;

/// For each of the `points`, k that are probably its nearest, itself among them.
pub fn probable_nearest(points: &Array2<f32>, k: usize, seed: u64) -> Vec<u32> {
    let (count, width) = (points.nrows(), points.ncols() + 1);
    let (cells, random) = (count.div_ceil(POINTS_PER_CELL), &mut stream(seed, 0));
    let sample = rand::seq::index::sample(random, count, count.min(cells * TRAINING_POINTS_PER_CELL)).into_vec();
    // Random starts give cells of even size, and careful ones would cost the square of their number.
    let centre = centre_of(points);
    let sample = select_rows(points, &sample) - ArrayView1::from(&centre);
    let (centres, _) =
        kmeans_from(flat(&sample), width - 1, flat(&sample)[..cells * (width - 1)].to_vec(), TRAINING_ROUNDS);
    let (queries, targets) = (as_queries(flat(points), &centre), as_targets(flat(points), &centre));
    let probes = cells.min(PROBED_POINTS / POINTS_PER_CELL);
    let probed = largest_products(&queries, &as_targets(&centres, &vec![0.0; width - 1]), width, probes);

    let mut members = vec![Vec::new(); cells];
    probed.chunks_exact(probes).zip(0u32..).for_each(|(nearest, point)| members[nearest[0] as usize].push(point));
    let index = Index::new(&members, &targets, width);
    let batches: Vec<&[u32]> = members.iter().flat_map(|members| members.chunks(TILE_TARGETS)).collect();
    let per_batch = batches.par_iter().map(|batch| {
        let mut found = index.search(batch, &queries, &probed, k);
        for (found, &point) in found.iter_mut().zip(*batch).filter(|(found, _)| found.len() < k) {
            // The probed cells of an outlier may hold too few points.
            *found = largest_products(&queries[point as usize * width..][..width], &targets, width, k);
        }
        found.concat()
    });
    let mut nearest = vec![0; count * k];
    for (batch, found) in batches.iter().zip(per_batch.collect::<Vec<_>>()) {
        batch
            .iter()
            .zip(found.chunks_exact(k))
            .for_each(|(&point, found)| nearest[point as usize * k..][..k].copy_from_slice(found));
    }
    nearest
}

struct Index {
    width: usize,
    /// The points, cell by cell.
    order: Vec<u32>,
    sizes: Vec<usize>,
    /// Each cell's tiles: where one starts in `order`, and its points transposed.
    tiles: Vec<Vec<(usize, Vec<f32>)>>,
}

impl Index {
    fn new(members: &[Vec<u32>], targets: &[f32], width: usize) -> Self {
        let starts: Vec<usize> =
            members.iter().scan(0, |end, own| Some(std::mem::replace(end, *end + own.len()))).collect();
        let transposed = |points: &[u32]| {
            let mut tile = vec![0.0; points.len() * width];
            for (place, &point) in points.iter().enumerate() {
                let column = tile[place..].iter_mut().step_by(points.len());
                column.zip(&targets[point as usize * width..]).for_each(|(out, &value)| *out = value);
            }
            tile
        };
        let tiles = |(members, start): (&Vec<u32>, usize)| {
            (start..).step_by(TILE_TARGETS).zip(members.chunks(TILE_TARGETS).map(transposed)).collect()
        };
        Self {
            width,
            order: members.concat(),
            sizes: members.iter().map(Vec::len).collect(),
            tiles: members.par_iter().zip(starts).map(tiles).collect(),
        }
    }

    /// The points of a batch probe much the same cells, so each cell meets them in one product.
    fn search(&self, batch: &[u32], queries: &[f32], probed: &[u32], k: usize) -> Vec<Vec<u32>> {
        let (width, probes) = (self.width, probed.len() / self.order.len());
        let cells_of = |point: u32| &probed[point as usize * probes..][..probes];
        let mut askers = vec![Vec::new(); self.tiles.len()];
        // In many dimensions the central cells are both the largest and the most probed, so points are counted, not cells.
        let budget = PROBED_POINTS - (CENTRE_COST * self.tiles.len()).min(PROBED_POINTS / 2);
        for (place, &point) in batch.iter().enumerate() {
            let mut compared = 0;
            for &cell in cells_of(point) {
                if compared < budget {
                    askers[cell as usize].push(place);
                    compared += self.sizes[cell as usize];
                }
            }
        }
        // The most asked-for cells hold most neighbours. Seeing them first lets the rest be skimmed.
        let mut cells: Vec<usize> = (0..askers.len()).filter(|&cell| !askers[cell].is_empty()).collect();
        cells.sort_by_key(|&cell| (cell != cells_of(batch[0])[0] as usize, std::cmp::Reverse(askers[cell].len())));

        let mut best: Vec<TopK> = batch.iter().map(|_| TopK::new(k)).collect();
        let (mut gathered, mut scores, mut scratch) =
            (Vec::new(), vec![0.0; TILE_QUERIES * TILE_TARGETS], Scratch::default());
        for (cell, askers) in
            cells.into_iter().flat_map(|cell| askers[cell].chunks(TILE_QUERIES).map(move |askers| (cell, askers)))
        {
            gathered.clear();
            askers
                .iter()
                .for_each(|&place| gathered.extend_from_slice(&queries[batch[place] as usize * width..][..width]));
            for (start, tile) in &self.tiles[cell] {
                let count = tile.len() / width;
                product(
                    rows_mut(&mut scores[..askers.len() * count], count),
                    rows(&gathered, width),
                    rows(tile, count),
                );
                vectorised(
                    #[inline(always)]
                    || {
                        for (&place, scores) in askers.iter().zip(scores.chunks_exact(count)) {
                            best[place].offer(scores, *start, &mut scratch);
                        }
                    },
                );
            }
        }
        best.iter().map(|best| best.indices().map(|place| self.order[place as usize]).collect()).collect()
    }
}
