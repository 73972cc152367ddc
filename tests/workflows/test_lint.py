import re
import tomllib

from engines import BINARIES, ROOT, SNAKEFILE, execute
from projects import DEMO


def test_snakemake_finds_no_lint(tmp_path):
    assert "good condition" in execute(
        ["snakemake", "--lint", "-s", SNAKEFILE, "--config", f"input={DEMO}"], cwd=tmp_path
    )


def test_the_snakefiles_are_formatted():
    execute(["snakefmt", "--check", "--diff", ROOT / "workflows/snakemake"])


def test_both_workflows_wire_and_guard_every_stage():
    stages = set(BINARIES) - {"sliceweave", "simulate-slices"}
    nextflow, rules = ROOT / "workflows/nextflow", SNAKEFILE.parent / "rules"
    for paths, pattern in [
        (nextflow.glob("modules/*/main.nf"), r"stageCall\('([\w-]+)'"),
        ([nextflow / "functions/overwriting.nf"], r"'([\w-]+)'"),
        (rules.glob("*.smk"), r'"([\w-]+) --config='),
        ([rules / "common.smk"], r'"([\w-]+)"'),
    ]:
        assert not stages - {name for path in paths for name in re.findall(pattern, path.read_text())}, pattern


def test_the_pipeline_and_the_package_have_the_crates_version():
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]
    assert f" = '{version}'" in (ROOT / "workflows/nextflow/nextflow.config").read_text()
    assert f'  version: "{version}"' in (ROOT / "packaging/conda/recipe.yaml").read_text()
