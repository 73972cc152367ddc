//! simCAS's model of single cells' counts, with its two kinds of batch effect. O(cells x features).

use std::ops::Range;

use rand::RngExt;
use rand_distr::Poisson;
use rayon::prelude::*;

use super::cell_types::{STATE_WIDTH, State, draw_states, normal};
use super::{CELLS_PER_SPOT, Purpose, Scenario};
use crate::numerics::dense::{add_product, product, rows, rows_mut};
use crate::numerics::random::{Random, hash};
use crate::numerics::simd::{dot, exp, sum_pairs, vectorised};

const PAPER_FEATURES: f32 = 169_221.0;
/// Quantiles of the peaks' mean counts in Buenrostro et al. (2018), extended to both ends.
const PEAK_MEANS: [(f32, f32); 10] = [
    (0.0, 0.003),
    (0.01, 0.0036),
    (0.1, 0.0062),
    (0.25, 0.011),
    (0.5, 0.028),
    (0.75, 0.08),
    (0.9, 0.24),
    (0.99, 1.12),
    (0.999, 2.2),
    (1.0, 3.0),
];
/// From the same data: the mean and spread of the logarithm, and the range.
const DEPTH: (f32, f32, [f32; 2]) = (9.48, 0.75, [2000.0, 87_000.0]);
const OPEN_PEAKS: (f32, f32, [f32; 2]) = (8.62, 0.66, [1000.0, 23_700.0]);
/// METHOD: the peaks' scales are fitted on this many cells, and a cell's dropout on this many peaks.
const CALIBRATION_CELLS: usize = 2000;
const DROPOUT_PEAKS: usize = 4096;
const BLOCK_CELLS: usize = 16;
const BLOCK_FEATURES: usize = 2048;

#[derive(Clone, Copy, Default)]
pub struct BatchEffects {
    /// The spread added to the effects of the cells' states on the peaks.
    pub biological: f32,
    /// The spread added to every non-zero rate.
    pub technical: f32,
    /// Whether each slice draws its own biological effect. In the paper two slices share one.
    pub independent: bool,
}

/// What all slices share.
pub struct CellModel {
    /// Each type's cells.
    pub types: Vec<Range<usize>>,
    states: Vec<State>,
    /// State entries by features.
    effects: Vec<f32>,
    /// Ascending.
    peak_means: Vec<f32>,
    depths: Vec<f32>,
    open_peaks: Vec<f32>,
    seed: u64,
}

/// One slice's cells: for each, its open features with the running total of its counts.
pub struct CellPool(pub Vec<Vec<(u32, u32)>>);

impl CellModel {
    /// Depths shrink with the number of features, so that the sparsity stays the paper's.
    pub fn new(scenario: Scenario, cells: usize, features: usize, seed: u64) -> Self {
        let random = &mut Purpose::Model.stream(seed, 0, 0);
        let by_type = draw_states(scenario, cells, random);
        let ends = by_type.iter().scan(0, |end, states| Some(std::mem::replace(end, *end + states.len())..*end));
        let (types, states) = (ends.collect(), by_type.concat());

        // Depth follows a second, unrelated state, so it depends on the type.
        let direction: State = std::array::from_fn(|_| normal(random));
        let depth_scores: Vec<f32> =
            draw_states(scenario, cells, random).concat().iter().map(|state| dot(state, &direction)).collect();
        let [depths, open_peaks] = [DEPTH, OPEN_PEAKS].map(|(mean, spread, [least, most])| {
            let draw = |_| (mean + spread * normal(random)).exp().clamp(least, most) * features as f32 / PAPER_FEATURES;
            by_rank(&sorted((0..states.len()).map(draw).collect()), &depth_scores)
        });
        let effects = (0..STATE_WIDTH * features).map(|_| if random.random() { normal(random) } else { 0.0 }).collect();
        let peak_means = sorted((0..features).map(|_| peak_mean(random.random())).collect());
        Self { types, states, effects, peak_means, depths, open_peaks, seed }
    }

    /// Of every three slices, the first has the biological effect, the second the technical, the third both.
    /// The cells are made deep enough for spots of `spot_depth` counts. `factors` scale the first features' rates.
    pub fn pool(&self, slice: usize, batch: BatchEffects, spot_depth: Option<f64>, factors: &[f32]) -> CellPool {
        let mut effects = self.effects.clone();
        if slice % 3 != 1 {
            let random =
                &mut Purpose::BiologicalEffect.stream(self.seed, if batch.independent { slice } else { slice / 3 }, 0);
            effects.iter_mut().for_each(|effect| *effect += batch.biological * normal(random));
        }
        let natural_depth = CELLS_PER_SPOT as f32 * self.depths.iter().sum::<f32>() / self.depths.len() as f32;
        let sampler = Sampler {
            technical: if slice.is_multiple_of(3) { 0.0 } else { batch.technical },
            boost: spot_depth.map_or(1.0, |depth| (depth as f32 / natural_depth).max(1.0)),
        };
        let (mut scales, features) = (self.peak_scales(&effects), self.peak_means.len());
        scales.iter_mut().zip(factors).for_each(|(scale, factor)| *scale *= factor);
        let blocks = self.states.par_chunks(BLOCK_CELLS).enumerate().map_init(
            <(Vec<f32>, Vec<f32>)>::default,
            |(rates, draws), (block, states)| {
                unscaled_rates(states, &effects, 0..features, rates);
                let cells = rates.chunks_exact_mut(features).zip(block * BLOCK_CELLS..).map(|(rates, cell)| {
                    let random = &mut Purpose::Cell.stream(self.seed, slice, cell);
                    scale_to_depth(rates, &scales, self.depths[cell]);
                    sampler.draw(rates, dropout_factor(rates, self.open_peaks[cell]), draws, random)
                });
                cells.collect::<Vec<_>>()
            },
        );
        CellPool(blocks.flatten_iter().collect())
    }

    /// Each peak's factor after scaling peaks to their target means, cells to their depths, and peaks again.
    fn peak_scales(&self, effects: &[f32]) -> Vec<f32> {
        let stride = self.states.len().div_ceil(CALIBRATION_CELLS);
        let (states, depths): (Vec<State>, Vec<f32>) = self.states.iter().zip(&self.depths).step_by(stride).unzip();
        let features = self.peak_means.len();
        let weighted_means = |weights: &[f32]| -> Vec<f32> {
            let mut means = vec![0.0; features];
            means.par_chunks_mut(BLOCK_FEATURES).enumerate().for_each_init(Vec::new, |rates, (block, means)| {
                for (states, weights) in states.chunks(BLOCK_CELLS).zip(weights.chunks(BLOCK_CELLS)) {
                    unscaled_rates(
                        states,
                        effects,
                        block * BLOCK_FEATURES..block * BLOCK_FEATURES + means.len(),
                        rates,
                    );
                    add_product(
                        rows_mut(means, means.len()),
                        rows(weights, weights.len()),
                        rows(rates, rates.len() / weights.len()),
                    );
                }
            });
            means
        };
        let means = weighted_means(&vec![1.0; states.len()]);
        let targets = by_rank(&self.peak_means, &means);
        let to_targets = |means: Vec<f32>| -> Vec<f32> {
            targets.iter().zip(means).map(|(target, mean)| target / mean.max(1e-20)).collect()
        };
        let first = to_targets(means);
        let totals = states.par_chunks(BLOCK_CELLS).map_init(Vec::new, |rates, states| {
            unscaled_rates(states, effects, 0..features, rates);
            rates.chunks_exact(features).map(|rates| dot(rates, &first)).collect::<Vec<_>>()
        });
        let totals: Vec<f32> = totals.flatten_iter().collect();
        to_targets(weighted_means(&depths.iter().zip(totals).map(|(depth, total)| depth / total).collect::<Vec<_>>()))
    }
}

fn sorted(mut values: Vec<f32>) -> Vec<f32> {
    values.sort_unstable_by(f32::total_cmp);
    values
}

/// Gives the item with the r-th lowest score the r-th of the `ascending` values.
fn by_rank(ascending: &[f32], scores: &[f32]) -> Vec<f32> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    let mut values = vec![0.0; scores.len()];
    order.into_iter().zip(ascending).for_each(|(item, &value)| values[item] = value);
    values
}

fn peak_mean(quantile: f32) -> f32 {
    let above = PEAK_MEANS.partition_point(|&(known, _)| known <= quantile).min(PEAK_MEANS.len() - 1);
    let [(low_quantile, low), (high_quantile, high)] = [PEAK_MEANS[above - 1], PEAK_MEANS[above]];
    low * (high / low).powf((quantile - low_quantile) / (high_quantile - low_quantile))
}

/// f(effects . state) for some cells and features, where f is exponential up to 4 and linear beyond.
fn unscaled_rates(states: &[State], effects: &[f32], features: Range<usize>, rates: &mut Vec<f32>) {
    const KNEE: f32 = 4.0;
    rates.resize(states.len() * features.len(), 0.0);
    let effects = rows(effects, effects.len() / STATE_WIDTH).subcols(features.start, features.len());
    product(rows_mut(rates, features.len()), rows(states.as_flattened(), STATE_WIDTH), effects);
    vectorised(
        #[inline(always)]
        || {
            for rate in rates.iter_mut() {
                *rate = exp(rate.clamp(-30.0, KNEE)) * (*rate - KNEE + 1.0).max(1.0);
            }
        },
    );
}

fn scale_to_depth(rates: &mut [f32], scales: &[f32], depth: f32) {
    vectorised(
        #[inline(always)]
        || {
            let factor = depth / dot(rates, scales);
            for (rate, scale) in rates.iter_mut().zip(scales) {
                *rate *= scale * factor;
            }
        },
    );
}

/// The k at which keeping one peak in k, at k times its rate, leaves `open_peaks` open; 1 if none does.
fn dropout_factor(rates: &[f32], open_peaks: f32) -> f32 {
    let sample = &rates[..rates.len().min(DROPOUT_PEAKS)];
    let wanted = open_peaks * sample.len() as f32 / rates.len() as f32;
    vectorised(
        #[inline(always)]
        || {
            let (mut low, mut high) = (1f32, 1024f32);
            for _ in 0..12 {
                let factor = (low * high).sqrt();
                let open = sum_pairs(sample, sample, |rate, _| 1.0 - exp(-factor * rate)) / factor;
                (low, high) = if open > wanted { (factor, high) } else { (low, factor) };
            }
            low
        },
    )
}

struct Sampler {
    technical: f32,
    boost: f32,
}

impl Sampler {
    /// Poisson counts after dropout and the technical effect. `rates` and `draws` are working memory.
    fn draw(&self, rates: &mut [f32], dropout: f32, draws: &mut Vec<f32>, random: &mut Random) -> Vec<(u32, u32)> {
        /// Above this rate, inverting the distribution term by term would be slow and would underflow.
        const LARGE_RATE: f32 = 20.0;
        draws.resize(rates.len(), 0.0);
        let keys: [u32; 3] = random.random();
        vectorised(
            #[inline(always)]
            || {
                for (feature, (rate, draw)) in rates.iter_mut().zip(draws.iter_mut()).enumerate() {
                    let feature = feature as u32;
                    let is_kept = uniform(hash(feature, keys[0])) * dropout < 1.0;
                    let noisy = (*rate * dropout + self.technical * nearly_normal(hash(feature, keys[1]))).max(0.0);
                    *rate = if is_kept { noisy * self.boost } else { 0.0 };
                    // Positive exactly if the count is not zero.
                    *draw = uniform(hash(feature, keys[2])) - exp(-*rate);
                }
            },
        );
        let (mut open, mut count) = (vec![(0, 0); rates.len() + 1], 0);
        for (feature, &draw) in draws.iter().enumerate() {
            open[count].0 = feature as u32;
            count += usize::from(draw > 0.0);
        }
        let mut total = 0u32;
        let counts = open[..count].iter().map(|&(feature, _)| {
            let (rate, mut remaining) = (rates[feature as usize], draws[feature as usize]);
            let (mut count, mut chance) = (0, (-rate).exp());
            if rate > LARGE_RATE {
                count = Poisson::new(rate).map_or(1, |poisson| random.sample(poisson) as u32).max(1);
            }
            while rate <= LARGE_RATE && (count == 0 || (remaining > 0.0 && chance > 1e-9)) {
                count += 1;
                chance *= rate / count as f32;
                remaining -= chance;
            }
            total = total.saturating_add(count);
            (feature, total)
        });
        counts.collect()
    }
}

#[inline(always)]
fn uniform(bits: u32) -> f32 {
    (bits >> 8) as i32 as f32 / (1 << 24) as f32
}

/// The standardised sum of four bytes.
#[inline(always)]
fn nearly_normal(bits: u32) -> f32 {
    const MEAN: f32 = 510.0;
    const SPREAD: f32 = 147.8;
    let pairs = (bits & 0x00ff_00ff) + ((bits >> 8) & 0x00ff_00ff);
    (((pairs & 0xffff) + (pairs >> 16)) as i32 as f32 - MEAN) * (1.0 / SPREAD)
}
