//! `export-h5ad`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};
use ndarray::Array2;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::harness::{Resources, Sizes, Stage, paths};
use super::result_files::ResultFiles;
use crate::core::{Csr, Feature, Labels, Spots, made_unique};
use crate::formats::h5ad::{Annotations, Column, H5adWriter, Named};
use crate::formats::in_file;
use crate::formats::palette::{self, PALETTE};
use crate::formats::tables::study::Study;
use crate::formats::tables::{Kind, Outputs, per_spot};
use crate::numerics::by_row::select_rows;

/// The matrices are written in blocks of about this many entries.
const BLOCK_ENTRIES: usize = 1 << 22;

/// Writes a run's results as one h5ad for Scanpy and Squidpy.
///
/// X holds the counts; obs the sample, domain, labels, quality and the user's own columns; obsm `spatial`, `X_sliceweave`, `X_pca`
/// and `X_umap`. The matrices are streamed, so memory does not grow with them.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  export-h5ad --input embedding.parquet --domains domains.parquet --umap umap.parquet \\\n    --output integrated.h5ad E11.counts E13.counts"
)]
pub struct ExportH5ad {
    /// The slices, from fragment-count. Without them X has no columns
    #[arg(value_name = "S.counts")]
    counts: Vec<PathBuf>,
    /// The embedding
    #[arg(long, value_name = "embedding.parquet")]
    input: PathBuf,
    /// The components before integration
    #[arg(long, value_name = "pca.parquet")]
    before: Option<PathBuf>,
    #[command(flatten)]
    results: ResultFiles,
    /// A slice's adjusted values, for the layer `adjusted`. Give it once per slice
    #[arg(long, value_name = "S.values", requires = "counts")]
    adjusted: Vec<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "integrated.h5ad")]
    output: PathBuf,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The embedding's key in obsm
    #[arg(long, value_name = "NAME", default_value = "X_sliceweave")]
    key: String,
}

impl Stage for ExportH5ad {
    const NAME: &str = "export-h5ad";
    const WRITES: &str = "h5ad";
    const RESOURCES: Resources = Resources::Low;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        [paths(self.counts.iter().chain(&self.adjusted).chain([&self.input]), &[&self.before]), self.results.paths()]
            .concat()
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + 300 * sizes.spots + 16 * BLOCK_ENTRIES.min(sizes.entries)
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, embedding) = per_spot::read_embedding(&self.input, &[Kind::Embedding, Kind::Pca])?;
        let [counts, adjusted] = [&self.counts, &self.adjusted]
            .map(|folders| (!folders.is_empty()).then(|| Study::open(folders, &spots)).transpose());
        let (counts, adjusted) = (counts?, adjusted?);
        // The matrices arrive in their folders' order, which is the run's unless a user changed that.
        let order = counts.as_ref().map_or_else(|| (0..spots.len()).collect(), Study::visiting_order);
        let features = counts.as_ref().map_or(Ok(&[][..]), Study::features)?;
        let mut annotations = self.spot_annotations(&spots, &embedding, counts.as_ref(), &order)?;
        (annotations.var_names, annotations.var) = feature_annotations(features);
        annotations.var.extend(counts.as_ref().and_then(slices_measured));
        let entries = |folders: &[PathBuf]| Sizes::of(&paths(folders, &[])).entries;
        annotations.most_entries = entries(&self.counts).max(entries(&self.adjusted));
        annotations.provenance = serde_json::to_string(&outputs.provenance(Kind::H5ad))?;
        let columns = adjusted.as_ref().map(|study| places_among(study, features, &order)).transpose()?;
        annotations.layers.extend(columns.as_ref().map(|_| "adjusted"));
        outputs.create(&self.output, |path| {
            let mut writer = H5adWriter::create(&path, &annotations)?;
            match &counts {
                Some(study) => study.visit_batches(BLOCK_ENTRIES, |_, block| writer.append(0, block))?,
                None => writer.append(0, &Csr::blank(spots.len()))?,
            }
            if let Some((study, columns)) = adjusted.zip(columns) {
                study.visit_batches(BLOCK_ENTRIES, |_, block| {
                    writer.append(
                        1,
                        &Csr {
                            indices: block.indices.iter().map(|&own| columns[own as usize]).collect(),
                            ..block.clone()
                        },
                    )
                })?;
            }
            writer.finish()
        })
    }
}

impl ExportH5ad {
    fn spot_annotations(
        &self,
        spots: &Spots,
        embedding: &Array2<f32>,
        counts: Option<&Study>,
        order: &[usize],
    ) -> Result<Annotations> {
        let (results, rows) = (self.results.read(spots)?, || order.iter().copied());
        let quality = counts.map_or(Ok(Vec::new()), |study| study.measures(spots.len()))?;
        let users = self.results.users_columns(spots, &results, &quality)?;
        let matrix = |values: &Array2<f32>| {
            Column::Matrix(select_rows(values, order).into_raw_vec_and_offset().0, values.ncols())
        };
        let mut all = Annotations {
            obs_names: made_unique(
                rows().map(|row| format!("{}_{}", spots.sample_of(row), spots.barcodes[row])).collect(),
            ),
            ..Annotations::default()
        };
        all.obs.push(("barcode".to_owned(), Column::Text(rows().map(|row| spots.barcodes[row].clone()).collect())));
        for (name, Labels { names, codes }) in [("sample", Labels::of_slices(spots))].into_iter().chain(results.classes)
        {
            if let Some(colours) =
                palette::places(name, &names).into_iter().map(|place| Some(PALETTE.get(place)?.to_string())).collect()
            {
                all.uns.push((format!("{name}_colors"), Column::Text(colours)));
            }
            all.obs.push((
                name.to_owned(),
                Column::Categories(Labels { names, codes: rows().map(|row| codes[row]).collect() }),
            ));
        }
        for (name, values) in
            results.measures.into_iter().map(|(name, values)| (name.to_owned(), values)).chain(quality)
        {
            all.obs.push((name, Column::Numbers(rows().map(|row| values[row].unwrap_or(f64::NAN)).collect())));
        }
        all.obs.extend(users.into_iter().map(|(name, values)| (name, values.select(rows().map(Some)).into())));
        all.obsm.push((self.settings.key.clone(), matrix(embedding)));
        if let Some(path) = &self.before {
            let (own, components) = per_spot::read_embedding(path, &[Kind::Pca])?;
            in_file(path, || per_spot::check_same_rows(&own, spots))?;
            all.obsm.push(("X_pca".to_owned(), matrix(&components)));
        }
        for (name, layout) in ["X_umap", "X_umap_before"].into_iter().zip(results.layouts) {
            all.obsm.push((name.to_owned(), Column::Matrix(rows().flat_map(|row| layout[row]).collect(), 2)));
        }
        if spots.positions.iter().any(Option::is_some) {
            all.obsm.push((
                "spatial".to_owned(),
                Column::Positions(rows().map(|row| spots.positions[row].unwrap_or([f64::NAN; 2])).collect()),
            ));
        }
        Ok(all)
    }
}

/// As Scanpy reads 10x files: names in the index, made unique, and identifiers beside them.
fn feature_annotations(features: &[Feature]) -> (Vec<String>, Named) {
    let names = made_unique(features.iter().map(|feature| feature.name.clone()).collect());
    let peaks: Vec<_> = features.iter().filter_map(|feature| feature.interval.as_ref()).collect();
    let columns = match peaks.len() {
        0 => vec![("gene_ids", Column::Text(features.iter().map(|gene| gene.id.clone()).collect()))],
        _ => vec![
            (
                "chrom",
                Column::Categories(Labels::from_names(
                    &peaks.iter().map(|peak| Some(&peak.contig)).collect::<Vec<_>>(),
                )),
            ),
            ("start", Column::Integers(peaks.iter().map(|peak| peak.start as i64).collect())),
            ("end", Column::Integers(peaks.iter().map(|peak| peak.end as i64).collect())),
        ],
    };
    (
        names,
        columns.into_iter().filter(|_| !features.is_empty()).map(|(name, column)| (name.to_owned(), column)).collect(),
    )
}

/// X cannot tell a zero from a feature that a slice did not measure. This shows where that matters, if anywhere.
fn slices_measured(study: &Study) -> Option<(String, Column)> {
    let count = |feature: usize| study.members.iter().filter(|member| member.measured[feature]).count() as i64;
    let counts: Vec<i64> = (0..study.members[0].measured.len()).map(count).collect();
    counts
        .iter()
        .any(|&own| own < study.members.len() as i64)
        .then(|| ("slices_measured".to_owned(), Column::Integers(counts)))
}

/// The column of each adjusted feature among all the features.
fn places_among(adjusted: &Study, features: &[Feature], order: &[usize]) -> Result<Vec<u32>> {
    let columns: FxHashMap<&String, u32> = features.iter().map(|feature| &feature.id).zip(0..).collect();
    in_file(&adjusted.members[0].folder, || {
        ensure!(adjusted.visiting_order() == order, "its spots are in another order than the counts'");
        let place = |own: &Feature| {
            columns.get(&own.id).copied().with_context(|| format!("its feature {:?} is not among the counts'", own.id))
        };
        adjusted.features()?.iter().map(place).collect()
    })
}
