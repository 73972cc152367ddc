//! Domains that are more likely an artefact than tissue.

use super::cluster_count;
use crate::core::Spots;

/// A handful is fewer spots than this, and under a tenth of a usual domain.
const HANDFUL: usize = 10;
/// A domain is one slice if it takes most of that slice, and this share of its spots lie there.
const OF_ONE_SLICE: f64 = 0.95;

#[derive(Debug, PartialEq, Eq)]
pub enum Doubt {
    Handful { domain: usize, spots: usize },
    OneSlice { domain: usize, slice: usize },
}

pub fn doubts(spots: &Spots, domains: &[u32]) -> Vec<Doubt> {
    let (count, slices) = (cluster_count(domains), spots.rows_by_slice());
    let mut sizes = vec![vec![0; slices.len()]; count];
    domains.iter().zip(&spots.slice).for_each(|(&domain, &slice)| sizes[domain as usize][slice as usize] += 1);
    let doubt = |(domain, sizes): (usize, &Vec<usize>)| {
        let all: usize = sizes.iter().sum();
        if all < HANDFUL && 10 * all * count < domains.len() {
            return Some(Doubt::Handful { domain, spots: all });
        }
        let is_it =
            |&slice: &usize| sizes[slice] as f64 >= OF_ONE_SLICE * all as f64 && 2 * sizes[slice] > slices[slice].len();
        (0..slices.len()).find(is_it).filter(|_| slices.len() > 1).map(|slice| Doubt::OneSlice { domain, slice })
    };
    sizes.iter().enumerate().filter_map(doubt).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_slice_and_a_handful_are_doubted_but_a_region_of_one_slice_is_not() {
        let mut spots = Spots::default();
        (0..900).for_each(|row| spots.push(["a", "b", "c"][row / 300], &row.to_string(), None));
        let domains = [vec![0; 200], vec![1; 100], vec![0; 295], vec![2; 5], vec![3; 300]].concat();
        assert_eq!(
            doubts(&spots, &domains),
            [Doubt::Handful { domain: 2, spots: 5 }, Doubt::OneSlice { domain: 3, slice: 2 }]
        );
    }
}
