"""CellCharter's domains, by the steps of its tutorial for transcriptomics."""

from pathlib import Path

import anndata
import cellcharter
import numpy as np
import scvi
import squidpy
from slices import common_parser, has_peaks, most_variable, read_slices, write_domains

# The tutorial's panel is small. This is what its authors keep of a whole transcriptome.
GENES = 5000
# More would take hours on a CPU.
PEAKS = 20_000
LAYERS = 3
# Our mixture keeps the likeliest of several starts, and so does the tutorial's search for the number of domains.
STARTS = 10


def scvi_latent(spots: anndata.AnnData) -> np.ndarray:
    """For peaks, CellCharter's authors advise the Poisson likelihood, which fits fragments but not cut sites."""
    counts = spots[:, most_variable(spots, GENES, PEAKS)].copy()
    if has_peaks(counts):
        counts.X.data = np.ceil(counts.X.data / 2)
    # scVI takes the logarithm of a spot's total, so a spot with none of these features gets one count.
    empty = np.flatnonzero(counts.X.getnnz(axis=1) == 0)
    counts.X = counts.X.toarray()
    counts.X[empty, counts.X.sum(axis=0).argmax()] = 1
    scvi.settings.seed = 0
    scvi.model.SCVI.setup_anndata(counts, batch_key="sample")
    model = scvi.model.SCVI(counts, gene_likelihood="poisson" if has_peaks(counts) else "zinb")
    model.train(early_stopping=True, accelerator="cpu", enable_progress_bar=False)
    return model.get_latent_representation().astype(np.float32)


def cluster(spots: anndata.AnnData, domains: int, seed: int) -> np.ndarray:
    # The percentile removes long links slice by slice, whatever each one's unit.
    squidpy.gr.spatial_neighbors(spots, library_key="sample", coord_type="generic", delaunay=True, percentile=99)
    cellcharter.gr.aggregate_neighbors(spots, LAYERS, use_rep="latent", sample_key="sample")
    quiet = {"accelerator": "cpu", "enable_progress_bar": False}
    mixtures = []
    for start in range(seed * STARTS, (seed + 1) * STARTS):
        # The mixture draws from the global generators, which this seeds, and not from its own random_state.
        scvi.settings.seed = start
        mixtures.append(cellcharter.tl.Cluster(domains, random_state=start, trainer_params=quiet))
        mixtures[-1].fit(spots)
    return np.asarray(min(mixtures, key=lambda mixture: mixture.nll_).predict(spots).codes)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--latent", type=Path, required=True, help="scVI is slow, so all seeds share this .npy file")
    arguments = parser.parse_args()
    spots = read_slices(arguments.sheet)
    if not arguments.latent.exists():
        np.save(arguments.latent, scvi_latent(spots))
    spots.obsm["latent"] = np.load(arguments.latent)
    write_domains(arguments.output, spots, cluster(spots, arguments.domains, arguments.seed))


if __name__ == "__main__":
    main()
