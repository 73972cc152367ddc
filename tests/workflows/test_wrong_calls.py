import pytest
from engines import WORKFLOWS, Nextflow, Snakemake
from projects import DEMO


@pytest.mark.parametrize("kind", WORKFLOWS)
def test_a_fault_in_the_settings_is_shown_before_any_stage_runs(kind, project, tmp_path):
    project.settings.write_text("train: {stepz: 1}\n")
    engine = kind(tmp_path / "engine")
    assert "section `train` has no setting `stepz`" in engine.failure(**project.options)
    assert {call.binary for call in engine.calls()} == {"sliceweave"}


@pytest.mark.parametrize("kind", WORKFLOWS)
def test_an_input_under_a_results_name_is_not_overwritten(kind, project, tmp_path):
    engine = kind(tmp_path / "engine")
    (engine.results / "plan").mkdir(parents=True)
    (project.folder / "link").symlink_to(engine.results)
    project.rows[0][-1] = "link/labels.parquet"
    project.write_sheet()
    own = {engine.results / name: project.sheet.read_bytes() for name in ["labels.parquet", "plan/samples.csv"]}
    for path, content in own.items():
        path.write_bytes(content)

    assert "would overwrite its input" in engine.failure(input=engine.results / "plan/samples.csv")
    assert all(path.read_bytes() == content for path, content in own.items())

    (engine.results / "plan/samples.csv").rename(engine.results / "plan/mine.csv")
    assert "would overwrite its input" in engine.failure(**project.options)
    for name in ["labels.parquet", "plan/mine.csv"]:
        assert (engine.results / name).read_bytes() == project.sheet.read_bytes()
    assert {call.binary for call in engine.calls()} == {"sliceweave"}


@pytest.mark.parametrize("kind", WORKFLOWS)
def test_a_model_under_a_results_name_is_not_overwritten(kind, project, tmp_path):
    engine = kind(tmp_path / "engine")
    engine.results.mkdir()
    model = engine.results / "embedding.parquet"
    model.write_text("a model")
    assert f"would overwrite its input {model}" in engine.failure(model=model, **project.options)
    assert (model.read_text(), {call.binary for call in engine.calls()}) == ("a model", {"sliceweave"})


def test_snakemake_refuses_the_results_of_sliceweave_run(tmp_path):
    (tmp_path / "results/.sliceweave").mkdir(parents=True)
    assert "`sliceweave run` wrote results" in Snakemake(tmp_path).failure(input=DEMO)


def test_nextflow_reports_every_wrong_parameter(tmp_path):
    message = Nextflow(tmp_path).failure(
        "-profile", "apptainer,conda,gpu", "--bim", "1.bim", "2.bim", "--seed", config="settings.yaml"
    )
    for fault in [
        "--input is required",
        "no parameter --config",
        "--seed needs",
        "2.bim belongs",
        "--container",
        "--conda_env FOLDER",
    ]:
        assert fault in message


def test_snakemake_refuses_an_unknown_key(tmp_path):
    assert "'outdir' was unexpected" in Snakemake(tmp_path).failure(input=DEMO, outdir="elsewhere")
