"""The scores as other packages compute them, under our names."""

import numpy as np
import scib_metrics
from scib_metrics.nearest_neighbors import NeighborsResults
from sklearn.neighbors import NearestNeighbors


def scib(points: np.ndarray, labels: np.ndarray, slices: np.ndarray) -> dict[str, float]:
    """scib-metrics on exact neighbours. Its LISIs weigh neighbours by distance, so they differ from ours."""
    distances, indices = NearestNeighbors(n_neighbors=90).fit(points).kneighbors(points)

    def nearest(count: int) -> NeighborsResults:
        return NeighborsResults(indices=indices[:, :count], distances=distances[:, :count])

    return {
        "label_asw": scib_metrics.silhouette_label(points, labels),
        "batch_asw": scib_metrics.silhouette_batch(points, labels, slices),
        "graph_connectivity": scib_metrics.graph_connectivity(nearest(15), labels),
        "kbet": scib_metrics.kbet_per_label(nearest(50), slices, labels),
        "ilisi": scib_metrics.ilisi_knn(nearest(90), slices),
        "clisi": 1 - scib_metrics.clisi_knn(nearest(90), labels),
    }


def batch_pcr(points: np.ndarray, before: np.ndarray, slices: np.ndarray) -> float:
    codes = np.unique(slices, return_inverse=True)[1]
    after, earlier = (
        scib_metrics.utils.principal_component_regression(
            values, codes, categorical=True, n_components=min(50, values.shape[1])
        )
        for values in (points, before)
    )
    return max(0.0, 1 - after / earlier)
