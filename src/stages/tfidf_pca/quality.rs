//! The run's quality figures: each slice's medians, and each component's correlation with depth.

use std::path::PathBuf;

use anyhow::Result;
use ndarray::Array2;

use crate::core::Spots;
use crate::formats::tables::quality::{Figure, read_measures};
use crate::methods::quality::depth_correlations;
use crate::numerics::statistics::median;

pub fn figures(folders: &[PathBuf], spots: &Spots, scores: &Array2<f32>, depths: &[f64]) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    let mut add = |sample: Option<&String>, component, metric: &str, value| {
        figures.push(Figure { sample: sample.cloned(), component, metric: metric.to_owned(), value });
    };
    let slices = spots.rows_by_slice();
    for ((folder, sample), rows) in folders.iter().zip(&spots.samples).zip(&slices) {
        add(Some(sample), None, "spots", Some(rows.len() as f64));
        for (name, values) in
            read_measures(folder)?.into_iter().filter(|(name, _)| !name.starts_with("grid") && !name.ends_with("ratio"))
        {
            let known: Vec<f64> = values.into_iter().flatten().collect();
            if name == "in_stripe" {
                add(Some(sample), None, "spots_in_stripes", (!known.is_empty()).then(|| known.iter().sum()));
            } else {
                add(Some(sample), None, &format!("median_{name}"), median(known));
            }
        }
    }
    let everything: Vec<usize> = (0..spots.len()).collect();
    for (sample, rows) in [(None, &everything)].into_iter().chain(spots.samples.iter().map(Some).zip(&slices)) {
        for (value, component) in depth_correlations(scores, depths, rows).into_iter().zip(1..) {
            add(sample, Some(component), "depth_correlation", value);
        }
    }
    Ok(figures)
}
