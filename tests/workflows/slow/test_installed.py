"""The two ways to install without `make`, each used outside the checkout."""

import os
import shutil

import pytest
from builds import LIBTORCH, build_cache
from engines import BINARIES, ROOT, Nextflow, Snakemake, execute
from projects import DEMO, QUICK, tables


def demo_with(prefix, folder):
    assert [name for name in BINARIES if not (prefix / "bin" / name).is_file()] == []
    command = [prefix / "bin/sliceweave", "run", "--input", DEMO, "--outdir", "results"]
    execute(command, cwd=folder, env={})
    (folder / "quick.yaml").write_text(QUICK)
    execute([*command[:-1], "instinct", "--method=instinct", "--config=quick.yaml"], cwd=folder, env={})
    assert "stage 2" in (folder / "instinct/run.log").read_text()
    return tables(folder / "results")


def test_cargo_installs_from_git(tmp_path, demo_tables):
    packages = ["sliceweave", "sliceweave-networks"]
    command = ["cargo", "install", "--locked", "--git", ROOT.as_uri(), "--root", "prefix", *packages]
    with build_cache() as cache:
        environment = os.environ | {"CARGO_TARGET_DIR": cache, "LIBTORCH": str(LIBTORCH)}
        # Cargo never checks sources from Git for changes, and would install the cached binaries.
        execute(["cargo", "clean", "--release", *(f"--package={name}" for name in packages)], cwd=ROOT, env=environment)
        assert "Compiling sliceweave" in execute(command, cwd=tmp_path, env=environment, timeout=None)
    assert demo_with(tmp_path / "prefix", tmp_path) == demo_tables


@pytest.fixture(scope="module")
def conda_env(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conda")
    build = ["rattler-build", "build", "--recipe", ROOT / "containers/conda", "--output-dir", "channel"]
    with build_cache() as cache:
        environment = os.environ | {"CARGO_TARGET_DIR": cache}
        execute([*build, "--package-format=conda:3"], cwd=folder, env=environment, timeout=None)
    channels = ["--override-channels", f"--channel={folder.as_uri()}/channel", "--channel=conda-forge"]
    execute(["micromamba", "create", "--yes", f"--prefix={folder}/env", *channels, "sliceweave", "conda"])
    yield folder / "env"
    shutil.rmtree(folder)


def test_the_conda_package_runs_the_demo_on_its_own_libtorch(conda_env, tmp_path, demo_tables):
    assert f"libtorch_cpu.so => {conda_env}/" in execute(["ldd", conda_env / "bin/train-network"])
    assert demo_with(conda_env, tmp_path) == demo_tables


@pytest.mark.parametrize(("kind", "switch"), [(Nextflow, ["-profile", "conda"]), (Snakemake, ["--sdm=conda"])])
def test_the_workflows_use_the_conda_environment(kind, switch, conda_env, tmp_path, demo_tables):
    engine = kind(tmp_path, binaries=None)
    (engine.bin / "conda").symlink_to(conda_env / "bin/conda")
    engine.run(*switch, input=DEMO, conda_env=conda_env)
    assert tables(engine.results) == demo_tables
