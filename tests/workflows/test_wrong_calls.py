import pytest
from engines import WORKFLOWS, Nextflow, Snakemake
from projects import DEMO


@pytest.mark.parametrize("kind", WORKFLOWS)
def test_a_fault_in_the_settings_is_shown_before_any_stage_runs(kind, project, tmp_path):
    project.settings.write_text("train: {stepz: 1}\n")
    engine = kind(tmp_path / "engine")
    assert "section `train` has no setting `stepz`" in engine.failure(**project.options)
    assert {call.binary for call in engine.calls()} == {"sliceweave"}


def test_snakemake_plans_again_after_a_fault_removed_its_plan(project, tmp_path):
    engine = Snakemake(tmp_path / "engine")
    engine.run(**project.options)
    engine.failure(method="unheard-of", **project.options)
    assert set(engine.run(domains=2, **project.options)) == {"sliceweave", "find-domains", "evaluate"}


def test_nextflow_reports_every_wrong_parameter(tmp_path):
    message = Nextflow(tmp_path).failure("-profile", "apptainer,conda,gpu", "--seed", config="settings.yaml")
    for fault in ["--input is required", "no parameter --config", "--seed needs", "--container", "--conda_env FOLDER"]:
        assert fault in message


def test_snakemake_refuses_an_unknown_key(tmp_path):
    assert "'outdir' was unexpected" in Snakemake(tmp_path).failure(input=DEMO, outdir="elsewhere")
