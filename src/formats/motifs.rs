//! Motifs in JASPAR's, MEME's or HOMER's text format.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{in_file, text};
use crate::core::{Motif, examples};

/// MEME's own assumption where a motif does not say how many sites it comes from.
const USUAL_SITES: f64 = 20.0;

pub fn read(path: &Path) -> Result<Vec<Motif>> {
    in_file(path, || {
        let text = text::read(path)?;
        let lines: Vec<(usize, &str)> = text::content_lines(&text).collect();
        let is_meme = lines.iter().any(|(_, line)| line.starts_with("MOTIF"));
        let starts = |line: &str| line.starts_with(if is_meme { "MOTIF" } else { ">" });
        let records = lines.chunk_by(|_, next| !starts(next.1)).filter(|record| starts(record[0].1));
        let motif = |record: &[(usize, &str)]| {
            let mut words = record[0].1.trim_start_matches("MOTIF").trim_start_matches('>').split_whitespace();
            let id = words.next().unwrap_or_default().to_owned();
            let name = words.next().map_or(id.clone(), str::to_owned);
            let (id, name, counts) = match homer_title(record[0].1) {
                _ if is_meme => (id, name, meme(&record[1..])),
                Some((id, name)) if !starts_with_base(&record[1..]) => (id, name, by_position(&record[1..])),
                _ if record.len() != 5 && !starts_with_base(&record[1..]) => (id, name, by_position(&record[1..])),
                _ => (id, name, jaspar(&record[1..])),
            };
            let counts = counts.with_context(|| format!("line {}: motif {id:?}", record[0].0))?;
            ensure!(!counts.is_empty(), "line {}: motif {id:?} has no positions", record[0].0);
            Ok(Motif { id, name, counts })
        };
        let motifs: Vec<Motif> = records.map(motif).collect::<Result<_>>()?;
        ensure!(
            !motifs.is_empty(),
            "it has no motifs; give JASPAR's or HOMER's format, where each starts with `>`, or MEME's"
        );
        Ok(motifs)
    })
}

fn numbers(line: &str) -> Option<Vec<f64>> {
    let cells =
        line.split(|letter: char| letter.is_whitespace() || "[]|:".contains(letter)).filter(|cell| !cell.is_empty());
    cells.map(|cell| text::number(cell).filter(|&value| value >= 0.0)).collect()
}

/// HOMER gives a consensus, a name such as `CTCF(Zf)/CD4+-CTCF-ChIP-Seq/Homer`, and a score. The factor leads the name.
fn homer_title(line: &str) -> Option<(String, String)> {
    let [_, name, score, ..] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
    text::number(score.trim())?;
    Some((name.to_owned(), name.split(['(', '/', ',']).next()?.to_owned()))
}

fn starts_with_base(lines: &[(usize, &str)]) -> bool {
    lines.first().is_some_and(|(_, line)| line.starts_with(char::is_alphabetic))
}

/// A row of A, C, G and T for each position.
fn by_position(lines: &[(usize, &str)]) -> Result<Vec<[f64; 4]>> {
    let position = |(_, line): &(usize, &str)| {
        let counts = numbers(line).and_then(|counts| counts.try_into().ok());
        counts.with_context(|| format!("it has {} rows, neither one for each base as in JASPAR's format nor four numbers in each as in HOMER's", lines.len()))
    };
    Ok(as_counts(lines.iter().map(position).collect::<Result<_>>()?))
}

fn as_counts(values: Vec<[f64; 4]>) -> Vec<[f64; 4]> {
    let are_shares = values.iter().all(|position| (position.iter().sum::<f64>() - 1.0).abs() < 0.02);
    values
        .into_iter()
        .map(|position| position.map(|count| if are_shares { count * USUAL_SITES } else { count }))
        .collect()
}

/// Four rows, named A, C, G and T or else in that order.
fn jaspar(lines: &[(usize, &str)]) -> Result<Vec<[f64; 4]>> {
    let mut rows: [Vec<f64>; 4] = Default::default();
    ensure!(lines.len() == 4, "it has {} rows, not one for each of A, C, G and T", lines.len());
    for (place, (_, line)) in lines.iter().enumerate() {
        let named = b"ACGT".iter().position(|&base| line.as_bytes()[0].to_ascii_uppercase() == base);
        rows[named.unwrap_or(place)] = numbers(&line[usize::from(named.is_some())..])
            .with_context(|| format!("{} is not a row of counts", examples([line])))?;
    }
    ensure!(rows.iter().all(|row| row.len() == rows[0].len()), "its rows differ in length");
    Ok(as_counts((0..rows[0].len()).map(|position| rows.each_ref().map(|row| row[position])).collect()))
}

fn meme(lines: &[(usize, &str)]) -> Result<Vec<[f64; 4]>> {
    let mut lines = lines.iter().map(|(_, line)| *line).skip_while(|line| !line.starts_with("letter-probability"));
    let header = lines.next().context("it has no letter-probability matrix")?;
    let setting = |key: &str| text::number(header.split_once(key)?.1.split_whitespace().next()?);
    let sites = setting("nsites=").filter(|&sites| sites > 1.0).unwrap_or(USUAL_SITES);
    let position = |shares: Vec<f64>| match shares[..] {
        [a, c, g, t] => Ok([a, c, g, t].map(|share| share * sites)),
        _ => bail!("a position has {} letters, not those of DNA", shares.len()),
    };
    let counts: Vec<[f64; 4]> = lines.map_while(numbers).map(position).collect::<Result<_>>()?;
    ensure!(
        setting(" w=").is_none_or(|width| width == counts.len() as f64),
        "it has {} positions, not the number that it declares",
        counts.len()
    );
    Ok(counts)
}
