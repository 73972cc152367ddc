//! Reference data for the toy genome, with a motif and a gene set planted for each cell type.

use std::ops::Range;

use rand::RngExt;
use rand::seq::index::sample;

use super::genome::STRETCH;
use super::{CellPool, Purpose, ToyGenome};
use crate::core::{Gene, Interval, Motif};
use crate::numerics::random::Random;

/// This share of the peaks, the most specific, carry a type's motif.
const SPECIFIC_SHARE: f64 = 0.05;
const DECOYS: usize = 15;
const MOTIF_WIDTH: usize = 10;

pub struct Planted {
    /// Each contig's name and bases. Only the peaks are known.
    pub contigs: Vec<(String, Vec<u8>)>,
    /// One per peak, named after it.
    pub genes: Vec<Gene>,
    /// `typeN` for each type, then decoys that lie in random peaks, and `treated` for the raised peaks.
    pub motifs: Vec<Motif>,
    /// The genes of each motif's peaks.
    pub gene_sets: Vec<Vec<usize>>,
    /// One base in each peak, and one beside it.
    pub snps: Vec<Interval>,
}

impl Planted {
    /// `raised` are the peaks that a condition raises, if any.
    pub fn new(genome: ToyGenome, pool: &CellPool, types: &[Range<usize>], raised: Vec<usize>) -> Self {
        let (random, size) = (
            &mut Purpose::References.stream(genome.seed, 0, 0),
            (SPECIFIC_SHARE * genome.features as f64).ceil() as usize,
        );
        let mut gene_sets = specific_peaks(pool, types, genome.features, size);
        gene_sets.extend((0..DECOYS).map(|_| sample(random, genome.features, size).into_vec()));
        gene_sets.extend((!raised.is_empty()).then_some(raised));
        let words: Vec<Vec<usize>> =
            gene_sets.iter().map(|_| (0..MOTIF_WIDTH).map(|_| random.random_range(0..4)).collect()).collect();
        let motif = |(number, word): (usize, &Vec<usize>)| Motif {
            id: format!("SIM{number:02}"),
            name: match number.checked_sub(types.len()) {
                None => format!("type{number}"),
                Some(DECOYS) => "treated".to_owned(),
                Some(decoy) => format!("decoy{decoy}"),
            },
            counts: word.iter().map(|&own| std::array::from_fn(|base| if base == own { 97.0 } else { 1.0 })).collect(),
        };
        let mut planted = Self {
            motifs: words.iter().enumerate().map(motif).collect(),
            gene_sets,
            contigs: Vec::new(),
            genes: Vec::new(),
            snps: Vec::new(),
        };
        for (feature, gene) in genome.genes().into_iter().enumerate() {
            let peak = genome.peak(feature, [0, 0]);
            let mut bases = random_bases(peak.width() as usize, random);
            for (number, word) in
                words.iter().enumerate().filter(|&(number, _)| planted.gene_sets[number].contains(&feature))
            {
                bases[2 * MOTIF_WIDTH * number..]
                    .iter_mut()
                    .zip(word)
                    .for_each(|(letter, &base)| *letter = b"ACGT"[base]);
            }
            if planted.contigs.last().is_none_or(|(name, _)| *name != peak.contig) {
                planted.contigs.push((peak.contig.clone(), Vec::new()));
            }
            let (_, contig) = planted.contigs.last_mut().expect("there is one now");
            contig.resize(contig.len() + STRETCH as usize, b'N');
            contig[peak.start as usize..peak.end as usize].copy_from_slice(&bases);
            // Reversed, so that a gene's promoter covers its own peak and ends about where the next begins.
            let body =
                Interval { start: peak.start - random.random_range(200..1500), end: peak.start + 50, ..peak.clone() };
            planted.genes.push(Gene { body, id: gene.id, name: gene.name, is_reverse: true });
            planted.snps.extend([peak.start + 100, peak.end + 1000].map(|start| Interval {
                start,
                end: start + 1,
                ..peak.clone()
            }));
        }
        planted
    }
}

/// Each peak has its own share of G and C.
fn random_bases(length: usize, random: &mut Random) -> Vec<u8> {
    let strong = random.random_range(0.35..0.65);
    (0..length).map(|_| [b"AT", b"GC"][usize::from(random.random_bool(strong))][random.random_range(0..2)]).collect()
}

/// For each type, the peaks whose counts most exceed those that its depth would give them.
fn specific_peaks(pool: &CellPool, types: &[Range<usize>], features: usize, size: usize) -> Vec<Vec<usize>> {
    let totals = |cells: Range<usize>| pool.totals(cells, features);
    let all = totals(0..pool.0.len());
    let of_type = |cells: &Range<usize>| {
        let (own, mut peaks) = (totals(cells.clone()), (0..features).collect::<Vec<_>>());
        let share = own.iter().sum::<f64>() / all.iter().sum::<f64>();
        let excess = |peak: usize| (own[peak] - share * all[peak]) / (all[peak] + 1.0).sqrt();
        peaks.sort_by(|&a, &b| excess(b).total_cmp(&excess(a)));
        peaks.truncate(size);
        peaks
    };
    types.iter().map(of_type).collect()
}
