"""BANKSY's domains, by the steps of its tutorial for several samples with Harmony."""

import anndata
import numpy as np
import scanpy
from banksy.embed_banksy import generate_banksy_matrix
from banksy.initialize_banksy import initialize_banksy
from banksy.main import LeidenPartition
from banksy_utils.refine_clusters import refine_once
from harmony import harmonize
from sklearn.decomposition import PCA
from slices import common_parser, most_variable, read_slices, write_domains

# BANKSY reads only the third, the key of the positions, unless it draws.
POSITION_KEYS = ("x", "y", "spatial")
NEIGHBOURS = 18
COMPONENTS = 20
GENES = 2000
# No tutorial has peaks. They are sparser than genes, so they get as many as a dense matrix allows.
PEAKS = 10_000
SEARCH_STEPS = 20


def side_by_side(spots: anndata.AnnData) -> np.ndarray:
    """BANKSY knows no slices, so they are moved too far apart to share neighbours."""
    positions = spots.obsm["spatial"].astype(float)
    positions[:, 0] += 3 * np.ptp(positions, axis=0).max() * spots.obs["sample"].cat.codes.to_numpy(float)
    return positions


def embed(spots: anndata.AnnData, mixing: float, seed: int) -> np.ndarray:
    weights = initialize_banksy(
        spots, POSITION_KEYS, NEIGHBOURS, max_m=1, plt_edge_hist=False, plt_nbr_weights=False, plt_theta=False
    )
    augmented = generate_banksy_matrix(spots, weights, [mixing], max_m=1, verbose=False)[1]
    components = PCA(COMPONENTS, random_state=seed).fit_transform(augmented.X)
    if spots.obs["sample"].nunique() == 1:
        return components
    return harmonize(components, spots.obs, "sample", random_state=seed, n_jobs=1, verbose=False)


def cluster(embedding: np.ndarray, domains: int, seed: int) -> np.ndarray:
    """Bisects the resolution, since BANKSY's own search takes fixed steps that can miss the number."""
    leiden = LeidenPartition(embedding, num_nn=50, verbose=False)
    low, high, tried = 1e-3, 10.0, []
    for _ in range(SEARCH_STEPS):
        resolution = (low * high) ** 0.5
        found = leiden.partition(resolution, n_iterations=-1, seed=seed)[0]
        tried.append(found)
        if found.num_labels == domains:
            break
        low, high = (resolution, high) if found.num_labels < domains else (low, resolution)
    return np.asarray(min(tried, key=lambda labels: abs(labels.num_labels - domains)).dense)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--mixing", type=float, required=True, help="lambda, the neighbourhood's share")
    arguments = parser.parse_args()
    spots = read_slices(arguments.sheet)
    features = most_variable(spots, GENES, PEAKS)
    scanpy.pp.normalize_total(spots)
    spots = anndata.AnnData(spots[:, features].X.toarray(), spots.obs, obsm={"spatial": side_by_side(spots)})
    domains = cluster(embed(spots, arguments.mixing, arguments.seed), arguments.domains, arguments.seed)
    write_domains(arguments.output, spots, refine_once(spots, domains, [], POSITION_KEYS, NEIGHBOURS)[0])


if __name__ == "__main__":
    main()
