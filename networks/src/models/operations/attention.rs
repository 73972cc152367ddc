//! INSTINCT's graph attention, in O(edges x width).

use std::rc::Rc;

use rayon::prelude::*;
use tch::Tensor;

use super::edges::{Edges, panels};
use super::{Activation, BLOCK_ROWS};
use crate::models::engine::{ParameterId, Tape, Value, filled, shape, values};
use sliceweave::core::Graph;
use sliceweave::numerics::dense::{add_product, product, rows, rows_mut, sum_in_order};
use sliceweave::numerics::edges::{dots, for_row_blocks, gather, scatter};
use sliceweave::numerics::simd::{Panels, exp, vectorised};

/// `ELU(sum over neighbours j of alpha_ij u_j)`, where alpha is the softmax over j of
/// `sigmoid(a.u_i + b.u_j)`, and `keys` are a and b.
pub fn attend(tape: &Tape, input: &Value, keys: [ParameterId; 2], edges: &Rc<Edges>) -> Value {
    let [own_key, other_key] = keys.map(|key| tape.parameter(key));
    let keys = Tensor::cat(&[own_key.tensor.as_ref(), &other_key.tensor], 0);
    if !tape.uses_kernels() {
        let ([row, neighbour], scores) = (edges.ends(tape.engine), input.tensor.matmul(&keys.tr()));
        let logits = scores.narrow(1, 0, 1).index_select(0, row) + scores.narrow(1, 1, 1).index_select(0, neighbour);
        return Value::of(edges.weighted_mean(tape.engine, &logits.sigmoid().exp(), &input.tensor).elu());
    }
    let size @ [_, width] = shape(&input.tensor);
    let weights = Weights::new(&edges.graph, values(&input.tensor), values(&keys));
    let input_panels = panels(&input.tensor);
    let output = filled(size, |out| {
        gather(&edges.graph, &weights.shares, &input_panels, out);
        out.par_chunks_mut(BLOCK_ROWS * width).for_each(|block| Activation::Elu.apply(block, width));
    });
    let saved = Saved {
        edges: edges.clone(),
        input: input.tensor.clone(),
        input_panels,
        keys,
        weights,
        output: output.shallow_clone(),
    };
    tape.record(output, &[input, &own_key, &other_key], move |gradient| saved.backward(values(gradient)))
}

/// Per edge: the sigmoid, and its softmax within the row.
struct Weights {
    sigmoids: Vec<f32>,
    shares: Vec<f32>,
}

impl Weights {
    fn new(graph: &Graph, input: &[f32], keys: &[f32]) -> Self {
        let width = keys.len() / 2;
        let mut scores = vec![0.0; 2 * graph.rows()];
        scores.par_chunks_mut(2 * BLOCK_ROWS).zip(input.par_chunks(BLOCK_ROWS * width)).for_each(|(scores, input)| {
            product(rows_mut(scores, 2), rows(input, width), rows(keys, width).transpose());
        });
        let (mut sigmoids, mut shares) = (vec![0.0; graph.neighbours.len()], vec![0.0; graph.neighbours.len()]);
        for_row_blocks(graph, &mut sigmoids, |rows, sigmoids| {
            let first = graph.offsets[rows.start];
            for row in rows {
                for (logit, &other) in sigmoids[graph.offsets[row] - first..].iter_mut().zip(graph.row(row)) {
                    *logit = scores[2 * row] + scores[2 * other as usize + 1];
                }
            }
            vectorised(
                #[inline(always)]
                || {
                    for logit in sigmoids {
                        *logit = 1.0 / (1.0 + exp(-logit.clamp(-40.0, 40.0)));
                    }
                },
            );
        });
        for_row_blocks(graph, &mut shares, |rows, shares| {
            let first = graph.offsets[rows.start];
            vectorised(
                #[inline(always)]
                || {
                    for (share, &sigmoid) in shares.iter_mut().zip(&sigmoids[first..]) {
                        *share = exp(sigmoid);
                    }
                },
            );
            for own in rows.map(|row| graph.edges_of(row)) {
                let shares = &mut shares[own.start - first..own.end - first];
                let factor = 1.0 / shares.iter().sum::<f32>();
                shares.iter_mut().for_each(|share| *share *= factor);
            }
        });
        Self { sigmoids, shares }
    }

    /// From the gradient of the shares to that of each spot's two scores.
    fn backward(&self, graph: &Graph, mut per_edge: Vec<f32>) -> Vec<f32> {
        for_row_blocks(graph, &mut per_edge, |rows, per_edge| {
            let first = graph.offsets[rows.start];
            for own in rows.map(|row| graph.edges_of(row)) {
                let (gradients, shares) =
                    (&mut per_edge[own.start - first..own.end - first], &self.shares[own.clone()]);
                let mean: f32 = gradients.iter().zip(shares).map(|(gradient, share)| gradient * share).sum();
                for ((gradient, share), sigmoid) in gradients.iter_mut().zip(shares).zip(&self.sigmoids[own]) {
                    *gradient = share * (*gradient - mean) * sigmoid * (1.0 - sigmoid);
                }
            }
        });
        let mut to_scores = vec![0.0; 2 * graph.rows()];
        for row in 0..graph.rows() {
            let gradients = &per_edge[graph.edges_of(row)];
            to_scores[2 * row] = gradients.iter().sum();
            graph
                .row(row)
                .iter()
                .zip(gradients)
                .for_each(|(&other, gradient)| to_scores[2 * other as usize + 1] += gradient);
        }
        to_scores
    }
}

struct Saved {
    edges: Rc<Edges>,
    input: Rc<Tensor>,
    input_panels: Panels,
    keys: Tensor,
    weights: Weights,
    output: Tensor,
}

impl Saved {
    fn backward(self, gradient: &[f32]) -> Vec<Option<Tensor>> {
        let (graph, size @ [_, width]) = (&self.edges.graph, shape(&self.output));
        let (input, keys, output, block) =
            (values(&self.input), values(&self.keys), values(&self.output), BLOCK_ROWS * width);
        let inner = panels(&filled(size, |out| {
            let blocks = out.par_chunks_mut(block).zip(output.par_chunks(block).zip(gradient.par_chunks(block)));
            blocks.for_each(|(out, (output, gradient))| Activation::Elu.backward_into(output, gradient, width, out));
        }));
        let to_scores = self.weights.backward(graph, dots(graph, &inner, &self.input_panels));
        let mut to_keys = Vec::new();
        let to_input = filled(size, |out| {
            scatter(graph, &self.weights.shares, &inner, out);
            let blocks =
                out.par_chunks_mut(block).zip(input.par_chunks(block).zip(to_scores.par_chunks(2 * BLOCK_ROWS)));
            let parts = blocks.map(|(out, (input, to_scores))| {
                add_product(rows_mut(out, width), rows(to_scores, 2), rows(keys, width));
                let mut part = vec![0.0; 2 * width];
                product(rows_mut(&mut part, width), rows(to_scores, 2).transpose(), rows(input, width));
                part
            });
            to_keys = sum_in_order(parts.collect());
        });
        let to_keys = to_keys.chunks_exact(width).map(|key| Tensor::from_slice(key).unsqueeze(0));
        [to_input].into_iter().chain(to_keys).map(Some).collect()
    }
}
