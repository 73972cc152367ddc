//! Features that are specific to groups of spots.

mod contrast;
mod ranks;
mod shares;
mod trial;

pub use contrast::Contrast;
pub use trial::{Design, Grouped, Trial, takes_single_slices};

use rayon::prelude::*;

use crate::core::Marker;
use crate::numerics::statistics::{adjust_below, normal_p};

/// What the tested values are, which decides how two means make a fold change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// ln(1 + x): Scanpy's formula.
    Logged,
    /// Scores that are not negative: their ratio.
    Plain,
    /// Adjusted values, which are like logarithms and may be negative: their difference.
    Signed,
}

impl Scale {
    fn log2_fold_change(self, [inside, outside]: [f64; 2]) -> f64 {
        const GUARD: f64 = 1e-9;
        match self {
            Self::Logged => ((inside.exp_m1() + GUARD) / (outside.exp_m1() + GUARD)).log2(),
            Self::Plain => ((inside + GUARD) / (outside + GUARD)).log2(),
            Self::Signed => (inside - outside) / std::f64::consts::LN_2,
        }
    }
}

pub struct Selection {
    /// Whether the p-values are adjusted over all groups' tests together, or group by group.
    pub adjust_jointly: bool,
    pub min_statistic: f64,
    pub min_log2_fold_change: f64,
    pub max_adjusted_p: f64,
    pub most_per_group: usize,
}

impl Selection {
    /// Every test, marker or not.
    pub fn widened(&self) -> Self {
        Self {
            min_statistic: f64::NEG_INFINITY,
            min_log2_fold_change: f64::NEG_INFINITY,
            max_adjusted_p: f64::INFINITY,
            most_per_group: usize::MAX,
            ..*self
        }
    }
}

/// `contrasts` has, feature by feature, one for each of `groups`. The result is by group, best first.
pub fn select(contrasts: &[Contrast], groups: usize, scale: Scale, selection: &Selection) -> Vec<Marker> {
    let p: Vec<f64> = contrasts.par_iter().map(|contrast| normal_p(contrast.statistic)).collect();
    let adjust = |p: &[f64]| adjust_below(p, selection.max_adjusted_p);
    let joint = selection.adjust_jointly.then(|| adjust(&p));
    let of_group = |group: usize| {
        let own = |all: &[f64]| all[group..].iter().step_by(groups).copied().collect::<Vec<_>>();
        let adjusted = joint.as_ref().map_or_else(|| adjust(&own(&p)), |joint| own(joint));
        let marker = |(feature, adjusted_p): (usize, f64)| {
            let (Contrast { statistic, means }, p) = (contrasts[feature * groups + group], p[feature * groups + group]);
            Marker {
                group: group as u32,
                feature,
                statistic,
                log2_fold_change: scale.log2_fold_change(means),
                p,
                adjusted_p,
            }
        };
        let passes = |marker: &Marker| {
            marker.statistic > selection.min_statistic && marker.log2_fold_change > selection.min_log2_fold_change
        };
        let mut markers: Vec<Marker> = adjusted
            .into_iter()
            .enumerate()
            .filter(|&(_, p)| p < selection.max_adjusted_p)
            .map(marker)
            .filter(passes)
            .collect();
        markers.sort_by(|a, b| b.statistic.total_cmp(&a.statistic));
        markers.truncate(selection.most_per_group);
        markers
    };
    (0..groups).into_par_iter().flat_map_iter(of_group).collect()
}
