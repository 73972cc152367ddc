//! From the components to the domains and their scores.

use crate::driver::plan::{Folder, Plan};
use crate::driver::task::Task;

pub fn tasks(plan: &Plan) -> Vec<Task> {
    let (request, stage) = (&plan.request, |name| Task::new(plan, name));
    let [embedding, labels, domains, graph] = ["embedding", "labels", "domains", "graph"].map(|name| plan.table(name));
    let spots = request.embedding.clone().unwrap_or(plan.table("pca"));

    // Labels come before training only so that a fault in them shows early.
    let label_files =
        plan.samples.iter().filter_map(|sample| Some((format!("{}=", sample.name), sample.labels.clone()?)));
    let subsets = plan
        .samples
        .iter()
        .filter_map(|sample| Some(["--subset".to_owned(), sample.name.clone(), sample.subset.as_ref()?.to_string()]));
    let mut tasks = vec![
        (subsets.flatten().fold(stage("import-labels"), Task::word).input("spots", &spots))
            .output("output", &labels, "the labels that were given")
            .operands(label_files),
    ];
    if request.graph.is_none() {
        tasks.push(stage("build-graph").input("input", &spots).output(
            "output",
            &graph,
            "each spot's neighbours in its slice",
        ));
    }
    let labelled = |name| stage(name).input("input", &embedding).input("labels", &labels);
    if plan.steps.apply {
        tasks.push(
            (stage("apply-model").input("model", &request.model).input("input", &spots).input("graph", &graph))
                .output("output", &embedding, "the slices in the model's space")
                .output("domains", &domains, "each spot's domain, unless it is novel")
                .output("annotations", &plan.table("annotations"), "each spot's predicted label"),
        );
    } else {
        tasks.extend(request.embedding.is_none().then(|| training(plan)));
        tasks.extend([
            (labelled("find-domains").input("graph", &graph).output("output", &domains, "each spot's domain"))
                .output("levels", &plan.table("levels"), "coarser and finer domains")
                .output("choice", &plan.table("choice"), ""),
            labelled("annotate").output("output", &plan.table("annotations"), "each spot's label, given or predicted"),
        ]);
    }
    if plan.steps.export_model {
        tasks.push(
            (labelled("export-model").input("domains", &domains).input("projection", &plan.arrays("projection")))
                .input("weights", &plan.arrays("weights"))
                .output("output", &plan.arrays("model"), "for `sliceweave apply`"),
        );
    }
    tasks.push(
        (labelled("evaluate").input("domains", &domains).input("graph", &graph).input("before", &plan.components()))
            .output("output", &plan.table("metrics"), "the scores"),
    );
    tasks
}

fn training(plan: &Plan) -> Task {
    let mut task = (Task::new(plan, "train").input("graph", &plan.table("graph")))
        .input("input", &(!plan.steps.train_on_counts).then(|| plan.table("pca")))
        .output("output", &plan.table("embedding"), "the embedding, free of batch effects")
        .output("losses", &plan.table("losses"), "the losses during training");
    if plan.steps.export_model {
        task = task.output("weights", &plan.arrays("weights"), "");
    }
    if plan.request.adjusted {
        task = task.outputs_in("adjusted", plan, Folder::Adjusted);
    }
    if plan.steps.train_on_counts || plan.request.adjusted { task.folders(plan, Folder::Counts) } else { task }
}
