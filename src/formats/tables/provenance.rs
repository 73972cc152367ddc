//! What each table records about itself. Never a time, a path or a thread count.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::core::CountRule;

pub const METADATA_KEY: &str = "sliceweave";
/// The highest of any kind.
const NEWEST_FORMAT: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Counts,
    Values,
    Features,
    Pca,
    Loadings,
    Dropped,
    SpotQuality,
    Quality,
    References,
    Graph,
    Embedding,
    Noise,
    Losses,
    Weights,
    Projection,
    Model,
    Labels,
    Design,
    Domains,
    Clusters,
    Choice,
    Levels,
    Annotations,
    Metrics,
    Markers,
    Tests,
    Terms,
    Motifs,
    MotifEnrichment,
    Deviations,
    Differences,
    Abundance,
    DifferenceEnrichment,
    Obs,
    Lineage,
    Pseudotime,
    Umap,
    H5ad,
    Report,
}

impl Kind {
    /// Raised when a reader of the previous version would misread a file of this kind.
    pub fn format_version(self) -> u32 {
        if matches!(self, Self::Weights | Self::Model) { NEWEST_FORMAT } else { 1 }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    pub kind: Kind,
    pub format_version: u32,
    pub program_version: String,
    pub stage: String,
    pub settings: serde_json::Value,
    /// Hashes of the inputs' content.
    pub inputs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count_rule: Option<CountRule>,
    /// The settings of the stages that led to this one, by stage.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier: BTreeMap<String, serde_json::Value>,
    /// Of this stage and of those.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub warnings: BTreeSet<String>,
    /// Hashes of the projection, the embedding, the domains and the markers that led to this file, by their kind.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub describes: BTreeMap<String, String>,
}

impl Provenance {
    /// The strength of the prior with which find-domains made this file, or one that led to it.
    pub fn spatial_prior(&self) -> Option<f64> {
        let settings = if self.kind == Kind::Domains { &self.settings } else { self.earlier.get("find-domains")? };
        settings["spatial-prior"].as_f64()
    }

    pub fn parse(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        const DAMAGED: &str = "its metadata is damaged; run the stage that wrote it again";
        let Versioned { format_version } = serde_json::from_str(json).context(DAMAGED)?;
        ensure!(
            format_version <= NEWEST_FORMAT,
            "it has format version {format_version}, which needs a newer sliceweave"
        );
        serde_json::from_str(json).context(DAMAGED)
    }
}
