//! Genes from a GTF or GFF3 annotation.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::in_file;
use super::text::{bare, each_line, integer};
use crate::core::{Gene, Interval, examples};

/// Transcripts of one identifier that lie further apart than this are copies of the gene.
const LONGEST_GAP: u64 = 100_000;

/// By identifier, contig and transcript. A `gene` line has no transcript.
type Spans = FxHashMap<(String, String, Option<String>), Gene>;

/// Sorted by place.
pub fn read(path: &Path) -> Result<Vec<Gene>> {
    in_file(path, || {
        let parts = each_line(path, Spans::default, |spans, line| {
            let mut fields = line.splitn(9, |&byte| byte == b'\t');
            let [contig, _, kind, start, end, _, strand, _, attributes] =
                std::array::from_fn(|_| bare(fields.next().unwrap_or_default()));
            if line[0] == b'#' || line.starts_with(b"track") || line.starts_with(b"browser") {
                return Ok(());
            }
            let Some((start, end)) = integer(start)
                .zip(integer(end))
                .filter(|&(start, end)| 1 <= start && start <= end && !attributes.is_empty())
            else {
                bail!(
                    "{} is not a line of a GTF or GFF3 file, which has nine columns separated by tabs",
                    examples([String::from_utf8_lossy(line)])
                );
            };
            let is_gene = kind.ends_with(b"gene");
            if !is_gene && kind != b"transcript" && kind != b"exon" {
                return Ok(());
            }
            let attributes = String::from_utf8_lossy(attributes);
            let first = |keys: &[&str]| keys.iter().find_map(|key| attribute(&attributes, key));
            let [ids, names]: [&[&str]; 2] = if is_gene {
                [&["gene_id", "ID"], &["gene_name", "gene", "Name"]]
            } else {
                [&["gene_id"], &["gene_name", "gene"]]
            };
            if let Some(id) = first(ids) {
                let body = Interval { contig: String::from_utf8_lossy(contig).into_owned(), start: start - 1, end };
                let name = first(names).unwrap_or(id).to_owned();
                let transcript = (!is_gene).then(|| first(&["transcript_id"]).unwrap_or("").to_owned());
                add(spans, transcript, Gene { id: id.to_owned(), name, body, is_reverse: strand == b"-" });
            }
            Ok(())
        })?;
        let mut all = Spans::default();
        parts.into_iter().flatten().for_each(|((.., transcript), gene)| add(&mut all, transcript, gene));
        let mut spans: Vec<(bool, Gene)> =
            all.into_iter().map(|((.., transcript), gene)| (transcript.is_some(), gene)).collect();
        spans.sort_unstable_by(|a, b| (&a.1.id, &a.1.body.contig, a).cmp(&(&b.1.id, &b.1.body.contig, b)));
        let by_gene = spans.chunk_by(|(_, a), (_, b)| (&a.id, &a.body.contig) == (&b.id, &b.body.contig));
        let mut genes: Vec<Gene> = by_gene.filter_map(longest_copy).collect();
        ensure!(!genes.is_empty(), "it has no gene, transcript or exon with a `gene_id`; give a GTF or GFF3 file");
        genes.sort_unstable();
        Ok(genes)
    })
}

fn add(spans: &mut Spans, transcript: Option<String>, gene: Gene) {
    let key = (gene.id.clone(), gene.body.contig.clone(), transcript);
    spans.entry(key).and_modify(|known| widen(known, &gene)).or_insert(gene);
}

/// The result does not depend on the order of the lines.
fn widen(known: &mut Gene, more: &Gene) {
    (known.body.start, known.body.end) = (known.body.start.min(more.body.start), known.body.end.max(more.body.end));
    known.is_reverse |= more.is_reverse;
    if (more.name == more.id, &more.name) < (known.name == known.id, &known.name) {
        known.name.clone_from(&more.name);
    }
}

/// A `gene` line comes first and decides. Without one, a gene spans the transcripts that lie together.
fn longest_copy(spans: &[(bool, Gene)]) -> Option<Gene> {
    if let Some((false, gene)) = spans.first() {
        return Some(gene.clone());
    }
    let mut copies: Vec<Gene> = Vec::new();
    for (_, transcript) in spans {
        match copies.last_mut() {
            Some(copy) if transcript.body.start <= copy.body.end + LONGEST_GAP => widen(copy, transcript),
            _ => copies.push(transcript.clone()),
        }
    }
    copies.into_iter().rev().max_by_key(|copy| copy.body.width())
}

/// From `key "value";` or `key=value;`.
fn attribute<'a>(attributes: &'a str, key: &str) -> Option<&'a str> {
    let value = attributes.split(';').find_map(|pair| pair.trim().strip_prefix(key)?.strip_prefix([' ', '=']))?;
    Some(value.trim().trim_matches('"')).filter(|value| !value.is_empty())
}
