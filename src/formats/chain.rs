//! UCSC's chain files.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use chainfile::alignment::Section;

use super::{in_file, text};
use crate::core::{Chain, Interval};

pub fn read(path: &Path) -> Result<Vec<Chain>> {
    in_file(path, || {
        let text: String = text::content_lines(&text::read(path)?).map(|(_, line)| as_ucsc_writes(line)).collect();
        let mut reader = chainfile::Reader::new(text.as_bytes());
        let chain = |(number, section): (usize, Result<Section, _>)| {
            let chain = section.map_err(anyhow::Error::new).and_then(|section| chain_of(&section));
            chain.with_context(|| format!("chain {number} is truncated or damaged, or this is not a chain file"))
        };
        let chains = (1..).zip(reader.sections()).map(chain).collect::<Result<Vec<_>>>()?;
        ensure!(!chains.is_empty(), "it has no chains, so it is truncated");
        Ok(chains)
    })
}

/// The library takes that form alone. Ensembl's files have other separators, and some have no numbers for their chains.
fn as_ucsc_writes(line: &str) -> String {
    match &line.split_whitespace().collect::<Vec<_>>()[..] {
        ["chain", _score, places @ ..] => format!("chain 0 {} 0\n", places[..places.len().min(10)].join(" ")),
        [last_block] => format!("{last_block}\n\n"),
        fields => fields.join("\t") + "\n",
    }
}

fn chain_of(section: &Section) -> Result<Chain> {
    let (source, target) = (section.reference_sequence(), section.query_sequence());
    ensure!(
        source.alignment_start() < source.alignment_end() && source.strand().to_string() == "+",
        "its source is empty or reversed"
    );
    ensure!(target.alignment_end() <= target.chromosome_size(), "it ends beyond its contig");
    let (mut places, mut blocks) = ([source.alignment_start(), target.alignment_start()], Vec::new());
    for block in section.data() {
        blocks.push([places[0], places[1], block.size()]);
        for (place, gap) in places.iter_mut().zip([block.dt(), block.dq()]) {
            *place = place.saturating_add(block.size()).saturating_add(gap.unwrap_or(0));
        }
    }
    ensure!(places[0] <= source.alignment_end() && places[1] <= target.alignment_end(), "its blocks run past its end");
    Ok(Chain {
        source: Interval {
            contig: source.chromosome_name().to_owned(),
            start: source.alignment_start(),
            end: source.alignment_end(),
        },
        source_length: source.chromosome_size(),
        target_contig: target.chromosome_name().to_owned(),
        reversed_within: (target.strand().to_string() == "-").then(|| target.chromosome_size()),
        blocks,
    })
}
