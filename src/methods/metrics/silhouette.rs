//! The three silhouette scores, from one tiled sweep over all pairs. O(spots^2 x width) time.

use std::ops::Range;

use ndarray::Axis;
use rayon::prelude::*;

use super::labelled::{Labelled, Stratum};
use super::{mean, weighted_mean};
use crate::core::Outcome;
use crate::numerics::by_row::select_rows;
use crate::numerics::dense::{flat, product, rows, rows_mut};
use crate::numerics::simd::{dot, vectorised};

const TILE_QUERIES: usize = 64;
const TILE_TARGETS: usize = 512;
/// A squared distance this small beside the points' squared lengths is rounding error.
const ROUNDING: f32 = 4e-7;

/// One spot's silhouettes.
struct Widths {
    stratum: usize,
    by_label: f64,
    /// Among the spots of its own label.
    by_slice: f64,
}

/// Label ASW, isolated-label ASW and batch ASW.
pub fn scores(labelled: &Labelled<'_>) -> [Outcome; 3] {
    let (strata, widths) = (&labelled.strata, widths(labelled));
    let mean_of = |label: Option<u32>, value: fn(&Widths) -> f64| {
        let own = widths.iter().filter(|spot| label.is_none_or(|label| strata[spot.stratum].label == label));
        weighted_mean(own.map(|spot| (value(spot), strata[spot.stratum].weight())), "there is no spot")
    };
    let rescaled = |label| {
        if labelled.label_count > 1 {
            mean_of(label, |spot| 0.5 + 0.5 * spot.by_label)
        } else {
            Err("there is only one label")
        }
    };
    let isolated = labelled.isolated_labels().and_then(|labels| {
        mean(
            labels.into_iter().map(|label| rescaled(Some(label))).collect::<Result<Vec<_>, _>>()?,
            "no label is isolated",
        )
    });
    let mixable =
        labelled.by_label().filter(|strata| strata.len() > 1 && strata.iter().any(|stratum| stratum.size > 1));
    let per_label = mixable.flat_map(|strata| mean_of(Some(strata[0].label), |spot| 1.0 - spot.by_slice.abs()));
    [rescaled(None), isolated, mean(per_label, "no label is in two slices")]
}

fn widths(labelled: &Labelled<'_>) -> Vec<Widths> {
    let strata = &labelled.strata;
    let (order, stratum_of): (Vec<usize>, Vec<usize>) = strata
        .iter()
        .enumerate()
        .flat_map(|(number, stratum)| stratum.rows.iter().map(move |&row| (row, number)))
        .unzip();
    let points = select_rows(&labelled.points, &order);
    let centred = &points - &points.mean_axis(Axis(0)).unwrap_or_default();
    let (points, width) = (flat(&centred), centred.ncols());
    let squares: Vec<f32> = points.chunks_exact(width).map(|point| dot(point, point)).collect();
    let tiles = points.par_chunks(TILE_QUERIES * width).enumerate().flat_map_iter(|(tile, queries)| {
        let first = tile * TILE_QUERIES;
        let sums = distance_sums(first..first + queries.len() / width, points, &squares, &stratum_of);
        let spot = |(place, &own): (usize, &usize)| {
            widths_of(own, &sums.iter().map(|sums| sums[place]).collect::<Vec<_>>(), strata)
        };
        stratum_of[first..].iter().take(TILE_QUERIES).enumerate().map(spot).collect::<Vec<_>>()
    });
    tiles.collect()
}

/// For each stratum, each query's summed distance to its points.
fn distance_sums(
    queries: Range<usize>,
    points: &[f32],
    squares: &[f32],
    stratum_of: &[usize],
) -> Vec<[f64; TILE_QUERIES]> {
    let width = points.len() / squares.len();
    // A row per target and a column per query, so that the sums run down the columns.
    let (mut transposed, mut own_squares) = (vec![0.0; width * TILE_QUERIES], [0.0; TILE_QUERIES]);
    let own = rows(&points[queries.start * width..queries.end * width], width);
    rows_mut(&mut transposed, TILE_QUERIES).subcols_mut(0, queries.len()).copy_from(own.transpose());
    own_squares[..queries.len()].copy_from_slice(&squares[queries]);

    let mut sums = vec![[0.0; TILE_QUERIES]; stratum_of.last().map_or(0, |last| last + 1)];
    let (mut products, mut start) = (vec![[0.0f32; TILE_QUERIES]; TILE_TARGETS], 0);
    for run in stratum_of.chunk_by(usize::eq).flat_map(|run| run.chunks(TILE_TARGETS)) {
        let products = &mut products[..run.len()];
        product(
            rows_mut(products.as_flattened_mut(), TILE_QUERIES),
            rows(&points[start * width..][..run.len() * width], width),
            rows(&transposed, TILE_QUERIES),
        );
        let part = vectorised(
            #[inline(always)]
            || {
                let mut part = [0.0f32; TILE_QUERIES];
                for (products, &square) in products.iter().zip(&squares[start..]) {
                    for query in 0..TILE_QUERIES {
                        let lengths = own_squares[query] + square;
                        let squared = lengths - 2.0 * products[query];
                        part[query] += (if squared > ROUNDING * lengths { squared } else { 0.0 }).sqrt();
                    }
                }
                part
            },
        );
        sums[run[0]].iter_mut().zip(part).for_each(|(sum, part)| *sum += f64::from(part));
        start += run.len();
    }
    sums
}

fn widths_of(own: usize, sums: &[f64], strata: &[Stratum]) -> Widths {
    // Each stratum's estimated sum of distances, and how many other spots that is over.
    let totals = strata.iter().zip(sums).enumerate().map(|(number, (stratum, sum))| {
        let (others, sampled) =
            (stratum.size - usize::from(number == own), stratum.rows.len() - usize::from(number == own));
        (stratum.label, sum * others as f64 / sampled.max(1) as f64, others as f64)
    });
    let totals: Vec<(u32, f64, f64)> = totals.collect();
    let label = strata[own].label;
    let per_label = totals.chunk_by(|a, b| a.0 == b.0).map(|same| {
        (
            same[0].0 == label,
            same.iter().map(|total| total.1).sum::<f64>() / same.iter().map(|total| total.2).sum::<f64>(),
        )
    });
    let per_slice = totals
        .iter()
        .enumerate()
        .filter(|(_, total)| total.0 == label)
        .map(|(number, total)| (number == own, total.1 / total.2));
    Widths { stratum: own, by_label: silhouette(per_label), by_slice: silhouette(per_slice) }
}

/// From each group's mean distance, and whether it is the spot's own. It is 0 for a spot alone in
/// its group, or at the same place as all others.
fn silhouette(groups: impl Iterator<Item = (bool, f64)>) -> f64 {
    let (within, between) =
        groups.fold(
            (0.0, f64::INFINITY),
            |(within, between), (is_own, distance)| {
                if is_own { (distance, between) } else { (within, distance.min(between)) }
            },
        );
    Some((between - within) / between.max(within)).filter(|width| width.is_finite()).unwrap_or(0.0)
}
