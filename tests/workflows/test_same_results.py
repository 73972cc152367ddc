import shutil
from pathlib import Path

import pytest
from engines import ROOT, WORKFLOWS, Driver, Nextflow, Snakemake
from projects import DEMO_REFERENCES, digests, from_scratch, tables, with_every_input


def test_nextflow_test_profile_gives_the_demo_tables_with_the_older_parser(tmp_path, referenced_demo_tables):
    engine = Nextflow(tmp_path, parser="v1")
    engine.run("-profile", "test")
    assert tables(engine.results) == referenced_demo_tables


def test_snakemake_config_gives_the_demo_tables(tmp_path, referenced_demo_tables):
    engine = Snakemake(tmp_path / "workflows/snakemake")
    for name in ["test-data", "workflows/snakemake/config"]:
        (tmp_path / name).symlink_to(ROOT / name)
    engine.run()
    assert tables(engine.results) == referenced_demo_tables


@pytest.mark.parametrize("kind", WORKFLOWS)
def test_spatialign_with_every_input_gives_the_same_files(kind, project, tmp_path):
    project.settings.write_text("method: spatialign\ntrain: {epochs: 3, hidden: 64, min-spots: 3}\n")
    options = with_every_input(project) | {"adjusted": True}
    engine = kind(tmp_path / "engine")
    engine.run(**options)
    found = digests(engine.results)
    assert {"adjusted", "rna", "gene-scores", "peak-sets", "terms.parquet"} <= {Path(name).parts[0] for name in found}
    assert {"pseudobulk/all.genes.counts.tsv", "gene-differences.parquet", "difference-terms.parquet"} <= set(found)
    assert found == from_scratch(**options)


@pytest.mark.parametrize(
    ("own", "flags"),
    [
        pytest.param(["peaks"], {"adjusted": True, "seed": 3}, id="peaks, with weave's adjusted values"),
        pytest.param(["pca", "graph"], {"preset": "paper"}, id="pca and graph, with INSTINCT"),
        pytest.param(["embedding"], {"domains": 4}, id="embedding"),
    ],
)
@pytest.mark.parametrize("kind", WORKFLOWS)
def test_own_files_replace_the_same_stages(kind, own, flags, project, tmp_path):
    earlier, driver, engine = Driver(tmp_path / "earlier run"), Driver(tmp_path / "driver"), kind(tmp_path / "engine")
    earlier.run(seed=1, **project.options)
    if own == ["peaks"]:
        # Without positions, import-slice finds the spots in the fragments.
        project.drop("positions")
    options = project.options | flags | {name: earlier.results / f"{name}.parquet" for name in own}
    calls = engine.run(**options)
    del calls["sliceweave"]
    assert calls == driver.run(**options)
    assert digests(engine.results) == digests(driver.results)


@pytest.mark.parametrize("kind", WORKFLOWS)
def test_a_model_places_new_slices_as_sliceweave_apply_does(kind, demo_model, project, tmp_path):
    driver, engine = Driver(tmp_path / "driver"), kind(tmp_path / "engine")
    # The slices need no peaks of their own, and the genes serve only the TSS enrichment.
    project.drop("peaks")
    model = shutil.copy(demo_model, project.folder / "my model.safetensors")
    options = project.options | {"model": model, "gtf": DEMO_REFERENCES["gtf"]}
    calls = engine.run(**options)
    del calls["sliceweave"]
    assert calls == driver.run(**options)
    assert (calls["apply-model"], calls["train"]) == (1, 0)
    assert digests(engine.results) == digests(driver.results)


def test_nextflow_stubs_make_every_output_without_the_stages(tmp_path, referenced_demo_tables):
    engine = Nextflow(tmp_path, parser="v1")
    assert set(engine.run("-stub-run", "-profile", "test")) == {"sliceweave"}
    outputs = {Path(*Path(name).parts[:2]) for name in referenced_demo_tables}
    outputs |= {"peak-sets", "integrated.h5ad", "report.html"}
    assert [name for name in outputs if not (engine.results / name).exists()] == []
