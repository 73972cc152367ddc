//! The tables of markers, terms, motifs and lineage.

use std::path::Path;

use anyhow::{Context, Result};
use arrow_array::types::{Float64Type, Int32Type};
use rustc_hash::FxHashMap;

use super::{Columns, Kind, Table};
use crate::core::{Enrichment, Feature, Link, Marker, Motif};
use crate::formats::in_file;

pub fn marker_columns(markers: &[Marker], groups: &[String], features: &[Feature]) -> Columns {
    let number = |value: fn(&Marker) -> f64| markers.iter().map(move |marker| Some(value(marker)));
    Columns::default()
        .strings("group", markers.iter().map(|marker| Some(&groups[marker.group as usize])))
        .strings("feature", markers.iter().map(|marker| Some(&features[marker.feature].name)))
        .numbers::<Float64Type>("statistic", number(|marker| marker.statistic))
        .numbers::<Float64Type>("log2_fold_change", number(|marker| marker.log2_fold_change))
        .numbers::<Float64Type>("p", number(|marker| marker.p))
        .numbers::<Float64Type>("adjusted_p", number(|marker| marker.adjusted_p))
        .strings("feature_id", markers.iter().map(|marker| Some(&features[marker.feature].id)))
}

/// Groups in the table's order, each with its distinct markers as numbers of the features, best first.
#[derive(Default)]
pub struct MarkerLists {
    pub groups: Vec<String>,
    pub markers: Vec<Vec<u32>>,
}

/// A user's table needs only `group` and `feature`.
pub fn read_markers(path: &Path, features: &[Feature]) -> Result<MarkerLists> {
    in_file(path, || {
        let table = Table::read(path, &[Kind::Markers])?;
        let by_id = table.has("feature_id");
        let numbers: FxHashMap<&String, u32> =
            features.iter().map(|feature| if by_id { &feature.id } else { &feature.name }).zip(0..).collect();
        let (mut lists, mut seen) = (MarkerLists::default(), rustc_hash::FxHashSet::default());
        for (group, feature) in table.required_strings("group")?.into_iter().zip(table.required_strings(if by_id {
            "feature_id"
        } else {
            "feature"
        })?) {
            let number = *numbers.get(&feature).with_context(|| {
                format!("the marker {feature:?} is not among the features given; give those that were tested")
            })?;
            let place = lists.groups.iter().rposition(|known| *known == group).unwrap_or_else(|| {
                lists.groups.push(group);
                lists.markers.push(Vec::new());
                lists.groups.len() - 1
            });
            lists.markers[place].extend(seen.insert((place, number)).then_some(number));
        }
        Ok(lists)
    })
}

/// `named` has the columns that say which set each row is about.
pub fn enrichment_columns(found: &[Enrichment], groups: &[String], named: impl FnOnce(Columns) -> Columns) -> Columns {
    let count = |value: fn(&Enrichment) -> usize| found.iter().map(move |own| Some(value(own) as i32));
    let number = |value: fn(&Enrichment) -> f64| found.iter().map(move |own| Some(value(own)));
    named(Columns::default().strings("group", found.iter().map(|own| Some(&groups[own.group]))))
        .numbers::<Int32Type>("overlap", count(|own| own.shared.len()))
        .numbers::<Int32Type>("size", count(|own| own.set_size))
        .numbers::<Int32Type>("markers", count(|own| own.markers))
        .numbers::<Float64Type>("fold_enrichment", number(|own| own.fold))
        .numbers::<Float64Type>("p", number(|own| own.p))
        .numbers::<Float64Type>("adjusted_p", number(|own| own.adjusted_p))
}

pub fn with_motifs<'a>(table: Columns, motifs: impl Iterator<Item = &'a Motif> + Clone) -> Columns {
    table
        .strings("motif", motifs.clone().map(|motif| Some(&motif.id)))
        .strings("name", motifs.map(|motif| Some(&motif.name)))
}

pub fn link_columns(links: &[Link], groups: &[String]) -> Columns {
    Columns::default()
        .strings("source", links.iter().map(|link| Some(&groups[link.groups[0]])))
        .strings("target", links.iter().map(|link| Some(&groups[link.groups[1]])))
        .numbers::<Float64Type>("connectivity", links.iter().map(|link| Some(link.connectivity)))
        .flags("in_tree", links.iter().map(|link| link.in_tree))
}
