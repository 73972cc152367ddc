//! The graph of stages. It follows from the sheet's columns and the flags, never from a data file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::plan::{Folder, Plan};
use crate::formats::sheet::Sample;
use crate::stages::harness::values::Method;

/// One call of one binary.
pub struct Task {
    pub stage: &'static str,
    pub sample: Option<String>,
    pub arguments: Vec<OsString>,
    /// The call without its paths: with the inputs' content, this decides the result.
    pub signature: Vec<String>,
    pub inputs: Vec<PathBuf>,
    /// Each with a description if it is one of the results that the run lists at its end.
    pub outputs: Vec<(PathBuf, &'static str)>,
}

impl Task {
    fn new(plan: &Plan, stage: &'static str, sample: Option<&Sample>) -> Self {
        let sample = sample.map(|sample| sample.name.clone());
        let task = Self {
            stage,
            sample,
            arguments: Vec::new(),
            signature: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        task.input("config", &plan.settings_file(stage))
    }

    pub fn name(&self) -> String {
        self.sample.as_ref().map_or(self.stage.to_owned(), |sample| format!("{} {sample}", self.stage))
    }

    fn argument(mut self, prefix: String, path: &Path) -> Self {
        let mut argument = OsString::from(&prefix);
        argument.push(path);
        self.arguments.push(argument);
        self.signature.push(prefix);
        self
    }

    fn setting(self, flag: &str, value: &str) -> Self {
        self.argument(format!("--{flag}={value}"), Path::new(""))
    }

    fn subset(self, sample: &Sample) -> Self {
        sample.subset.iter().fold(self, |task, subset| task.setting("subset", &subset.to_string()))
    }

    fn input<'a>(self, flag: &str, path: impl Into<Option<&'a PathBuf>>) -> Self {
        path.into().into_iter().fold(self, |task, path| task.prefixed_input(format!("--{flag}="), path))
    }

    fn prefixed_input(mut self, prefix: String, path: &Path) -> Self {
        self.inputs.push(path.to_owned());
        self.argument(prefix, path)
    }

    fn output(mut self, flag: &str, path: &Path, description: &'static str) -> Self {
        self.outputs.push((path.to_owned(), description));
        self.argument(format!("--{flag}="), path)
    }

    /// One kind of folder of every slice, as the operands.
    fn folders(self, plan: &Plan, kind: Folder) -> Self {
        self.operands(plan.samples.iter().map(|sample| (String::new(), plan.folder_of(sample, kind))))
    }

    /// The inputs without a flag, each after its prefix. They come last.
    fn operands(self, inputs: impl IntoIterator<Item = (String, PathBuf)>) -> Self {
        inputs.into_iter().fold(self.argument("--".to_owned(), Path::new("")), |task, (prefix, path)| {
            task.prefixed_input(prefix, &path)
        })
    }
}

/// The tasks in order. Those of one phase do not depend on each other.
pub fn phases(plan: &Plan) -> Vec<Vec<Task>> {
    let request = &plan.request;
    let result = |name: &str| request.outdir.join(name);
    let stage = |name| Task::new(plan, name, None);
    let mut phases = Vec::new();

    let pca = request.pca.clone().or_else(|| {
        request.embedding.is_none().then(|| {
            phases = reduction_phases(plan, &result("pca.parquet"));
            result("pca.parquet")
        })
    });
    let embedding = request.embedding.clone().unwrap_or(result("embedding.parquet"));
    let spots = request.embedding.as_ref().or(pca.as_ref());
    let (labels, domains) = (result("labels.parquet"), result("domains.parquet"));
    let graph = request.graph.clone().unwrap_or(result("graph.parquet"));

    // Labels come before training only so that a fault in them shows early.
    let label_files =
        plan.samples.iter().filter_map(|sample| Some((format!("{}=", sample.name), sample.labels.clone()?)));
    let subsets = plan
        .samples
        .iter()
        .filter_map(|sample| Some(["--subset".to_owned(), sample.name.clone(), sample.subset.as_ref()?.to_string()]));
    let mut tasks = vec![
        (subsets.flatten().fold(stage("import-labels"), |task, word| task.argument(word, Path::new(""))))
            .input("spots", spots)
            .output("output", &labels, "the labels that were given")
            .operands(label_files),
    ];
    if request.graph.is_none() {
        tasks.push(stage("build-graph").input("input", spots).output(
            "output",
            &graph,
            "each spot's neighbours in its slice",
        ));
    }
    if request.embedding.is_none() {
        tasks.push(training(plan, pca.as_ref(), &graph, &embedding));
    }
    let labelled = |name| stage(name).input("input", &embedding).input("labels", &labels);
    tasks.extend([
        labelled("find-domains").input("graph", &graph).output("output", &domains, "each spot's domain"),
        labelled("annotate").output("output", &result("annotations.parquet"), "each spot's label, given or predicted"),
        (labelled("evaluate").input("domains", &domains).input("graph", &graph).input("before", &pca)).output(
            "output",
            &result("metrics.parquet"),
            "the scores",
        ),
    ]);
    phases.extend(tasks.into_iter().map(|task| vec![task]));
    phases
}

fn training(plan: &Plan, pca: Option<&PathBuf>, graph: &PathBuf, embedding: &Path) -> Task {
    let mut task = (Task::new(plan, "train", None).input("graph", graph))
        .output("output", embedding, "the embedding, free of batch effects")
        .output("losses", &plan.request.outdir.join("losses.parquet"), "the losses during training");
    if plan.request.adjusted {
        task = task.argument("--adjusted=".to_owned(), &plan.request.outdir.join("adjusted"));
        task.outputs.extend(plan.samples.iter().map(|sample| (plan.folder_of(sample, Folder::Adjusted), "")));
    }
    match plan.method {
        Method::Instinct => task.input("input", pca),
        Method::Spatialign => task.folders(plan, Folder::Counts),
    }
}

/// From the users' files to `pca`.
fn reduction_phases(plan: &Plan, pca: &Path) -> Vec<Vec<Task>> {
    let outdir = &plan.request.outdir;
    let slice = |sample: &Sample| plan.folder_of(sample, Folder::Slice);
    let counts = |sample: &Sample| plan.folder_of(sample, Folder::Counts);
    let peaks = plan.request.peaks.clone().unwrap_or(outdir.join("peaks.parquet"));
    let per_slice = |task: &dyn Fn(&Sample) -> Task| plan.samples.iter().map(task).collect();
    let gathered = |path: &dyn Fn(&Sample) -> PathBuf| {
        plan.samples.iter().map(|sample| (String::new(), path(sample))).collect::<Vec<_>>()
    };

    let mut phases = vec![per_slice(&|sample| {
        (Task::new(plan, "import-slice", Some(sample)).setting("sample", &sample.name))
            .input("matrix", &sample.matrix)
            .input("fragments", &sample.tiled)
            .subset(sample)
            .input("positions", &sample.positions)
            .output("output", &slice(sample), "")
    })];
    if plan.request.peaks.is_none() {
        let merge = Task::new(plan, "merge-peaks", None).input("blacklist", &plan.request.blacklist).output(
            "output",
            &peaks,
            "the common peaks or genes",
        );
        phases.push(vec![merge.operands(gathered(&|sample| sample.peaks.clone().unwrap_or(slice(sample))))]);
    }
    phases.push(per_slice(&|sample| {
        (Task::new(plan, "fragment-count", Some(sample)).input("peaks", &peaks).input("slice", &slice(sample)))
            .input("fragments", &sample.fragments)
            .input("gtf", sample.fragments.as_ref().and(plan.request.gtf.as_ref()))
            .output("output", &counts(sample), "")
    }));
    let reduce = (Task::new(plan, "tfidf-pca", None).output("output", pca, "the components, before integration"))
        .output("dropped", &outdir.join("dropped.parquet"), "the spots left out, and why")
        .output("qc", &outdir.join("qc.parquet"), "the quality of slices and components");
    phases.push(vec![reduce.folders(plan, Folder::Counts)]);
    phases
}
