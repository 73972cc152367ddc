//! Whether spots of one label hold together in the neighbour graph.

use rayon::prelude::*;

use super::labelled::Labelled;
use super::mean;
use crate::core::Outcome;
use crate::methods::clustering::{cluster_count, components, fuzzy_graph, leiden};
use crate::numerics::by_row::select_rows;
use crate::numerics::nearest::Neighbours;

const RANKED: usize = 30;
/// Scanpy's 15 neighbours count the spot itself.
const GRAPH_OTHERS: usize = 14;
/// In tenths.
const RESOLUTIONS: std::ops::Range<u32> = 1..21;

pub fn mean_average_precision(labelled: &Labelled<'_>) -> Outcome {
    let precision = |(row, &label): (usize, &u32)| {
        let ranked = labelled.nearest.graph.row(row).iter().take(RANKED).zip(1..);
        let hits = ranked.filter(|&(&other, _)| labelled.labels[other as usize] == label).zip(1..);
        mean(hits.map(|((_, rank), hits): ((_, u32), u32)| f64::from(hits) / f64::from(rank)), "").unwrap_or(0.0)
    };
    mean(labelled.labels.iter().enumerate().map(precision), "no spot has a label")
}

/// The share of each label that is in its largest connected piece, averaged over labels.
pub fn graph_connectivity(labelled: &Labelled<'_>) -> Outcome {
    let labels = &labelled.labels;
    let edges = (0..labels.len()).flat_map(|row| {
        labelled.nearest.graph.row(row).iter().take(GRAPH_OTHERS).map(move |&other| (row, other as usize))
    });
    let pieces = components(labels.len(), edges.filter(|&(row, other)| labels[row] == labels[other]));
    let (mut piece_sizes, mut per_label) =
        (vec![0.0f64; cluster_count(&pieces)], vec![(0.0, 0.0); labelled.label_count]);
    for (&piece, &label) in pieces.iter().zip(labels) {
        piece_sizes[piece as usize] += 1.0;
        let (largest, size) = per_label[label as usize];
        per_label[label as usize] = (piece_sizes[piece as usize].max(largest), size + 1.0);
    }
    mean(per_label.iter().map(|(largest, size)| largest / size), "no spot has a label")
}

/// For each isolated label, the best F1 of any Leiden cluster at any of twenty resolutions.
pub fn isolated_label_f1(labelled: &Labelled<'_>) -> Outcome {
    let isolated = labelled.isolated_labels()?;
    let mut spots: Vec<(usize, f64)> =
        labelled.strata.iter().flat_map(|stratum| stratum.rows.iter().map(|&row| (row, stratum.weight()))).collect();
    spots.sort_unstable_by_key(|&(row, _)| row);
    let graph = if labelled.is_large() {
        let sample = select_rows(&labelled.points, &spots.iter().map(|&(row, _)| row).collect::<Vec<_>>());
        fuzzy_graph(&Neighbours::within(&sample, GRAPH_OTHERS), GRAPH_OTHERS)
    } else {
        fuzzy_graph(&labelled.nearest, GRAPH_OTHERS)
    };
    let clusterings: Vec<Vec<u32>> = RESOLUTIONS
        .into_par_iter()
        .map(|tenths| leiden(&graph, f64::from(tenths) / 10.0, labelled.effort.limit, labelled.effort.seed))
        .collect();
    let best_f1 = |label: u32, clusters: &[u32]| {
        let mut tallies = vec![(0.0, 0.0); cluster_count(clusters)];
        for (&(row, weight), &cluster) in spots.iter().zip(clusters) {
            let (shared, size) = &mut tallies[cluster as usize];
            (*shared, *size) = (*shared + weight * f64::from(labelled.labels[row] == label), *size + weight);
        }
        let label_size: f64 = tallies.iter().map(|(shared, _)| shared).sum();
        tallies.iter().map(|(shared, size)| 2.0 * shared / (size + label_size)).fold(0.0, f64::max)
    };
    mean(
        isolated
            .into_iter()
            .map(|label| clusterings.iter().map(|clusters| best_f1(label, clusters)).fold(0.0, f64::max)),
        "no label is isolated",
    )
}
