//! Genes, transcripts and exons from a GTF or GFF3 annotation.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use noodles_gff::feature::Record;
use noodles_gff::feature::record::Strand;
use rustc_hash::FxHashSet;

use super::in_file;
use super::text::{Block, bare, parse_in_order};
use crate::core::{Gene, GeneParts, Interval, examples};

pub fn read(path: &Path) -> Result<GeneParts> {
    in_file(path, || {
        let mut all = Annotation::default();
        parse_in_order(path, 0, Annotation::parse, |own| {
            all.parts = std::mem::take(&mut all.parts).merged(own.parts);
            all.gene_lines.extend(own.gene_lines);
            all.transcripts.extend(own.transcripts);
            if own.has_ended { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        for (transcript, part) in all.transcripts.into_iter().filter(|(_, part)| !all.gene_lines.contains(&part.id)) {
            all.parts.add(Some(transcript), part);
        }
        ensure!(
            !all.parts.0.is_empty(),
            "it has no gene, transcript or exon with a `gene_id`; give a GTF or GFF3 file"
        );
        Ok(all.parts)
    })
}

#[derive(Default)]
struct Annotation {
    parts: GeneParts,
    /// GFF3 ties a transcript to its gene by `Parent` alone. It stands for the gene if no line has that `ID`.
    gene_lines: FxHashSet<String>,
    transcripts: Vec<(String, Gene)>,
    /// GFF3 may end in the genome's sequence.
    has_ended: bool,
}

impl Annotation {
    fn parse(block: &Block) -> Result<Self> {
        let mut own = Self::default();
        for (number, line) in block.lines() {
            if line.starts_with(b"##FASTA") || line[0] == b'>' {
                own.has_ended = true;
                break;
            }
            if line[0] != b'#' && !line.starts_with(b"track ") && !line.starts_with(b"browser ") {
                add_line(&mut own, &unquoted(line)).with_context(|| {
                    let line = examples([String::from_utf8_lossy(line)]);
                    format!("line {number}: {line} is not a line of a GTF or GFF3 file, which has nine columns separated by tabs; the file may be truncated")
                })?;
            }
        }
        Ok(own)
    }
}

/// pandas, R and Excel put quotes around a cell, and double those within it.
fn unquoted(line: &[u8]) -> Cow<'_, [u8]> {
    let cells = || line.splitn(9, |&byte| byte == b'\t');
    if cells().all(|cell| bare(cell).len() == cell.len()) {
        return line.into();
    }
    let cells: Vec<&[u8]> = cells().map(bare).collect();
    String::from_utf8_lossy(&cells.join(&b'\t')).replace("\"\"", "\"").into_bytes().into()
}

fn add_line(parts: &mut Annotation, line: &[u8]) -> Result<()> {
    let mut columns = line.splitn(9, |&byte| byte == b'\t').skip(7);
    let attributes = columns.next().map(|_| columns.next().unwrap_or_default()).context("it has too few columns")?;
    if attributes.is_empty() || attributes == b"." {
        return Ok(());
    }
    // GFF3 has `key=value` where GTF has `key "value"`.
    if attributes.iter().find(|byte| b"\";=".contains(byte)) != Some(&b'=') {
        let mut own = noodles_gtf::Line::default();
        noodles_gtf::io::Reader::new(line).read_line(&mut own)?;
        let record = own.as_record().context("it is a comment")??;
        let Some(part) = Part::of(&record)? else { return Ok(()) };
        let attributes = record.attributes()?;
        part.add_to(parts, |key| Some(attributes.get(key.as_bytes())?.ok()?.iter().next()?.to_string()));
    } else {
        let mut own = noodles_gff::Line::default();
        noodles_gff::io::Reader::new(line).read_line(&mut own)?;
        let record = own.as_record().context("it is a comment")??;
        let Some(part) = Part::of(&record)? else { return Ok(()) };
        // Files in use have spaces after their semicolons, and stray words, which the library would stop at.
        let pairs = || attributes.split(|&byte| byte == b';').map(<[u8]>::trim_ascii);
        let value = |key: &str| pairs().find_map(|pair| pair.strip_prefix(key.as_bytes())?.strip_prefix(b"="));
        part.add_to(parts, |key| value(key)?.split(|&byte| byte == b',').next().map(|first| decoded(bare(first))));
    }
    Ok(())
}

fn decoded(text: &[u8]) -> String {
    percent_encoding::percent_decode(text).decode_utf8_lossy().into_owned()
}

/// A line of a gene, a transcript or an exon, but for its attributes.
struct Part {
    body: Interval,
    is_gene: bool,
    is_exon: bool,
    is_reverse: bool,
}

impl Part {
    fn of(record: &dyn Record) -> Result<Option<Self>> {
        // A type may be given by its number in the Sequence Ontology.
        let kind: &[u8] = &record.ty();
        let is_gene =
            kind.ends_with(b"gene") || matches!(kind, b"SO:0000704" | b"SO:0001217" | b"SO:0001263" | b"SO:0000336");
        let is_exon = matches!(kind, b"exon" | b"SO:0000147");
        if !(is_gene || is_exon || matches!(kind, b"transcript" | b"mRNA" | b"SO:0000673" | b"SO:0000234")) {
            return Ok(None);
        }
        let (start, end) = (record.feature_start()?.get() as u64, record.feature_end()?.get() as u64);
        ensure!(start <= end, "it ends before it starts");
        Ok(Some(Self {
            body: Interval { contig: record.reference_sequence_name().to_string(), start: start - 1, end },
            is_gene,
            is_exon,
            is_reverse: matches!(record.strand(), Ok(Strand::Reverse)),
        }))
    }

    fn add_to(self, annotation: &mut Annotation, attribute: impl Fn(&str) -> Option<String>) {
        let first = |keys: &[&str]| keys.iter().find_map(|key| attribute(key).filter(|value| !value.is_empty()));
        let [ids, names]: [&[&str]; 2] = match self.is_gene {
            true => [&["gene_id", "ID"], &["gene_name", "gene", "Name"]],
            false => [&["gene_id"], &["gene_name", "gene"]],
        };
        let gene = |id: String, name: Option<String>| Gene {
            name: name.unwrap_or_else(|| id.clone()),
            id,
            body: self.body,
            is_reverse: self.is_reverse,
        };
        if let Some(id) = first(ids) {
            annotation.gene_lines.extend(self.is_gene.then(|| first(&["ID"])).flatten());
            let transcript = (!self.is_gene).then(|| first(&["transcript_id"]).unwrap_or_default());
            annotation.parts.add(transcript, gene(id, first(names)));
        } else if !self.is_exon
            && let Some(id) = first(&["Parent", "geneID", "ID"])
        {
            annotation.transcripts.push((first(&["ID"]).unwrap_or_default(), gene(id, first(names))));
        }
    }
}
