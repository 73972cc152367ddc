//! Counts a fragments file, and checks that it belongs to the slice and the peaks.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use tracing::{info, warn};

use super::evidence::Trust;
use super::harness::Sizes;
use crate::core::{Csr, Feature, Interval, Spots, examples};
use crate::formats::extent::Extent;
use crate::formats::vendor::{self, Role};
use crate::formats::{fragments, in_file};
use crate::methods::counting::{FragmentCounter, PeakIndex, Rule, Tally};
use crate::methods::evidence::{Clumping, chance_in_peaks};

/// A line of fragments takes some 40 bytes, and leaves a count of 8 or none.
pub const TEXT_PER_BYTE_HELD: usize = 8;

/// The sizes of some inputs, with those of fragments that may lie in a vendor's folder.
pub fn sizes_with_fragments(others: &[&Path], fragments: Option<&Path>) -> Sizes {
    let file = fragments.and_then(|path| vendor::resolve(path, Role::Fragments, None).ok());
    Sizes { text_bytes: file.map_or(0, |file| Extent::of(&file).text_bytes), ..Sizes::of(others) }
}

pub fn count_fragments(
    path: &Path,
    spots: &Spots,
    features: &[Feature],
    rule: Rule,
    starts: &[Interval],
) -> Result<(Csr<u32>, Tally)> {
    let counter = FragmentCounter::new(PeakIndex::new(features), &spots.barcodes, rule, starts);
    let (counts, tally) = tally_fragments(path, &counter, spots)?;
    in_file(path, || review(&tally, spots, features).and_then(|()| check_coverage(&counts, features, &tally)))?;
    Ok((counts, tally))
}

pub fn tally_fragments(path: &Path, counter: &FragmentCounter<'_>, spots: &Spots) -> Result<(Csr<u32>, Tally)> {
    let threads = fragments::visit(
        path,
        || counter.thread_tally(),
        #[inline(always)]
        |thread, fragment| counter.add(thread, fragment.contig, [fragment.start, fragment.end], fragment.barcode),
    )?;
    let (counts, tally) = counter.finish(threads);
    in_file(path, || check_barcodes(&tally, spots)).map(|()| (counts, tally))
}

fn check_barcodes(tally: &Tally, spots: &Spots) -> Result<()> {
    ensure!(tally.fragments > 0, "there are no fragments in it");
    if let Some(barcode) = &tally.ambiguous_barcode {
        bail!(
            "it has barcodes such as {barcode:?}, so it holds several libraries; give the slice's barcodes with their suffix, or pick one with a `subset` such as suffix=1"
        );
    }
    let (in_spots, spots_seen) = (tally.in_spots(), tally.spots_seen());
    // Either side may rightly have many barcodes that the other lacks, but not both.
    ensure!(
        2 * spots_seen > spots.len() || 2 * in_spots > tally.fragments,
        "only {spots_seen} of the slice's {} barcodes ({}) occur in it; its own include {}; give the fragments of this slice",
        spots.len(),
        examples(&spots.barcodes),
        examples(&tally.other_barcodes)
    );
    Ok(())
}

/// Logs where the fragments went, and refuses a file that does not belong to these peaks.
fn review(tally: &Tally, spots: &Spots, features: &[Feature]) -> Result<()> {
    let (in_spots, spots_seen) = (tally.in_spots(), tally.spots_seen());
    let contigs: BTreeSet<&str> =
        features.iter().filter_map(|peak| Some(peak.interval.as_ref()?.contig.as_str())).collect();
    ensure!(
        tally.on_other_contigs < in_spots,
        "its contigs ({}) match none of the peaks' ({}); give peaks and fragments of the same genome",
        examples(&tally.other_contigs),
        examples(&contigs)
    );
    ensure!(tally.in_peaks() > 0, "none of its fragments lies in a peak; give peaks and fragments of the same genome");
    if 2 * tally.on_other_contigs > in_spots {
        warn!(
            "{}: most fragments are on contigs that have no peak ({})",
            spots.samples[0],
            examples(&tally.other_contigs)
        );
    }
    info!(
        "{}: {} fragments: {} in peaks, {} between peaks, {} on contigs without peaks, {} of other barcodes; {spots_seen} of {} spots have fragments",
        spots.samples[0],
        tally.fragments,
        tally.in_peaks(),
        in_spots - tally.in_peaks() - tally.on_other_contigs,
        tally.on_other_contigs,
        tally.fragments - in_spots,
        spots.len()
    );
    Ok(())
}

/// A sorted file that was cut short has no fragments on its last contigs, which would look like a batch effect.
fn check_coverage(counts: &Csr<u32>, features: &[Feature], tally: &Tally) -> Result<()> {
    /// With this many counts elsewhere, chance cannot leave a tenth of the peaks' contigs empty.
    const CONCLUSIVE: u64 = 10_000;
    let mut is_hit = vec![false; features.len()];
    counts.indices.iter().for_each(|&column| is_hit[column as usize] = true);
    let contigs = || features.iter().filter_map(|peak| Some(peak.interval.as_ref()?.contig.as_str()));
    let reached: BTreeSet<&str> =
        contigs().zip(is_hit).filter_map(|(contig, is_hit)| is_hit.then_some(contig)).collect();
    let missed: Vec<&str> = contigs().filter(|contig| !reached.contains(contig)).collect();
    if 10 * missed.len() > features.len() {
        let cause = format!(
            "no fragment lies in any of the {} peaks on {}",
            missed.len(),
            examples(missed.iter().collect::<BTreeSet<_>>())
        );
        ensure!(tally.in_peaks() < CONCLUSIVE, "{cause}; the file may be truncated, or else remove those peaks");
        warn!("{cause}");
    }
    Ok(())
}

/// Fragments that pile up, but no more in the peaks than elsewhere, are of another genome than the peaks.
pub fn check_peaks_fit(path: &Path, tally: &Tally, peaks: &[Feature], trust: Trust) -> Result<()> {
    /// Real peaks hold many times their share, and a few hundred of them leave no room for chance.
    const LEAST_ENRICHMENT: f64 = 2.0;
    const FEWEST_PEAKS: usize = 200;
    let share = tally.in_peaks() as f64 / (tally.in_spots() - tally.on_other_contigs) as f64;
    let chance = chance_in_peaks(peaks.iter().filter_map(|peak| peak.interval.as_ref()));
    let odds = |share: f64| share / (1.0 - share);
    if peaks.len() < FEWEST_PEAKS || chance > 0.5 || odds(share) >= LEAST_ENRICHMENT * odds(chance) {
        return Ok(());
    }
    let add = |own: &mut Clumping, fragment: &fragments::Fragment<'_>| own.add(fragment.contig, fragment.start);
    if !Clumping::is_clumped(fragments::visit(path, Clumping::default, add)?) {
        return Ok(());
    }
    trust.refuse(format!(
        "its fragments pile up, but not in the peaks: {:.1}% lie in them, where chance would put {:.1}%; \
         the two seem to be of different genomes or builds, so give peaks that were called on these reads' genome",
        100.0 * share,
        100.0 * chance
    ))
}
