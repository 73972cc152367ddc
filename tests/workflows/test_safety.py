"""What each wiring promises about the user's files, earlier results and warnings."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from engines import ENGINES, ROOT, Driver, Nextflow, Snakemake
from projects import DEMO, DEMO_REFERENCES, digests, from_scratch, write_rows


def check_refusal(engine, own, **options):
    """`own` maps files in the results to their content."""
    for name, content in own.items():
        (engine.results / name).parent.mkdir(parents=True, exist_ok=True)
        (engine.results / name).write_bytes(content)
    before, message = digests(engine.results), engine.failure(**options)
    assert digests(engine.results) == before
    for name in own:
        assert f"{name}: no stage wrote this" in message


@pytest.mark.parametrize("kind", ENGINES)
def test_the_users_files_stay_and_outdated_results_go(kind, project, tmp_path):
    engine = kind(tmp_path / "engine")
    own = dict.fromkeys(["plan/samples.csv", "markers.parquet", "peak-sets/notes.txt"], b"mine\n")
    check_refusal(engine, own, **project.options)
    shutil.rmtree(engine.results)

    engine.run(**project.options, **DEMO_REFERENCES, adjusted=True)
    names = ["report.html", "peak-sets/background.bed", "plan/train.yaml"]
    written = {name: (engine.results / name).read_bytes() for name in names}
    edited = {name: b"# mine\n" + content for name, content in written.items()}
    check_refusal(engine, edited, **project.options, **DEMO_REFERENCES, adjusted=True)
    for name, content in written.items():
        (engine.results / name).write_bytes(content)

    (engine.results / "counts/notes.txt").write_text("mine")
    del project.rows[1]
    # Without positions, a slice draws a warning from build-graph.
    project.rows[1][3] = ""
    project.write_sheet()
    engine.run(**project.options, method="instinct")
    assert "build-graph: warning: E11.5: it has no positions" in engine.printed
    (engine.results / "counts/notes.txt").unlink()
    assert digests(engine.results) == from_scratch(**project.options, method="instinct")
    assert not (engine.results / "gene-scores").exists()


def write_market(folder, seed):
    """A vendor's folder of 100 spots in two bands. Whatever the seed, each file has the same size."""
    spots, genes = range(100), range(40)
    (folder / "counts").mkdir(parents=True, exist_ok=True)
    count = lambda gene, spot: 1 + hash((gene, spot, seed)) % 2 + gene % 5 + 3 * ((gene < 20) == (spot < 50))  # noqa: E731
    lines = "".join(f"{gene + 1} {spot + 1} {count(gene, spot)}\n" for spot in spots for gene in genes)
    texts = {
        "counts/matrix.mtx": f"%%MatrixMarket matrix coordinate integer general\n40 100 4000\n{lines}",
        "counts/barcodes.tsv": "".join(f"S{spot}\n" for spot in spots),
        "counts/features.tsv": "".join(f"G{gene:02}\n" for gene in genes),
        "tissue_positions.csv": "barcode,x,y\n" + "".join(f"S{spot},{spot % 10},{spot // 10}\n" for spot in spots),
    }
    for name, text in texts.items():
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)


@pytest.mark.parametrize("kind", ENGINES)
def test_an_edit_that_an_engine_cannot_see_by_itself_is_followed(kind, tmp_path):
    """Inside a vendor's folder, beside a matrix, and in a model: each keeps its file's size."""
    sheet, reference = tmp_path / "samples.csv", Driver(tmp_path / "reference")
    rows = [["a", "a", ""], ["b", "b/counts/matrix.mtx", "b/tissue_positions.csv"]]
    write_rows(sheet, [["sample", "matrix", "positions"], *rows])
    for seed, name in enumerate("ab"):
        write_market(tmp_path / name, seed)
    models = []
    for seed in (0, 1):
        reference.run(input=sheet, domains=2, seed=seed)
        models.append((reference.results / "model.safetensors").read_bytes())
    model, engine = tmp_path / "model.safetensors", kind(tmp_path / "engine")
    # As under the profile for Slurm. The strict parser takes no second config file.
    (engine.folder / "nextflow.config").write_text("process.cache = 'lenient'\n")
    engine.environment["NXF_SYNTAX_PARSER"] = "v1"
    model.write_bytes(models[0])
    engine.run(input=sheet, model=model)

    write_market(tmp_path / "a", 2)
    barcodes = tmp_path / "b/counts/barcodes.tsv"
    barcodes.write_text("".join(reversed(barcodes.read_text().splitlines(keepends=True))))
    assert engine.run(input=sheet, model=model)["import-slice"] == 2
    assert digests(engine.results) == from_scratch(input=sheet, model=model)

    assert models[0] != models[1] and len(models[0]) == len(models[1])
    model.write_bytes(models[1])
    assert engine.run(input=sheet, model=model)["import-slice"] == 0
    assert digests(engine.results) == from_scratch(input=sheet, model=model)


def test_nextflow_follows_ext_args_and_snakemake_does_not_take_its_files_for_current(tmp_path):
    snakemake, nextflow = Snakemake(tmp_path / "snakemake"), Nextflow(tmp_path / "nextflow", parser="v1")
    snakemake.run(input=DEMO)
    own = digests(snakemake.results)
    nextflow.results.symlink_to(snakemake.results)
    nextflow.run(input=DEMO)

    extra = "process { withName: SLICEWEAVE_FIND_DOMAINS { ext.args = '--domains 2' } }\n"
    (nextflow.folder / "nextflow.config").write_text(extra)
    calls = nextflow.run(input=DEMO)
    assert (calls["train"], calls["find-domains"]) == (0, 1)
    assert digests(snakemake.results)["domains.parquet"] == from_scratch(input=DEMO, domains=2)["domains.parquet"]

    snakemake.run(input=DEMO)
    assert digests(snakemake.results) == own
    # Without its records, it would miss the changed setting.
    shutil.rmtree(snakemake.folder / ".snakemake")
    snakemake.run(input=DEMO, domains=3)
    assert digests(snakemake.results) == from_scratch(input=DEMO, domains=3)


def test_snakemake_with_a_file_as_its_target_neither_hides_a_failure_nor_keeps_a_stale_result(project, tmp_path):
    engine, target = Snakemake(tmp_path / "engine"), "results/domains.parquet"
    engine.run(target, **project.options)
    positions = project.folder / project.rows[1][3]
    whole = positions.read_bytes()
    positions.write_text("garbage\n")
    for _ in range(2):
        engine.failure(target, **project.options)
    positions.write_bytes(whole)

    shutil.rmtree(engine.results / "slices")
    engine.run(target, **project.options, domains=2)
    assert digests(engine.results)["domains.parquet"] == from_scratch(**project.options, domains=2)["domains.parquet"]
    assert not engine.run(target, **project.options, domains=2)

    # Its jobs for another folder share the logs and the benchmarks.
    notes = engine.results / "counts/E11.5.counts/.Rhistory"
    notes.write_text("mine")
    engine.run("other/peaks.parquet", **project.options, pathvars="{results: other}")
    for _ in range(2):
        assert ".Rhistory: no stage wrote" in engine.failure(
            target, "-R", "fragment_count", **project.options, domains=2
        )
    assert notes.read_text() == "mine"


def children(process):
    return [int(child) for own in Path(f"/proc/{process}/task").glob("*/children") for child in own.read_text().split()]


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except FileNotFoundError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_stages_end_with_the_driver(ending, project, tmp_path):
    project.settings.write_text("{method: instinct, train: {stage1-steps: 100000}}")
    engine = Driver(tmp_path / "engine")
    command = engine.command("--threads=1", "--verbose", **project.options)
    reset = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, cwd=engine.folder, stderr=subprocess.PIPE, text=True, preexec_fn=reset) as driver:
        next(line for line in driver.stderr if line.startswith("train: training on"))
        (training,) = children(driver.pid)
        driver.send_signal(ending)
    deadline = time.monotonic() + 5
    while is_alive(training) and time.monotonic() < deadline:
        time.sleep(0.02)
    has_outlived = is_alive(training)
    if has_outlived:
        os.kill(training, signal.SIGKILL)
    assert not has_outlived


@pytest.mark.parametrize("site", ["'--account=lab'", '{ "--account=${task.cpus > 0 ? "lab" : "none"}" }'])
def test_the_gpu_profile_adds_to_a_sites_cluster_options(site, tmp_path):
    engine = Nextflow(tmp_path, parser="v1")
    (engine.bin / "sbatch").symlink_to(shutil.which("false"))
    config = f"process {{\nclusterOptions = {site}\nwithName: SLICEWEAVE_TRAIN {{ executor = 'slurm' }}\n}}\n"
    (tmp_path / "site.config").write_text(config)
    engine.failure("-stub-run", "-profile", "gpu", "-c", "site.config", input=DEMO)
    jobs = [text for job in tmp_path.glob("work/*/*/.command.run") if "#SBATCH" in (text := job.read_text())]
    assert jobs and all("#SBATCH --account=lab --gres=gpu:1\n" in job for job in jobs)


ALONE = """
include { SLICEWEAVE_BUILD_GRAPH } from './build_graph'

workflow {
    SLICEWEAVE_BUILD_GRAPH(file(params.input), '')
    SLICEWEAVE_BUILD_GRAPH.out.graph.subscribe { graph -> graph.copyTo('graph.parquet') }
    channel.topic('versions').view { version -> version.join(' ') }
}
"""


def test_a_nextflow_module_works_when_copied_out_alone(demo_model, tmp_path):
    engine = Nextflow(tmp_path, pipeline=tmp_path / "main.nf")
    engine.pipeline.write_text(ALONE)
    shutil.copytree(ROOT / "workflows/nextflow/modules/build_graph", tmp_path / "build_graph")
    engine.run(input=demo_model.with_name("pca.parquet"))
    assert (tmp_path / "graph.parquet").read_bytes() == demo_model.with_name("graph.parquet").read_bytes()
    assert "SLICEWEAVE_BUILD_GRAPH sliceweave 0." in engine.printed
