//! Adam (Kingma and Ba 2015) with PyTorch's default constants.

use tch::Tensor;

use super::Parameters;

const DECAYS: [f64; 2] = [0.9, 0.999];
const EPSILON: f64 = 1e-8;

/// A parameter's state starts, and its steps count, from the first time that it has a gradient.
#[derive(Default)]
pub struct Adam(Vec<Option<Moments>>);

struct Moments {
    steps: i32,
    mean: Tensor,
    mean_square: Tensor,
}

impl Adam {
    /// `gradients` are in the order of the parameters. `rate` gives each one's rate from its name.
    pub fn step(&mut self, parameters: &mut Parameters, gradients: Vec<Option<Tensor>>, rate: impl Fn(&str) -> f64) {
        self.0.resize_with(gradients.len(), || None);
        let named = parameters.names.iter().zip(&mut parameters.tensors);
        for (((name, parameter), moments), gradient) in named.zip(&mut self.0).zip(gradients) {
            let Some(gradient) = gradient else { continue };
            let fresh = || Moments { steps: 0, mean: parameter.zeros_like(), mean_square: parameter.zeros_like() };
            moments.get_or_insert_with(fresh).step(parameter, &gradient, rate(name));
        }
    }
}

impl Moments {
    fn step(&mut self, parameter: &mut Tensor, gradient: &Tensor, rate: f64) {
        self.steps += 1;
        let [mean_share, square_share] = DECAYS.map(|decay| 1.0 - decay.powi(self.steps));
        // In place and in few calls: on small parameters the calls cost more than the arithmetic.
        let _ = self.mean.lerp_(gradient, 1.0 - DECAYS[0]);
        let mut spread = gradient * gradient;
        let _ = self.mean_square.lerp_(&spread, 1.0 - DECAYS[1]);
        let _ = self.mean_square.sqrt_out(&spread);
        spread += EPSILON * square_share.sqrt();
        spread /= -rate * square_share.sqrt() / mean_share;
        let _ = parameter.addcdiv_(&self.mean, &spread);
    }
}
