"""The images, built on the stand-ins that .ci/make-base-images makes."""

import os
import shutil
from pathlib import Path

import pytest
from builds import LIBTORCH, build_cache
from engines import BINARIES, ROOT, Nextflow, Snakemake, attempt, execute
from projects import DEMO, tables

# Sandboxes and CI machines refuse crun's cgroups, and Podman's and Apptainer's raised limits.
PODMAN_CONF = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
netns = "none"
[engine]
runtime = "runc"
"""


@pytest.fixture(autouse=True)
def unprivileged(tmp_path, monkeypatch):
    (tmp_path / "containers.conf").write_text(PODMAN_CONF)
    monkeypatch.setenv("CONTAINERS_CONF", str(tmp_path / "containers.conf"))
    monkeypatch.setenv("APPTAINER_NO_PRIVS", "1")


def build(variant, cache):
    name = f"localhost/sliceweave-test:{variant}"
    arguments = {
        "BASE": "localhost/sliceweave-test-base",
        "BUILDER": "localhost/sliceweave-test-builder",
        "MICROMAMBA": "localhost/sliceweave-test-builder",
        "CARGO_TARGET_DIR": cache,
        # Where the cached build found .libtorch.
        "CHECKOUT": LIBTORCH.parent,
        "VARIANT": variant,
    }
    toolchain = execute(["rustc", "--print", "sysroot"]).strip()
    mounted = [cache, toolchain, os.environ.get("CARGO_HOME", Path.home() / ".cargo")]
    execute(
        ["buildah", "build", "--isolation=chroot", "--pull-never", "--file=containers/Containerfile", f"--tag={name}"]
        + [f"--build-arg={key}={value}" for key, value in arguments.items()]
        + [f"--volume={path}:{path}" for path in mounted]
        + ["--volume=/etc/ssl/certs/ca-certificates.crt:/etc/ssl/certs/ca-certificates.crt:ro", "."],
        cwd=ROOT,
        timeout=None,
    )
    return name


@pytest.fixture(scope="module")
def image():
    with build_cache() as cache:
        return build("cpu", cache)


@pytest.fixture(scope="module")
def sif(image, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sif")
    execute(["podman", "save", "--output=image.tar", image], cwd=folder)
    execute(["apptainer", "build", "--mksquashfs-args=-comp lz4", "image.sif", "docker-archive:image.tar"], cwd=folder)
    yield folder / "image.sif"
    shutil.rmtree(folder)


def demo_in_podman(image, results):
    results.mkdir()
    results.chmod(0o777)
    mounts = [f"--volume={DEMO.parent}:/demo:ro", f"--volume={results}:/results"]
    execute(
        ["podman", "run", "--rm", *mounts, image, "sliceweave", "run", "--input=/demo/samples.csv", "--outdir=/results"]
    )
    assert (results / "domains.parquet").stat().st_uid != 0
    return tables(results)


def test_podman_runs_the_demo_as_a_user(image, tmp_path, demo_tables):
    assert execute(["podman", "run", "--rm", image, "ls", "/usr/local/bin"]).split() == sorted(
        [*BINARIES, "train-network"]
    )
    assert demo_in_podman(image, tmp_path / "results") == demo_tables


def test_nextflow_runs_the_demo_under_podman(image, tmp_path, referenced_demo_tables):
    engine = Nextflow(tmp_path, binaries=None, parser="v1")
    engine.run("-profile", "test,podman", container=image)
    assert tables(engine.results) == referenced_demo_tables


def test_nextflow_runs_the_demo_under_apptainer(sif, tmp_path, referenced_demo_tables):
    # Nextflow starts Apptainer with an empty environment.
    (tmp_path / "nextflow.config").write_text(
        "apptainer.runOptions = '--no-privs'\nprocess.containerOptions = '--no-eval'\n"
    )
    engine = Nextflow(tmp_path, binaries=None, parser="v1")
    engine.run("-profile", "test,apptainer,gpu", "-with-trace", container=sif, device="auto")
    (with_gpu,) = (job for job in tmp_path.glob("work/*/*/.command.run") if " --no-eval --nv " in job.read_text())
    assert "SLICEWEAVE_TRAIN" in with_gpu.read_text()
    assert tables(engine.results) == referenced_demo_tables


def test_snakemake_runs_the_demo_under_apptainer(sif, tmp_path, demo_tables):
    engine = Snakemake(tmp_path, binaries=None)
    engine.run("--sdm=apptainer", f"--apptainer-args=--bind {DEMO.parent}", input=DEMO, container=sif)
    assert tables(engine.results) == demo_tables


def test_the_small_image_runs_the_demo_and_says_that_it_has_no_networks(tmp_path, demo_tables):
    with build_cache() as cache:
        image = build("small", cache)
    assert int(execute(["podman", "run", "--rm", image, "du", "-sm", "/usr/local"]).split()[0]) * 2**20 < 250e6
    assert demo_in_podman(image, tmp_path / "results") == demo_tables
    plan = ["sliceweave", "plan", "--input=/demo/samples.csv", "--outdir=/tmp/out", "--method=instinct"]
    assert (
        "not installed" in attempt(["podman", "run", "--rm", f"--volume={DEMO.parent}:/demo:ro", image, *plan]).stdout
    )


def test_the_cuda_image_runs_the_demo_without_a_gpu(tmp_path, demo_tables):
    with build_cache() as cache:
        image = build("cuda", cache)
    assert "libtorch_cuda.so" in execute(["podman", "run", "--rm", image, "ldd", "/usr/local/bin/train-network"])
    # Another build of libtorch may round differently.
    found = demo_in_podman(image, tmp_path / "results")
    assert found.keys() == demo_tables.keys()
    assert found["pca.parquet"] == demo_tables["pca.parquet"]
