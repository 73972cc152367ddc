//! chromVAR's background peaks: for each peak, others of like GC content and like total count.

use std::collections::BTreeMap;

use rand::RngExt;
use rayon::prelude::*;

use crate::numerics::random::stream;

const BINS: f64 = 50.0;
/// In deviations of the whitened GC content and log total.
const SIMILARITY: f64 = 0.1;

/// For each peak, `rounds` peaks. One without counts stands only for itself.
pub fn backgrounds(totals: &[f64], gc: &[f64], rounds: usize, seed: u64) -> Vec<u32> {
    let open: Vec<usize> = (0..totals.len()).filter(|&peak| totals[peak] > 0.0).collect();
    let axes =
        whitened(open.iter().map(|&peak| totals[peak].log10()).collect(), open.iter().map(|&peak| gc[peak]).collect());
    let grids = axes.each_ref().map(|values| {
        let (least, most) = values
            .iter()
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &value| (least.min(value), most.max(value)));
        (least, ((most - least) / (BINS - 1.0)).max(f64::MIN_POSITIVE))
    });
    let mut bins = BTreeMap::<[i32; 2], Vec<u32>>::new();
    for (place, &peak) in open.iter().enumerate() {
        bins.entry([0, 1].map(|axis| ((axes[axis][place] - grids[axis].0) / grids[axis].1).round() as i32))
            .or_default()
            .push(peak as u32);
    }
    let bins: Vec<([i32; 2], Vec<u32>)> = bins.into_iter().collect();
    let drawn = bins.par_iter().enumerate().map(|(number, (own, peaks))| {
        let closeness = |(other, _): &([i32; 2], _)| {
            let squared: f64 =
                (0..2).map(|axis| (f64::from(other[axis] - own[axis]) * grids[axis].1 / SIMILARITY).powi(2)).sum();
            (-0.5 * squared).exp()
        };
        let bounds: Vec<f64> = bins
            .iter()
            .map(closeness)
            .scan(0.0, |sum, weight| Some(*sum + weight).inspect(|total| *sum = *total))
            .collect();
        let random = &mut stream(seed, number as u64);
        let draw = |_| {
            let point = random.random::<f64>() * bounds[bounds.len() - 1];
            let members = &bins[bounds.partition_point(|&bound| bound <= point).min(bins.len() - 1)].1;
            members[random.random_range(0..members.len())]
        };
        (0..peaks.len() * rounds).map(draw).collect::<Vec<u32>>()
    });
    let mut all: Vec<u32> = (0..totals.len() as u32).flat_map(|peak| std::iter::repeat_n(peak, rounds)).collect();
    for ((_, peaks), drawn) in bins.iter().zip(drawn.collect::<Vec<_>>()) {
        peaks
            .iter()
            .zip(drawn.chunks_exact(rounds))
            .for_each(|(&peak, drawn)| all[peak as usize * rounds..][..rounds].copy_from_slice(drawn));
    }
    all
}

/// The first standardised, and what the second adds to it, standardised.
fn whitened(first: Vec<f64>, second: Vec<f64>) -> [Vec<f64>; 2] {
    let count = first.len() as f64;
    let standard = |values: Vec<f64>| -> Vec<f64> {
        let mean = values.iter().sum::<f64>() / count;
        let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        values.into_iter().map(|value| if deviation > 1e-9 { (value - mean) / deviation } else { 0.0 }).collect()
    };
    let (first, second) = (standard(first), standard(second));
    let slope = first.iter().zip(&second).map(|(a, b)| a * b).sum::<f64>() / count;
    let rest = standard(second.iter().zip(&first).map(|(b, a)| b - slope * a).collect());
    [first, rest]
}
