//! The flags by which the h5ad and the report take a run's per-spot results.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::core::Spots;
use crate::formats::tables::Kind;
use crate::formats::tables::results::Results;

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
}

impl ResultFiles {
    fn given(&self) -> impl Iterator<Item = (&Path, Kind)> {
        let files = [&self.domains, &self.labels, &self.annotations, &self.umap, &self.pseudotime];
        let kinds = [Kind::Domains, Kind::Labels, Kind::Annotations, Kind::Umap, Kind::Pseudotime];
        files.into_iter().zip(kinds).filter_map(|(file, kind)| Some((file.as_deref()?, kind)))
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.given().map(|(path, _)| path).collect()
    }

    pub fn read(&self, spots: &Spots) -> Result<Results> {
        let mut results = Results::default();
        self.given().try_for_each(|(path, kind)| results.add(path, kind, spots)).map(|()| results)
    }
}
