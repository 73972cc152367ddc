//! How coherent in space each domain is in each slice: Moran's I and the join count. O(edges).

use super::mean;
use crate::core::{Domains, Graph, Outcome, Score, Spots};

const GROUP: &str = "regions";

/// Sums over one slice, for one domain. A spot's share is that of its neighbours which are in the domain.
#[derive(Clone, Copy, Default)]
struct Sums {
    size: f64,
    /// The domain's spots that have a neighbour.
    linked: f64,
    own_shares: f64,
    all_shares: f64,
    inner_edges: f64,
}

/// Both scores for every slice and domain. Moran's I is also averaged, and the joins summed, per slice and overall.
pub fn scores(spots: &Spots, graph: &Graph, domains: Option<&Domains>) -> Vec<Score> {
    let both = |sample, [moran, joins]: [Outcome; 2]| {
        [Score::new(GROUP, "morans_i", sample, moran), Score::new(GROUP, "join_count", sample, joins)]
    };
    let (graph, domains) = match (Some(graph).filter(|graph| graph.links_spots()), domains) {
        (Some(graph), Some(domains)) => (graph, domains),
        (None, _) => return both(None, [Err("there are no spatial neighbours"); 2]).into(),
        (_, None) => return both(None, [Err("there are no domains"); 2]).into(),
    };
    let pooled = |cells: &[[Outcome; 2]]| {
        [
            mean(cells.iter().flat_map(|cell| cell[0]), "it is undefined for every domain"),
            Ok(cells.iter().flat_map(|cell| cell[1]).sum()),
        ]
    };
    let per_slice: Vec<Vec<[Outcome; 2]>> =
        spots.rows_by_slice().iter().map(|rows| of_slice(spots, rows, graph, domains)).collect();
    let mut scores = Vec::from(both(None, pooled(&per_slice.concat())));
    for (sample, cells) in spots.samples.iter().zip(&per_slice) {
        scores.extend(both(Some(sample), pooled(cells)));
        for (name, &cell) in domains.names.iter().zip(cells) {
            scores.extend(both(Some(sample), cell).map(|score| Score { region: Some(name.clone()), ..score }));
        }
    }
    scores
}

/// METHOD: as in ESDA, each spot's weights sum to 1 for Moran's I, and are 0 or 1 for the join count.
fn of_slice(spots: &Spots, rows: &[usize], graph: &Graph, domains: &Domains) -> Vec<[Outcome; 2]> {
    let mut sums = vec![Sums::default(); domains.names.len()];
    for &row in rows {
        let others = || {
            graph
                .row(row)
                .iter()
                .map(|&other| other as usize)
                .filter(|&other| other != row && spots.slice[other] == spots.slice[row])
        };
        let (own, degree) = (domains.codes[row] as usize, others().count() as f64);
        sums[own].size += 1.0;
        sums[own].linked += degree.min(1.0);
        for domain in others().map(|other| domains.codes[other] as usize) {
            sums[domain].all_shares += 1.0 / degree;
            sums[domain].own_shares += f64::from(domain == own) / degree;
            sums[domain].inner_edges += f64::from(domain == own);
        }
    }
    let (count, linked) = (rows.len() as f64, sums.iter().map(|sums| sums.linked).sum::<f64>());
    let moran = |sums: &Sums| match sums.size / count {
        0.0 => Err("the slice has none of the domain"),
        1.0 => Err("the domain fills the slice"),
        _ if linked == 0.0 => Err("the slice has no spatial neighbours"),
        share => Ok((sums.own_shares - share * (sums.all_shares + sums.linked) + share * share * linked)
            / (linked * share * (1.0 - share))),
    };
    sums.iter().map(|sums| [moran(sums), Ok(sums.inner_edges / 2.0)]).collect()
}
