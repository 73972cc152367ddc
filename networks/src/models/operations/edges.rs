//! Graphs as operands, sums over each row's neighbours, and products along edges.

use std::cell::OnceCell;
use std::rc::Rc;

use tch::Tensor;

use crate::models::engine::{Engine, Tape, Value, filled, shape, values};
use sliceweave::core::Graph;
use sliceweave::numerics::edges::{dots, for_row_blocks, gather, scatter};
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
    let mut weights = vec![0.0; graph.neighbours.len()];
    for_row_blocks(graph, &mut weights, |rows, weights| {
        let first = graph.offsets[rows.start];
        for own in rows.map(|row| graph.edges_of(row)) {
            weights[own.start - first..own.end - first].fill(1.0 / own.len() as f32);
        }
    });
    neighbour_sum(tape, matrix, edges, &Rc::new(weights))
}

/// The sum of each row's neighbours' rows of `matrix`, with a weight per edge.
pub fn neighbour_sum(tape: &Tape, matrix: &Value, edges: &Rc<Edges>, weights: &Rc<Vec<f32>>) -> Value {
    if !tape.uses_kernels() {
        let ([row, neighbour], weights) =
            (edges.ends(tape.engine), Tensor::from_slice(weights).to(tape.engine.device()));
        let terms = weights.unsqueeze(1) * matrix.tensor.index_select(0, neighbour);
        return Value::of(matrix.tensor.zeros_like().index_add(0, row, &terms));
    }
    let (size, edges, weights) = (shape(&matrix.tensor), edges.clone(), weights.clone());
    let sums = filled(size, |out| gather(&edges.graph, &weights, &panels(&matrix.tensor), out));
    tape.record(sums, &[matrix], move |gradient| {
        vec![Some(filled(size, |out| scatter(&edges.graph, &weights, &panels(gradient), out)))]
    })
}

/// For each edge, the dot product of its two ends' rows.
pub fn edge_products(tape: &Tape, matrix: &Value, edges: &Rc<Edges>) -> Value {
    if !tape.uses_kernels() {
        let [rows, others] = edges.ends(tape.engine).each_ref().map(|end| matrix.tensor.index_select(0, end));
        return Value::of((rows * others).sum_dim_intlist(1, false, tch::Kind::Float));
    }
    let (size, edges, rows) = (shape(&matrix.tensor), edges.clone(), panels(&matrix.tensor));
    tape.record(Tensor::from_slice(&dots(&edges.graph, &rows, &rows)), &[matrix], move |gradient| {
        let [own, other] =
            [gather, scatter].map(|sum| filled(size, |out| sum(&edges.graph, values(gradient), &rows, out)));
        vec![Some(Tape::sum(&own, &other))]
    })
}
