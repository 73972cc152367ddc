//! Over-representation of groups' markers in sets of features, by the hypergeometric test.

use rayon::prelude::*;

use crate::core::Enrichment;
use crate::numerics::statistics::{Overlap, adjust};

/// Markers and sets are distinct numbers of the `tested` features. p is adjusted over a group's sets.
/// The result is by group, best first.
pub fn enrich(markers: &[Vec<u32>], sets: &[&[u32]], tested: usize) -> Vec<Enrichment> {
    let of_group = |(group, markers): (usize, &Vec<u32>)| {
        let mut is_marker = vec![false; tested];
        markers.iter().for_each(|&feature| is_marker[feature as usize] = true);
        let test = |(set, members): (usize, &&[u32])| {
            let shared: Vec<u32> = members.iter().copied().filter(|&feature| is_marker[feature as usize]).collect();
            let overlap = Overlap { shared: shared.len(), sizes: [members.len(), markers.len()], population: tested };
            Enrichment {
                group,
                set,
                shared,
                set_size: members.len(),
                markers: markers.len(),
                fold: overlap.fold(),
                p: overlap.p(),
                adjusted_p: 1.0,
            }
        };
        let mut found: Vec<Enrichment> = sets.par_iter().enumerate().map(test).collect();
        let adjusted = adjust(&found.iter().map(|own| own.p).collect::<Vec<_>>());
        found.iter_mut().zip(adjusted).for_each(|(own, adjusted)| own.adjusted_p = adjusted);
        found.sort_by(|a, b| a.p.total_cmp(&b.p).then(b.fold.total_cmp(&a.fold)));
        found
    };
    markers.iter().enumerate().flat_map(of_group).collect()
}
