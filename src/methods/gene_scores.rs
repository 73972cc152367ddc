//! Gene activity by ArchR's model (Granja et al. 2021): accessibility in and around a gene, weighted by distance.

use std::ops::Range;

use super::counting::PeakIndex;
use crate::core::{Csr, Gene, Interval};

const TILE: u64 = 500;
/// A tile counts at most this many insertions of a spot.
pub const TILE_CEILING: u32 = 4;
const PROMOTER: u64 = 5000;
/// A gene reaches at least and at most this far beyond its body; between the two, up to the next gene.
const REACH: [u64; 2] = [1000, 100_000];
const DECAY: f64 = 5000.0;
/// The shortest gene weighs this many times the longest.
const SIZE_FACTOR: f64 = 5.0;
const SPOT_TOTAL: f32 = 1e4;

pub struct GeneModel {
    /// Each gene with its promoter, the stretch that it reaches, and its weight.
    bodies: Vec<Interval>,
    windows: Vec<Interval>,
    weights: Vec<f64>,
}

impl GeneModel {
    pub fn new(genes: &[Gene]) -> Self {
        let body = |Gene { body, is_reverse, .. }: &Gene| match is_reverse {
            true => Interval { end: body.end + PROMOTER, ..body.clone() },
            false => Interval { start: body.start.saturating_sub(PROMOTER), ..body.clone() },
        };
        let bodies: Vec<Interval> = genes.iter().map(body).collect();
        let mut order: Vec<usize> = (0..genes.len()).collect();
        order.sort_by_key(|&gene| &bodies[gene]);
        let mut windows = bodies.clone();
        for (place, &gene) in order.iter().enumerate() {
            let own = &bodies[gene];
            let beside =
                |place: usize| order.get(place).map(|&other| &bodies[other]).filter(|other| other.contig == own.contig);
            let [near, far] = REACH.map(|reach| own.widened(reach));
            windows[gene].start =
                beside(place.wrapping_sub(1)).map_or(0, |before| before.end + TILE).clamp(far.start, near.start);
            windows[gene].end =
                beside(place + 1).map_or(u64::MAX, |after| after.start.saturating_sub(TILE)).clamp(near.end, far.end);
        }
        let inverses = || bodies.iter().map(|body| 1.0 / body.width() as f64);
        let (least, most) = (inverses().fold(f64::INFINITY, f64::min), inverses().fold(0.0, f64::max));
        let weights = inverses()
            .map(|inverse| 1.0 + (SIZE_FACTOR - 1.0) * (inverse - least) / (most - least).max(f64::MIN_POSITIVE))
            .collect();
        Self { bodies, windows, weights }
    }

    /// The tiles that any gene reaches, as contig and bases.
    pub fn tiles(&self) -> Vec<(&str, Range<u64>)> {
        let mut windows: Vec<&Interval> = self.windows.iter().collect();
        windows.sort();
        let mut tiles: Vec<(&str, Range<u64>)> = Vec::new();
        for window in windows {
            let covered = tiles.last().filter(|(contig, _)| *contig == window.contig).map_or(0, |(_, bases)| bases.end);
            let starts = (covered.max(window.start / TILE * TILE)..window.end).step_by(TILE as usize);
            tiles.extend(starts.map(|start| (window.contig.as_str(), start..start + TILE)));
        }
        tiles
    }

    /// Regions by genes: exp(-gap / 5000) + exp(-1), times the gene's weight.
    pub fn weights(&self, regions: &[(&str, Range<u64>)]) -> Csr<f32> {
        let index = PeakIndex::of(self.windows.iter().map(Interval::parts));
        Csr::by_rows(regions.len(), self.bodies.len(), |region, entries| {
            let (contig, bases) = &regions[region];
            for gene in index
                .contig(contig)
                .into_iter()
                .flat_map(|windows| windows.overlapping(bases.start, bases.end))
                .map(|window| window.column)
            {
                let body = &self.bodies[gene as usize];
                let gap = body.start.saturating_sub(bases.end).max(bases.start.saturating_sub(body.end));
                entries.push((
                    gene,
                    (self.weights[gene as usize] * ((-(gap as f64) / DECAY).exp() + (-1f64).exp())) as f32,
                ));
            }
            entries.sort_unstable_by_key(|&(gene, _)| gene);
        })
    }
}

/// Some spots' scores. Each spot's sum to 10,000, unless it has none.
pub fn scores(counts: &Csr<u32>, ceiling: u32, weights: &Csr<f32>, rows: Range<usize>) -> Csr<f32> {
    let (mut scores, mut sums) = (Csr::new(weights.columns), vec![0.0; weights.columns]);
    let mut genes: Vec<u32> = Vec::new();
    for row in rows {
        for (region, count) in counts.entries(row) {
            for (gene, weight) in weights.entries(region) {
                genes.extend((sums[gene] == 0.0).then_some(gene as u32));
                sums[gene] += weight * count.min(ceiling) as f32;
            }
        }
        // They are nearly in order, which this sort is quick on.
        genes.sort();
        let factor = SPOT_TOTAL / genes.iter().map(|&gene| f64::from(sums[gene as usize])).sum::<f64>() as f32;
        let own: Vec<f32> = genes.iter().map(|&gene| factor * std::mem::take(&mut sums[gene as usize])).collect();
        scores.push_row(&genes, &own);
        genes.clear();
    }
    scores
}
