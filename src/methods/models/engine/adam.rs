//! Adam (Kingma and Ba 2015) with PyTorch's default constants.

use tch::Tensor;

const DECAYS: [f64; 2] = [0.9, 0.999];
const EPSILON: f64 = 1e-8;

/// The state for one parameter. Its steps are counted from the first time that it has a gradient.
pub struct Adam {
    rate: f64,
    steps: i32,
    mean: Tensor,
    mean_square: Tensor,
}

impl Adam {
    pub fn new(parameter: &Tensor, rate: f64) -> Self {
        Self { rate, steps: 0, mean: parameter.zeros_like(), mean_square: parameter.zeros_like() }
    }

    pub fn step(&mut self, parameter: &mut Tensor, gradient: &Tensor) {
        self.steps += 1;
        let [mean_share, square_share] = DECAYS.map(|decay| 1.0 - decay.powi(self.steps));
        // In place and in few calls: on small parameters the calls cost more than the arithmetic.
        let _ = self.mean.lerp_(gradient, 1.0 - DECAYS[0]);
        let _ = self.mean_square.lerp_(&(gradient * gradient), 1.0 - DECAYS[1]);
        let factor = -self.rate * square_share.sqrt() / mean_share;
        let mut spread = self.mean_square.sqrt();
        spread += EPSILON * square_share.sqrt();
        spread /= factor;
        let _ = parameter.addcdiv_(&self.mean, &spread);
    }
}
