"""The three ways to run the stages, behind one interface that records which binaries they call."""

import os
import shlex
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SNAKEFILE = ROOT / "workflows/snakemake/workflow/Snakefile"
BINARIES = sorted(source.stem for source in (ROOT / "src/bin").glob("*.rs"))
BUILT = Path(os.environ.get("SLICEWEAVE_BIN") or ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release")
TIME_LIMIT = 600

RECORDER = """#!/bin/bash
printf '%s\\t%s\\t%s\\t%s\\t%s\\n' {name} "${{SLURM_JOB_ID:-}}" \\
    "${{SLURM_CPUS_PER_TASK:-}}" "$(env -i nproc)" "$*" >> {record}
exec {real} "$@"
"""


@dataclass
class Call:
    binary: str
    slurm_job: str
    slurm_cpus: str
    usable_cpus: str
    arguments: str


def execute(command, **options):
    """Runs a command, and shows its output if it fails."""
    done = attempt(command, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def attempt(command, timeout=TIME_LIMIT, **options):
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=timeout, **options
    )


def as_list(value):
    return value if isinstance(value, list) else [value]


def as_text(value):
    """The workflows take several files with commas between them."""
    return ",".join(map(str, as_list(value)))


class Engine:
    """Runs in its own folder and writes `results` there. Without `binaries`, the path has none."""

    def __init__(self, folder, binaries=BUILT):
        self.folder = folder
        self.results = folder / "results"
        self.record = folder / "calls.tsv"
        self.bin = folder / "bin"
        self.bin.mkdir(parents=True)
        self.environment = os.environ | {"PATH": f"{self.bin}:{os.environ['PATH']}"}
        if binaries:
            self.add_recorders(binaries)

    def add_recorders(self, binaries):
        # `sliceweave run` calls the binaries that are beside its own.
        driver = shutil.copy(binaries / "sliceweave", self.bin / "driver")
        (self.bin / "train-network").symlink_to(binaries / "train-network")
        for name in BINARIES:
            real = driver if name == "sliceweave" else binaries / name
            script = RECORDER.format(name=name, record=shlex.quote(str(self.record)), real=shlex.quote(str(real)))
            (self.bin / name).write_text(script)
            (self.bin / name).chmod(0o755)

    def calls(self):
        lines = self.record.read_text().splitlines() if self.record.exists() else []
        return [Call(*line.split("\t")) for line in lines]

    def execute(self, command):
        """Returns how often each binary was called, and keeps what was printed."""
        self.record.unlink(missing_ok=True)
        self.printed = execute(command, cwd=self.folder, env=self.environment)
        return Counter(call.binary for call in self.calls())

    def run(self, *extra, **options):
        return self.execute(self.command(*extra, **options))

    def failure(self, *extra, **options):
        done = attempt(self.command(*extra, **options), cwd=self.folder, env=self.environment)
        assert done.returncode != 0, done.stdout
        return done.stdout

    def recover(self, **options):
        """What a user must do after a kill, before running again."""


class Driver(Engine):
    def command(self, *extra, **options):
        flags = [
            f"--{name.replace('settings', 'config').replace('_', '-')}={item}"
            for name, value in options.items()
            for item in as_list(value)
        ]
        return [self.bin / "driver", "apply" if "model" in options else "run", "--outdir=results", *flags, *extra]


class Nextflow(Engine):
    """v2 is the strict syntax. In 25.04 it forgets our profiles if there is a second config file."""

    def __init__(self, folder, binaries=BUILT, pipeline=ROOT, parser="v2"):
        super().__init__(folder, binaries)
        self.pipeline = pipeline
        self.environment |= {
            "NXF_ANSI_LOG": "false",
            "NXF_HOME": str(folder / "nextflow-home"),
            "NXF_OFFLINE": "true",
            "NXF_SYNTAX_PARSER": parser,
        }

    def command(self, *extra, **options):
        flags = [word for name, value in options.items() for word in (f"--{name}", as_text(value))]
        return ["nextflow", "run", self.pipeline, "-resume", "--outdir", "results", *flags, *extra]


class Snakemake(Engine):
    def __init__(self, folder, binaries=BUILT, snakefile=SNAKEFILE):
        super().__init__(folder, binaries)
        self.snakefile = snakefile

    def command(self, *extra, **options):
        config = [f"{name}={as_text(value)}" for name, value in options.items()]
        return ["snakemake", "-s", self.snakefile, *extra, "--config", *config]

    def recover(self, **options):
        self.run("--unlock", **options)


WORKFLOWS = [Nextflow, Snakemake]
ENGINES = [Driver, *WORKFLOWS]
