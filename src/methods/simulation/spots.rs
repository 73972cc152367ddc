//! Spots as sums of nine cells.

use std::cmp::Reverse;
use std::ops::Range;

use rand::RngExt;

use super::CELLS_PER_SPOT;
use super::scenario::TEMPLATE_SIZE;
use super::{CellPool, Purpose, Scenario};
use crate::core::{Csr, Position, RowAccumulator};
use crate::numerics::random::Random;

pub struct SimulatedSpot {
    /// Its place on the grid, row by row.
    pub number: usize,
    pub position: Position,
    pub domain: usize,
    /// The commonest type among its cells, which need not be its domain's.
    pub label: usize,
    cells: [u32; CELLS_PER_SPOT],
}

/// A slice's spots. The template is stretched over a grid of `spots`, before any tissue is cut away.
pub fn lay_out(
    scenario: Scenario,
    slice: usize,
    spots: usize,
    types: &[Range<usize>],
    growth: Option<f64>,
    seed: u64,
) -> Vec<SimulatedSpot> {
    let [template_width, template_height] = TEMPLATE_SIZE;
    let width = ((spots * template_width) as f64 / template_height as f64).sqrt().round() as usize;
    let height = spots.div_ceil(width);
    let spot = |number: usize| {
        let (x, y) = (number % width, number / width);
        let centre = |own: usize, template: usize, all: usize| ((2 * own + 1) * template) as f64 / (2 * all) as f64;
        let domain =
            scenario.domain(slice, [centre(x, template_width, width), centre(y, template_height, height)], growth)?;
        let random = &mut Purpose::Spot.stream(seed, slice, number);
        // METHOD: a spot is drawn again if stray cells would give it the label that its slice is to lack.
        let (label, own_types) = std::iter::repeat_with(|| draw_types(scenario, domain, random))
            .find(|(label, _)| scenario.absent_domain(slice) != Some(*label))?;
        let cells = own_types.map(|kind| random.random_range(types[kind].clone()) as u32);
        Some(SimulatedSpot { number, position: [x as f64, y as f64], domain, label, cells })
    };
    (0..spots).filter_map(spot).collect()
}

fn draw_types(scenario: Scenario, domain: usize, random: &mut Random) -> (usize, [usize; CELLS_PER_SPOT]) {
    let count = scenario.types();
    let types = std::array::from_fn(|_| {
        if random.random_bool(scenario.purity()) { domain } else { (domain + random.random_range(1..count)) % count }
    });
    let commonest = (0..count).min_by_key(|&kind| Reverse(types.iter().filter(|&&own| own == kind).count()));
    (commonest.unwrap_or(domain), types)
}

impl CellPool {
    fn depth(&self, cell: u32) -> u32 {
        self.0[cell as usize].last().map_or(0, |&(_, total)| total)
    }

    /// The share of the cells' counts to keep so that these spots have `depth` on average.
    pub fn share_for_depth(&self, spots: &[SimulatedSpot], depth: f64) -> f64 {
        let total: f64 = spots.iter().flat_map(|spot| spot.cells).map(|cell| f64::from(self.depth(cell))).sum();
        (depth * spots.len() as f64 / total).min(1.0)
    }

    /// The spots' counts. Each count is kept with the chance `share`, afresh for every use of a cell.
    pub fn counts(&self, spots: &[SimulatedSpot], features: usize, share: f64, slice: usize, seed: u64) -> Csr<u32> {
        Csr::accumulate(spots.len(), features, |row, sums| {
            let random = &mut Purpose::Thinning.stream(seed, slice, spots[row].number);
            spots[row].cells.iter().for_each(|&cell| self.add_cell(cell, share, random, sums));
        })
    }

    fn add_cell(&self, cell: u32, share: f64, random: &mut Random, sums: &mut RowAccumulator) {
        let mut open = self.0[cell as usize].as_slice();
        if share >= 1.0 {
            open.iter().fold(0, |before, &(feature, total)| {
                sums.add(feature as usize, total - before);
                total
            });
            return;
        }
        // The gaps between kept counts are geometric, so the work is in proportion to what is kept.
        let (mut count, log_skip) = (0.0, (-share).ln_1p());
        loop {
            count += 1.0 + ((1.0 - random.random::<f64>()).ln() / log_skip).floor();
            open = &open[open.partition_point(|&(_, total)| f64::from(total) < count)..];
            let Some(&(feature, _)) = open.first() else { return };
            sums.add(feature as usize, 1);
        }
    }
}
