"""Where things are, and how to run and time a program."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BINARIES = Path(os.environ.get("SLICEWEAVE_BIN", Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"))
# Public data sets and the baseline programs, which are not ours to distribute.
REFERENCE = Path(os.environ.get("SLICEWEAVE_REFERENCE", ROOT.parent / "shared"))
CACHE = Path(os.environ.get("SLICEWEAVE_CACHE", Path.home() / ".cache" / "sliceweave-benches"))
THREADS = 2


@dataclass
class Usage:
    seconds: float
    gigabytes: float
    output: str


def measure(*command: object, threads: int = THREADS) -> Usage:
    """Runs a program to its end, with the usual thread pools limited. A failure raises."""
    limits = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    with tempfile.NamedTemporaryFile("r") as peak:
        # A child of this process would inherit its peak memory; a child of GNU time starts from nothing.
        timed = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *map(str, command)]
        started = time.perf_counter()
        done = subprocess.run(timed, env=os.environ | limits, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        return Usage(seconds, int(peak.read()) * 1024 / 1e9, done.stdout + done.stderr)


def arguments(name: str, *operands: object, **flags: object) -> list[str]:
    """A call of one of our binaries. A flag's underscores become dashes, and a list repeats the flag."""
    listed = {key.replace("_", "-"): value if isinstance(value, list) else [value] for key, value in flags.items()}
    options = [f"--{key}={value}" for key, values in listed.items() for value in values]
    return [str(BINARIES / name), *map(str, operands), *options]


def stage(name: str, *operands: object, **flags: object) -> str:
    """Runs one of our binaries, and returns what it printed. A failure raises."""
    done = subprocess.run(arguments(name, *operands, **flags), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{name} failed:\n{done.stderr}")
    return done.stdout + done.stderr


def timed_stage(name: str, *operands: object, **flags: object) -> Usage:
    return measure(*arguments(name, *operands, threads=THREADS, **flags))


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)


def run_benchmarks(description: str | None, benchmarks: Mapping[str, Callable[[Path], Any]]) -> list[Any]:
    """Runs those that --only names, each in a scratch folder. Returns the results that are not empty."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    results = []
    for name in parser.parse_args().only:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(benchmarks[name](Path(scratch)))
    return list(filter(None, results))
