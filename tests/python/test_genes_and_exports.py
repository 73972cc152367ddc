"""Gene scores against a plain script, liftOver against its test points, and the files for other tools."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import needs_shared, read_values, write
from support.programs import REFERENCE, stage
from support.tables import count_folders, read_counts, read_embedding


@pytest.mark.parametrize("source", ["fragments", "peaks"])
def test_gene_scores_follow_archrs_definition(demo, demo_data, tmp_path, source):
    random = np.random.default_rng(0)
    starts = np.sort(random.integers(0, 1_900_000, 25))
    genes = pd.DataFrame(
        {"start": starts, "end": starts + random.integers(500, 90_000, 25), "strand": random.choice(["+", "-"], 25)}
    )
    lines = (
        f'1\t.\texon\t{gene.start + 1}\t{gene.end}\t.\t{gene.strand}\t.\tgene_id "g{gene.Index}";\n'
        for gene in genes.itertuples()
    )
    folder, path = count_folders(demo)[0], demo_data / "slice0.fragments.tsv.gz"
    flags = {"fragments": path} if source == "fragments" else {}
    stage(
        "score-genes",
        gtf=write(tmp_path / "g.gtf", "".join(lines)),
        slice=folder,
        output=tmp_path / "s.values",
        **flags,
    )

    barcodes = pd.Index(pd.read_parquet(folder / "spots.parquet").barcode)
    if source == "fragments":
        table = pd.read_csv(path, sep="\t", header=None, names=["contig", "start", "end", "barcode", "reads"]).query(
            "contig == 'chr1'"
        )
        counts = np.zeros((len(barcodes), 4400))
        for sites in (table.start, table.end - 1):
            np.add.at(counts, (barcodes.get_indexer(table.barcode), sites // 500), 1)
        counts, low = counts.clip(max=4), 500 * np.arange(4400)
        high = low + 500
    else:
        peaks = pd.read_parquet(folder / "features.parquet").query("contig == 'chr1'")
        counts, low, high = read_counts(folder).toarray()[:, peaks.index], peaks.start.to_numpy(), peaks.end.to_numpy()
    genes = genes.assign(
        start=(genes.start - 5000 * (genes.strand == "+")).clip(0), end=genes.end + 5000 * (genes.strand == "-")
    )
    genes, inverse = genes.sort_values("start"), 1 / (genes.end - genes.start)
    left = (genes.end.shift(1) + 500).fillna(0).clip(genes.start - 100_000, genes.start - 1000)
    right = (genes.start.shift(-1) - 500).fillna(1e12).clip(genes.end + 1000, genes.end + 100_000)
    expected = np.zeros((len(barcodes), len(genes)))
    for gene in genes.itertuples():
        gap = np.maximum(gene.start - high, low - gene.end).clip(0)
        weights = (np.exp(-gap / 5000) + np.exp(-1)) * (high > left[gene.Index]) * (low < right[gene.Index])
        expected[:, gene.Index] = counts @ weights * (1 + 4 * (inverse[gene.Index] - inverse.min()) / np.ptp(inverse))
    assert np.allclose(
        read_values(tmp_path / "s.values"), 1e4 * expected / expected.sum(axis=1, keepdims=True), rtol=1e-4
    )


def read_bed(path):
    return pd.read_csv(path, sep="\t", header=None, names=["contig", "start", "end"])


@needs_shared
def test_lifted_points_are_the_chains_test_points(tmp_path):
    folder = REFERENCE / "data/reference/liftover"
    points = pd.read_csv(
        folder / "hg17ToHg18.testpoints.txt.gz", sep="\t", names=["contig", "start", "new", "place"]
    ).drop_duplicates()
    points[["contig", "start"]].assign(end=points.start + 1).to_parquet(tmp_path / "points.parquet", index=False)
    names = points.contig + ":" + points.start.astype(str) + "-" + (points.start + 1).astype(str)
    pd.DataFrame({"group": (np.arange(len(points)) % 97).astype(str), "feature": names}).to_parquet(
        tmp_path / "m.parquet"
    )
    files = {
        "markers": tmp_path / "m.parquet",
        "tested": tmp_path / "points.parquet",
        "chain": folder / "hg17ToHg18.over.chain.gz",
    }
    stage("export-peaks", **files, outdir=tmp_path / "sets")
    for group in range(97):
        expected, found = points[group::97].query("new != '-'"), read_bed(tmp_path / "sets" / f"{group}.bed")
        assert sorted(zip(found.contig, found.start, strict=True)) == sorted(
            zip(expected.new, expected.place.astype(int), strict=True)
        )


def test_a_peak_lifts_whole_or_not_at_all_on_either_strand(tmp_path):
    chain = "chain 9 chr1 900 + 10 110 chrA 500 - 20 125 1\n40\t10\t15\n50\n\n"
    pd.DataFrame({"group": "../a b", "feature": ["chr1:10-30", "chr1:40-70"]}).to_parquet(tmp_path / "m.parquet")
    files = {"markers": tmp_path / "m.parquet", "tested": write(tmp_path / "p.bed", "chr1\t10\t30\nchr1\t40\t70\n")}
    for share, expected in ((0.95, [[460, 480]]), (0.5, [[415, 450], [460, 480]])):
        stage(
            "export-peaks", **files, chain=write(tmp_path / "c.chain", chain), min_match=share, outdir=tmp_path / "sets"
        )
        assert read_bed(tmp_path / "sets" / "___a_b.bed")[["start", "end"]].to_numpy().tolist() == expected


def test_ldsc_and_snpsea_files_mark_the_snps_of_an_interval_join(demo, demo_data):
    snps = pd.read_csv(demo_data / "snps.bim", sep="\t", names=["CHR", "SNP", "CM", "BP", "A1", "A2"])
    markers, peaks = pd.read_parquet(demo / "markers.parquet"), pd.read_parquet(demo / "tested.parquet")
    for name in ("0", "3", "background"):
        own = peaks[
            ~peaks.id.isin(markers.feature)
            if name == "background"
            else peaks.id.isin(markers.feature[markers.group == name])
        ]
        assert (
            read_bed(demo / "peak-sets" / f"{name}.bed").to_numpy().tolist()
            == own[["contig", "start", "end"]].to_numpy().tolist()
        )
        pairs = snps.assign(contig="chr" + snps.CHR.astype(str)).merge(own, on="contig").query("start < BP <= end")
        annotation = pd.concat(
            [pd.read_csv(demo / "peak-sets" / f"{name}.{number}.annot.gz", sep=r"\s+") for number in range(1, 6)]
        )
        assert list(annotation)[:4] == ["CHR", "BP", "SNP", "CM"] and annotation.SNP.tolist() == snps.SNP.tolist()
        assert len(pairs) > 0 and annotation.iloc[:, 4].tolist() == snps.SNP.isin(pairs.SNP).tolist()
        assert set((demo / "peak-sets" / f"{name}.snps.txt").read_text().split()) == set(pairs.SNP)


def test_scanpy_takes_its_first_steps_on_the_h5ad(demo):
    import scanpy

    data = scanpy.read_h5ad(demo / "integrated.h5ad")
    totals = scanpy.pp.calculate_qc_metrics(data, percent_top=None)[0].total_counts
    assert np.allclose(totals, np.concatenate([read_counts(folder).toarray().sum(1) for folder in count_folders(demo)]))
    scanpy.pp.normalize_total(data)
    scanpy.pp.log1p(data)
    scanpy.tl.rank_genes_groups(data, "domain", method="wilcoxon")
    assert scanpy.get.rank_genes_groups_df(data, "0").pvals_adj.min() < 1e-3


def test_the_h5ad_opens_without_warnings_and_scanpy_draws_it(demo):
    import anndata
    import matplotlib
    import scanpy

    subprocess.run(
        [
            sys.executable,
            "-c",
            "import anndata, sys, warnings; warnings.simplefilter('error'); anndata.read_h5ad(sys.argv[1])",
            demo / "integrated.h5ad",
        ],
        check=True,
    )
    data, domains = anndata.read_h5ad(demo / "integrated.h5ad"), pd.read_parquet(demo / "domains.parquet")
    assert (data.X.toarray() == np.concatenate([read_counts(folder).toarray() for folder in count_folders(demo)])).all()
    assert (data.obsm["X_sliceweave"] == read_embedding(demo / "embedding.parquet")).all()
    assert (data.obsm["spatial"] == domains[["x", "y"]]).all().all() and (
        data.obs.domain.astype(int).to_numpy() == domains.domain
    ).all()
    assert data.obs.label.isna().tolist() == pd.read_parquet(demo / "labels.parquet").label.isna().tolist()
    matplotlib.use("Agg")
    for axes in (
        scanpy.pl.umap(data, color="domain", show=False),
        scanpy.pl.embedding(data, "spatial", color="domain", show=False),
    ):
        assert len(axes.collections[0].get_offsets()) == data.n_obs


def test_adjusted_values_become_a_layer_and_give_markers(demo_data, tmp_path):
    import anndata

    settings = write(tmp_path / "s.yaml", "train: {epochs: 8, hidden: 64}")
    stage(
        "sliceweave",
        "run",
        input=demo_data / "samples.csv",
        outdir=tmp_path,
        method="spatialign",
        adjusted=True,
        config=settings,
    )
    data, folders = anndata.read_h5ad(tmp_path / "integrated.h5ad"), sorted((tmp_path / "adjusted").iterdir())
    layer = data[:, pd.read_parquet(folders[0] / "features.parquet").id].layers["adjusted"]
    assert (layer.toarray() == np.concatenate([read_values(folder) for folder in folders])).all()
    stage("find-markers", *folders, groups=tmp_path / "domains.parquet", output=tmp_path / "m.parquet")
    assert pd.read_parquet(tmp_path / "m.parquet").group.nunique() == 5
