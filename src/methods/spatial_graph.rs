//! Each spot's neighbours in its own slice, itself included. O(spots log spots).

use anyhow::{Context, Result, ensure};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::core::{Graph, Position, Spots};
use crate::numerics::by_row::select_rows;
use crate::numerics::nearest::{ExactLimit, Neighbours};
use crate::numerics::plane::PlaneIndex;

/// As many as inside a square grid.
pub const IRREGULAR_NEIGHBOURS: usize = 8;
/// 15 with the spot itself.
pub const SPATIALIGN_NEIGHBOURS: usize = 14;
/// In pitches: between a square grid's diagonal (1.41) and a hexagonal grid's second ring (1.73).
const GRID_RADIUS: f64 = 1.57;
/// Distances that differ by less than this share are equal, so that rounding decides no edge.
const ROUNDING: f64 = 1e-7;
/// A radius that reaches more spots than this is in the wrong unit, and would exhaust memory.
const MOST_NEIGHBOURS: usize = 1000;
const BLOCK_SPOTS: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Neighbourhood {
    /// Every spot strictly closer than this.
    Radius(f64),
    /// This many nearest others. Ties go to the earlier row.
    Nearest(usize),
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GraphRule {
    Auto,
    Published,
    Nearest,
    SmallestDistance,
}

/// How each slice's neighbourhood is chosen.
pub struct GraphRules<'a> {
    pub rule: GraphRule,
    pub is_for_spatialign: bool,
    pub neighbours: Option<usize>,
    pub radius_factor: f64,
    /// In place of the rule: one radius for all slices, or one for each.
    pub radii: &'a [f64],
}

impl GraphRules<'_> {
    pub fn neighbours(&self) -> usize {
        self.neighbours.unwrap_or(if self.is_for_spatialign { SPATIALIGN_NEIGHBOURS } else { IRREGULAR_NEIGHBOURS })
    }

    /// Nothing for a slice without positions.
    pub fn neighbourhood(&self, slice: usize, spacing: &Spacing) -> Option<Neighbourhood> {
        let smallest = spacing.smallest()?;
        Some(match (self.radii.get(slice).or(self.radii.first()), self.rule) {
            (Some(&radius), _) => Neighbourhood::Radius(radius),
            (None, GraphRule::Auto | GraphRule::Published) if self.is_for_spatialign => {
                Neighbourhood::Nearest(self.neighbours())
            }
            (None, GraphRule::Auto) => spacing.neighbourhood(self.neighbours()),
            (None, GraphRule::Nearest) => Neighbourhood::Nearest(self.neighbours()),
            (None, GraphRule::SmallestDistance | GraphRule::Published) => {
                Neighbourhood::Radius(self.radius_factor * smallest)
            }
        })
    }
}

/// The distances from each distinct position to its nearest and its third nearest other.
pub struct Spacing(Vec<(f64, Option<f64>)>);

impl Spacing {
    fn of(positions: &[Position], index: &PlaneIndex) -> Result<Self> {
        let around = |positions: &[Position], index: &PlaneIndex| -> Vec<_> {
            let distances = positions.par_iter().map(|position| index.nearest_distances(position, 4));
            distances.filter_map(|own| Some((*own.get(1)?, own.get(3).copied()))).collect()
        };
        let distances = around(positions, index);
        if distances.iter().all(|&(nearest, _)| nearest > 0.0) {
            return Ok(Self(distances));
        }
        let mut distinct = positions.to_vec();
        distinct.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
        distinct.dedup();
        Ok(Self(around(&distinct, &PlaneIndex::new(&distinct)?)))
    }

    /// The smallest distance that is not zero; `None` if all spots are in one place.
    pub fn smallest(&self) -> Option<f64> {
        self.0.iter().map(|&(nearest, _)| nearest).min_by(f64::total_cmp)
    }

    /// METHOD: INSTINCT's radius comes from the smallest distance, so one close pair, or any
    /// irregular layout, empties its graph. We take a grid's pitch from a median, and give
    /// irregular positions a fixed number of neighbours.
    pub fn neighbourhood(&self, irregular_neighbours: usize) -> Neighbourhood {
        const ON_GRID_SHARE: f64 = 0.8;
        let mut thirds: Vec<f64> = self.0.iter().filter_map(|&(_, third)| third).collect();
        if thirds.is_empty() {
            return Neighbourhood::Nearest(irregular_neighbours);
        }
        // The third nearest is one pitch away even on a grid's edge, and jitter biases it less than the nearest.
        let middle = (thirds.len() - 1) / 2;
        let pitch = *thirds.select_nth_unstable_by(middle, f64::total_cmp).1;
        let on_grid = self.0.iter().filter(|(nearest, _)| (0.81..1.1).contains(&(nearest / pitch))).count();
        if on_grid as f64 >= ON_GRID_SHARE * self.0.len() as f64 {
            Neighbourhood::Radius(GRID_RADIUS * pitch)
        } else {
            Neighbourhood::Nearest(irregular_neighbours)
        }
    }
}

/// Refuses coordinates that are lengths in no unit. Past these bounds their differences, or the squares of those, are lost.
pub fn check_scale(positions: &[Position]) -> Result<()> {
    const PLAUSIBLE: std::ops::Range<f64> = 1e-15..1e15;
    let largest = positions.iter().flatten().fold(0.0, |largest, value| value.abs().max(largest));
    ensure!(
        largest == 0.0 || PLAUSIBLE.contains(&largest),
        "its largest coordinate is {largest:e}, which is no position on a slide; give the positions in pixels, microns or grid steps"
    );
    Ok(())
}

/// The graph, and the neighbourhood that `choose` picked for each slice from its number and spacing.
/// Spots without a position, and those of a slice that gets no neighbourhood, are linked only to themselves.
pub fn spatial_graph(
    spots: &Spots,
    choose: impl Fn(usize, &Spacing) -> Option<Neighbourhood> + Sync,
) -> Result<(Graph, Vec<Option<Neighbourhood>>)> {
    let link = |(slice, mut rows): (usize, Vec<usize>)| {
        rows.retain(|&row| spots.positions[row].is_some());
        let positions: Vec<Position> = rows.iter().filter_map(|&row| spots.positions[row]).collect();
        if positions.iter().all(|position| *position == positions[0]) {
            return Ok((choose(slice, &Spacing(Vec::new())), None));
        }
        check_scale(&positions).with_context(|| format!("sample {:?}", spots.samples[slice]))?;
        let index = PlaneIndex::new(&positions)?;
        let chosen = choose(slice, &Spacing::of(&positions, &index)?);
        let links = chosen.map(|neighbourhood| neighbours(&positions, &index, neighbourhood)).transpose();
        let mut links = links.with_context(|| format!("sample {:?}", spots.samples[slice]))?;
        links
            .iter_mut()
            .flat_map(|links| &mut links.neighbours)
            .for_each(|place| *place = rows[*place as usize] as u32);
        Ok((chosen, links))
    };
    let slices: Vec<Result<_>> = spots.rows_by_slice().into_par_iter().enumerate().map(link).collect();
    let (chosen, links): (Vec<_>, Vec<Option<Graph>>) = slices.into_iter().collect::<Result<_>>()?;
    let (alone, mut placed): (Vec<u32>, _) = ((0..spots.len() as u32).collect(), vec![0; links.len()]);
    let of_row = |row: usize| match (spots.slice[row] as usize, spots.positions[row]) {
        (slice, Some(_)) if let Some(links) = &links[slice] => {
            placed[slice] += 1;
            links.row(placed[slice] - 1)
        }
        _ => &alone[row..=row],
    };
    Ok((Graph::from_rows((0..spots.len()).map(of_row)), chosen))
}

pub fn default_graph(spots: &Spots) -> Result<Graph> {
    Ok(spatial_graph(spots, |_, spacing| spacing.smallest().map(|_| spacing.neighbourhood(IRREGULAR_NEIGHBOURS)))?.0)
}

/// For one slice's `rows`, which have no positions: each one's nearest by the first components, itself included.
///
/// METHOD: the authors fit 10 components to each slice. We take the 10 joint ones that vary most in it.
pub fn link_by_components(components: &Array2<f32>, rows: &[usize], others: usize) -> Vec<Vec<u32>> {
    const COMPONENTS: usize = 10;
    let own = select_rows(components, rows);
    let (variances, mut columns) = (own.var_axis(Axis(0), 0.0), (0..own.ncols()).collect::<Vec<_>>());
    columns.sort_by(|&a, &b| variances[b].total_cmp(&variances[a]));
    columns.truncate(COMPONENTS);
    let points = Array2::from_shape_fn((rows.len(), columns.len()), |(row, column)| own[(row, columns[column])]);
    let nearest = Neighbours::by_size(&points, others, ExactLimit::USUAL, 0).graph.with_self_loops();
    (0..rows.len()).map(|place| nearest.row(place).iter().map(|&other| rows[other as usize] as u32).collect()).collect()
}

/// Each position's neighbours as ascending indices into `positions`.
fn neighbours(positions: &[Position], index: &PlaneIndex, neighbourhood: Neighbourhood) -> Result<Graph> {
    let around = |(own, position): (usize, &Position)| {
        let mut found = match neighbourhood {
            Neighbourhood::Radius(radius) => index.within(position, radius * (1.0 - ROUNDING)),
            Neighbourhood::Nearest(count) => {
                let reach = index.nearest_distances(position, positions.len().min(count + 1)).pop().unwrap_or(0.0);
                let mut found = index.within(position, reach * (1.0 + ROUNDING));
                found.sort_unstable_by_key(|&(other, distance)| {
                    (other as usize != own, distance >= reach * (1.0 - ROUNDING), other)
                });
                found.truncate(count + 1);
                found
            }
        };
        ensure!(
            found.len() <= MOST_NEIGHBOURS,
            "a spot has over {MOST_NEIGHBOURS} neighbours; check the positions, and give the radius in their unit"
        );
        found.sort_unstable_by_key(|&(other, _)| other);
        Ok(found)
    };
    let blocks = positions.par_chunks(BLOCK_SPOTS).enumerate().map(|(block, positions)| {
        let mut graph = Graph::regular(0, Vec::new());
        for found in (block * BLOCK_SPOTS..).zip(positions).map(around) {
            graph.neighbours.extend(found?.iter().map(|&(other, _)| other));
            graph.offsets.push(graph.neighbours.len());
        }
        Ok(graph)
    });
    let blocks: Vec<Graph> = blocks.collect::<Result<_>>()?;
    Ok(Graph::from_rows(blocks.iter().flat_map(|block| (0..block.rows()).map(|row| block.row(row)))))
}

#[cfg(test)]
mod tests;
