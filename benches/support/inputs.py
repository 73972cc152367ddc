"""The benchmarks' data sets. Each is made once, and kept in the cache."""

import shutil
import sys
from pathlib import Path

import anndata
import pandas as pd

from .programs import CACHE, REFERENCE, measure, stage

# The sets whose labels are regions, apart from the scenarios, which were designed for one of the methods.
REGIONS = [
    "dlpfc",
    "dlpfc-cropped",
    "merfish",
    "osmfish",
    "her2st-cohort",
    "her2st",
    "liver",
    "marrow-spots",
    "misar-like",
]
SCENARIOS = [f"scenario-{number}" for number in range(1, 11)]
DATA_SETS = [*REGIONS, *SCENARIOS, "seqfish", "marrow-cells"]
KEPT_LAYERS = {"151673": ["L1", "L2", "L3"], "151674": ["L3", "L4", "L5"], "151675": ["L5", "L6", "WM"]}


def misar_like(fragments: bool = True) -> Path:
    """Simulated counts on the MISAR-seq maps. With their fragments: 2.3 GB, and 8 minutes to make."""
    folder = CACHE / "misar-like-input"
    if not (folder / ("fragments.csv" if fragments else "samples.csv")).exists():
        script = REFERENCE / "baselines" / "make_misar_like.py"
        measure(sys.executable, script, folder, *(["--fragments"] if fragments else []))
    return folder


def dlpfc_cropped() -> Path:
    """Three of the four slices keep only three layers each, so that forcing slices to look alike does harm."""
    whole, folder = REFERENCE / "data" / "dlpfc", CACHE / "dlpfc-cropped-input"
    if not (folder / "samples.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for row in pd.read_csv(whole / "samples.csv", dtype=str).itertuples():
            spots = anndata.read_h5ad(whole / row.matrix)
            if row.sample in KEPT_LAYERS:
                spots = spots[spots.obs.label.isin(KEPT_LAYERS[row.sample])].copy()
            spots.write_h5ad(folder / row.matrix)
        shutil.copyfile(whole / "samples.csv", folder / "samples.csv")
    return folder


def matrix_sheet(name: str) -> Path:
    """The sheet of any data set but a scenario, whose matrices are too large to keep."""
    if name == "misar-like":
        return misar_like(fragments=False) / "samples.csv"
    return (dlpfc_cropped() if name == "dlpfc-cropped" else REFERENCE / "data" / name) / "samples.csv"


def simulated(name: str, **shape: object) -> Path:
    """The sheet of some simulated slices."""
    folder = CACHE / f"{name}-input"
    if not (folder / "samples.csv").exists():
        stage("simulate-slices", outdir=folder, **shape)
    return folder / "samples.csv"


def shallow_peaks(spots: int, slices: int = 8) -> Path:
    """100,000 peaks, of which a spot has about 500. A million spots take 4 GB, and 4 minutes to make."""
    return simulated(f"{slices}x{spots // slices}", spots=spots // slices, slices=slices, features=100_000, depth=510)


def quick_run(sheet: Path, outdir: Path, **flags: object) -> Path:
    """A run for its counts, components, graph and labels. INSTINCT, if it is asked for, takes no steps."""
    outdir.mkdir(parents=True, exist_ok=True)
    (outdir / "quick.yaml").write_text("train: {stage1-steps: 0, stage2-steps: 0}\n")
    stage("sliceweave", "run", input=sheet, outdir=outdir, config=outdir / "quick.yaml", **flags)
    (outdir / "integrated.h5ad").unlink()
    return outdir


def prepared(name: str, **flags: object) -> Path:
    """The folder with a data set's counts, pca.parquet, graph.parquet and labels.parquet."""
    folder = CACHE / "-".join([name, *map(str, flags.values())])
    if (folder / "metrics.parquet").exists():
        return folder
    if name in SCENARIOS:
        sheet = folder / "simulated" / "samples.csv"
        stage("simulate-slices", scenario=SCENARIOS.index(name) + 1, outdir=sheet.parent)
    else:
        sheet = matrix_sheet(name)
    quick_run(sheet, folder, **flags)
    for large in ("simulated", "slices"):
        shutil.rmtree(folder / large, ignore_errors=True)
    return folder


def true_labels(name: str) -> pd.DataFrame:
    """The sample, barcode and label of every labelled spot."""
    if name in SCENARIOS:
        spots = pd.read_parquet(prepared(name) / "labels.parquet")
    else:
        sheet = matrix_sheet(name)
        spots = pd.concat(
            anndata.read_h5ad(sheet.parent / row.matrix, backed="r").obs.assign(sample=row.sample)
            for row in pd.read_csv(sheet, dtype=str).itertuples()
        ).reset_index(names="barcode")
    return spots[["sample", "barcode", "label"]].dropna().astype(str)
