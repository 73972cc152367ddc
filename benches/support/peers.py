"""Other tools' embeddings, from our components."""

import harmonypy
import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

PEER_COMPONENTS = 30


def harmony(spots: pd.DataFrame, components: np.ndarray, seed: int) -> np.ndarray:
    first = components[:, :PEER_COMPONENTS]
    return np.asarray(
        harmonypy.run_harmony(first, spots[["sample"]], "sample", random_state=seed, verbose=False).Z_corr
    )


def neighbourhood_means(spots: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """The mean over each spot and its 8 nearest in its slice. Spots without a position keep their values."""
    means = values.copy()
    for rows in spots.groupby("sample").indices.values():
        positions = spots[["x", "y"]].to_numpy(float)[rows]
        if np.isfinite(positions).all():
            means[rows] = values[rows][cKDTree(positions).query(positions, 9)[1]].mean(axis=1)
    return means
