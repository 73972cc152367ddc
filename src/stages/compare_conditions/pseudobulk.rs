//! `pseudobulk/`: for each group, a table of features by replicates, and a table that describes its columns.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::summed::{Grouped, Summed};
use crate::core::{Design, distinct, made_unique};
use crate::formats::exports::{self, GroupFiles, cell, file_stems};
use crate::methods::conditions::{Replicate, Sums};

/// `all` has each kind of sums, with what its files' names have before `counts.tsv`.
pub fn write(
    folder: &Path,
    grouped: &Grouped<'_>,
    design: &Design,
    all: &[(&str, &Summed)],
    fewest_spots: usize,
) -> Result<()> {
    std::fs::create_dir(folder)?;
    let replicates = &grouped.comparison.replicates;
    let (stems, names) = (file_stems(grouped.names.iter().map(String::as_str)), column_names(replicates));
    let features: Vec<Vec<String>> =
        all.iter().map(|(_, own)| own.names().iter().map(|name| cell(name)).collect()).collect();
    let of_group = |group: usize| {
        let mut files = GroupFiles::new(folder, &stems[group], &grouped.names[group]);
        for ((infix, summed), features) in all.iter().zip(&features) {
            let sums = &summed.sums[group];
            let column = |(number, replicate): (usize, &Replicate)| {
                let slices: Vec<usize> = replicate.slices.iter().copied().filter(|&own| sums.spots[own] > 0).collect();
                let spots = slices.iter().map(|&slice| sums.spots[slice]).sum();
                let is_measured = summed.coverage.measured_by_all(&slices);
                (spots >= fewest_spots).then_some(Column { name: &names[number], number, slices, spots, is_measured })
            };
            let columns: Vec<Column<'_>> = replicates.iter().enumerate().filter_map(column).collect();
            if columns.is_empty() {
                continue;
            }
            files.add(
                &format!("{infix}design.tsv"),
                "design",
                columns.len(),
                design_table(design, &columns).as_bytes(),
            )?;
            // edgeR and DESeq2 take no gaps, and a zero in a gap would be a false difference.
            let (whole, partly): (Vec<usize>, Vec<usize>) =
                (0..features.len()).partition(|&feature| columns.iter().all(|own| own.is_measured[feature]));
            for (content, rows) in [("counts", whole), ("partly-measured", partly)] {
                if !rows.is_empty() {
                    let table = counts_table(sums, &columns, rows.iter().map(|&row| (row, &features[row])))?;
                    files.add(&format!("{infix}{content}.tsv"), content, rows.len(), &table)?;
                }
            }
        }
        Ok(files)
    };
    exports::finish(folder, &(0..stems.len()).into_par_iter().map(of_group).collect::<Result<Vec<_>>>()?)
}

/// A replicate that has enough spots in the group.
struct Column<'a> {
    name: &'a str,
    number: usize,
    slices: Vec<usize>,
    spots: usize,
    is_measured: Vec<bool>,
}

/// Names that R leaves as they are, so that the columns of one table match the rows of the other.
fn column_names(replicates: &[Replicate]) -> Vec<String> {
    let name = |Replicate { subject, condition, .. }: &Replicate| {
        let name = format!("{subject}_{condition}").replace(|letter: char| !letter.is_ascii(), "_");
        if name.starts_with(|letter: char| letter.is_ascii_alphabetic()) { name } else { format!("X{name}") }
    };
    file_stems(replicates.iter().map(name).collect::<Vec<_>>().iter().map(String::as_str))
}

fn counts_table<'a>(
    sums: &Sums,
    columns: &[Column<'_>],
    features: impl Iterator<Item = (usize, &'a String)>,
) -> Result<Vec<u8>> {
    let mut table = Vec::from("feature");
    columns.iter().try_for_each(|column| write!(table, "\t{}", column.name))?;
    for (feature, name) in features {
        write!(table, "\n{name}")?;
        for column in columns {
            match column.is_measured[feature] {
                true => write!(table, "\t{}", sums.totals[column.number][feature] as u64)?,
                false => write!(table, "\tNA")?,
            }
        }
    }
    table.push(b'\n');
    Ok(table)
}

/// Where a replicate's sections differ, its cell has all their values, joined by `+`.
fn design_table(design: &Design, columns: &[Column<'_>]) -> String {
    let mut variables = design.columns();
    variables.retain(|(_, values)| values.texts().any(|text| text.is_some()));
    variables[0].0 = "slices".to_owned();
    let header = ["replicate", "spots"].map(str::to_owned).into_iter().chain(variables.iter().map(|own| own.0.clone()));
    let row = |column: &Column<'_>| {
        let cells = variables
            .iter()
            .map(|(_, values)| distinct(column.slices.iter().filter_map(|&own| values.text(own))).join("+"));
        [column.name.to_owned(), column.spots.to_string()].into_iter().chain(cells).collect()
    };
    let rows = [made_unique(header.collect())].into_iter().chain(columns.iter().map(row));
    rows.map(|row: Vec<String>| row.iter().map(|text| cell(text)).collect::<Vec<_>>().join("\t") + "\n").collect()
}
