"""What seldom breaks and takes many starts of an engine. Unlike the other slow tests, these need no root."""

import re
import shutil

import pytest
from engines import ROOT, WORKFLOWS, Nextflow, Snakemake, execute
from projects import FROM_DOMAINS, QUICK, digests, from_scratch
from test_reruns import check_a_kill_during_training, check_rarer_edits

MARROW = ROOT.parent / "shared/data/marrow-spots/samples.csv"


@pytest.mark.parametrize("kind", WORKFLOWS)
def test_rarer_edits_rerun_only_what_depends_on_them(kind, project, tmp_path):
    check_rarer_edits(kind, project, tmp_path)


@pytest.mark.parametrize("kind", WORKFLOWS)
def test_a_run_killed_during_training_resumes_to_the_same_bytes(kind, project, tmp_path):
    check_a_kill_during_training(kind, project, tmp_path)


@pytest.mark.parametrize(
    ("kind", "switch", "pattern", "unit"),
    [
        (Nextflow, ["-with-trace"], r"BUILD_GRAPH\t(\d+)", 2**20),
        (Snakemake, ["--retries=1"], r"(?s)localrule build_graph:.*?mem_mb=(\d+)", 1),
    ],
    ids=["Nextflow", "Snakemake"],
)
def test_a_killed_stage_is_tried_again_with_more_memory(kind, switch, pattern, unit, project, tmp_path):
    engine = kind(tmp_path / "engine")
    (engine.folder / "nextflow.config").write_text("trace.fields = 'name,memory'\ntrace.raw = true\n")
    stage = engine.bin / "build-graph"
    stage.write_text(stage.read_text().replace("exec ", f"mkdir {tmp_path}/tried && exit 137\nexec "))
    output = execute(engine.command(*switch, **project.options), cwd=engine.folder, env=engine.environment)
    output += "".join(trace.read_text() for trace in engine.folder.glob("trace*.txt"))
    module = (ROOT / "workflows/nextflow/modules/build_graph/main.nf").read_text()
    base, factor = map(float, re.search(r"load_mb: { \((\d+) \+ ([\d.]+) ", module).groups())
    first = 1000 + int(base + factor * (engine.results / "pca.parquet").stat().st_size / 1e6)
    assert [int(amount) // unit for amount in re.findall(pattern, output)] == [first, 2 * first]


@pytest.mark.skipif(not MARROW.exists(), reason="needs ../shared")
@pytest.mark.parametrize("kind", WORKFLOWS)
def test_matrices_and_flags_give_the_same_files(kind, tmp_path):
    (tmp_path / "settings.yaml").write_text(QUICK)
    data = shutil.copytree(MARROW.parent, tmp_path / "data", copy_function=shutil.copyfile)
    options = {"input": data / MARROW.name, "settings": tmp_path / "settings.yaml", "seed": 3, "domains": 4}
    engine = kind(tmp_path)
    engine.run(**options)
    assert digests(engine.results) == from_scratch(**options)

    # As after editing a label in it.
    (data / "D5.h5ad").touch()
    assert not engine.run(**options).keys() & {"merge-peaks", "fragment-count", "tfidf-pca", "train"}


def test_snakemake_plans_again_after_a_fault_removed_its_plan(project, tmp_path):
    engine = Snakemake(tmp_path / "engine")
    engine.run(**project.options)
    engine.failure(method="unheard-of", **project.options)
    assert set(engine.run(domains=2, **project.options)) == {"sliceweave"} | FROM_DOMAINS
