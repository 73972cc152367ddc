//! PAGA (Wolf et al. 2019), Scanpy's default model.

use std::collections::BTreeMap;

use crate::core::{Graph, Labels, Link};

/// The links between groups in a directed neighbour graph, strongest first. Spots of no group are left out.
pub fn paga(graph: &Graph, groups: &Labels) -> Vec<Link> {
    let count = groups.names.len();
    let (mut sizes, mut leaving, mut between) = (vec![0.0; count], vec![0.0; count], BTreeMap::new());
    groups.known().for_each(|(_, group)| sizes[group as usize] += 1.0);
    for (own, other) in
        graph.edges().filter_map(|(row, other)| Some((groups.codes[row]? as usize, groups.codes[other]? as usize)))
    {
        leaving[own] += 1.0;
        if own != other {
            *between.entry([own.min(other), own.max(other)]).or_insert(0.0) += 1.0;
        }
    }
    let spots: f64 = sizes.iter().sum();
    let link = |([a, b], edges): ([usize; 2], f64)| {
        let expected = (leaving[a] * sizes[b] + leaving[b] * sizes[a]) / (spots - 1.0);
        Link { groups: [a, b], connectivity: (edges / expected).min(1.0), in_tree: false }
    };
    let mut links: Vec<Link> = between.into_iter().map(link).collect();
    links.sort_by(|a, b| b.connectivity.total_cmp(&a.connectivity));
    // Kruskal's maximum spanning forest.
    let mut trees: Vec<usize> = (0..count).collect();
    for link in &mut links {
        let [kept, joined] = link.groups.map(|group| trees[group]);
        link.in_tree = kept != joined;
        trees.iter_mut().filter(|tree| link.in_tree && **tree == joined).for_each(|tree| *tree = kept);
    }
    links
}
