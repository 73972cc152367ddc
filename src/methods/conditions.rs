//! What differs between conditions, with subjects as the replicates.
//!
//! Counts are summed by subject and tested by the quasi-likelihood F-test (Lund et al. 2012; Lun et al. 2016), after
//! TMM normalisation. Shares and means are tested by the moderated t-test (Smyth 2004).

mod comparison;
mod counts;
mod fit;
mod means;
mod moderation;
mod normalisation;
mod straddling;
mod sums;
mod trend;

pub use comparison::{Comparison, Contrast, Replicate};
pub use counts::test_counts;
pub use means::{test_means, test_shares};
pub use sums::{Coverage, Sums};

use rayon::prelude::*;

use crate::core::Differences;
use crate::numerics::statistics::adjust;

/// Adjusts the p-values of a table's families of tests, and puts the best of each first.
///
/// METHOD: Benjamini and Hochberg's adjustment within each family alone would find something in one of 13 domains in
/// half of all studies in which nothing differs. So no test's adjusted p is below its family's: the family's best,
/// which is Simes's p for the family, adjusted over the families.
pub fn adjust_families(families: &mut [Differences]) {
    let adjust_within = |family: &mut Differences| {
        let tests = &mut family.tests;
        tests.par_sort_by(|a, b| {
            let by_p = a.p.unwrap_or(f64::INFINITY).total_cmp(&b.p.unwrap_or(f64::INFINITY));
            by_p.then(b.log2_fold_change.abs().total_cmp(&a.log2_fold_change.abs()))
        });
        let adjusted = adjust(&tests.iter().filter_map(|test| test.p).collect::<Vec<_>>());
        tests.iter_mut().zip(adjusted).for_each(|(test, adjusted)| test.adjusted_p = Some(adjusted));
    };
    families.par_iter_mut().for_each(adjust_within);
    let best = |family: &Differences| family.tests.first()?.adjusted_p;
    let of_families = adjust(&families.iter().filter_map(best).collect::<Vec<_>>());
    for (family, least) in families.iter_mut().filter(|family| best(family).is_some()).zip(of_families) {
        family.tests.iter_mut().for_each(|test| test.adjusted_p = test.adjusted_p.map(|own| own.max(least)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::Difference;

    #[test]
    fn a_family_with_a_strong_finding_keeps_its_own_adjustment() {
        let family = |p: &[Option<f64>]| {
            let test = |&p| Difference { feature: 0, log2_fold_change: 1.0, p, adjusted_p: None, subjects: [2, 2] };
            Differences { group: String::new(), condition: String::new(), tests: p.iter().map(test).collect() }
        };
        let p = [&[Some(0.04), None, Some(0.001)][..], &[Some(0.04)], &[None], &[Some(0.5)]];
        let mut families = p.map(family);
        adjust_families(&mut families);
        let adjusted = families.iter().flat_map(|own| &own.tests).map(|test| test.adjusted_p.map(|p| p as f32));
        assert_eq!(adjusted.collect::<Vec<_>>(), [Some(0.006), Some(0.04), None, Some(0.06), None, Some(0.5)]);
    }
}
