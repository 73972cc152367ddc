//! `simulate-slices`

mod conditions;
mod references;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{ArgAction, Args, Parser, ValueEnum};
use rayon::prelude::*;
use serde::Serialize;
use tracing::info;

use super::harness::{Resources, Sizes, Stage, WrongCall};
use super::values::{count, non_negative, positive, switch};
use crate::core::{Csr, Feature, Modality};
use crate::formats::h5ad::{Annotations, Column, H5adWriter};
use crate::formats::tables::Outputs;
use crate::formats::{bed, fragments};
use crate::methods::simulation::{
    BatchEffects, CellModel, DIFFERING_DOMAIN, Planted, Scenario, SimulatedDesign, SimulatedSpot, ToyGenome, barcode,
    lay_out,
};

/// Records how a folder's slices were made, and marks the folder as one that may be written again.
const RECORD: &str = "simulation.yaml";
/// About this many counts are in memory at once.
const BLOCK_COUNTS: f64 = 3e7;

/// Simulates slices with known domains and batch effects, as the INSTINCT paper does.
///
/// Scenarios: 1-3 five cell types, ever more mixed; 4 shifted crops; 5 a domain missing from one slice;
/// 6 a small domain in one slice only; 7 eight types; 8-10 eight branches of a trajectory, ever more mixed.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  simulate-slices --scenario 1 --outdir simulated\n  sliceweave run --input simulated/samples.csv --outdir results"
)]
pub struct SimulateSlices {
    /// The folder for the slices and their samples.csv
    #[arg(long, value_name = "DIR")]
    outdir: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// Which of the paper's scenarios
    #[arg(long, value_name = "1-10", default_value_t = 1, value_parser = count::<1, 10>)]
    scenario: usize,
    /// Spots per slice, before scenarios 4 to 6 cut some away
    #[arg(long, value_name = "PER_SLICE", default_value_t = 2000, value_parser = count::<4, 100_000_000>)]
    spots: usize,
    /// Slices; their batch effects repeat in threes: biological, technical, both
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = count::<1, 10_000>)]
    slices: usize,
    /// Peaks or genes
    #[arg(long, value_name = "N", default_value_t = 169_221, value_parser = count::<10, 10_000_000>)]
    features: usize,
    /// The mean count of a spot [default: about 0.9 per feature, as in the paper]
    #[arg(long, value_name = "COUNTS_PER_SPOT", value_parser = positive)]
    depth: Option<f64>,
    /// What the features are
    #[arg(long, ignore_case = true, default_value = "peaks")]
    modality: Modality,
    /// What to write
    #[arg(long, ignore_case = true, default_value = "matrix")]
    format: Format,
    /// The pool of cells that spots are made of [default: the paper's 10,000, or fewer for few spots]
    #[arg(long, value_name = "N", value_parser = count::<8, 1_000_000>)]
    cells: Option<usize>,
    /// The spread of the biological batch effect
    #[arg(long, value_name = "SPREAD", default_value_t = 0.5, value_parser = non_negative)]
    biological_effect: f64,
    /// The spread of the technical batch effect
    #[arg(long, value_name = "SPREAD", default_value_t = 0.1, value_parser = non_negative)]
    technical_effect: f64,
    /// Give each slice its own biological effect, which is harder than the paper's task
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set, value_parser = switch)]
    independent_effects: bool,
    /// For peaks: also write a toy genome, genes, motifs, gene sets and SNPs [default: true up to 20,000 peaks]
    #[arg(long, value_name = "BOOL", value_parser = switch)]
    references: Option<bool>,
    /// Seeds everything
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    #[serde(flatten)]
    planting: conditions::Planting,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Format {
    /// An h5ad per slice
    Matrix,
    /// Fragments, peaks, positions and labels per slice
    Fragments,
}

impl Stage for SimulateSlices {
    const NAME: &str = "simulate-slices";
    const OUTPUTS: &[&str] = &[];
    const FILLS: &[&str] = &["outdir"];
    const RESOURCES: Resources = Resources::Medium;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        Vec::new()
    }

    fn memory(&self, _: &Sizes) -> usize {
        let Settings { scenario, spots, features, cells, depth, .. } = self.settings;
        let pool = cells.unwrap_or(Scenario(scenario).paper_cells().min(5 * spots)) * features / 2;
        pool + 100 * features
            + 200 * spots
            + 12 * BLOCK_COUNTS.min(spots as f64 * depth.unwrap_or(features as f64)) as usize
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let Settings { spots, slices, features, depth, modality, format, seed, .. } = self.settings;
        if (modality, format) == (Modality::Genes, Format::Fragments) {
            bail!(WrongCall("genes have no fragments; use --format matrix".to_owned()));
        }
        let (design, differences) = self.settings.planting.design(features, seed)?.unzip();
        let names: Vec<String> =
            (0..design.map_or(slices, |own| own.slices())).map(|slice| format!("slice{slice}")).collect();
        let sheet = self.sheet(&names, design)?;
        let scenario = Scenario(self.settings.scenario);
        let model = CellModel::new(
            scenario,
            self.settings.cells.unwrap_or(scenario.paper_cells().min(5 * spots)),
            features,
            seed,
        );
        let batch = BatchEffects {
            biological: self.settings.biological_effect as f32,
            technical: self.settings.technical_effect as f32,
            independent: self.settings.independent_effects,
        };
        // The paper's batch effects are shared by slices, and would make subjects depend on each other.
        let (batch, mut planted) = (if design.is_some() { BatchEffects::default() } else { batch }, Vec::new());
        for (slice, name) in names.iter().enumerate() {
            let (growth, factors) = design.map(|design| design.factors(slice, features)).unzip();
            let pool = model.pool(slice, batch, depth, &factors.unwrap_or_default());
            let spots = lay_out(scenario, slice, spots, &model.types, growth, seed);
            if let (0, Some(design), Some(count)) = (slice, design, differences) {
                planted = design.plant(count, &pool.totals(model.types[DIFFERING_DOMAIN].clone(), features));
                let truth = conditions::truth(&design, &planted, &self.features());
                outputs.create(&self.outdir.join(conditions::TRUTH), |path| Ok(fs::write(path, truth)?))?;
            }
            if slice == 0 && self.has_references() {
                let raised =
                    planted.iter().filter(|own| own.is_up && own.condition == 1).map(|own| own.feature).collect();
                references::write(outputs, &self.outdir, &Planted::new(self.genome(), &pool, &model.types, raised))?;
            }
            let share = depth.map_or(1.0, |depth| pool.share_for_depth(&spots, depth));
            let (mut counts, mut entries) = (0.0, 0.0);
            let blocks =
                spots.chunks((BLOCK_COUNTS / depth.unwrap_or(features as f64)).clamp(1.0, 1e5) as usize).map(|spots| {
                    let block = pool.counts(spots, features, share, slice, seed);
                    let block = design.map(|design| design.apply(&planted, slice, spots, &block)).unwrap_or(block);
                    counts += block.values.iter().map(|&count| u64::from(count)).sum::<u64>() as f64;
                    entries += block.values.len() as f64;
                    (spots, block)
                });
            match format {
                Format::Matrix => self.write_matrix(outputs, name, &spots, blocks.map(|(_, block)| block))?,
                Format::Fragments => self.write_fragments(outputs, (slice, name), &spots, blocks)?,
            }
            let per_spot = |total: f64| total / spots.len() as f64;
            info!(
                "{name}: {} spots with {:.0} counts in {:.0} features each, on average",
                spots.len(),
                per_spot(counts),
                per_spot(entries)
            );
        }
        let record = serde_yaml::to_string(&std::collections::BTreeMap::from([(Self::NAME, &self.settings)]))?;
        outputs.create(&self.outdir.join(RECORD), |path| Ok(fs::write(path, record)?))?;
        outputs.create(&self.outdir.join("samples.csv"), |path| Ok(fs::write(path, sheet)?))
    }
}

impl SimulateSlices {
    /// The text of `samples.csv`. Refuses to replace files that no simulation wrote.
    fn sheet(&self, names: &[String], design: Option<SimulatedDesign>) -> Result<String> {
        let (header, suffixes): (_, &[&str]) = match self.settings.format {
            Format::Matrix => ("sample,matrix", &["h5ad"]),
            Format::Fragments => (
                "sample,fragments,peaks,positions,labels",
                &["fragments.tsv.gz", "peaks.bed", "spots.csv", "spots.csv"],
            ),
        };
        let files = |name: &String| suffixes.iter().map(|suffix| format!("{name}.{suffix}")).collect::<Vec<_>>();
        let others = references::FILES
            .into_iter()
            .filter(|_| self.has_references())
            .chain(["samples.csv"])
            .chain(design.map(|_| conditions::TRUTH))
            .map(str::to_owned);
        for file in names.iter().flat_map(files).chain(others).map(|file| self.outdir.join(file)) {
            ensure!(
                !file.exists() || self.outdir.join(RECORD).exists(),
                "{}: it exists and is not simulated; choose another --outdir",
                file.display()
            );
        }
        let row = |(slice, name): (usize, &String)| {
            let described = design.map(|design| conditions::cells(&design, slice)).unwrap_or_default();
            format!("{name},{}{described}\n", files(name).join(","))
        };
        let described = if design.is_some() { ",condition,subject" } else { "" };
        Ok(format!("{header}{described}\n{}", names.iter().enumerate().map(row).collect::<String>()))
    }

    fn has_references(&self) -> bool {
        self.settings.modality == Modality::Peaks
            && self.settings.references.unwrap_or(self.settings.features <= 20_000)
    }

    fn genome(&self) -> ToyGenome {
        ToyGenome { features: self.settings.features, seed: self.settings.seed }
    }

    fn features(&self) -> Vec<Feature> {
        if self.settings.modality == Modality::Peaks { self.genome().peaks() } else { self.genome().genes() }
    }

    fn write_matrix(
        &self,
        outputs: &mut Outputs,
        name: &str,
        spots: &[SimulatedSpot],
        mut blocks: impl Iterator<Item = Csr<u32>>,
    ) -> Result<()> {
        let column = |value: fn(&SimulatedSpot) -> String| spots.iter().map(value).collect::<Vec<_>>();
        let annotations = Annotations {
            obs_names: column(|spot| barcode(spot.number)),
            var_names: self.features().into_iter().map(|feature| feature.id).collect(),
            obs: vec![
                ("label".to_owned(), Column::Text(column(|spot| format!("type{}", spot.label)))),
                ("domain".to_owned(), Column::Text(column(|spot| format!("domain{}", spot.domain)))),
            ],
            obsm: vec![("spatial".to_owned(), Column::Positions(spots.iter().map(|spot| spot.position).collect()))],
            ..Annotations::default()
        };
        outputs.create(&self.outdir.join(format!("{name}.h5ad")), |path| {
            let mut writer = H5adWriter::create(&path, &annotations)?;
            blocks.try_for_each(|block| writer.append(0, &block.into_floats()))?;
            writer.finish()
        })
    }

    fn write_fragments<'a>(
        &self,
        outputs: &mut Outputs,
        (slice, name): (usize, &str),
        spots: &[SimulatedSpot],
        blocks: impl Iterator<Item = (&'a [SimulatedSpot], Csr<u32>)>,
    ) -> Result<()> {
        const SPOTS_PER_PIECE: usize = 16;
        let (genome, target) = (self.genome(), |suffix: &str| self.outdir.join(format!("{name}.{suffix}")));
        outputs.create(&target("peaks.bed"), |path| Ok(fs::write(path, bed::lines(&genome.called_peaks(slice)))?))?;
        outputs.create(&target("spots.csv"), |path| {
            let mut out = BufWriter::new(File::create(path)?);
            writeln!(out, "barcode,x,y,label,domain")?;
            for SimulatedSpot { number, position: [x, y], label, domain, .. } in spots {
                writeln!(out, "{},{x},{y},type{label},domain{domain}", barcode(*number))?;
            }
            Ok(out.flush()?)
        })?;
        outputs.create(&target("fragments.tsv.gz"), |path| {
            let mut file = File::create(path)?;
            for (spots, counts) in blocks {
                let pieces = spots.par_chunks(SPOTS_PER_PIECE).enumerate().map(|(piece, spots)| {
                    let mut text = Vec::new();
                    for (spot, row) in spots.iter().zip(piece * SPOTS_PER_PIECE..) {
                        let barcode = barcode(spot.number);
                        for (contig, start, end) in genome.fragments(slice, spot.number, counts.entries(row)) {
                            writeln!(text, "chr{contig}\t{start}\t{end}\t{barcode}\t1")?;
                        }
                    }
                    fragments::compress(&text)
                });
                pieces.collect::<Result<Vec<_>>>()?.iter().try_for_each(|piece| file.write_all(piece))?;
            }
            Ok(file.write_all(&fragments::end_marker()?)?)
        })
    }
}
