//! The sheet and the settings, read and checked once, for the driver and the workflows alike.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgAction, Args};

use crate::formats::pending::write_if_changed;
use crate::formats::sheet::{self, Sample};
use crate::stages::harness::values::{Method, switch};
use crate::stages::harness::{Common, Config, WrongCall, check_input, same_file};
use crate::stages::{RUN_SECTIONS, train_settings};

#[derive(Args)]
pub struct Request {
    /// A row per slice: sample, and matrix or fragments; optionally peaks, positions, labels, subset and rna
    #[arg(long, value_name = "samples.csv")]
    pub input: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    pub outdir: PathBuf,
    /// The model to train: instinct or spatialign [default: instinct]
    #[arg(long)]
    method: Option<String>,
    /// The number of domains [default: the number of labels, or else found by Leiden]
    #[arg(long, value_name = "K")]
    domains: Option<usize>,
    /// Seeds every stage that draws [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The column that holds the labels [default: label]
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// Where to train: auto, cpu or cuda [default: auto]
    #[arg(long)]
    device: Option<String>,
    /// With spatialign: also write each slice's adjusted values, which are dense and large
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_value_t = false, default_missing_value = "true", action = ArgAction::Set, value_parser = switch)]
    pub adjusted: bool,
    /// Regions whose peaks to leave out
    #[arg(long, value_name = "FILE.bed", help_heading = REFERENCES, conflicts_with = "peaks")]
    pub blacklist: Option<PathBuf>,
    /// Genes, for TSS enrichment
    #[arg(long, value_name = "FILE.gtf", help_heading = REFERENCES)]
    pub gtf: Option<PathBuf>,
    /// In place of merge-peaks: a BED file or a table of features
    #[arg(long, value_name = "FILE", help_heading = OWN_FILES)]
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

const REFERENCES: &str = "Reference files";
const OWN_FILES: &str = "Your own file in a stage's place";

impl Request {
    /// The user's own files, each with its flag.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let files = [
            ("--blacklist", &self.blacklist),
            ("--gtf", &self.gtf),
            ("--peaks", &self.peaks),
            ("--pca", &self.pca),
            ("--graph", &self.graph),
            ("--embedding", &self.embedding),
        ];
        files.into_iter().filter_map(|(flag, file)| Some((flag, file.as_deref()?)))
    }

    fn check(&self, method: Method) -> Result<()> {
        let (wrong, trains) = (|message: &str| WrongCall(message.to_owned()), self.embedding.is_none());
        ensure!(
            !(trains && method == Method::Spatialign && self.pca.is_some()),
            wrong("spatiAlign trains on the counts, not on --pca; leave that out")
        );
        ensure!(
            !self.adjusted || (trains && method == Method::Spatialign),
            wrong("--adjusted needs --method spatialign, and no --embedding")
        );
        Ok(())
    }

    fn config(&self) -> Result<Config> {
        let mut config = Config::load(self.common.config.as_deref(), self.common.preset)?;
        let flags = [
            ("method", self.method.clone()),
            ("domains", self.domains.map(|domains| domains.to_string())),
            ("seed", self.seed.map(|seed| seed.to_string())),
            ("label-column", self.label_column.clone()),
            ("device", self.device.clone()),
        ];
        flags
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .for_each(|(key, value)| config.overrule(key, value));
        Ok(config)
    }
}

/// The folders that a run writes for each slice.
#[derive(Clone, Copy)]
pub enum Folder {
    Slice,
    Counts,
    Adjusted,
}

impl Folder {
    pub const ALL: [Self; 3] = [Self::Slice, Self::Counts, Self::Adjusted];

    /// The folder that holds them, and their names' suffix.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Slice => ("slices", "slice"),
            Self::Counts => ("counts", "counts"),
            Self::Adjusted => ("adjusted", "values"),
        }
    }
}

pub struct Plan {
    pub request: Request,
    pub samples: Vec<Sample>,
    pub method: Method,
    /// Each stage's name and resolved settings.
    settings: Vec<(&'static str, String)>,
}

impl Plan {
    pub fn new(request: Request) -> Result<Self> {
        let config = request.config()?;
        let settings = RUN_SECTIONS
            .iter()
            .map(|section| Ok((section.name, config.resolved_yaml(section)?)))
            .collect::<Result<_>>()?;
        let method = config.resolved::<train_settings::Settings>(train_settings::NAME)?.method;
        request.check(method)?;
        check_input(&request.input)?;
        let has_common_peaks = request.peaks.is_some() || request.pca.is_some() || request.embedding.is_some();
        let mut samples = sheet::read(&request.input, has_common_peaks)?;
        for sample in &mut samples {
            sample.labels = sample.labels.take().or(sample.matrix.clone());
        }
        Ok(Self { request, samples, method, settings })
    }

    pub fn folder(&self) -> PathBuf {
        self.request.outdir.join("plan")
    }

    pub fn folder_of(&self, sample: &Sample, kind: Folder) -> PathBuf {
        let (parent, suffix) = kind.names();
        self.request.outdir.join(parent).join(format!("{}.{suffix}", sample.name))
    }

    pub fn settings_file(&self, stage: &str) -> PathBuf {
        self.folder().join(format!("{stage}.yaml"))
    }

    /// Files that would not change are left alone, so that workflow engines see no change either.
    pub fn write(&self) -> Result<()> {
        let mut files = vec![(self.folder().join("samples.csv"), sheet::to_csv(&self.samples)?)];
        files.extend(self.settings.iter().map(|(stage, yaml)| (self.settings_file(stage), yaml.clone().into_bytes())));
        for own in [Some(&self.request.input), self.request.common.config.as_ref()].into_iter().flatten() {
            if files.iter().any(|(path, _)| same_file(path, own)) {
                return Err(WrongCall(format!(
                    "{}: the plan would overwrite it; copy it elsewhere, or choose another --outdir",
                    own.display()
                ))
                .into());
            }
        }
        files.iter().try_for_each(|(path, content)| write_if_changed(path, content))
    }
}
