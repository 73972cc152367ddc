//! Counts as a text table with a cell for every spot and feature: MERSCOPE's, CosMx's, and those on GEO.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashSet;

use super::orientation::{self, Rows};
use super::{Matrix, Options, Stored};
use crate::core::{Csr, Feature, Position, positions_of};
use crate::formats::count::to_count;
use crate::formats::positions;
use crate::formats::sections::{self, Mark};
use crate::formats::spot_table::{BARCODE_COLUMNS, FieldCells};
use crate::formats::text::{
    self, Block, Delimited, Row, bare, cell_reader, column_key, flag, integer, is_missing, is_total, number,
};

/// Headers as `column_key` spells them, best first.
const ID_COLUMNS: &[&str] = &["geneid", "geneids", "ensemblid", "ensembl", "featureid", "peak", "peaks", "peakid"];
const SYMBOL_COLUMNS: &[&str] = &["genesymbol", "genename", "symbol", "gene", "genes", "feature", "features"];
/// Numbers that stand before the counts, and describe a row.
const LEADING_COLUMNS: &[&str] =
    &["", "unnamed0", "index", "fov", "chr", "chrom", "start", "end", "strand", "length", "entrezid"];
const LABEL_COLUMNS: &[&str] = &["label", "labels", "cluster", "clusters", "celltype", "leiden", "louvain"];
/// How Seurat, Scanpy, featureCounts and the vendors begin the names of their measures. No gene's or barcode's name begins so.
const MEASURES: &[&str] = &[
    "ncount",
    "nfeature",
    "ngenes",
    "numi",
    "percent",
    "pctcounts",
    "log1p",
    "totalcounts",
    "transcriptcounts",
    "seuratclusters",
    "genelength",
    "cellarea",
    "nucleusarea",
    "umap",
    "tsne",
];

pub struct Layout {
    header: Row,
    separator: u8,
    /// Ascending. The others describe the rows.
    counted: Vec<usize>,
    described: Vec<usize>,
    /// The column that names the rows.
    names: usize,
}

impl Layout {
    /// From a file's first lines, if they are a header over rows of numbers.
    pub fn parse(lines: &[String]) -> Option<Self> {
        let mut table = Delimited::parse(&lines.join("\n")).ok()?;
        let mut widths: Vec<usize> = table.rows.iter().filter(|row| !table.is_comment(row)).map(Row::width).collect();
        widths.sort_unstable();
        let usual = *widths.get(widths.len() / 2)?;
        let place = table.rows.iter().position(|row| row.width() > 1 && row.width() + 1 >= usual)?;
        let mut header = table.rows.drain(..=place).next_back()?;
        header.cells.truncate(header.width());
        table.rows.retain(|row| row.cells != header.cells && !row.cell(0).starts_with('#'));
        // R's write.table puts no name over the row names.
        if table.rows.first()?.width() == header.cells.len() + 1 {
            header.cells.insert(0, String::new());
        }
        let is_text = |column: usize| {
            let cells = || table.rows.iter().map(|row| row.cell(column));
            cells().all(|cell| number(cell).is_none()) && !cells().all(is_missing)
        };
        let keys: Vec<String> = header.cells.iter().map(|cell| column_key(cell)).collect();
        let is_in = |column: usize, lists: &[&[&str]]| lists.iter().any(|list| list.contains(&keys[column].as_str()));
        let says_which = |column| is_in(column, &[BARCODE_COLUMNS, ID_COLUMNS, SYMBOL_COLUMNS, &["fov"]]);
        let is_known = |column| says_which(column) || is_in(column, &[LEADING_COLUMNS]);
        let is_label = |column| is_in(column, &[LABEL_COLUMNS, sections::COLUMNS]);
        // The first column names the rows, whatever it holds, unless a later one says that it does.
        let first = usize::from(!(1..keys.len()).any(says_which));
        let leading = (first..keys.len()).find(|&column| !is_known(column) && !is_text(column))?;
        let places = positions::Layout::columns_of_place(&header);
        let is_measure = |column: usize| {
            is_in(column, &[&["area", "volume"]]) || MEASURES.iter().any(|start| keys[column].starts_with(start))
        };
        let (described, counted): (Vec<usize>, Vec<usize>) = (0..keys.len()).partition(|&column| {
            column < leading
                || places.contains(&column)
                || is_measure(column)
                || says_which(column)
                || is_label(column)
                || is_total(header.cell(column))
                || is_text(column)
        });
        let has_header = is_known(0) || counted.iter().any(|&column| number(header.cell(column)).is_none());
        let named = |lists: &[&[&str]]| lists.iter().find_map(|names| header.column(names));
        let unnamed = (0..leading).find(|&column| is_text(column) && !is_label(column));
        let names = named(&[BARCODE_COLUMNS, ID_COLUMNS]).or(unnamed).or(named(&[SYMBOL_COLUMNS]));
        (has_header && !counted.is_empty()).then(|| Self {
            header,
            separator: table.separator,
            counted,
            described,
            names: names.unwrap_or(0),
        })
    }

    /// A narrower table may as well hold labels or measures.
    pub fn is_wide(&self) -> bool {
        self.counted.len() >= 10
    }

    /// The cells that describe each row, and its counts.
    fn rows(&self, block: &Block) -> Result<(Vec<Vec<String>>, Csr<u32>)> {
        let (mut described, mut counts) = (Vec::new(), Csr::new(self.counted.len()));
        let (mut reader, mut record) = (cell_reader(&block.text, self.separator), csv::ByteRecord::new());
        while reader.read_byte_record(&mut record)? {
            if self.separator == b' ' {
                record = record.iter().filter(|cell| !cell.is_empty()).collect();
            }
            let added = self.add_row(&record, &mut described, &mut counts);
            added.with_context(|| {
                let before = &block.text[..reader.position().byte() as usize];
                format!(
                    "line {}",
                    block.first_line + memchr::memchr_iter(b'\n', before.trim_ascii_end()).count() as u64
                )
            })?;
        }
        Ok((described, counts))
    }

    fn add_row(&self, record: &csv::ByteRecord, described: &mut Vec<Vec<String>>, counts: &mut Csr<u32>) -> Result<()> {
        let width = record.len() - record.iter().rev().take_while(|cell| bare(cell).is_empty()).count();
        let text = |column: usize| String::from_utf8_lossy(bare(record.get(column).unwrap_or_default()));
        let is_remark = record.as_slice().starts_with(b"#") && width != self.header.cells.len();
        if width == 0
            || is_remark
            || is_total(&text(0))
            || is_total(&text(self.names))
            || (0..width).all(|column| text(column) == self.header.cell(column))
        {
            return Ok(());
        }
        ensure!(
            width <= self.header.cells.len() && record.len() >= self.header.cells.len(),
            "{width} cells under a header of {}, so the file is truncated or damaged",
            self.header.cells.len()
        );
        for (&column, place) in self.counted.iter().zip(0..) {
            let count = match &record[column] {
                b"0" | b"0.0" => 0,
                cell => self.count(bare(cell)).with_context(|| format!("under {:?}", self.header.cell(column)))?,
            };
            if count > 0 {
                counts.indices.push(place);
                counts.values.push(count);
            }
        }
        counts.offsets.push(counts.indices.len());
        described.push(self.described.iter().map(|&column| text(column).into_owned()).collect());
        Ok(())
    }

    fn count(&self, cell: &[u8]) -> Result<u32> {
        if let [.., mark, b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] = cell
            && (*mark == b',' || (*mark == b'.' && self.separator == b';'))
            && cell[0] != b'0'
        {
            bail!(
                "{:?} may have decimals or thousands; save the counts as plain whole numbers",
                cell.escape_ascii().to_string()
            );
        }
        match integer(cell).map(|whole| whole as f64).or_else(|| number(str::from_utf8(cell).ok()?)) {
            Some(value) => to_count(value),
            None => bail!("{:?} is not a count; write 0 where nothing was counted", String::from_utf8_lossy(cell)),
        }
    }
}

fn coordinates(header: &Row) -> Option<[usize; 2]> {
    positions::Layout::from_header(header).map(|layout| layout.coordinates)
}

/// The columns that describe the rows.
struct Described<'a> {
    layout: &'a Layout,
    header: Row,
    rows: Vec<Vec<String>>,
}

impl Described<'_> {
    fn column(&self, column: usize) -> Vec<String> {
        self.rows.iter().map(|row| row[column].clone()).collect()
    }

    fn names(&self) -> Vec<String> {
        self.column(self.layout.described.partition_point(|&column| column < self.layout.names))
    }

    fn features(&self) -> Vec<Feature> {
        let find = |names: &[&str]| self.header.column(names).map(|column| self.column(column));
        let genes = [ID_COLUMNS, SYMBOL_COLUMNS].iter().any(|names| self.header.column(names).is_some());
        let ids = match [find(&["chr", "chrom", "seqnames"]), find(&["start"]), find(&["end"])] {
            [Some(contigs), Some(starts), Some(ends)] if !genes => {
                (0..self.rows.len()).map(|row| format!("{}:{}-{}", contigs[row], starts[row], ends[row])).collect()
            }
            _ => self.names(),
        };
        let symbols = find(SYMBOL_COLUMNS).unwrap_or_else(|| ids.clone());
        ids.into_iter().zip(symbols).map(|(id, symbol)| Feature::gene(id, symbol)).collect()
    }

    fn positions(&self) -> Option<Vec<Option<Position>>> {
        let numbers = |column: usize| self.rows.iter().map(|row| number(&row[column]).unwrap_or(f64::NAN)).collect();
        let [x, y]: [Vec<f64>; 2] = coordinates(&self.header)?.map(numbers);
        Some(positions_of(&x, &y))
    }

    fn on_tissue(&self) -> Vec<bool> {
        let column = positions::Layout::from_header(&self.header).and_then(|layout| layout.in_tissue);
        self.rows.iter().map(|row| column.is_none_or(|column| flag(&row[column]) != Some(false))).collect()
    }
}

pub fn read(path: &Path, layout: &Layout, options: Options<'_>) -> Result<Stored> {
    let (mut rows, mut counts) = (Vec::new(), Csr::new(layout.counted.len()));
    let append = |(described, own): (Vec<Vec<String>>, Csr<u32>)| {
        rows.extend(described);
        counts.append(&own);
        ControlFlow::Continue(())
    };
    text::parse_in_order(path, layout.header.line, |block| layout.rows(block), append)?;
    let headers = |columns: &[usize]| columns.iter().map(|&column| layout.header.cells[column].clone()).collect();
    let described = Described { layout, header: Row { line: 0, cells: headers(&layout.described) }, rows };
    let across: Vec<String> = headers(&layout.counted);
    let cells = FieldCells::find(&described.header, |column| Ok(described.column(column)))?;
    let (down, corner) = (described.names(), column_key(layout.header.cell(layout.names)));
    let are_counts = down.iter().all(|name| integer(name.as_bytes()).is_some()) && mostly_repeat(&down);
    ensure!(
        cells.is_some() || !(are_counts || down.iter().all(String::is_empty)),
        "no column names its rows; put their names in the first"
    );
    let says = |lists: &[&[&str]]| lists.iter().any(|list| list.contains(&corner.as_str()));
    let by_header = if cells.is_some() || corner != "id" && says(&[BARCODE_COLUMNS]) || described.positions().is_some()
    {
        Some(Rows::Spots)
    } else {
        says(&[ID_COLUMNS, SYMBOL_COLUMNS, &["chr", "chrom", "seqnames"]]).then_some(Rows::Features)
    };
    let untyped = |feature| (feature, String::new());
    let across = as_before_r(across);
    if options.rows.map_or_else(|| orientation::of(&down, &across, by_header, options.placed), Ok)? == Rows::Features {
        return Ok(Stored::new(across, described.features().into_iter().map(untyped).collect(), counts.transposed()));
    }
    ensure!(!mostly_repeat(&across), "most of its columns' names repeat, so it has no header; give it one");
    let features = across.into_iter().map(|name| untyped(Feature::gene(name.clone(), name))).collect();
    let (barcodes, are_cells) = cells.map_or((down, None), |cells| (cells.names, Some(cells.are_cells)));
    let Stored { matrix, kinds } = Stored::new(barcodes, features, counts);
    let marks = Mark::in_columns(&described.header, options.subset, |column| Ok(described.column(column)))?;
    let matrix = Matrix { positions: described.positions(), on_tissue: described.on_tissue(), marks, ..matrix };
    let kept = |are_cells: Vec<bool>| (0..are_cells.len()).filter(|&row| are_cells[row]).collect::<Vec<_>>();
    Ok(Stored { matrix: if let Some(rows) = are_cells.map(kept) { matrix.into_rows(&rows) } else { matrix }, kinds })
}

fn mostly_repeat(names: &[String]) -> bool {
    4 * names.iter().collect::<FxHashSet<_>>().len() < 3 * names.len()
}

/// R turns `ACGT-1` into `ACGT.1`, and `10x13` into `X10x13`, when they are the names of columns.
fn as_before_r(names: Vec<String>) -> Vec<String> {
    let restored = |name: &String| match name.rsplit_once('.') {
        Some((stem, suffix)) if sections::bases_in(stem).is_some() && suffix.parse::<u32>().is_ok() => {
            Some(format!("{stem}-{suffix}"))
        }
        _ => name.strip_prefix('X').filter(|rest| orientation::is_place(rest)).map(str::to_owned),
    };
    names.iter().map(restored).collect::<Option<_>>().unwrap_or(names)
}
