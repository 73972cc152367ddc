"""Damaged files, kills, limits and permissions."""

import fcntl
import gzip
import os
import random
import resource
import shutil
import stat
import subprocess
import time

import h5py
import pandas as pd
import pyarrow.parquet as pq
import pytest
from helpers import write, write_h5ad
from support.programs import arguments, stage

# More with SLICEWEAVE_DAMAGE_TRIALS.
TRIALS = int(os.environ.get("SLICEWEAVE_DAMAGE_TRIALS", "8"))
RUN = "sliceweave run --input=samples.csv --config=quick.yaml"
COUNT = "fragment-count --peaks=out/peaks.parquet --slice=out/slices/slice0.slice"
MOTIFS = "score-motifs --genome=genome.fa.gz --motifs=motifs.jaspar --groups=out/domains.parquet --backgrounds=2"
COUNTS = " out/counts/slice0.counts out/counts/slice1.counts"
# Each file, a call that reads it, and whether its format can tell that it is damaged.
READERS = [
    ("slice0.fragments.tsv.gz", f"{COUNT} --fragments=slice0.fragments.tsv.gz", True),
    ("gzip.tsv.gz", f"{COUNT} --fragments=gzip.tsv.gz", True),
    ("plain.tsv", f"{COUNT} --fragments=plain.tsv", False),
    ("slice0.peaks.bed", "merge-peaks slice0.peaks.bed", False),
    ("slice0.spots.csv", "import-slice --sample=s --positions=slice0.spots.csv", False),
    ("positions.parquet", "import-slice --sample=s --positions=positions.parquet", False),
    ("m.h5ad", "import-slice --sample=s --matrix=m.h5ad", False),
    ("mtx/matrix.mtx.gz", "import-slice --sample=s --matrix=mtx", True),
    ("a.gem.gz", "import-slice --sample=s --matrix=a.gem.gz", True),
    ("genes.gtf", "score-genes --gtf=genes.gtf --slice=out/counts/slice0.counts", False),
    ("genome.fa.gz", MOTIFS + COUNTS, True),
    ("motifs.jaspar", MOTIFS + COUNTS, False),
    ("out/counts/slice0.counts/spots.parquet", "tfidf-pca --components=3" + COUNTS, True),
    ("out/counts/slice0.counts/features.parquet", "tfidf-pca --components=3" + COUNTS, True),
    ("out/peaks.parquet", "merge-peaks out/peaks.parquet", True),
    ("out/pca.parquet", "build-graph --input=out/pca.parquet", True),
    ("pca.arrow", "build-graph --input=pca.arrow", True),
    ("out/graph.parquet", "find-domains --domains=2 --input=out/embedding.parquet --graph=out/graph.parquet", True),
    ("out/labels.parquet", "annotate --input=out/embedding.parquet --labels=out/labels.parquet", True),
    ("out/domains.parquet", "find-markers --groups=out/domains.parquet" + COUNTS, True),
]


def call(folder, line, limits=(), **options):
    def confine():
        for kind, size in limits:
            resource.setrlimit(kind, (size, size))

    command = arguments(*line.split())
    return subprocess.run(
        command, cwd=folder, capture_output=True, errors="replace", timeout=60, preexec_fn=confine, **options
    )


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    stage("simulate-slices", outdir=folder, spots=40, slices=2, features=200, depth=150, format="fragments")
    write(folder / "quick.yaml", "train: {stage1-steps: 3, stage2-steps: 3}")
    assert call(folder, f"{RUN} --outdir=out").returncode == 0
    assert call(folder, "tfidf-pca --output=pca.arrow" + COUNTS).returncode == 0
    fragments = gzip.decompress((folder / "slice0.fragments.tsv.gz").read_bytes()).decode()
    write(folder / "gzip.tsv.gz", fragments)
    write(folder / "plain.tsv", fragments)
    pd.read_csv(folder / "slice0.spots.csv").to_parquet(folder / "positions.parquet")
    write_h5ad(folder / "m.h5ad", [[1, 0, 2]] * 9, positions=[[row, 0] for row in range(9)], compression="gzip")
    write(folder / "mtx/matrix.mtx.gz", "%%MatrixMarket matrix coordinate integer general\n2 1 2\n1 1 5\n2 1 71\n")
    write(folder / "mtx/genes.tsv", "a\nb\n")
    write(folder / "mtx/barcodes.tsv", "A\n")
    write(folder / "a.gem.gz", "geneID\tx\ty\tMIDCount\n" + "".join(f"g{n % 7}\t{n}\t{3 * n}\t2\n" for n in range(99)))
    return folder


def result(path):
    return pd.read_parquet(path / "spots.parquet" if path.is_dir() else path).to_json()


def damaged(whole, draws):
    yield from (whole[:length] for length in (0, len(whole) - 1))
    for _ in range(TRIALS):
        yield whole[: draws.randrange(len(whole))]
        changed = bytearray(whole)
        for _ in range(draws.choice([1, 1, 8])):
            # Headers and footers are small, but matter most.
            place = draws.choice([draws.randrange(len(whole)), -draws.randrange(min(len(whole), 1500))])
            changed[place] ^= draws.choice([1, 128, draws.randrange(1, 256)])
        yield bytes(changed)


@pytest.mark.parametrize(("name", "line", "is_checked"), READERS, ids=[name for name, *_ in READERS])
def test_damage_gives_an_error_or_where_it_can_be_told_the_right_result(lab, tmp_path, name, line, is_checked):
    whole, line, output = (lab / name).read_bytes(), f"{line} --output={tmp_path}/new", tmp_path / "new"
    assert call(lab, line).returncode == 0
    right = result(output)
    try:
        for content in damaged(whole, random.Random(name)):
            shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
            (lab / name).write_bytes(content)
            done = call(lab, line, [(resource.RLIMIT_AS, 2 * 10**9)])
            assert done.returncode in (0, 1) and "panicked" not in done.stderr, done.stderr
            assert output.exists() == (done.returncode == 0)
            assert done.returncode or not is_checked or result(output) == right
    finally:
        (lab / name).write_bytes(whole)


def test_a_kill_leaves_only_whole_files_and_the_run_goes_on_from_them(lab, tmp_path):
    def files(folder):
        paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        paths = (path for path in paths if path.name not in ("run.log", "timings.tsv"))
        return {path: (folder / path).read_bytes() for path in paths if not any(part[0] == "." for part in path.parts)}

    right = files(lab / "out")
    for delay in range(2 * TRIALS):
        run = subprocess.Popen(
            arguments(*RUN.split(), outdir=tmp_path), cwd=lab, start_new_session=True, stderr=subprocess.DEVNULL
        )
        time.sleep(0.02 + 0.2 * delay / TRIALS)
        os.killpg(run.pid, 9)
        run.wait()
        assert files(tmp_path).items() <= right.items()
    assert call(lab, f"{RUN} --outdir={tmp_path}").returncode == 0 and files(tmp_path) == right
    assert not list(tmp_path.rglob(".sliceweave-partial-*"))


def test_a_run_under_an_address_limit_with_no_tmp_and_many_threads_is_readable_by_the_group(lab, tmp_path):
    environment = os.environ | {"TMPDIR": "/nonexistent"}
    done = call(
        lab,
        f"{RUN} --threads=32 --outdir={tmp_path}/out",
        [(resource.RLIMIT_AS, 2 * 10**9)],
        env=environment,
        umask=0o027,
    )
    assert done.returncode == 0, done.stderr
    assert all(path.stat().st_mode & stat.S_IRGRP for path in tmp_path.rglob("*"))


def test_a_stage_says_if_the_job_has_too_little_memory_and_writes_the_same_bytes(lab, tmp_path):
    def reduce(name, limits=(), **variables):
        done = call(
            lab, f"tfidf-pca --threads=64 --output={tmp_path / name}" + COUNTS, limits, env=os.environ | variables
        )
        return done.stderr

    assert "allows" not in reduce("free.parquet", SLURM_MEM_PER_NODE="16000")
    assert "but Slurm allows 0.02 GB" in reduce("small.parquet", SLURM_MEM_PER_CPU="10", SLURM_CPUS_ON_NODE="2")
    assert (tmp_path / "free.parquet").read_bytes() == (tmp_path / "small.parquet").read_bytes()
    assert "but `ulimit -v` allows 0.60 GB" in reduce("limited.parquet", [(resource.RLIMIT_AS, 6 * 10**8)])


def test_a_damaged_model_is_made_again(lab, tmp_path):
    shutil.copytree(lab / "out", tmp_path / "out")
    whole = (lab / "out" / "model.safetensors").read_bytes()
    (tmp_path / "out" / "model.safetensors").write_bytes(whole[:-100])
    assert call(lab, f"{RUN} --outdir={tmp_path}/out").returncode == 0
    assert (tmp_path / "out" / "model.safetensors").read_bytes() == whole


def test_a_write_that_fails_names_the_file_and_leaves_nothing(lab, tmp_path):
    done = call(lab, f"tfidf-pca --output={tmp_path}/p.parquet" + COUNTS, [(resource.RLIMIT_FSIZE, 3000)])
    assert done.returncode == 1 and "cannot write" in done.stderr and "p.parquet" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_locked_read_only_h5ad_is_read(lab, tmp_path):
    matrix = tmp_path / "m.h5ad"
    shutil.copy(lab / "m.h5ad", matrix).chmod(0o444)
    with matrix.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        stage("import-slice", sample="s", matrix=matrix, output=tmp_path / "s.slice")


def test_a_second_run_in_one_folder_is_refused_and_slurms_reservation_limits_the_threads(lab):
    with (lab / "out" / ".sliceweave" / "lock").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "another run" in call(lab, f"{RUN} --outdir=out").stderr
    assert "on 1 threads" in call(lab, f"{RUN} --outdir=out", env=os.environ | {"SLURM_CPUS_PER_TASK": "1"}).stderr


@pytest.mark.parametrize(
    "name", ["report.html", "integrated.h5ad", "peak-sets/notes.txt", "markers.parquet", "run.log", "timings.tsv"]
)
def test_a_run_replaces_nothing_of_the_users(lab, tmp_path, name):
    if name.endswith("h5ad"):
        write_h5ad(tmp_path / name, [[1]])
    elif name.endswith("parquet"):
        pd.DataFrame({"mine": [1]}).to_parquet(tmp_path / name)
    else:
        write(tmp_path / name, "mine")
    before, done = (tmp_path / name).read_bytes(), call(lab, f"{RUN} --outdir={tmp_path}")
    assert done.returncode == 1 and "no stage wrote" in done.stderr and (tmp_path / name).read_bytes() == before


def test_a_run_replaces_no_result_that_its_reader_has_saved_again(lab, tmp_path):
    out = shutil.copytree(lab / "out", tmp_path / "out")
    table = pq.read_table(out / "domains.parquet")
    pq.write_table(table.append_column("mine", table["domain"]), out / "domains.parquet")
    pd.read_parquet(out / "counts/slice0.counts/qc.parquet").to_parquet(out / "counts/slice0.counts/qc.parquet")
    with h5py.File(out / "integrated.h5ad", "r+") as file:
        file["X/data"][0] += 1
    edited = {name: (out / name).read_bytes() for name in ["domains.parquet", "integrated.h5ad"]}
    done = call(lab, f"{RUN} --outdir={out}")
    assert done.returncode == 1 and all(
        f"{name}: no stage wrote" in done.stderr for name in [*edited, "slice0.counts/qc.parquet"]
    )
    assert all((out / name).read_bytes() == content for name, content in edited.items())

    # The domains are still those of the markers, until one is changed.
    report = f"write-report --input=out/embedding.parquet --markers=out/markers.parquet --domains={out}/domains.parquet"
    assert call(lab, f"{report} --output={tmp_path}/a.html").returncode == 0
    table.to_pandas().assign(domain=lambda own: own.domain.clip(1)).to_parquet(out / "domains.parquet")
    assert "markers does not belong with the domains" in call(lab, f"{report} --output={tmp_path}/b.html").stderr
