//! Genes, transcripts and exons from a GTF or GFF3 annotation.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use noodles_gff::feature::Record;
use noodles_gff::feature::record::Strand;

use super::in_file;
use super::text::{bare, each_line};
use crate::core::{Gene, GeneParts, Interval, examples};

pub fn read(path: &Path) -> Result<GeneParts> {
    in_file(path, || {
        let of_threads = each_line(path, GeneParts::default, |parts, line| {
            if line[0] == b'#' || line.starts_with(b"track") || line.starts_with(b"browser") {
                return Ok(());
            }
            add_line(parts, &unquoted(line)).with_context(|| {
                let line = examples([String::from_utf8_lossy(line)]);
                format!("{line} is not a line of a GTF or GFF3 file, which has nine columns separated by tabs")
            })
        })?;
        let parts = of_threads.into_iter().reduce(GeneParts::merged).unwrap_or_default();
        ensure!(!parts.0.is_empty(), "it has no gene, transcript or exon with a `gene_id`; give a GTF or GFF3 file");
        Ok(parts)
    })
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

fn add_line(parts: &mut GeneParts, line: &[u8]) -> Result<()> {
    // GFF3 has `key=value` where GTF has `key "value"`.
    let attributes = line.splitn(9, |&byte| byte == b'\t').nth(8).context("it has too few columns")?;
    if attributes.iter().find(|byte| b" =".contains(byte)) == Some(&b' ') {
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
        let attributes = Record::attributes(&record);
        part.add_to(parts, |key| Some(attributes.get(key.as_bytes())?.ok()?.iter().next()?.ok()?.to_string()));
    }
    Ok(())
}

/// A line of a gene, a transcript or an exon, but for its attributes.
struct Part {
    body: Interval,
    is_gene: bool,
    is_reverse: bool,
}

impl Part {
    fn of(record: &dyn Record) -> Result<Option<Self>> {
        let (start, end) = (record.feature_start()?.get() as u64, record.feature_end()?.get() as u64);
        ensure!(start <= end, "it ends before it starts");
        let kind = record.ty();
        let is_gene = kind.ends_with(b"gene");
        Ok((is_gene || *kind == "transcript" || *kind == "exon").then(|| Self {
            body: Interval { contig: record.reference_sequence_name().to_string(), start: start - 1, end },
            is_gene,
            is_reverse: matches!(record.strand(), Ok(Strand::Reverse)),
        }))
    }

    fn add_to(self, parts: &mut GeneParts, attribute: impl Fn(&str) -> Option<String>) {
        let first = |keys: &[&str]| keys.iter().find_map(|key| attribute(key).filter(|value| !value.is_empty()));
        let [ids, names]: [&[&str]; 2] = match self.is_gene {
            true => [&["gene_id", "ID"], &["gene_name", "gene", "Name"]],
            false => [&["gene_id"], &["gene_name", "gene"]],
        };
        let Some(id) = first(ids) else { return };
        let transcript = (!self.is_gene).then(|| first(&["transcript_id"]).unwrap_or_default());
        let name = first(names).unwrap_or_else(|| id.clone());
        parts.add(transcript, Gene { id, name, body: self.body, is_reverse: self.is_reverse });
    }
}
