"""Other tools' embeddings, and degenerate ones."""

import anndata
import numpy as np
import pandas as pd
import pytest
from support.programs import stage
from support.tables import SPOT_COLUMNS, pooled_scores, read_embedding, write_embedding


def test_every_form_of_one_embedding_scores_the_same_and_noise_ranks_last(results, tmp_path):
    folder = results("scenario-6")
    spots, values = pd.read_parquet(folder / "labels.parquet"), read_embedding(folder / "embedding.parquet")
    wide = pd.concat([spots[SPOT_COLUMNS], pd.DataFrame(values).add_prefix("PC")], axis=1).sample(
        frac=1, random_state=0
    )
    wide = wide.assign(nCount_ATAC=np.arange(len(wide)) * 1e3, celltype=spots.label.str[-1].astype(int))
    wide.to_parquet(tmp_path / "wide.parquet")
    wide.to_csv(tmp_path / "european.csv", sep=";", decimal=",")
    pd.DataFrame(values, index=spots["sample"] + "#" + spots.barcode).to_csv(tmp_path / "tagged.csv")
    obs = spots.set_index(spots.barcode + "-" + spots["sample"]).rename_axis(None)[["sample", "label"]]
    noise = np.random.default_rng(0).normal(size=values.shape)
    obsm = {"X_tool": values, "X_noise": noise, "spatial": spots[["x", "y"]].to_numpy()}
    anndata.AnnData(obs=obs.rename(columns={"sample": "batch"}), obsm=obsm).write_h5ad(tmp_path / "all.h5ad")

    forms = ["wide.parquet", "european.csv", "tagged.csv", "all.h5ad:X_tool", "all.h5ad:X_noise"]
    inputs = [folder / "embedding.parquet", *(tmp_path / form for form in forms)]
    printed = stage("evaluate", input=inputs, labels=folder / "labels.parquet", output=tmp_path / "m.parquet")
    scores = pooled_scores(tmp_path / "m.parquet")
    assert scores["rank"].to_dict() == {"X_noise": 6} | dict.fromkeys(
        ["embedding", "wide", "european", "tagged", "X_tool"], 1
    )
    assert len(scores.drop("X_noise").drop_duplicates()) == 1
    assert printed.splitlines()[0].split()[-1] == "X_noise"
    labelled = {"input": folder / "embedding.parquet", "labels": folder / "labels.parquet"}
    stage("find-domains", output=tmp_path / "d.parquet", **labelled)
    stage("evaluate", domains=tmp_path / "d.parquet", groups="clustering", output=tmp_path / "c.parquet", **labelled)
    assert scores.ari.embedding == pooled_scores(tmp_path / "c.parquet").ari.item()

    stage("evaluate", input=tmp_path / "all.h5ad:X_tool", output=tmp_path / "alone.parquet")
    assert pooled_scores(tmp_path / "alone.parquet").loc["X_tool"].equals(scores.loc["X_tool"].drop("rank"))
    stage("evaluate", input=tmp_path / "all.h5ad:X_tool", groups="mixing,batch", output=tmp_path / "some.parquet")
    some = pooled_scores(tmp_path / "some.parquet").loc["X_tool"]
    assert len(some) == 10 and some.equals(scores.loc["X_tool"][some.index])
    wide[1:].to_csv(tmp_path / "short.csv")
    with pytest.raises(RuntimeError, match=r"short\.csv: it lacks 1 of"):
        stage(
            "evaluate", input=tmp_path / "short.csv", labels=folder / "labels.parquet", output=tmp_path / "no.parquet"
        )


def test_slices_with_the_same_barcodes_are_never_paired_by_guess(tmp_path):
    spots = pd.DataFrame({"sample": TWO, "barcode": [f"spot{row % 60}" for row in range(120)], "x": None, "y": None})
    ours = write_embedding(tmp_path / "ours.parquet", spots, RANDOM)
    pd.DataFrame(RANDOM, index=spots.barcode).to_csv(tmp_path / "other.csv")
    with pytest.raises(RuntimeError, match="could be in several slices"):
        stage("evaluate", input=[tmp_path / "other.csv", ours], output=tmp_path / "m.parquet")


RANDOM = np.random.default_rng(0).normal(size=(120, 4))
TWO, THREE = ["a"] * 60 + ["b"] * 60, ["p", "q", "r"] * 40


@pytest.mark.parametrize(
    ("values", "samples", "labels", "defined", "undefined"),
    [
        (np.ones((120, 4)), TWO, THREE, "label_asw", "batch_pcr"),
        (RANDOM, TWO, ["p"] * 120, "kbet", "label_asw"),
        (RANDOM, ["a"] * 120, THREE, "map", "ilisi"),
        (RANDOM, TWO, ["only"] + THREE[1:], "isolated_label_f1", None),
        (RANDOM, TWO, THREE[:60] + [None] * 60, "ari", "accuracy"),
        (RANDOM, TWO, [None] * 120, "ilisi", "ari"),
        (RANDOM[:2], ["a", "b"], ["p", "q"], "ari", "kbet"),
        (RANDOM[:1], ["a"], ["p"], None, "map"),
    ],
)
def test_degenerate_input_gets_a_value_or_a_reason(tmp_path, values, samples, labels, defined, undefined):
    rows = np.arange(len(values))
    spots = pd.DataFrame({"sample": samples, "barcode": rows.astype(str), "x": rows % 10.0, "y": rows // 10.0})
    spots.assign(label=labels).to_parquet(tmp_path / "labels.parquet")
    path = write_embedding(tmp_path / "e.parquet", spots, values)
    stage("evaluate", input=path, before=path, labels=tmp_path / "labels.parquet", output=tmp_path / "m.parquet")
    scores = pd.read_parquet(tmp_path / "m.parquet")
    assert (np.isfinite(scores.value) | scores.note.notna()).all()
    assert (
        not pd.read_parquet(tmp_path / "m.parquet", dtype_backend="pyarrow").value.dropna().astype(float).isna().any()
    )
    pooled = pooled_scores(tmp_path / "m.parquet").iloc[0]
    assert defined is None or np.isfinite(pooled[defined])
    assert undefined is None or np.isnan(pooled[undefined])
