"""Small inputs, and calls that are expected to fail."""

import gzip
import re

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support.programs import REFERENCE, stage
from support.tables import read_counts

needs_shared = pytest.mark.skipif(not (REFERENCE / "data").exists(), reason="needs the public data")


def refused(pattern, name, *operands, **flags):
    with pytest.raises(RuntimeError, match=re.compile(pattern, re.S)) as failure:
        stage(name, *operands, **flags)
    assert "unforeseen" not in str(failure.value)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def write_h5ad(path, counts, features=None, barcodes=None, positions=None, var=None, compression=None, **obs):
    counts = scipy.sparse.csr_matrix(np.asarray(counts, np.float32))
    barcodes = barcodes or [f"spot{row}" for row in range(counts.shape[0])]
    features = features or [f"gene{column}" for column in range(counts.shape[1])]
    data = anndata.AnnData(counts, pd.DataFrame(obs, index=barcodes), pd.DataFrame(var or {}, index=features))
    if positions is not None:
        data.obsm["spatial"] = np.asarray(positions, float)
    data.write_h5ad(path, compression=compression)
    return path


def write_10x(path, counts, barcodes, features=None, kinds=None):
    counts, features = scipy.sparse.csr_matrix(counts), features or [f"gene{gene}" for gene in range(counts.shape[1])]
    texts = {"id": features, "name": features, "feature_type": kinds or ["Gene Expression"] * len(features)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for name in ("data", "indices", "indptr"):
            file[f"matrix/{name}"] = getattr(counts, name)
        file["matrix/shape"], file["matrix/barcodes"] = counts.shape[::-1], np.array(barcodes, "S")
        for name, values in texts.items():
            file[f"matrix/features/{name}"] = np.array(values, "S")
    return path


def read_slice(folder):
    """The counts with their barcodes and feature identifiers, and the spots' table."""
    spots, features = (pd.read_parquet(folder / f"{name}.parquet") for name in ("spots", "features"))
    return pd.DataFrame(read_counts(folder).toarray(), spots.barcode, features.id), spots.set_index("barcode")


def imported(folder, sample="s", **flags):
    stage("import-slice", sample=sample, output=folder / f"{sample}.slice", **flags)
    return read_slice(folder / f"{sample}.slice")


def read_values(folder):
    spots = pd.read_parquet(folder / "spots.parquet")
    if "feature" not in spots:
        return np.stack(spots.value)
    values = np.zeros((len(spots), len(pd.read_parquet(folder / "features.parquet"))), np.float32)
    for row, features, own in zip(values, spots.feature, spots.value, strict=True):
        row[features] = own
    return values


def grid(side):
    return np.stack(np.divmod(np.arange(side * side), side), axis=1).astype(float)
