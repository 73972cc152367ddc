"""A million spots, a hundred slices, and what sampling costs in accuracy. Prints those tables of docs/performance.md.

It needs no public data, but about 15 GB of disk.
"""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from support.inputs import shallow_peaks, simulated
from support.programs import ROOT, print_table, run_benchmarks, stage, timed_stage
from support.runs import Run, whole_run
from support.tables import count_folders


def summarise(name: str, run: Run) -> None:
    print(
        f"{name}: domains in {run.seconds_to_domains():.0f} s, the report in {run.seconds:.0f} s, "
        f"at most {run.stages.peak.max():.2f} GB, ARI {run.ari:.4f}",
        flush=True,
    )
    shares = (run.stages.estimate / run.stages.peak)[run.stages.peak > 0.3]
    assert len(shares) and shares.between(0.6, 2.5).all(), f"an estimate of memory is far off:\n{run.stages}"


def million(scratch: Path) -> None:
    runs = []
    for spots in (100_000, 1_000_000):
        runs.append(whole_run(shallow_peaks(spots), scratch / "run"))
        shutil.rmtree(scratch / "run")
    small, large = (run.stages for run in runs)
    rows = [
        [
            f"`{name}`",
            f"{small.seconds[name]:.2f} s",
            f"{own.seconds:.1f} s",
            f"{own.seconds / small.seconds[name]:.1f}",
        ]
        + [f"{own.peak:.2f} GB", f"{own.estimate:.2f} GB"]
        for name, own in large.iterrows()
    ]
    print_table(["Stage", "100,000 spots", "1,000,000 spots", "Ratio", "Peak", "Its estimate"], rows)
    summarise("100,000 spots", runs[0])
    summarise("1,000,000 spots", runs[1])
    assert runs[1].ari >= runs[0].ari and large.peak.max() < 8


def many_slices(scratch: Path) -> None:
    run = whole_run(shallow_peaks(250_000, slices=100), scratch)
    print(run.stages.round(2).to_string())
    summarise("100 slices of 2,500 spots", run)


def ari(run: Path, embedding: Path, **flags: object) -> float:
    domains = embedding.with_name("found.parquet")
    stage("find-domains", input=embedding, graph=run / "graph.parquet", domains=5, output=domains, **flags)
    return float(adjusted_rand_score(pd.read_parquet(run / "labels.parquet").label, pd.read_parquet(domains).domain))


def compare(work: str, score: Callable[..., float], exact: dict[str, object], seeds: int = 1) -> None:
    sampled, whole = (np.mean([score(seed=seed, **flags) for seed in range(seeds)]) for flags in ({}, exact))
    print(f"{work}: ARI {sampled:.4f} sampled, {whole:.4f} exact", flush=True)
    assert sampled > whole - 0.02


def sampled_pca(scratch: Path) -> None:
    """The hardest of the five-type scenarios, so that the ARI has room to fall."""
    sheet = simulated("hard-large", scenario=3, spots=100_000, slices=4, features=20_000, depth=150, references="false")
    stage("sliceweave", "run", input=sheet, outdir=scratch)

    def score(**flags: object) -> float:
        stage("tfidf-pca", *count_folders(scratch), output=scratch / "p.parquet", **flags)
        stage("train", input=scratch / "p.parquet", graph=scratch / "graph.parquet", output=scratch / "e.parquet")
        return ari(scratch, scratch / "e.parquet")

    compare("weave on 400,000 spots, PCA on a third", score, {"fit_spots": 0})


def sampled_training(scratch: Path) -> None:
    sheet = simulated("hard-medium", scenario=3, spots=6000, slices=8, features=5000, depth=500, references="false")
    stage("sliceweave", "run", input=sheet, outdir=scratch)
    for clustering in ("leiden", "ward"):

        def clustered(clustering: str = clustering, **flags: object) -> float:
            return ari(scratch, scratch / "embedding.parquet", clustering=clustering, **flags)

        compare(f"{clustering} on 48,000 spots", clustered, {"exact_up_to": 0})

    def score(**flags: object) -> float:
        files = {"input": scratch / "pca.parquet", "graph": scratch / "graph.parquet", "output": scratch / "e.parquet"}
        print(f"  {timed_stage('train', method='instinct', device='cpu', **files, **flags).seconds:.0f} s with {flags}")
        print(f"  ARI {ari(scratch, scratch / 'e.parquet'):.4f} with the spatial prior", flush=True)
        return ari(scratch, scratch / "e.parquet", spatial_prior=0)

    compare(
        "INSTINCT on 48,000 spots, a third in each step, by the plain mixture", score, {"spots_per_step": 0}, seeds=3
    )


def demo(scratch: Path) -> None:
    data = ROOT / "test-data" / "demo"
    files = {"gtf": "genes.gtf", "genome": "genome.fa.gz", "motifs": "motifs.jaspar"}
    files |= {"gene_sets": "gene-sets.gmt", "bim": "snps.bim"}
    run = whole_run(data / "samples.csv", scratch, **{flag: data / name for flag, name in files.items()})
    print(f"The demo, with every stage: {run.seconds:.1f} s")


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "demo": demo,
    "million": million,
    "many-slices": many_slices,
    "sampled-pca": sampled_pca,
    "sampled-training": sampled_training,
}


if __name__ == "__main__":
    run_benchmarks(__doc__, BENCHMARKS)
