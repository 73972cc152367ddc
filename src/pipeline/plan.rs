//! The sheet and the settings, read and checked once, for the driver and the workflows alike.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgMatches, FromArgMatches};
use serde_json::json;
use tracing::warn;

use super::graph;
use super::idle::warn_of_idle_settings;
use super::options::{RunOption, options};
use super::request::Request;
use super::step::{CONDITIONS_FILE, Condition, DESIGN_FILE, Facts, Graph, Output, Run, SAMPLE, Step, all_hold, key};
use crate::formats::sheet::{self, Sample};
use crate::formats::{checksums, in_file};
use crate::stages::compare_conditions::{self, CompareConditions};
use crate::stages::harness::{Config, Definition, WrongCall, check_input, warnings};
use crate::stages::train::{self, Train};
use crate::stages::values::Method;

pub const STEPS_FILE: &str = "steps.json";

pub struct Plan {
    pub request: Request,
    pub samples: Vec<Sample>,
    pub(super) graph: Graph,
    pub(super) facts: Facts,
    pub(super) config: Config,
    /// The program that trains the run's network, if it has one.
    pub(super) network: Option<PathBuf>,
    /// The user's own files, by their option.
    pub(super) given: BTreeMap<String, Vec<PathBuf>>,
    /// The plan's own files: their names and content.
    pub(super) files: Vec<(String, Vec<u8>)>,
}

impl Plan {
    /// From the flags of a [`Request`].
    pub fn new(matches: &ArgMatches) -> Result<Self> {
        let (request, graph) = (Request::from_arg_matches(matches)?, graph::declared());
        let mut config = request.config(&super::stages())?;
        let method = config.resolved::<train::Settings>(&Definition::of::<Train>())?.method;

        let files_of = |option: RunOption| {
            let files = matches.get_many::<PathBuf>(&key(&option.name))?.cloned().collect();
            Some((option.name, files))
        };
        let given: BTreeMap<_, _> = options().into_iter().filter(RunOption::names_files).filter_map(files_of).collect();
        let options: Facts = given.keys().cloned().chain(request.adjusted.then(|| "adjusted".to_owned())).collect();
        check_input(&request.input)?;
        let has_common_peaks = ["peaks", "pca", "embedding", "model"].into_iter().any(|file| options.contains(file));
        let mut samples = sheet::read(&request.input, has_common_peaks)?;
        for sample in &mut samples {
            sample.labels = sample.labels.take().or(sample.matrix.clone());
        }
        let design = sheet::read_design(&request.input)?;

        let run = Run { method, samples: &samples, design: &design, options: &options };
        let network = check_method(&run)?;
        check_design(&run, &config, &request.input)?;
        let planned = graph.conditions().filter(|own| matches!(own, Condition::Planned(_, holds) if holds(&run)));
        let facts: Facts =
            planned.map(|condition| condition.name().to_owned()).chain(options.iter().cloned()).collect();
        let steps: Vec<&Step> = graph.steps().filter(|step| all_hold(&step.conditions, &facts)).collect();
        warn_of_idle_settings(&run, &config, &graph.stages(), &steps)?;
        // The report gets them as a setting, which reaches it in every wiring, and in the same words.
        let said = warnings(&[request.input.display().to_string()]);
        let said =
            said.iter().filter_map(|line| Some(format!("plan: {}\n", line.split_once(": ")?.1.replace('\n', " "))));
        config.overrule("more-warnings", said.collect());
        let settings = |stage: &Definition| Ok((format!("{}.yaml", stage.name), config.resolved_yaml(stage)?.into()));
        let files = graph.stages().iter().map(settings).collect::<Result<_>>()?;
        let mut plan = Self { request, samples, graph, facts, config, network, given, files };
        plan.files.extend([
            ("samples.csv".into(), sheet::to_csv(&plan.samples, &design)?),
            (DESIGN_FILE.into(), sheet::design_to_csv(&design)?),
            (CONDITIONS_FILE.into(), sheet::design_to_csv(&design.conditions_and_batches())?),
            (STEPS_FILE.into(), plan.steps_json()?),
        ]);
        Ok(plan)
    }

    /// The steps that this run has.
    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.graph.steps().filter(|step| all_hold(&step.conditions, &self.facts))
    }

    /// What the workflows need to know of the conditions.
    fn steps_json(&self) -> Result<Vec<u8>> {
        let results = self.graph.results().into_iter().filter(|result| self.graph.has(result.name, &self.facts));
        Ok(serde_json::to_vec_pretty(&json!({
            "steps": self.steps().map(|step| (key(step.name), step.stage.name)).collect::<BTreeMap<_, _>>(),
            "results": results.map(|result| key(result.name)).collect::<Vec<_>>(),
            "conditions": self.facts.iter().map(|fact| key(fact)).collect::<Vec<_>>(),
        }))?)
    }

    pub fn folder(&self) -> PathBuf {
        self.request.outdir.join("plan")
    }

    /// Where an output goes, or this slice's part of it.
    pub(super) fn path_of(&self, output: &Output, sample: &Sample) -> PathBuf {
        self.request.outdir.join(output.path.replace(SAMPLE, &sample.name))
    }

    /// Files that would not change are left alone, so that workflow engines see no change either.
    pub fn write(&self) -> Result<()> {
        checksums::write(&self.folder(), &self.files)
    }
}

/// Shows at once what `compare-conditions` would refuse at the end of the run.
fn check_design(run: &Run<'_>, config: &Config, sheet: &Path) -> Result<()> {
    let settings = config.resolved::<compare_conditions::Settings>(&Definition::of::<CompareConditions>())?;
    match run.design.condition_names()[..] {
        [] => {}
        [only] => warn!("the sheet has only one condition, {only:?}, so there is nothing to compare"),
        _ if run.has("pca") || run.has("embedding") => {
            warn!("the conditions are not compared, since a run with --pca or --embedding has no counts");
        }
        _ => drop(in_file(sheet, || settings.comparison(run.design))?),
    }
    Ok(())
}

/// Shows at once what `train` would refuse only when its turn has come. Returns the program for a network.
fn check_method(run: &Run<'_>) -> Result<Option<PathBuf>> {
    let wrong = |message: &str| WrongCall(message.to_owned());
    let trains = !run.has("embedding") && !run.has("model");
    ensure!(
        !(trains && run.method == Method::Spatialign && run.has("pca")),
        wrong("spatiAlign trains on the counts, not on --pca; leave that out")
    );
    ensure!(
        !run.has("adjusted") || (trains && !run.has("pca") && run.method != Method::Instinct),
        wrong("--adjusted needs --method weave or spatialign, and none of --pca, --embedding and --model")
    );
    if trains { run.method.program() } else { Ok(None) }
}
