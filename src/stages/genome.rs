//! A genome's contigs, each with the peaks on it, and the checks that it is the peaks' own.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use tracing::warn;

use crate::core::{Feature, Interval, contig_key, examples};
use crate::formats::fasta;

/// A tile may reach this far past the end of its contig.
pub const OVERHANG: u64 = 10_000;

/// Shows `visit` each contig's name, bases and numbered peaks, until it has seen enough.
pub fn visit_contigs(
    genome: &Path,
    peaks: &[Feature],
    mut visit: impl FnMut(&str, &[u8], &[(usize, &Interval)]) -> ControlFlow<()>,
) -> Result<()> {
    let mut unread = BTreeMap::<&str, Vec<(usize, &Interval)>>::new();
    for (number, peak) in peaks.iter().enumerate().filter_map(|(number, peak)| Some((number, peak.interval.as_ref()?)))
    {
        unread.entry(contig_key(&peak.contig)).or_default().push((number, peak));
    }
    let mut contigs = Vec::new();
    fasta::visit(genome, |contig, bases| {
        contigs.push(contig.to_owned());
        let (own, length) = (unread.remove(contig_key(contig)).unwrap_or_default(), bases.len() as u64);
        if let Some((_, peak)) = own.iter().find(|(_, peak)| peak.start >= length || peak.end > length + OVERHANG) {
            bail!(
                "the peak {peak} lies beyond the {length} bases of {contig:?}; give the whole genome that the peaks are of"
            );
        }
        let flow = visit(contig, bases, &own);
        if flow.is_break() {
            unread.clear();
        }
        Ok(flow)
    })?;
    let missing: usize = unread.values().map(Vec::len).sum();
    let cause = format!(
        "{missing} peaks are on contigs that the genome lacks ({})",
        examples(unread.values().map(|peaks| &peaks[0].1.contig))
    );
    ensure!(
        20 * missing <= peaks.len(),
        "{}: {cause}; it has {}; give the whole genome that the peaks are of",
        genome.display(),
        examples(&contigs)
    );
    if missing > 0 {
        warn!("{cause}, and so have no motifs");
    }
    Ok(())
}
