//! The simulated benchmark of the INSTINCT paper: cells from simCAS (Li et al. 2023), nine to a spot.
//!
//! Memory holds one slice's pool of cells, whatever the number of spots.

mod cell_types;
mod cells;
mod conditions;
mod genome;
mod planted;
mod scenario;
mod spots;

pub use cells::{BatchEffects, CellModel, CellPool};
pub use conditions::{DIFFERING_DOMAIN, PlantedDifference, SimulatedDesign};
pub use genome::{ToyGenome, barcode};
pub use planted::Planted;
pub use scenario::{CELLS_PER_SPOT, Scenario};
pub use spots::{SimulatedSpot, lay_out};

use crate::numerics::random::{Random, stream};

/// What a stream of random numbers is for. Each item has its own, so threads change nothing.
#[derive(Clone, Copy)]
enum Purpose {
    Model,
    BiologicalEffect,
    Cell,
    Spot,
    Thinning,
    Peaks,
    Fragments,
    References,
    Subject,
    Differences,
}

impl Purpose {
    fn stream(self, seed: u64, slice: usize, item: usize) -> Random {
        stream(seed, (self as u64) << 56 | (slice as u64) << 36 | item as u64)
    }
}
