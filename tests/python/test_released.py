"""Files of format 1, which an earlier release wrote for two of the demo's slices."""

import pandas as pd
import pytest
from helpers import write
from safetensors.numpy import load_file
from support.programs import ROOT, stage

FIRST = ROOT / "test-data" / "released" / "1"


def exported(folder):
    parts = {name: FIRST / f"{name}.safetensors" for name in ("projection", "weights")}
    tables = {"input": FIRST / "embedding.parquet", "domains": FIRST / "domains.parquet"}
    stage("export-model", **parts, **tables, labels=FIRST / "labels.parquet", output=folder / "model.safetensors")
    assert float(load_file(folder / "model.safetensors")["spatial_prior"].tobytes()) == 20
    return folder / "model.safetensors"


@pytest.mark.parametrize("model", [lambda _: FIRST / "model.safetensors", exported], ids=["model", "parts"])
def test_the_third_slice_gets_the_domains_that_it_got_then(tmp_path, demo_data, model):
    row = f"third,{demo_data / 'slice2.fragments.tsv.gz'},{demo_data / 'slice2.spots.csv'}\n"
    sheet = write(tmp_path / "new.csv", "sample,fragments,positions\n" + row)
    stage("sliceweave", "apply", model=model(tmp_path), input=sheet, outdir=tmp_path / "out")
    now, then = pd.read_parquet(tmp_path / "out" / "domains.parquet"), pd.read_parquet(FIRST / "placed-domains.parquet")
    assert now.barcode.equals(then.barcode) and not now.novel.any()
    assert (now.domain == then.domain).mean() >= 0.98
