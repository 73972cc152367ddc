//! The default spatial graph.

use crate::core::{Graph, Position};
use crate::methods::spatial_graph::default_graph;

use crate::numerics::synthetic::{random_matrix, spots_of, square_grid};

fn graph_of(positions: &[Position]) -> Graph {
    default_graph(&spots_of(&[positions.len()], positions)).unwrap()
}

fn hexagonal_grid(side: usize) -> Vec<Position> {
    square_grid(side).into_iter().map(|[x, y]| [x + y % 2.0 / 2.0, y * 0.75f64.sqrt()]).collect()
}

fn scattered(count: usize, seed: u64) -> Vec<Position> {
    random_matrix(count, 2, seed).rows().into_iter().map(|point| [f64::from(point[0]), f64::from(point[1])]).collect()
}

#[test]
fn a_spot_inside_a_grid_has_its_first_ring_even_with_jitter() {
    for side in [3, 4, 20] {
        for (grid, degree) in [(square_grid(side), 9), (hexagonal_grid(side), 7)] {
            let jittered: Vec<Position> = grid
                .iter()
                .zip(scattered(side * side, 0))
                .map(|([x, y], [dx, dy])| [x + 0.03 * dx, y + 0.03 * dy])
                .collect();
            for graph in [graph_of(&grid), graph_of(&jittered)] {
                let inside = (0..side * side)
                    .filter(|spot| [spot % side, spot / side].iter().all(|place| (1..side - 1).contains(place)));
                assert!(inside.into_iter().all(|spot| graph.row(spot).len() == degree), "side {side}, degree {degree}");
                assert!(graph.row(0).len() <= 4);
            }
        }
    }
}

#[test]
fn no_irregular_cell_is_alone_even_where_several_share_a_place() {
    let cells = [scattered(500, 1), vec![[0.5, 0.5]; 40], vec![[90.0, 90.0]]].concat();
    let graph = graph_of(&cells);
    assert!((0..cells.len()).all(|cell| graph.row(cell).len() == 9 && graph.row(cell).contains(&(cell as u32))));
}

#[test]
fn the_unit_changes_nothing() {
    let on_pixels = scattered(400, 2).into_iter().map(|point| point.map(|value| (30.0 * value).round())).collect();
    for layout in [square_grid(15), hexagonal_grid(15), scattered(300, 3), on_pixels] {
        for unit in [1e-6, 0.37, 1e5] {
            assert_eq!(
                graph_of(&layout.iter().map(|point| point.map(|value| (value + 11.0) * unit)).collect::<Vec<_>>()),
                graph_of(&layout)
            );
        }
    }
}

#[test]
fn one_close_pair_changes_no_other_edge() {
    for grid in [square_grid(15), hexagonal_grid(15)] {
        let with_pair = graph_of(&[grid.as_slice(), &[[grid[100][0] + 1e-3, grid[100][1]]]].concat());
        assert!(with_pair.edges().filter(|&(row, other)| row.max(other) < grid.len()).eq(graph_of(&grid).edges()));
    }
}

#[test]
fn slices_that_share_coordinates_are_not_linked() {
    let graph = default_graph(&spots_of(&[25, 25], &square_grid(5).repeat(2))).unwrap();
    assert!(graph.links_spots() && graph.edges().all(|(row, other)| row / 25 == other / 25));
}
