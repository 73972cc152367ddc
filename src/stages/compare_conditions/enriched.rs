//! The gene sets and motifs that are enriched among the features that differ.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::summed::Summed;
use crate::core::{Differences, Enrichment, Feature, Motif};
use crate::formats::tables::{Columns, findings, motif_scores};
use crate::methods::enrichment::{Background, enrich};
use crate::stages::enrich_terms::{GeneSets, listed};
use crate::stages::score_motifs::matched_background;

const DIRECTIONS: [(&str, f64); 2] = [("up", 1.0), ("down", -1.0)];

/// Each family's features that rise, and those that fall.
pub struct Lists<'a> {
    pub found: &'a [Differences],
    pub baseline: &'a str,
    pub max_adjusted_p: f64,
}

impl Lists<'_> {
    pub fn terms(&self, paths: &[PathBuf], genes: &[Feature]) -> Result<Columns> {
        let GeneSets { names, members } = GeneSets::read(paths, genes, 1)?;
        let sets: Vec<&[u32]> = members.iter().map(Vec::as_slice).collect();
        let found = self.enrich(&sets, &Background::annotated(genes.len(), &sets), genes.len());
        let table = self.columns(&found, |table| table.strings("term", found.iter().map(|own| Some(&names[own.set]))));
        Ok(table.strings("genes", found.iter().map(|own| Some(listed(&own.shared, genes)))))
    }

    pub fn motifs(&self, matches: &Path, motifs: &[Motif], peaks: &Summed) -> Result<Columns> {
        let (gc, members) = motif_scores::read_matches(matches, peaks.features.len(), motifs.len())?;
        let total = |peak: usize| peaks.sums[0].totals.iter().map(|totals| totals[peak]).sum();
        let totals: Vec<f64> = (0..gc.len()).map(total).collect();
        let background = matched_background(&peaks.features, &gc, &totals);
        let found = self.enrich(&members.iter().map(Vec::as_slice).collect::<Vec<_>>(), &background, gc.len());
        Ok(self.columns(&found, |table| findings::with_motifs(table, found.iter().map(|own| &motifs[own.set]))))
    }

    /// Each family against the features that it tested. The result's groups count the lists of all families.
    fn enrich(&self, sets: &[&[u32]], background: &Background, features: usize) -> Vec<Enrichment> {
        let of_family = |(number, family): (usize, &Differences)| {
            let differing =
                || family.tests.iter().filter(|test| test.adjusted_p.is_some_and(|p| p < self.max_adjusted_p));
            let lists = DIRECTIONS.map(|(_, sign)| {
                differing().filter(|test| sign * test.log2_fold_change > 0.0).map(|test| test.feature as u32).collect()
            });
            let mut is_tested = vec![false; features];
            family.tests.iter().for_each(|test| is_tested[test.feature] = test.p.is_some());
            let found =
                differing().next().map(|_| enrich(&lists, sets, &background.among(|feature| is_tested[feature])));
            let overlapping = found.into_iter().flatten().filter(|own| !own.shared.is_empty());
            overlapping.map(move |own| Enrichment { group: DIRECTIONS.len() * number + own.group, ..own })
        };
        self.found.iter().enumerate().flat_map(of_family).collect()
    }

    fn columns(&self, found: &[Enrichment], named: impl FnOnce(Columns) -> Columns) -> Columns {
        let groups: Vec<String> =
            self.found.iter().flat_map(|family| DIRECTIONS.map(|_| family.group.clone())).collect();
        findings::enrichment_columns(found, &groups, |table| {
            named(
                table
                    .strings(
                        "condition",
                        found.iter().map(|own| Some(&self.found[own.group / DIRECTIONS.len()].condition)),
                    )
                    .strings("baseline", found.iter().map(|_| Some(self.baseline)))
                    .strings("direction", found.iter().map(|own| Some(DIRECTIONS[own.group % DIRECTIONS.len()].0))),
            )
        })
    }
}
