//! Genes from a GTF or GFF3 annotation.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::in_file;
use super::text::{bare, each_line, integer};
use crate::core::{Gene, Interval, examples};

/// Whether a `gene` line describes it, and the gene. Without such a line it spans its transcripts and exons.
type Genes = FxHashMap<(String, String), (bool, Gene)>;

/// Sorted by place.
pub fn read(path: &Path) -> Result<Vec<Gene>> {
    in_file(path, || {
        let parts = each_line(path, Genes::default, |genes, line| {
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
                add(genes, is_gene, Gene { id: id.to_owned(), name, body, is_reverse: strand == b"-" });
            }
            Ok(())
        })?;
        let mut all = Genes::default();
        parts.into_iter().flat_map(FxHashMap::into_values).for_each(|(is_gene, gene)| add(&mut all, is_gene, gene));
        let mut genes: Vec<Gene> = all.into_values().map(|(_, gene)| gene).collect();
        ensure!(!genes.is_empty(), "it has no gene, transcript or exon with a `gene_id`; give a GTF or GFF3 file");
        genes.sort_unstable();
        Ok(genes)
    })
}

/// The result does not depend on the order of the lines.
fn add(genes: &mut Genes, is_gene: bool, gene: Gene) {
    let known = genes.entry((gene.id.clone(), gene.body.contig.clone())).or_insert_with(|| (is_gene, gene.clone()));
    if is_gene && !known.0 {
        *known = (true, gene);
    } else if is_gene == known.0 {
        let known = &mut known.1;
        (known.body.start, known.body.end) = (known.body.start.min(gene.body.start), known.body.end.max(gene.body.end));
        known.is_reverse |= gene.is_reverse;
        if (gene.name == gene.id, &gene.name) < (known.name == known.id, &known.name) {
            known.name = gene.name;
        }
    }
}

/// From `key "value";` or `key=value;`.
fn attribute<'a>(attributes: &'a str, key: &str) -> Option<&'a str> {
    let value = attributes.split(';').find_map(|pair| pair.trim().strip_prefix(key)?.strip_prefix([' ', '=']))?;
    Some(value.trim().trim_matches('"')).filter(|value| !value.is_empty())
}
