//! Whole runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sliceweave::formats::tables::{Table, per_spot};

use crate::support::Lab;

const RUN: &str = "sliceweave run --input data/samples.csv --outdir out --config quick.yaml";

/// The tasks that a run carried out.
fn tasks(log: &str) -> Vec<&str> {
    log.lines().filter_map(|line| Some(line.strip_prefix("sliceweave: ")?.split_once(" took ")?.0)).collect()
}

/// The content of every file in a folder and below it, but for the hidden ones.
fn files(root: &Path, folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries =
        folder.read_dir().unwrap().flatten().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let read = |path: PathBuf| match path.is_dir() {
        true => files(root, &path),
        false => [(path.strip_prefix(root).unwrap().to_owned(), std::fs::read(&path).unwrap())].into(),
    };
    entries.flat_map(|entry| read(entry.path())).collect()
}

#[test]
fn threads_change_no_byte() {
    let lab = Lab::with_slices("--spots 700 --format fragments");
    for method in ["weave --adjusted", "instinct"] {
        let [one, two, nine] = [1, 2, 9].map(|threads| {
            let name = format!("{}{threads}", &method[..5]);
            lab.ok(&format!("{} --method {method} --threads {threads}", RUN.replace(" out ", &format!(" {name} "))));
            files(&lab.path(&name), &lab.path(&name))
        });
        assert!(one.len() > 40);
        for (path, bytes) in &one {
            assert!(*bytes == two[path] && *bytes == nine[path], "{}", path.display());
        }
    }
}

#[test]
fn a_rerun_redoes_only_what_changed() {
    let lab = Lab::with_slices("--spots 80 --slices 2 --format fragments");
    lab.write("data/labels.csv", lab.read("data/slice1.spots.csv"));
    lab.write("data/samples.csv", lab.text("data/samples.csv").replace("slice1.spots.csv\n", "labels.csv\n"));
    assert_eq!(tasks(&lab.ok(RUN)).len(), 19);
    assert_eq!(tasks(&lab.ok(RUN)), [""; 0]);

    let after_domains = "export-model evaluate find-markers export-peaks trace-lineage export-h5ad write-report";
    lab.write("data/labels.csv", lab.text("data/labels.csv").replacen("type1", "type2", 1));
    assert_eq!(tasks(&lab.ok(RUN)).join(" "), format!("import-labels find-domains annotate {after_domains}"));
    assert_eq!(tasks(&lab.ok(&format!("{RUN} --domains 3"))).join(" "), format!("find-domains {after_domains}"));
    lab.write("out/graph.parquet", "damaged");
    assert_eq!(tasks(&lab.ok(&format!("{RUN} --domains 3"))), ["build-graph"]);
}

#[test]
fn own_files_take_a_stages_place() {
    let lab = Lab::with_slices("--spots 80 --modality genes");
    lab.ok(RUN);
    let again = |flags: &str| lab.ok(&format!("sliceweave run --input data/samples.csv --config quick.yaml {flags}"));
    let log = again("--outdir a --pca out/pca.parquet --graph out/graph.parquet");
    assert_eq!(
        tasks(&log).join(" "),
        "import-labels train find-domains annotate evaluate trace-lineage embed-umap export-h5ad write-report"
    );
    assert_eq!(lab.read("a/domains.parquet"), lab.read("out/domains.parquet"));
    assert!(!tasks(&again("--outdir b --embedding out/pca.parquet")).contains(&"train"));
    assert!(!tasks(&again("--outdir c --peaks out/peaks.parquet")).contains(&"merge-peaks"));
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
