"""The size of report.html and the time that headless Chromium takes to draw it, on simulated spots.

Every input that adds bytes per spot is given. Fails if the report is over 25 MB or takes over 3 s.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scipy.sparse
from playwright.sync_api import Page, sync_playwright
from support.programs import print_table, stage, timed_stage
from support.tables import write_embedding

SLICES, DOMAINS, GENES, REPEATS = 4, 12, 36, 3
MOST_MEGABYTES, MOST_SECONDS = 25, 3
# The second callback comes after the browser has painted a frame.
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def simulated_spots(count: int, random: np.random.Generator) -> pd.DataFrame:
    """Square grids, with the domains as rings around a corner."""
    per_slice = count // SLICES
    side, places = int(np.ceil(per_slice**0.5)), np.tile(np.arange(per_slice), SLICES)
    x, y = (places % side).astype(float), (places // side).astype(float)
    rings = np.hypot(x, y) / side * DOMAINS / 1.3 + random.normal(0, 0.15, len(places))
    samples: np.ndarray = np.repeat([f"slice{number}" for number in range(SLICES)], per_slice)
    domains = rings.clip(0, DOMAINS - 1).astype(int)
    return pd.DataFrame({"sample": samples, "barcode": places.astype(str), "x": x, "y": y, "domain": domains})


def count_folder(spots: pd.DataFrame, folder: Path, random: np.random.Generator) -> Path:
    """One slice's counts, in which each domain has markers."""
    name, matrix = spots["sample"].iloc[0], folder / "slice.h5ad"
    rates = 0.3 + 3 * (spots.domain.to_numpy()[:, None] == np.arange(GENES) % DOMAINS)
    anndata.AnnData(
        scipy.sparse.csr_matrix(random.poisson(rates)),
        obs=pd.DataFrame(index=spots.barcode.to_numpy()),
        var=pd.DataFrame(index=[f"Gene{gene}" for gene in range(GENES)]),
        obsm={"spatial": spots[["x", "y"]].to_numpy()},
    ).write_h5ad(matrix)
    imported, counts = folder / f"{name}.slice", folder / f"{name}.counts"
    stage("import-slice", sample=name, matrix=matrix, output=imported)
    stage("merge-peaks", imported, output=folder / "genes.parquet")
    stage("fragment-count", peaks=folder / "genes.parquet", slice=imported, output=counts)
    return counts


def write_inputs(count: int, folder: Path) -> tuple[list[Path], dict[str, object]]:
    """The operands and the flags of write-report."""
    random = np.random.default_rng(0)
    spots = simulated_spots(count, random)
    after, before = (
        random.normal(0, 6, (DOMAINS, 2))[spots.domain] + random.normal(size=(len(spots), 2)) for _ in "ab"
    )
    labels = "type" + spots.domain.astype(str)
    tables = {
        "domains": {"domain": spots.domain, "confidence": random.random(len(spots))},
        "labels": {"label": labels},
        "annotations": {"predicted": labels, "confidence": random.random(len(spots))},
        "umap": {"umap_1": after[:, 0], "umap_2": after[:, 1], "before_1": before[:, 0], "before_2": before[:, 1]},
        "pseudotime": {"pseudotime": random.random(len(spots))},
    }
    flags: dict[str, object] = {"input": write_embedding(folder / "embedding.parquet", spots, after)}
    for name, columns in tables.items():
        flags[name] = folder / f"{name}.parquet"
        spots.drop(columns="domain").assign(**columns).to_parquet(flags[name])
    counts, markers = [count_folder(own, folder, random) for _, own in spots.groupby("sample")], folder / "m.parquet"
    stage("find-markers", *counts, groups=flags["domains"], output=markers)
    return counts, flags | {"markers": markers, "gene_markers": markers, "genes": counts}


def seconds_to_draw(page: Page, report: Path) -> list[float]:
    """To open the report, and to pick out a domain."""
    started = time.perf_counter()
    page.goto(report.as_uri())
    assert page.evaluate("document.body.dataset.drawn") == "true"
    page.evaluate(PAINTED)
    opened = time.perf_counter()
    page.locator("#slices .legend button").first.click()
    page.evaluate(PAINTED)
    picked = time.perf_counter()
    page.close()
    return [opened - started, picked - opened]


def median_seconds(report: Path) -> list[float]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        window = {"width": 1400, "height": 900}
        runs = [seconds_to_draw(browser.new_page(viewport=window), report) for _ in range(REPEATS)]
    return [statistics.median(seconds) for seconds in zip(*runs, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spots", type=int, default=500_000)
    spots = parser.parse_args().spots
    with tempfile.TemporaryDirectory() as scratch:
        (counts, flags), report = write_inputs(spots, Path(scratch)), Path(scratch) / "report.html"
        usage = timed_stage("write-report", *counts, output=report, **flags)
        megabytes, (opening, picking) = report.stat().st_size / 1e6, median_seconds(report)
    times = [f"{seconds:.1f} s" for seconds in (usage.seconds, opening, picking)]
    print_table(["Spots", "Size", "Writing", "Drawing", "Picking"], [[f"{spots:,}", f"{megabytes:.1f} MB", *times]])
    if megabytes > MOST_MEGABYTES or opening > MOST_SECONDS:
        raise SystemExit(f"over {MOST_MEGABYTES} MB or {MOST_SECONDS} s")


if __name__ == "__main__":
    main()
