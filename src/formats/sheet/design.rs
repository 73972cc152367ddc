//! The sheet's columns that describe the slices, and name no file.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::core::{Design, Variable, distinct, made_unique};
use crate::formats::in_file;
use crate::formats::text::{is_missing, label, number};

/// It needs no column but `sample`.
pub fn read_design(path: &Path) -> Result<Design> {
    in_file(path, || {
        let (header, rows) = super::open(path)?;
        // Here `null` is a genotype.
        let name = |cell: &str| label(cell).or_else(|| cell.eq_ignore_ascii_case("null").then(|| cell.to_owned()));
        let names = |column| rows.iter().map(|row| name(header.cell(row, column))).collect::<Vec<_>>();
        let samples: Vec<String> = rows.iter().map(|row| header.cell(row, "sample").to_owned()).collect();
        let subjects = names("subject");
        for column in &Design::COLUMNS[1..] {
            check_spellings(column, &names(column))?;
        }
        let other_names = made_unique(header.others.iter().map(|(name, _)| name.clone()).collect());
        let others = header.others.iter().map(|&(_, place)| variable(rows.iter().map(|row| row.cell(place))));
        ensure!(distinct(&samples).len() == samples.len(), "a sample has two rows; give each slice one");
        Ok(Design {
            conditions: names("condition"),
            subjects: subjects.into_iter().zip(&samples).map(|(own, sample)| own.unwrap_or(sample.clone())).collect(),
            batches: names("batch"),
            others: other_names.into_iter().zip(others).collect(),
            samples,
        })
    })
}

/// `Tumour` and `tumour` are most likely one condition, but the genotypes `Aa` and `aa` are two.
fn check_spellings(column: &str, cells: &[Option<String>]) -> Result<()> {
    let names = distinct(cells.iter().flatten());
    let keys: Vec<String> = names.iter().map(|name| name.to_lowercase().split_whitespace().collect()).collect();
    for (place, key) in keys.iter().enumerate() {
        if let Some(twin) = keys[..place].iter().position(|other| other == key) {
            bail!(
                "in column `{column}`, {:?} and {:?} differ only in letter case or spaces; spell them alike if they \
                 are the same, or else give them names that differ more",
                names[twin],
                names[place]
            );
        }
    }
    Ok(())
}

/// Numbers if every cell is plainly one. Identifiers such as `007` and `12E3` stay text, as does `1,000`.
fn variable<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Variable {
    /// A longer run of digits would not survive as a 64-bit float.
    const MOST_DIGITS: usize = 15;
    let plain_number = |cell: &str| {
        let digits = cell.strip_prefix('-').unwrap_or(cell);
        let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
        let is_ambiguous = (whole.len() > 1 && whole.starts_with('0'))
            || whole.len() > MOST_DIGITS
            || (digits.contains(['e', 'E']) && !digits.contains(['+', '-']))
            || (cell.contains(',') && fraction.len() == 3 && whole != "0");
        number(cell).filter(|_| !is_ambiguous)
    };
    let cells = cells.map(|cell| Some(cell).filter(|cell| !is_missing(cell)));
    match cells.clone().flatten().all(|cell| plain_number(cell).is_some()) {
        true => Variable::Numbers(cells.map(|cell| cell.and_then(plain_number)).collect()),
        false => Variable::of_texts(&cells.collect::<Vec<_>>()),
    }
}

/// The design in its one clean form. A slice that is its own subject has none, as in the sheet.
pub fn design_to_csv(design: &Design) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    rows(design).into_iter().try_for_each(|row| writer.write_record(row))?;
    Ok(writer.into_inner()?)
}

/// The header, and a row for each slice.
pub(super) fn rows(design: &Design) -> Vec<Vec<String>> {
    let (names, mut columns): (Vec<_>, Vec<Vec<_>>) =
        design.columns().into_iter().map(|(name, own)| (name, own.texts().collect::<Vec<_>>())).unzip();
    for (subject, sample) in columns[2].iter_mut().zip(&design.samples) {
        subject.take_if(|subject| subject == sample);
    }
    let row = |row: usize| columns.iter().map(|column| column[row].clone().unwrap_or_default()).collect();
    [names].into_iter().chain((0..design.samples.len()).map(row)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &[u8]) -> Result<Design> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        read_design(file.path())
    }

    #[test]
    fn a_typed_design_and_its_clean_form_read_alike() {
        let typed = "Sample;Condition;subject;age;id;age\na;1.0;;1,5;007;x\nb; knock out ;m;NA;12;\nc;NA;m;-2;3;\n";
        let design = read(typed.as_bytes()).unwrap();
        let text = |cells: [&str; 3]| cells.map(|cell| (!cell.is_empty()).then(|| cell.to_owned())).to_vec();
        assert_eq!(design.conditions, text(["1", "knock out", ""]));
        assert_eq!(design.subjects, ["a", "m", "m"]);
        let others = [
            ("age".to_owned(), Variable::Numbers(vec![Some(1.5), None, Some(-2.0)])),
            ("id".to_owned(), Variable::of_texts(&text(["007", "12", "3"]))),
            ("age-1".to_owned(), Variable::of_texts(&text(["x", "", ""]))),
        ];
        assert_eq!(design.others, others);
        assert_eq!(read(&design_to_csv(&design).unwrap()).unwrap(), design);
    }

    #[test]
    fn two_spellings_of_a_name_are_refused() {
        let fault = format!("{:#}", read(b"sample,condition\na,Tumour\nb,tumour\n").unwrap_err());
        assert!(fault.contains("\"Tumour\" and \"tumour\""), "{fault}");
    }
}
