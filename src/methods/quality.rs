//! Quality control of spots and components.

mod screen;
mod stripes;

pub use screen::{least_counts, least_depth};
pub use stripes::{Lanes, STRIPE_KINDS};

use ndarray::Array2;
use rayon::prelude::*;

use crate::core::{Csr, Feature, Slice, is_mitochondrion};
use crate::numerics::dense::flat;
use crate::numerics::statistics::correlation;

/// Insertions this near to a transcription start count as on it.
pub const TSS_CENTRE: u64 = 50;
/// Those between these distances from it, on either side, are its background.
pub const TSS_FLANK: [u64; 2] = [1901, 2000];
/// The DNA around one nucleosome.
pub const NUCLEOSOME: u64 = 147;

/// What one spot's fragments were like.
#[derive(Clone, Copy, Debug, Default)]
pub struct FragmentTally {
    pub fragments: u32,
    pub in_peaks: u32,
    pub mitochondrial: u32,
    /// Shorter than a nucleosome, and one to two nucleosomes long.
    pub by_length: [u32; 2],
    /// Insertions on transcription starts, and in their flanks.
    pub near_starts: [u32; 2],
}

impl FragmentTally {
    pub fn add(&mut self, other: &Self) {
        (self.fragments, self.in_peaks) = (self.fragments + other.fragments, self.in_peaks + other.in_peaks);
        self.mitochondrial += other.mitochondrial;
        for kind in 0..2 {
            self.by_length[kind] += other.by_length[kind];
            self.near_starts[kind] += other.near_starts[kind];
        }
    }

    pub fn share_in_peaks(&self) -> Option<f64> {
        ratio(self.in_peaks, self.fragments)
    }

    pub fn mitochondrial_share(&self) -> Option<f64> {
        ratio(self.mitochondrial, self.fragments)
    }

    /// As in Signac.
    pub fn nucleosome_signal(&self) -> Option<f64> {
        ratio(self.by_length[1], self.by_length[0])
    }

    /// Insertions per base on the starts over those in the flanks, which are taken to have at least one.
    pub fn tss_enrichment(&self) -> Option<f64> {
        let bases = (2 * (TSS_FLANK[1] - TSS_FLANK[0] + 1)) as f64 / (2 * TSS_CENTRE + 1) as f64;
        ratio(self.near_starts[0], self.near_starts[1].max(1)).filter(|_| self.fragments > 0).map(|ratio| ratio * bases)
    }
}

fn ratio(part: u32, whole: u32) -> Option<f64> {
    (whole > 0).then(|| f64::from(part) / f64::from(whole))
}

/// Each spot's share of counts in the mitochondrion's genes or peaks, if the matrix has any.
pub fn mitochondrial_shares(slice: &Slice) -> Option<Vec<Option<f64>>> {
    let is_its = |feature: &Feature| match &feature.interval {
        Some(peak) => is_mitochondrion(&peak.contig),
        // `MT-CO1`, `mt-Co1`, the fly's `mt:CoI`, and `GRCh38_MT-CO1` in a reference of two species.
        None => feature
            .name
            .rsplit('_')
            .next()
            .and_then(|name| name.get(..3))
            .is_some_and(|start| start.eq_ignore_ascii_case("mt-") || start.eq_ignore_ascii_case("mt:")),
    };
    let (is_its, counts) = (slice.features.iter().map(is_its).collect::<Vec<_>>(), &slice.counts);
    let share = |row: usize| {
        let own: f64 =
            counts.entries(row).filter(|&(column, _)| is_its[column]).map(|(_, count)| f64::from(count)).sum();
        Some(own / counts.row_total(row)).filter(|share| share.is_finite())
    };
    is_its.contains(&true).then(|| (0..counts.rows()).into_par_iter().map(share).collect())
}

/// Each spot's measures by name. One that does not apply to a slice is absent for all its spots.
pub fn spot_measures(
    counts: &Csr<u32>,
    tallies: &[FragmentTally],
    mitochondrial_shares: Option<Vec<Option<f64>>>,
    has_starts: bool,
    lanes: impl FnOnce(&[f64]) -> Option<Lanes>,
) -> Vec<(&'static str, Vec<Option<f64>>)> {
    let spots = 0..counts.rows();
    let totals: Vec<f64> = spots.clone().map(|row| counts.row_total(row)).collect();
    let of_fragments = |measure: &dyn Fn(&FragmentTally) -> Option<f64>| {
        spots.clone().map(|row| measure(tallies.get(row)?)).collect::<Vec<_>>()
    };
    let fragments = of_fragments(&|tally| Some(f64::from(tally.fragments)));
    let lanes =
        lanes(&fragments.iter().zip(&totals).map(|(fragments, &total)| fragments.unwrap_or(total)).collect::<Vec<_>>());
    let of_lanes = |measure: &dyn Fn(&Lanes, usize) -> Option<f64>| {
        spots.clone().map(|row| measure(lanes.as_ref()?, row)).collect()
    };
    vec![
        ("counts", totals.into_iter().map(Some).collect()),
        ("features", spots.clone().map(|row| Some(counts.row(row).0.len() as f64)).collect()),
        ("fragments", fragments),
        ("share_in_peaks", of_fragments(&FragmentTally::share_in_peaks)),
        ("nucleosome_signal", of_fragments(&FragmentTally::nucleosome_signal)),
        ("tss_enrichment", of_fragments(&|tally| tally.tss_enrichment().filter(|_| has_starts))),
        ("mitochondrial_share", mitochondrial_shares.unwrap_or_else(|| vec![None; counts.rows()])),
        ("grid_column", of_lanes(&|lanes, row| Some(lanes.places[row][0] as f64))),
        ("grid_row", of_lanes(&|lanes, row| Some(lanes.places[row][1] as f64))),
        ("column_depth_ratio", of_lanes(&|lanes, row| lanes.ratio(row, 0))),
        ("row_depth_ratio", of_lanes(&|lanes, row| lanes.ratio(row, 1))),
        ("in_stripe", of_lanes(&|lanes, row| Some(f64::from(lanes.is_in_stripe(row))))),
    ]
}

/// Pearson's correlation of each component with the logarithm of depth, over some rows.
pub fn depth_correlations(scores: &Array2<f32>, depths: &[f64], rows: &[usize]) -> Vec<Option<f64>> {
    /// A cache line of components is taken out of the rows at a time.
    const TOGETHER: usize = 16;
    let logged: Vec<f64> = rows.iter().map(|&row| depths[row].ln_1p()).collect();
    let groups = (0..scores.ncols()).into_par_iter().step_by(TOGETHER).flat_map_iter(|first| {
        let mut columns = vec![Vec::with_capacity(rows.len()); TOGETHER.min(scores.ncols() - first)];
        for &row in rows {
            columns
                .iter_mut()
                .zip(&flat(scores)[row * scores.ncols() + first..])
                .for_each(|(own, &score)| own.push(score));
        }
        columns
            .into_iter()
            .map(|own| correlation(own.iter().zip(&logged).map(|(&score, &depth)| [f64::from(score), depth])))
    });
    groups.collect()
}
