//! The local inverse Simpson index: how many slices, or labels, a neighbourhood effectively holds.

use rayon::prelude::*;

use super::judge::NEIGHBOURS;
use super::labelled::Labelled;
use super::mean;
use crate::core::{Graph, Outcome, Score, Spots};
use crate::numerics::nearest::Neighbours;

#[derive(Clone, Copy)]
enum Scale {
    /// From 1 to the number of categories, over a spot's 50 nearest others.
    Fixed,
    /// spatiAlign's authors' form: from the lowest to the highest index seen, over a spot and its 49 nearest.
    Observed,
}

/// iLISI (higher is better), cLISI (lower is better) and their F1, on both scales.
pub fn scores(spots: &Spots, nearest: &Neighbours, labelled: Result<&Labelled<'_>, &'static str>) -> Vec<Score> {
    let forms = [
        (Scale::Fixed, ["ilisi", "clisi", "lisi_f1"]),
        (Scale::Observed, ["ilisi_observed_range", "clisi_observed_range", "lisi_f1_observed_range"]),
    ];
    let three = |(scale, names): (Scale, [&'static str; 3])| {
        let by_slice = lisi(&nearest.graph, &spots.slice, spots.samples.len(), scale, "there is only one slice");
        let by_label = labelled.and_then(|known| {
            lisi(&known.nearest.graph, &known.labels, known.label_count, scale, "there is only one label")
        });
        let f1 = by_slice.and_then(|mixed| {
            by_label.map(|blurred| 2.0 * mixed * (1.0 - blurred) / (mixed + 1.0 - blurred).max(f64::MIN_POSITIVE))
        });
        let score =
            |number: usize, outcome| Score::new("mixing", names[number], None, outcome).noting(nearest.caveat());
        [score(0, by_slice), score(1, by_label).noting(Some("lower is better")), score(2, f1)]
    };
    forms.into_iter().flat_map(three).collect()
}

fn lisi(nearest: &Graph, categories: &[u32], count: usize, scale: Scale, if_one: &'static str) -> Outcome {
    if count < 2 {
        return Err(if_one);
    }
    let index = |tallies: &mut Vec<u32>, row: usize| {
        let own = matches!(scale, Scale::Observed).then_some(row as u32);
        let around =
            || own.iter().chain(nearest.row(row)).take(NEIGHBOURS).map(|&other| categories[other as usize] as usize);
        around().for_each(|category| tallies[category] += 1);
        let squares: u32 = around().map(|category| std::mem::take(&mut tallies[category]).pow(2)).sum();
        around().count().pow(2) as f64 / f64::from(squares)
    };
    let indices: Vec<f64> = (0..categories.len()).into_par_iter().map_init(|| vec![0; count], index).collect();
    let (low, high) = match scale {
        Scale::Fixed => (1.0, count as f64),
        Scale::Observed => {
            indices.iter().fold((f64::MAX, f64::MIN), |(low, high), &index| (low.min(index), high.max(index)))
        }
    };
    mean(
        indices.iter().filter(|_| high > low).map(|index| (index - low) / (high - low)),
        "every neighbourhood has the same index",
    )
}
