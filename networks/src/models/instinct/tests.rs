//! INSTINCT against its authors' program, and the kernels against the tensor expressions.

use std::collections::HashMap;

use ndarray::Array2;
use sliceweave::core::Graph;
use sliceweave::methods::recipe::{Hinge, InstinctRecipe, Similarity};
use sliceweave::methods::spatial_graph::{Neighbourhood, default_graph, spatial_graph};
use tch::{Kind, Tensor};

use crate::models::engine::{Engine, tensor_engines, to_array, to_vec, train};
use crate::models::instinct::{Draws, Instinct, LOSS_NAMES};
use sliceweave::numerics::synthetic::{assert_close, random_matrix, spots_of, square_grid};

const TOLERANCE: f32 = 1e-4;

struct Oracle(HashMap<String, Tensor>);

impl Oracle {
    fn new() -> Self {
        Self(Tensor::read_safetensors("test-data/instinct.safetensors").unwrap().into_iter().collect())
    }

    fn integers(tensor: &Tensor) -> Vec<usize> {
        Vec::<i64>::try_from(tensor.flatten(0, -1)).unwrap().into_iter().map(|value| value as usize).collect()
    }

    fn graph(&self) -> (sliceweave::core::Spots, Graph) {
        let positions = Vec::<f64>::try_from(self.0["positions"].flatten(0, 1)).unwrap();
        let spots = spots_of(&Self::integers(&self.0["sizes"]), positions.as_chunks().0);
        let (graph, _) =
            spatial_graph(&spots, |_, spacing| Some(Neighbourhood::Radius(1.5 * spacing.smallest()?))).unwrap();
        (spots, graph)
    }

    fn parameter(&self, prefix: &str, name: &str) -> Option<&Tensor> {
        self.0.get(&format!("{prefix}.{}", name.replace("encoder1.attend", "attend")))
    }

    fn model(&self, engine: Engine) -> Instinct {
        let (spots, graph) = self.graph();
        let recipe =
            InstinctRecipe { neighbours: 6, hinge: Hinge { clamp: 2.0, offset: 1.0 }, ..InstinctRecipe::default() };
        let mut model = Instinct::new(engine, recipe, &spots, to_array(&self.0["x"]), Some(graph), 0);
        for (name, tensor) in model.parameters.names.iter().zip(&mut model.parameters.tensors) {
            tensor.copy_(self.parameter("weights", name).unwrap());
        }
        model
    }

    fn draws(targets: &Tensor, negatives: &Tensor) -> Draws {
        Draws { targets: Self::integers(targets), negatives: negatives.unbind(0).iter().map(Self::integers).collect() }
    }
}

#[test]
fn the_papers_graph_is_the_authors() {
    let oracle = Oracle::new();
    let mut expected: Vec<(usize, usize)> =
        Oracle::integers(&oracle.0["edges"]).chunks(2).map(|edge| (edge[0], edge[1])).collect();
    expected.sort_unstable();
    assert_eq!(oracle.graph().1.edges().collect::<Vec<_>>(), expected);
}

#[test]
fn losses_and_gradients_are_the_authors() {
    let oracle = Oracle::new();
    let draws = Oracle::draws(&oracle.0["stage2.targets"], &oracle.0["stage2.negatives"]);
    for engine in tensor_engines().chain([Engine::Kernels]) {
        let model = oracle.model(engine);
        assert_close("z", model.embed()[0].as_slice().unwrap(), &to_vec(&oracle.0["z"]), TOLERANCE);
        for (stage, draws) in [("stage1", None), ("stage2", Some(&draws))] {
            let (losses, gradients) = model.losses_and_gradients(draws);
            let losses = LOSS_NAMES
                .iter()
                .zip(losses)
                .map(|(name, loss)| ("loss", *name, loss.map(|loss| Tensor::from(loss).to_kind(Kind::Float))));
            let gradients = model
                .parameters
                .names
                .iter()
                .zip(gradients)
                .map(|(name, gradient)| ("gradient", name.as_str(), gradient));
            let mut compared = 0;
            for (kind, name, actual) in losses.chain(gradients) {
                let (what, expected) =
                    (format!("{engine:?} {stage} {kind} {name}"), oracle.parameter(&format!("{stage}.{kind}"), name));
                assert_eq!(actual.is_some(), expected.is_some(), "{what}");
                if let Some((actual, expected)) = actual.zip(expected) {
                    assert_close(&what, &to_vec(&actual), &to_vec(expected), TOLERANCE);
                    compared += 1;
                }
            }
            assert_eq!(compared, if draws.is_some() { 22 } else { 19 });
        }
    }
}

#[test]
fn twenty_steps_end_where_the_authors_do() {
    let oracle = Oracle::new();
    for engine in tensor_engines().chain([Engine::Kernels]) {
        let mut model = oracle.model(engine);
        for _ in 0..10 {
            model.step(None);
        }
        for step in 0..10 {
            model.step(Some(&Oracle::draws(&oracle.0["run.targets"].get(step), &oracle.0["run.negatives"].get(step))));
        }
        assert_close(
            &format!("{engine:?}"),
            model.embed()[0].as_slice().unwrap(),
            &to_vec(&oracle.0["run.z"]),
            TOLERANCE,
        );
    }
}

/// The oracle has one shape and one recipe. These have several blocks of rows, a slice smaller than k,
/// and every ablation.
#[test]
fn kernels_equal_tensor_expressions_for_every_recipe() {
    let usual = || InstinctRecipe { neighbours: 9, ..InstinctRecipe::default() };
    let recipes = [
        (usual(), false),
        (InstinctRecipe { hidden: vec![70, 17], latent: 32, discriminator_hidden: 5, ..usual() }, true),
        (InstinctRecipe { discriminator: false, similarity: Similarity::Euclidean, ..usual() }, true),
        (InstinctRecipe { noise_generator: false, discriminator_follows_generator: false, ..usual() }, true),
        (InstinctRecipe { hinge: Hinge { clamp: f32::INFINITY, offset: 1.0 }, latent: 3, ..usual() }, true),
    ];
    let spots = spots_of(&[400, 4, 225], &[square_grid(20), square_grid(2), square_grid(15)].concat());
    let (graph, input): (_, Array2<f32>) = (default_graph(&spots).unwrap(), random_matrix(spots.len(), 41, 1) * 3.0);
    let draws = Draws {
        targets: vec![2, 0, 1],
        negatives: vec![(0..9).collect(), vec![0, 1, 1, 2, 3, 0, 2, 3, 1], vec![7, 100, 7, 224]],
    };
    for (recipe, spatial) in recipes {
        let outcome = |engine| {
            let mut model =
                Instinct::new(engine, recipe.clone(), &spots, input.clone(), spatial.then(|| graph.clone()), 5);
            for tensor in &mut model.parameters.tensors {
                // The noise generator starts at zero, which would hide the gradients through it.
                *tensor += engine.tensor(&(random_matrix(1, tensor.numel(), 2) * 0.1)).view_as(tensor);
            }
            (model.losses_and_gradients(Some(&draws)), model.parameters.names)
        };
        let ((losses, gradients), names) = outcome(Engine::Kernels);
        for engine in tensor_engines() {
            let ((expected_losses, expected), _) = outcome(engine);
            for (actual, expected) in losses.iter().zip(expected_losses) {
                assert_close(
                    "loss",
                    actual.map(|loss| loss as f32).as_slice(),
                    expected.map(|loss| loss as f32).as_slice(),
                    TOLERANCE,
                );
            }
            for ((name, actual), expected) in names.iter().zip(&gradients).zip(expected) {
                assert_close(
                    &format!("{name} of {recipe:?}"),
                    &to_vec(actual.as_ref().unwrap()),
                    &to_vec(&expected.unwrap()),
                    5.0 * TOLERANCE,
                );
            }
        }
    }
}

#[test]
fn training_lowers_the_losses_and_reports_every_step() {
    let (spots, input) = (spots_of(&[40, 60], &[]), random_matrix(100, 10, 3));
    let engine = Engine::Kernels;
    let _prepared = engine.prepare();
    let mut model = Instinct::new(
        engine,
        InstinctRecipe { steps: [60, 40], ..InstinctRecipe::default() },
        &spots,
        input.clone(),
        None,
        0,
    );
    assert!(!model.is_sampled());
    let steps = train(&mut model, |number, step| assert_eq!(step.stage, 1 + usize::from(number > 60))).unwrap();
    assert_eq!(steps.len(), 100);
    assert!(steps[59].losses[0].unwrap() < 0.5 * steps[0].losses[0].unwrap());
    assert!(steps[99].losses[1].unwrap() < steps[60].losses[1].unwrap());
}
