//! The flags by which the h5ad and the report take a run's per-spot results.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::core::{Design, Labels, Spots, Variable, beside};
use crate::formats::tables::results::Results;
use crate::formats::tables::{Kind, design, obs};

#[derive(Args)]
pub struct ResultFiles {
    /// From find-domains
    #[arg(long, value_name = "domains.parquet")]
    domains: Option<PathBuf>,
    /// From import-labels
    #[arg(long, value_name = "labels.parquet")]
    labels: Option<PathBuf>,
    /// From annotate
    #[arg(long, value_name = "annotations.parquet")]
    annotations: Option<PathBuf>,
    /// From embed-umap
    #[arg(long, value_name = "umap.parquet")]
    umap: Option<PathBuf>,
    /// From trace-lineage
    #[arg(long, value_name = "FILE")]
    pseudotime: Option<PathBuf>,
    /// The slices' conditions and other columns: from import-design, or the sample sheet
    #[arg(long, value_name = "design.parquet")]
    design: Option<PathBuf>,
    /// The input matrices' own columns, from import-obs
    #[arg(long, value_name = "obs.parquet")]
    obs: Option<PathBuf>,
}

impl ResultFiles {
    fn given(&self) -> impl Iterator<Item = (&Path, Kind)> {
        let files = [&self.domains, &self.labels, &self.annotations, &self.umap, &self.pseudotime];
        let kinds = [Kind::Domains, Kind::Labels, Kind::Annotations, Kind::Umap, Kind::Pseudotime];
        files.into_iter().zip(kinds).filter_map(|(file, kind)| Some((file.as_deref()?, kind)))
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.given().map(|(path, _)| path).chain(self.design.as_deref()).chain(self.obs.as_deref()).collect()
    }

    /// With a value for each slice. Without `sample`, and without `condition` or `batch` if the sheet has none.
    pub fn design_columns(&self, spots: &Spots) -> Result<Vec<(String, Variable)>> {
        let design = self.design.as_deref().map(|path| design::read(path, &spots.samples)).transpose()?;
        let is_given = |(name, values): &(String, Variable)| {
            !Design::COLUMNS.contains(&name.as_str()) || values.texts().any(|text| text.is_some())
        };
        Ok(design.iter().flat_map(Design::columns).skip(1).filter(is_given).collect())
    }

    /// The sheet's columns and then the matrices', for each spot, under names that `results` and `quality` do not have.
    pub fn users_columns(
        &self,
        spots: &Spots,
        results: &Results,
        quality: &[(String, Vec<Option<f64>>)],
    ) -> Result<Vec<(String, Variable)>> {
        let storable = |(name, values): (String, Variable)| {
            // HDF5 would take a slash for a group, and has these two names for itself.
            let name = if matches!(name.as_str(), "" | "." | "_index") {
                format!("{name}_input")
            } else {
                name.replace('/', "_")
            };
            (name, values)
        };
        let slices = || spots.slice.iter().map(|&slice| Some(slice as usize));
        let of_sheet = self.design_columns(spots)?.into_iter().map(|(name, values)| (name, values.select(slices())));
        let of_matrices = self.obs.as_deref().map_or(Ok(Vec::new()), |path| obs::read(path, spots))?;

        let classes = [("sample", Labels::of_slices(spots)), ("barcode", Labels::of_barcodes(spots))];
        let classes = classes
            .into_iter()
            .chain(results.classes.clone())
            .map(|(name, own)| (name.to_owned(), Variable::Text(own)));
        let measures =
            results.measures.iter().map(|(name, values)| (name.to_string(), values.clone())).chain(quality.to_vec());
        let mut all: Vec<_> = classes.chain(measures.map(|(name, values)| (name, Variable::Numbers(values)))).collect();
        let ours = all.len();
        for users in [of_sheet.collect(), of_matrices] {
            all.extend(beside(&all, users.into_iter().map(storable).collect()));
        }
        Ok(all.split_off(ours))
    }

    pub fn read(&self, spots: &Spots) -> Result<Results> {
        let mut results = Results::default();
        self.given().try_for_each(|(path, kind)| results.add(path, kind, spots)).map(|()| results)
    }
}
