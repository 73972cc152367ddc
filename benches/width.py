"""Inputs of other shapes, the three engines, and the machine's limits. Prints those tables of docs/performance.md."""

import gzip
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import anndata
import numpy as np
import pandas as pd
import pyarrow.parquet
from support.inputs import misar_like, shallow_peaks, simulated
from support.programs import (
    BINARIES,
    REFERENCE,
    ROOT,
    THREADS,
    measure,
    print_table,
    run_benchmarks,
    stage,
    timed_stage,
)
from support.runs import whole_run
from support.tables import count_folders

INFLATE = 'bgzip -dc -@ 2 "$0" > /dev/null'


def rewritten(sheet: Path, folder: Path, change: Callable[[int, anndata.AnnData], anndata.AnnData]) -> Path:
    folder.mkdir()
    for number, name in enumerate(pd.read_csv(sheet).matrix):
        change(number, anndata.read_h5ad(sheet.parent / name)).write_h5ad(folder / name)
    return Path(shutil.copy(sheet, folder))


def shapes(scratch: Path) -> None:
    def made(name: str, **shape: object) -> Path:
        return simulated(name, cells=2000, references="false", **shape)

    def dense(_: int, data: anndata.AnnData) -> anndata.AnnData:
        return anndata.AnnData(data.X.toarray(), data.obs, data.var, obsm=dict(data.obsm))

    def cropped(number: int, data: anndata.AnnData) -> anndata.AnnData:
        step = [1, 3, 7, 17][number]
        return data[(data.obsm["spatial"] % step == 0).all(axis=1)].copy()

    genes = {"modality": "genes", "features": 20_000, "slices": 4}
    sheets = {
        "Deep: 100,000 counts a spot": made("deep", spots=1500, slices=3, features=100_000, depth=100_000),
        "Shallow: 50 counts a spot": made("shallow", spots=25_000, depth=50, **genes),
        "600,000 peaks": made("wide", spots=2500, slices=4, features=600_000, depth=10_000),
        "Dense h5ad, 20,000 genes": rewritten(made("genes", spots=2500, depth=3000, **genes), scratch / "dense", dense),
        "Slices of 100,000 to 350 spots": rewritten(
            made("bins", spots=100_000, depth=200, **genes), scratch / "unequal", cropped
        ),
    }
    rows = []
    for name, sheet in sheets.items():
        run, folders = whole_run(sheet, scratch / "run"), count_folders(scratch / "run")
        tables = [pyarrow.parquet.read_table(own / "spots.parquet", columns=["count"])["count"] for own in folders]
        spots, entries = sum(map(len, tables)), sum(len(own.combine_chunks().values) for own in tables)
        slowest = f"`{run.stages.seconds.idxmax()}`, {run.stages.seconds.max():.1f} s"
        times = [f"{run.seconds_to_domains():.1f} s", f"{run.seconds:.1f} s", slowest]
        rows.append(
            [name, f"{spots:,}", f"{entries / 1e6:.0f} M", *times, f"{run.stages.peak.max():.2f} GB", f"{run.ari:.3f}"]
        )
        print(name, run.stages.round(2).T.to_string(), sep="\n", flush=True)
        shutil.rmtree(scratch / "run")
    print_table(["Input", "Spots", "Non-zeros", "To domains", "To the report", "Slowest", "Peak", "ARI"], rows)


def fragments(scratch: Path) -> None:
    """The smallest MISAR-like slice, saved in other ways. Each way must give the same counts."""
    source, peaks = misar_like() / "E11_0-S1.fragments.tsv.gz", misar_like() / "E11_0-S1.peaks.bed"
    stage("import-slice", sample="s", positions=misar_like() / "E11_0-S1.positions.csv", output=scratch / "s.slice")
    pd.read_parquet(scratch / "s.slice" / "spots.parquet").barcode.to_csv(scratch / "cells", header=False, index=False)
    plain = scratch / "plain.tsv"
    with gzip.open(source) as packed, plain.open("wb") as out:
        shutil.copyfileobj(packed, out)
    measure("sh", "-c", 'gzip -1 -c "$0" > "$0.gz"; shuf "$0" | bgzip -l 1 -@ 2 > "$0.shuffled.gz"', plain)
    files = {
        "BGZF": source,
        "Plain gzip": f"{plain}.gz",
        "BGZF, in random order": f"{plain}.shuffled.gz",
        "Text": plain,
    }
    rows, counts = [], []
    for name, file in files.items():
        ours = timed_stage(
            "fragment-count", peaks=peaks, slice=scratch / "s.slice", fragments=file, output=scratch / "c"
        )
        counts.append(pyarrow.parquet.read_table(scratch / "c" / "spots.parquet"))
        cells = [name, f"{ours.seconds:.1f} s", "", "", ""]
        if file != plain:
            cells[4] = f"{measure('sh', '-c', INFLATE, file).seconds:.1f} s"
        # fragtk refuses fragments that are not sorted.
        if name in ("BGZF", "Plain gzip"):
            flags = ["-f", file, "-b", peaks, "-c", scratch / "cells", "-o", scratch / "p", "-t", THREADS]
            seconds = measure("fragtk", "matrix", "--pic", *flags).seconds
            cells[2:4] = f"{seconds:.1f} s", f"{seconds / ours.seconds:.1f}x"
        rows.append(cells)
    assert all(own.equals(counts[0]) for own in counts)
    print_table(["41 M fragments", "`fragment-count`", "fragtk", "Ratio", "`bgzip -d` alone"], rows)


def engines(scratch: Path) -> None:
    sheets = {
        "The demo": ROOT / "test-data" / "demo" / "samples.csv",
        "DLPFC": REFERENCE / "data" / "dlpfc" / "samples.csv",
        "100,000 spots": shallow_peaks(100_000),
    }
    snakefile, rows = ROOT / "workflows" / "snakemake" / "workflow" / "Snakefile", []
    for name, sheet in sheets.items():
        calls: list[list[object]] = [
            ["sliceweave", "run", "--input", sheet, "--outdir", "results", "--threads", THREADS],
            ["nextflow", "run", ROOT, "--input", sheet, "--outdir", "results"],
            ["snakemake", "--cores", THREADS, "-s", snakefile, "--config", f"input={sheet}"],
        ]
        rows.append([name])
        for call in calls:
            (scratch / "run").mkdir()
            with patch.dict(os.environ, PATH=f"{BINARIES}:{os.environ['PATH']}"):
                rows[-1].append(f"{measure('env', '-C', scratch / 'run', *call).seconds:.1f} s")
            shutil.rmtree(scratch / "run")
    print_table(["Input", "`sliceweave run`", "Nextflow", "Snakemake"], rows)


def least_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def limits(scratch: Path) -> None:
    """The exact neighbour search is a matrix product, and the export a copy to disk."""
    random = np.random.default_rng(0)
    points = random.standard_normal((40_000, 100), dtype=np.float32)
    best = 2 * 4000**2 * 100 / least_seconds(lambda: points[:4000] @ points[4000:8000].T)
    spots = pd.DataFrame({"sample": "s", "barcode": np.arange(len(points)).astype(str), "group": "g"})
    spots.assign(embedding=list(points)).to_parquet(scratch / "e.parquet")
    ours = timed_stage(
        "trace-lineage", input=scratch / "e.parquet", groups=scratch / "e.parquet", output=scratch / "l.parquet"
    )
    reached = 2 * len(points) ** 2 * 100 / ours.seconds
    print(f"Exact neighbours: {reached / 1e9:.0f} GFLOP/s; NumPy's bare product of that width: {best / 1e9:.0f}")

    stage("sliceweave", "run", input=shallow_peaks(100_000), outdir=scratch)
    output = scratch / "integrated.h5ad"
    ours = timed_stage("export-h5ad", *count_folders(scratch), input=scratch / "embedding.parquet", output=output)
    copying = measure("dd", f"if={output}", f"of={scratch / 'copy'}", "bs=4M", "conv=fsync")
    source: np.ndarray = np.ones(1 << 27, np.float32)
    target = source.copy()
    bandwidth = 2 * source.nbytes / least_seconds(lambda: np.copyto(target, source))
    print(f"export-h5ad: {ours.seconds:.2f} s; copying its file: {copying.seconds:.2f} s")
    print(f"Memory is copied at {bandwidth / 1e9:.0f} GB/s, counting reading and writing")


if __name__ == "__main__":
    run_benchmarks(__doc__, {work.__name__: work for work in (shapes, fragments, engines, limits)})
