//! From the users' files to the components.

use crate::driver::plan::{Folder, Plan};
use crate::driver::task::Task;
use crate::formats::sheet::Sample;

pub fn phases(plan: &Plan) -> Vec<Vec<Task>> {
    let (request, peaks) = (&plan.request, plan.table("peaks"));
    let slice = |sample: &Sample| plan.folder_of(sample, Folder::Slice);
    let mut phases = vec![plan.per_slice("import-slice", |task, sample| {
        (task.slice(sample).input("matrix", &sample.matrix).input("fragments", &sample.tiled))
            .input("positions", &sample.positions)
            .output("output", &slice(sample), "")
    })];
    if request.peaks.is_none() && !plan.steps.apply {
        let sources = plan.samples.iter().map(|sample| (String::new(), sample.peaks.clone().unwrap_or(slice(sample))));
        let merge = Task::new(plan, "merge-peaks").input("blacklist", &request.blacklist);
        phases.push(vec![merge.output("output", &peaks, "the common peaks or genes").operands(sources)]);
    }
    phases.push(plan.per_slice("fragment-count", |task, sample| {
        (task.input("peaks", &peaks).input("slice", &slice(sample)).input("fragments", &sample.fragments))
            .input("gtf", sample.fragments.as_ref().and(request.gtf.as_ref()))
            .output("output", &plan.folder_of(sample, Folder::Counts), "")
    }));
    let mut reduce = (Task::new(plan, "tfidf-pca").input("model", &request.model))
        .output("output", &plan.table("pca"), "the components, before integration")
        .output("dropped", &plan.table("dropped"), "the spots left out, and why")
        .output("qc", &plan.table("qc"), "the quality of slices and components");
    if plan.steps.export_model {
        reduce = reduce.output("projection", &plan.arrays("projection"), "");
    }
    phases.push(vec![reduce.folders(plan, Folder::Counts)]);
    phases
}
