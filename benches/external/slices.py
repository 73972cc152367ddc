"""What the peers' scripts share: their arguments, the slices as one matrix without labels, and their output."""

import argparse
import re
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scanpy
import scipy.sparse

PEAK = r"^(.+):(\d+)-(\d+)$"
# As in tfidf-pca. Among rarer peaks, the most variable are noise.
LEAST_OPEN_SHARE = 0.03


def common_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sheet", type=Path, help="a row per slice: sample, and matrix, an h5ad of counts")
    parser.add_argument("output", type=Path, help="the Parquet table to write: sample, barcode and domain")
    parser.add_argument("--domains", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    return parser


def has_peaks(spots: anndata.AnnData) -> bool:
    return re.match(PEAK, spots.var_names[0]) is not None


def merged_names(slices: list[anndata.AnnData]) -> pd.Series:
    """For each peak's name, that of the first in its run of overlapping peaks."""
    names = pd.Series(sorted({name for spots in slices for name in spots.var_names}))
    peaks = names.str.extract(PEAK).set_axis(["contig", "start", "end"], axis=1).astype({"start": int, "end": int})
    peaks = peaks.assign(name=names).sort_values(["contig", "start"])
    reach = peaks.groupby("contig").end.transform(lambda ends: ends.cummax().shift(fill_value=0))
    return peaks.name.where(peaks.start >= reach).ffill().set_axis(peaks.name)


def summed_by(spots: anndata.AnnData, names: pd.Series) -> anndata.AnnData:
    columns, merged = pd.factorize(names[spots.var_names].to_numpy())
    membership = scipy.sparse.csr_matrix((np.ones(spots.n_vars, np.float32), (np.arange(spots.n_vars), columns)))
    return anndata.AnnData(spots.X @ membership, spots.obs, pd.DataFrame(index=merged), obsm=dict(spots.obsm))


def read_slices(sheet: Path) -> anndata.AnnData:
    """On the genes, or the merged peaks, that all slices have, as our own methods get them."""
    slices = []
    for row in pd.read_csv(sheet, dtype=str).itertuples():
        spots = anndata.read_h5ad(sheet.parent / row.matrix)
        spots.obs = pd.DataFrame({"sample": row.sample, "barcode": spots.obs_names}, row.sample + "/" + spots.obs_names)
        slices.append(spots)
    if has_peaks(slices[0]):
        names = merged_names(slices)
        slices = [summed_by(spots, names) for spots in slices]
    joined = anndata.concat(slices)
    joined.obs["sample"] = joined.obs["sample"].astype("category")
    scanpy.pp.filter_genes(joined, min_counts=3)
    return joined


def most_variable(spots: anndata.AnnData, genes: int, peaks: int) -> pd.Index:
    """The names of at most this many features, ranked within slices so that batch effects are not chosen."""
    wanted = peaks if has_peaks(spots) else genes
    if has_peaks(spots) and spots.n_vars > wanted:
        spots = spots[:, spots.X.getnnz(axis=0) >= LEAST_OPEN_SHARE * spots.n_obs].copy()
    if spots.n_vars <= wanted:
        return spots.var_names
    ranked = scanpy.pp.highly_variable_genes(
        spots, flavor="seurat_v3", n_top_genes=wanted, batch_key="sample", inplace=False
    )
    return spots.var_names[ranked.highly_variable.loc[spots.var_names].to_numpy()]


def write_domains(path: Path, spots: anndata.AnnData, domains: np.ndarray) -> None:
    spots.obs[["sample", "barcode"]].assign(domain=domains).to_parquet(path, index=False)
