"""Motif matches against a plain scan, and deviations against chromVAR's formula and its own example."""

import itertools

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import imported, needs_shared, refused, write, write_h5ad
from support.programs import REFERENCE, stage
from support.tables import count_folders, read_counts


def jaspar(motifs):
    return "".join(
        f">M{number} m{number}\n"
        + "".join(f"{base} [ {' '.join(map(str, row))} ]\n" for base, row in zip("ACGT", counts.T, strict=True))
        for number, counts in enumerate(motifs)
    )


def score(folder, counts, sequences, motifs, **flags):
    """Each sequence is one peak, on a contig of its own."""
    peaks = [f"c{number}:0-{len(sequence)}" for number, sequence in enumerate(sequences)]
    _, spots = imported(folder, matrix=write_h5ad(folder / "m.h5ad", counts, peaks))
    spots.reset_index()[["sample", "barcode"]].assign(domain=0).to_parquet(folder / "d.parquet")
    genome = "".join(
        f">c{number} note\r\n{sequence[:33]}\r\n{sequence[33:]}\r\n" for number, sequence in enumerate(sequences)
    )
    inputs = {
        "genome": write(folder / "g.fa.gz", genome),
        "motifs": write(folder / "motifs", motifs),
        "groups": folder / "d.parquet",
    }
    outputs = {name: folder / f"{name}.parquet" for name in ("output", "matches", "deviations")}
    stage("score-motifs", folder / "s.slice", **inputs, **outputs, **flags)
    return pd.read_parquet(outputs["matches"]), pd.read_parquet(outputs["deviations"])


def test_matches_are_those_of_a_plain_scan_in_either_format(tmp_path):
    random = np.random.default_rng(0)
    motifs = [random.multinomial(100, random.dirichlet([0.3] * 4, width)) for width in random.integers(5, 9, 20)]
    sequences = [
        "".join(random.choice(list("ACGTacgtN"), random.integers(40, 150), p=[0.12] * 8 + [0.04])) for _ in range(150)
    ]
    expected = [[] for _ in sequences]
    for number, counts in enumerate(motifs):
        scores = np.round(50 * np.log2((4 * counts + 0.8) / 100.8))
        words = np.array(list(itertools.product(range(4), repeat=len(counts))))
        totals = scores[np.arange(len(counts)), words].sum(axis=1)
        as_good = len(totals) - np.searchsorted(np.sort(totals), totals)
        hits = {
            "".join("ACGT"[base] for base in word)
            for word in words[(as_good <= 1e-3 * len(totals)) | (totals == totals.max())]
        }
        hits |= {word[::-1].translate(str.maketrans("ACGT", "TGCA")) for word in hits}
        for own, sequence in zip(expected, sequences, strict=True):
            own += [number] if any(word in sequence.upper() for word in hits) else []
    meme = "MEME version 4\n\nALPHABET= ACGT\n\n" + "".join(
        f"MOTIF M{number}\nletter-probability matrix: alength= 4 w= {len(counts)} nsites= 100 E= 0\n"
        + "".join(" ".join(map(str, row / 100)) + "\n" for row in counts)
        + "URL none\n\n"
        for number, counts in enumerate(motifs)
    )
    for text in (jaspar(motifs), meme):
        matches, _ = score(tmp_path, random.poisson(1, (5, 150)), sequences, text, p_value=1e-3)
        assert [list(own) for own in matches.motifs] == expected and sum(map(len, expected)) > 200


def test_deviations_follow_the_formula_and_planted_motifs_rank_first(demo, demo_data, tmp_path):
    inputs = {
        "genome": demo_data / "genome.fa.gz",
        "motifs": demo_data / "motifs.jaspar",
        "groups": demo / "domains.parquet",
    }
    stage("score-motifs", *count_folders(demo), **inputs, output=tmp_path / "o.parquet", matches=tmp_path / "m.parquet")
    peaks, counts = (
        pd.read_parquet(tmp_path / "m.parquet"),
        scipy.sparse.vstack([read_counts(folder) for folder in count_folders(demo)]).toarray(),
    )
    matches, backgrounds = (
        np.array([np.isin(np.arange(20), own) for own in peaks.motifs], float),
        np.stack(peaks.backgrounds),
    )
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())

    def raw(columns):
        return (counts[:, columns] @ matches) / (expected[:, columns] @ matches) - 1

    others = np.array([raw(columns) for columns in backgrounds.T])
    deviations, found = raw(np.arange(len(peaks))) - others.mean(axis=0), pd.read_parquet(demo / "deviations.parquet")
    assert np.allclose(np.stack(found.deviation), deviations, atol=1e-5)
    z, motifs = deviations / others.std(axis=0, ddof=1), pd.read_parquet(demo / "motifs.parquet")
    assert np.allclose(np.stack(found.z), z, atol=1e-4) and np.allclose(
        motifs.variability, z.std(axis=0, ddof=1)[motifs.number]
    )
    for matched in (peaks.gc.to_numpy(), np.log1p(counts.sum(axis=0))):
        assert np.corrcoef(matched, matched[backgrounds[:, 0]])[0, 1] > 0.9
    assert motifs.name[:5].str.startswith("type").all()
    best = pd.read_parquet(demo / "motif-enrichment.parquet").groupby("group").name.first()
    assert best.to_dict() == {str(kind): f"type{kind}" for kind in range(5)}
    wrong = inputs | {"genome": write(tmp_path / "short.fa", ">chr1\nACGT\n")}
    refused("lies beyond", "score-motifs", *count_folders(demo), **wrong, output=tmp_path / "x.parquet")


@pytest.mark.parametrize("bias", ["GC", "AT", "depth"])
def test_only_the_planted_motif_is_enriched_in_markers_that_differ_in_gc_or_depth(tmp_path, bias):
    """With the bias of depth, the deeper peaks are more often markers, and more often hold each motif."""
    random, peaks = np.random.default_rng(0), 4000
    trait = random.normal(size=peaks)
    is_marker = random.random(peaks) < 0.15 * np.exp(trait - 0.5)
    slope, strong = {"GC": (0.07, 0.95), "AT": (-0.07, 0.05), "depth": (0, 0.5)}[bias]

    def bases(share, length):
        return random.choice(4, length, p=[(1 - share) / 2, share / 2, share / 2, (1 - share) / 2])

    words, sequences = [bases(strong, 8) for _ in range(21)], [bases(0.5 + slope * own, 500) for own in trait]
    chances = np.outer(0.05 * np.exp(trait) * (bias == "depth"), np.ones(21))
    chances[:, 0] += 0.2 * is_marker
    for peak, motif in np.argwhere(random.random(chances.shape) < chances):
        sequences[peak][8 * motif : 8 * motif + 8] = words[motif]
    counts = random.poisson(5 * np.exp(trait if bias == "depth" else random.normal(size=peaks)), (20, peaks))
    names = [f"c{peak}:0-500" for peak in np.flatnonzero(is_marker)]
    pd.DataFrame({"group": "0", "feature": names}).to_parquet(tmp_path / "markers.parquet")
    texts = ["".join(np.array(list("ACGT"))[own]) for own in sequences]
    files, found = {"markers": tmp_path / "markers.parquet", "enrichment": tmp_path / "e.parquet"}, []
    for flags in ({}, {"preset": "paper"}):
        score(tmp_path, counts, texts, jaspar(np.eye(4, dtype=int)[words] * 100), **files, **flags)
        found.append(pd.read_parquet(files["enrichment"]).query("adjusted_p < 0.05").motif.tolist())
    assert found[0] == ["M0"] and len(found[1]) > 5


def assay(experiment, name):
    assays = vars(experiment.assays)[".xData"][".->data"].listData
    matrix = assays[name]
    if not hasattr(matrix, "p"):
        return np.asarray(matrix)
    return scipy.sparse.csc_matrix((np.asarray(matrix.x, float), matrix.i, matrix.p), matrix.Dim).toarray()


@needs_shared
@pytest.mark.filterwarnings("ignore")
def test_chromvars_own_example(tmp_path):
    """Its peaks get sequences with their GC content and their matches, so that the whole stage runs."""
    import rdata

    class WithoutCode(rdata.conversion.SimpleConverter):
        def _convert_next(self, data):
            is_code = hasattr(data, "info") and data.info.type.name in ("PROM", "CLO", "BCODE")
            return None if is_code else super()._convert_next(data)

    counts, matches, theirs = (
        WithoutCode().convert(rdata.parser.parse_file(REFERENCE / f"data/reference/chromvar/{name}.rda"))[name]
        for name in ("mini_counts", "mini_ix", "mini_dev")
    )
    gc, has = (
        counts.rowRanges.elementMetadata.listData["bias"],
        assay(matches, next(iter(vars(matches.assays)[".xData"][".->data"].listData))),
    )
    random = np.random.default_rng(0)
    words = random.permuted(np.tile(np.arange(16) % 4, (has.shape[1], 1)), axis=1)
    sequences = []
    for share, own in zip(gc, has, strict=True):
        sites = "".join("".join("ACGT"[base] for base in word) + "N" for word in words[own > 0])
        strong = round(1000 * share) - 8 * int(own.sum())
        sequences.append(sites + "G" * strong + "A" * (1000 - 16 * int(own.sum()) - strong))
    found, ours = score(
        tmp_path, assay(counts, "counts").T, sequences, jaspar(np.eye(4, dtype=int)[words] * 100), p_value=1e-10
    )
    assert [list(own) for own in found.motifs] == [list(np.flatnonzero(own)) for own in has]
    for name, column in (("deviations", "deviation"), ("z", "z")):
        correlation = np.corrcoef(np.stack(ours[column]).ravel(), assay(theirs, name).T.ravel())[0, 1]
        print(name, correlation)
        assert correlation > 0.95
