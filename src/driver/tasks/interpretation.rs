//! From the domains to what they mean, and the files to look at.

use crate::driver::plan::{Folder, Plan};
use crate::driver::task::Task;

pub fn phases(plan: &Plan) -> Vec<Vec<Task>> {
    let mut phases = Vec::new();
    if plan.steps.rna {
        phases.push(plan.per_slice("import-slice", |task, sample| {
            (task.called("of RNA:").slice(sample).word("--paired-rna".to_owned()).input("matrix", &sample.rna)).output(
                "output",
                &plan.folder_of(sample, Folder::Rna),
                "",
            )
        }));
    }
    if plan.steps.gene_scores {
        phases.push(plan.per_slice("score-genes", |task, sample| {
            (task.input("gtf", &plan.request.gtf).input("slice", &plan.folder_of(sample, Folder::Counts)))
                .input("fragments", &sample.fragments)
                .output("output", &plan.folder_of(sample, Folder::GeneScores), "")
        }));
    }
    let mut tasks = if plan.steps.counts && !plan.steps.apply { marker_tasks(plan) } else { Vec::new() };
    if !plan.steps.apply {
        tasks.extend(layout_tasks(plan));
    }
    let made = |task: Task, flags: &[&str], tasks: &[Task]| {
        let is_made =
            |name: &&&str| tasks.iter().flat_map(|task| &task.outputs).any(|(path, _)| *path == plan.table(name));
        flags.iter().filter(is_made).fold(task, |task, name| task.input(name, &plan.table(name)))
    };
    let with_results = |stage, flags: &[&str]| {
        let always = ["domains", "labels", "annotations"].iter();
        made(always.fold(on_embedding(plan, stage), |task, name| task.input(name, &plan.table(name))), flags, &tasks)
    };
    let h5ad = (with_results("export-h5ad", &["umap", "pseudotime"]).input("before", &plan.components()))
        .each("adjusted", plan, plan.request.adjusted.then_some(Folder::Adjusted))
        .output("output", &plan.request.outdir.join("integrated.h5ad"), "everything, for Scanpy and Squidpy");
    let findings = ["umap", "pseudotime", "lineage", "markers", "gene-markers", "motifs", "motif-enrichment", "terms"];
    let report = (with_results("write-report", &findings).input("metrics", &plan.table("metrics")))
        .input("losses", &(plan.request.embedding.is_none() && !plan.steps.apply).then(|| plan.table("losses")))
        .input("choice", &(!plan.steps.apply).then(|| plan.table("choice")))
        .input("qc", &plan.steps.counts.then(|| plan.table("qc")))
        .each("genes", plan, gene_folders(plan))
        .output("output", &plan.request.outdir.join("report.html"), "open this first");
    tasks.extend([h5ad, report].map(|task| task.folders(plan, Folder::Counts)));
    phases.extend(tasks.into_iter().map(|task| vec![task]));
    phases
}

fn on_embedding(plan: &Plan, stage: &'static str) -> Task {
    Task::new(plan, stage).input("input", &plan.table("embedding"))
}

fn layout_tasks(plan: &Plan) -> [Task; 2] {
    let mut lineage = (on_embedding(plan, "trace-lineage").input("groups", &plan.table("domains"))).output(
        "output",
        &plan.table("lineage"),
        "PAGA's links between the domains",
    );
    if plan.steps.counts {
        lineage = lineage.output("pseudotime", &plan.table("pseudotime"), "CytoTRACE's order of the spots");
    }
    [
        lineage.folders(plan, Folder::Counts),
        on_embedding(plan, "embed-umap").input("before", &plan.components()).output(
            "output",
            &plan.table("umap"),
            "UMAP, after and before integration",
        ),
    ]
}

fn gene_folders(plan: &Plan) -> Option<Folder> {
    plan.steps.gene_markers.then_some(if plan.steps.rna { Folder::Rna } else { Folder::GeneScores })
}

fn marker_tasks(plan: &Plan) -> Vec<Task> {
    let (request, domains) = (&plan.request, plan.table("domains"));
    let find = |[markers, tested]: [&str; 2], description| {
        (Task::new(plan, "find-markers").input("groups", &domains).output("output", &plan.table(markers), description))
            .output("tested", &plan.table(tested), "")
    };
    let (own, of_genes) = (["markers", "tested"], ["gene-markers", "tested-genes"]);
    let after = |stage, [markers, tested]: [&str; 2]| {
        Task::new(plan, stage).input("markers", &plan.table(markers)).input("tested", &plan.table(tested))
    };
    let mut tasks = vec![find(own, "each domain's specific peaks or genes").folders(plan, Folder::Counts)];
    tasks.extend(
        gene_folders(plan).map(|kind| find(of_genes, "each domain's marker genes").called("genes").folders(plan, kind)),
    );
    if request.genome.is_some() {
        tasks.push(
            (Task::new(plan, "score-motifs").input("genome", &request.genome).input("motifs", &request.motifs))
                .input("groups", &domains)
                .input("markers", &plan.table("markers"))
                .output("output", &plan.table("motifs"), "the motifs, by their variability")
                .output("deviations", &plan.table("deviations"), "each spot's motif scores")
                .output("enrichment", &plan.table("motif-enrichment"), "each domain's motifs")
                .folders(plan, Folder::Counts),
        );
    }
    if request.gene_sets.is_some() {
        let task = after("enrich-terms", if plan.steps.gene_markers { of_genes } else { own })
            .input("gene-sets", &request.gene_sets);
        tasks.push(task.output("output", &plan.table("terms"), "each domain's gene sets"));
    }
    if plan.steps.peak_sets {
        let task = request
            .bim
            .iter()
            .fold(after("export-peaks", own).input("chain", &request.chain), |task, bim| task.input("bim", bim));
        tasks.push(task.output("outdir", &request.outdir.join("peak-sets"), "the specific peaks, for other tools"));
    }
    tasks
}
