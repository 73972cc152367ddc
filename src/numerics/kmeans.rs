//! k-means with greedy k-means++ seeding (Arthur and Vassilvitskii 2007).

use rand::RngExt;
use rayon::prelude::*;

use super::dense::{product, rows, rows_mut, sum_in_order};
use super::random::Random;
use super::simd::{dot, squared_distance, vectorised};

/// Iteration ends when the centres move less than this share of the mean variance.
const TOLERANCE: f32 = 1e-4;
const BLOCK_ROWS: usize = 1024;

/// The centres, and each point's cluster. `points` is row-major and centred.
pub fn kmeans(points: &[f32], width: usize, k: usize, most_rounds: usize, random: &mut Random) -> (Vec<f32>, Vec<u32>) {
    kmeans_from(points, width, seed_centres(points, width, k, random), most_rounds)
}

/// The same from given centres.
pub fn kmeans_from(points: &[f32], width: usize, mut centres: Vec<f32>, most_rounds: usize) -> (Vec<f32>, Vec<u32>) {
    let least_shift = TOLERANCE * dot(points, points) / points.len() as f32;
    let mut clusters = vec![0; points.len() / width];
    for _ in 0..most_rounds {
        let sums = assign(points, &centres, width, &mut clusters);
        let previous = centres.clone();
        for (centre, sums) in
            centres.chunks_exact_mut(width).zip(sums.chunks_exact(width + 1)).filter(|(_, sums)| sums[width] > 0.0)
        {
            centre.iter_mut().zip(sums).for_each(|(centre, sum)| *centre = (sum / sums[width]) as f32);
        }
        if squared_distance(&previous, &centres) <= least_shift {
            break;
        }
    }
    assign(points, &centres, width, &mut clusters);
    (centres, clusters)
}

/// Puts each point with its nearest centre. Returns each cluster's coordinate sums, followed by its size.
fn assign(points: &[f32], centres: &[f32], width: usize, clusters: &mut [u32]) -> Vec<f64> {
    let half_squares: Vec<f32> = centres.chunks_exact(width).map(|centre| 0.5 * dot(centre, centre)).collect();
    let parts =
        points.par_chunks(BLOCK_ROWS * width).zip(clusters.par_chunks_mut(BLOCK_ROWS)).map(|(points, clusters)| {
            let count = clusters.len();
            let mut products = vec![0.0; half_squares.len() * count];
            product(rows_mut(&mut products, count), rows(centres, width), rows(points, width).transpose());
            vectorised(
                #[inline(always)]
                || {
                    let mut best = vec![f32::NEG_INFINITY; count];
                    for ((products, half_square), centre) in products.chunks_exact(count).zip(&half_squares).zip(0..) {
                        for ((best, cluster), product) in best.iter_mut().zip(clusters.iter_mut()).zip(products) {
                            let score = product - half_square;
                            (*best, *cluster) = if score > *best { (score, centre) } else { (*best, *cluster) };
                        }
                    }
                    let mut sums = vec![0.0; half_squares.len() * (width + 1)];
                    for (point, &cluster) in points.chunks_exact(width).zip(clusters.iter()) {
                        let sums = &mut sums[cluster as usize * (width + 1)..][..width + 1];
                        for (sum, &value) in sums.iter_mut().zip(point) {
                            *sum += f64::from(value);
                        }
                        sums[width] += 1.0;
                    }
                    sums
                },
            )
        });
    sum_in_order(parts.collect())
}

fn seed_centres(points: &[f32], width: usize, k: usize, random: &mut Random) -> Vec<f32> {
    let count = points.len() / width;
    let point = |row: usize| &points[row * width..][..width];
    let with_centre = |nearest: &[f32], centre: usize| -> Vec<f32> {
        let pairs = points.par_chunks_exact(width).zip(nearest).with_min_len(BLOCK_ROWS);
        pairs.map(|(other, nearest)| nearest.min(squared_distance(other, point(centre)))).collect()
    };
    let total = |distances: &[f32]| distances.iter().copied().map(f64::from).sum::<f64>();
    let first = random.random_range(0..count);
    let (mut centres, mut nearest) = (point(first).to_vec(), with_centre(&vec![f32::INFINITY; count], first));
    for _ in 1..k {
        let spread = total(&nearest);
        let trials = (0..2 + (k as f64).ln() as usize).map(|_| {
            let mut remaining = random.random::<f64>() * spread;
            let drawn = nearest.iter().position(|&distance| {
                remaining -= f64::from(distance);
                remaining < 0.0
            });
            let candidate = drawn.unwrap_or(count - 1);
            let distances = with_centre(&nearest, candidate);
            (total(&distances), candidate, distances)
        });
        let (_, chosen, distances) = trials.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are two trials or more");
        centres.extend_from_slice(point(chosen));
        nearest = distances;
    }
    centres
}
