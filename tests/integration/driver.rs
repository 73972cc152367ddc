//! Whole runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sliceweave::formats::tables::{Table, per_spot};

use crate::support::Lab;

const RUN: &str = "sliceweave run --input data/samples.csv --outdir out --verbose";

/// The tasks that a run carried out.
fn tasks(log: &str) -> BTreeSet<&str> {
    log.lines().filter_map(|line| Some(line.strip_prefix("sliceweave: ")?.split_once(" took ")?.0)).collect()
}

fn named(tasks: &str) -> BTreeSet<&str> {
    tasks.split_whitespace().collect()
}

/// The content of every file in a folder and below it, but for the hidden ones, the log and the timings.
fn files(root: &Path, folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = folder.read_dir().unwrap().flatten().filter(|entry| {
        ![".", "run.log", "timings.tsv"].iter().any(|start| entry.file_name().to_string_lossy().starts_with(start))
    });
    let read = |path: PathBuf| match path.is_dir() {
        true => files(root, &path),
        false => [(path.strip_prefix(root).unwrap().to_owned(), std::fs::read(&path).unwrap())].into(),
    };
    entries.flat_map(|entry| read(entry.path())).collect()
}

#[test]
fn threads_change_no_byte() {
    let lab = Lab::with_slices("--spots 700 --format fragments");
    let [one, two, nine] = [1, 2, 9].map(|threads| {
        lab.ok(&format!("sliceweave run --input data/samples.csv --outdir {threads} --adjusted --threads {threads}"));
        files(&lab.path(threads.to_string()), &lab.path(threads.to_string()))
    });
    assert!(one.len() > 40);
    for (path, bytes) in &one {
        assert!(*bytes == two[path] && *bytes == nine[path], "{}", path.display());
    }
}

#[test]
fn a_rerun_redoes_only_what_changed() {
    let lab = Lab::with_slices("--spots 80 --slices 2 --format fragments");
    lab.write("data/labels.csv", lab.read("data/slice1.spots.csv"));
    lab.write("data/samples.csv", lab.text("data/samples.csv").replace("slice1.spots.csv\n", "labels.csv\n"));
    assert_eq!(tasks(&lab.ok(RUN)).len(), 19);
    assert_eq!(tasks(&lab.ok(RUN)), named(""));

    let after_domains = "export-model evaluate find-markers export-peaks trace-lineage export-h5ad write-report";
    lab.write("data/labels.csv", lab.text("data/labels.csv").replacen("type1", "type2", 1));
    assert_eq!(tasks(&lab.ok(RUN)), named(&format!("import-labels find-domains annotate {after_domains}")));
    assert_eq!(tasks(&lab.ok(&format!("{RUN} --domains 3"))), named(&format!("find-domains {after_domains}")));
    lab.write("out/graph.parquet", &lab.read("out/graph.parquet")[..200]);
    assert_eq!(tasks(&lab.ok(&format!("{RUN} --domains 3"))), named("build-graph"));
}

#[test]
fn own_files_take_a_stages_place() {
    let lab = Lab::with_slices("--spots 80 --modality genes");
    lab.ok(RUN);
    let again = |flags: &str| lab.ok(&format!("sliceweave run --input data/samples.csv --verbose {flags}"));
    let log = again("--outdir a --pca out/pca.parquet --graph out/graph.parquet");
    assert_eq!(
        tasks(&log),
        named(
            "import-labels import-obs train find-domains annotate evaluate trace-lineage embed-umap export-h5ad write-report"
        )
    );
    assert_eq!(lab.read("a/domains.parquet"), lab.read("out/domains.parquet"));
    assert!(!tasks(&again("--outdir b --embedding out/pca.parquet")).contains("train"));
    assert!(!tasks(&again("--outdir c --peaks out/peaks.parquet")).contains("merge-peaks"));
}

#[test]
fn one_slice_alone_and_tiny_slices_work_without_labels() {
    for (flags, spots) in [("--spots 100 --slices 1", 100), ("--spots 6 --slices 3", 18)] {
        let lab = Lab::with_slices(&format!("{flags} --format fragments"));
        lab.write(
            "data/samples.csv",
            lab.text("data/samples.csv")
                .lines()
                .map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0))
                .collect::<String>(),
        );
        assert!(lab.ok(RUN).contains("fit best for their number"));
        assert_eq!(per_spot::read_spots(&lab.path("out/domains.parquet")).unwrap().len(), spots);
    }
}

#[test]
fn a_spot_without_counts_is_listed_as_dropped() {
    let lab = Lab::with_slices("--spots 50 --slices 2 --format fragments");
    lab.write("data/slice1.spots.csv", lab.text("data/slice1.spots.csv") + "EMPTY,20,20,type0,domain0\n");
    lab.ok(RUN);
    let dropped = Table::read_any(&lab.path("out/dropped.parquet")).unwrap();
    assert_eq!(["sample", "barcode"].map(|column| dropped.required_strings(column).unwrap()), [["slice1"], ["EMPTY"]]);
    assert_eq!(per_spot::read_spots(&lab.path("out/pca.parquet")).unwrap().len(), 100);
}

#[test]
fn the_whole_sheet_is_checked_before_any_work() {
    let lab = Lab::new();
    lab.write("sheet.csv", "sample,matrix,fragments\na,a.h5ad,\nA,b.h5ad,\nc,,\nd,,d.tsv\n../e,e.h5ad,\n");
    let faults = ["sheet.csv", "line 3: sample \"A\" repeats the name on line 2", "line 4", "line 5", "line 6"];
    lab.fails("sliceweave run --input sheet.csv --outdir out", 1, &faults);
    lab.write("sheet.csv", "sample,matrix\na,a.h5ad\nb,b.h5ad\n");
    lab.fails(
        "sliceweave run --input sheet.csv --outdir out",
        1,
        &["line 2", "a.h5ad: cannot find", "line 3", "b.h5ad: cannot find"],
    );
    lab.ok("sliceweave plan --input sheet.csv --outdir out");
}

#[test]
fn a_run_prints_little_and_ends_with_its_warnings_and_what_to_open() {
    let lab = Lab::with_slices("--spots 80 --format fragments");
    let empty = "EMPTY,20,20,type0,domain0\nVOID,21,20,type0,domain0\n";
    lab.write("data/slice1.spots.csv", lab.text("data/slice1.spots.csv") + empty);
    // The second time, the stage that warned is up to date.
    for _ in 0..2 {
        let printed = lab.ok("sliceweave run --input data/samples.csv --outdir out");
        assert!(
            printed.lines().count() <= 25 && printed.contains("\ntfidf-pca: warning: slice1: 2 of 82"),
            "{printed}"
        );
        assert!(["report.html", "integrated.h5ad", "domains.parquet"].iter().all(|name| printed.contains(name)));
        let timings = lab.text("out/timings.tsv");
        assert!(
            timings.starts_with("task\tseconds\tgb\nimport-slice slice0\t") && timings.lines().count() == 22,
            "{timings}"
        );
    }
    let log = lab.text("out/run.log");
    assert!(log.contains("components capture") && tasks(&log).len() == 21, "{log}");
}

#[test]
fn a_failed_run_keeps_the_earlier_results_until_their_inputs_change() {
    let lab = Lab::with_slices("--spots 80 --format fragments");
    lab.ok(RUN);
    let (earlier, fragments) = (files(&lab.path("out"), &lab.path("out")), lab.read("data/slice0.fragments.tsv.gz"));
    lab.write("data/slice0.fragments.tsv.gz", &fragments[..1000]);
    assert_eq!(lab.call(RUN).0, 1);
    assert!(files(&lab.path("out"), &lab.path("out")) == earlier);

    lab.write("data/slice0.fragments.tsv.gz", fragments);
    // No set is so large, which shows only after the domains.
    lab.write("large.yaml", "enrich-terms: {min-size: 100000}");
    let late = "--domains 3 --config large.yaml --gtf data/genes.gtf --gene-sets data/gene-sets.gmt";
    assert_eq!(lab.call(&format!("{RUN} {late}")).0, 1);
    assert!(lab.read("out/domains.parquet") != earlier[Path::new("domains.parquet")]);
    assert!(!lab.path("out/report.html").exists() && lab.path("out/embedding.parquet").exists());
}

#[test]
fn a_stage_refuses_inputs_of_different_runs() {
    let lab = Lab::with_slices("--spots 80");
    lab.ok(RUN);
    lab.ok("sliceweave run --input data/samples.csv --outdir other --domains 3 --seed 1");
    let call = |stage: &str, files: &str| format!("{stage} --input out/embedding.parquet {files} --output new");
    let with_domains = |files: &str| call("write-report", &format!("--domains out/domains.parquet {files}"));
    for (line, cause) in [
        (with_domains("--markers other/markers.parquet"), "markers does not belong with the domains"),
        (with_domains("--lineage other/lineage.parquet"), "lineage does not belong"),
        (with_domains("--losses other/losses.parquet"), "does not belong"),
        (call("export-h5ad", "--umap other/umap.parquet"), "umap does not belong with the embedding"),
        (call("evaluate", "--domains other/domains.parquet"), "domains does not belong with the embedding"),
        (
            call(
                "export-model",
                "--domains out/domains.parquet --projection out/projection.safetensors --weights other/weights.safetensors",
            ),
            "does not belong",
        ),
        (
            call(
                "export-model",
                "--domains out/domains.parquet --weights out/weights.safetensors --projection other/projection.safetensors",
            ),
            "does not belong with the projection",
        ),
    ] {
        lab.fails(&line, 1, &[cause, "other/", "same run"]);
    }
    lab.ok("evaluate --input a=out/embedding.parquet b=other/embedding.parquet --domains out/domains.parquet other/domains.parquet --output both.parquet");
    lab.ok(&call("find-domains", "--start other/domains.parquet"));
}

#[test]
fn without_the_networks_a_run_of_one_fails_in_the_plan() {
    let lab = Lab::new();
    lab.write("sheet.csv", "sample,matrix\na,a.h5ad\n");
    // A link, since a program that was just written cannot be started while another test forks.
    let alone = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::hard_link(env!("CARGO_BIN_EXE_sliceweave"), alone.path().join("sliceweave")).unwrap();
    let plan = format!("{}/sliceweave plan --input sheet.csv --outdir out", alone.path().display());
    for flags in ["--method instinct", "--method spatialign", "--preset paper"] {
        lab.fails(&format!("{plan} {flags}"), 2, &["not installed", "make install", "sliceweave-networks"]);
    }
    lab.ok(&plan);
}
