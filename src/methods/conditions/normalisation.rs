//! The trimmed mean of M-values (Robinson and Oshlack 2010).
//!
//! Features that rise in one library take counts from all the others, which would then seem to fall.

use rayon::prelude::*;

/// The shares left out at either end: of the log ratios, and of the mean log counts.
const TRIMMED: [f64; 2] = [0.3, 0.05];

/// Each library's size, scaled so that most features agree between the libraries.
pub fn effective_sizes(libraries: &[Vec<f64>]) -> Vec<f64> {
    let sizes: Vec<f64> = libraries.iter().map(|counts| counts.iter().sum::<f64>().max(1.0)).collect();
    if libraries[0].is_empty() {
        return sizes;
    }
    let upper_quartile =
        |(counts, size): (&Vec<f64>, &f64)| nth(&mut counts.clone(), 3 * (counts.len() - 1) / 4) / size;
    let quartiles: Vec<f64> = libraries.par_iter().zip(&sizes).map(upper_quartile).collect();
    let usual = quartiles.iter().sum::<f64>() / quartiles.len() as f64;
    // The reference has the most usual upper quartile or, among equals, the most counts.
    let distance = |library: usize| (quartiles[library] - usual).abs();
    let reference = (0..sizes.len())
        .min_by(|&a, &b| distance(a).total_cmp(&distance(b)).then(sizes[b].total_cmp(&sizes[a])))
        .unwrap_or(0);
    let of_library = |own: usize| log_factor([own, reference].map(|library| (&libraries[library][..], sizes[library])));
    let logs: Vec<f64> = (0..sizes.len()).into_par_iter().map(of_library).collect();
    let mean = logs.iter().sum::<f64>() / logs.len() as f64;
    sizes.iter().zip(logs).map(|(size, log)| size * (log - mean).exp()).collect()
}

fn nth(values: &mut [f64], place: usize) -> f64 {
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}

fn log_factor([(own, own_size), (other, other_size)]: [(&[f64], f64); 2]) -> f64 {
    let both: Vec<[f64; 2]> = own.iter().zip(other).map(|(&a, &b)| [a, b]).filter(|[a, b]| a * b > 0.0).collect();
    if both.is_empty() {
        return 0.0;
    }
    let ratios = middle(both.iter().map(|[a, b]| a / b).collect(), TRIMMED[0]);
    let products = middle(both.iter().map(|[a, b]| a * b).collect(), TRIMMED[1]);
    let (mut sum, mut weights) = (0.0, 0.0);
    for [a, b] in both.into_iter().filter(|[a, b]| ratios(a / b) && products(a * b)) {
        let weight = 1.0 / (1.0 / a - 1.0 / own_size + 1.0 / b - 1.0 / other_size).max(1e-12);
        (sum, weights) = (sum + weight * (a / b).ln(), weights + weight);
    }
    if weights > 0.0 { sum / weights - (own_size / other_size).ln() } else { 0.0 }
}

/// Tells whether a value is left after trimming this share from each end. Equal values go by their mean rank.
fn middle(mut values: Vec<f64>, share: f64) -> impl Fn(f64) -> bool {
    let first = (share * values.len() as f64) as usize;
    let places = [first, values.len() - 1 - first];
    let [(low, keeps_low), (high, keeps_high)] = places.map(|place| {
        let bound = nth(&mut values, place);
        let (below, up_to) = (values.iter().filter(|&&own| own < bound), values.iter().filter(|&&own| own <= bound));
        (bound, (2 * places[0]..=2 * places[1]).contains(&(below.count() + up_to.count() - 1)))
    });
    move |value| (value > low || (keeps_low && value == low)) && (value < high || (keeps_high && value == high))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_that_take_half_a_library_do_not_change_its_size() {
        let usual: Vec<f64> = (0..1000).map(|feature| f64::from(50 + feature % 97)).collect();
        let raised = usual.iter().enumerate().map(|(feature, count)| count * if feature < 100 { 33.0 } else { 3.0 });
        let sizes = effective_sizes(&[usual.clone(), raised.collect()]);
        assert!((sizes[1] / sizes[0] - 3.0).abs() < 1e-9, "{sizes:?}");
    }
}
