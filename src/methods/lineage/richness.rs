//! How many features a spot has, and the values that CytoTRACE correlates with that number.

use std::borrow::Cow;

use anyhow::Result;

use crate::core::Csr;
use crate::methods::reduction::log_normalised;
use crate::numerics::statistics::median;

/// The common depth is that which all but this share of the spots reach.
const SHALLOWEST_SHARE: f64 = 0.02;

/// Takes a block of spots' values, with each row's number.
pub type Visit<'a> = &'a mut dyn FnMut(&[usize], &Csr<f32>);

pub enum Richness {
    /// As published: the features above 0. Counts are scaled to this depth and logged.
    Detected(Option<f64>),
    /// The features that a spot would be expected to keep if it were thinned to this depth.
    Thinned(f64),
    /// Scores cannot be thinned. A spot with many features has more of its score on rare ones, so this takes the mean
    /// of the features' rarity: minus the logarithm of their mean score.
    Rarity(Vec<f64>),
}

impl Richness {
    /// `each_block` goes through all spots.
    pub fn new(
        features: usize,
        are_counts: bool,
        at_equal_depth: bool,
        each_block: impl Fn(Visit<'_>) -> Result<()>,
    ) -> Result<Self> {
        if are_counts {
            let mut depths = Vec::new();
            each_block(&mut |_, block| depths.extend((0..block.rows()).map(|row| block.row_total(row))))?;
            if !at_equal_depth {
                return Ok(Self::Detected(median(depths)));
            }
            depths.retain(|&depth| depth > 0.0);
            depths.sort_unstable_by(f64::total_cmp);
            Ok(Self::Thinned(depths.get((SHALLOWEST_SHARE * depths.len() as f64) as usize).copied().unwrap_or(1.0)))
        } else if at_equal_depth {
            let mut sums = vec![0.0; features];
            each_block(&mut |_, block| {
                let shares = shares(block);
                shares
                    .indices
                    .iter()
                    .zip(&shares.values)
                    .for_each(|(&own, &share)| sums[own as usize] += f64::from(share));
            })?;
            Ok(Self::Rarity(sums.into_iter().map(|sum| -sum.max(f64::MIN_POSITIVE).ln()).collect()))
        } else {
            Ok(Self::Detected(None))
        }
    }

    /// One spot's, unless it is too shallow to tell.
    pub fn of(&self, block: &Csr<f32>, row: usize) -> Option<f64> {
        let values = block.row(row).1;
        match self {
            Self::Detected(_) => Some(values.iter().filter(|&&value| value > 0.0).count() as f64),
            Self::Thinned(depth) => {
                let lost = Some(1.0 - depth / block.row_total(row)).filter(|&lost| lost >= 0.0)?;
                Some(values.iter().map(|&count| 1.0 - lost.powi(count as i32)).sum())
            }
            Self::Rarity(rarities) => {
                let sum: f64 = block.entries(row).map(|(own, value)| f64::from(value.max(0.0)) * rarities[own]).sum();
                Some(sum / f64::from(positive_total(values))).filter(|mean| mean.is_finite())
            }
        }
    }

    /// A mean of logarithms rises with depth, and a mean of shares does not.
    pub fn values<'a>(&self, block: &'a Csr<f32>) -> Cow<'a, Csr<f32>> {
        match self {
            Self::Detected(None) => Cow::Borrowed(block),
            Self::Detected(Some(depth)) => Cow::Owned(log_normalised(block, *depth)),
            Self::Thinned(_) | Self::Rarity(_) => Cow::Owned(shares(block)),
        }
    }
}

fn positive_total(values: &[f32]) -> f32 {
    values.iter().map(|value| value.max(0.0)).sum()
}

fn shares(block: &Csr<f32>) -> Csr<f32> {
    Csr::by_rows(block.rows(), block.columns, |row, entries| {
        let total = positive_total(block.row(row).1);
        let positive = block.entries(row).filter(|&(_, value)| value > 0.0);
        entries.extend(positive.map(|(feature, value)| (feature as u32, value / total)));
    })
}
