"""Reruns. The workflows take long to start, so slow/test_rare_cases.py has their turn at the two `check_` functions."""

import gzip
import os
import signal
import subprocess
import time
from collections import Counter

import pytest
from engines import ENGINES, TIME_LIMIT, Driver, Nextflow
from projects import FROM_DOMAINS, QUICK, digests, from_scratch


def rerun(engine, project):
    calls = engine.run(**project.options)
    assert digests(engine.results) == from_scratch(**project.options)
    return calls


def stages(calls):
    return set(calls) - {"sliceweave"}


@pytest.mark.parametrize("kind", ENGINES)
def test_an_edit_reruns_only_what_depends_on_it(kind, project, tmp_path):
    engine = kind(tmp_path / "engine")
    assert rerun(engine, project)["import-slice"] == 3
    assert {path.stem for path in (engine.results / "counts").iterdir()} == {"151673", "E11.5", "left lobe"}

    # The slice is imported again, with the same bytes.
    project.edit_a_label("positions")
    project.settings.write_text(QUICK + "domains: 2\n")
    assert stages(rerun(engine, project)) == FROM_DOMAINS | {"import-slice"}

    project.edit_a_label("labels")
    # The driver sees that the domains came out the same, and so redoes less.
    reading_labels = {"import-labels", "find-domains", "annotate", "export-model", "evaluate"}
    reading_labels |= {"export-h5ad", "write-report"}
    assert reading_labels <= stages(rerun(engine, project)) <= reading_labels | FROM_DOMAINS


def check_rarer_edits(kind, project, tmp_path):
    engine = kind(tmp_path / "engine")
    rerun(engine, project)
    # Nextflow checks the folder of results at every start.
    assert rerun(engine, project) == Counter(sliceweave=int(kind is Nextflow))

    project.settings.write_text(QUICK + "domains: 2\n")
    assert stages(rerun(engine, project)) == FROM_DOMAINS
    project.settings.write_text(QUICK)
    assert stages(rerun(engine, project)) <= FROM_DOMAINS

    project.edit_a_label("positions")
    assert stages(rerun(engine, project)) == {"import-slice"}

    project.design = {"condition": "aab"}
    project.write_sheet()
    assert {"train", "compare-conditions"} <= stages(rerun(engine, project))
    project.design["subject"] = "123"
    project.write_sheet()
    assert stages(rerun(engine, project)) == {"import-design", "compare-conditions", "export-h5ad", "write-report"}
    project.design = {}

    project.add_slice("""-Ann's "é", $HOME*[1]+""", 0)
    # A plain copy of a slice would be refused.
    copy = project.folder / "slice 3/the fragments"
    copy.write_bytes(b"".join(gzip.decompress(copy.read_bytes()).splitlines(keepends=True)[::3]))
    assert rerun(engine, project)["import-slice"] == 1

    project.rows.reverse()
    project.write_sheet()
    calls = rerun(engine, project)
    assert (calls["import-slice"], calls["tfidf-pca"]) == (0, 1)


def check_a_kill_during_training(kind, project, tmp_path):
    # weave would finish before the kill.
    project.settings.write_text("method: instinct\n")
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


def test_the_driver_follows_rarer_edits(project, tmp_path):
    check_rarer_edits(Driver, project, tmp_path)


def test_the_driver_resumes_to_the_same_bytes_after_a_kill(project, tmp_path):
    check_a_kill_during_training(Driver, project, tmp_path)
