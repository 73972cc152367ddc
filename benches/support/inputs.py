"""The benchmarks' data sets. Each is made once, and kept in the cache."""

import shutil
import sys
from pathlib import Path

from .programs import CACHE, REFERENCE, measure, stage

PUBLIC = ["dlpfc", "her2st", "seqfish", "marrow-cells", "marrow-spots"]
SCENARIOS = [f"scenario-{number}" for number in range(1, 11)]
DATA_SETS = [*PUBLIC, "misar-like", *SCENARIOS]


def misar_like() -> Path:
    """Simulated counts and fragments on the MISAR-seq maps: 2.3 GB, and 8 minutes to make."""
    folder = CACHE / "misar-like-input"
    if not (folder / "fragments.csv").exists():
        measure(sys.executable, REFERENCE / "baselines" / "make_misar_like.py", folder, "--fragments")
    return folder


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
        source = folder / "simulated"
        stage("simulate-slices", scenario=SCENARIOS.index(name) + 1, outdir=source)
    else:
        source = misar_like() if name == "misar-like" else REFERENCE / "data" / name
    quick_run(source / "samples.csv", folder, **flags)
    for large in ("simulated", "slices"):
        shutil.rmtree(folder / large, ignore_errors=True)
    return folder
