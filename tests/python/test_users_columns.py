"""The user's own columns and names, on their way to the h5ad and the other exports."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy
from helpers import grid, write, write_h5ad
from support.programs import stage

GENES = ["A", "A", "A-1", *(f"gene{number}" for number in range(37))]


def write_slice(path, seed, barcodes, **obs):
    random = np.random.default_rng(seed)
    counts = random.poisson(np.kron(np.eye(2) * 5 + 1, np.ones((32, 20))) * np.linspace(0.5, 3, 40))
    ids = {"gene_ids": [f"ENSG{number}" for number in range(40)]}
    with pytest.warns(UserWarning, match="not unique"):
        write_h5ad(path, counts, GENES, barcodes, grid(8), ids, **obs)


@pytest.fixture
def project(tmp_path):
    numbers = np.arange(64)
    own = {
        "x": numbers / 2,
        "reads": numbers,
        "is_doublet": numbers % 2 == 0,
        "cluster": pd.Categorical(numbers % 3),
        "score": pd.array([None, *numbers[1:]], "Int64"),
        "domain": "mine",
        "sample": "a",
        "age": "old",
        "domain_confidence": -1.0,
    }
    write_slice(tmp_path / "1.h5ad", 1, [f"b_{number}" for number in numbers], **own)
    write_slice(tmp_path / "2.h5ad", 2, [str(number) for number in numbers], reads=numbers, sample="a_b")
    header = "sample,matrix,condition,age,id,mg/kg,domain\n"
    write(tmp_path / "s.csv", header + "a,1.h5ad,1,30,007,0.5,left\na_b,2.h5ad,2,41,8,,right\n")
    return tmp_path


def run(project):
    log = stage("sliceweave", "run", "--verbose", input=project / "s.csv", outdir=project / "out", domains=2)
    return {line.split()[1] for line in log.splitlines() if " took " in line}


def test_every_column_arrives_with_its_type_and_every_name_is_unique(project):
    run(project)
    data = scanpy.read_h5ad(project / "out/integrated.h5ad")
    assert data.obs_names.is_unique and data.obs.columns.is_unique and list(data.var_names[:3]) == ["A", "A-2", "A-1"]
    first, second = (data.obs[data.obs["sample"] == name] for name in ("a", "a_b"))
    expected = {
        "condition": ("category", "1", "2"),
        "subject": ("category", "a", "a_b"),
        "age": ("int64", 30, 41),
        "id": ("category", "007", "8"),
        "mg_kg": ("float64", 0.5, None),
        "domain_input": ("category", "left", "right"),
        "domain_input-1": ("category", "mine", None),
        "age_input": ("category", "old", None),
        "domain_confidence_input": ("float64", -1, None),
        "reads": ("int64", 5, 5),
        "x": ("float64", 2.5, None),
        "cluster": ("category", "2", None),
        "score": ("float64", 5, None),
        "is_doublet": ("category", "False", None),
    }
    fifth = lambda rows, name: None if pd.isna(rows[name].iloc[5]) else rows[name].iloc[5]  # noqa: E731
    assert {name: (str(data.obs[name].dtype), fifth(first, name), fifth(second, name)) for name in expected} == expected
    assert (
        set(data.obs.domain) == {"0", "1"} and data.obs.domain_confidence.min() > 0 and "sample_input" not in data.obs
    )
    assert set(pd.read_parquet(project / "out/differences.parquet").feature) == set(data.var_names)
    scanpy.pp.normalize_total(data)
    scanpy.pp.log1p(data)
    scanpy.tl.rank_genes_groups(data, "condition")
    data.write_h5ad(project / "saved.h5ad")


def test_an_edit_to_a_column_reruns_only_what_reads_it(project):
    run(project)
    write(project / "s.csv", (project / "s.csv").read_text().replace(",30,", ",31,"))
    assert run(project) == {"import-design", "compare-conditions", "export-h5ad", "write-report"}
    with pytest.warns(UserWarning, match="not unique"):
        edited = anndata.read_h5ad(project / "2.h5ad")
    edited.obs["is_doublet"] = True
    edited.write_h5ad(project / "2.h5ad")
    assert run(project) == {"import-slice", "import-labels", "import-obs", "export-h5ad", "write-report"}
    assert anndata.read_h5ad(project / "out/integrated.h5ad").obs.is_doublet.dtype == bool


def test_peak_sets_of_groups_with_like_names_stay_apart(demo, tmp_path):
    markers = pd.read_parquet(demo / "markers.parquet")
    names = dict(zip("01234", ["L2/3", "L2 3", "l2_3", "background", '"é' + "𝛼" * 80], strict=True))
    markers.assign(group=markers.group.map(names)).to_parquet(tmp_path / "markers.parquet")
    stage(
        "export-peaks", markers=tmp_path / "markers.parquet", tested=demo / "tested.parquet", outdir=tmp_path / "sets"
    )
    files = pd.read_csv(tmp_path / "sets/files.tsv", sep="\t")[1:].set_index("group").file
    assert files.str.lower().is_unique
    for number, name in names.items():
        bed = pd.read_csv(tmp_path / "sets" / files[name], sep="\t", header=None).astype(str)
        assert set(bed[0] + ":" + bed[1] + "-" + bed[2]) == set(markers.feature[markers.group == number])
