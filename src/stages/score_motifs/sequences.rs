//! The peaks' sequences, scanned contig by contig as the genome is read.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use tracing::warn;

use crate::core::{Feature, Graph, Interval, contig_key, examples};
use crate::formats::fasta;
use crate::methods::motifs::{Scanner, gc_share};

/// A tile may reach this far past the end of its contig.
const OVERHANG: u64 = 10_000;

/// Each peak's motifs, and its share of G and C.
pub fn scan(genome: &Path, peaks: &[Feature], scanner: &Scanner) -> Result<(Graph, Vec<f64>)> {
    let mut unread = BTreeMap::<&str, Vec<(usize, &Interval)>>::new();
    for (number, peak) in peaks.iter().enumerate().filter_map(|(number, peak)| Some((number, peak.interval.as_ref()?)))
    {
        unread.entry(contig_key(&peak.contig)).or_default().push((number, peak));
    }
    let (mut matches, mut gc, mut contigs) = (vec![Vec::new(); peaks.len()], vec![0.5; peaks.len()], Vec::new());
    fasta::visit(genome, |contig, bases| {
        contigs.push(contig.to_owned());
        let own = unread.remove(contig_key(contig)).unwrap_or_default();
        if let Some((_, peak)) =
            own.iter().find(|(_, peak)| peak.start >= bases.len() as u64 || peak.end > bases.len() as u64 + OVERHANG)
        {
            anyhow::bail!(
                "the peak {peak} lies beyond the {} bases of {contig:?}; give the whole genome that the peaks are of",
                bases.len()
            );
        }
        let sequences: Vec<&[u8]> =
            own.iter().map(|(_, peak)| &bases[peak.start as usize..bases.len().min(peak.end as usize)]).collect();
        for ((&(peak, _), found), sequence) in own.iter().zip(scanner.scan(&sequences)).zip(&sequences) {
            (matches[peak], gc[peak]) = (found, gc_share(sequence));
        }
        Ok(())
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
    Ok((Graph::from_rows(matches), gc))
}
