"""Inputs made from the demo, and the comparison of results."""

import csv
import hashlib
import shutil
import tempfile
from pathlib import Path

from engines import ROOT, Driver

DEMO = ROOT / "test-data/demo/samples.csv"
COLUMNS = ["fragments", "peaks", "positions", "labels"]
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
        self.rows = []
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
        write_rows(self.sheet, [["sample", *COLUMNS], *self.rows])

    def edit_a_label(self, column):
        """The demo's tables of positions hold the labels too."""
        path = self.folder / self.rows[0][1 + COLUMNS.index(column)]
        header, *rows = read_rows(path)
        label = header.index("label")
        rows[0][label] = next(row[label] for row in rows if row[label] != rows[0][label])
        write_rows(path, [header, *rows])


def digests(results):
    """Every file of a run but the engines' hidden ones."""
    paths = [path.relative_to(results) for path in results.rglob("*") if path.is_file()]
    return {
        str(path): hashlib.sha256((results / path).read_bytes()).hexdigest()
        for path in paths
        if not any(part.startswith(".") for part in path.parts)
    }


def tables(results):
    found = {name: digest for name, digest in digests(results).items() if name.endswith(".parquet")}
    assert "domains.parquet" in found
    return found


def from_scratch(read=digests, **options):
    """What a fresh `sliceweave run` writes."""
    with tempfile.TemporaryDirectory() as folder:
        driver = Driver(Path(folder))
        driver.run(**options)
        return read(driver.results)
