"""compare-conditions against edgeR: agreement, false discoveries, power and speed. It needs Debian's r-bioc-edger."""

import itertools
import shutil
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scipy.sparse
from support import conditions
from support.conditions import LEVEL, agreement, compare, discoveries, edger, import_slices, simulate
from support.programs import REFERENCE, print_table, run_benchmarks, stage, timed_stage

COHORT = REFERENCE / "data" / "her2st-cohort" / "samples.csv"
STUDIES = 20


def write_split(folder: Path, second: tuple[str, ...]) -> Path:
    design = pd.read_csv(COHORT)[["sample"]]
    design.assign(condition=np.where(design["sample"].isin(second), "b", "a")).to_csv(folder / "split.csv", index=False)
    return folder / "split.csv"


def agreement_with_edger(folder: Path) -> list[list[str]]:
    rows = []
    for name, group in [("simulated", "domain2"), ("her2st-cohort", "all")]:
        own = folder / name
        if name == "simulated":
            import_slices(design := simulate(own), own)
        else:
            import_slices(COHORT, own, "label")
            design = write_split(own, ("B1", "D1", "F1", "H1"))
        ours = compare(own, design)
        (theirs,), _ = edger([own / "pseudobulk" / group])
        found = agreement(ours[ours.group == group], theirs)
        rows.append([f"Correlation with edgeR, {name}: fold changes, log p", "{:.4f}, {:.4f}".format(*found), ""])
    return rows


def cohort_splits(folder: Path) -> list[list[str]]:
    """Ours counts a discovery in any of the pathologist's regions too; edgeR is given only the whole tissue."""
    import_slices(COHORT, folder, "label")
    splits, ours, theirs = list(itertools.combinations(pd.read_csv(COHORT)["sample"][1:], 4)), 0, 0
    for split in splits:
        ours += len(discoveries(compare(folder, write_split(folder, split)))) > 0
        theirs += (edger([folder / "pseudobulk" / "all"])[0][0].FDR < LEVEL).any()
    return [[f"Splits of her2st-cohort with a discovery, of {len(splits)}", str(ours), str(theirs)]]


def run_study(folder: Path, **flags: object) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    sheet = simulate(folder, **flags)
    stage("sliceweave", "run", input=sheet, outdir=folder / "results")
    return sheet


def null_studies(folder: Path) -> list[list[str]]:
    """Where nothing differs, the false discovery rate is the share of the studies with any discovery."""
    tables, hits = ["differences", "abundance"], []
    for seed in range(STUDIES):
        run_study(folder, differences=0, growth=1, seed=seed)
        hits.append([len(discoveries(pd.read_parquet(folder / f"results/{name}.parquet"))) > 0 for name in tables])
    counts = np.sum(hits, axis=0)
    return [
        [f"Null studies with any discovery in {name}, of {STUDIES}", str(own), ""]
        for name, own in zip(tables, counts, strict=True)
    ]


def planted_studies(folder: Path) -> list[list[str]]:
    """Ours is a whole run, on the domains that it finds. edgeR has the true domains."""
    rows = []
    for subject_effect in (0.15, 0.3):
        shares = []
        for seed in range(5):
            sheet = run_study(folder, subject_effect=subject_effect, seed=seed)
            planted = set(pd.read_csv(folder / "differences.csv").feature)
            found = discoveries(pd.read_parquet(folder / "results/differences.parquet"))
            ours = set(found.feature[found.group == conditions.found_domain(folder / "results", sheet, "domain2")])
            import_slices(sheet, folder)
            compare(folder, sheet)
            (table,), _ = edger([folder / "pseudobulk" / "domain2"])
            both = ours, set(table.index[table.FDR < LEVEL])
            shares.append([[len(own & planted) / len(planted), len(own - planted) / max(len(own), 1)] for own in both])
        cells = ["{:.1%}, {:.1%}".format(*own) for own in np.mean(shares, axis=0)]
        rows.append([f"Twofold differences found, and false discoveries; subjects vary by {subject_effect}", *cells])
    return rows


def enhancers(folder: Path) -> list[list[str]]:
    rows = []
    for source in ("peaks", "tiles"):
        sheet, centres = conditions.with_enhancers(folder / source, from_peaks=source == "peaks")
        stage("sliceweave", "run", input=sheet, outdir=folder / source / "results")
        found = conditions.enhancers_found(folder / source / "results", centres)
        rows.append([f"Enhancers of one condition found from {source}, of {len(centres)}", str(found), ""])
    return rows


def speed(folder: Path) -> list[list[str]]:
    """100,000 peaks, 12 domains and 12 subjects, so deep that nearly every peak is tested in every domain.

    Ours reads and sums the spots, tests the whole tissue too, and writes every table. edgeR is timed on the sums of
    three domains, which is multiplied by four.
    """
    random, peaks, domains = np.random.default_rng(0), 100_000, sorted([*range(12)] * 10)
    rates = 2 * random.lognormal(0, 0.8, peaks) * random.lognormal(0, 0.3, (12, peaks))
    var = pd.DataFrame(index=[f"chr1:{1000 * peak}-{1000 * peak + 500}" for peak in range(peaks)])
    obs = pd.DataFrame({"domain": [f"d{own}" for own in domains]}, [f"spot{own}" for own in range(len(domains))])
    sheet = pd.DataFrame({"sample": [f"s{own}" for own in range(12)], "condition": ["a", "b"] * 6})
    for name in sheet["sample"]:
        counts = np.array(random.poisson((rates * random.gamma(16, 1 / 16, rates.shape))[domains]), np.int32)
        anndata.AnnData(scipy.sparse.csr_matrix(counts), obs, var).write_h5ad(folder / f"{name}.h5ad")
    sheet.assign(matrix=sheet["sample"] + ".h5ad").to_csv(folder / "samples.csv", index=False)
    import_slices(folder / "samples.csv", folder)
    flags = conditions.flags_to_compare(folder, folder / "samples.csv")
    ours = timed_stage("compare-conditions", *sorted(folder.glob("*.slice")), **flags)
    theirs = 4 * edger([folder / "pseudobulk" / f"d{own}" for own in range(3)])[1]
    return [
        ["100,000 peaks, 12 domains, 12 subjects", f"{ours.seconds:.1f} s, {ours.gigabytes:.2f} GB", f"{theirs:.0f} s"]
    ]


if __name__ == "__main__":
    benchmarks = {
        "agreement": agreement_with_edger,
        "splits": cohort_splits,
        "null": null_studies,
        "power": planted_studies,
        "enhancers": enhancers,
        "speed": speed,
    }
    print_table(["Check", "sliceweave", "edgeR"], sum(run_benchmarks(__doc__, benchmarks), []))
