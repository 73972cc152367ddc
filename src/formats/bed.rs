//! Peak files: BED and narrowPeak.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::in_file;
use super::signature::Signature;
use super::text::{self, Delimited, Row, column_key, first_lines};
use crate::core::{Interval, examples};

/// The intervals of the first three columns, in the file's order. MACS repeats one for each summit; it is kept once.
pub fn read(path: &Path) -> Result<Vec<Interval>> {
    in_file(path, || {
        let is_barcode = |cell: &str| cell.bytes().take_while(|base| b"ACGT".contains(base)).count() >= 12;
        // A fragments file may be too large to read as a table.
        let signature = Signature::of(path)?;
        let start = if signature.is_text() { first_lines(path)? } else { Vec::new() };
        ensure!(
            !start.iter().any(|line| line
                .split(['\t', ' ', ',', ';'])
                .filter(|cell| !cell.is_empty())
                .nth(3)
                .is_some_and(is_barcode)),
            "its fourth column holds barcodes, so these are fragments; give the peaks called from them"
        );
        let plain = if signature == Signature::Zip { None } else { standard(&text::read(path)?) };
        let mut peaks = plain.map_or_else(|| as_people_save_it(path), Ok)?;
        ensure!(!peaks.is_empty(), "there are no peaks in it; give a BED or narrowPeak file");
        ensure!(
            peaks.iter().any(|peak| peak.width() > 1),
            "every interval is one base wide, as in a summits file; give the narrowPeak file"
        );
        let mut seen = rustc_hash::FxHashSet::default();
        peaks.retain(|peak| seen.insert(peak.clone()));
        Ok(peaks)
    })
}

/// Nothing unless the whole text is BED as programs write it.
fn standard(text: &str) -> Option<Vec<Interval>> {
    let mut reader = noodles_bed::io::Reader::<3, _>::new(text.as_bytes());
    let (mut record, mut peaks) = (noodles_bed::Record::default(), Vec::new());
    while reader.read_record(&mut record).ok()? > 0 {
        let contig = record.reference_sequence_name().to_string();
        let (start, end) = (record.feature_start().ok()?.get() as u64 - 1, record.feature_end()?.ok()?.get() as u64);
        let is_plain = !contig.is_empty() && !contig.contains(['"', ' ']);
        peaks.push((is_plain && start < end && end < Interval::LARGEST).then_some(Interval { contig, start, end })?);
    }
    // The library would take lines that end in CR alone for one line.
    (text.matches('\r').count() == text.matches("\r\n").count()).then_some(peaks)
}

/// With a header, row names, quotes, another separator or numbers such as 1e+05.
fn as_people_save_it(path: &Path) -> Result<Vec<Interval>> {
    let mut rows = Delimited::read(path)?.rows;
    drop_row_names(&mut rows);
    ensure!(
        !rows.iter().take(2).any(|row| row.column(&["abssummit"]).is_some()),
        "this is MACS's .xls table, which counts from 1; give its narrowPeak file"
    );
    let mut peaks = Vec::new();
    for row in rows.iter().filter(|row| !is_remark(row)) {
        let is_title = peaks.is_empty() && (row.width() == 1 || column_key(row.cell(1)).ends_with("start"));
        match (Interval::coordinate(row.cell(1)), Interval::coordinate(row.cell(2))) {
            (Some(start), Some(end)) if start < end && !row.cell(0).is_empty() => {
                peaks.push(Interval { contig: row.cell(0).to_owned(), start, end });
            }
            _ if is_title => {}
            _ => bail!(
                "line {}: a peak needs a contig, a start and a larger end, but the line has {}; give a BED or narrowPeak file",
                row.line,
                examples(&row.cells)
            ),
        }
    }
    Ok(peaks)
}

/// R and pandas write row names before the contig, under an empty header or none.
fn drop_row_names(rows: &mut [Row]) {
    let Some(place) = rows.iter().take(20).position(|row| row.column(&["start", "chromstart"]).is_some()) else {
        return;
    };
    let [header, body @ ..] = &mut rows[place..] else { return };
    let is_named = header.column(&["start", "chromstart"]) == Some(2) && header.cell(0).is_empty();
    if is_named || (body.iter().all(|row| row.width() == header.width() + 1) && header.width() >= 3) {
        body.iter_mut().chain(is_named.then_some(header)).for_each(|row| drop(row.cells.remove(0)));
    }
}

pub fn lines(peaks: &[Interval]) -> String {
    peaks.iter().map(|Interval { contig, start, end }| format!("{contig}\t{start}\t{end}\n")).collect()
}

fn is_remark(row: &Row) -> bool {
    let first_word = row.cell(0).split(' ').next().unwrap_or("");
    first_word.starts_with('#') || first_word == "track" || first_word == "browser"
}
