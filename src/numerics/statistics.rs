//! Summaries of samples.

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    let (count, middle) = (values.len(), values.len().checked_sub(1)? / 2);
    let (_, &mut lower, above) = values.select_nth_unstable_by(middle, f64::total_cmp);
    Some(if count % 2 == 1 { lower } else { 0.5 * (lower + above.iter().copied().fold(f64::INFINITY, f64::min)) })
}
