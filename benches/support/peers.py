"""Other tools' embeddings, from our components."""

import harmonypy
import numpy as np
import pandas as pd

PEER_COMPONENTS = 30


def harmony(spots: pd.DataFrame, components: np.ndarray, seed: int) -> np.ndarray:
    first = components[:, :PEER_COMPONENTS]
    return np.asarray(
        harmonypy.run_harmony(first, spots[["sample"]], "sample", random_state=seed, verbose=False).Z_corr
    )
