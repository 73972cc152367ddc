//! The transcriptomics variant: variable genes by Seurat v3's rule, then log-normalised counts.

use rayon::prelude::*;

use super::{Formula, Stacked, Transform, Weighting, loess};
use crate::core::Csr;
use crate::numerics::dense::split_at_bounds;
use crate::numerics::simd::{ln, vectorised};

const LOESS_SPAN: f64 = 0.3;

/// Keeps the `most_genes` most variable, and none that is all zero.
pub fn weigh_genes(counts: &Stacked<'_>, most_genes: usize, scale: f32) -> Transform {
    let spots = counts.rows.iter().filter(|(genes, _)| !genes.is_empty()).count();
    Transform::of_genes(
        counts.columns,
        variable_genes(counts, spots as f64, (0..counts.columns).collect(), most_genes),
        scale,
    )
}

impl Transform {
    /// ln(1 + scale x / r), where r is the spot's total over all genes.
    pub fn of_genes(genes: usize, kept: Vec<usize>, scale: f32) -> Self {
        let weights = vec![1.0; kept.len()];
        Self::new(
            Formula { weighting: Weighting::LogOnly, binarize: false, scale, totals_all: true },
            genes,
            kept,
            weights,
        )
    }
}

/// The same formula on a block of counts.
pub fn log_normalised(counts: &Csr<f32>, scale: f64) -> Csr<f32> {
    let mut logged = counts.clone();
    split_at_bounds(&mut logged.values, counts.offsets.iter().copied()).into_par_iter().enumerate().for_each(
        |(row, values)| {
            let factor = (scale / counts.row_total(row)) as f32;
            vectorised(
                #[inline(always)]
                || values.iter_mut().for_each(|value| *value = ln(1.0 + *value * factor)),
            );
        },
    );
    logged
}

/// Those of `genes` that vary most, in column order.
pub(super) fn variable_genes(counts: &Stacked<'_>, spots: f64, mut genes: Vec<usize>, most_genes: usize) -> Vec<usize> {
    let moments = |count: f64| [count, count * count];
    let sums = counts.column_sums(|_, count| moments(f64::from(count)));
    genes.retain(|&gene| sums[gene][0] > 0.0);
    if genes.len() <= most_genes {
        return genes;
    }
    let mean = |gene: usize| sums[gene][0] / spots;
    let variance = |gene: usize| (sums[gene][1] - sums[gene][0] * mean(gene)) / (spots - 1.0);
    genes.retain(|&gene| variance(gene) > 0.0);

    let points: Vec<[f64; 2]> = genes.iter().map(|&gene| [mean(gene).log10(), variance(gene).log10()]).collect();
    let mut expected_variance = vec![1.0; counts.columns];
    for (&gene, fitted) in genes.iter().zip(loess::fit(&points, LOESS_SPAN)) {
        expected_variance[gene] = 10f64.powf(fitted);
    }
    let caps: Vec<f64> =
        (0..counts.columns).map(|gene| mean(gene) + (expected_variance[gene] * spots).sqrt()).collect();
    let capped = counts.column_sums(|gene, count| moments(f64::from(count).min(caps[gene])));
    let standardised = |gene: usize| {
        let [sum, squares] = capped[gene];
        (squares - 2.0 * sum * mean(gene) + spots * mean(gene).powi(2)) / expected_variance[gene]
    };
    genes.sort_by(|&a, &b| standardised(b).total_cmp(&standardised(a)));
    genes.truncate(most_genes);
    genes.sort_unstable();
    genes
}
