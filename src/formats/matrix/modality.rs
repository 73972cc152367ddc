//! Tells peaks from genes, and keeps one kind.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use tracing::info;

use super::{Matrix, Options, Stored};
use crate::core::{Feature, Interval, Modality, examples};
use crate::formats::text::column_key;

/// The probes and codewords by which MERSCOPE, CosMx and Xenium measure their errors: one of these words and a number.
fn is_control(name: &str) -> bool {
    const CONTROLS: &[&str] = &[
        "blank",
        "negprb",
        "negative",
        "negprobe",
        "systemcontrol",
        "falsecode",
        "negcontrolprobe",
        "negcontrolcodeword",
        "unassignedcodeword",
        "deprecatedcodeword",
        "intergenicregion",
    ];
    let word = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    // HTSeq lists the reads that are no gene's under names such as `__no_feature`.
    name.starts_with("__") || (word.len() < name.len() && CONTROLS.contains(&column_key(word).as_str()))
}

pub fn select(Stored { mut matrix, kinds }: Stored, options: Options<'_>) -> Result<Matrix> {
    let interval = |feature: &Feature| {
        let named = || Interval::from_name(&feature.id).or_else(|| Interval::from_name(&feature.name));
        let shift = u64::from(options.one_based_names);
        feature
            .interval
            .clone()
            .or_else(|| named().map(|peak| Interval { start: peak.start.saturating_sub(shift), ..peak }))
    };
    let intervals: Vec<Option<Interval>> = matrix.features.par_iter().map(interval).collect();
    // A few genes' names happen to look like intervals.
    let has_peaks = 10 * intervals.iter().flatten().count() >= intervals.len();
    let modality_of = |column: usize| match kinds[column].to_lowercase().as_str() {
        "peaks" => Some(Modality::Peaks),
        "" if has_peaks && intervals[column].is_some() => Some(Modality::Peaks),
        "" if is_control(&matrix.features[column].name) => None,
        "" | "gene expression" | "gene" | "genes" => Some(Modality::Genes),
        _ => None,
    };
    let modalities: Vec<Option<Modality>> = (0..kinds.len()).map(modality_of).collect();
    let present = [Modality::Peaks, Modality::Genes].into_iter().find(|&kind| modalities.contains(&Some(kind)));
    let wanted = options.modality.or(present).unwrap_or(Modality::Genes);
    let columns: Vec<usize> = (0..kinds.len()).filter(|&column| modalities[column] == Some(wanted)).collect();
    ensure!(
        !columns.is_empty(),
        "it has no {wanted}; its features are {}, of the types {}",
        examples(matrix.features.iter().map(|feature| &feature.id)),
        examples(kinds.iter().collect::<std::collections::BTreeSet<_>>())
    );
    if columns.len() < kinds.len() {
        let others = (0..kinds.len()).filter(|column| columns.binary_search(column).is_err());
        let others = examples(others.map(|column| &matrix.features[column].name));
        info!(
            "its {} {wanted} are taken, and {} other features are not ({others})",
            columns.len(),
            kinds.len() - columns.len()
        );
        matrix.counts = matrix.counts.select_columns(&columns);
    }
    let feature = |&column: &usize| match (wanted, intervals[column].clone(), &matrix.features[column]) {
        (Modality::Genes, _, gene) => {
            Ok(Feature::gene(gene.id.clone(), if gene.name.is_empty() { &gene.id } else { &gene.name }.clone()))
        }
        (Modality::Peaks, Some(peak), _) => Ok(Feature::peak(peak)),
        (Modality::Peaks, None, peak) => anyhow::bail!("the peak {:?} is not named as chr1:100-200", peak.id),
    };
    matrix.features = columns.par_iter().map(feature).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
    Ok(matrix)
}
