"""Studies with a design, and edgeR's answers on them. The benchmark and the tests share these."""

import gzip
import subprocess
from collections.abc import Sequence
from pathlib import Path

import anndata
import numpy as np
import pandas as pd

from .programs import ROOT, stage

LEVEL = 0.05
# A p-value may underflow to zero.
TINY = 1e-300
SMALL_STUDY = {"conditions": 2, "subjects": 3, "sections": 2, "spots": 400, "features": 2000, "depth": 1000}


def simulate(folder: Path, **flags: object) -> Path:
    """The sheet of a simulated study of genes."""
    stage("simulate-slices", outdir=folder, **(SMALL_STUDY | {"modality": "genes"} | flags))
    return folder / "samples.csv"


def import_slices(sheet: Path, folder: Path, column: str = "domain") -> None:
    """Imports a sheet's matrices, with a column of their obs as the groups. Nothing is integrated."""
    groups = []
    for row in pd.read_csv(sheet, dtype=str).itertuples():
        matrix = sheet.parent / row.matrix
        stage("import-slice", sample=row.sample, matrix=matrix, output=folder / f"{row.sample}.slice")
        known = anndata.read_h5ad(matrix, backed="r").obs[column].astype(object)
        groups.append(pd.DataFrame({"sample": row.sample, "barcode": known.index, "group": known.values}))
    pd.concat(groups).to_parquet(folder / "groups.parquet", index=False)


def flags_to_compare(folder: Path, design: Path) -> dict[str, object]:
    outputs = {"output": "differences.parquet", "abundance": "abundance.parquet", "pseudobulk": "pseudobulk"}
    return {"design": design, "groups": folder / "groups.parquet"} | {
        flag: folder / name for flag, name in outputs.items()
    }


def compare(folder: Path, design: Path, **flags: object) -> pd.DataFrame:
    """The differences between the slices that were imported to a folder."""
    stage("compare-conditions", *sorted(folder.glob("*.slice")), **flags_to_compare(folder, design), **flags)
    return pd.read_parquet(folder / "differences.parquet")


def edger(stems: Sequence[Path], formula: str = "~condition") -> tuple[list[pd.DataFrame], float]:
    """edgeR's table for each pair of files in a pseudobulk/, and the seconds that its tests took."""
    tables = [stem.parent.with_name(f"edger-{stem.name}.csv") for stem in stems]
    jobs = [str(word) for stem, table in zip(stems, tables, strict=True) for word in (stem, formula, table)]
    printed = subprocess.check_output(["Rscript", str(ROOT / "benches/external/run_edger.R"), *jobs], text=True)
    return [pd.read_csv(table, index_col=0) for table in tables], sum(map(float, printed.split()))


def agreement(ours: pd.DataFrame, theirs: pd.DataFrame) -> tuple[float, float]:
    """The correlations of the fold changes and of log p, over all the features that edgeR tests."""
    ours = ours.set_index("feature").loc[theirs.index]
    return ours.log2_fold_change.corr(theirs.logFC), np.log(ours.p + TINY).corr(np.log(theirs.PValue + TINY))


def discoveries(table: pd.DataFrame) -> pd.DataFrame:
    return table[table.adjusted_p < LEVEL]


def found_domain(results: Path, sheet: Path, true_name: str) -> str:
    """The run's domain that has most of a true domain's spots."""
    matrices = pd.read_csv(sheet).set_index("sample").matrix
    truth = pd.concat({name: anndata.read_h5ad(sheet.parent / path).obs.domain for name, path in matrices.items()})
    found = pd.read_parquet(results / "domains.parquet").set_index(["sample", "barcode"]).domain
    return str(found[truth.loc[found.index].values == true_name].mode()[0])


def with_enhancers(folder: Path, from_peaks: bool, seed: int = 0) -> tuple[Path, np.ndarray]:
    """Four simulated slices, of which the two treated have 100 more peaks. Returns the sheet and their centres."""
    shape = {"subjects": 2, "sections": 1, "depth": 600, "differences": 0, "growth": 1, "seed": seed}
    sheet = simulate(folder, modality="peaks", format="fragments", references="false", **shape)
    rows, random = pd.read_csv(sheet), np.random.default_rng(seed)
    centres: np.ndarray = 5_002_250 + 20_000 * np.arange(100)
    for row in rows[rows.condition == "treated"].itertuples():
        barcodes = pd.read_csv(folder / row.positions).barcode.values
        # As open as the median peak: a fragment in one spot of ten.
        spots, peaks = np.nonzero(random.random((len(barcodes), len(centres))) < 0.1)
        with gzip.open(folder / row.fragments, "rt") as lines:
            text = lines.read()
        text += "".join(
            f"chr1\t{centre - 60}\t{centre + 60}\t{barcode}\t1\n"
            for centre, barcode in zip(centres[peaks], barcodes[spots], strict=True)
        )
        (folder / row.fragments).write_bytes(gzip.compress(text.encode(), 1))
        with (folder / row.peaks).open("a") as bed:
            bed.writelines(f"chr1\t{centre - 250}\t{centre + 250}\n" for centre in centres)
    rows.drop(columns=[] if from_peaks else ["peaks"]).to_csv(sheet, index=False)
    return sheet, centres


def enhancers_found(results: Path, centres: np.ndarray) -> int:
    found = discoveries(pd.read_parquet(results / "differences.parquet")).query("log2_fold_change > 0")
    starts, ends = found.feature.str.extract(r"^chr1:(\d+)-(\d+)$").dropna().astype(int).values.T
    return int(((starts <= centres[:, None]) & (centres[:, None] < ends)).any(axis=1).sum())
