//! What is said and done when the slices' totals show that one does not belong.

use std::collections::BTreeMap;

use anyhow::Result;
use tracing::warn;

use crate::core::Modality;
use crate::methods::evidence::{Comparison, Stranger, Strength, Totals, sharing_spots, starved_slices, zero_filled};
use crate::stages::evidence::Trust;

/// Takes the zeros of a padded matrix as not measured. Returns the features that have such a zero.
pub fn set_aside_padding(
    totals: &mut [Totals],
    may_be_padded: &[bool],
    samples: &[String],
    modality: Modality,
) -> Vec<bool> {
    let mut is_padded = vec![false; totals[0].sums.len()];
    for (slice, zeros) in
        zero_filled(totals).into_iter().enumerate().filter(|&(slice, zeros)| zeros > 0 && may_be_padded[slice])
    {
        warn!(
            "{}: {zeros} {modality} that are common in the other slices have no count at all in it, as if it had not measured them and \
             listed them as zeros. If so, remove them from its matrix, since tests between slices or conditions take such zeros as real",
            samples[slice]
        );
        for (sum, is_padded) in totals[slice].sums.iter_mut().zip(&mut is_padded) {
            *is_padded |= sum.take_if(|sum| *sum == 0.0).is_some();
        }
    }
    is_padded
}

/// `totals` are each slice's spots' counts.
pub fn warn_of_starved(totals: &[&[f64]], samples: &[String]) {
    for (slice, [own, usual]) in starved_slices(totals) {
        warn!(
            "{}: its median spot has {own:.0} counts, against {usual:.0} in the usual slice, as if its library had failed; \
             its domains may be noise, so consider leaving it out",
            samples[slice]
        );
    }
}

pub fn check_alike(
    totals: &[Totals],
    fingerprints: &[&[u64]],
    samples: &[String],
    modality: Modality,
    trust: Trust,
) -> Result<()> {
    let comparison = Comparison::new(totals);
    // Totals can also agree too well for counts that vary less than reads do, as made-up ones may.
    let by_totals = ("seem to hold", "their totals agree more closely than two experiments' do", Strength::Suggestive);
    let by_spots = ("hold", "many of their spots have the very same counts", Strength::Conclusive);
    let mut copies: BTreeMap<_, _> = comparison.copies().into_iter().map(|pair| (pair, by_totals)).collect();
    copies.extend(sharing_spots(fingerprints).into_iter().map(|pair| (pair, by_spots)));
    for ([first, second], (verb, evidence, strength)) in copies {
        let [first, second] = [first, second].map(|slice| &samples[slice]);
        let finding = format!("the slices {first:?} and {second:?} {verb} the same data twice: {evidence}");
        trust.act_on(strength, format!("{finding}; check their files, or leave one out"))?;
    }
    let mut partly = Comparison::partial_strangers(totals);
    for Stranger { slice, nearest, correlation, strength } in comparison.strangers() {
        partly.remove(&slice);
        let (verdict, cause) = match strength {
            Strength::Conclusive => {
                ("are unrelated to", "its names lay on other features' counts, or it were of another genome")
            }
            Strength::Suggestive => {
                ("differ widely from", "it were another tissue or genome, or some names lay on other features' counts")
            }
        };
        trust.act_on(
            strength,
            format!(
                "{}: its {modality}' totals {verdict} those of {:?} (r = {correlation:.2}), as if {cause}; \
                 check how both were saved, or leave one out",
                samples[slice], samples[nearest]
            ),
        )?;
    }
    for slice in partly {
        warn!(
            "{}: in a stretch of the {modality}, its totals are unrelated to the other slices', as if some names lay on other \
             features' counts; check that no name is missing from its list",
            samples[slice]
        );
    }
    Ok(())
}
