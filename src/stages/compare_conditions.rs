//! `compare-conditions`

mod enriched;
mod pseudobulk;
mod summed;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use rayon::prelude::*;
use serde::Serialize;
use tracing::{info, warn};

use super::harness::{Resources, Sizes, Stage, WrongCall, paths};
use super::values;
use crate::core::{Design, Difference, Differences, Labels, Modality, distinct, examples, made_unique};
use crate::formats::in_file;
use crate::formats::tables::{Kind, Outputs, design, differences, motif_scores, per_spot};
use crate::formats::text::column_key;
use crate::methods::conditions::{Comparison, Contrast, Sums, adjust_families, test_counts, test_means, test_shares};
use summed::{Grouped, Summed};

/// Their number is not known until they are read.
const USUAL_GROUPS: usize = 12;

/// Tests what differs between conditions: each feature in each domain and in the whole tissue, and each domain's share.
///
/// The counts are summed by subject and domain, so that subjects are the replicates, and tested by a moderated
/// quasi-likelihood test after TMM normalisation. A subject in two conditions is a pair, and batch is a covariate.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  compare-conditions --design samples.csv --groups domains.parquet --baseline control \\\n    --output differences.parquet --abundance abundance.parquet counts/*.counts"
)]
pub struct CompareConditions {
    /// The slices: counts, paired RNA from import-slice, or gene scores
    #[arg(required = true, value_name = "S.counts")]
    counts: Vec<PathBuf>,
    /// Each slice's condition, and any subject and batch: the sample sheet, or from import-design
    #[arg(long, value_name = "samples.csv | design.parquet")]
    design: PathBuf,
    /// Domains, labels or annotations. Spots of no group count only towards the whole tissue
    #[arg(long, value_name = "domains.parquet")]
    groups: PathBuf,
    /// A slice's paired RNA or gene scores, to compare as well. Give it once per slice
    #[arg(long, value_name = "S.values")]
    genes: Vec<PathBuf>,
    /// Gene sets, for --enriched-terms
    #[arg(long, value_name = "FILE.gmt")]
    gene_sets: Vec<PathBuf>,
    /// The table of motifs, from score-motifs
    #[arg(long, value_name = "motifs.parquet")]
    motifs: Option<PathBuf>,
    /// From score-motifs, for --motif-differences
    #[arg(long, value_name = "FILE", requires = "motifs")]
    deviations: Option<PathBuf>,
    /// From score-motifs, for --enriched-motifs
    #[arg(long, value_name = "FILE", requires = "motifs")]
    matches: Option<PathBuf>,
    /// The table to write, with every test
    #[arg(long, value_name = "differences.parquet")]
    output: PathBuf,
    /// Also write the tests of each group's share of the tissue
    #[arg(long, value_name = "FILE")]
    abundance: Option<PathBuf>,
    /// Also write each group's sums and their design, for edgeR and DESeq2
    #[arg(long, value_name = "DIR")]
    pseudobulk: Option<PathBuf>,
    /// Also write the tests of --genes
    #[arg(long, value_name = "FILE", requires = "genes")]
    gene_differences: Option<PathBuf>,
    /// Also write the tests of the motifs' deviations
    #[arg(long, value_name = "FILE", requires = "deviations")]
    motif_differences: Option<PathBuf>,
    /// Also write the gene sets' enrichment among the genes that differ
    #[arg(long, value_name = "FILE", requires = "gene_sets")]
    enriched_terms: Option<PathBuf>,
    /// Also write the motifs' enrichment among the peaks that differ
    #[arg(long, value_name = "FILE", requires = "matches")]
    enriched_motifs: Option<PathBuf>,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings")]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The condition that the others are compared with [default: the first in the design]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub baseline: Option<String>,
    /// A subject takes part in a group's tests if it has this many spots there
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = values::count::<1, 1_000_000>)]
    fewest_spots: usize,
    /// Test the features that have about this sum in as many subjects as the smaller side has
    #[arg(long, value_name = "COUNT", default_value_t = 10.0, value_parser = values::non_negative)]
    least_sum: f64,
    /// For enrichment: a feature differs if its adjusted p is below this
    #[arg(long, value_name = "P", default_value_t = 0.05, value_parser = values::share)]
    max_adjusted_p: f64,
}

impl Settings {
    /// Refuses what is wrong with the design, whatever the data.
    pub fn comparison(&self, design: &Design) -> Result<Comparison> {
        let conditions = design.condition_names();
        let baseline = self.baseline.as_deref().filter(|_| conditions.len() > 1);
        let place = baseline.map(|name| Comparison::find_baseline(&conditions, name)).transpose();
        Comparison::new(design, place.map_err(|fault| WrongCall(fault.to_string()))?.unwrap_or(0))
    }
}

impl Stage for CompareConditions {
    const NAME: &str = "compare-conditions";
    const OUTPUTS: &[&str] = &[
        "output",
        "abundance",
        "pseudobulk",
        "gene-differences",
        "motif-differences",
        "enriched-terms",
        "enriched-motifs",
    ];
    const RESOURCES: Resources = Resources::High;
    type Settings = Settings;

    fn inputs(&self) -> Vec<&Path> {
        let always = self.counts.iter().chain(&self.genes).chain(&self.gene_sets).chain([&self.design, &self.groups]);
        paths(always, &[&self.motifs, &self.deviations, &self.matches])
    }

    fn sizes(&self) -> Sizes {
        Sizes::of(&paths(self.counts.iter().chain([&self.groups]), &[]))
    }

    fn memory(&self, sizes: &Sizes) -> usize {
        sizes.tables() + USUAL_GROUPS * sizes.features * (8 * self.counts.len() + 60)
    }

    fn run(&self, outputs: &mut Outputs) -> Result<()> {
        let (spots, groups) = per_spot::read_groups(&self.groups)?;
        let design = design::read(&self.design, &spots.samples)?;
        let comparison = in_file(&self.design, || self.settings.comparison(&design))?;
        describe(&design, &comparison);
        let grouped = Grouped::new(&spots, &groups, &comparison);
        let mut write = |path: &Option<PathBuf>, kind: Kind, found: &[Differences], names: &[String]| {
            path.iter()
                .try_for_each(|path| differences::write(outputs, path, kind, (found, &comparison.baseline), names))
        };

        let counted = grouped.sum_folders(&self.counts)?;
        let found = self.test(&grouped, &counted, &Modality::of(&counted.features).to_string());
        self.warn_of_gaps(&grouped, &counted);
        write(&Some(self.output.clone()), Kind::Differences, &found, &counted.names())?;
        write(&self.abundance, Kind::Abundance, &abundance(&grouped, &groups), &grouped.names[1..])?;
        let genes = (!self.genes.is_empty()).then(|| grouped.sum_folders(&self.genes)).transpose()?;
        let genes = genes.map(|genes| (self.test(&grouped, &genes, "genes"), genes));
        if let Some((found, genes)) = &genes {
            write(&self.gene_differences, Kind::Differences, found, &genes.names())?;
        }
        let motifs = self.motifs.as_deref().map_or(Ok(Vec::new()), motif_scores::read_motifs)?;
        if let Some(path) = &self.deviations {
            let sums = grouped.sum_deviations(path, motifs.len())?;
            let test = |contrast: &Contrast, own: &Sums| {
                test_means(contrast, &comparison.replicates, own, self.settings.fewest_spots)
            };
            let names = made_unique(motifs.iter().map(|motif| format!("{} {}", motif.id, motif.name)).collect());
            write(&self.motif_differences, Kind::Differences, &families(&grouped, &sums, test), &names)?;
        }

        let lists = |found| enriched::Lists {
            found,
            baseline: &comparison.baseline,
            max_adjusted_p: self.settings.max_adjusted_p,
        };
        if let Some(path) = &self.enriched_terms {
            let (found, genes) = genes.as_ref().map_or((&found, &counted), |(found, genes)| (found, genes));
            ensure!(
                Modality::of(&genes.features) == Modality::Genes,
                "gene sets need genes, from paired RNA or from --gtf"
            );
            outputs.table(path, Kind::DifferenceEnrichment, lists(found).terms(&self.gene_sets, &genes.features)?)?;
        }
        if let (Some(path), Some(matches)) = (&self.enriched_motifs, &self.matches) {
            outputs.table(path, Kind::DifferenceEnrichment, lists(&found).motifs(matches, &motifs, &counted)?)?;
        }
        let sums = [("", Some(&counted)), ("genes.", genes.as_ref().map(|(_, genes)| genes))];
        let sums: Vec<_> = sums.into_iter().filter_map(|(infix, sums)| Some((infix, sums?))).collect();
        self.pseudobulk.iter().try_for_each(|target| {
            outputs.create(target, |folder| {
                pseudobulk::write(&folder, &grouped, &design, &sums, self.settings.fewest_spots)
            })
        })
    }
}

impl CompareConditions {
    fn test(&self, grouped: &Grouped<'_>, summed: &Summed, what: &str) -> Vec<Differences> {
        let Settings { fewest_spots, least_sum, max_adjusted_p, .. } = self.settings;
        let found = families(grouped, &summed.sums, |contrast, sums| {
            test_counts(contrast, &grouped.comparison.replicates, (sums, &summed.coverage), fewest_spots, least_sum)
        });
        for Differences { group, condition, tests } in &found {
            let differing = tests.iter().filter(|test| test.adjusted_p.is_some_and(|p| p < max_adjusted_p)).count();
            let (tested, all) = (tests.len(), summed.features.len());
            info!("{condition} in {group}: {tested} of {all} {what} have enough counts, and {differing} differ");
        }
        warn_of_one_sided(grouped.comparison, summed, what);
        if found.iter().all(|family| family.tests.is_empty()) {
            warn!("none of the {what} has enough counts for a test; lower least-sum or fewest-spots");
        }
        found
    }

    /// Says in which groups too few subjects have enough spots.
    fn warn_of_gaps(&self, grouped: &Grouped<'_>, summed: &Summed) {
        let fewest = self.settings.fewest_spots;
        for contrast in &grouped.comparison.contrasts {
            let with = |wanted: Option<bool>| {
                let is_so =
                    |(_, sums): &(&String, &Sums)| contrast.is_replicated(|slice| sums.spots[slice], fewest) == wanted;
                grouped.names.iter().zip(&summed.sums).filter(is_so).map(|(name, _)| name.as_str()).collect::<Vec<_>>()
            };
            let (untested, unreplicated, condition) = (with(None), with(Some(false)), &contrast.condition);
            if !untested.is_empty() {
                warn!(
                    "{condition:?} is not compared within the groups {}: there, one side has no subject with {fewest} spots, \
                     or none in a batch of the other's. The table of abundance shows whether their shares differ",
                    untested.join(", ")
                );
            }
            if !unreplicated.is_empty() && contrast.is_replicated(|_| 1, 1) == Some(true) {
                warn!(
                    "{condition:?} has fold changes but no p-values within the groups {}: too few subjects have {fewest} spots there",
                    unreplicated.join(", ")
                );
            }
        }
    }
}

/// They may be the very differences that are sought.
fn warn_of_one_sided(comparison: &Comparison, summed: &Summed, what: &str) {
    let slices_of = |condition: &String| -> Vec<usize> {
        comparison
            .replicates
            .iter()
            .filter(|own| own.condition == *condition)
            .flat_map(|own| own.slices.clone())
            .collect()
    };
    for Contrast { condition, .. } in &comparison.contrasts {
        let names = summed.one_sided([&slices_of(condition), &slices_of(&comparison.baseline)]);
        if !names.is_empty() {
            warn!(
                "{} {what} ({}) are listed in the matrices of only one of {condition:?} and {:?}, and so are not tested. \
                 If the others left them out for having no counts, give unfiltered matrices, or fragments",
                names.len(),
                examples(&names),
                comparison.baseline
            );
        }
    }
}

/// One for each condition and group that allow a test.
fn families(
    grouped: &Grouped<'_>,
    sums: &[Sums],
    test: impl Fn(&Contrast, &Sums) -> Option<Vec<Difference>> + Sync,
) -> Vec<Differences> {
    let of_contrast = |contrast: &Contrast| {
        let of_group = |(group, sums): (&String, &Sums)| {
            Some(Differences {
                group: group.clone(),
                condition: contrast.condition.clone(),
                tests: test(contrast, sums)?,
            })
        };
        grouped.names.par_iter().zip(sums).filter_map(of_group).collect::<Vec<_>>()
    };
    let mut found: Vec<Differences> = grouped.comparison.contrasts.iter().flat_map(of_contrast).collect();
    adjust_families(&mut found);
    found
}

fn abundance(grouped: &Grouped<'_>, groups: &Labels) -> Vec<Differences> {
    let mut spots = vec![vec![0; grouped.spots.samples.len()]; groups.names.len()];
    groups.known().for_each(|(row, group)| spots[group as usize][grouped.spots.slice[row] as usize] += 1);
    let of_contrast = |contrast: &Contrast| {
        let tests = test_shares(contrast, &grouped.comparison.replicates, &spots)?;
        Some(Differences { group: String::new(), condition: contrast.condition.clone(), tests })
    };
    let mut found: Vec<Differences> = grouped.comparison.contrasts.iter().filter_map(of_contrast).collect();
    adjust_families(&mut found);
    found
}

/// Says what is compared with what, and what the design cannot show.
fn describe(design: &Design, comparison: &Comparison) {
    let baseline = &comparison.baseline;
    for contrast in &comparison.contrasts {
        let (condition, [own, others], pairs) = (&contrast.condition, contrast.subjects(), contrast.pairs());
        info!("{condition} ({own} subjects) against {baseline} ({others}); {pairs} subjects are in both");
        if contrast.rests_on_pairs && own.max(others) > pairs {
            warn!(
                "the test of {condition:?} rests on its {pairs} subjects that are in {baseline:?} too; the others serve only to normalise"
            );
        }
        if contrast.is_replicated(|_| 1, 1) != Some(true) {
            warn!(
                "{condition:?} against {baseline:?} has no replicates, so there are fold changes but no p-values: {} subjects, \
                 after any pairs and batches, leave nothing by which to judge how subjects vary. Sections of one subject count as one",
                own + others - pairs
            );
        } else if own.min(others) == 1 {
            let single = if own == 1 { condition } else { baseline };
            warn!(
                "{single:?} has only one subject, so the p-values assume that its subjects vary as the other side's do"
            );
        }
    }
    let slices = || 0..design.samples.len();
    let left_out: Vec<&String> =
        slices().filter(|&own| design.conditions[own].is_none()).map(|own| &design.samples[own]).collect();
    if !left_out.is_empty() {
        warn!("these slices have no condition, and are not compared: {}", examples(left_out));
    }
    let unnamed = slices().filter(|&own| design.subjects[own] == design.samples[own]).count();
    if (1..design.samples.len()).contains(&unnamed) && distinct(&design.subjects).len() == design.samples.len() {
        warn!(
            "{unnamed} slices have no `subject`, and each counts as one of its own; if they are further sections of a subject, \
             as under a merged cell, repeat its name in their rows"
        );
    }
    let names_subjects = |name: &str| {
        ["subject", "patient", "donor", "animal", "mouse", "individual"]
            .contains(&column_key(name).trim_end_matches("id"))
    };
    for (name, values) in
        design.others.iter().filter(|(name, _)| design.subjects == design.samples && names_subjects(name))
    {
        if distinct(values.texts().flatten()).len() < values.texts().flatten().count() {
            warn!(
                "each slice counts as a subject of its own; if column {name:?} says which are of one subject, rename it to `subject`"
            );
        }
    }
}
