//! How deep a spot must be to count as tissue.

use crate::numerics::statistics::median;

/// A spot with under this part of the usual depth is not tissue. In public sections of cortex, tumours and liver
/// the shallowest region has a quarter of it.
const DEAD_PART: u64 = 20;

/// The fewest fragments of a real spot, among barcodes with these numbers.
///
/// METHOD: raw files have many barcodes of a few fragments each. A spot needs a twentieth of the depth of the
/// barcode that the median fragment has, unless the file is too shallow to tell.
pub fn least_depth(mut depths: Vec<u64>) -> u64 {
    const SHALLOW: u64 = 1000;
    depths.sort_unstable();
    let mut remaining = depths.iter().sum::<u64>() / 2;
    let typical = depths.into_iter().find(|&depth| remaining.checked_sub(depth).map(|rest| remaining = rest).is_none());
    typical.filter(|&depth| depth >= SHALLOW).map_or(1, |depth| depth / DEAD_PART)
}

/// The fewest counts of a living spot, in a slice whose spots have these totals.
///
/// METHOD: the usual depth is the median, among the spots with over a hundredth of the upper decile, so that it holds
/// even if most are dead. A spot that has enough counts to show its kind stays, however deep the others are.
pub fn least_counts(totals: &[f64]) -> f64 {
    const ENOUGH: f64 = 500.0;
    let within = |low: f64, high: f64| totals.iter().filter(|total| (low..high).contains(total)).count();
    let mut totals: Vec<f64> = totals.iter().copied().filter(|&total| total > 0.0).collect();
    if totals.is_empty() {
        return 0.0;
    }
    let place = totals.len() * 9 / 10;
    let upper = *totals.select_nth_unstable_by(place, f64::total_cmp).1;
    totals.retain(|&total| 100.0 * total > upper);
    let bound = median(totals).map_or(0.0, |usual| (usual / DEAD_PART as f64).min(ENOUGH));
    // Living spots grow rarer towards the bound. Where they grow commoner, it cuts through a group of dead ones.
    if within(0.5 * bound, bound) > within(bound, 2.0 * bound) { 2.0 * bound } else { bound }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_follows_the_living_spots_however_many_are_dead() {
        for dead in [0, 10, 100, 500] {
            assert_eq!(least_counts(&[vec![1000.0; 100], vec![4.0; dead], vec![0.0; 5000]].concat()), 50.0);
        }
    }

    #[test]
    fn a_dead_group_goes_whole_and_a_living_tail_stays() {
        let with = |tail: [(f64, usize); 2]| {
            least_counts(&[vec![1000.0; 500], vec![tail[0].0; tail[0].1], vec![tail[1].0; tail[1].1]].concat())
        };
        assert_eq!([with([(40.0, 30), (60.0, 5)]), with([(40.0, 5), (60.0, 30)])], [100.0, 50.0]);
    }

    #[test]
    fn a_shallow_region_of_a_very_deep_slice_stays() {
        assert!(least_counts(&[vec![40_000.0; 100], vec![800.0; 30]].concat()) < 800.0);
    }
}
