//! INSTINCT's clamped triplet loss, without the spots x k x width arrays.

use std::rc::Rc;

use rayon::prelude::*;
use tch::{Kind, Tensor};

use super::BLOCK_ROWS;
use super::edges::Edges;
use super::losses::mean_of;
use crate::models::engine::{Tape, Value, filled, shape, values};
use sliceweave::methods::recipe::Hinge;
use sliceweave::numerics::edges::{gather, scatter, squared_distances};
use sliceweave::numerics::simd::{Panels, sum_pairs, vectorised};

const BLOCK_EDGES: usize = 1 << 13;

/// The mean cost of the triplets made by pairing each positive edge with the negative edge of the same number.
pub fn triplet_loss(tape: &Tape, points: &Value, edges: [&Rc<Edges>; 2], hinge: Hinge) -> Value {
    if !tape.uses_kernels() {
        let [near, far] = edges.map(|edges| {
            let [row, neighbour] = edges.ends(tape.engine);
            (points.tensor.index_select(0, row) - points.tensor.index_select(0, neighbour)).norm_scalaropt_dim(
                2,
                [1],
                false,
            )
        });
        return Value::of(
            ((near - far).clamp_max(f64::from(hinge.clamp)) + f64::from(hinge.offset)).relu().mean(Kind::Float),
        );
    }
    // A column of ones changes no distance, and makes the products below sum their weights as well.
    let size @ [count, width] = shape(&points.tensor);
    let extended = Panels::with_ones(values(&points.tensor), width);
    let [mut near, mut far] = edges.map(|edges| squared_distances(&edges.graph, &extended));
    let triplets = near.len();
    let costs = near
        .par_chunks_mut(BLOCK_EDGES)
        .zip(far.par_chunks_mut(BLOCK_EDGES))
        .map(|(near, far)| cost_and_slopes(hinge, near, far));
    let (loss, edges, saved) = (mean_of(costs, triplets), edges.map(Rc::clone), points.tensor.clone());

    // An edge (i, j) of slope c adds c (z_i - z_j) to the gradient of i, and the opposite to that of j.
    tape.record(loss, &[points], move |weight| {
        let pulls = edges.iter().zip([&near, &far]).flat_map(|(edges, slopes)| {
            [gather, scatter]
                .map(|product| filled([count, width + 1], |out| product(&edges.graph, slopes, &extended, out)))
        });
        let pulls: Vec<Tensor> = pulls.collect();
        let pulls: [&[f32]; 4] = std::array::from_fn(|number| values(&pulls[number]));
        let (factor, points) = (values(weight)[0] / triplets as f32, values(&saved));
        vec![Some(filled(size, |out| {
            let rows = out.par_chunks_exact_mut(width).zip(points.par_chunks_exact(width)).enumerate();
            rows.with_min_len(BLOCK_ROWS).for_each(|(row, (out, point))| {
                let [a, b, c, d] = pulls.map(|pull| &pull[row * (width + 1)..][..=width]);
                let total = |column: usize| (a[column] + b[column]) + (c[column] + d[column]);
                let slope = total(width);
                (0..width).for_each(|column| out[column] = factor * (slope * point[column] - total(column)));
            });
        }))]
    })
}

/// Takes squared distances, and leaves in their place the cost's derivative over the distance.
fn cost_and_slopes(hinge: Hinge, near: &mut [f32], far: &mut [f32]) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            for distance in near.iter_mut() {
                *distance = distance.sqrt();
            }
            for distance in far.iter_mut() {
                *distance = distance.sqrt();
            }
            let cost = sum_pairs(near, far, |near, far| ((near - far).min(hinge.clamp) + hinge.offset).max(0.0));
            for (near, far) in near.iter_mut().zip(far) {
                let active = (*near - *far > -hinge.offset) & (*near - *far <= hinge.clamp);
                *near = if active & (*near > 0.0) { 1.0 / *near } else { 0.0 };
                *far = if active & (*far > 0.0) { -1.0 / *far } else { 0.0 };
            }
            cost
        },
    )
}
