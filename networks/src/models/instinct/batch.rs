//! The spots that a step visits: all of them, or patches of tissue from some of the slices.
//!
//! METHOD: a sampled step is the exact method on a study of the paper's size, drawn afresh each time.

use std::rc::Rc;

use ndarray::Array2;
use rand::seq::SliceRandom;

use super::pairing::Slices;
use crate::models::engine::{Engine, Value};
use crate::models::operations::Edges;
use crate::models::patches::Patches;
use sliceweave::core::{Graph, Spots};
use sliceweave::numerics::by_row::select_rows;
use sliceweave::numerics::random::Random;

/// With fewer spots of a slice, a spot's positives would reach into other domains.
const SMALLEST_SHARE: usize = 2000;

pub struct Batch {
    pub input: Value,
    pub graph: Option<Rc<Edges>>,
    pub slices: Slices,
}

impl Batch {
    /// `slice_of_spot` numbers each spot's slice, of `slices`.
    pub fn new(
        engine: Engine,
        input: &Array2<f32>,
        graph: Option<&Graph>,
        slice_of_spot: Vec<u32>,
        slices: usize,
    ) -> Self {
        Self {
            input: Value::of(engine.tensor(input)),
            graph: graph.map(|graph| Edges::new(graph.with_self_loops())),
            slices: Slices::new(engine, slice_of_spot, slices),
        }
    }
}

pub struct Sampler {
    slice_of_spot: Vec<u32>,
    input: Array2<f32>,
    graph: Option<Graph>,
    most_spots: usize,
    sources: Vec<Source>,
    /// The slices whose turn is still to come.
    waiting: Vec<usize>,
}

struct Source {
    rows: Vec<usize>,
    graph: Graph,
    patches: Patches,
}

impl Sampler {
    pub fn new(spots: &Spots, input: Array2<f32>, graph: Option<Graph>, most_spots: usize) -> Self {
        let share = (most_spots / spots.samples.len()).max(SMALLEST_SHARE.min(most_spots.div_ceil(2)));
        let source = |rows: Vec<usize>| Source {
            graph: graph.as_ref().map_or_else(|| Graph::regular(rows.len(), Vec::new()), |graph| graph.among(&rows)),
            patches: Patches::new(share.min(rows.len())),
            rows,
        };
        let sources = spots.rows_by_slice().into_iter().map(source).collect();
        Self { slice_of_spot: spots.slice.clone(), input, graph, most_spots, sources, waiting: Vec::new() }
    }

    pub fn whole(&self, engine: Engine) -> Batch {
        Batch::new(engine, &self.input, self.graph.as_ref(), self.slice_of_spot.clone(), self.sources.len())
    }

    /// Two slices at least, if there are two.
    pub fn draw(&mut self, engine: Engine, random: &mut Random) -> Batch {
        let (mut rows, mut links, mut taken) = (Vec::new(), Vec::new(), Vec::new());
        while taken.len() < self.sources.len() && (taken.len() < 2 || rows.len() < self.most_spots) {
            let Some(slice) = self.waiting.pop() else {
                self.waiting = (0..self.sources.len()).filter(|slice| !taken.contains(slice)).collect();
                self.waiting.shuffle(random);
                continue;
            };
            let source = &mut self.sources[slice];
            let (places, first) = (source.patches.draw(&source.graph, random), rows.len() as u32);
            let own = source.graph.among(&places);
            links.extend((0..own.rows()).map(|row| own.row(row).iter().map(|other| first + other).collect::<Vec<_>>()));
            rows.extend(places.into_iter().map(|place| source.rows[place]));
            taken.push(slice);
        }
        Batch::new(
            engine,
            &select_rows(&self.input, &rows),
            self.graph.as_ref().map(|_| Graph::from_rows(links)).as_ref(),
            rows.iter().map(|&row| self.slice_of_spot[row]).collect(),
            self.sources.len(),
        )
    }
}
