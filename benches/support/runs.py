"""A whole run of the driver, stage by stage."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pandas as pd

from .programs import timed_stage
from .tables import pooled_scores


@dataclass
class Run:
    seconds: float
    # A row per stage: the seconds of all its tasks, the most gigabytes of any, and its own estimate of those.
    stages: pd.DataFrame
    ari: float

    def seconds_to_domains(self) -> float:
        """It includes all of the driver's own work."""
        return float(self.seconds - self.stages.seconds.loc["annotate":].sum())


def whole_run(sheet: Path, outdir: Path, **flags: object) -> Run:
    # Under a limit that nothing meets, every stage states its estimate, and runs alone.
    with patch.dict(os.environ, SLURM_MEM_PER_NODE="1"):
        usage = timed_stage("sliceweave", "run", input=sheet, outdir=outdir, **flags)
    tasks = pd.read_csv(outdir / "timings.tsv", sep="\t").rename(columns={"gb": "peak"})
    tasks["stage"] = tasks.pop("task").str.split().str[0]
    estimates = pd.DataFrame(re.findall(r"(\S+): warning: it needs about (\S+) GB", usage.output))
    by_stage = tasks.set_index("stage").astype(float).groupby("stage", sort=False)
    stages = by_stage.agg({"seconds": "sum", "peak": "max"})
    stages["estimate"] = estimates.set_index(0)[1].astype(float).groupby(0).max()
    return Run(usage.seconds, stages, pooled_scores(outdir / "metrics.parquet").ari.item())
