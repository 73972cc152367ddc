"""A slice, positions or a reference file that belongs to something else is found before training."""

import gzip

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import grid, needs_shared, refused, write, write_h5ad
from studies import DEMO, cortex, demo_rows, read_fragments, run, saved, toy, warnings, write_fragments
from support.programs import REFERENCE, stage


def stops(pattern, folder, rows, **flags):
    """The run stops before training, and goes on with a warning if told to."""
    with pytest.raises(RuntimeError, match=f"{pattern}.*--trust-inputs"):
        run(folder, rows, **flags)
    assert not (folder / "out/embedding.parquet").exists()
    out, log = run(folder, rows, trust_inputs="true", **flags)
    said = [line for line in warnings(log) if pd.Series([line]).str.contains(pattern)[0]]
    assert said and said[0][-40:].replace('"', '\\"') in (out / "report.html").read_text()


def test_one_slice_given_twice(tmp_path):
    rows = demo_rows()
    reads = read_fragments(rows[0]["fragments"]).sample(frac=0.9, random_state=0)
    rows[2]["fragments"] = write_fragments(tmp_path / "again.tsv", reads)
    assert '"slice0" and "slice2" seem to hold the same data' in "".join(warnings(run(tmp_path, rows, name="less")[1]))
    rows[2]["fragments"] = rows[0]["fragments"]
    stops('"slice0" and "slice2" hold the same data twice', tmp_path, rows)


@pytest.mark.parametrize("misplace", [np.sort, lambda names: np.roll(names, 1)])
def test_names_on_other_genes_counts(tmp_path, misplace):
    slices = toy(3, genes=1000)
    slices["s1"].var_names = misplace(slices["s1"].var_names.to_numpy(str))
    stops("s1: its genes' totals are unrelated", tmp_path, saved(tmp_path, slices))


def test_zeros_that_pad_a_panel_give_a_warning_and_stay_out_of_the_embedding(tmp_path):
    slices = toy(3)
    panel = slices | {"s2": slices["s2"][:, 100:].copy()}
    honest, log = run(tmp_path, saved(tmp_path, panel), name="honest")
    assert not warnings(log)
    joined = anndata.concat(panel, join="outer", label="slice", index_unique=":")[:, slices["s0"].var_names]
    padded = {name: joined[joined.obs["slice"] == name].copy() for name in slices}
    out, log = run(tmp_path, saved(tmp_path, padded))
    assert ["s2: " in line and "listed them as zeros" in line for line in warnings(log)] == [True]
    ours, theirs = (np.stack(pd.read_parquet(own / "pca.parquet").embedding) for own in (out, honest))
    assert np.allclose(ours, theirs, atol=1e-4)


@needs_shared
def test_a_tumour_among_cortex_gives_a_warning(tmp_path):
    rows = saved(tmp_path, cortex("151673", "151674"))
    _, log = run(tmp_path, [*rows, {"sample": "tumour", "matrix": REFERENCE / "data/her2st/H1.h5ad"}])
    assert any("tumour: its genes' totals differ widely" in line for line in warnings(log))


@needs_shared
def test_real_positions_in_another_order(tmp_path):
    slices = cortex("151673", "151675")
    places = slices["151675"].obsm["spatial"]
    slices["151675"].obsm["spatial"] = places[np.lexsort(places.T)]
    stops("151675: its positions do not seem to belong to its counts", tmp_path, saved(tmp_path, slices))


def test_all_positions_in_another_order_give_a_warning_with_any_method(tmp_path):
    slices = toy()
    for data in slices.values():
        data.obsm["spatial"] = np.random.default_rng(0).permutation(data.obsm["spatial"])
    out, log = run(tmp_path, saved(tmp_path, slices))
    assert "check the positions" in log
    log = stage("build-graph", input=out / "pca.parquet", method="instinct", output=tmp_path / "graph.parquet")
    assert "no more alike than any two" in log


@pytest.mark.parametrize("is_raw", [False, True])
def test_the_positions_of_another_section_on_the_same_array(tmp_path, is_raw):
    places, names = grid(30), np.array([f"spot{row}" for row in range(900)])
    on, elsewhere = (np.hypot(*(places - centre).T) < 11 for centre in (14, 17))
    counts = np.random.default_rng(0).poisson(np.where(on, 20, 0.5)[:, None], (900, 30))
    kept = on | is_raw
    files = {"matrix": write_h5ad(tmp_path / "s.h5ad", counts[kept], barcodes=list(names[kept])), "sample": "s"}
    files |= {"positions": tmp_path / "positions.csv", "output": tmp_path / "s.slice"}
    table = pd.DataFrame({"barcode": names, "x": places[:, 0], "y": places[:, 1]})
    # A chosen region is no fault.
    for tissue in (on, on & (places[:, 0] < 14)):
        table.assign(in_tissue=tissue.astype(int)).to_csv(files["positions"], index=False)
        assert not warnings(stage("import-slice", **files))
    table.assign(in_tissue=elsewhere.astype(int)).to_csv(files["positions"], index=False)
    refused("positions of another section", "import-slice", **files)


def test_a_gtf_of_another_build(tmp_path):
    genes = pd.read_csv(DEMO / "genes.gtf", sep="\t", header=None, quoting=3)
    genes[[3, 4]] = genes[[3, 4]].add(12_300 + 1_700 * (genes[3] // 250_000), axis=0)
    stops("--gtf seems to be of another build", tmp_path, demo_rows(), gtf=write_fragments(tmp_path / "o.gtf", genes))


def test_peaks_of_another_build(tmp_path):
    peaks = read_fragments(DEMO / "slice0.peaks.bed")
    peaks[[1, 2]] = peaks[[1, 2]].add(np.random.default_rng(0).integers(0, 50_000, len(peaks)), axis=0)
    stops("pile up, but not in the peaks", tmp_path, demo_rows(), peaks=write_fragments(tmp_path / "o.bed", peaks))


@pytest.fixture
def check(demo, tmp_path):
    """Checks reference files against the demo's slices, and gives the warnings."""
    counts, output = demo / "counts/slice0.counts", tmp_path / "references.parquet"
    return lambda **files: warnings(stage("check-references", counts, output=output, **files))


def genome(path, change):
    records = gzip.decompress((DEMO / "genome.fa.gz").read_bytes()).decode().split(">")[1:]
    contigs = {name: bases.replace("\n", "") for name, bases in (record.split("\n", 1) for record in records)}
    return write(path, "".join(f">{name}\n{bases}\n" for name, bases in change(contigs).items()))


@pytest.mark.parametrize(
    ("change", "pattern"),
    [
        (lambda all: {name: bases[:-50_000] for name, bases in all.items()}, "lies beyond"),
        (lambda all: {"chr1": all["chr1"]}, "contigs that the genome lacks"),
        (lambda all: {name: "N" * 100_000 + bases for name, bases in all.items()}, "only N under 5%"),
    ],
)
def test_another_genome(check, tmp_path, change, pattern):
    with pytest.raises(RuntimeError, match=pattern):
        check(genome=genome(tmp_path / "other.fa", change))


def test_gene_sets_of_another_species_though_a_few_names_match(check, tmp_path):
    names = [f"Y{number}W" for number in range(2000)] + ["Gene1", "Gene2"]
    with pytest.raises(RuntimeError, match="only 2 are among"):
        check(gtf=DEMO / "genes.gtf", gene_sets=write(tmp_path / "yeast.gmt", "\t".join(["set", "-", *names])))


def test_a_chain_from_another_genome(check, tmp_path):
    def chain(length):
        contigs = [f"chr{number} {length} + 0 {length}" for number in range(1, 6)]
        return write(tmp_path / "a.chain", "".join(f"chain 1 {own} {own} 1\n{length}\n\n" for own in contigs))

    assert not check(chain=chain(2_100_000), bim=DEMO / "snps.bim")
    with pytest.raises(RuntimeError, match="1900000 bases, but a peak starts"):
        check(chain=chain(1_900_000))


def test_snps_and_a_blacklist_of_another_species_or_naming(check, tmp_path):
    snps = read_fragments(DEMO / "snps.bim")
    snps[3] *= 2
    longer = write_fragments(tmp_path / "longer.bim", snps)
    assert "another species" in check(bim=longer)[0]
    with pytest.raises(RuntimeError, match="in the genome"):
        check(bim=longer, genome=DEMO / "genome.fa.gz")
    regions = "".join(f"NC_00000{number}.11\t0\t100\n" for number in range(1, 6)) + "chr1\t0\t100\n"
    with pytest.raises(RuntimeError, match="mostly match none"):
        check(blacklist=write(tmp_path / "refseq.bed", regions))


def test_the_demo_and_its_references_raise_no_alarm(demo):
    assert pd.read_parquet(demo / "references.parquet").empty
    assert not warnings((demo / "run.log").read_text())


@needs_shared
@pytest.mark.parametrize("name", ["her2st-cohort", "liver", "osmfish", "seqfish", "marrow-spots"])
def test_public_data_raises_no_alarm(results, name, tmp_path):
    out = results(name)
    assert not [line for line in warnings((out / "run.log").read_text()) if "has no effect" not in line]
    for sets in (REFERENCE / "data/reference/gmt").glob("*.gmt") if name != "marrow-spots" else []:
        counts = next(out.glob("counts/*.counts"))
        assert not warnings(stage("check-references", counts, gene_sets=sets, output=tmp_path / "checked.parquet"))


def test_a_crop_of_another_slice(tmp_path):
    slices = toy(3)
    slices["s2"] = slices["s0"][:150].copy()
    stops('"s0" and "s2" hold the same data twice', tmp_path, saved(tmp_path, slices))


def test_names_that_are_shifted_from_some_row_on(tmp_path):
    slices = toy(3, genes=4000)
    names = slices["s1"].var_names.to_numpy(str)
    slices["s1"].var_names = [*names[:3000], *np.roll(names[3000:], 1)]
    assert "s1: in a stretch of the genes" in "".join(warnings(run(tmp_path, saved(tmp_path, slices))[1]))


@needs_shared
def test_positions_that_are_shifted_from_some_row_on(tmp_path):
    slices = cortex("151673", "151675")
    places = slices["151675"].obsm["spatial"]
    places[1800:] = np.roll(places[1800:], 1, axis=0)
    assert "151675: in a quarter of its rows" in "".join(warnings(run(tmp_path, saved(tmp_path, slices))[1]))


def test_a_slice_whose_library_failed(tmp_path):
    slices = toy(3)
    counts = slices["s1"].X
    counts.data[:] = np.random.default_rng(0).binomial(counts.data.astype(int), 0.01)
    assert "s1: its median spot has" in "".join(warnings(run(tmp_path, saved(tmp_path, slices))[1]))


# With 400 spots, a domain of scenarios 4 and 5 is one row thick.
@pytest.mark.parametrize(("scenario", "size"), [(4, {"spots": 400}), (5, {"spots": 400}), (6, {}), (10, {})])
def test_the_simulators_scenarios_raise_no_alarm(tmp_path, scenario, size):
    stage("simulate-slices", scenario=scenario, features=2000, outdir=tmp_path, **size)
    assert not warnings(stage("sliceweave", "run", input=tmp_path / "samples.csv", outdir=tmp_path / "out"))
