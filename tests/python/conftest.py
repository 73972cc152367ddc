import pytest
from support.programs import REFERENCE, stage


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
