//! A table in an Excel or OpenDocument workbook.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, Reader, SheetType, SheetVisible};
use tracing::info;

use super::{Delimited, Row};
use crate::core::examples;
use crate::formats::limits::check_table_size;

const NOT_A_WORKBOOK: &str =
    "this is a zip archive, which must be unpacked first, or a workbook that is damaged or has a password";

/// The worksheet that has the slice's name, or else the first visible one that holds anything.
pub fn read(path: &Path, sample: Option<&str>) -> Result<Delimited> {
    check_table_size(path.metadata()?.len())?;
    let bytes = fs::read(path)?;
    if let Some(unpacked) = zip::ZipArchive::new(Cursor::new(&bytes)).ok().and_then(|zip| zip.decompressed_size()) {
        check_table_size(unpacked.try_into().unwrap_or(u64::MAX))?;
    }
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes)).ok().context(NOT_A_WORKBOOK)?;
    let sheets = book.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let own =
        names.iter().find(|name| sample.is_some_and(|sample| name.trim().to_lowercase() == sample.to_lowercase()));
    let mut first: Option<(&String, Delimited)> = None;
    for name in names.iter().filter(|name| own.is_none_or(|own| own == *name)) {
        let range = book.worksheet_range(name).with_context(|| format!("cannot read the worksheet {name:?}"))?;
        let mut table = Delimited::default();
        for (cells, line) in range.rows().zip(u64::from(range.start().unwrap_or_default().0) + 1..) {
            let row = Row { line, cells: cells.iter().map(text).collect() };
            // A workbook has no quotes to tell a name such as #1 from a comment, so a space after the mark does.
            let is_marked = row.cell(0).starts_with("# ");
            table.push(row, is_marked);
        }
        match (&first, sample) {
            _ if table.rows.is_empty() => {}
            (None, _) => first = Some((name, table)),
            (Some((earlier, other)), Some(sample)) => ensure!(
                !are_alike(other, &table),
                "its worksheets {earlier:?} and {name:?} could both be meant; name this slice's worksheet {sample:?}"
            ),
            (Some(_), None) => break,
        }
    }
    let Some((name, table)) = first else { bail!("the workbook is empty") };
    if names.len() > 1 {
        info!("{}: of its worksheets ({}), {name:?} is read", path.display(), examples(&names));
    }
    Ok(table)
}

/// As two slices' tables are. Notes and legends are narrower or much shorter.
fn are_alike(first: &Delimited, second: &Delimited) -> bool {
    let [(width, rows), (other_width, other_rows)] =
        [first, second].map(|table| (table.rows.iter().map(Row::width).max(), table.rows.len()));
    width == other_width && 10 * rows.min(other_rows) > rows.max(other_rows)
}

/// A date, which Excel stores as a count of days, is written as 2024-03-01. A formula that failed has no value.
fn text(cell: &Data) -> String {
    match cell {
        Data::DateTime(date) if date.is_datetime() => {
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}")
        }
        Data::Error(_) => "#N/A".to_owned(),
        _ => cell.to_string().trim().replace("\r\n", " ").replace(['\n', '\r'], " "),
    }
}
