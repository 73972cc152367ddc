//! Stereo-seq's GEM: a line per gene and position, summed here into square bins or segmented cells.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use tracing::info;

use super::{Matrix, Stored};
use crate::core::{Csr, Feature, Interval, examples};
use crate::formats::count::to_count;
use crate::formats::text::{self, Row, bare, column_key, each_line, integer};

pub const DEFAULT_BIN_SIZE: u32 = 50;

struct Layout {
    header: String,
    separator: u8,
    /// The gene's identifier and name, x, y, the molecules, and the cell if the file is segmented.
    columns: [Option<usize>; 6],
    offset: [u64; 2],
    /// The side of the bins that the file was exported in, and the chip units in one step of its x or y.
    grain: u64,
    step: u64,
    /// The vendor's export of cells counts them from 0. Elsewhere 0 is the background.
    has_cell_zero: bool,
}

pub fn has_header(lines: &[String]) -> bool {
    Layout::parse(lines).is_some()
}

impl Layout {
    fn parse(lines: &[String]) -> Option<Self> {
        let header =
            lines.iter().find(|line| !line.trim_start_matches('"').starts_with('#') && !line.trim().is_empty())?;
        let separator = if header.contains('\t') { b'\t' } else { b',' };
        let row = Row { line: 0, cells: header.split(char::from(separator)).map(str::to_owned).collect() };
        let required = |names: &[&str]| row.column(names).map(Some);
        let columns = [
            required(&["geneid", "gene", "genename"])?,
            required(&["genename", "geneid", "gene"])?,
            required(&["x"])?,
            required(&["y"])?,
            required(&["midcount", "midcounts", "umicount", "umicounts", "count", "counts"])?,
            row.column(&["cellid", "label"]),
        ];
        let setting = |key: &str| {
            let pairs = lines.iter().filter_map(|line| line.trim_start_matches('"').strip_prefix('#')?.split_once('='));
            pairs
                .filter(|(own, _)| column_key(own) == key)
                .map(|(_, value)| value.trim_matches(['"', ',', '\t', ' ']))
                .next()
        };
        let whole = |key: &str| setting(key).and_then(Interval::coordinate);
        let place = |line: &String| {
            let field =
                |column: usize| integer(bare(line.as_bytes().split(|&byte| byte == separator).nth(columns[column]?)?));
            Some([field(2)?, field(3)?])
        };
        let (grain, step) = grain(whole("binsize").unwrap_or(1).max(1), &lines.iter().filter_map(place).collect());
        Some(Self {
            header: header.trim().to_owned(),
            separator,
            columns,
            offset: ["offsetx", "offsety"].map(|key| whole(key).unwrap_or(0)),
            grain,
            step,
            has_cell_zero: ["bintype", "binsize"]
                .iter()
                .filter_map(|key| setting(key))
                .any(|value| column_key(value).starts_with("cell")),
        })
    }

    /// Bins have equal areas only if they hold equally many of the file's own.
    fn bin_size(&self, asked: Option<u32>) -> Result<u64> {
        let grain = self.grain;
        let size = asked.map_or((u64::from(DEFAULT_BIN_SIZE) / grain).max(1) * grain, u64::from);
        ensure!(
            size.is_multiple_of(grain),
            "it is in bins of {grain} already, which cannot make bins of {size}; give a --bin-size that is a multiple of {grain}"
        );
        if grain > 1 {
            info!("the file is in bins of {grain} already, and is read in bins of {size}");
        }
        Ok(size)
    }
}

/// The file's own bins and its step, from the size that its header states and its first lines' places.
/// A bin's place is its corner on the chip, or else its number.
fn grain(stated: u64, places: &BTreeSet<[u64; 2]>) -> (u64, u64) {
    /// So many places do not lie on a coarser grid by chance.
    const CONCLUSIVE: usize = 30;
    let first = places.first().copied().unwrap_or_default();
    let gaps = places.iter().flat_map(|place| [0, 1].map(|axis| place[axis].abs_diff(first[axis])));
    let spacing = gaps.fold(0, |mut divisor, mut gap| {
        while gap > 0 {
            (divisor, gap) = (gap, divisor % gap);
        }
        divisor
    });
    match stated {
        1 if places.len() >= CONCLUSIVE => (spacing, 1),
        _ => (stated, if spacing.is_multiple_of(stated) { 1 } else { stated }),
    }
}

/// What one thread has read, under its own numbers for genes and spots.
#[derive(Default)]
struct Part {
    genes: FxHashMap<Box<[u8]>, (u32, String)>,
    spots: FxHashMap<[u64; 2], u32>,
    /// For each segmented cell, the sums of its lines' x, y and 1.
    moments: Vec<[u128; 3]>,
    /// Spot, gene and count.
    entries: Vec<[u32; 3]>,
    /// For each spot, its latest gene and count, not yet an entry. Files are sorted by gene, so most lines add to that.
    latest: Vec<[u32; 2]>,
}

impl Part {
    fn add(&mut self, [id, name]: [&[u8]; 2], key: [u64; 2], in_cell: Option<[u64; 2]>, count: u32) {
        let gene = self.genes.get(id).map(|gene| gene.0).unwrap_or_else(|| {
            let number = self.genes.len() as u32;
            self.genes.insert(id.into(), (number, String::from_utf8_lossy(name).into_owned()));
            number
        });
        let spot = *self.spots.entry(key).or_insert_with(|| {
            self.moments.extend(in_cell.map(|_| [0; 3]));
            self.latest.push([gene, 0]);
            self.latest.len() as u32 - 1
        });
        if let Some([x, y]) = in_cell {
            self.moments[spot as usize].iter_mut().zip([x, y, 1]).for_each(|(sum, term)| *sum += u128::from(term));
        }
        let [latest, total] = &mut self.latest[spot as usize];
        if *latest != gene {
            self.entries.push([spot, std::mem::replace(latest, gene), std::mem::take(total)]);
        }
        *total = total.saturating_add(count);
    }
}

/// METHOD: bins are anchored at the chip's origin, after the header's offset is added. `ExonCount` is part
/// of the molecules, so it is not added.
pub fn read(path: &Path, bin_size: Option<u32>) -> Result<Stored> {
    let layout = Layout::parse(&text::first_lines(path)?).context("it has no GEM header")?;
    let has_cells = layout.columns[5].is_some();
    let size = if has_cells { 1 } else { layout.bin_size(bin_size)? };
    let parts = each_line(path, Part::default, |part, line| {
        if matches!(line, [b'#', ..] | [b'"', b'#', ..]) || line == layout.header.as_bytes() {
            return Ok(());
        }
        let mut fields: [&[u8]; 6] = [&[]; 6];
        for (place, field) in line.split(|&byte| byte == layout.separator).enumerate() {
            fields
                .iter_mut()
                .zip(layout.columns)
                .filter(|(_, column)| *column == Some(place))
                .for_each(|(slot, _)| *slot = bare(field));
        }
        let cell = if has_cells { integer(fields[5]) } else { Some(1) };
        let ([Some(x), Some(y), Some(count)], Some(cell), [_, ..]) =
            ([2, 3, 4].map(|field| integer(fields[field])), cell, fields[0])
        else {
            bail!(
                "{} is not a gene with whole numbers for x, y and its count",
                examples([String::from_utf8_lossy(line)])
            );
        };
        let place =
            [(x, 0), (y, 1)].map(|(at, axis)| at.saturating_mul(layout.step).saturating_add(layout.offset[axis]));
        if cell > 0 || layout.has_cell_zero {
            let key = if has_cells { [cell, 0] } else { place.map(|at| at / size * size) };
            part.add([fields[0], fields[1]], key, has_cells.then_some(place), to_count(count as f64)?);
        }
        Ok(())
    })?;

    let (mut genes, mut spots) = (BTreeMap::new(), BTreeMap::new());
    for part in &parts {
        for (id, (_, name)) in &part.genes {
            genes
                .entry(id.clone())
                .and_modify(|known: &mut String| *known = name.min(known).clone())
                .or_insert_with(|| name.clone());
        }
        for (key, &spot) in &part.spots {
            spots
                .entry(*key)
                .or_insert([0; 3])
                .iter_mut()
                .zip(part.moments.get(spot as usize).copied().unwrap_or_default())
                .for_each(|(sum, term)| *sum += term);
        }
    }
    ensure!(!spots.is_empty(), "there are no counts under its header");
    let (ids, keys): (Vec<_>, Vec<_>) = (genes.keys().collect(), spots.keys().collect());
    let renumbered = parts.into_iter().map(|mut part| {
        part.entries.extend(part.latest.iter().zip(0..).map(|(&[gene, total], spot)| [spot, gene, total]));
        let (mut columns, mut rows) = (vec![0; part.genes.len()], vec![0; part.spots.len()]);
        part.genes
            .iter()
            .for_each(|(id, (own, _))| columns[*own as usize] = ids.partition_point(|other| *other < id) as u32);
        part.spots
            .iter()
            .for_each(|(key, &own)| rows[own as usize] = keys.partition_point(|other| *other < key) as u32);
        part.entries
            .iter_mut()
            .for_each(|[spot, gene, _]| (*spot, *gene) = (rows[*spot as usize], columns[*gene as usize]));
        part.entries
    });
    let counts = Csr::from_entries([keys.len(), ids.len()], renumbered.collect());
    let (barcodes, positions): (Vec<String>, Vec<_>) = (spots.into_iter())
        .map(|([x, y], [x_sum, y_sum, lines])| match has_cells {
            true => (x.to_string(), Some([x_sum, y_sum].map(|sum| sum as f64 / lines as f64))),
            false => (format!("{x}_{y}"), Some([x as f64, y as f64])),
        })
        .unzip();
    let features = genes
        .into_iter()
        .map(|(id, name)| (Feature::gene(String::from_utf8_lossy(&id).into_owned(), name), "gene".to_owned()));
    let Stored { matrix, kinds } = Stored::new(barcodes, features.collect(), counts);
    Ok(Stored { matrix: Matrix { positions: Some(positions), ..matrix }, kinds })
}
