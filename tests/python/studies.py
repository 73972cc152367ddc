"""Small studies to alter, and whole runs on them."""

import anndata
import numpy as np
import pandas as pd
import scipy.sparse
from helpers import grid
from support.programs import REFERENCE, ROOT, stage

DEMO = ROOT / "test-data" / "demo"


def run(folder, rows, settings=None, name="out", **flags):
    """The folder of results, and the log."""
    pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)
    if settings:
        flags["config"] = folder / f"{name}.yaml"
        flags["config"].write_text(settings)
    return folder / name, stage("sliceweave", "run", input=folder / f"{name}.csv", outdir=folder / name, **flags)


def warnings(log):
    return [line for line in log.splitlines() if ": warning: " in line]


def demo_rows():
    files = {"fragments": "fragments.tsv.gz", "peaks": "peaks.bed", "positions": "spots.csv"}
    return [
        {"sample": name} | {column: DEMO / f"{name}.{suffix}" for column, suffix in files.items()}
        for name in ("slice0", "slice1", "slice2")
    ]


def read_fragments(path):
    return pd.read_csv(path, sep="\t", header=None, comment="#")


def write_fragments(path, table):
    table.to_csv(path, sep="\t", header=False, index=False, quoting=3)
    return path


def toy(count=2, side=18, genes=400):
    """Simulated slices of three bands, with genes of very different levels."""
    random, places = np.random.default_rng(0), grid(side)
    rates = random.lognormal(0, 1.2, genes) * random.lognormal(0, 0.5, (3, genes))
    bands = (places[:, 0] * 3 // side).astype(int)
    return {
        f"s{number}": anndata.AnnData(
            scipy.sparse.csr_matrix(random.poisson(rates[bands] * random.lognormal(0, 0.1, genes)).astype("f4")),
            obs=pd.DataFrame(index=[f"b{row}" for row in range(len(places))]),
            var=pd.DataFrame(index=[f"g{column}" for column in range(genes)]),
            obsm={"spatial": places.copy()},
        )
        for number in range(count)
    }


def cortex(*names):
    return {name: anndata.read_h5ad(REFERENCE / "data" / "dlpfc" / f"{name}.h5ad") for name in names}


def saved(folder, slices):
    """The sheet's rows."""
    for name, data in slices.items():
        data.write_h5ad(folder / f"{name}.h5ad")
    return [{"sample": name, "matrix": f"{name}.h5ad"} for name in slices]
