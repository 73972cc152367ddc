//! One body for each gene of an annotation.

use crate::core::{Gene, GeneParts};

/// Transcripts of one identifier that lie further apart than this are copies of the gene.
const LONGEST_GAP: u64 = 100_000;

/// Sorted by place.
pub fn gene_bodies(parts: GeneParts) -> Vec<Gene> {
    let mut spans: Vec<(bool, Gene)> =
        parts.0.into_iter().map(|((.., transcript), gene)| (transcript.is_some(), gene)).collect();
    spans.sort_unstable_by(|a, b| (&a.1.id, &a.1.body.contig, a).cmp(&(&b.1.id, &b.1.body.contig, b)));
    let by_gene = spans.chunk_by(|(_, a), (_, b)| (&a.id, &a.body.contig) == (&b.id, &b.body.contig));
    let mut genes: Vec<Gene> = by_gene.filter_map(longest_copy).collect();
    genes.sort_unstable();
    genes
}

/// A `gene` line comes first and decides. Without one, a gene spans the transcripts that lie together.
fn longest_copy(spans: &[(bool, Gene)]) -> Option<Gene> {
    if let Some((false, gene)) = spans.first() {
        return Some(gene.clone());
    }
    let mut copies: Vec<Gene> = Vec::new();
    for (_, transcript) in spans {
        match copies.last_mut() {
            Some(copy) if transcript.body.start <= copy.body.end + LONGEST_GAP => copy.widen(transcript),
            _ => copies.push(transcript.clone()),
        }
    }
    copies.into_iter().rev().max_by_key(|copy| copy.body.width())
}
