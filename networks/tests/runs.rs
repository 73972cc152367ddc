//! The networks as users call them, through the other package's binaries. `make test` builds those first.

use std::fs;
use std::path::Path;
use std::process::Command;

use sliceweave::formats::tables::{Kind, Table, per_spot};

/// Checks the exit code, and returns what the call printed.
#[track_caller]
fn call(folder: &Path, line: &str, code: i32) -> String {
    let mut words = line.split_whitespace();
    let program = Path::new(env!("CARGO_BIN_EXE_train-network")).with_file_name(words.next().unwrap());
    let output = Command::new(program).args(words).current_dir(folder).output().expect("run `make build` first");
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{line}\n{printed}");
    printed
}

#[test]
fn threads_change_no_byte_of_instinct() {
    let scratch = tempfile::tempdir().unwrap();
    let lab = scratch.path();
    call(lab, "simulate-slices --outdir data --features 600 --depth 400 --spots 700", 0);
    fs::write(lab.join("quick.yaml"), "{method: instinct, train: {stage1-steps: 10, stage2-steps: 10}}").unwrap();
    let [one, two, nine] = [1, 2, 9].map(|threads| {
        let flags = format!("--config quick.yaml --threads {threads} --outdir {threads}");
        call(lab, &format!("sliceweave run --input data/samples.csv {flags}"), 0);
        ["embedding.parquet", "losses.parquet", "domains.parquet", "report.html"]
            .map(|name| fs::read(lab.join(threads.to_string()).join(name)).unwrap())
    });
    assert!(one == two && one == nine);
    let diverging = "train --input 1/pca.parquet --output e.parquet --method instinct --generator-rate 1e25";
    assert!(call(lab, diverging, 1).contains("not finite") && !lab.join("e.parquet").exists());
}

#[test]
fn spatialign_writes_adjusted_values_and_repeats_at_any_thread_count() {
    let scratch = tempfile::tempdir().unwrap();
    let lab = scratch.path();
    call(lab, "simulate-slices --outdir data --features 600 --depth 400 --spots 300 --slices 2 --modality genes", 0);
    fs::write(lab.join("small.yaml"), "{method: spatialign, train: {hidden: 64, epochs: 4}}").unwrap();
    let printed =
        call(lab, "sliceweave run --input data/samples.csv --outdir out --config small.yaml --adjusted --verbose", 0);
    assert!(printed.contains("the slices share") && printed.contains("4 steps took"), "{printed}");
    let spots = per_spot::read_spots(&lab.join("out/graph.parquet")).unwrap();
    assert_eq!(per_spot::read_graph(&lab.join("out/graph.parquet"), &spots).unwrap().neighbours.len(), 15 * 600);
    let table = Table::read(&lab.join("out/adjusted/slice1.values/spots.parquet"), &[Kind::Values]).unwrap();
    let adjusted = per_spot::matrix_of(&table, "value").unwrap();
    assert!(adjusted.nrows() == 300 && adjusted.ncols() > 300 && adjusted.iter().all(|&value| value >= -1.0));

    let spatialign = |flags: &str, code| call(lab, &format!("train --method spatialign {flags}"), code);
    let inputs = "--graph out/graph.parquet out/counts/slice1.counts out/counts/slice0.counts --hidden 64";
    let train = |flags: &str, code| spatialign(&format!("{inputs} {flags}"), code);
    for threads in [1, 3] {
        train(&format!("--epochs 4 --threads {threads} --output {threads}.parquet"), 0);
    }
    assert_eq!(fs::read(lab.join("1.parquet")).unwrap(), fs::read(lab.join("3.parquet")).unwrap());
    let embedding = |name| per_spot::read_embedding(&lab.join(name), &[Kind::Embedding]).unwrap();
    assert_eq!(embedding("1.parquet"), embedding("out/embedding.parquet"), "the counts' order must not matter");

    assert!(train("--stop-at-rate-share 0.5 --output e.parquet", 0).contains("14 steps took"));
    let stale = train("--preset paper --rate 1e-12 --patience 2 --epochs 99 --output e.parquet", 0);
    assert!(!stale.contains("99 steps took"), "{stale}");
    assert!(train("--rate 1e25 --output bad.parquet", 1).contains("loss is not finite"));
    let printed = train("--min-spots 301 --output bad.parquet", 1);
    assert!(printed.contains("share 0 of 600 genes") && printed.contains("too few"), "{printed}");
    assert!(
        spatialign("--graph out/graph.parquet out/counts/slice0.counts --output bad.parquet", 1).contains("slice1")
    );
    assert!(spatialign("--input out/pca.parquet --output bad.parquet", 2).contains("S.counts"));
    assert!(!lab.join("bad.parquet").exists());
}
