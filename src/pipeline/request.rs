//! The flags of `sliceweave run`, `apply` and `plan`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Arg, ArgAction, Args};

use crate::stages::harness::{Common, Config, Definition};
use crate::stages::values::{Method, switch};

#[derive(Args)]
pub struct Request {
    /// A row per slice: sample, and matrix or fragments; optionally peaks, positions, labels, subset, rna, condition, subject and batch
    #[arg(long, value_name = "samples.csv")]
    pub input: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    pub outdir: PathBuf,
    /// The model that an earlier run left, in which to place the slices
    #[arg(long, value_name = "model.safetensors", conflicts_with_all = NOT_WITH_A_MODEL)]
    pub model: Option<PathBuf>,
    /// The model to train: weave, instinct or spatialign [default: weave]
    #[arg(long)]
    method: Option<String>,
    /// The number of domains [default: that of the labels if they name every region, or else chosen from the data]
    #[arg(long, value_name = "K")]
    domains: Option<usize>,
    /// false finds cell types that are intermixed, in place of regions [default: true]
    #[arg(long, value_name = "BOOL", value_parser = switch)]
    spatial: Option<bool>,
    /// Seeds every stage that draws [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The column that holds the labels [default: label]
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// The condition that the others are compared with [default: the first in the sheet]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    baseline: Option<String>,
    /// Where to train: auto, cpu or cuda [default: auto]
    #[arg(long)]
    device: Option<String>,
    /// Leave out spots with fewer counts; 0 keeps all [default: about a twentieth of the slice's median]
    #[arg(long, value_name = "N")]
    min_counts: Option<u64>,
    /// Leave out spots with fewer fragments
    #[arg(long, value_name = "N")]
    min_fragments: Option<u64>,
    /// Leave out spots with a lower TSS enrichment. It needs fragments and a GTF
    #[arg(long, value_name = "RATIO")]
    min_tss_enrichment: Option<f64>,
    /// Leave out spots with a lower share of their fragments in peaks
    #[arg(long, value_name = "SHARE")]
    min_share_in_peaks: Option<f64>,
    /// Leave out spots with a higher share of their fragments or counts in the mitochondrion
    #[arg(long, value_name = "SHARE")]
    max_mitochondrial_share: Option<f64>,
    /// Go on with a warning where the data show that an input is wrong, such as a file of another genome [default: false]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true", value_parser = switch)]
    trust_inputs: Option<bool>,
    /// Also write each slice's batch-corrected, denoised values, which are dense and large
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_value_t = false, default_missing_value = "true", action = ArgAction::Set, value_parser = switch)]
    pub adjusted: bool,
    /// Regions whose peaks to leave out
    #[arg(long, value_name = "FILE.bed", help_heading = REFERENCES, conflicts_with_all = ["pca", "embedding"], conflicts_with = "peaks")]
    pub blacklist: Option<PathBuf>,
    /// Genes, for TSS enrichment, gene scores and their markers
    #[arg(long, value_name = "FILE.gtf", help_heading = REFERENCES, conflicts_with_all = ["pca", "embedding"])]
    pub gtf: Option<PathBuf>,
    /// The genome, for motifs
    #[arg(long, value_name = "FILE.fa", help_heading = REFERENCES, conflicts_with_all = ["pca", "embedding"], requires = "motifs")]
    pub genome: Option<PathBuf>,
    /// Motifs, in JASPAR's, MEME's or HOMER's format
    #[arg(long, value_name = "FILE", help_heading = REFERENCES, conflicts_with_all = ["pca", "embedding"], requires = "genome")]
    pub motifs: Option<PathBuf>,
    /// Gene sets, for the enrichment of marker genes
    #[arg(long, value_name = "FILE.gmt", help_heading = REFERENCES, conflicts_with_all = ["pca", "embedding"])]
    pub gene_sets: Option<PathBuf>,
    /// Lifts the specific peaks to another genome
    #[arg(long, value_name = "FILE.chain", help_heading = REFERENCES, conflicts_with_all = ["pca", "embedding"])]
    pub chain: Option<PathBuf>,
    /// SNPs, for LDSC's and SNPsea's files
    #[arg(long, value_name = "FILE.bim", help_heading = REFERENCES, conflicts_with_all = ["pca", "embedding"], num_args = 1..)]
    pub bim: Vec<PathBuf>,
    /// In place of merge-peaks: a BED file or a table of features
    #[arg(long, value_name = "FILE", help_heading = OWN_FILES, conflicts_with_all = ["pca", "embedding"])]
    pub peaks: Option<PathBuf>,
    /// In place of tfidf-pca and the stages before it
    #[arg(long, value_name = "FILE", help_heading = OWN_FILES)]
    pub pca: Option<PathBuf>,
    /// In place of build-graph
    #[arg(long, value_name = "FILE", help_heading = OWN_FILES)]
    pub graph: Option<PathBuf>,
    /// In place of train and the stages before it
    #[arg(long, value_name = "FILE", help_heading = OWN_FILES)]
    pub embedding: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

const NOT_WITH_A_MODEL: [&str; 12] = [
    "method",
    "domains",
    "spatial",
    "blacklist",
    "genome",
    "gene_sets",
    "chain",
    "bim",
    "peaks",
    "pca",
    "embedding",
    "motifs",
];
const REFERENCES: &str = "Reference files";
const OWN_FILES: &str = "Your own file in a stage's place";

impl Request {
    pub fn config(&self, stages: &[Definition]) -> Result<Config> {
        let mut config = Config::load(stages, self.common.config.as_deref(), self.common.preset)?;
        let flags = [
            ("method", self.method.clone().or(self.model.as_ref().map(|_| Method::DEFAULT.to_owned()))),
            ("domains", self.domains.map(|domains| domains.to_string())),
            ("spatial", self.spatial.map(|spatial| spatial.to_string())),
            ("seed", self.seed.map(|seed| seed.to_string())),
            ("label-column", self.label_column.clone()),
            ("baseline", self.baseline.clone()),
            ("device", self.device.clone()),
            ("min-counts", self.min_counts.map(|least| least.to_string())),
            ("min-fragments", self.min_fragments.map(|least| least.to_string())),
            ("min-tss-enrichment", self.min_tss_enrichment.map(|least| least.to_string())),
            ("min-share-in-peaks", self.min_share_in_peaks.map(|least| least.to_string())),
            ("max-mitochondrial-share", self.max_mitochondrial_share.map(|most| most.to_string())),
            ("trust-inputs", self.trust_inputs.map(|trusts| trusts.to_string())),
        ];
        flags
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .for_each(|(key, value)| config.overrule(key, value));
        Ok(config)
    }
}

pub fn hide_if_refused_with_a_model(flag: Arg) -> Arg {
    let is_refused = NOT_WITH_A_MODEL.iter().chain(&["adjusted"]).any(|name| flag.get_id() == name);
    flag.hide(is_refused)
}
