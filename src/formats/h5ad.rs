//! AnnData files.

mod columns;
mod matrix;
mod writer;

pub use writer::{Annotations, H5adWriter};

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use hdf5_pure::{File, Group};

use super::signature::Signature;
use super::text::column_key;
use crate::core::{Csr, Feature, Interval, Position, examples};

/// Columns of `var` that hold gene symbols, and contigs, as `column_key` spells them.
const SYMBOL_COLUMNS: &[&str] = &["genesymbol", "genesymbols", "genename", "genenames", "featurename", "symbol"];
const CONTIG_COLUMNS: &[&str] = &["chr", "chrom", "chromosome", "contig", "seqnames"];

const NAME_A_LAYER: &str =
    "name the layer with the counts: --layer NAME, or `import-slice: {layer: NAME}` in the settings file";

pub struct H5ad(File);

impl H5ad {
    pub fn open(path: &Path) -> Result<Self> {
        let signature = Signature::of(path)?;
        ensure!(signature == Signature::Hdf5, "this is {}; give an h5ad file", signature.description());
        let file =
            File::open_streaming(path).context("the HDF5 file is truncated or damaged; copy or save it again")?;
        let groups = file.root().groups().context("the HDF5 file is truncated or damaged; copy or save it again")?;
        ensure!(
            ["obs", "var"].iter().all(|needed| groups.iter().any(|group| group == needed)),
            "this HDF5 file has no `obs` and `var` groups; save it as h5ad with anndata 0.7 or later"
        );
        Ok(Self(file))
    }

    pub fn barcodes(&self) -> Result<Vec<String>> {
        columns::index(&self.0.group("obs")?).context("cannot read the barcodes in `obs`")
    }

    pub fn spot_columns(&self) -> Result<Vec<String>> {
        columns::names(&self.0.group("obs")?)
    }

    pub fn spot_column(&self, name: &str) -> Result<Vec<Option<String>>> {
        let values = columns::strings(&self.0.group("obs")?, name)
            .with_context(|| format!("cannot read the column {name:?} of `obs`"))?;
        ensure!(
            values.len() == self.barcodes()?.len(),
            "the column {name:?} of `obs` does not have one value per spot"
        );
        Ok(values)
    }

    /// Peaks if the names are intervals, or are mere numbers beside columns of intervals. Otherwise genes.
    pub fn features(&self) -> Result<Vec<Feature>> {
        let var = self.0.group("var")?;
        let mut names = columns::index(&var).context("cannot read the features in `var`")?;
        let column = |keys: &[&str]| {
            let name = columns::names(&var)?.into_iter().find(|name| keys.contains(&column_key(name).as_str()));
            let values = name.map(|name| columns::strings(&var, &name)).transpose()?;
            anyhow::Ok(values.map(|values| values.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>()))
        };
        let symbols = column(SYMBOL_COLUMNS)?.unwrap_or_default();
        if names.iter().all(|name| column_key(name).trim_start_matches("peak").parse::<u64>().is_ok()) {
            if let [Some(contigs), Some(starts), Some(ends)] =
                [column(CONTIG_COLUMNS)?, column(&["start", "chromstart"])?, column(&["end", "stop", "chromend"])?]
                && symbols.is_empty()
            {
                let intervals = contigs
                    .iter()
                    .zip(starts)
                    .zip(ends)
                    .map(|((contig, start), end)| format!("{contig}:{start}-{end}"));
                names.iter_mut().zip(intervals).for_each(|(name, interval)| *name = interval);
            } else if symbols.len() == names.len() && Feature::are_row_numbers(names.iter()) {
                names.clone_from(&symbols);
            }
        }
        let peaks: Vec<Feature> =
            names.iter().filter_map(|name| Interval::from_name(name)).map(Feature::peak).collect();
        if peaks.len() == names.len() {
            return Ok(peaks);
        }
        // A few gene names happen to look like intervals.
        ensure!(
            peaks.len() * 10 < names.len(),
            "{} of the {} features are named as peaks (chr1:100-200), but not {}; keep either the peaks or the genes",
            peaks.len(),
            names.len(),
            examples(names.iter().filter(|name| Interval::from_name(name).is_none()))
        );
        let mut symbols = symbols.into_iter();
        let gene =
            |id: String| Feature::gene(id.clone(), symbols.next().filter(|symbol| !symbol.is_empty()).unwrap_or(id));
        Ok(names.into_iter().map(gene).collect())
    }

    /// `obsm/spatial`, if the file has it. A spot whose position is NaN has none.
    pub fn positions(&self, spots: usize) -> Result<Option<Vec<Option<Position>>>> {
        let Some(key) = self.members_of("obsm")?.into_iter().find(|key| holds_positions(key)) else { return Ok(None) };
        let [x, y, ..] = &self.embedding_columns(&key)?[..] else { bail!("`obsm/{key}` does not have two columns") };
        ensure!(x.len() == spots && y.len() == spots, "`obsm/{key}` has {} rows for {spots} spots", x.len());
        Ok(Some(super::positions::paired(x, y)))
    }

    /// The entries of `obsm` but for the positions.
    pub fn embedding_keys(&self) -> Result<Vec<String>> {
        Ok(self.members_of("obsm")?.into_iter().filter(|key| !holds_positions(key)).collect())
    }

    pub fn embedding_columns(&self, key: &str) -> Result<Vec<Vec<f64>>> {
        columns::numbers(&self.0.group("obsm")?, key).with_context(|| format!("cannot read `obsm/{key}`"))
    }

    fn members_of(&self, optional_group: &str) -> Result<Vec<String>> {
        self.0.group(optional_group).map_or(Ok(Vec::new()), |group| members(&group))
    }

    /// Whether each spot is on the tissue, by Space Ranger's column `in_tissue` if the file has it.
    pub fn on_tissue(&self, spots: usize) -> Result<Vec<bool>> {
        if !self.spot_columns()?.iter().any(|name| name == "in_tissue") {
            return Ok(vec![true; spots]);
        }
        Ok(self.spot_column("in_tissue")?.iter().map(|flag| !matches!(flag.as_deref(), Some("0" | "False"))).collect())
    }

    /// The counts in `X`, or in a layer.
    pub fn counts(&self, layer: Option<&str>, shape: [usize; 2]) -> Result<Csr<u32>> {
        let layers = self.members_of("layers")?;
        let (group, name) = match layer {
            Some(layer) if layers.iter().any(|name| name == layer) => (self.0.group("layers")?, layer),
            Some(layer) => bail!("there is no layer {layer:?}; the layers are: {}", examples(&layers)),
            None if members(&self.0.root())?.iter().any(|name| name == "X") => (self.0.root(), "X"),
            None => bail!("it has no `X`; {NAME_A_LAYER} (layers here: {})", examples(&layers)),
        };
        matrix::read(&group, name, shape).map_err(|error| match error.downcast_ref::<matrix::NotACount>() {
            Some(matrix::NotACount(value)) => anyhow::anyhow!(
                "`{name}` holds {value}, so these are normalised values, not counts; save the raw counts in X, \
                 or {NAME_A_LAYER} (layers here: {})",
                examples(&layers)
            ),
            None => error.context(format!("cannot read the matrix `{name}` (layers here: {})", examples(&layers))),
        })
    }
}

fn holds_positions(key: &str) -> bool {
    ["spatial", "xspatial"].contains(&column_key(key).as_str())
}

/// The names of a group's datasets and groups, sorted.
fn members(group: &Group) -> Result<Vec<String>> {
    let mut names = [group.datasets()?, group.groups()?].concat();
    names.sort();
    Ok(names)
}
