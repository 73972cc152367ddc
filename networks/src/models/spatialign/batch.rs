//! The spots of one slice that an epoch visits, and its random draws for them.

use std::rc::Rc;
use std::sync::Arc;

use ndarray::Array2;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use tch::Tensor;

use crate::models::engine::Engine;
use crate::models::operations::{Edges, SparseRows};
use sliceweave::core::{Csr, Graph};
use sliceweave::numerics::random::{Random, stream};

pub struct Batch {
    pub input: Rc<SparseRows>,
    pub neighbours: Neighbours,
    /// For each spot, those that count it among their nearest.
    pub reverse: Rc<Edges>,
}

/// The symmetric graph, and the weights `1 / sqrt(degree x degree)` of its edges.
pub struct Neighbours {
    pub edges: Rc<Edges>,
    pub weights: Rc<Vec<f32>>,
}

impl Neighbours {
    pub fn new(nearest: &Graph) -> Self {
        let graph = nearest.symmetric();
        let weight = |(row, other)| ((graph.row(row).len() * graph.row(other).len()) as f32).sqrt().recip();
        Self { weights: Rc::new(graph.edges().map(weight).collect()), edges: Edges::new(graph) }
    }
}

impl Batch {
    pub fn new(engine: Engine, input: Arc<Csr<f32>>, nearest: &Graph) -> Self {
        Self {
            input: SparseRows::new(engine, input),
            neighbours: Neighbours::new(nearest),
            reverse: Edges::new(nearest.reversed()),
        }
    }
}

pub struct Draws {
    /// For the true and the corrupted pass.
    pub noise: [Tensor; 2],
    /// Corrupted row r is row `shuffle[r]`.
    pub shuffle: Rc<[u32]>,
    pub non_edges: Graph,
    /// The slices that this one is contrasted with.
    pub rivals: Vec<usize>,
    pub dropout_seed: u64,
}

impl Draws {
    pub(super) fn new(engine: Engine, batch: &Batch, width: usize, rivals: Vec<usize>, random: &mut Random) -> Self {
        let spots = batch.input.rows();
        let mut shuffle: Vec<u32> = (0..spots as u32).collect();
        shuffle.shuffle(random);
        let [first, second, dropout_seed] = random.random();
        let (noise, non_edges) = (
            [first, second].map(|seed| engine.tensor(&normals(spots, width, seed))),
            non_edges(&batch.neighbours.edges.graph, random),
        );
        Self { noise, shuffle: shuffle.into(), non_edges, rivals, dropout_seed }
    }
}

fn normals(rows: usize, width: usize, seed: u64) -> Array2<f32> {
    let mut noise = Array2::zeros((rows, width));
    noise.as_slice_mut().unwrap_or_default().par_chunks_mut(1 << 14).enumerate().for_each(|(block, noise)| {
        let random = &mut stream(seed, block as u64);
        noise.fill_with(|| random.sample(StandardNormal));
    });
    noise
}

/// As many distinct ordered pairs outside the graph as it has edges, or all that there are.
fn non_edges(graph: &Graph, random: &mut Random) -> Graph {
    let spots = graph.rows();
    let wanted = graph.neighbours.len().min(spots * spots - graph.neighbours.len());
    let mut rows = vec![Vec::with_capacity(2 * wanted / spots); spots];
    for _ in 0..wanted {
        loop {
            let (row, other) = (random.random_range(0..spots), random.random_range(0..spots as u32));
            if !graph.row(row).contains(&other) && !rows[row].contains(&other) {
                break rows[row].push(other);
            }
        }
    }
    Graph::from_rows(rows)
}
