"""Our Parquet tables as NumPy and SciPy values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import scipy.sparse

SPOT_COLUMNS = ["sample", "barcode", "x", "y"]


def read_embedding(path: Path) -> np.ndarray:
    return np.stack(pd.read_parquet(path).embedding)


def write_embedding(path: Path, spots: pd.DataFrame, values: np.ndarray) -> Path:
    spots[SPOT_COLUMNS].assign(embedding=list(values.astype(np.float32))).to_parquet(path)
    return path


def read_counts(folder: Path) -> scipy.sparse.csr_matrix:
    spots = pyarrow.parquet.read_table(folder / "spots.parquet")
    features, counts = (spots[name].combine_chunks() for name in ("feature", "count"))
    shape = len(spots), pyarrow.parquet.read_metadata(folder / "features.parquet").num_rows
    return scipy.sparse.csr_matrix((counts.values.to_numpy(), features.values.to_numpy(), features.offsets), shape)


def count_folders(run: Path) -> list[Path]:
    return [
        run / "counts" / f"{name}.counts" for name in pd.read_csv(run / "plan" / "samples.csv", dtype=str)["sample"]
    ]


def read_graph(path: Path) -> scipy.sparse.csr_matrix:
    lists = pyarrow.parquet.read_table(path)["neighbours"].combine_chunks()
    ones = np.ones(len(lists.values))
    return scipy.sparse.csr_matrix((ones, lists.values.to_numpy(), lists.offsets), (len(lists), len(lists)))


def pooled_scores(path: Path) -> pd.DataFrame:
    """A row per embedding and a column per metric."""
    scores = pd.read_parquet(path)
    return scores[scores["sample"].isna()].pivot(index="embedding", columns="metric", values="value")
