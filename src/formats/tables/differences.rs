//! The tables of what differs between conditions.

use std::path::Path;

use anyhow::Result;
use arrow_array::types::{Float64Type, Int32Type};
use serde::Serialize;
use serde_json::json;

use super::{Columns, Kind, Outputs, Table, check_kind, storage};
use crate::core::{Difference, Differences};
use crate::formats::in_file;

/// `names` are those of the features or, for a table of abundance, of the groups.
pub fn write(
    outputs: &mut Outputs,
    path: &Path,
    kind: Kind,
    (found, baseline): (&[Differences], &str),
    names: &[String],
) -> Result<()> {
    let columns = |Differences { group, condition, tests }: &Differences| {
        let (same, named) =
            (|text| tests.iter().map(move |_| Some(text)), tests.iter().map(|test| Some(&names[test.feature])));
        let number = |value: fn(&Difference) -> Option<f64>| tests.iter().map(value);
        let subjects = |side: usize| tests.iter().map(move |test| Some(test.subjects[side] as i32));
        let table = match kind {
            Kind::Abundance => Columns::default().strings("group", named),
            _ => Columns::default().strings("group", same(group.as_str())).strings("feature", named),
        };
        (table.strings("condition", same(condition.as_str())).strings("baseline", same(baseline)))
            .numbers::<Float64Type>("log2_fold_change", number(|test| Some(test.log2_fold_change)))
            .numbers::<Float64Type>("p", number(|test| test.p))
            .numbers::<Float64Type>("adjusted_p", number(|test| test.adjusted_p))
            .numbers::<Int32Type>("condition_subjects", subjects(0))
            .numbers::<Int32Type>("baseline_subjects", subjects(1))
    };
    let none = Differences { group: String::new(), condition: String::new(), tests: Vec::new() };
    let mut parts: Vec<&Differences> = found.iter().filter(|family| !family.tests.is_empty()).collect();
    parts.extend(parts.is_empty().then_some(&none));
    outputs.table_in_parts(path, kind, |writer| parts.into_iter().try_for_each(|family| writer.add(columns(family))))
}

/// Of one condition in one group.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    group: String,
    condition: String,
    /// The most that any feature has, of the condition and of the baseline.
    subjects: [i32; 2],
    tested: usize,
    has_p: bool,
    up: usize,
    down: usize,
    best: Vec<serde_json::Value>,
}

/// The table may have millions of rows, so it is read in parts. Each family's first rows are its best.
pub fn read_summaries(path: &Path, max_adjusted_p: f64, best: usize) -> Result<Vec<Summary>> {
    let mut all: Vec<Summary> = Vec::new();
    let take = |table: Table| {
        let [groups, conditions, features] = ["group", "condition", "feature"].map(|name| table.required_text(name));
        let [changes, adjusted] = ["log2_fold_change", "adjusted_p"].map(|name| table.numbers::<Float64Type>(name));
        let [own, others] = ["condition_subjects", "baseline_subjects"].map(|name| table.numbers::<Int32Type>(name));
        let (groups, conditions, features, changes, adjusted) = (groups?, conditions?, features?, changes?, adjusted?);
        for (row, subjects) in own?.into_iter().zip(others?).enumerate() {
            let (group, condition, change) = (groups.value(row), conditions.value(row), changes[row].unwrap_or(0.0));
            let place =
                all.iter().rposition(|own| own.group == group && own.condition == condition).unwrap_or_else(|| {
                    all.push(Summary {
                        group: group.to_owned(),
                        condition: condition.to_owned(),
                        ..Summary::default()
                    });
                    all.len() - 1
                });
            let (summary, differs) = (&mut all[place], adjusted[row].is_some_and(|p| p < max_adjusted_p));
            summary.subjects =
                [(0, subjects.0), (1, subjects.1)].map(|(side, own)| summary.subjects[side].max(own.unwrap_or(0)));
            summary.tested += 1;
            summary.has_p |= adjusted[row].is_some();
            summary.up += usize::from(differs && change > 0.0);
            summary.down += usize::from(differs && change < 0.0);
            if summary.best.len() < best {
                summary.best.push(
                    json!({ "feature": features.value(row), "log2_fold_change": change, "adjusted_p": adjusted[row] }),
                );
            }
        }
        Ok(())
    };
    let check = |own: Option<&_>| check_kind(own, &[Kind::Differences]);
    in_file(path, || storage::visit_groups(path, None, check, |batch| Ok(Table(batch)), take))?;
    Ok(all)
}
