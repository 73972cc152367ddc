"""Faults that users of other tools report, or that come from how files are saved. Each test names its fault."""

import os
import platform
import resource
import subprocess
import zlib

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from helpers import grid, imported, read_slice, read_values, refused, write, write_h5ad
from support.programs import arguments, measure, stage

COUNTS = np.random.default_rng(0).poisson(0.8, (36, 40))
PEAKS = [f"chr1:{1000 * number}-{1000 * number + 500}" for number in range(40)]
GENES = "".join(f'chr1\t.\tgene\t{n}001\t{n}400\t.\t+\t.\tgene_id "G{n}";\n' for n in range(1, 9))


def placed(folder, text):
    stage("import-slice", sample="s", positions=write(folder / "p.csv", text), output=folder / "s.slice")
    return pd.read_parquet(folder / "s.slice" / "spots.parquet").set_index("barcode")[["x", "y"]].T.to_dict("list")


def counted(folder, fragments, peaks="chr1\t0\t100000\n"):
    """The counts of the spots AAC and AAG, and the log."""
    placed(folder, "AAC,0,0\nAAG,1,0\n")
    files = {"peaks": write(folder / "peaks.bed", peaks), "fragments": write(folder / "f.tsv", fragments)}
    log = stage("fragment-count", slice=folder / "s.slice", output=folder / "s.counts", **files)
    return read_slice(folder / "s.counts")[0].to_dict("list"), log


def counts_folder(folder, counts=COUNTS, sample="s"):
    imported(folder, sample, matrix=write_h5ad(folder / "m.h5ad", counts, PEAKS, positions=grid(6)))
    own, output = folder / f"{sample}.slice", folder / f"{sample}.counts"
    stage("fragment-count", peaks=own / "features.parquet", slice=own, output=output)
    return output


def labelled(folder, text, samples="a", for_each=False, **flags):
    """The labels of slices that each have the spots AAC-1 and AAG-1."""
    spots = [(sample, barcode, 0.0, 0.0, [0.0]) for sample in samples for barcode in ("AAC-1", "AAG-1")]
    pd.DataFrame(spots, columns=["sample", "barcode", "x", "y", "embedding"]).to_parquet(folder / "e.parquet")
    table = write(folder / "labels.csv", text)
    sources = [f"{sample}={table}" for sample in samples] if for_each else [table]
    stage("import-labels", *sources, spots=folder / "e.parquet", output=folder / "l.parquet", **flags)
    return pd.read_parquet(folder / "l.parquet").label.fillna("").tolist()


def test_scaffolds_on_one_side_only_are_reported_and_keep_their_columns(tmp_path):
    fragments = "chr1\t5\t50\tAAC\nchr1\t5\t50\tAAG\nGL456.1\t5\t50\tAAG\n"
    counts, log = counted(tmp_path, fragments, "chr1\t0\t99\nKI270.1\t0\t99\n")
    assert counts == {"chr1:0-99": [1, 1], "KI270.1:0-99": [0, 0]}
    assert "1 on contigs without peaks" in log and "KI270.1" in log


def test_fragments_coordinates_as_decimals_are_read_only_if_whole(tmp_path):
    assert counted(tmp_path, "chr1\t5.0\t1e+02\tAAC\nchr1\t1e+05\t100090\tAAG\n")[0] == {"chr1:0-100000": [1, 0]}
    with pytest.raises(RuntimeError, match=r'f\.tsv: line 2.*"5\.5"'):
        counted(tmp_path, "chr1\t5\t50\tAAC\nchr1\t5.5\t50\tAAG\n")


def test_any_number_of_header_lines_is_skipped(tmp_path):
    header = "# primary_contig=chrUn\tof a long list\n#\n" * 20_000
    assert counted(tmp_path, header + "chr1\t5\t50\tAAC\t1\n")[0] == {"chr1:0-100000": [1, 0]}


def test_swapped_columns_of_fragments_are_refused_with_their_line(tmp_path):
    with pytest.raises(RuntimeError, match=r'f\.tsv: line 1: a fragment needs.*"AAC"'):
        counted(tmp_path, "AAC\tchr1\t5\t50\n")


def test_the_mates_contigs_in_a_bedpe_file_are_not_taken_for_barcodes(tmp_path):
    pairs = "".join(f"chr{n % 3}\t{n}00\t{n}50\tchr{n % 3}\t{n}60\t{n}99\tAAC\t60\t+\t-\n" for n in range(1, 99))
    refused("BEDPE", "import-slice", sample="s", fragments=write(tmp_path / "f.tsv", pairs), output=tmp_path / "s")


def test_a_stated_counting_rule_that_the_values_contradict_gets_a_warning(tmp_path):
    cut_sites = 2 * np.random.default_rng(0).poisson(0.5, (400, 40))
    imported(tmp_path, matrix=write_h5ad(tmp_path / "m.h5ad", cut_sites, PEAKS))
    files = {"peaks": tmp_path / "s.slice" / "features.parquet", "slice": tmp_path / "s.slice"}
    assert "contradict" in stage("fragment-count", matrix_holds="fragments", output=tmp_path / "s.counts", **files)
    assert (read_slice(tmp_path / "s.counts")[0].to_numpy() == cut_sites).all()


def test_labels_with_cell_ranger_aggrs_suffixes_do_not_go_to_the_next_slice(tmp_path):
    rows = "".join(f"{barcode}-{number},of {number}\n" for number in (1, 2, 3) for barcode in ("AAC", "AAG"))
    expected = ["of 1", "of 1", "of 2", "of 2", "of 3", "of 3"]
    assert labelled(tmp_path, "Barcode,label\n" + rows, "abc") == expected
    assert labelled(tmp_path, "Barcode,label\n" + rows, "abc", for_each=True) == expected


def test_labels_are_read_from_an_h5ad_in_a_folder(tmp_path):
    (tmp_path / "folder").mkdir()
    write_h5ad(tmp_path / "folder" / "m.h5ad", COUNTS, label=["a", "b"] * 18)
    imported(tmp_path, matrix=tmp_path / "folder")
    stage("import-labels", f"s={tmp_path / 'folder'}", spots=tmp_path / "s.slice", output=tmp_path / "l.parquet")
    assert pd.read_parquet(tmp_path / "l.parquet").label.tolist() == ["a", "b"] * 18


def test_positions_may_start_with_a_sample_column(tmp_path):
    assert placed(tmp_path, "sample,name,x,y\ns,AAC,1,2\ns,AAG,3,4\n") == {"AAC": [1, 2], "AAG": [3, 4]}


def test_a_label_column_that_was_named_is_not_replaced_by_another(tmp_path):
    with pytest.raises(RuntimeError, match='no column "region"'):
        labelled(tmp_path, "barcode,n_counts\nAAC,812\nAAG,977\n", label_column="region")


def test_a_no_break_space_does_not_make_a_second_label(tmp_path):
    assert labelled(tmp_path, "barcode,label\nAAC,Layer 1\nAAG,Layer\u00a01\n") == ["Layer 1", "Layer 1"]


def test_spots_do_not_vanish_without_a_warning_when_the_positions_are_cut_short(tmp_path):
    positions = write(tmp_path / "p.csv", "".join(f"spot{row},1,0,{row},0,{row}\n" for row in range(4)))
    files = {"matrix": write_h5ad(tmp_path / "m.h5ad", COUNTS), "positions": positions, "output": tmp_path / "s.slice"}
    assert "warning" in stage("import-slice", sample="s", **files)


@pytest.mark.parametrize(("on", "off"), [("1.0", "0.0"), ("TRUE", "FALSE"), ("true", "false"), ("yes", "no")])
def test_the_tissue_flag_means_the_same_in_every_file(tmp_path, on, off):
    rows = f"AAC,{on},0,0,2,1\nAAG,{off},0,1,2,3\n"
    header = "barcode,in_tissue,array_row,array_col,pxl_row_in_fullres,pxl_col_in_fullres\n"
    assert placed(tmp_path, header + rows) == {"AAC": [1, 2]}
    matrix = write_h5ad(tmp_path / "m.h5ad", [[1], [2]], in_tissue=[on, off])
    assert imported(tmp_path, matrix=matrix)[0].index.tolist() == ["spot0"]
    assert placed(tmp_path, rows) == {"AAC": [1, 2]}


def test_points_that_group_thousands_are_not_taken_for_decimals(tmp_path):
    with pytest.raises(RuntimeError, match="thousands"):
        placed(tmp_path, "barcode;x;y\nAAC;867;2.000\nAAG;1.133;2.000\n")


@pytest.mark.parametrize(
    "text",
    [
        ",chrom,start,end\n0,7,100,200\n1,7,300,400\n",
        '"seqnames"\t"start"\t"end"\n"1"\t"7"\t100\t200\n"2"\t"7"\t300\t400\n',
    ],
    ids=["pandas", "R"],
)
def test_row_numbers_before_peaks_are_not_taken_for_contigs(tmp_path, text):
    stage("merge-peaks", write(tmp_path / "peaks.txt", text), output=tmp_path / "peaks.parquet")
    assert pd.read_parquet(tmp_path / "peaks.parquet").id.tolist() == ["7:100-200", "7:300-400"]


def test_an_embeddings_first_dimension_is_not_taken_for_its_barcodes(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["PC_1", "PC_2", "PC_3"])
    table.insert(0, "sample", ["a", "b"] * 20)
    table.to_csv(tmp_path / "e.csv", index=False)
    flags = {"input": tmp_path / "e.csv", "groups": "mixing", "output": tmp_path / "m.parquet"}
    with pytest.raises(RuntimeError, match="barcode"):
        stage("evaluate", **flags)


def test_distant_copies_of_a_gene_are_not_fused(tmp_path):
    line = 'chr1\t.\ttranscript\t{}\t{}\t.\t{}\t.\tgene_id "{}"; transcript_id "{}";\n'.format
    near, scores = line(1001, 3000, "+", "A", "a") + line(30001, 31000, "+", "B", "b"), []
    for text in (near, near + line(9_000_001, 9_000_500, "-", "A", "copy")):
        scored_genes(tmp_path, text)
        scores.append(read_values(tmp_path / "s.values"))
    assert np.array_equal(*scores)


def scored_genes(folder, text):
    stage("score-genes", gtf=write(folder / "g.gtf", text), slice=counts_folder(folder), output=folder / "s.values")
    return len(pd.read_parquet(folder / "s.values" / "features.parquet"))


def test_a_gtf_whose_lines_end_in_cr_does_not_give_its_first_gene_alone(tmp_path):
    with pytest.raises(RuntimeError, match="CR"):
        scored_genes(tmp_path, GENES.replace("\n", "\r"))


def test_a_gtf_that_pandas_or_excel_saved_is_read(tmp_path):
    assert scored_genes(tmp_path, GENES.replace('"', '""').replace("gene_id", '"gene_id').replace(";", ';"')) == 8


def test_a_last_comment_without_a_line_end_is_not_taken_for_truncation(tmp_path):
    assert scored_genes(tmp_path, GENES + "###") == 8


def test_quotes_in_a_gem_file_are_not_part_of_its_genes(tmp_path):
    gem = write(tmp_path / "a.gem", '"geneID"\t"x"\t"y"\t"MIDCount"\n"Actb"\t0\t0\t2\n')
    assert imported(tmp_path, matrix=gem)[0].columns.tolist() == ["Actb"]


@pytest.mark.parametrize("value", [np.nan, np.inf, -1])
def test_values_that_cannot_be_counts_are_refused(tmp_path, value):
    matrix = write_h5ad(tmp_path / "m.h5ad", [[1, value]])
    refused("not counts", "import-slice", sample="s", matrix=matrix, output=tmp_path / "s.slice")


@pytest.mark.parametrize("weighting", ["signac", "log-idf", "unit-length", "log-only"])
def test_empty_peaks_and_spots_give_no_nan(tmp_path, weighting):
    counts = COUNTS.copy()
    counts[3], counts[:, 5] = 0, 0
    files = {name: tmp_path / f"{name}.parquet" for name in ("output", "dropped", "loadings")}
    stage("tfidf-pca", counts_folder(tmp_path, counts), min_share=0, weighting=weighting, **files)
    assert np.isfinite(np.stack(pd.read_parquet(files["output"]).embedding)).all()
    assert pd.read_parquet(files["dropped"]).barcode.tolist() == ["spot3"]
    assert PEAKS[5] not in pd.read_parquet(files["loadings"]).id.tolist()


def test_offsets_that_overflowed_are_refused(tmp_path):
    with h5py.File(write_h5ad(tmp_path / "m.h5ad", COUNTS), "r+") as file:
        file["X/indptr"][20:] -= 2**31 - 1
    refused("offsets", "import-slice", sample="s", matrix=tmp_path / "m.h5ad", output=tmp_path / "s.slice")


def test_a_slice_that_lies_past_2_to_the_31_entries_of_an_h5ad_is_read(tmp_path):
    columns, chunk_rows, rows = 2**12, 2**8, 2**19 + 2**8
    parts = pd.Categorical.from_codes((np.arange(rows) >= 2**19 - 2).astype(int), ["early", "late"])
    obs = pd.DataFrame({"part": parts}, index=np.arange(rows).astype(str))
    anndata.AnnData(obs=obs, var=pd.DataFrame(index=[f"g{n}" for n in range(columns)])).write_h5ad(tmp_path / "m.h5ad")
    with h5py.File(tmp_path / "m.h5ad", "r+") as file:
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "shape": (rows, columns)})
        matrix["indptr"] = columns * np.arange(rows + 1)
        # Only the two chunks on either side of 2^31 are stored.
        for number, count in ((2**11 - 1, 3), (2**11, 5)):
            for name, row in (("data", np.full(columns, count)), ("indices", np.arange(columns))):
                chunk = np.tile(row.astype("i4"), chunk_rows)
                array = matrix.require_dataset(name, (rows * columns,), "i4", chunks=chunk.shape, compression="gzip")
                array.id.write_direct_chunk((number * chunk.size,), zlib.compress(chunk.tobytes(), 1))
    counts, _ = imported(tmp_path, matrix=tmp_path / "m.h5ad", subset="part=late")
    assert (counts.to_numpy() == np.array([[3]] * 2 + [[5]] * chunk_rows)).all()


def test_sparse_counts_are_never_made_dense(tmp_path):
    # Spots by spots, or spots by peaks, would take 6.4 GB in single precision.
    stage("simulate-slices", outdir=tmp_path, spots=40_000, slices=1, features=40_000, depth=10, cells=100)
    own, pca = tmp_path / "s.slice", tmp_path / "pca.parquet"
    for call in (
        arguments("import-slice", sample="s", matrix=tmp_path / "slice0.h5ad", output=own),
        arguments("tfidf-pca", own, components=2, min_share=0, output=pca),
        arguments("build-graph", input=pca, output=tmp_path / "graph.parquet"),
    ):
        assert measure(*call, "--threads=1").gigabytes < 0.3


def test_names_of_digits_dots_and_spaces_and_equal_file_names_stay_apart(tmp_path):
    names = ["151673", "007", "E11.5", "E11.6", "left lobe's $1"]
    for number, name in enumerate(names):
        (tmp_path / name).mkdir()
        counts = np.random.default_rng(number).poisson(2, (30 + number, COUNTS.shape[1]))
        write_h5ad(tmp_path / name / "m.h5ad", counts, positions=grid(6)[: 30 + number])
    sheet = write(tmp_path / "s.csv", "sample,matrix\n" + "".join(f"{name},{name}/m.h5ad\n" for name in names))
    stage("sliceweave", "run", input=sheet, outdir=tmp_path / "out", domains=2)
    samples = pd.read_parquet(tmp_path / "out" / "domains.parquet")["sample"]
    assert samples.tolist() == [name for number, name in enumerate(names) for _ in range(30 + number)]


def small_run(folder):
    stage("simulate-slices", outdir=folder, spots=30, slices=2, features=100, depth=150, format="fragments")
    settings = write(folder / "quick.yaml", "train: {stage1-steps: 2, stage2-steps: 2}")
    return arguments("sliceweave", "run", input=folder / "samples.csv", outdir=folder / "out", config=settings)


def test_threads_keep_to_the_cpus_that_the_job_may_use(tmp_path):
    one = {min(os.sched_getaffinity(0))}
    done = subprocess.run(
        small_run(tmp_path), capture_output=True, text=True, preexec_fn=lambda: os.sched_setaffinity(0, one)
    )
    assert "on 1 threads" in done.stderr


def test_a_run_that_fills_the_disk_names_the_file_and_goes_on_once_there_is_room(tmp_path):
    call = small_run(tmp_path)
    for size in (100, 4000, 20_000, 100_000):
        done = subprocess.run(
            call,
            capture_output=True,
            text=True,
            preexec_fn=lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        )
        assert done.returncode == 1 and f"cannot write {tmp_path}" in done.stderr
        assert not list(tmp_path.rglob(".sliceweave-partial-*"))
    subprocess.run(call, check=True, capture_output=True)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="AVX2 is x86's")
def test_a_cpu_without_avx2_counts_and_reduces_alike(tmp_path):
    stage("simulate-slices", outdir=tmp_path, spots=30, slices=1, features=100, depth=150, format="fragments")
    for name, prefix in (("own", []), ("old", ["qemu-x86_64", "-cpu", "Nehalem"])):
        tiles = tmp_path / f"{name}.slice"
        for call in (
            arguments("import-slice", sample="s", fragments=tmp_path / "slice0.fragments.tsv.gz", output=tiles),
            arguments("tfidf-pca", tiles, components=3, output=tmp_path / f"{name}.parquet"),
        ):
            subprocess.run(prefix + call, check=True, capture_output=True)
    assert (tmp_path / "own.parquet").read_bytes() == (tmp_path / "old.parquet").read_bytes()
