import pytest
from support.programs import REFERENCE, ROOT, stage


def run(folder, sheet, steps, **flags):
    (folder / "settings.yaml").write_text(f"train: {{stage1-steps: {steps}, stage2-steps: {steps}}}")
    stage("sliceweave", "run", input=sheet, outdir=folder, config=folder / "settings.yaml", **flags)
    return folder


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """A data set's results after a short training. Public data is skipped where it is absent."""
    folders = {}

    def of(name):
        if name not in folders:
            folder = tmp_path_factory.mktemp(name)
            if name == "scenario-6":
                stage("simulate-slices", scenario=6, features=3000, depth=60, outdir=folder / "data")
                sheet = folder / "data" / "samples.csv"
            elif not (sheet := REFERENCE / "data" / name / "samples.csv").exists():
                pytest.skip(f"{sheet} is absent")
            folders[name] = run(folder, sheet, steps=60)
        return folders[name]

    return of


@pytest.fixture(scope="session")
def demo_data():
    return ROOT / "test-data" / "demo"


@pytest.fixture(scope="session")
def demo(tmp_path_factory, demo_data):
    """The demo's results, with every stage."""
    folder, data = tmp_path_factory.mktemp("demo"), demo_data
    files = {
        "gtf": "genes.gtf",
        "genome": "genome.fa.gz",
        "motifs": "motifs.jaspar",
        "gene_sets": "gene-sets.gmt",
        "bim": "snps.bim",
    }
    stage(
        "sliceweave",
        "run",
        input=data / "samples.csv",
        outdir=folder,
        **{flag: data / name for flag, name in files.items()},
    )
    return folder


@pytest.fixture(scope="session")
def study(tmp_path_factory, demo_data):
    """The demo's simulated study with two conditions, and in `results` its run."""
    folder = tmp_path_factory.mktemp("study")
    stage("simulate-slices", config=demo_data / "conditions.yaml", outdir=folder)
    files = {"gtf": "genes.gtf", "genome": "genome.fa.gz", "motifs": "motifs.jaspar", "gene_sets": "gene-sets.gmt"}
    references = {flag: folder / name for flag, name in files.items()}
    stage("sliceweave", "run", input=folder / "samples.csv", outdir=folder / "results", **references)
    return folder
