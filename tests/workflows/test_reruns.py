import os
import re
import signal
import subprocess
import time

import pytest
from engines import ENGINES, TIME_LIMIT, Nextflow, Snakemake, execute
from projects import FROM_DOMAINS, QUICK, digests, from_scratch


@pytest.mark.parametrize("kind", ENGINES)
def test_an_edit_reruns_only_what_depends_on_it(kind, project, tmp_path):
    engine = kind(tmp_path / "engine")

    def run():
        calls = engine.run(**project.options)
        assert digests(engine.results) == from_scratch(**project.options)
        return calls

    def stages(calls):
        return set(calls) - {"sliceweave"}

    assert run()["import-slice"] == 3
    assert {path.stem for path in (engine.results / "counts").iterdir()} == {"151673", "E11.5", "left lobe"}
    assert not run()

    project.settings.write_text(QUICK + "domains: 2\n")
    assert stages(run()) == FROM_DOMAINS
    project.settings.write_text(QUICK)
    assert stages(run()) <= FROM_DOMAINS

    project.edit_a_label("labels")
    # The driver sees that the domains came out the same, and so redoes less.
    reading_labels = {"import-labels", "find-domains", "annotate", "evaluate", "export-h5ad", "write-report"}
    assert reading_labels <= stages(run()) <= reading_labels | FROM_DOMAINS

    project.edit_a_label("positions")
    assert stages(run()) == {"import-slice"}

    project.add_slice("""-Ann's "é", $HOME*[1]+""", 0)
    assert run()["import-slice"] == 1

    project.rows.reverse()
    project.write_sheet()
    calls = run()
    assert (calls["import-slice"], calls["tfidf-pca"]) == (0, 1)


@pytest.mark.parametrize("kind", ENGINES)
def test_a_run_killed_during_training_resumes_to_the_same_bytes(kind, project, tmp_path):
    project.settings.write_text("")
    engine = kind(tmp_path / "engine")
    command = engine.command(**project.options)
    with subprocess.Popen(command, cwd=engine.folder, env=engine.environment, start_new_session=True) as running:
        deadline = time.monotonic() + TIME_LIMIT
        try:
            while not any(call.binary == "train" for call in engine.calls()):
                assert running.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            time.sleep(0.5)
        finally:
            os.killpg(running.pid, signal.SIGKILL)
    assert not list(engine.folder.rglob("embedding.parquet"))

    engine.recover(**project.options)
    calls = engine.run(**project.options)
    assert (calls["fragment-count"], calls["train"]) == (0, 1)
    assert digests(engine.results) == from_scratch(**project.options)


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
    first = 2000 + 16 * (engine.results / "pca.parquet").stat().st_size // 1_000_000
    assert [int(amount) // unit for amount in re.findall(pattern, output)] == [first, 2 * first]
