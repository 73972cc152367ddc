//! The peaks' sequences, scanned contig by contig as the genome is read.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;

use crate::core::{Feature, Graph};
use crate::methods::motifs::{Scanner, gc_share};
use crate::stages::genome::visit_contigs;

/// Each peak's motifs, and its share of G and C.
pub fn scan(genome: &Path, peaks: &[Feature], scanner: &Scanner) -> Result<(Graph, Vec<f64>)> {
    let (mut matches, mut gc) = (vec![Vec::new(); peaks.len()], vec![0.5; peaks.len()]);
    visit_contigs(genome, peaks, |_, bases, own| {
        let sequences: Vec<&[u8]> =
            own.iter().map(|(_, peak)| &bases[peak.start as usize..bases.len().min(peak.end as usize)]).collect();
        for ((&(peak, _), found), sequence) in own.iter().zip(scanner.scan(&sequences)).zip(&sequences) {
            (matches[peak], gc[peak]) = (found, gc_share(sequence));
        }
        ControlFlow::Continue(())
    })?;
    Ok((Graph::from_rows(matches), gc))
}
