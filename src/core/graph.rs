//! Directed graphs over spots.

use std::ops::Range;

use super::Csr;

/// Each row's neighbours, stored end to end. An edge's number is its place in `neighbours`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    pub offsets: Vec<usize>,
    pub neighbours: Vec<u32>,
}

impl Graph {
    pub fn from_rows<R: AsRef<[u32]>>(rows: impl IntoIterator<Item = R>) -> Self {
        let mut graph = Self { offsets: vec![0], neighbours: Vec::new() };
        for row in rows {
            graph.neighbours.extend_from_slice(row.as_ref());
            graph.offsets.push(graph.neighbours.len());
        }
        graph
    }

    /// A graph in which each of `rows` rows has the same number of neighbours.
    pub fn regular(rows: usize, neighbours: Vec<u32>) -> Self {
        let degree = neighbours.len().checked_div(rows).unwrap_or(0);
        Self { offsets: (0..=rows).map(|row| row * degree).collect(), neighbours }
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub fn edges_of(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.neighbours[self.edges_of(row)]
    }

    /// Every edge as (row, neighbour), in order.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows()).flat_map(|row| self.row(row).iter().map(move |&other| (row, other as usize)))
    }

    /// The same graph with every spot among its own neighbours.
    pub fn with_self_loops(&self) -> Self {
        Self::from_rows((0..self.rows() as u32).map(|own| {
            let row = self.row(own as usize);
            row.iter().copied().chain((!row.contains(&own)).then_some(own)).collect::<Vec<_>>()
        }))
    }

    /// Each row's first `count` neighbours.
    pub fn first(&self, count: usize) -> Self {
        Self::from_rows((0..self.rows()).map(|row| &self.row(row)[..count.min(self.row(row).len())]))
    }

    /// Every edge turned round. Each row's neighbours ascend.
    pub fn reversed(&self) -> Self {
        let edges = Csr {
            columns: self.rows(),
            offsets: self.offsets.clone(),
            indices: self.neighbours.clone(),
            values: vec![(); self.neighbours.len()],
        };
        let Csr { offsets, indices, .. } = edges.transposed();
        Self { offsets, neighbours: indices }
    }

    /// Every edge in both directions, once. Each row's neighbours ascend.
    pub fn symmetric(&self) -> Self {
        self.symmetric_where(|_, _| true)
    }

    /// The same, of the edges from a row to a neighbour that `keep` accepts.
    pub fn symmetric_where(&self, keep: impl Fn(usize, usize) -> bool + Sync) -> Self {
        let reversed = self.reversed();
        let Csr { offsets, indices, .. } = Csr::by_rows(self.rows(), self.rows(), |row, both| {
            let others = self.row(row).iter().chain(reversed.row(row));
            both.extend(others.filter(|&&other| keep(row, other as usize)).map(|&other| (other, ())));
            both.sort_unstable();
            both.dedup();
        });
        Self { offsets, neighbours: indices }
    }

    /// The edges between some ascending rows, which are numbered afresh.
    pub fn among(&self, rows: &[usize]) -> Self {
        let place = |&other: &u32| {
            // A slice's rows are usually consecutive.
            let guess = (other as usize).wrapping_sub(rows[0]);
            let is_right = rows.get(guess) == Some(&(other as usize));
            (if is_right { Some(guess) } else { rows.binary_search(&(other as usize)).ok() }).map(|place| place as u32)
        };
        let mut graph = Self::regular(0, Vec::new());
        for &row in rows {
            graph.neighbours.extend(self.row(row).iter().filter_map(place));
            graph.offsets.push(graph.neighbours.len());
        }
        graph
    }

    /// Whether any spot has a neighbour other than itself.
    pub fn links_spots(&self) -> bool {
        self.edges().any(|(row, other)| row != other)
    }
}
