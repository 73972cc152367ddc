//! Informative genome tiles, for fragments that come without peaks. Memory follows the tiles that are hit.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use statrs::function::gamma::gamma_lr;

use crate::core::{Interval, is_mitochondrion};

const PAGE_TILES: u64 = 64;
type Page = [u32; PAGE_TILES as usize];

/// Insertions per tile, in pages by contig and page number.
pub struct TileCounts {
    width: u64,
    contigs: FxHashMap<Box<[u8]>, FxHashMap<u64, Page>>,
}

impl TileCounts {
    pub fn new(width: u64) -> Self {
        Self { width, contigs: FxHashMap::default() }
    }

    pub fn contigs(&self) -> usize {
        self.contigs.len()
    }

    /// A fragment counts once in each tile that holds an end of it.
    #[inline]
    pub fn add(&mut self, contig: &[u8], [start, end]: [u64; 2]) {
        let pages = match self.contigs.get_mut(contig) {
            Some(pages) => pages,
            None => self.contigs.entry(contig.into()).or_default(),
        };
        let tiles = [start / self.width, (end - 1) / self.width];
        for tile in &tiles[..1 + usize::from(tiles[0] != tiles[1])] {
            let count =
                &mut pages.entry(tile / PAGE_TILES).or_insert([0; PAGE_TILES as usize])[(tile % PAGE_TILES) as usize];
            *count = count.saturating_add(1);
        }
    }

    /// METHOD: a tile is informative if it holds two deviations more than an even spread over the genome would
    /// give it, as peaks do. Of those, the `most` fullest are kept. The mitochondrion has no chromatin.
    /// Many are there by chance, so each comes with whether it is significant, at a false discovery rate of 5%.
    pub fn informative(parts: Vec<Self>, most: usize) -> Vec<(Interval, bool)> {
        let (width, mut contigs) = (parts[0].width, BTreeMap::<String, BTreeMap<u64, Page>>::new());
        for (contig, pages) in parts.into_iter().flat_map(|part| part.contigs) {
            let all = contigs.entry(String::from_utf8_lossy(&contig).into_owned()).or_default();
            for (number, page) in pages {
                let sums = all.entry(number).or_insert([0; PAGE_TILES as usize]);
                sums.iter_mut().zip(page).for_each(|(sum, count)| *sum = sum.saturating_add(count));
            }
        }
        contigs.retain(|contig, _| !is_mitochondrion(contig));
        let tiles = || {
            let pages = contigs.iter().flat_map(|(contig, pages)| pages.iter().map(move |page| (contig, page)));
            pages.flat_map(|(contig, (number, page))| {
                page.iter().zip(number * PAGE_TILES..).map(move |(&count, tile)| (contig, tile, count))
            })
        };
        let genome: f64 =
            contigs.values().filter_map(|pages| Some(((pages.last_key_value()?.0 + 1) * PAGE_TILES) as f64)).sum();
        let mut counts: Vec<u32> = tiles().map(|(.., count)| count).filter(|&count| count > 0).collect();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let even = counts.iter().copied().map(f64::from).sum::<f64>() / genome;
        let enriched = counts.partition_point(|&count| f64::from(count) > even + 2.0 * even.sqrt());
        let least =
            counts.iter().take(if enriched > 0 { enriched.min(most) } else { most }).next_back().copied().unwrap_or(1);
        let (mut fuller, mut least_significant) = (0.0, u32::MAX);
        for same in counts[..enriched].chunk_by(|a, b| a == b) {
            fuller += same.len() as f64;
            // The chance that a Poisson count is as high.
            if genome * gamma_lr(f64::from(same[0]), even) <= 0.05 * fuller {
                least_significant = same[0];
            }
        }
        let kept = tiles().filter(|&(.., count)| count >= least);
        kept.map(|(contig, tile, count)| {
            (
                Interval { contig: contig.clone(), start: tile * width, end: (tile + 1) * width },
                count >= least_significant,
            )
        })
        .collect()
    }
}

/// Whether these starts and ends all lie on one grid of equal tiles. The last tile of a contig may be short.
pub fn are_tiles(bounds: impl Iterator<Item = [u64; 2]> + Clone) -> bool {
    const FEWEST: usize = 20;
    let widths = || bounds.clone().map(|[start, end]| end - start);
    let width = widths().max().unwrap_or(1);
    let whole = widths().filter(|&own| own == width).count();
    // A handful of peaks with round numbers may do so by chance.
    whole >= FEWEST && 2 * whole > widths().count() && bounds.clone().all(|[start, _]| start % width == 0)
}
