//! Each cell's type, and the short vector that sets its accessibility.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::Scenario;
use crate::numerics::random::Random;

pub const STATE_WIDTH: usize = 12;
/// The first entries are drawn alike for every type.
const SHARED_ENTRIES: usize = 2;
const CELL_SPREAD: f32 = 0.5;
/// The trajectory's branches: the branch that each continues, and its length.
const BRANCHES: [(Option<usize>, f32); 8] = [
    (None, 0.5),
    (None, 0.4),
    (Some(0), 0.2),
    (Some(0), 0.4),
    (Some(2), 0.2),
    (Some(2), 0.2),
    (Some(1), 0.5),
    (Some(1), 0.5),
];

pub type State = [f32; STATE_WIDTH];

pub fn normal(random: &mut Random) -> f32 {
    random.sample(StandardNormal)
}

/// About `cells` states, by type. The sizes depend on the arguments alone, and none is zero.
pub fn draw_states(scenario: Scenario, cells: usize, random: &mut Random) -> Vec<Vec<State>> {
    let mut types = if scenario.is_continuous() {
        along_branches(cells, random)
    } else {
        around_means(scenario.types(), cells, random)
    };
    for state in types.iter_mut().flatten() {
        state[..SHARED_ENTRIES].fill_with(|| 1.0 + CELL_SPREAD * normal(random));
    }
    types
}

/// METHOD: the types' means are independent, as in the authors' copy of simCAS, which ignores its tree.
fn around_means(types: usize, cells: usize, random: &mut Random) -> Vec<Vec<State>> {
    let population = |_| {
        let mean: State = std::array::from_fn(|_| 1.0 + normal(random));
        (0..cells.div_ceil(types)).map(|_| mean.map(|mean| mean + CELL_SPREAD * normal(random))).collect()
    };
    (0..types).map(population).collect()
}

/// Cells sit evenly along Brownian motions that start from 1 at the root.
fn along_branches(cells: usize, random: &mut Random) -> Vec<Vec<State>> {
    let total_length: f32 = BRANCHES.iter().map(|(_, length)| length).sum();
    let mut types: Vec<Vec<State>> = Vec::new();
    for (parent, length) in BRANCHES {
        let count = (cells as f32 * length / total_length).round().max(1.0);
        let mut state = parent.and_then(|parent| types[parent].last().copied()).unwrap_or([1.0; STATE_WIDTH]);
        let step = |_| {
            state = state.map(|entry| entry + (length / count).sqrt() * normal(random));
            state
        };
        types.push((0..count as usize).map(step).collect());
    }
    types
}
