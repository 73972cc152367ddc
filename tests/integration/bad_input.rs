//! Bad input gets a message with the file and the cause, and leaves nothing behind.

use crate::support::Lab;

fn with_fragments() -> Lab {
    let lab = Lab::with_slices("--spots 40 --slices 1 --format fragments");
    lab.ok("import-slice --sample s --positions data/slice0.spots.csv --output s.slice");
    lab
}

const COUNT: &str = "fragment-count --slice s.slice --output s.counts";

#[test]
fn truncated_fragments_are_refused_even_between_blocks() {
    let lab = with_fragments();
    let whole = lab.read("data/slice0.fragments.tsv.gz");
    for length in [20, whole.len() / 2, whole.len() - 28, whole.len() - 1] {
        lab.write("cut.gz", &whole[..length]);
        lab.fails(&format!("{COUNT} --peaks data/slice0.peaks.bed --fragments cut.gz"), 1, &["cut.gz", "truncated"]);
    }
}

#[test]
fn plain_fragments_that_were_cut_are_refused() {
    let lab = with_fragments();
    let text = sliceweave::formats::text::read(&lab.path("data/slice0.fragments.tsv.gz")).unwrap();
    let call = format!("{COUNT} --peaks data/slice0.peaks.bed --fragments cut.tsv");
    lab.write("cut.tsv", &text[..text.len() - 8]);
    lab.fails(&call, 1, &["cut.tsv", "truncated"]);
    lab.write("cut.tsv", text.split_inclusive('\n').filter(|line| !line.starts_with("chr5")).collect::<String>());
    lab.fails(&call, 1, &["cut.tsv", "chr5", "truncated"]);
}

#[test]
fn fragments_of_other_spots_or_another_genome_are_refused() {
    let lab = with_fragments();
    lab.write("other.tsv", "chr1\t2100\t2200\tGATTACA\n");
    lab.fails(
        &format!("{COUNT} --peaks data/slice0.peaks.bed --fragments other.tsv"),
        1,
        &["other.tsv", "barcodes", "GATTACA"],
    );
    lab.write("other.bed", "NC_0001\t2000\t2500\n");
    lab.fails(
        &format!("{COUNT} --peaks other.bed --fragments data/slice0.fragments.tsv.gz"),
        1,
        &["chr1", "NC_0001", "same genome"],
    );
    lab.fails("merge-peaks --output peaks.parquet other.bed data/slice0.peaks.bed", 1, &["only 0 peaks", "NC_0001"]);
    lab.fails(
        &format!("{COUNT} --peaks data/slice0.peaks.bed --fragments data/slice0.peaks.bed"),
        1,
        &["line 1", "a barcode"],
    );
}

#[test]
fn a_damaged_or_wrong_matrix_is_refused() {
    let lab = Lab::with_slices("--spots 40 --slices 1");
    let whole = lab.read("data/slice0.h5ad");
    for length in [0, 100, whole.len() / 2] {
        lab.write("cut.h5ad", &whole[..length]);
        lab.fails("import-slice --sample s --matrix cut.h5ad --output s.slice", 1, &["cut.h5ad"]);
    }
    lab.fails("import-slice --sample s --matrix none.h5ad --output s.slice", 1, &["none.h5ad", "cannot find"]);
    lab.write("other.csv", "barcode,x,y\nGATTACA,1,2\n");
    lab.fails(
        "import-slice --sample s --matrix data/slice0.h5ad --positions other.csv --output s.slice",
        1,
        &["other.csv", "GATTACA"],
    );
}

#[test]
fn tables_of_the_wrong_kind_or_of_other_rows_are_refused() {
    let lab = Lab::with_slices("--spots 40");
    lab.ok("sliceweave run --input data/samples.csv --outdir out");
    lab.fails(
        "train --input out/graph.parquet --output e.parquet",
        1,
        &["graph.parquet", "kind `graph`", "kind `pca`"],
    );
    lab.ok(
        "tfidf-pca --output swapped.arrow out/counts/slice1.counts out/counts/slice0.counts out/counts/slice2.counts",
    );
    lab.fails(
        "train --input swapped.arrow --graph out/graph.parquet --output e.parquet",
        1,
        &["graph.parquet", "row 0", "slice1"],
    );
    lab.fails(
        "tfidf-pca --output p.parquet out/counts/slice1.counts out/counts/slice1.counts",
        1,
        &["\"slice1\" is given twice"],
    );
    lab.write("cut.parquet", &lab.read("out/pca.parquet")[..3000]);
    lab.fails("build-graph --input cut.parquet --output g.parquet", 1, &["cut.parquet", "truncated"]);
    lab.write("labels.csv", "barcode,label\nGATTACA,a\n");
    lab.fails(
        "import-labels --spots out/pca.parquet --output l.parquet slice0=labels.csv",
        1,
        &["labels.csv", "GATTACA"],
    );
    lab.write("labels.csv", "sample,barcode,label\nslice0,GATTACA,a\n");
    lab.fails(
        "import-labels --spots out/pca.parquet --output l.parquet slice1=labels.csv",
        1,
        &["only for other samples"],
    );
    lab.fails("import-labels --spots out/pca.parquet --output l.parquet data/slice0.h5ad", 1, &["in several slices"]);
}

#[test]
fn an_output_replaces_neither_an_input_nor_someone_elses_folder() {
    let lab = with_fragments();
    lab.fails("merge-peaks --output data/slice0.peaks.bed s.slice", 2, &["writes parquet"]);
    lab.ok("merge-peaks --output peaks.parquet data/slice0.peaks.bed");
    lab.fails("merge-peaks --output data/../peaks.parquet peaks.parquet", 2, &["would overwrite"]);
    lab.write("notes", "mine");
    lab.fails("merge-peaks --output notes peaks.parquet", 2, &["not an output of ours"]);
    lab.fails("import-slice --sample s --positions notes --output data", 2, &["not an output of ours"]);
    lab.write("mine.parquet", "gene,note");
    lab.fails("merge-peaks --output mine.parquet peaks.parquet", 2, &["not an output of ours"]);
    lab.write("samples.csv", "mine");
    lab.fails("simulate-slices --outdir .", 1, &["samples.csv", "not simulated"]);
}
