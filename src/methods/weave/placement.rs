//! Places new slices among a saved model's spots, and tells which of their spots are unlike any of those.

use anyhow::Result;
use ndarray::{Array1, Array2, Axis};

use super::alignment::{ANCHORS, Kinship, Matching, Target};
use super::evening::{evened, unevened};
use super::slice::{Input, Slice};
use crate::core::model::{Reference, Weave};
use crate::core::{Domains, Labels, Spots};
use crate::methods::annotation::{Vote, discount_far, vote};
use crate::methods::clustering::{Mixture, MixtureRules, Prior};
use crate::numerics::by_row::{put_rows, select_rows};
use crate::numerics::dense::{eigen, narrowed, times, widened};
use crate::numerics::nearest::{mean_distances, usual_distance};
use crate::numerics::random::{sample_of_classes, sample_rows, stream};
use crate::numerics::statistics::median;

/// A spot's distance to the reference is its mean distance to this many spots.
const NEAREST: usize = 10;
/// A spot is novel from this many times the usual distance on.
const MARGIN: f32 = 1.25;
/// Or if it stands out by this many deviations along one of its slice's strongest patterns that the model lacks.
const DEVIATIONS: f32 = 6.0;
const OWN_PATTERNS: usize = 3;

pub struct Placed {
    pub embedding: Array2<f32>,
    /// Of each spot.
    pub placements: Vec<Placement>,
    /// Of each slice.
    pub kinships: Vec<Kinship>,
}

/// A novel spot has no domain and no label.
#[derive(Clone, Default)]
pub struct Placement {
    /// With its probability.
    pub domain: Option<(u32, f32)>,
    pub label: Option<Vote>,
    /// Above 1 the spot is novel.
    pub novelty: f32,
}

impl Reference {
    /// Of a large study it keeps a sample.
    pub fn new(
        embedding: &Array2<f32>,
        domains: Domains,
        labels: Labels,
        prior: Option<f64>,
        most_spots: usize,
    ) -> Self {
        let rows = sample_of_classes(&domains.codes, most_spots);
        let embedding = select_rows(embedding, &rows);
        Self {
            domains: Domains { codes: rows.iter().map(|&row| domains.codes[row]).collect(), names: domains.names },
            labels: Labels { codes: rows.iter().map(|&row| labels.codes[row]).collect(), names: labels.names },
            embedding,
            prior,
        }
    }

    /// Each slice is placed by itself, and nothing of the reference moves.
    pub fn place(&self, model: &Weave, spots: &Spots, input: Input, voters: usize, seed: u64) -> Result<Placed> {
        let reference = &self.embedding / &model.gains;
        let anchors = unevened(sample_rows(&reference, 2 * ANCHORS, &mut stream(seed, 0)), model.usual_square);
        let target = Target::new(&model.axes, model.origin.row(0).to_owned(), anchors);
        let mixture = Mixture::of_clusters(&reference, &self.domains.codes, &MixtureRules::DEFAULT);
        let clarity = target.clarity();
        let clear_reference = reference * &clarity;
        let usual = usual_distance(&clear_reference, NEAREST).max(f32::MIN_POSITIVE);
        let mut embedding = Array2::zeros((spots.len(), model.axes.ncols()));
        let (mut placements, mut kinships) = (vec![Placement::default(); spots.len()], Vec::new());
        for mut slice in Slice::each(spots, input)? {
            model.effects.iter().for_each(|direction| slice.leave_out(&direction.clone().into()));
            let (mut points, offset) = (slice.points(model), target.offset(&slice)?);
            target.align(&mut points, &offset, Matching::Cautious, &mut stream(seed, 1))?;
            let points = evened(points, model.usual_square);
            put_rows(&mut embedding, &slice.rows, &(&points * &model.gains));
            kinships.push(offset.kinship);

            let plain = mixture.assign(&points, None)?;
            let prior = Prior::new(&slice.smoother, self.prior, &plain.clusters);
            let found = mixture.assign(&points, prior.as_ref())?;
            // A slice that is noisier than the reference lies further from it everywhere.
            let clear = points * &clarity;
            let limit = MARGIN * usual.max(usual_distance(&clear, NEAREST));
            let of_slice = if offset.kinship == Kinship::Unrelated { offset.size.sqrt() as f32 } else { 0.0 };
            let novelties =
                mean_distances(&clear, &clear_reference, NEAREST).into_iter().zip(off_axes(&slice, model, &target)?);
            for (place, (distance, off_axes)) in novelties.enumerate() {
                let novelty = (distance / limit).max(off_axes / DEVIATIONS).max(of_slice);
                let domain = (novelty <= 1.0).then(|| (found.clusters[place], found.confidences[place]));
                placements[slice.rows[place]] = Placement { domain, label: None, novelty };
            }
        }
        let known: Vec<(usize, u32)> = self.labels.known().collect();
        if !known.is_empty() {
            let mut votes = vote(&embedding, &self.embedding, &known, voters);
            discount_far(&mut votes, &self.embedding, &known, voters);
            placements.iter_mut().zip(votes).for_each(|(own, vote)| own.label = own.domain.map(|_| vote));
        }
        Ok(Placed { embedding, placements, kinships })
    }
}

/// How many deviations each spot stands out along the slice's patterns that the model's axes do not see.
///
/// The reference varied less in any such direction than along its weakest axis, which is the least deviation.
fn off_axes(slice: &Slice, model: &Weave, target: &Target<'_>) -> Result<Array1<f32>> {
    let (width, seen) = model.axes.dim();
    let mut scores = Array1::<f32>::zeros(slice.rows.len());
    if seen >= width {
        return Ok(scores);
    }
    let basis = widened(&model.axes).qr().compute_Q();
    let unseen = basis.subcols(seen, width - seen);
    let patterns = eigen(&(unseen.transpose() * slice.tissue() * unseen))?.1;
    let directions = narrowed((unseen * patterns.subcols(0, OWN_PATTERNS.min(width - seen))).as_ref());
    let least = eigen(&target.covariance)?.0[seen - 1].max(1e-30).sqrt() as f32;
    for values in slice.smoother.smooth(&times(&slice.rest, &directions), model.reach).axis_iter(Axis(1)) {
        let middle = |values: &Array1<f32>| median(values.mapv(f64::from).to_vec()).unwrap_or(0.0) as f32;
        let gaps = (&values - middle(&values.to_owned())).mapv(f32::abs);
        // The median gap of normal values is two thirds of their deviation.
        let deviation = least.max(1.5 * middle(&gaps));
        scores.zip_mut_with(&gaps, |score, gap| *score = score.max(gap / deviation));
    }
    Ok(scores)
}

#[cfg(test)]
mod tests {
    use super::super::tests::{SIDE, study};
    use super::*;
    use crate::numerics::synthetic::{bands, tissue};

    /// The domains that a model of four bands gives to a slice of these kinds.
    fn placed(kinds: &[u32]) -> Vec<Option<u32>> {
        let (spots, input) = study(&[0, 1].map(|seed| tissue(&bands(SIDE, 4), 100, 8.0, seed)), 0);
        let woven = Weave::fit(&spots, input, None, None, 0).unwrap();
        let domains = Domains::from_values(&bands(SIDE, 4).repeat(2));
        let reference = Reference::new(&woven.embedding, domains, Labels::unknown(spots.len()), Some(20.0), 50_000);
        let (spots, input) = study(&[tissue(kinds, 100, 8.0, 2)], 2);
        let placements = reference.place(&woven.model, &spots, input, 20, 0).unwrap().placements;
        placements.iter().map(|own| Some(own.domain?.0)).collect()
    }

    fn share_right(kinds: &[u32], rows: std::ops::Range<usize>) -> f64 {
        let found = placed(kinds);
        rows.clone().filter(|&row| found[row] == Some(kinds[row]).filter(|&kind| kind < 4)).count() as f64
            / rows.len() as f64
    }

    #[test]
    fn parts_of_the_tissue_get_their_own_domains() {
        for kinds in [bands(SIDE, 4), bands(SIDE, 2), vec![3; SIDE * SIDE]] {
            assert!(share_right(&kinds, 0..kinds.len()) > 0.97);
        }
    }

    #[test]
    fn a_new_band_is_novel_and_the_others_are_not() {
        let (kinds, quarter) =
            (bands(SIDE, 4).iter().map(|&band| if band == 0 { 50 } else { band }).collect::<Vec<_>>(), SIDE * SIDE / 4);
        assert!(share_right(&kinds, 0..quarter) > 0.9 && share_right(&kinds, quarter..kinds.len()) > 0.95);
    }
}
