//! What the report knows about each spot, packed into a few bytes.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::WriteReport;
use super::conditions::users_layers;
use crate::core::{Labels, Spots};
use crate::formats::palette;
use crate::formats::report::{codes, quantised};
use crate::formats::tables::findings::read_markers;
use crate::formats::tables::study::Study;
use crate::numerics::random::is_sampled;

/// Beyond this many spots the maps show an even sample, though every count is of all.
const MOST_SHOWN: usize = 520_000;
/// Each of the two tables of markers gets a byte per spot and marker, up to this many.
const MARKER_BYTES: usize = 2_600_000;
const MOST_MARKERS_PER_GROUP: usize = 10;
const SHOWN_QUALITY: [&str; 4] = ["counts", "share_in_peaks", "tss_enrichment", "in_stripe"];
const PLACE_STEPS: usize = 65_000;
const COLOUR_STEPS: usize = 254;

impl WriteReport {
    pub(super) fn spot_data(&self, spots: &Spots) -> Result<Map<String, Value>> {
        let (results, slices) = (self.results.read(spots)?, spots.rows_by_slice());
        let stride = spots.len().div_ceil(MOST_SHOWN);
        let is_shown = |row: &usize| is_sampled(*row, stride);
        let shown: Vec<Vec<usize>> =
            slices.iter().map(|rows| rows.iter().copied().filter(is_shown).collect()).collect();
        let rows = shown.concat();

        let slice = |((name, all), shown): ((&String, &Vec<usize>), &Vec<usize>)| json!({ "name": name, "spots": all.len(), "shown": shown.len(), "places": places(shown.iter().map(|&row| spots.positions[row])) });
        let class = |(name, labels): &(&str, Labels)| {
            let mut counts = vec![vec![0; labels.names.len()]; slices.len()];
            labels.known().for_each(|(row, code)| counts[spots.slice[row] as usize][code as usize] += 1);
            json!({ "key": name, "names": labels.names, "places": palette::places(name, &labels.names), "counts": counts, "values": codes(rows.iter().map(|&row| labels.codes[row]), labels.names.len()) })
        };
        let mut measures: Vec<Value> = results
            .measures
            .iter()
            .map(|(name, values)| measure(name, None, rows.iter().map(|&row| values[row])))
            .collect();
        let quality = if self.counts.is_empty() {
            Vec::new()
        } else {
            Study::open(&self.counts, spots)?.measures(spots.len())?
        };
        let is_shown = |(name, values): &&(String, Vec<Option<f64>>)| {
            SHOWN_QUALITY.contains(&name.as_str()) && values.iter().flatten().any(|&value| value > 0.0)
        };
        measures.extend(
            quality
                .iter()
                .filter(is_shown)
                .map(|(name, values)| measure(name, None, rows.iter().map(|&row| values[row]))),
        );
        for (markers, folders) in [(&self.markers, &self.counts), (&self.gene_markers, &self.genes)] {
            if let Some(markers) = markers.as_ref().filter(|_| !folders.is_empty()) {
                measures.extend(marker_measures(markers, &Study::open_some(folders, spots)?, spots, &rows)?);
            }
        }
        let layouts =
            results.layouts.iter().map(|layout| places(rows.iter().map(|&row| Some(layout[row].map(f64::from)))));
        Ok(Map::from_iter([
            ("slices".to_owned(), spots.samples.iter().zip(&slices).zip(&shown).map(slice).collect()),
            ("classes".to_owned(), results.classes.iter().map(class).collect()),
            ("measures".to_owned(), measures.into()),
            (
                "columns".to_owned(),
                users_layers(&self.results.users_columns(spots, &results, &quality)?, &slices, &rows).into(),
            ),
            ("layouts".to_owned(), layouts.collect()),
        ]))
    }
}

/// x and y, or null if no spot has a place.
fn places(places: impl Iterator<Item = Option<[f64; 2]>> + Clone) -> Value {
    let axis = |axis: usize| {
        let values = places.clone().map(move |place| Some(place?[axis]));
        let range = [values.clone().flatten().reduce(f64::min)?, values.clone().flatten().reduce(f64::max)?];
        Some(quantised(values, range, PLACE_STEPS))
    };
    axis(0).zip(axis(1)).map_or(Value::Null, |(x, y)| json!([x, y]))
}

/// The colours end at the 99th percentile, so that a few spots do not take the whole scale.
pub(super) fn measure(name: &str, group: Option<&str>, values: impl Iterator<Item = Option<f64>> + Clone) -> Value {
    let mut known: Vec<f64> = values.clone().flatten().collect();
    let (low, most) =
        (known.iter().copied().reduce(f64::min).unwrap_or(0.0), known.iter().copied().reduce(f64::max).unwrap_or(0.0));
    let place = known.len() * 99 / 100;
    let high =
        (!known.is_empty()).then(|| *known.select_nth_unstable_by(place, f64::total_cmp).1).filter(|&high| high > low);
    json!({ "key": name, "group": group, "values": quantised(values, [low, high.unwrap_or(most)], COLOUR_STEPS) })
}

/// The best markers that fit, taken from each group in turn.
fn marker_measures(markers: &Path, study: &Study, spots: &Spots, rows: &[usize]) -> Result<Vec<Value>> {
    let first = study.features()?;
    let lists = read_markers(markers, first)?;
    let ranked = (0..MOST_MARKERS_PER_GROUP).flat_map(|rank| {
        lists.markers.iter().zip(&lists.groups).filter_map(move |(own, group)| Some((*own.get(rank)?, group)))
    });
    let mut chosen: Vec<(u32, &String)> = Vec::new();
    for (feature, group) in ranked {
        if chosen.len() < MARKER_BYTES / rows.len() && chosen.iter().all(|known| known.0 != feature) {
            chosen.push((feature, group));
        }
    }
    let mut values = vec![vec![None; spots.len()]; chosen.len()];
    for member in study.members.iter().filter(|_| !chosen.is_empty()) {
        let own = |&(feature, _): &(u32, &String)| member.measured[feature as usize].then_some(feature);
        let columns: Vec<Option<u32>> = chosen.iter().map(own).collect();
        member.visit(|run_rows, block| {
            for (own, &row) in run_rows.iter().enumerate() {
                let ((features, entries), depth) = (block.row(own), block.row_total(own).max(1.0));
                for (values, column) in values.iter_mut().zip(&columns) {
                    let value =
                        column.map(|column| features.binary_search(&column).map_or(0.0, |place| entries[place]));
                    values[row] = value
                        .map(|value| if study.holds_values { value } else { (value * 1e4 / depth as f32).ln_1p() });
                }
            }
            Ok(())
        })?;
    }
    let packed = |((feature, group), values): ((u32, &String), Vec<Option<f32>>)| {
        measure(&first[feature as usize].name, Some(group), rows.iter().map(|&row| values[row].map(f64::from)))
    };
    Ok(chosen.into_iter().zip(values).map(packed).collect())
}
