//! spatiAlign's layers, and one pass of one slice through them.

use std::cell::RefCell;
use std::rc::Rc;

use rand::RngExt;
use tch::{Kind, Tensor};

use super::batch::Neighbours;
use crate::models::engine::{Layer, ParameterId, Parameters, Tape, Value, shape, to_vec};
use crate::models::operations::{
    Activation, Mask, SparseRows, VARIANCE_FLOOR, affine, append_columns, decoding_error, dropout, neighbour_sum,
    normalise, sparse_affine,
};
use sliceweave::methods::recipe::SpatialignRecipe;
use sliceweave::numerics::dense::{add_product, rows, rows_mut};
use sliceweave::numerics::random::{Random, stream};

/// The weight of a pass in the running mean and variance.
const MOMENTUM: f64 = 0.1;
const LARGEST_LOG_DEVIATION: f64 = 10.0;

/// An affine map, then a slice's own normalisation, then an ELU.
struct Block {
    layer: Layer,
    /// For each slice: gamma, beta, and the running mean and variance.
    norms: Vec<[ParameterId; 4]>,
}

pub struct Network {
    dropout: f64,
    input: Block,
    skip: Block,
    residuals: [[Block; 2]; 2],
    /// The hidden convolution, the mean's and the log deviation's.
    graph: [Layer; 3],
    head: [Block; 2],
    fusion: Block,
    output: Layer,
    decoder: Block,
    pub discriminator: Layer,
}

impl Network {
    /// METHOD: no weight ever moves much more than 0.02, so the starting scales are part of the method.
    pub fn new(parameters: &mut Parameters, recipe: &SpatialignRecipe, features: usize, slices: usize) -> Self {
        let (hidden, latent) = (recipe.hidden, recipe.latent);
        let layer = |parameters: &mut Parameters, name: &str, inputs: usize, outputs: usize| {
            let bound = (inputs as f32).sqrt().recip();
            let (part, shape) =
                if name == "input" { ("transposed_weight", [inputs, outputs]) } else { ("weight", [outputs, inputs]) };
            let weight = parameters.uniform(format!("{name}.{part}"), &shape, bound);
            let biases = if name == "discriminator" { 1 } else { outputs };
            Layer { weight, bias: Some(parameters.uniform(format!("{name}.bias"), &[biases], bound)) }
        };
        let graph = ["hidden", "mean", "log_deviation"].map(|name| Layer {
            bias: Some(parameters.constant(format!("graph.{name}.bias"), latent, 0.0)),
            ..parameters.linear(&format!("graph.{name}"), latent, latent)
        });
        let [output, discriminator] = ["output", "discriminator"].map(|name| layer(parameters, name, latent, latent));
        let mut block = |name: &str, inputs: usize, outputs: usize| {
            let layer = layer(parameters, name, inputs, outputs);
            let norm = |slice| {
                [("gamma", 1.0), ("beta", 0.0), ("running_mean", 0.0), ("running_variance", 1.0)]
                    .map(|(part, start)| parameters.constant(format!("{name}.slice{slice}.{part}"), outputs, start))
            };
            Block { layer, norms: (0..slices).map(norm).collect() }
        };
        Self {
            dropout: recipe.dropout,
            input: block("input", features, hidden),
            skip: block("residual1.skip", hidden, latent),
            residuals: [("residual1", hidden), ("residual2", latent)].map(|(name, inputs)| {
                [block(&format!("{name}.main0"), inputs, latent), block(&format!("{name}.main1"), latent, latent)]
            }),
            head: ["head0", "head1"].map(|name| block(name, latent, latent)),
            fusion: block("fusion", 2 * latent, latent),
            decoder: block("decoder", latent, features),
            graph,
            output,
            discriminator,
        }
    }
}

pub struct Pass<'a> {
    network: &'a Network,
    tape: &'a Tape,
    slice: usize,
    /// Draws the dropout masks. Inference has none, and uses the running statistics.
    training: Option<RefCell<Random>>,
}

impl<'a> Pass<'a> {
    pub fn inference(network: &'a Network, tape: &'a Tape, slice: usize) -> Self {
        Self { network, tape, slice, training: None }
    }

    pub fn training(network: &'a Network, tape: &'a Tape, slice: usize, dropout_seed: u64) -> Self {
        Self { network, tape, slice, training: Some(RefCell::new(stream(dropout_seed, 0))) }
    }

    fn norm(&self, block: &Block) -> [Value; 4] {
        block.norms[self.slice].map(|id| self.tape.parameter(id))
    }

    /// Folds a training pass's mean and population variance into the running ones.
    fn remember(&self, block: &Block, [mean, variance]: &[Tensor; 2], spots: usize) {
        let [_, _, running @ ..] = self.norm(block);
        let unbiased = variance.detach() * (spots as f64 / (spots.max(2) - 1) as f64);
        for (running, current) in running.iter().zip([mean.detach(), unbiased]) {
            let _ = running.tensor.data().lerp_(&current, MOMENTUM);
        }
    }

    /// `passes` is the number of passes that this one stands for.
    fn normalised(&self, block: &Block, rows: &Value, passes: usize) -> Value {
        let [gamma, beta, running @ ..] = self.norm(block);
        let stored = self.training.is_none().then(|| running.map(|value| value.tensor.shallow_clone()));
        let (output, moments) = normalise(self.tape, rows, [&gamma, &beta], stored);
        if self.training.is_some() {
            (0..passes).for_each(|_| self.remember(block, &moments, shape(&rows.tensor)[0]));
        }
        output
    }

    fn block(&self, block: &Block, rows: &Value) -> Value {
        self.normalised(block, &affine(self.tape, rows, block.layer, Activation::None), 1)
    }

    fn mask(&self) -> Option<Mask> {
        self.training.as_ref().map(|random| Mask::new(self.network.dropout, random.borrow_mut().random()))
    }

    fn dropped(&self, rows: Value, order: Option<&Rc<[u32]>>) -> Value {
        self.mask().map_or(rows.clone(), |mask| dropout(self.tape, &rows, mask, order))
    }

    /// The first block before its dropout. The corrupted pass only shuffles these rows, so it shares them.
    pub fn hidden(&self, input: &Rc<SparseRows>) -> Value {
        self.normalised(&self.network.input, &sparse_affine(self.tape, input, self.network.input.layer), 2)
    }

    /// What a spot's own values say about it, from [`Self::hidden`] rows in the given order.
    pub fn features(&self, hidden: &Value, order: Option<&Rc<[u32]>>) -> Value {
        let hidden = self.dropped(hidden.clone(), order);
        let dropping = |rows: Value, block: &Block| self.dropped(self.block(block, &rows), None);
        let residual = |skip: &Value, rows: &Value, main: &[Block; 2]| {
            self.tape.expression([skip, &main.iter().fold(rows.clone(), dropping)], |[skip, main]| (skip + main).elu())
        };
        let first = residual(&dropping(hidden.clone(), &self.network.skip), &hidden, &self.network.residuals[0]);
        residual(&first, &first, &self.network.residuals[1])
    }

    pub fn own_features(&self, input: &Rc<SparseRows>) -> Value {
        self.features(&self.hidden(input), None)
    }

    /// The embedding, and the graph branch's mean and log deviation. `noise` is only for training.
    pub fn embed(&self, features: &Value, neighbours: &Neighbours, noise: Option<&Tensor>) -> (Value, [Value; 2]) {
        let (tape, network) = (self.tape, self.network);
        let spread = |rows: &Value| neighbour_sum(tape, rows, &neighbours.edges, &neighbours.weights);
        let hidden = spread(&affine(tape, &spread(features), network.graph[0], Activation::Relu));
        let [mean, log_deviation] = [1, 2].map(|layer| affine(tape, &hidden, network.graph[layer], Activation::None));
        let log_deviation = tape.expression([&log_deviation], |[log]| log.clamp_max(LARGEST_LOG_DEVIATION));
        let sampled = noise.map_or(mean.clone(), |noise| {
            tape.expression([&mean, &log_deviation], |[mean, log]| mean.addcmul(&log.exp(), noise))
        });
        let spatial = network.head.iter().fold(sampled, |rows, block| self.block(block, &rows));
        let fused =
            self.block(&network.fusion, &tape.expression([features, &spatial], |halves| Tensor::cat(&halves, 1)));
        (affine(tape, &fused, network.output, Activation::Elu), [mean, log_deviation])
    }

    /// The decoder's mean squared error in a training pass.
    ///
    /// Its outputs' mean and variance follow from the embedding's mean and covariance. So the
    /// normalisation folds into the weights, and the outputs can be made a tile at a time.
    pub fn reconstruction(&self, embedding: &Value, target: &SparseRows) -> Value {
        let (tape, block) = (self.tape, &self.network.decoder);
        let ((weight, bias), [gamma, beta, ..]) = (tape.layer(block.layer), self.norm(block));
        let [spots, _] = shape(&embedding.tensor);
        let folded = tape.expression([embedding, &weight, &gamma, &beta], |[embedding, weight, gamma, beta]| {
            let mean = embedding.mean_dim(0, false, Kind::Float);
            let centred = embedding - &mean;
            let covariance = centred.tr().matmul(&centred) / spots as f64;
            let moments =
                [weight.mv(&mean), (weight.matmul(&covariance) * weight).sum_dim_intlist(1, false, Kind::Float).relu()];
            let biased = bias.iter().fold(moments[0].detach(), |mean, bias| mean + bias.tensor.detach());
            self.remember(block, &[biased, moments[1].detach()], spots);
            fold(weight, [gamma, beta], &moments)
        });
        let ones = Tensor::ones([spots as i64, 1], (Kind::Float, tape.engine.device()));
        let mask = self.mask().expect("only training reconstructs");
        decoding_error(tape, &append_columns(tape, embedding, &ones), &folded, mask, target)
    }

    /// The decoder of an inference pass.
    pub fn decoder(&self) -> Decoder {
        let (weight, bias) = self.tape.layer(self.network.decoder.layer);
        let [gamma, beta, mean, variance] = self.norm(&self.network.decoder).map(|value| value.tensor.shallow_clone());
        let mean = bias.iter().fold(mean, |mean, bias| mean - &*bias.tensor);
        let folded = fold(&weight.tensor, [&gamma, &beta], &[mean, variance]).tr();
        Decoder { features: shape(&folded)[1], folded: to_vec(&folded) }
    }
}

/// The one affine map, with its bias as the last column, that equals `weight` and then a normalisation.
fn fold(weight: &Tensor, [gamma, beta]: [&Tensor; 2], [mean, variance]: &[Tensor; 2]) -> Tensor {
    let scale = gamma * (variance + VARIANCE_FLOOR).rsqrt();
    Tensor::cat(&[weight * scale.unsqueeze(1), (beta - scale * mean).unsqueeze(1)], 1)
}

/// Turns one slice's embedding into its adjusted values, on any thread.
pub struct Decoder {
    features: usize,
    /// A row per dimension of the embedding, then the bias.
    folded: Vec<f32>,
}

impl Decoder {
    /// Both the embedding's rows and the result are row-major.
    pub fn decode(&self, embedding: &[f32]) -> Vec<f32> {
        let (weight, bias) = self.folded.split_at(self.folded.len() - self.features);
        let latent = weight.len() / self.features;
        let mut values = bias.repeat(embedding.len() / latent);
        add_product(rows_mut(&mut values, self.features), rows(embedding, latent), rows(weight, self.features));
        Activation::Elu.apply(&mut values, self.features);
        values
    }
}
