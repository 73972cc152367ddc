//! Whether positions belong to their counts: the tissue is where the counts are, and neighbours are alike.

use ndarray::Array2;
use rayon::prelude::*;

use super::SURE;
use crate::core::{Graph, Spots};
use crate::numerics::random::is_sampled;
use crate::numerics::statistics::median;

/// The patterns of a tissue show in its first components.
const COMPONENTS: usize = 10;
const JUDGED_SPOTS: usize = 20_000;
/// With fewer links, even a clear pattern may pass for chance.
const FEWEST_LINKS: usize = 500;

/// From the depths on the tissue and off it: how many are empty on it, and how many full off it, if both are many.
///
/// METHOD: filtering alone leaves empty spots, and selecting a region leaves full ones. Another outline leaves both.
pub fn tissue_mismatch(on: &[f64], off: &[f64]) -> Option<[usize; 2]> {
    const FEWEST: usize = 20;
    let usual = median(on.iter().copied().filter(|&depth| depth > 0.0).collect())?;
    let empty = on.iter().filter(|&&depth| 10.0 * depth < usual).count();
    let full = off.iter().filter(|&&depth| depth >= usual).count();
    // Half of real tissue is as deep as its median.
    (empty.min(full) >= FEWEST && 20 * empty.min(2 * full) > on.len()).then_some([empty, full])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// Also where there are too few links to tell.
    Patterned,
    /// Neighbours are no more alike than any two spots.
    Patternless,
    /// That, though it has the kinds of spot that form regions in other slices.
    Scrambled,
    /// That, in some stretch of its rows, as after a row was lost from one of two files.
    PartlyScrambled,
}

/// Of one component in one slice.
#[derive(Clone, Copy)]
struct Likeness {
    morans_i: f64,
    variance: f64,
}

/// Each slice's, by Moran's I of the first components.
pub fn arrangements(spots: &Spots, components: &Array2<f32>, graph: &Graph) -> Vec<Arrangement> {
    /// At this Moran's I, a component's variance is mostly that between regions.
    const REGIONAL: f64 = 0.5;
    /// An array's barcodes alone leave a trace below this.
    const FAINT: f64 = 0.1;
    const PARTS: usize = 4;
    let of_rows = |rows: &[usize]| {
        let within = rows[0]..=rows[rows.len() - 1];
        let stride = rows.len().div_ceil(JUDGED_SPOTS);
        let rows: Vec<usize> = rows.iter().copied().filter(|&row| is_sampled(row, stride)).collect();
        let links = rows.iter().flat_map(|&row| graph.row(row).iter().map(move |&other| [row, other as usize]));
        let links: Vec<[usize; 2]> = links.filter(|[row, other]| row < other && within.contains(other)).collect();
        let likeness = |component: usize| {
            let value = |row: usize| f64::from(components[[row, component]]);
            let mean = rows.iter().map(|&row| value(row)).sum::<f64>() / rows.len() as f64;
            let variance = rows.iter().map(|&row| (value(row) - mean).powi(2)).sum::<f64>() / rows.len() as f64;
            let products: f64 = links.iter().map(|&[row, other]| (value(row) - mean) * (value(other) - mean)).sum();
            Likeness { morans_i: products / (variance * links.len() as f64), variance }
        };
        (links.len(), (0..components.ncols().min(COMPONENTS)).map(likeness).collect::<Vec<_>>())
    };
    let rows = spots.rows_by_slice();
    let slices: Vec<(usize, Vec<Likeness>)> = rows.par_iter().map(|rows| of_rows(rows)).collect();
    let judge = |(links, own): &(usize, Vec<Likeness>)| {
        // One more error, for the several components and slices that are tried.
        let has_pattern = own.iter().any(|own| own.morans_i > FAINT.max((SURE + 1.0) / (*links as f64).sqrt()));
        let is_lost =
            |(own, other): (&Likeness, &Likeness)| other.morans_i > REGIONAL && own.variance > 0.5 * other.variance;
        if *links < FEWEST_LINKS || has_pattern {
            Arrangement::Patterned
        } else if slices.iter().any(|(links, other)| *links >= FEWEST_LINKS && own.iter().zip(other).any(is_lost)) {
            Arrangement::Scrambled
        } else {
            Arrangement::Patternless
        }
    };
    let with_parts = |(whole, rows): (_, &Vec<usize>)| {
        let mut parts = rows.chunks(rows.len().div_ceil(PARTS)).map(|part| judge(&of_rows(part)));
        match judge(whole) {
            Arrangement::Patterned if parts.any(|own| own == Arrangement::Scrambled) => Arrangement::PartlyScrambled,
            whole => whole,
        }
    };
    slices.par_iter().zip(&rows).map(with_parts).collect()
}

#[cfg(test)]
mod tests {
    use rand::seq::SliceRandom;

    use super::*;
    use crate::methods::spatial_graph::{Neighbourhood, spatial_graph};
    use crate::numerics::random::stream;
    use crate::numerics::synthetic::{bands, tissue};

    #[test]
    fn scrambled_regions_are_told_from_a_slice_of_one_region() {
        let (regions, mut scrambled, mut spots) = (bands(30, 2), bands(30, 2), Spots::default());
        scrambled.shuffle(&mut stream(0, 0));
        for (sample, row) in ["a", "b", "c"].into_iter().flat_map(|sample| (0..900).map(move |row| (sample, row))) {
            spots.push(sample, &row.to_string(), Some([row % 30, row / 30].map(f64::from)));
        }
        let components = tissue(&[regions, scrambled, vec![0; 900]].concat(), 2, 6.0, 0);
        let (graph, _) = spatial_graph(&spots, |_, _| Some(Neighbourhood::Radius(1.5))).unwrap();
        let expected = [Arrangement::Patterned, Arrangement::Scrambled, Arrangement::Patternless];
        assert_eq!(arrangements(&spots, &components, &graph), expected);
    }

    #[test]
    fn only_both_empty_tissue_and_full_surroundings_are_a_mismatch() {
        let (tissue, empty) = (vec![1000.0; 500], vec![0.0; 100]);
        let patchy = [tissue.clone(), empty.clone()].concat();
        assert_eq!([tissue_mismatch(&patchy, &empty), tissue_mismatch(&tissue, &tissue)], [None, None]);
        assert_eq!(tissue_mismatch(&patchy, &tissue[..50]), Some([100, 50]));
    }
}
