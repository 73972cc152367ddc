//! `dropped.parquet`: the spots that were left out. A slice's folder carries its own on to the run's table.

use std::path::Path;

use anyhow::Result;

use super::folder::DROPPED_FILE;
use super::{Columns, Kind, Table};
use crate::formats::in_file;

/// Some of one slice's barcodes, and why they were left out.
pub struct Dropped {
    pub sample: String,
    pub barcodes: Vec<String>,
    pub reason: String,
}

impl Dropped {
    /// Nothing, if there are no barcodes.
    pub fn new(sample: &str, barcodes: impl IntoIterator<Item = String>, reason: &str) -> Option<Self> {
        let barcodes: Vec<String> = barcodes.into_iter().collect();
        (!barcodes.is_empty()).then(|| Self { sample: sample.to_owned(), barcodes, reason: reason.to_owned() })
    }

    /// From each spot's sample, barcode and reason.
    pub fn gather<'a>(spots: impl IntoIterator<Item = [&'a str; 3]>) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for [sample, barcode, reason] in spots {
            let mut of_slice = all.iter_mut().rev().take_while(|known| known.sample == sample);
            match of_slice.find(|known| known.reason == reason) {
                Some(known) => known.barcodes.push(barcode.to_owned()),
                None => all.extend(Self::new(sample, [barcode.to_owned()], reason)),
            }
        }
        all
    }
}

pub fn columns(dropped: &[Dropped]) -> Columns {
    let rows = || dropped.iter().flat_map(|own| own.barcodes.iter().map(move |barcode| (own, barcode)));
    Columns::default()
        .strings("sample", rows().map(|(own, _)| Some(&own.sample)))
        .strings("barcode", rows().map(|(_, barcode)| Some(barcode)))
        .strings("reason", rows().map(|(own, _)| Some(&own.reason)))
}

/// A folder without the table has left nothing out.
pub fn read(folder: &Path) -> Result<Vec<Dropped>> {
    let path = folder.join(DROPPED_FILE);
    if !path.exists() {
        return Ok(Vec::new());
    }
    in_file(&path, || {
        let table = Table::read(&path, &[Kind::Dropped])?;
        let [samples, barcodes, reasons] = ["sample", "barcode", "reason"].map(|name| table.required_text(name));
        let columns = [samples?, barcodes?, reasons?];
        Ok(Dropped::gather((0..table.rows()).map(|row| columns.each_ref().map(|column| column.value(row)))))
    })
}
