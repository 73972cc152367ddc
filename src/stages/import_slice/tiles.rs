//! A slice from fragments alone: its spots, its informative tiles, and their counts.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;
use tracing::info;

use super::ImportSlice;
use crate::core::{CountRule, Feature, Slice, Spots};
use crate::formats::tables::dropped::Dropped;
use crate::formats::tables::features::SIGNIFICANT;
use crate::formats::tables::slice::Notes;
use crate::formats::{fragments, in_file, limits};
use crate::methods::counting::Rule;
use crate::methods::features::TileCounts;
use crate::methods::quality::least_depth;
use crate::stages::counting::count_fragments;

impl ImportSlice {
    /// Without `spots`, they are the barcodes that have enough fragments.
    pub(super) fn tiled(&self, path: &Path, spots: Option<Spots>, notes: &mut Notes) -> Result<Slice> {
        let fresh = || (TileCounts::new(self.settings.tile_size as u64), FxHashMap::<Box<[u8]>, u64>::default());
        let tag = self.subset.as_ref().filter(|subset| subset.is_of_barcodes());
        if let (Some(subset), None, None) = (&self.subset, tag, &spots) {
            bail!(
                "{}: fragments have no column {:?}; pick a library by its barcodes, as in suffix=2",
                path.display(),
                subset.column
            );
        }
        let threads = fragments::visit(path, fresh, |(tiles, depths), fragment| {
            if tag.is_some_and(|tag| !tag.has_tag_of(&String::from_utf8_lossy(fragment.barcode))) {
                return;
            }
            if tiles.contigs() <= limits::MOST_CONTIGS {
                tiles.add(fragment.contig, [fragment.start, fragment.end]);
            }
            if spots.is_none() {
                match depths.get_mut(fragment.barcode) {
                    Some(depth) => *depth += 1,
                    None => drop(depths.insert(fragment.barcode.into(), 1)),
                }
            }
        })?;
        let (tiles, depths): (Vec<_>, Vec<_>) = threads.into_iter().unzip();
        let (features, spots) = in_file(path, || {
            let too_many = tiles.iter().any(|tiles| tiles.contigs() > limits::MOST_CONTIGS);
            ensure!(!too_many, "it has over {} contigs; is its first column the contig?", limits::MOST_CONTIGS);
            let (features, significant): (Vec<Feature>, Vec<bool>) =
                TileCounts::informative(tiles, self.settings.most_tiles)
                    .into_iter()
                    .map(|(tile, own)| (Feature::peak(tile), own))
                    .unzip();
            notes.flags.push((SIGNIFICANT, significant));
            let whose = tag.map_or(String::new(), |tag| format!(" with {tag}"));
            ensure!(!features.is_empty(), "there are no fragments{whose} in it, outside the mitochondrion");
            Ok((features, spots.map_or_else(|| self.called_spots(depths, &mut notes.dropped), Ok)?))
        })?;
        info!(
            "{}: {} spots, {} informative tiles of {} bases",
            self.sample,
            spots.len(),
            features.len(),
            self.settings.tile_size
        );
        let (counts, _) = count_fragments(path, &spots, &features, Rule::Paired, &[])?;
        Ok(Slice { spots, features, counts, rule: Some(CountRule::Paired) })
    }

    fn called_spots(&self, parts: Vec<FxHashMap<Box<[u8]>, u64>>, dropped: &mut Vec<Dropped>) -> Result<Spots> {
        let mut depths = FxHashMap::default();
        parts.into_iter().flatten().for_each(|(barcode, depth)| *depths.entry(barcode).or_insert(0) += depth);
        let least = self.settings.min_fragments.unwrap_or_else(|| least_depth(depths.values().copied().collect()));
        let [barcodes, shallow] = [true, false].map(|is_deep| {
            let own = depths.iter().filter(|&(_, &depth)| (depth >= least) == is_deep);
            let mut barcodes: Vec<String> =
                own.map(|(barcode, _)| String::from_utf8_lossy(barcode).into_owned()).collect();
            barcodes.sort_unstable();
            barcodes
        });
        ensure!(!barcodes.is_empty(), "no barcode has {least} fragments; lower --min-fragments");
        dropped.extend(Dropped::new(&self.sample, shallow, "too few fragments to be a spot"));
        info!(
            "{}: no positions; {} barcodes left out; a spot needs {least} fragments or more",
            self.sample,
            depths.len() - barcodes.len()
        );
        let positions = vec![None; barcodes.len()];
        let spots = Spots::of_sample(&self.sample, barcodes, positions);
        self.check_one_section(&spots, &[]).map(|()| spots)
    }
}
