"""Quality measures against plain formulas."""

import numpy as np
import pandas as pd
from helpers import grid, imported, write, write_h5ad
from support.programs import stage
from support.tables import count_folders, read_counts, read_embedding


def test_fragment_measures(tmp_path):
    random = np.random.default_rng(0)
    start, length = random.integers(0, 30_000, 6000), random.integers(30, 400, 6000)
    table = pd.DataFrame(
        {"contig": "1", "start": start, "end": start + length, "barcode": random.choice(list("ABC"), 6000)}
    )
    table.loc[:99, "contig"] = "scaffold"
    table.assign(reads=9, strand="+").to_csv(tmp_path / "f.tsv", sep="\t", header=False, index=False)
    genes = 'chr1\t.\tgene\t1001\t9000\t.\t+\t.\tgene_id "a";\nchr1\t.\tgene\t15000\t20000\t.\t-\t.\tgene_id "b";\n'
    stage(
        "import-slice",
        sample="s",
        positions=write(tmp_path / "p", "A,0,0\nB,0,1\nC,1,0\n"),
        output=tmp_path / "s.slice",
    )
    files = {"peaks": write(tmp_path / "p.bed", "chr1\t0\t5000\nchr9\t0\t9\n"), "gtf": write(tmp_path / "g.gtf", genes)}
    log = stage(
        "fragment-count",
        slice=tmp_path / "s.slice",
        fragments=tmp_path / "f.tsv",
        output=tmp_path / "s.counts",
        **files,
    )
    assert "100 on contigs without peaks" in log and read_counts(tmp_path / "s.counts").shape == (3, 2)
    found = pd.read_parquet(tmp_path / "s.counts" / "qc.parquet").set_index("barcode")
    for barcode, own in table.groupby("barcode"):
        placed, length = own[own.contig == "1"], own.end - own.start
        distances = np.abs(np.concatenate([placed.start, placed.end - 1])[:, None] - [1000, 19_999])
        expected = {
            "fragments": len(own),
            "share_in_peaks": (placed.start < 5000).sum() / len(own),
            "nucleosome_signal": length.between(147, 294).sum() / (length < 147).sum(),
            "tss_enrichment": ((distances <= 50).sum() / 101)
            / (((distances > 1900) & (distances <= 2000)).sum() / 200),
        }
        assert np.allclose(found.loc[barcode, list(expected)].astype(float), list(expected.values()))


def test_stripes_are_found_on_a_turned_grid_but_an_edge_in_depth_is_none(tmp_path):
    places, random = grid(40), np.random.default_rng(0)
    stripes = np.where(places[:, 0] == 7, 3, 1) * np.where(places[:, 1] == 30, 0.2, 1)
    counts = random.poisson(np.outer(stripes * np.exp(places[:, 1] / 15) * random.lognormal(0, 0.2, 1600), [9] * 30))
    pixels = (33.3 * places @ [[1, 0.05], [-0.05, 1]]).round()
    imported(tmp_path, matrix=write_h5ad(tmp_path / "m.h5ad", counts, positions=pixels))
    log = stage("fragment-count", peaks=tmp_path / "s.slice", slice=tmp_path / "s.slice", output=tmp_path / "s.counts")
    found = pd.read_parquet(tmp_path / "s.counts" / "qc.parquet")
    assert "column 7" in log and "row 30" in log
    assert (found[["grid_column", "grid_row"]].to_numpy() == places).all()
    assert (found.in_stripe == (stripes != 1)).all()


def test_the_demo_has_no_stripes(demo):
    assert not any(pd.read_parquet(folder / "qc.parquet").in_stripe.any() for folder in count_folders(demo))


def test_components_that_follow_depth_are_reported_and_can_be_left_out(results, tmp_path):
    run = results("scenario-6")
    depths = np.concatenate([np.ravel(read_counts(folder).sum(axis=1)) for folder in count_folders(run)])
    assert len(pd.read_parquet(run / "dropped.parquet")) == 0
    expected = np.array(
        [np.corrcoef(column, np.log1p(depths))[0, 1] for column in read_embedding(run / "pca.parquet").T]
    )
    figures = pd.read_parquet(run / "qc.parquet")
    assert np.allclose(figures[figures["sample"].isna()].value, expected, atol=1e-5)
    bound = np.abs(expected).max() - 1e-3
    stage("tfidf-pca", *count_folders(run), max_depth_correlation=bound, output=tmp_path / "p.parquet")
    assert (
        read_embedding(tmp_path / "p.parquet") == read_embedding(run / "pca.parquet")[:, np.abs(expected) <= bound]
    ).all()
