//! Graphs as operands, and the mean over each row's neighbours.

use std::cell::OnceCell;
use std::rc::Rc;

use tch::Tensor;

use crate::models::engine::{Engine, Tape, Value, filled, shape, values};
use sliceweave::core::Graph;
use sliceweave::numerics::edges::{for_row_blocks, gather, scatter};
use sliceweave::numerics::simd::Panels;

pub struct Edges {
    pub graph: Graph,
    ends: OnceCell<[Tensor; 2]>,
}

impl Edges {
    pub fn new(graph: Graph) -> Rc<Self> {
        Rc::new(Self { graph, ends: OnceCell::new() })
    }

    /// Each edge's row and neighbour, on the device.
    pub(super) fn ends(&self, engine: Engine) -> &[Tensor; 2] {
        self.ends.get_or_init(|| {
            let degrees = engine.indices((0..self.graph.rows()).map(|row| self.graph.row(row).len()));
            let neighbours =
                Tensor::from_slice::<i32>(bytemuck::cast_slice(&self.graph.neighbours)).to(engine.device());
            [
                Tensor::repeat_interleave(&degrees, self.graph.neighbours.len() as i64),
                neighbours.to_kind(tch::Kind::Int64),
            ]
        })
    }

    /// The expression for a mean of each row's neighbours' `values`, with a weight per edge.
    pub(super) fn weighted_mean(&self, engine: Engine, weights: &Tensor, values: &Tensor) -> Tensor {
        let [row, neighbour] = self.ends(engine);
        let totals = values.narrow(1, 0, 1).zeros_like().index_add(0, row, weights);
        values.zeros_like().index_add(0, row, &(weights * values.index_select(0, neighbour))) / totals
    }
}

pub(super) fn panels(matrix: &Tensor) -> Panels {
    Panels::of(values(matrix), shape(matrix)[1])
}

/// The mean of each row's neighbours' rows of `matrix`.
pub fn neighbour_mean(tape: &Tape, matrix: &Value, edges: &Rc<Edges>) -> Value {
    let graph = &edges.graph;
    if !tape.uses_kernels() {
        let equal = Tensor::ones([graph.neighbours.len() as i64, 1], (tch::Kind::Float, tape.engine.device()));
        return Value::of(edges.weighted_mean(tape.engine, &equal, &matrix.tensor));
    }
    let mut weights = vec![0.0; graph.neighbours.len()];
    for_row_blocks(graph, &mut weights, |rows, weights| {
        let first = graph.offsets[rows.start];
        for own in rows.map(|row| graph.edges_of(row)) {
            weights[own.start - first..own.end - first].fill(1.0 / own.len() as f32);
        }
    });
    let (size, edges) = (shape(&matrix.tensor), edges.clone());
    let means = filled(size, |out| gather(graph, &weights, &panels(&matrix.tensor), out));
    tape.record(means, &[matrix], move |gradient| {
        vec![Some(filled(size, |out| scatter(&edges.graph, &weights, &panels(gradient), out)))]
    })
}
