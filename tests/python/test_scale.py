"""What a large study switches on, forced on small ones and compared with the exact way."""

import numpy as np
import pandas as pd
import pytest
from helpers import write
from sklearn.metrics import adjusted_rand_score
from support.programs import stage
from support.tables import count_folders, read_embedding, write_embedding


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    stage("simulate-slices", spots=500, slices=6, features=2000, depth=300, outdir=folder / "data")
    stage("sliceweave", "run", input=folder / "data" / "samples.csv", outdir=folder)
    return folder


def ari(study, embedding, **flags):
    output = embedding.with_name("found.parquet")
    stage("find-domains", input=embedding, domains=5, output=output, **flags)
    return adjusted_rand_score(pd.read_parquet(study / "labels.parquet").label, pd.read_parquet(output).domain)


def test_components_fitted_on_a_sample_span_the_leading_exact_ones(study, tmp_path):
    assert "one spot in 2" in stage("tfidf-pca", *count_folders(study), fit_spots=1500, output=tmp_path / "p.parquet")
    exact, sampled = read_embedding(study / "pca.parquet")[:, :5], read_embedding(tmp_path / "p.parquet")[:, :12]
    residuals = np.linalg.lstsq(sampled - sampled.mean(axis=0), exact)[1]
    assert (residuals / (exact**2).sum(axis=0)).max() < 0.1


def test_instinct_on_patches_of_some_slices_finds_the_domains_on_any_threads(study, tmp_path):
    files = {"input": study / "pca.parquet", "graph": study / "graph.parquet", "method": "instinct", "device": "cpu"}
    steps = {"stage1_steps": 200, "stage2_steps": 200}
    for threads in (1, 3):
        output = tmp_path / f"{threads}.parquet"
        assert "a sample" in stage("train", **files, **steps, spots_per_step=1000, threads=threads, output=output)
    assert (tmp_path / "1.parquet").read_bytes() == output.read_bytes()
    assert "a sample" not in stage("train", **files, **steps, output=tmp_path / "exact.parquet")
    assert ari(study, output) > ari(study, tmp_path / "exact.parquet") - 0.05 > 0.6


@pytest.mark.parametrize("clustering", ["ward", "leiden"])
def test_approximate_clustering_is_as_good_as_exact(study, tmp_path, clustering):
    embedding = tmp_path / "e.parquet"
    embedding.write_bytes((study / "embedding.parquet").read_bytes())
    exact, approximate = (ari(study, embedding, clustering=clustering, exact_up_to=limit) for limit in (0, 1000))
    assert approximate > exact - 0.03 > 0.7


def test_a_rare_label_keeps_enough_voters_in_a_sample(tmp_path):
    labels = np.array(["rare"] * 60 + ["common"] * 20_000 + [None] * 10, object)
    points = np.random.default_rng(0).standard_normal((len(labels), 3)) + 10 * (labels != "common")[:, None]
    spots = pd.DataFrame({"sample": "s", "barcode": np.arange(len(labels)).astype(str), "x": 0.0, "y": 0.0})
    spots.assign(label=labels).to_parquet(tmp_path / "l.parquet")
    files = {"input": write_embedding(tmp_path / "e.parquet", spots, points), "labels": tmp_path / "l.parquet"}
    stage("annotate", most_voters=1000, output=tmp_path / "a.parquet", **files)
    assert set(pd.read_parquet(tmp_path / "a.parquet").predicted[-10:]) == {"rare"}


@pytest.mark.parametrize(("flags", "kept"), [({}, 100), ({"preset": "paper"}, 80)])
def test_many_slices_keep_a_peak_that_a_few_lack(tmp_path, flags, kept):
    lines = [f"chr1\t{1000 * peak + 7}\t{1000 * peak + 400}\n" for peak in range(100)]
    beds = [write(tmp_path / f"{own}.bed", "".join(lines[:own] + lines[own + 1 :])) for own in range(20)]
    stage("merge-peaks", *beds, output=tmp_path / "p.parquet", **flags)
    assert len(pd.read_parquet(tmp_path / "p.parquet")) == kept
