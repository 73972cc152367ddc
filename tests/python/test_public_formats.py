"""Other projects' real files: each is read as anndata, Scanpy or pandas reads it, or refused for its true reason."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy
import scipy.io
import scipy.sparse
from helpers import imported, needs_shared, refused
from support.programs import REFERENCE, stage
from support.tables import read_counts

pytestmark = [needs_shared, pytest.mark.filterwarnings("ignore")]
FORMATS = REFERENCE / "data" / "formats"
REFUSALS = {
    "v0.5.0": "before 0.7",
    "v0.6.22": "before 0.7",
    "v0.11.4": "no `X`",
    "_neg": "holds -",
    "multiple_genomes": "several genomes",
    "square_002um": "every count is zero",
    "pbmc_3k_ff_bc_ex.mtx": "barcodes.tsv",
    "matrix.tar.gz": "tar archive",
    "WITHOUT_matrix": "has no matrix",
}


def files(*patterns):
    found = sorted({path for pattern in patterns for path in FORMATS.rglob(pattern)})
    return pytest.mark.parametrize("path", found, ids=lambda path: str(path.relative_to(FORMATS)))


@files("*.h5ad", "*.h5", "*.mtx", "*.mtx.gz", "*.tar.gz", "peak_folder*")
def test_matrices(path, tmp_path):
    flags = {"sample": "s", "matrix": path, "output": tmp_path / "s.slice"}
    if reason := next((reason for name, reason in REFUSALS.items() if name in str(path)), None):
        return refused(reason, "import-slice", **flags)
    stage("import-slice", **flags)
    if ".mtx" in path.name:
        expected = scipy.io.mmread(path).T
        barcodes = pd.read_csv(next(path.parent.glob("barcodes*")), header=None)[0]
    else:
        data = anndata.read_h5ad(path) if path.suffix == ".h5ad" else scanpy.read_10x_h5(path, gex_only=False)
        expected, barcodes = data.X, data.obs_names
    assert (read_counts(flags["output"]) != scipy.sparse.csr_matrix(expected)).nnz == 0
    assert pd.read_parquet(flags["output"] / "spots.parquet").barcode.tolist() == list(barcodes)


@files("tissue_positions*", "x??_all*", "spatial_barcodes.txt")
def test_positions(path, tmp_path):
    if path.suffix == ".txt":
        expected = pd.read_csv(path, sep="\t", header=None, index_col=0)
    else:
        header = 0 if path.name == "tissue_positions.csv" else None
        table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path, header=header)
        expected = table[table.iloc[:, 1] == 1].set_index(table.columns[0]).iloc[:, [-1, -2]]
    stage("import-slice", sample="s", positions=path, output=tmp_path / "s.slice")
    spots = pd.read_parquet(tmp_path / "s.slice" / "spots.parquet")
    assert spots.barcode.tolist() == expected.index.tolist()
    assert np.allclose(spots[["x", "y"]], expected)


@files("*fragments*.tsv.gz", "*fragments.bed", "PBSmall.tsv.gz")
def test_fragments(path, tmp_path):
    table = pd.read_csv(path, sep="\t", comment="#", header=None).iloc[:, :4]
    table.columns = ["contig", "start", "end", "barcode"]
    ends = pd.concat([table.assign(tile=table.start // 500), table.assign(tile=(table.end - 1) // 500)])
    ends = ends.reset_index().drop_duplicates(["index", "tile"])
    expected = ends.groupby(["barcode", "contig", "tile"]).size()
    stage("import-slice", sample="s", fragments=path, min_fragments=1, output=tmp_path / "s.slice")
    counts = read_counts(tmp_path / "s.slice").tocoo()
    spots, tiles = (pd.read_parquet(tmp_path / "s.slice" / f"{name}.parquet") for name in ("spots", "features"))
    assert set(spots.barcode) == set(table.barcode)
    keys = [spots.barcode.to_numpy()[counts.row], tiles.contig.to_numpy()[counts.col]]
    found = pd.Series(counts.data, [*keys, tiles.start.to_numpy()[counts.col] // 500])
    kept = expected[expected.index.droplevel(0).isin(list(zip(tiles.contig, tiles.start // 500, strict=True)))]
    assert len(kept) > 0 and found.to_dict() == kept.to_dict()


@files("*.narrowPeak", "peaks.bed")
def test_peaks(path, tmp_path):
    stage("merge-peaks", path, output=tmp_path / "peaks.parquet")
    found = pd.read_parquet(tmp_path / "peaks.parquet")[["contig", "start", "end"]]
    assert set(map(tuple, found.to_numpy())) == set(
        map(tuple, pd.read_csv(path, sep="\t", header=None).to_numpy()[:, :3])
    )


@files("*.bam")
@pytest.mark.parametrize("flag", ["fragments", "matrix"])
def test_alignments(path, flag, tmp_path):
    refused("BAM.*sinto fragments", "import-slice", sample="s", output=tmp_path / "s.slice", **{flag: path})


def test_gem(tmp_path):
    path = next(FORMATS.rglob("*.gem.gz"))
    lines = pd.read_csv(path, sep="\t")
    bins = (lines.x // 20 * 20).astype(str) + "_" + (lines.y // 20 * 20).astype(str)
    expected = lines.groupby([bins, "geneID"]).MIDCounts.sum().unstack(fill_value=0)
    counts, _ = imported(tmp_path, matrix=path, bin_size=20)
    assert counts.shape == expected.shape and (counts == expected.loc[counts.index, counts.columns]).all().all()


@pytest.mark.parametrize("folder", ["visium/scanpy/1.0.0", "visium/visiumio/10xVisium/section1"])
def test_whole_folders(folder, tmp_path):
    data = scanpy.read_10x_h5(next((FORMATS / folder).rglob("*.h5"))).to_df()
    places = pd.read_csv(next((FORMATS / folder).rglob("*_list.csv")), header=None, index_col=0)
    counts, spots = imported(tmp_path, matrix=FORMATS / folder)
    assert list(counts.index) == [barcode for barcode in data.index if places[1].get(barcode) == 1]
    assert (counts.to_numpy() == data.loc[counts.index].to_numpy()).all()
    assert (spots[["x", "y"]].to_numpy() == places.loc[spots.index, [5, 4]].to_numpy()).all()
