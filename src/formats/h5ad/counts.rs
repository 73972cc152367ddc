//! An h5ad's counts and their features: in `X`, a layer or `raw`; CSR, CSC or dense.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{H5ad, columns};
use crate::core::{Csr, Feature, Interval, examples};
use crate::formats::count::NotACount;
use crate::formats::hdf5::counts::{compressed, dense};
use crate::formats::limits;
use crate::formats::text::{column_key, is_missing};

/// Columns of `var`, as `column_key` spells them.
const ID_COLUMNS: &[&str] = &["geneids", "geneid", "ensemblid", "ensemblids", "ensemblgeneid", "ensembl", "featureid"];
const SYMBOL_COLUMNS: &[&str] = &[
    "realgenename",
    "genesymbol",
    "genesymbols",
    "genename",
    "genenames",
    "featurename",
    "symbol",
    "symbols",
    "hgncsymbol",
    "mgisymbol",
    "externalgenename",
    "geneshortname",
];
const CONTIG_COLUMNS: &[&str] = &["chr", "chrom", "chromosome", "contig", "seqnames"];

const NAME_A_LAYER: &str =
    "name the layer with the counts: --layer NAME, or `import-slice: {layer: NAME}` in the settings file";

/// A feature, and its type if the file states one.
type Typed = (Feature, String);

impl H5ad {
    /// The counts of the rows `span` of `spots`, and their features.
    pub fn counts(&self, layer: Option<&str>, spots: usize, span: Range<usize>) -> Result<(Csr<u32>, Vec<Typed>)> {
        let mut layers = self.0.members("layers")?;
        let own_layers = layers.len();
        layers.extend(self.0.has_group("raw/var").then(|| "raw".to_owned()));
        let listed = format!("(layers here: {})", examples(&layers));
        let (path, frame) = match layer
            .filter(|&layer| layer != "X")
            .map(|layer| (layer, layers.iter().position(|name| name == layer)))
        {
            Some((layer, Some(place))) if place < own_layers => (format!("layers/{layer}"), "var"),
            Some((_, Some(_))) => ("raw/X".to_owned(), "raw/var"),
            Some((layer, None)) => bail!("there is no layer {layer:?} {listed}"),
            None if self.0.has_array("X") || self.0.has_group("X") => ("X".to_owned(), "var"),
            None => bail!("it has no `X`; {NAME_A_LAYER} {listed}"),
        };
        let (features, counts) = rayon::join(|| self.features(frame), || self.matrix(&path, spots, span));
        let features = features.with_context(|| format!("cannot read the features in `{frame}`"))?;
        ensure!(!features.is_empty(), "the matrix has no features");
        let fitting = |counts: Csr<u32>| {
            ensure!(
                counts.columns == features.len(),
                "it has {} columns, but `{frame}` has {}",
                counts.columns,
                features.len()
            );
            Ok(counts)
        };
        let counts = counts.and_then(fitting).map_err(|error| match error.downcast_ref::<NotACount>() {
            Some(NotACount(value)) => anyhow!(
                "`{path}` holds {value}, so these are normalised values, not counts; save the raw counts in X, or {NAME_A_LAYER} {listed}"
            ),
            None => error.context(format!("cannot read the matrix `{path}` {listed}")),
        })?;
        Ok((counts, features))
    }

    fn matrix(&self, path: &str, spots: usize, span: Range<usize>) -> Result<Csr<u32>> {
        let check_shape = |declared: Vec<usize>| {
            ensure!(
                matches!(declared[..], [rows, (1..)] if rows == spots),
                "its shape is {declared:?}, but `obs` has {spots} rows"
            );
            limits::check_shape(spots as u64, declared[1] as u64).map(|()| [spots, declared[1]])
        };
        if self.0.has_array(path) {
            let array = self.0.array(path)?;
            return check_shape(array.shape.clone()).and_then(|_| dense(&array, span));
        }
        let attributes = self.0.attributes(path)?;
        let attribute = |new: &str, old: &str| attributes.get(new).or(attributes.get(old));
        let declared =
            attribute("shape", "h5sparse_shape").and_then(|shape| shape.to_u64s()).context("it has no shape")?;
        let shape = check_shape(declared.into_iter().map(|side| side as usize).collect())?;
        let matrix = match attribute("encoding-type", "h5sparse_format").and_then(|encoding| encoding.as_str()) {
            Some("csr_matrix" | "csr") => compressed(&self.0, path, shape, span)?,
            Some("csc_matrix" | "csc") => compressed(&self.0, path, [shape[1], shape[0]], 0..shape[1])?
                .transposed()
                .into_rows(&span.collect::<Vec<_>>()),
            other => bail!("its encoding {:?} is not CSR, CSC or dense", other.unwrap_or("")),
        };
        Ok(matrix.into_canonical())
    }

    /// The index holds identifiers, symbols, peaks' names, or mere numbers beside columns that say more.
    fn features(&self, frame: &str) -> Result<Vec<Typed>> {
        let (mut index, names) = (columns::index(&self.0, frame)?, columns::names(&self.0, frame)?);
        let column = |keys: &[&str]| {
            let Some(name) = keys.iter().find_map(|key| names.iter().find(|name| column_key(name) == *key)) else {
                return Ok(None);
            };
            let values: Vec<String> =
                columns::strings(&self.0, frame, name)?.into_iter().map(Option::unwrap_or_default).collect();
            ensure!(values.len() == index.len(), "the column {name:?} does not have one value per feature");
            Ok(Some(values))
        };
        let (mut ids, mut symbols, kinds) = (column(ID_COLUMNS)?, column(SYMBOL_COLUMNS)?, column(&["featuretypes"])?);
        // Beside peaks' names, these columns hold each peak's nearest gene.
        if index.iter().all(|name| Interval::from_name(name).is_some()) {
            (ids, symbols) = (None, None);
        }
        if index.iter().all(|name| column_key(name).trim_start_matches("peak").parse::<u64>().is_ok()) {
            let place =
                [column(CONTIG_COLUMNS)?, column(&["start", "chromstart"])?, column(&["end", "stop", "chromend"])?];
            if let ([Some(contigs), Some(starts), Some(ends)], None, None) = (place, &ids, &symbols) {
                index = (0..index.len()).map(|row| format!("{}:{}-{}", contigs[row], starts[row], ends[row])).collect();
            } else if let Some(names) =
                symbols.as_ref().or(ids.as_ref()).filter(|_| Feature::are_row_numbers(index.iter()))
            {
                index.clone_from(names);
            }
        }
        let cell = |column: &Option<Vec<String>>, row: usize| {
            column.as_ref().map(|cells| cells[row].clone()).filter(|cell| !is_missing(cell))
        };
        let feature = |(row, name): (usize, String)| {
            let [id, symbol] = [&ids, &symbols].map(|column| cell(column, row).unwrap_or_else(|| name.clone()));
            (Feature::gene(id, symbol), cell(&kinds, row).unwrap_or_default())
        };
        Ok(index.into_iter().enumerate().map(feature).collect())
    }
}
