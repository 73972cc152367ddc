"""Both engines on a one-node Slurm that listens on the loopback address alone. Needs root."""

import os
import re
import signal
import tempfile
import time
from pathlib import Path

import pytest
from engines import SNAKEFILE, Nextflow, Snakemake, attempt, execute
from projects import digests, from_scratch

# The srun inside a Snakemake job loses SLURM_CONF, so the file must be in its usual place.
SLURM_CONF = Path("/etc/slurm/slurm.conf")
CLUSTER = """
ClusterName=test
SlurmctldHost=localhost
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={state}/munge.sock
StateSaveLocation={state}
SlurmdSpoolDir={state}/spool
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost CPUs=2 CoresPerSocket=2 RealMemory=64000
PartitionName=test Nodes=localhost Default=YES
"""
SINGLE_THREADED = {"import-design", "import-labels", "build-graph", "enrich-terms"}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    assert not SLURM_CONF.exists(), "this machine has a Slurm of its own; run these tests on one without"
    with tempfile.TemporaryDirectory() as state:
        os.chmod(state, 0o755)
        SLURM_CONF.write_text(CLUSTER.format(state=state))
        try:
            execute(["mungekey", "--create", f"--keyfile={state}/munge.key"])
            files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "log-file": "log", "seed-file": "seed"}
            execute(["munged", *(f"--{flag}={state}/munge.{ending}" for flag, ending in files.items())])
            execute(["slurmctld"])
            execute(["slurmd", "-N", "localhost"])
            deadline = time.monotonic() + 30
            while "idle\n" not in attempt(["sinfo", "--noheader", "--format=%T"]).stdout:
                assert time.monotonic() < deadline, "the node did not come up"
                time.sleep(0.5)
            yield
        finally:
            for daemon in Path(state).glob("*.pid"):
                os.kill(int(daemon.read_text()), signal.SIGTERM)
            SLURM_CONF.unlink()
            time.sleep(2)


def check_jobs(engine, project):
    assert digests(engine.results) == from_scratch(**project.options)
    for call in engine.calls():
        if call.binary != "sliceweave":
            given = "1" if call.binary in SINGLE_THREADED else "2"
            threads = re.search(r"--threads[= ](\d+)", call.arguments)[1]
            assert call.slurm_job, call
            # For one CPU, Nextflow relies on Slurm's default.
            assert (threads, call.slurm_cpus or "1", call.usable_cpus) == (given, given, given), call


def test_nextflow_gives_each_stage_its_threads(project, tmp_path):
    site = tmp_path / "site.config"
    site.write_text("process.resourceLimits = [cpus: 2]\nexecutor.pollInterval = '500ms'\n")
    engine = Nextflow(tmp_path / "engine", parser="v1")
    engine.run("-profile", "slurm", "-c", site, **project.options)
    check_jobs(engine, project)

    # This cluster has no GPU to give, so it refuses the one job that asks.
    assert "Invalid generic resource" in engine.failure("-profile", "slurm,gpu", "-c", site, **project.options)
    (asking,) = (job for job in engine.folder.glob("work/*/*/.command.run") if "--gres=gpu:1" in job.read_text())
    assert "SLICEWEAVE_TRAIN" in asking.read_text()


def test_snakemake_gives_each_stage_its_threads(project, tmp_path):
    engine = Snakemake(tmp_path / "engine")
    engine.run(
        f"--workflow-profile={SNAKEFILE.parent}/profiles/slurm",
        "--max-threads=2",
        "--slurm-init-seconds-before-status-checks=2",
        "--seconds-between-status-checks=1",
        **project.options,
    )
    check_jobs(engine, project)
