//! Evidence in the spots' positions that several sections were stacked into one.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::core::Position;
use crate::numerics::plane::PlaneIndex;

/// How many spots lie exactly on an earlier one, if that is more than rounding explains.
///
/// Cells whose positions were rounded collide at random, so r collisions cut the rows into about √r stretches
/// without one. Stacked sections need only one stretch each.
pub fn stacked_spots(positions: &[Position]) -> Option<usize> {
    let (mut seen, mut in_stretch, mut stretches) = (FxHashSet::default(), FxHashSet::default(), 1usize);
    for place in positions.iter().map(|position| position.map(f64::to_bits)) {
        seen.insert(place);
        if !in_stretch.insert(place) {
            (in_stretch, stretches) = (FxHashSet::from_iter([place]), stretches + 1);
        }
    }
    let repeats = positions.len() - seen.len();
    // One position for all spots stands in for none.
    (seen.len() > 1 && (4 * repeats >= positions.len() || repeats > 10 * stretches.pow(2))).then_some(repeats)
}

/// Whether the groups lie on top of each other. Side by side, or as lanes of one grid, most spots have a nearest in their own.
pub fn overlap<Group: PartialEq>(positions: &[Position], groups: &[Group]) -> Result<bool> {
    const PROBES: usize = 2000;
    if positions.iter().all(|position| *position == positions[0]) {
        return Ok(false);
    }
    let (index, probes) = (PlaneIndex::new(positions)?, (0..positions.len()).step_by(positions.len().div_ceil(PROBES)));
    let is_mixed = |&spot: &usize| {
        let reach = index.nearest_distances(&positions[spot], 2).pop().unwrap_or(0.0);
        let nearest = index.within(&positions[spot], reach * (1.0 + 1e-9));
        nearest.iter().all(|&(other, _)| other as usize == spot || groups[other as usize] != groups[spot])
    };
    Ok(4 * probes.clone().filter(is_mixed).count() > probes.len())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::numerics::random::stream;

    fn square(side: usize, shift: f64) -> Vec<Position> {
        (0..side * side).map(|spot| [(spot % side) as f64 + shift, (spot / side) as f64]).collect()
    }

    #[test]
    fn a_small_section_on_a_large_one_is_found_but_rounded_cells_are_not() {
        assert_eq!(stacked_spots(&[square(50, 0.0), square(10, 0.0)].concat()), Some(100));
        for seed in 0..20 {
            let random = &mut stream(seed, 0);
            let cells: Vec<Position> =
                (0..5000).map(|_| [0; 2].map(|_| f64::from(random.random_range(0..130)))).collect();
            assert_eq!(stacked_spots(&cells), None);
        }
    }

    #[test]
    fn groups_overlap_when_shifted_a_little_but_not_side_by_side() {
        let groups: Vec<usize> = (0..800).map(|spot| spot / 400).collect();
        assert!(overlap(&[square(20, 0.0), square(20, 0.3)].concat(), &groups).unwrap());
        assert!(!overlap(&[square(20, 0.0), square(20, 20.0)].concat(), &groups).unwrap());
        assert!(!overlap(&square(20, 0.0), &(0..400).map(|spot| spot / 20).collect::<Vec<_>>()).unwrap());
    }
}
