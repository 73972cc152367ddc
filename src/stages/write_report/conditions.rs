//! What the report knows about the study's design, and the user's own columns.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::WriteReport;
use super::spots::measure;
use crate::core::{Spots, Variable};
use crate::formats::report::codes;
use crate::formats::tables::differences::read_summaries;

const BEST_SHOWN: usize = 5;
const SIGNIFICANT: f64 = 0.05;
/// A column with more categories is one of identifiers, which colours cannot show.
const MOST_CATEGORIES: usize = 250;
/// The columns that vary within slices get a byte per spot each, up to this many.
const COLUMN_BYTES: usize = 2_600_000;

impl WriteReport {
    pub(super) fn condition_data(&self, spots: &Spots) -> Result<Map<String, Value>> {
        let column =
            |(name, values): (String, Variable)| json!({ "name": name, "cells": values.texts().collect::<Vec<_>>() });
        let design = self.results.design_columns(spots)?;
        let design = (!design.is_empty()).then(|| design.into_iter().map(column).collect::<Value>());
        let mut differences = Map::new();
        for (name, file) in
            [("features", &self.differences), ("genes", &self.gene_differences), ("motifs", &self.motif_differences)]
        {
            if let Some(path) = file {
                differences
                    .insert(name.to_owned(), serde_json::to_value(read_summaries(path, SIGNIFICANT, BEST_SHOWN)?)?);
            }
        }
        Ok(Map::from_iter([("design".to_owned(), design.into()), ("differences".to_owned(), differences.into())]))
    }
}

/// The user's columns as ways to colour the spots of `rows`. One that is the same throughout each slice has a value per slice.
pub(super) fn users_layers(columns: &[(String, Variable)], slices: &[Vec<usize>], rows: &[usize]) -> Vec<Value> {
    let (mut layers, mut room) = (Vec::new(), COLUMN_BYTES);
    for (name, values) in columns {
        let is_of_slices = slices.iter().all(|own| own.iter().all(|&row| values.is_alike(row, own[0])));
        let rows = if is_of_slices { slices.iter().map(|own| own[0]).collect() } else { rows.to_vec() };
        let mut layer = match values {
            _ if !is_of_slices && rows.len() > room => continue,
            Variable::Text(labels) if labels.names.len() > MOST_CATEGORIES => continue,
            Variable::Text(labels) => {
                let (names, places) = (&labels.names, Vec::from_iter(0..labels.names.len()));
                json!({ "key": name, "names": names, "places": places, "values": codes(rows.iter().map(|&row| labels.codes[row]), names.len()) })
            }
            Variable::Numbers(values) => {
                measure(name, None, rows.iter().map(|&row| values[row].filter(|own| own.is_finite())))
            }
        };
        layer["values"]["bySlice"] = is_of_slices.into();
        room -= if is_of_slices { 0 } else { rows.len() };
        layers.push(layer);
    }
    layers
}
