//! The sheet and the settings, read and checked once, for the driver and the workflows alike.

use std::path::PathBuf;

use anyhow::Result;

use super::request::Request;
use super::steps::Steps;
use super::task::Task;
use crate::formats::pending::write_if_changed;
use crate::formats::sheet::{self, Sample};
use crate::stages::harness::{WrongCall, check_input, overlap};
use crate::stages::{RUN_SECTIONS, train_settings};

/// The folders that a run writes for each slice.
#[derive(Clone, Copy)]
pub enum Folder {
    Slice,
    Counts,
    Adjusted,
    Rna,
    GeneScores,
}

impl Folder {
    pub const ALL: [Self; 5] = [Self::Slice, Self::Counts, Self::Adjusted, Self::Rna, Self::GeneScores];

    /// The folder that holds them, and their names' suffix.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Slice => ("slices", "slice"),
            Self::Counts => ("counts", "counts"),
            Self::Adjusted => ("adjusted", "values"),
            Self::Rna => ("rna", "slice"),
            Self::GeneScores => ("gene-scores", "values"),
        }
    }
}

pub struct Plan {
    pub request: Request,
    pub samples: Vec<Sample>,
    pub steps: Steps,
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
        check_input(&request.input)?;
        let has_common_peaks =
            [&request.peaks, &request.pca, &request.embedding, &request.model].iter().any(|file| file.is_some());
        let mut samples = sheet::read(&request.input, has_common_peaks)?;
        for sample in &mut samples {
            sample.labels = sample.labels.take().or(sample.matrix.clone());
        }
        Ok(Self { steps: Steps::new(&request, method, &samples)?, request, samples, settings })
    }

    pub fn folder(&self) -> PathBuf {
        self.request.outdir.join("plan")
    }

    pub fn folder_of(&self, sample: &Sample, kind: Folder) -> PathBuf {
        let (parent, suffix) = kind.names();
        self.request.outdir.join(parent).join(format!("{}.{suffix}", sample.name))
    }

    /// One kind of folder of every slice. A run without counts has none.
    pub fn folders(&self, kind: Folder) -> impl Iterator<Item = PathBuf> {
        self.samples.iter().filter(|_| self.steps.counts).map(move |sample| self.folder_of(sample, kind))
    }

    pub fn per_slice(&self, stage: &'static str, finish: impl Fn(Task, &Sample) -> Task) -> Vec<Task> {
        self.samples.iter().map(|sample| finish(Task::new(self, stage), sample).called(&sample.name)).collect()
    }

    /// The user's own file for a table, or else the one that the run writes.
    pub fn table(&self, name: &str) -> PathBuf {
        let request = &self.request;
        let own = [
            ("peaks", if self.steps.apply { &request.model } else { &request.peaks }),
            ("pca", &request.pca),
            ("graph", &request.graph),
            ("embedding", &request.embedding),
        ];
        let own = own.into_iter().find(|(own, _)| *own == name).and_then(|(_, file)| file.clone());
        own.unwrap_or(request.outdir.join(format!("{name}.parquet")))
    }

    /// The model, or one of its parts.
    pub fn arrays(&self, name: &str) -> PathBuf {
        self.request.outdir.join(format!("{name}.safetensors"))
    }

    /// The components, if the run has any.
    pub fn components(&self) -> Option<PathBuf> {
        (self.steps.counts || self.request.pca.is_some()).then(|| self.table("pca"))
    }

    pub fn settings_file(&self, stage: &str) -> PathBuf {
        self.folder().join(format!("{stage}.yaml"))
    }

    /// Files that would not change are left alone, so that workflow engines see no change either.
    pub fn write(&self) -> Result<()> {
        let mut files = vec![
            (self.folder().join("samples.csv"), sheet::to_csv(&self.samples)?),
            (self.folder().join("steps.json"), serde_json::to_vec_pretty(&self.steps)?),
        ];
        files.extend(self.settings.iter().map(|(stage, yaml)| (self.settings_file(stage), yaml.clone().into_bytes())));
        for own in [Some(&self.request.input), self.request.common.config.as_ref()].into_iter().flatten() {
            if files.iter().any(|(path, _)| overlap(path, own)) {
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
