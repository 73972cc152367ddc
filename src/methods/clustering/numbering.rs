//! Gives clusters their domain numbers. This only renames, so it changes no score.

use std::cmp::Reverse;

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;

use super::cluster_count;
use crate::core::Labels;

/// Each cluster's number when the largest is 0.
fn number_by_size(clusters: &[u32]) -> Vec<u32> {
    let mut sizes = vec![0usize; cluster_count(clusters)];
    clusters.iter().for_each(|&cluster| sizes[cluster as usize] += 1);
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&cluster| Reverse(sizes[cluster]));
    places_in(&order)
}

/// Each cluster's number when clusters are matched one to one with labels for the largest total
/// overlap. They follow their labels' order; spare clusters come last, by size.
pub fn number_by_labels(clusters: &[u32], labels: &Labels) -> Vec<u32> {
    let by_size = number_by_size(clusters);
    if labels.names.is_empty() {
        return by_size;
    }
    let mut overlaps = Matrix::new(by_size.len(), labels.names.len(), 0i64);
    labels.known().for_each(|(row, label)| overlaps[(clusters[row] as usize, label as usize)] += 1);
    let mut matched = vec![usize::MAX; by_size.len()];
    // The solver needs at least as many columns as rows.
    if overlaps.rows <= overlaps.columns {
        matched = kuhn_munkres(&overlaps).1;
    } else {
        kuhn_munkres(&overlaps.transposed())
            .1
            .into_iter()
            .enumerate()
            .for_each(|(label, cluster)| matched[cluster] = label);
    }
    let mut order: Vec<usize> = (0..by_size.len()).collect();
    order.sort_by_key(|&cluster| (matched[cluster], by_size[cluster]));
    places_in(&order)
}

/// Numbers the groups from 0 in order of appearance, and returns how many there are.
pub(super) fn renumber(groups: &mut [u32]) -> usize {
    let (mut numbers, mut count) = (vec![None; cluster_count(groups)], 0);
    for group in groups {
        *group = *numbers[*group as usize].get_or_insert_with(|| {
            count += 1;
            count - 1
        });
    }
    count as usize
}

/// Closes the gaps that empty clusters leave. Returns each cluster's old number.
pub fn renumber_in_order(clusters: &mut [u32]) -> Vec<usize> {
    let mut is_used = vec![false; cluster_count(clusters)];
    clusters.iter().for_each(|&cluster| is_used[cluster as usize] = true);
    let used: Vec<usize> = (0..is_used.len()).filter(|&cluster| is_used[cluster]).collect();
    clusters.iter_mut().for_each(|cluster| *cluster = used.partition_point(|&old| old < *cluster as usize) as u32);
    used
}

fn places_in(order: &[usize]) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&cluster, place)| places[cluster] = place);
    places
}
