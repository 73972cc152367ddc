import tomllib

from engines import ROOT, SNAKEFILE, execute
from projects import DEMO


def test_snakemake_finds_no_lint(tmp_path):
    assert "good condition" in execute(
        ["snakemake", "--lint", "-s", SNAKEFILE, "--config", f"input={DEMO}"], cwd=tmp_path
    )


def test_the_snakefiles_are_formatted():
    execute(["snakefmt", "--check", "--diff", ROOT / "workflows/snakemake"])


def test_the_conda_package_has_the_crates_version():
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    assert f'  version: "{version}"' in (ROOT / "containers/conda/recipe.yaml").read_text()
