//! Stage 2's random draws, and the positives and negatives that follow from them.

use std::rc::Rc;

use ndarray::Array2;
use rand::RngExt;
use rayon::prelude::*;
use tch::Tensor;

use crate::models::engine::Engine;
use crate::models::operations::{Edges, SearchSpace};
use sliceweave::core::Graph;
use sliceweave::numerics::edges::for_row_blocks;
use sliceweave::numerics::random::Random;

/// One entry per slice.
pub struct Draws {
    /// The slice that it is translated into.
    pub targets: Vec<usize>,
    /// Places within the slice, shared by all its spots. Their number is that of each spot's positives.
    pub negatives: Vec<Vec<usize>>,
}

pub struct Slices {
    pub of_spot: Vec<u32>,
    pub one_hot: Tensor,
    rows: Vec<Vec<usize>>,
    rows_on_device: Vec<Tensor>,
    /// Each spot's place within its slice.
    places: Vec<usize>,
}

impl Slices {
    /// Some of the `count` slices may have no spot here.
    pub fn new(engine: Engine, of_spot: Vec<u32>, count: usize) -> Self {
        let one_hot =
            Array2::from_shape_fn((of_spot.len(), count), |(row, slice)| f32::from(of_spot[row] as usize == slice));
        let (mut rows, mut places) = (vec![Vec::new(); count], Vec::new());
        for (row, &slice) in of_spot.iter().enumerate() {
            places.push(rows[slice as usize].len());
            rows[slice as usize].push(row);
        }
        let rows_on_device = rows.iter().map(|rows| engine.indices(rows.iter().copied())).collect();
        Self { of_spot, one_hot: engine.tensor(&one_hot), rows, rows_on_device, places }
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// METHOD: where the target has fewer than k spots, all of them are positives.
    pub fn draw(&self, k: usize, random: &mut Random) -> Draws {
        let present: Vec<usize> = (0..self.count()).filter(|&slice| !self.rows[slice].is_empty()).collect();
        let mut targets: Vec<usize> = (0..self.count()).collect();
        for (place, &slice) in present.iter().enumerate() {
            targets[slice] = present[(place + random.random_range(1..present.len())) % present.len()];
        }
        let negatives = self.rows.iter().zip(&targets).map(|(own, &target)| {
            (0..k.min(self.rows[target].len())).map(|_| random.random_range(0..own.len())).collect()
        });
        Draws { negatives: negatives.collect(), targets }
    }

    /// The slice that each spot is translated into.
    pub fn targets_of_spots(&self, draws: &Draws) -> Vec<u32> {
        self.of_spot.iter().map(|&slice| draws.targets[slice as usize] as u32).collect()
    }

    /// Each spot's positives, most similar first, and as many negatives.
    pub fn pair(&self, space: &SearchSpace, draws: &Draws) -> [Rc<Edges>; 2] {
        let positives = (0..self.count()).map(|slice| {
            let target = draws.targets[slice];
            if self.rows[slice].is_empty() {
                return Vec::new();
            }
            let mut found = space.most_similar(
                &self.rows_on_device[slice],
                &self.rows_on_device[target],
                draws.negatives[slice].len(),
            );
            let rows = &self.rows[target];
            found.par_iter_mut().with_min_len(1 << 14).for_each(|place| *place = rows[*place as usize] as u32);
            found
        });
        let positives: Vec<Vec<u32>> = positives.collect();
        let negatives: Vec<Vec<u32>> = self
            .rows
            .iter()
            .zip(&draws.negatives)
            .map(|(rows, places)| places.iter().map(|&place| rows[place] as u32).collect())
            .collect();

        let (of_spot, places) = (&*self.of_spot, &self.places);
        let mut shape = Graph { offsets: vec![0], neighbours: Vec::new() };
        shape.offsets.extend(of_spot.iter().scan(0, |end, &slice| {
            *end += negatives[slice as usize].len();
            Some(*end)
        }));
        [(&positives, 1), (&negatives, 0)].map(|(lists, stride)| {
            let mut neighbours = vec![0; shape.offsets[of_spot.len()]];
            for_row_blocks(&shape, &mut neighbours, |rows, out| {
                let first = shape.offsets[rows.start];
                for row in rows {
                    let k = shape.edges_of(row).len();
                    out[shape.offsets[row] - first..][..k]
                        .copy_from_slice(&lists[of_spot[row] as usize][stride * places[row] * k..][..k]);
                }
            });
            Edges::new(Graph { offsets: shape.offsets.clone(), neighbours })
        })
    }
}
