//! Samples of a slice made of small connected patches, in which most spots keep their neighbours.

use rand::seq::SliceRandom;

use sliceweave::core::Graph;
use sliceweave::numerics::random::Random;

/// Larger patches cut fewer edges, but fewer of them stand for the slice less well.
const PATCH_SPOTS: usize = 100;

/// Successive samples cover the slice before any spot comes again.
pub struct Patches {
    size: usize,
    /// The spots not yet visited, patch by patch.
    waiting: Vec<usize>,
}

impl Patches {
    pub fn new(size: usize) -> Self {
        Self { size, waiting: Vec::new() }
    }

    /// The next sample's rows, ascending.
    pub fn draw(&mut self, graph: &Graph, random: &mut Random) -> Vec<usize> {
        if self.waiting.len() < self.size {
            self.waiting = cut_up(graph, random);
        }
        let mut rows = self.waiting.split_off(self.waiting.len() - self.size);
        rows.sort_unstable();
        rows
    }
}

/// Grows patches breadth first from random spots, and shuffles them.
fn cut_up(graph: &Graph, random: &mut Random) -> Vec<usize> {
    let mut seeds: Vec<usize> = (0..graph.rows()).collect();
    seeds.shuffle(random);
    let (mut taken, mut patches) = (vec![false; graph.rows()], Vec::new());
    for seed in seeds {
        if std::mem::replace(&mut taken[seed], true) {
            continue;
        }
        let (mut patch, mut next) = (vec![seed], 0);
        while next < patch.len() && patch.len() < PATCH_SPOTS {
            let around = graph.row(patch[next]).iter().map(|&other| other as usize);
            patch.extend(around.filter(|&other| !std::mem::replace(&mut taken[other], true)));
            next += 1;
        }
        patches.push(patch);
    }
    patches.shuffle(random);
    patches.concat()
}
