//! The transcriptomics variant: variable genes by Seurat v3's rule, then log-normalised counts.

use super::loess;
use super::stacked::{Normalised, Stacked};

const LOESS_SPAN: f64 = 0.3;

/// Drops genes and spots that are all zero, keeps the `most_genes` most variable, and takes
/// ln(1 + scale x / r), where r is the spot's total over all genes.
pub fn log_normalise(counts: &Stacked<'_>, most_genes: usize, scale: f32) -> Normalised {
    let totals: Vec<f32> = counts
        .rows
        .iter()
        .map(|(_, counts)| counts.iter().map(|&count| u64::from(count)).sum::<u64>() as f32)
        .collect();
    let spots = totals.iter().filter(|&&total| total > 0.0).count();
    let genes = variable_genes(counts, spots as f64, (0..counts.columns).collect(), most_genes);
    counts.normalised(
        genes,
        |row| totals[row] > 0.0,
        |row, entries| {
            entries.iter_mut().for_each(|(_, value)| *value = (1.0 + *value * scale / totals[row]).ln());
        },
    )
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
