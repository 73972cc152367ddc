"""The default method: its domains, their number, rare domains, saved models and its cost.

Prints the figures of docs/weave.md. The comparison with other methods is in accuracy.py.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from support.inputs import REGIONS, matrix_sheet, misar_like, prepared
from support.programs import print_table, run_benchmarks, stage, timed_stage
from support.tables import count_folders, pooled_scores

SEEDS = range(5)
MAIN_SETS = ["dlpfc", "marrow-spots", "misar-like"]


def embed(name: str, scratch: Path, **flags: object) -> Path:
    run, embedding = prepared(name), scratch / "embedding.parquet"
    stage("train", graph=run / "graph.parquet", output=embedding, **{"input": run / "pca.parquet"} | flags)
    return embedding


def domains_of(name: str, embedding: Path, **flags: object) -> pd.DataFrame:
    """With each spot's label beside its domain."""
    run, output = prepared(name), embedding.with_name("domains.parquet")
    stage("find-domains", input=embedding, graph=run / "graph.parquet", output=output, **flags)
    return pd.read_parquet(output).assign(label=pd.read_parquet(run / "labels.parquet").label)


def true_number(name: str) -> int:
    return int(pd.read_parquet(prepared(name) / "labels.parquet").label.nunique())


def ari(spots: pd.DataFrame) -> float:
    labelled = spots.dropna(subset="label")
    return float(adjusted_rand_score(labelled.label, labelled.domain.fillna(-1)))


def error_auc(spots: pd.DataFrame) -> float:
    """How well the confidence tells the spots whose domain's commonest label is their own."""
    labelled = spots.dropna(subset="label")
    commonest = labelled.groupby("domain").label.transform(lambda labels: labels.mode()[0])
    return float(roc_auc_score(labelled.label == commonest, labelled.confidence))


def domains(scratch: Path) -> None:
    rows = []
    for name in REGIONS:
        given, chosen = [], []
        for seed in SEEDS:
            embedding = embed(name, scratch, seed=seed)
            given.append(domains_of(name, embedding, domains=true_number(name), seed=seed))
            chosen.append(domains_of(name, embedding, seed=seed))
        scores, numbers = [ari(own) for own in given], ", ".join(str(own.domain.nunique()) for own in chosen)
        figures = [np.mean(scores), np.std(scores, ddof=1), np.mean([ari(own) for own in chosen]), error_auc(given[0])]
        rows.append([name, *(f"{figure:.3f}" for figure in figures), f"{numbers} ({true_number(name)})"])
    print_table(["Set", "ARI", "Its SD", "ARI, number chosen", "Confidence's AUC", "Numbers chosen (true)"], rows)


def steps(scratch: Path) -> None:
    """Each row leaves out one step that a flag or an input can switch off."""
    changes: dict[str, tuple[dict[str, object], dict[str, object]]] = {
        "Standardised genes": ({"input": scratch / "plain.parquet"}, {}),
        "Depth": ({"input": scratch / "no-depth.parquet"}, {}),
        "The measured reach (2 in its place)": ({"reach": 2}, {}),
        "The measured prior (20 in its place)": ({}, {"spatial_prior": 20}),
        "The prior": ({}, {"spatial_prior": 0}),
    }
    scores: dict[str, list[float]] = {change: [] for change in changes}
    for name in REGIONS:
        pd.read_parquet(prepared(name) / "pca.parquet").drop(columns="depth").to_parquet(scratch / "no-depth.parquet")
        stage("tfidf-pca", *count_folders(prepared(name)), standardise="false", output=scratch / "plain.parquet")
        for change, (training, clustering) in changes.items():
            found = []
            for seed in SEEDS:
                embedding = embed(name, scratch, seed=seed, **training)
                found.append(ari(domains_of(name, embedding, domains=true_number(name), seed=seed, **clustering)))
            scores[change].append(float(np.mean(found)))
    rows = [[change, *(f"{score:.3f}" for score in [*own, np.mean(own)])] for change, own in scores.items()]
    print_table(["Left out", *REGIONS, "Mean"], rows)


def mixing(scratch: Path) -> None:
    for name in MAIN_SETS:
        scores = []
        for flags in ({}, {"preset": "paper"}):
            stage("evaluate", input=embed(name, scratch, **flags), groups="mixing", output=scratch / "m.parquet")
            scores.append(pooled_scores(scratch / "m.parquet").ilisi.item())
        print(f"{name}: iLISI {scores[0]:.3f} against the paper preset's {scores[1]:.3f}", flush=True)


def rare(scratch: Path) -> None:
    """Judged at the level that shows the domain best."""
    for name in ("scenario-5", "scenario-6"):
        found = []
        for seed in SEEDS:
            flags = {"domains": true_number(name), "seed": seed, "levels": scratch / "levels.parquet"}
            spots = domains_of(name, embed(name, scratch, seed=seed), **flags)
            sizes = pd.crosstab(spots["sample"], spots.label)
            label = (sizes == 0).any().idxmax()
            truth, by_level = spots.label == label, []
            for level, clusters in pd.read_parquet(scratch / "levels.parquet").filter(regex=r"^k\d").items():
                own = clusters == clusters[truth].mode()[0]
                share = own.groupby(spots["sample"]).mean()[sizes[label] == 0].max()
                by_level.append((2 * (own & truth).sum() / (own.sum() + truth.sum()), level, share))
            found.append(max(by_level, key=lambda own: own[0]))
        scores, levels, shares = zip(*found, strict=True)
        print(f"{name}: F1 {min(scores):.3f} or more at {levels}; at most {max(shares):.2%} of a slice that lacks it")


def sheet_of(name: str) -> pd.DataFrame:
    folder = matrix_sheet(name).parent
    sheet = pd.read_csv(folder / "samples.csv", dtype=str)
    return sheet.assign(matrix=[folder.resolve() / file for file in sheet.matrix])


def run(command: str, sheet: pd.DataFrame, outdir: Path, **flags: object) -> tuple[pd.DataFrame, float]:
    sheet.to_csv(outdir.with_suffix(".csv"), index=False)
    seconds = timed_stage("sliceweave", command, input=outdir.with_suffix(".csv"), outdir=outdir, **flags).seconds
    labels = pd.read_parquet(outdir / "labels.parquet").label
    return pd.read_parquet(outdir / "domains.parquet").assign(label=labels), seconds


def held_out(scratch: Path) -> None:
    rows = []
    for name in MAIN_SETS:
        sheet = sheet_of(name)
        joint, whole = run("run", sheet, scratch / name)
        for sample in sheet["sample"]:
            run("run", sheet[sheet["sample"] != sample], scratch / "reference")
            model = scratch / "reference" / "model.safetensors"
            placed, seconds = run("apply", sheet[sheet["sample"] == sample], scratch / sample, model=model)
            scores = [f"{ari(own):.3f}" for own in (joint[joint["sample"] == sample], placed)]
            rows.append([f"{name}, {sample}", *scores, f"{placed.novel.mean():.1%}", f"{seconds / whole:.2f}"])
    print_table(["Held out", "ARI, joint", "ARI, applied", "Novel", "Share of the joint run's time"], rows)


def cost(scratch: Path) -> None:
    for name in MAIN_SETS:
        own = run("run", sheet_of(name), scratch / f"{name}-default")[1]
        paper = run("run", sheet_of(name), scratch / f"{name}-paper", preset="paper")[1]
        print(f"{name}: a whole run takes {own:.1f} s, against {paper:.1f} s with the paper preset", flush=True)


def tiles(scratch: Path) -> None:
    sheet = pd.read_csv(misar_like() / "fragments.csv", dtype=str)
    sheet = sheet.assign(
        **{name: [misar_like() / file for file in sheet[name]] for name in sheet.columns.drop("sample")}
    )
    for name, own in (("peaks", sheet), ("tiles", sheet.drop(columns="peaks"))):
        spots, seconds = run("run", own, scratch / name)
        print(f"misar-like fragments on {name}: ARI {ari(spots):.3f}, {seconds:.0f} s", flush=True)


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "domains": domains,
    "steps": steps,
    "mixing": mixing,
    "rare": rare,
    "held-out": held_out,
    "cost": cost,
    "tiles": tiles,
}


if __name__ == "__main__":
    run_benchmarks(__doc__, BENCHMARKS)
