"""Inputs made from the demo, and the comparison of results."""

import csv
import hashlib
import shutil
import tempfile
from pathlib import Path

from engines import BUILT, ROOT, Driver, execute

DEMO = ROOT / "test-data/demo/samples.csv"
DEMO_REFERENCES = {
    "gtf": DEMO.parent / "genes.gtf",
    "genome": DEMO.parent / "genome.fa.gz",
    "motifs": DEMO.parent / "motifs.jaspar",
    "gene_sets": DEMO.parent / "gene-sets.gmt",
    "bim": DEMO.parent / "snps.bim",
}
COLUMNS = ["fragments", "peaks", "positions", "labels"]
# What another number of domains reruns, without reference files.
FROM_DOMAINS = {
    "find-domains",
    "export-model",
    "evaluate",
    "find-markers",
    "export-peaks",
    "trace-lineage",
    "export-h5ad",
    "write-report",
}
# INSTINCT's steps. weave, the default, is quick as it is.
QUICK = "train: {stage1-steps: 20, stage2-steps: 20}\n"


def read_rows(path):
    with path.open(newline="") as lines:
        return list(csv.reader(lines))


def write_rows(path, rows):
    with path.open("w", newline="") as lines:
        csv.writer(lines).writerows(rows)


class Project:
    """The demo's slices under awkward names, in folders with spaces whose files all have the same names."""

    def __init__(self, parent):
        self.folder = parent / "my project"
        self.sheet = self.folder / "my samples.csv"
        self.settings = self.folder / "my settings.yaml"
        self.options = {"input": self.sheet, "settings": self.settings}
        self.rows, self.design = [], {}
        for number, name in enumerate(["left lobe", "151673", "E11.5"]):
            self.add_slice(name, number)
        self.settings.write_text(QUICK)

    def add_slice(self, name, demo_number):
        header, *rows = read_rows(DEMO)
        demo = dict(zip(header, rows[demo_number], strict=True))
        folder = f"slice {len(self.rows)}"
        (self.folder / folder).mkdir(parents=True)
        for column in filter(demo.get, COLUMNS):
            shutil.copyfile(DEMO.parent / demo[column], self.folder / folder / f"the {column}")
        self.rows.append([name, *(demo[column] and f"{folder}/the {column}" for column in COLUMNS)])
        self.write_sheet()

    def write_sheet(self):
        rows = [["sample", *COLUMNS], *self.rows]
        for name, cells in self.design.items():
            rows = [[*row, cell] for row, cell in zip(rows, [name, *cells], strict=True)]
        write_rows(self.sheet, rows)

    def drop(self, column):
        for row in self.rows:
            row[1 + COLUMNS.index(column)] = ""
        self.write_sheet()

    def edit_a_label(self, column):
        """The demo's tables of positions hold the labels too."""
        path = self.folder / self.rows[0][1 + COLUMNS.index(column)]
        header, *rows = read_rows(path)
        label = header.index("label")
        rows[0][label] = next(row[label] for row in rows if row[label] != rows[0][label])
        write_rows(path, [header, *rows])


def simulate_matrices(folder, modality):
    """The demo's spots as h5ad files."""
    settings = [f"--config={DEMO.parent}/simulation.yaml", "--format=matrix", "--references=false"]
    execute([BUILT / "simulate-slices", *settings, f"--modality={modality}", f"--outdir={folder}"])
    return sorted(folder.glob("*.h5ad"))


def with_every_input(project):
    """Gives the project paired RNA, a slice that is a subset of a matrix, conditions and every reference file."""
    folder = project.folder
    rna, peaks = (simulate_matrices(folder / modality, modality) for modality in ["genes", "peaks"])
    rows = [[*row, path, "", ""] for row, path in zip(project.rows, rna, strict=True)]
    rows[0][0] = """-Ann's "é", $HOME*[1]+"""
    rows[1][1:] = [*[""] * len(COLUMNS), rna[1], peaks[1], "domain=domain1"]
    for row, condition in zip(rows, ["Ann's {ko}", "+/+", "+/+"], strict=True):
        row += [condition, 0.5]
    write_rows(project.sheet, [["sample", *COLUMNS, "rna", "matrix", "subset", "condition", "mg/kg"], *rows])

    blacklist, chain = folder / "black list.bed", folder / "shift.chain"
    blacklist.write_text("chr1\t0\t50000\n")
    size = 10_000_000
    chain.write_text(
        "".join(
            f"chain 1 chr{n} {size} + 0 {size - 9} chr{n} {size} + 9 {size} {n}\n{size - 9}\n\n" for n in range(1, 6)
        )
    )
    # Both halves have SNPs of every chromosome, so their order shows in the results.
    snps, bim = DEMO_REFERENCES["bim"].read_text().splitlines(keepends=True), [folder / "z.bim", folder / "a.bim"]
    for start, path in enumerate(bim):
        path.write_text("".join(snps[start::2]))
    return project.options | DEMO_REFERENCES | {"blacklist": blacklist, "chain": chain, "bim": bim, "baseline": "+/+"}


def digests(results):
    """Every file of a run but the engines' hidden ones, the log and the timings."""
    paths = [path.relative_to(results) for path in results.rglob("*") if path.is_file()]
    return {
        str(path): hashlib.sha256((results / path).read_bytes()).hexdigest()
        for path in paths
        if not any(part.startswith(".") for part in path.parts) and path.name not in ("run.log", "timings.tsv")
    }


def tables(results):
    found = {name: digest for name, digest in digests(results).items() if name.endswith((".parquet", ".safetensors"))}
    assert "domains.parquet" in found
    return found


def from_scratch(read=digests, **options):
    """What a fresh `sliceweave run` writes, or with a model `sliceweave apply`."""
    with tempfile.TemporaryDirectory() as folder:
        driver = Driver(Path(folder))
        driver.run(**options)
        return read(driver.results)
