//! spatiAlign against its authors' program, and the kernels against the tensor expressions.

use std::collections::HashMap;

use rand::RngExt;
use sliceweave::core::{Csr, Graph};
use sliceweave::methods::recipe::SpatialignRecipe as Recipe;
use sliceweave::methods::reduction::KeptFeatures;
use sliceweave::methods::spatial_graph::{Neighbourhood, spatial_graph};
use sliceweave::numerics::random::stream;
use tch::Tensor;

use crate::models::engine::{Engine, Model, tensor_engines, to_vec};
use crate::models::spatialign::{Draws, Spatialign};
use sliceweave::numerics::synthetic::{assert_close, spots_of, square_grid};

const TOLERANCE: f32 = 1e-4;

fn integers(tensor: &Tensor) -> Vec<u32> {
    to_vec(&tensor.to_kind(tch::Kind::Float)).into_iter().map(|value| value as u32).collect()
}

fn graph_of(pairs: &Tensor, spots: usize) -> Graph {
    let mut rows = vec![Vec::new(); spots];
    integers(pairs).chunks(2).for_each(|pair| rows[pair[0] as usize].push(pair[1]));
    rows.iter_mut().for_each(|row| row.sort_unstable());
    Graph::from_rows(rows)
}

/// Each slice's normalised values and graph, from dense counts.
fn prepared(sizes: &[usize], counts: &[u32], positions: &[[f64; 2]], min_spots: usize) -> Vec<(Csr<f32>, Graph)> {
    let (spots, genes) = (spots_of(sizes, positions), counts.len() / positions.len());
    let (graph, _) = spatial_graph(&spots, |_, _| Some(Neighbourhood::Nearest(14))).unwrap();
    let all = Csr::accumulate(spots.len(), genes, |row, sums| {
        (0..genes).for_each(|gene| sums.add(gene, counts[row * genes + gene]));
    });
    let slices: Vec<Csr<u32>> = spots.rows_by_slice().iter().map(|rows| all.select_rows(rows)).collect();
    let kept = KeptFeatures::new(slices.iter().map(|own| KeptFeatures::of_slice(own, min_spots)).collect());
    let each = slices.iter().zip(spots.rows_by_slice()).enumerate();
    each.map(|(slice, (counts, rows))| (kept.normalise(slice, counts, false), graph.among(&rows))).collect()
}

/// The normalisation that follows these biases cancels them, so their gradient is rounding error.
fn is_cancelled(name: &str) -> bool {
    name.ends_with("bias")
        && !["graph.hidden", "graph.log", "output", "discriminator"].iter().any(|own| name.starts_with(own))
}

#[test]
fn one_epoch_is_the_authors() {
    let oracle: HashMap<String, Tensor> =
        Tensor::read_safetensors("test-data/spatialign.safetensors").unwrap().into_iter().collect();
    let entry = |prefix: &str, name: &str| match name {
        "input.transposed_weight" => Some(oracle[&format!("{prefix}.input.weight")].tr()),
        _ => oracle.get(&format!("{prefix}.{name}")).map(Tensor::shallow_clone),
    };
    let sizes: Vec<usize> = integers(&oracle["sizes"]).into_iter().map(|size| size as usize).collect();
    let positions: Vec<f64> = to_vec(&oracle["positions"]).into_iter().map(f64::from).collect();
    let slices = prepared(&sizes, &integers(&oracle["counts"]), positions.as_chunks().0, 20);
    let stored: Vec<f32> = slices.iter().flat_map(|(input, _)| input.values.clone()).collect();
    assert_close("x", &stored, &to_vec(&oracle["x"]).into_iter().filter(|&x| x != 0.0).collect::<Vec<_>>(), 1e-6);

    for engine in tensor_engines().chain([Engine::Kernels]) {
        let recipe = Recipe { latent: 12, dropout: 0.0, temperatures: [0.2, 1.0, 0.5], ..Recipe::default() };
        let mut model = Spatialign::new(engine, recipe, slices.clone(), 0);
        for (name, tensor) in model.parameters.names.iter().zip(&mut model.parameters.tensors) {
            if !name.contains("running") {
                tensor.copy_(&entry("weights", name).unwrap().reshape_as(tensor));
            }
        }
        model.draw_batches();
        assert_close("bank", &to_vec(&Tensor::cat(&model.banks, 0)), &to_vec(&oracle["bank"]), TOLERANCE);

        let mut gradients = Vec::new();
        for (slice, &size) in sizes.iter().enumerate() {
            let own = |name: &str| entry(&format!("slice{slice}"), name).unwrap();
            assert_eq!(slices[slice].1.symmetric(), graph_of(&own("edges"), size));
            let draws = Draws {
                noise: ["noise", "noise_corrupted"].map(|name| own(name).to(engine.device())),
                shuffle: integers(&own("shuffle")).into(),
                non_edges: graph_of(&own("non_edges"), size),
                rivals: (0..3).filter(|&other| other != slice).collect(),
                dropout_seed: 0,
            };
            let (embedding, losses) = model.add_slice(slice, &draws, &mut gradients);
            assert_close("embedding", &to_vec(&embedding), &to_vec(&own("embedding")), TOLERANCE);
            for (name, loss) in Spatialign::LOSS_NAMES.iter().zip(losses) {
                assert_close(
                    &format!("{engine:?} {name}"),
                    &[loss as f32],
                    &to_vec(&own(&format!("loss.{name}"))),
                    TOLERANCE,
                );
            }
        }
        let mut compared = 0;
        for (name, gradient) in model.parameters.names.iter().zip(&gradients).filter(|(name, _)| !is_cancelled(name)) {
            assert_eq!(gradient.is_some(), entry("gradient", name).is_some(), "{name}");
            if let Some((gradient, expected)) = gradient.as_ref().zip(entry("gradient", name)) {
                assert_close(&format!("{engine:?} {name}"), &to_vec(gradient), &to_vec(&expected), TOLERANCE);
                compared += 1;
            }
        }
        assert_eq!(compared, 79);

        model.update(gradients, 0);
        model.settle();
        let (mut embedding, mut adjusted) = (Vec::new(), Vec::new());
        for (own, decoder) in (0..3).map(|slice| model.embed(slice)) {
            adjusted.extend(decoder.decode(own.as_slice().unwrap()));
            embedding.extend(own);
        }
        assert_close("embedding after", &embedding, &to_vec(&oracle["after.embedding"]), 1e-2);
        assert_close("adjusted after", &adjusted, &to_vec(&oracle["after.adjusted"]), 1e-2);
    }
}

/// The oracle has one tile and no dropout. This has several tiles, dropout, a sampled slice, and one too small for non-edges.
#[test]
fn kernels_equal_tensor_expressions() {
    let (sizes, random) = ([1225, 9, 324], &mut stream(1, 0));
    let counts: Vec<u32> = (0..1558 * 600).map(|_| random.random_range(0..7u32).saturating_sub(3)).collect();
    let slices = prepared(&sizes, &counts, &[square_grid(35), square_grid(3), square_grid(18)].concat(), 1);
    let outcome = |engine| {
        let recipe = Recipe { hidden: 40, latent: 33, spots_per_step: Some(1500), rate: 1e-5, ..Recipe::default() };
        let mut model = Spatialign::new(engine, recipe, slices.clone(), 3);
        let losses: Vec<f32> = model.advance(0).unwrap().losses.into_iter().map(|loss| loss.unwrap() as f32).collect();
        assert_eq!(model.banks.iter().map(|bank| bank.size()[0]).collect::<Vec<_>>(), [1000, 9, 324]);
        let noise = Tensor::ones([324, 33], (tch::Kind::Float, engine.device()));
        let draws = Draws {
            noise: [&noise * 0.3, &noise * -0.2],
            shuffle: (0..324).map(|row| row * 5 % 324).collect(),
            non_edges: Graph::regular(324, (0..324).map(|row| (row + 99) % 324).collect()),
            rivals: vec![0],
            dropout_seed: 7,
        };
        let mut gradients = Vec::new();
        let _ = model.add_slice(2, &draws, &mut gradients);
        (losses, gradients, model.parameters.names)
    };
    let (losses, gradients, names) = outcome(Engine::Kernels);
    for (expected_losses, expected, _) in tensor_engines().map(outcome) {
        losses
            .iter()
            .zip(expected_losses)
            .for_each(|(&actual, expected)| assert_close("loss", &[actual], &[expected], TOLERANCE));
        for ((name, actual), expected) in
            names.iter().zip(&gradients).zip(expected).filter(|((name, _), _)| !is_cancelled(name))
        {
            assert_close(
                name,
                &actual.iter().flat_map(to_vec).collect::<Vec<_>>(),
                &expected.iter().flat_map(to_vec).collect::<Vec<_>>(),
                2e-3,
            );
        }
    }
}
