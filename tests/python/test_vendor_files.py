"""The files that platforms deliver, made small. Each test names the fault that users of other tools report."""

import anndata
import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import grid, imported, read_slice, refused, write, write_h5ad
from support.programs import stage
from support.tables import read_graph

COUNTS = np.random.default_rng(0).poisson(0.6, (300, 200))
BANNER = "%%MatrixMarket matrix coordinate integer general\n%\n"


def recompressed(source, target, **options):
    with h5py.File(source) as old, h5py.File(target, "w") as new:

        def copy(name, node):
            if isinstance(node, h5py.Dataset):
                chunks = tuple(max(1, 2 * side // 3) for side in node.shape)
                # Strings are not read under both a shuffle and a plug-in's filter.
                unshuffled = {"shuffle": False} if node.dtype.kind == "O" and "compression_opts" in options else {}
                new.create_dataset(name, data=node[()], dtype=node.dtype, chunks=chunks, **options | unshuffled)
            else:
                new.create_group(name)
            new[name].attrs.update(node.attrs)

        old.visititems(copy)
    return target


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
@pytest.mark.parametrize(
    "options",
    [
        {"compression": "lzf", "shuffle": True},
        {"compression": "gzip", "shuffle": True},
        dict(hdf5plugin.Zstd()),
        dict(hdf5plugin.Zstd(), shuffle=True),
    ],
    ids=["lzf", "gzip", "zstd", "shuffled zstd"],
)
def test_compression_filters(tmp_path, layout, options):
    names = pd.DataFrame(index=[f"spöt{row}" for row in range(300)])
    anndata.AnnData(layout(COUNTS), names, obsm={"spatial": grid(20)[:300]}).write_h5ad(tmp_path / "plain.h5ad")
    counts, spots = imported(tmp_path, matrix=recompressed(tmp_path / "plain.h5ad", tmp_path / "m.h5ad", **options))
    assert (counts.to_numpy() == COUNTS).all() and list(counts.index) == list(names.index)
    assert (spots[["x", "y"]].to_numpy() == grid(20)[:300]).all()


def refiltered(folder, **filters):
    with h5py.File(write_h5ad(folder / "m.h5ad", COUNTS), "r+") as file:
        for name in ("X/data", "X/indices"):
            values = file.pop(name)[()]
            file.create_dataset(name, data=values, chunks=(20_000,), **filters)
    return folder / "m.h5ad"


@pytest.mark.parametrize("shuffle", [hdf5plugin.Blosc.SHUFFLE, hdf5plugin.Blosc.BITSHUFFLE])
@pytest.mark.parametrize("codec", ["zstd", "lz4", "zlib", "blosclz"])
def test_blosc_is_read(tmp_path, codec, shuffle):
    matrix = refiltered(tmp_path, **hdf5plugin.Blosc(cname=codec, shuffle=shuffle))
    assert (imported(tmp_path, matrix=matrix)[0].to_numpy() == COUNTS).all()


@pytest.mark.parametrize("filters", [{}, {"compression": "gzip"}, hdf5plugin.Zstd(), hdf5plugin.Blosc(clevel=0)])
def test_fletchers_checksum_is_verified(tmp_path, filters):
    matrix = refiltered(tmp_path, fletcher32=True, **filters)
    assert (imported(tmp_path, matrix=matrix)[0].to_numpy() == COUNTS).all()
    with h5py.File(matrix) as file:
        chunk = file["X/data"].id.get_chunk_info(0)
    content = bytearray(matrix.read_bytes())
    content[chunk.byte_offset + chunk.size // 2] ^= 1
    matrix.write_bytes(content)
    refused("letcher", "import-slice", sample="s", matrix=matrix, output=tmp_path / "bad.slice")


def test_unsorted_and_repeated_indices_a_nullable_index_and_raw(tmp_path):
    raw = scipy.sparse.csr_matrix(([1, 2, 3, 4], [2, 0, 2, 1], [0, 3, 4]), (2, 3))
    data = anndata.AnnData(raw, var=pd.DataFrame(index=["a", "b", "c"]))
    data.raw = data.copy()
    data = data[:, :2].copy()
    data.X = data.X * 0.5 + scipy.sparse.eye(2) * 0.25
    data.write_h5ad(tmp_path / "m.h5ad")
    with h5py.File(tmp_path / "m.h5ad", "r+") as file:
        for name, values in (("data", [1, 2, 3, 4]), ("indices", [2, 0, 2, 1]), ("indptr", [0, 3, 4])):
            del file[f"raw/X/{name}"]
            file[f"raw/X/{name}"] = values
        del file["obs/_index"]
        file["obs/_index/values"], file["obs/_index/mask"] = ["x", "y"], [False, False]
    refused('normalised.*"raw"', "import-slice", sample="s", matrix=tmp_path / "m.h5ad", output=tmp_path / "s.slice")
    counts, _ = imported(tmp_path, matrix=tmp_path / "m.h5ad", layer="raw")
    assert counts.to_dict("index") == {"x": {"a": 2, "b": 0, "c": 4}, "y": {"a": 0, "b": 4, "c": 0}}


def test_declared_sizes_past_the_limits_are_refused_at_once(tmp_path):
    with h5py.File(write_h5ad(tmp_path / "m.h5ad", COUNTS), "r+") as file:
        del file["X/indptr"]
        file.create_dataset("X/indptr", (10**13,), "i8", chunks=(100,))
    flags = {"sample": "s", "output": tmp_path / "s.slice"}
    refused("cannot hold", "import-slice", matrix=tmp_path / "m.h5ad", **flags)
    for name, text in (("barcodes.tsv", "A\n"), ("genes.tsv", "g\n"), ("matrix.mtx", BANNER + "9 9999999999 1\n")):
        write(tmp_path / "folder" / name, text)
    refused("the limits are", "import-slice", matrix=tmp_path / "folder", **flags)
    refused("longer than", "import-slice", fragments=write(tmp_path / "f.tsv", "chr1" * 10**6), **flags)


@pytest.mark.parametrize("prefix", ["", "GSM1_E13."])
@pytest.mark.parametrize(
    ("name", "features", "expected"),
    [
        ("peaks.bed", "chr1\t0\t9\nchr1\t20\t29\n", {"chr1:0-9": [2, 0, 0], "chr1:20-29": [0, 0, 3]}),
        ("genes.tsv.gz", "E1\tA\nE2\tA\n", {"E1": [2, 0, 0], "E2": [0, 0, 3]}),
        ("features.tsv.gz", "E1\tA\tGene Expression\tchr1\t0\t9\nchr2:5-9\tchr2:5-9\tPeaks\n", {"chr2:5-9": [0, 0, 3]}),
        ("features.tsv", "E1\tA\tGene Expression\nCD3\tCD3\tAntibody Capture\n", {"E1": [2, 0, 0]}),
    ],
)
def test_matrix_market_folders(tmp_path, prefix, name, features, expected):
    write(tmp_path / "m" / f"{prefix}{name}", features)
    write(tmp_path / "m" / f"{prefix}barcodes.tsv.gz", "A\nB\nC\n")
    # The first entry is also the line of sizes.
    matrix = write(tmp_path / "m" / f"{prefix}matrix.mtx", BANNER + "2 3 3\n2 3 3\n1 1 1\n1 1 1.0\n")
    for given in (matrix, matrix.parent):
        assert imported(tmp_path, matrix=given)[0].to_dict("list") == expected
    flags = {"sample": "s", "matrix": matrix, "output": tmp_path / "bad.slice"}
    write(matrix, BANNER + "2 3 3\n2 3 3\n")
    refused("declares 3 entries", "import-slice", **flags)
    write(matrix, BANNER + "2 4 1\n2 3 3\n")
    refused("4 columns.*3 barcodes", "import-slice", **flags)


def test_gem_offsets_exon_counts_and_cells(tmp_path):
    lines = "E1\tA\t0\t0\t2\t1\t7\nE1\tA\t4\t9\t3\t3\t7\nE2\tB\t5\t0\t1\t1\t0\n"
    header = "#FileFormat=GEMv0.2\n#OffsetX=105\n#OffsetY=0\ngeneID\tgeneName\tx\ty\tMIDCount\tExonCount\t"
    counts, spots = imported(tmp_path, matrix=write(tmp_path / "a.gem.gz", f"{header}other\n{lines}"), bin_size=10)
    assert counts.to_dict("index") == {"100_0": {"E1": 5, "E2": 0}, "110_0": {"E1": 0, "E2": 1}}
    assert spots.x.tolist() == [100, 110]
    counts, spots = imported(tmp_path, matrix=write(tmp_path / "b.gem", f"{header}CellID\n{lines}"))
    assert counts.to_dict("index") == {"7": {"E1": 5}} and spots.loc["7", ["x", "y"]].tolist() == [107, 4.5]


def test_visium_hd_folder_gives_the_chosen_bins(tmp_path):
    for size in (2, 8):
        folder = tmp_path / "outs" / "binned_outputs" / f"square_00{size}um"
        for kind, count in (("filtered", size), ("raw", 99)):
            write(folder / f"{kind}_feature_bc_matrix/matrix.mtx.gz", BANNER + f"1 2 2\n1 1 {count}\n1 2 5\n")
            write(folder / f"{kind}_feature_bc_matrix/barcodes.tsv.gz", "s_1-1\ns_2-1\n")
            write(folder / f"{kind}_feature_bc_matrix/features.tsv.gz", "E1\tA\tGene Expression\n")
        (folder / "spatial").mkdir()
        places = {"pxl_row_in_fullres": [1.5, 2], "pxl_col_in_fullres": [size, 3.0], "in_tissue": [1, 0]}
        pd.DataFrame({"barcode": ["s_1-1", "s_2-1"], **places}).to_parquet(folder / "spatial/tissue_positions.parquet")
    for size, flags in ((8, {}), (2, {"bin_size": 2})):
        counts, spots = imported(tmp_path, matrix=tmp_path / "outs", **flags)
        assert counts.to_numpy().tolist() == [[size]] and spots[["x", "y"]].to_numpy().tolist() == [[size, 1.5]]
    refused("bins of", "import-slice", sample="s", matrix=tmp_path / "outs", bin_size=16, output=tmp_path / "b.slice")


@pytest.mark.parametrize("column", ["matrix", "fragments"])
def test_atlasxomics_folders_run_on_tiles(tmp_path, column):
    stage("simulate-slices", outdir=tmp_path, spots=300, features=1500, depth=400, format="fragments")
    for name in ("slice0", "slice1", "slice2"):
        spots = pd.read_csv(tmp_path / f"{name}.spots.csv")
        lines = (
            f"{spot.barcode[:-2]},1,{spot.y},{spot.x},{33 * spot.y},{33 * spot.x}\r\n" for spot in spots.itertuples()
        )
        write(tmp_path / name / "spatial" / "tissue_positions_list.csv", "".join(lines))
        (tmp_path / f"{name}.fragments.tsv.gz").rename(tmp_path / name / "fragments.tsv.gz")
    rows = "".join(f"slice{number},slice{number},slice{number}.spots.csv\n" for number in range(3))
    sheet = write(tmp_path / "vendor.csv", f"sample,{column},labels\n{rows}")
    stage("sliceweave", "run", input=sheet, outdir=tmp_path / "out")
    tiles, scores = (pd.read_parquet(tmp_path / "out" / f"{name}.parquet") for name in ("peaks", "metrics"))
    assert (tiles[tiles.shared].start % 5000 == 2000).mean() > 0.95, "the simulated peaks lie there"
    assert scores[scores.metric == "ari"].value.iloc[0] > 0.5


@pytest.mark.parametrize(
    "text",
    [
        "barcode,array_col,array_row\nAAC-1,1,2\nAAG-1,3,4\n",
        ",barcode,array\n0,AAC-1,1x2\n1,AAG-1,3x4\n",
        "u\tv\tname\n1\t2\tAAC\n3\t4\tAAG\n",
        "kind,Cell ID,east,north\nT,AAC,1,2\nB,AAG,3,4\n",
    ],
)
def test_other_tables_of_positions(tmp_path, text):
    matrix = write_h5ad(tmp_path / "m.h5ad", [[1], [2]], barcodes=["s#AAG-1", "s#AAC-1"])
    _, spots = imported(tmp_path, matrix=matrix, positions=write(tmp_path / "p.csv", text))
    assert spots[["x", "y"]].to_numpy().tolist() == [[3, 4], [1, 2]]


def degrees(folder, spots):
    spots.reset_index().assign(embedding=[[0.0]] * len(spots)).drop(columns=["feature", "count"]).to_parquet(
        folder / "e.parquet"
    )
    stage("build-graph", input=folder / "e.parquet", output=folder / "g.parquet")
    return read_graph(folder / "g.parquet").getnnz(axis=1)


def test_visium_array_indices_give_six_neighbours_and_a_missing_lane_leaves_none_alone(tmp_path):
    hexagons = "".join(f"s{row}_{col},{row},{col}\n" for row in range(9) for col in range(row % 2, 18, 2))
    stage(
        "import-slice",
        sample="s",
        positions=write(tmp_path / "p", "barcode,array_row,array_col\n" + hexagons),
        output=tmp_path / "s.slice",
    )
    assert degrees(tmp_path, pd.read_parquet(tmp_path / "s.slice/spots.parquet")).max() == 7
    refused(
        "--radius leaves most", "build-graph", input=tmp_path / "e.parquet", radius=0.01, output=tmp_path / "r.parquet"
    )
    squares = "".join(f"s{x}_{y},{x},{y}\n" for x, y in grid(12) if x not in (4, 6))
    stage("import-slice", sample="s", positions=write(tmp_path / "p", squares), output=tmp_path / "s.slice")
    assert degrees(tmp_path, pd.read_parquet(tmp_path / "s.slice/spots.parquet")).min() >= 2


def test_one_h5ad_with_subsets_equals_separate_files(tmp_path):
    labels, barcodes = np.array(["a", "b", "c"])[np.arange(300) % 3], [f"spot{row // 2}" for row in range(300)]
    with pytest.warns(UserWarning, match="not unique"):
        write_h5ad(
            tmp_path / "all.h5ad",
            COUNTS,
            None,
            barcodes,
            grid(15)[np.arange(300) // 2],
            label=labels,
            section=np.arange(300) % 2,
        )
    for part in (0, 1):
        write_h5ad(
            tmp_path / f"{part}.h5ad", COUNTS[part::2], None, barcodes[::2], grid(15)[:150], label=labels[part::2]
        )
    settings = write(tmp_path / "quick.yaml", "train: {stage1-steps: 2, stage2-steps: 2}")
    for name, rows in (("one", "x,all.h5ad,section=0\n-y,all.h5ad,Section = 1\n"), ("two", "x,0.h5ad,\n-y,1.h5ad,\n")):
        sheet = write(tmp_path / f"{name}.csv", "sample,matrix,subset\n" + rows)
        stage("sliceweave", "run", input=sheet, outdir=tmp_path / name, config=settings)
    for table in ("labels", "domains"):
        pd.testing.assert_frame_equal(
            *(pd.read_parquet(tmp_path / name / f"{table}.parquet") for name in ("one", "two"))
        )
    flags = {"sample": "s", "matrix": tmp_path / "all.h5ad", "output": tmp_path / "s.slice"}
    refused('no spot has section=2.*"0", "1"', "import-slice", subset="section=2", **flags)
    refused("occurs twice", "import-slice", **flags)


def joined(folder, *matrices, **flags):
    slices = [folder / f"{number}.slice" for number in range(len(matrices))]
    for number, matrix in enumerate(matrices):
        imported(folder, str(number), matrix=matrix)
    stage("merge-peaks", *slices, output=folder / "common.parquet", keep_unshared="false", **flags)
    for path in slices:
        stage("fragment-count", peaks=folder / "common.parquet", slice=path, output=path.with_suffix(".counts"))
    return [read_slice(path.with_suffix(".counts"))[0].iloc[0].to_dict() for path in slices]


@pytest.mark.filterwarnings("ignore:Variable names")
def test_genes_join_by_identifier_or_by_symbol(tmp_path):
    ids = write_h5ad(
        tmp_path / "a.h5ad",
        [[1, 2, 3, 4]],
        ["ENSG1.2", "ENSG2.1", "ENSG3.1", "ENSG4.9"],
        var={"gene_name": list("ABCC")},
    )
    scanpy_style = write_h5ad(
        tmp_path / "b.h5ad", [[5, 6, 7]], ["C", "A", "old B"], var={"gene_ids": ["ENSG4", "ENSG1", "ENSG2"]}
    )
    symbols = write_h5ad(tmp_path / "c.h5ad", [[1, 2, 3, 4, 5]], ["C", "B", "A", "A", ""])
    assert joined(tmp_path, ids, scanpy_style)[1] == {"ENSG1.2": 6, "ENSG2.1": 7, "ENSG4.9": 5}
    assert joined(tmp_path, ids, symbols) == [{"ENSG1.2": 1, "ENSG2.1": 2}, {"ENSG1.2": 7, "ENSG2.1": 2}]
    assert pd.read_parquet(tmp_path / "common.parquet").name.tolist() == ["A", "B"]


def test_peaks_join_in_every_spelling_and_a_blacklist_removes_some(tmp_path):
    first = write_h5ad(
        tmp_path / "a.h5ad", [[1, 3, 5, 1]], ["chr1:0-100", "NC_0001.1:5-90", "chrM:0-50", "GRCh38-chr2:1-99"]
    )
    second = write_h5ad(
        tmp_path / "b.h5ad", [[7, 1, 3, 1]], ["MT_0_50", "1-0-100", "NC_0001.1_5_90", "GRCh38-chr2-1-99"]
    )
    expected = {"chr1:0-100": 1, "NC_0001.1:5-90": 3, "chrM:0-50": 7, "GRCh38-chr2:1-99": 1}
    assert joined(tmp_path, first, second)[1] == expected
    del expected["chr1:0-100"]
    assert (
        joined(tmp_path, first, second, blacklist=write(tmp_path / "b.bed", "1\t99\t200\nMT\t50\t60\n"))[1] == expected
    )
    assert imported(tmp_path, matrix=first, one_based_names=True)[0].columns[:2].tolist() == [
        "chr1:0-100",
        "NC_0001.1:4-90",
    ]


def test_tile_matrices_are_not_merged_into_giants(tmp_path):
    names = [f"chr1:{500 * tile}-{500 * tile + 500}" for tile in range(60)]
    first, second = (write_h5ad(tmp_path / f"{start}.h5ad", [[1] * 50], names[start:][:50]) for start in (0, 10))
    assert list(joined(tmp_path, first, second)[0]) == names[10:50]


@pytest.mark.parametrize("kind", [">f4", ">i4", "<i4", "<u2", "<f8", "<f2", ">f2", ">u8", "i1"])
@pytest.mark.parametrize("filters", [{}, hdf5plugin.Zstd()], ids=["plain", "zstd"])
def test_counts_of_any_type_and_byte_order_are_read(tmp_path, kind, filters):
    with h5py.File(write_h5ad(tmp_path / "m.h5ad", COUNTS), "r+") as file:
        file.create_dataset("X/data", data=file.pop("X/data")[()].astype(kind), **filters)
    assert (imported(tmp_path, matrix=tmp_path / "m.h5ad")[0].to_numpy() == COUNTS).all()
