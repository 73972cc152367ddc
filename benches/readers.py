"""Each reader's CPU time and peak memory on one thread, at a modest size and at ten times that.

A reader is measured through the lightest stage that uses it. Fails if either figure grows faster than the file.
"""

import argparse
import json
import resource
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
import scipy.io
import scipy.sparse
from support.programs import arguments, measure, print_table, stage

# From a folder and a scale, writes the inputs. Returns the file that grows, and a call that reads it.
Case = Callable[[Path, int], tuple[Path, list[str]]]
SCALES = (1, 10)
REPEATS = 3
# Allows for timing noise, and for tables that outgrow the caches. Quadratic growth would need 10.
TOLERANCE = 1.5
SPOTS, GENES, GENES_PER_SPOT = 2000, 2000, 250
PEAKS, PEAK_SPACING = 200, 5000


def names(prefix: str, numbers: np.ndarray) -> list[str]:
    return [f"{prefix}{number:08}" for number in numbers.tolist()]


def write_table(path: Path, separator: str, has_header: bool, **columns: Any) -> Path:
    with path.open("wb") as file:
        file.write((separator.join(columns) + "\n").encode() if has_header else b"")
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
        pyarrow.csv.write_csv(pyarrow.table(columns), file, options)
    return path


def counts(scale: int) -> scipy.sparse.csr_matrix:
    draws, spots, step = np.random.default_rng(0), SPOTS * scale, GENES // GENES_PER_SPOT
    columns = np.arange(0, GENES, step) + draws.integers(step, size=(spots, GENES_PER_SPOT))
    values = draws.integers(1, 9, columns.size, dtype=np.int32)
    return scipy.sparse.csr_matrix((values, columns.ravel(), GENES_PER_SPOT * np.arange(spots + 1)), (spots, GENES))


def importing(path: Path, flag: str = "matrix") -> tuple[Path, list[str]]:
    return path, arguments("import-slice", sample="s", output=path.parent / "s.slice", **{flag: path})


def h5ad(layout: str, folder: Path, scale: int) -> tuple[Path, list[str]]:
    matrix = counts(scale).astype(np.float32)
    obs, var = (pd.DataFrame(index=names("n", np.arange(side))) for side in matrix.shape)
    anndata.AnnData(matrix.asformat(layout), obs, var).write_h5ad(folder / "m.h5ad")
    return importing(folder / "m.h5ad")


def tenx(folder: Path, scale: int) -> tuple[Path, list[str]]:
    matrix = counts(scale)
    with h5py.File(folder / "m.h5", "w") as file:
        for part in ("data", "indices", "indptr"):
            file.create_dataset(f"matrix/{part}", data=getattr(matrix, part), compression=1, shuffle=True)
        file["matrix/shape"] = matrix.shape[::-1]
        for part, side in zip(("barcodes", "features/id"), matrix.shape, strict=True):
            file[f"matrix/{part}"] = np.array(names("n", np.arange(side)), "S")
    return importing(folder / "m.h5")


def market(folder: Path, scale: int) -> tuple[Path, list[str]]:
    matrix = counts(scale)
    scipy.io.mmwrite(folder / "matrix.mtx", matrix.T, symmetry="general")
    for part, side in zip(("barcodes", "genes"), matrix.shape, strict=True):
        write_table(folder / f"{part}.tsv", "\t", False, name=names("n", np.arange(side)))
    return importing(folder / "matrix.mtx")


def gem(folder: Path, scale: int) -> tuple[Path, list[str]]:
    entries = counts(scale).tocsc().tocoo()
    genes, (y, x) = pyarrow.array(names("n", np.arange(GENES))).take(entries.col), np.divmod(entries.row, 100)
    return importing(write_table(folder / "a.gem", "\t", True, geneID=genes, x=50 * x, y=50 * y, MIDCount=entries.data))


def table_of_counts(is_by_gene: bool, folder: Path, scale: int) -> tuple[Path, list[str]]:
    table = pd.DataFrame(counts(scale).toarray(), names("spot", np.arange(SPOTS * scale)), names("n", np.arange(GENES)))
    return importing(write_digits(folder / "m.csv", table.T if is_by_gene else table))


def write_digits(path: Path, table: pd.DataFrame, corner: str = "") -> Path:
    """As `to_csv` does for counts under 10, but quickly."""
    cells = np.full((len(table), 2 * table.shape[1]), ord(","), np.uint8)
    cells[:, 1::2] = table.to_numpy() + ord("0")
    with path.open("wb") as file:
        file.write(",".join([corner, *table.columns]).encode() + b"\n")
        file.writelines(name.encode() + row.tobytes() + b"\n" for name, row in zip(table.index, cells, strict=True))
    return path


def imaged(platform: str, folder: Path, scale: int) -> tuple[Path, list[str]]:
    """A vendor's folder of segmented cells."""
    rows, outs = np.arange(SPOTS * scale), folder / "outs"
    outs.mkdir()
    ids, (y, x) = names("n", rows), np.divmod(rows, 100)
    table = pd.DataFrame(counts(scale).toarray(), ids, names("n", np.arange(GENES)))
    if platform == "xenium":
        path = tenx(folder, scale)[0].rename(outs / "cell_feature_matrix.h5")
        pd.DataFrame({"cell_id": ids, "x_centroid": x, "y_centroid": y}).to_parquet(outs / "cells.parquet")
    elif platform == "merscope":
        path = write_digits(outs / "cell_by_gene.csv", table, "cell")
        write_table(outs / "cell_metadata.csv", ",", True, EntityID=ids, center_x=x, center_y=y)
    else:
        table.index = pd.Index([f"{field + 1},{cell + 1}" for field, cell in zip(y, x, strict=True)])
        path = write_digits(outs / "a_exprMat_file.csv", table, "fov,cell_ID")
        places = {"CenterX_global_px": x, "CenterY_global_px": y}
        write_table(outs / "a_metadata_file.csv", ",", True, fov=y + 1, cell_ID=x + 1, **places)
    return path, importing(outs)[1]


def outlines(folder: Path, scale: int) -> tuple[Path, list[str]]:
    ring = np.random.default_rng(0).uniform(0, 1, (20, 2))
    shapes = ({"type": "Polygon", "coordinates": [(ring + divmod(cell, 100)).tolist()]} for cell in range(5000 * scale))
    cells = [{"geometry": shape, "properties": {"cell_id": cell}} for cell, shape in enumerate(shapes)]
    (folder / "cells.geojson").write_text(json.dumps({"features": cells}))
    return importing(folder / "cells.geojson", "positions")


def workbook(folder: Path, scale: int) -> tuple[Path, list[str]]:
    pd.read_csv(write_positions(folder, 10_000 * scale)).to_excel(folder / "positions.xlsx", index=False)
    return importing(folder / "positions.xlsx", "positions")


def write_positions(folder: Path, spots: int) -> Path:
    y, x = np.divmod(np.arange(spots), 1000)
    return write_table(folder / "positions.csv", ",", True, barcode=names("n", np.arange(spots)), x=x + 0.5, y=y + 0.5)


def write_slice(folder: Path, spots: int) -> Path:
    stage("import-slice", sample="s", positions=write_positions(folder, spots), output=folder / "s.slice", threads=1)
    return folder / "s.slice"


def write_peaks(folder: Path, peaks: int) -> Path:
    starts: np.ndarray = PEAK_SPACING * np.arange(peaks)
    return write_table(folder / "peaks.bed", "\t", False, contig=["chr1"] * peaks, start=starts, end=starts + 500)


def write_fragments(folder: Path, lines: int) -> Path:
    draws = np.random.default_rng(0)
    starts = np.sort(draws.integers(PEAKS * PEAK_SPACING, size=lines))
    barcodes = pyarrow.array(names("n", np.arange(SPOTS))).take(draws.integers(SPOTS, size=lines))
    columns = {"contig": pyarrow.repeat("chr1", lines), "start": starts, "end": starts + 150, "barcode": barcodes}
    return write_table(folder / "fragments.tsv", "\t", False, **columns)


def counting(folder: Path, lines: int, **flags: object) -> list[str]:
    inputs = {"peaks": write_peaks(folder, PEAKS), "fragments": write_fragments(folder, lines)}
    return arguments("fragment-count", slice=write_slice(folder, SPOTS), output=folder / "s.counts", **inputs, **flags)


def positions(folder: Path, scale: int) -> tuple[Path, list[str]]:
    return importing(write_positions(folder, 50_000 * scale), "positions")


def labels(folder: Path, scale: int) -> tuple[Path, list[str]]:
    rows = np.arange(50_000 * scale)
    path = write_table(folder / "labels.csv", ",", True, barcode=names("n", rows), label=names("layer", rows % 9))
    return path, arguments("import-labels", path, spots=write_slice(folder, len(rows)), output=folder / "l.parquet")


def bed(folder: Path, scale: int) -> tuple[Path, list[str]]:
    path = write_peaks(folder, 50_000 * scale)
    return path, arguments("merge-peaks", path, output=folder / "peaks.parquet")


def fragments(folder: Path, scale: int) -> tuple[Path, list[str]]:
    return folder / "fragments.tsv", counting(folder, 1_000_000 * scale)


def gtf(folder: Path, scale: int) -> tuple[Path, list[str]]:
    with (folder / "genes.gtf").open("w") as file:
        for gene in range(10_000 * scale):
            rest = f'\t{1 + 100 * gene}\t{900 + 100 * gene}\t.\t+\t.\tgene_id "G{gene:08}"; gene_name "N{gene:08}";\n'
            file.writelines(f"chr1\t.\t{kind}{rest}" for kind in ["gene", "transcript", *["exon"] * 8])
    return folder / "genes.gtf", counting(folder, 50_000, gtf=folder / "genes.gtf")


def fasta(folder: Path, scale: int) -> tuple[Path, list[str]]:
    """One contig, which is the worst case: the reader holds a contig at a time."""
    bases = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), (500_000, 61))
    bases[:, -1] = ord("\n")
    with (folder / "genome.fa").open("wb") as file:
        file.writelines([b">chr1\n", *[bases.tobytes()] * scale])
    (folder / "motifs.jaspar").write_text(
        ">M1\n90 1 1 90 1 1 1 1\n1 90 1 1 90 1 1 90\n1 1 90 1 1 1 90 1\n1 1 1 1 1 90 1 1\n"
    )
    measure(*counting(folder, 50_000), "--threads=1")
    rows, groups = np.arange(SPOTS), folder / "groups.parquet"
    table = write_table(folder / "labels.csv", ",", True, barcode=names("n", rows), label=rows % 2)
    stage("import-labels", table, spots=folder / "s.slice", output=groups, threads=1)
    inputs = {"genome": folder / "genome.fa", "motifs": folder / "motifs.jaspar", "groups": groups}
    call = arguments("score-motifs", folder / "s.counts", backgrounds=2, output=folder / "m.parquet", **inputs)
    return folder / "genome.fa", call


READERS: dict[str, Case] = {
    "h5ad-csr": partial(h5ad, "csr"),
    "h5ad-csc": partial(h5ad, "csc"),
    "h5ad-dense": partial(h5ad, "array"),
    "10x-hdf5": tenx,
    "matrix-market": market,
    "gem": gem,
    "csv-by-spot": partial(table_of_counts, False),
    "csv-by-gene": partial(table_of_counts, True),
    "xenium": partial(imaged, "xenium"),
    "merscope": partial(imaged, "merscope"),
    "cosmx": partial(imaged, "cosmx"),
    "outlines": outlines,
    "workbook": workbook,
    "positions": positions,
    "labels": labels,
    "bed": bed,
    "fragments": fragments,
    "gtf": gtf,
    "fasta": fasta,
}


def cost(call: list[str]) -> tuple[float, float]:
    """Processor seconds, which other jobs on the machine change less than they do the clock's, and peak megabytes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    usage = measure(*call, "--threads=1", threads=1)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, 1e3 * usage.gigabytes


def measured(case: Case, scale: int) -> np.ndarray:
    """The file's megabytes, and the cost of the quickest call."""
    with tempfile.TemporaryDirectory() as scratch:
        path, call = case(Path(scratch), scale)
        return np.array([path.stat().st_size / 1e6, *min(cost(call) for _ in range(REPEATS))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=READERS, default=list(READERS))
    rows, too_steep = [], []
    for name in parser.parse_args().only:
        small, large = (measured(READERS[name], scale) for scale in SCALES)
        growth = large / small
        figures = zip(small, large, growth, (1, 2, 0), strict=True)
        rows.append([name, *(f"{a:.{places}f} to {b:.{places}f} ({ratio:.1f}x)" for a, b, ratio, places in figures)])
        if growth[1:].max() > TOLERANCE * growth[0]:
            too_steep.append(name)
    print_table(["Reader", "File, MB", "CPU time, s", "Peak memory, MB"], rows)
    if too_steep:
        sys.exit(f"growing faster than the file: {', '.join(too_steep)}")


if __name__ == "__main__":
    main()
