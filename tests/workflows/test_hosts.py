"""The example pipelines, whose own steps make the fragments and peaks."""

import tarfile

from engines import ROOT, Nextflow, Snakemake
from projects import from_scratch, read_rows


def check_host(engine, sheet, project):
    _header, *rows = read_rows(sheet)
    assert [row[0] for row in rows] == [row[0] for row in project.rows]
    assert not any(str(project.folder) in path for row in rows for path in row[1:3])

    def wanted(results):
        return {name: (results / name).read_bytes() for name in ["domains.parquet", "embedding.parquet", "report.html"]}

    with tarfile.open(engine.results / "tables.tar") as archive:
        archived = {member.name: archive.extractfile(member).read() for member in archive}
    assert archived == from_scratch(wanted, input=sheet, settings=project.settings, domains=4)


def test_the_subworkflow_runs_in_a_nextflow_pipeline(project, tmp_path):
    engine = Nextflow(tmp_path / "host", pipeline=ROOT / "workflows/nextflow/example-host")
    engine.run(slices=project.sheet, settings=project.settings)
    (sheet,) = engine.folder.glob("work/*/*/sheet/samples.csv")
    check_host(engine, sheet, project)
    assert not engine.run(slices=project.sheet, settings=project.settings)


def test_the_module_runs_in_a_snakemake_pipeline(project, tmp_path):
    engine = Snakemake(tmp_path / "host", snakefile=ROOT / "workflows/snakemake/example-host/Snakefile")
    engine.run("--cores=2", slices=project.sheet, settings=project.settings)
    check_host(engine, engine.results / "samples.csv", project)
    assert not engine.run("--cores=2", slices=project.sheet, settings=project.settings)

    project.settings.write_text(project.settings.read_text() + "annotate: {neighbours: 5}\n")
    assert set(engine.run("--cores=2", slices=project.sheet, settings=project.settings)) == {
        "sliceweave",
        "annotate",
        "write-report",
    }
