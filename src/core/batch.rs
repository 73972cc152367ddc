//! Gathers small blocks of rows into batches that are worth a parallel pass.

use super::Csr;

pub struct Batch<T> {
    least_entries: usize,
    /// The numbers that came with its rows.
    rows: Vec<usize>,
    matrix: Csr<T>,
}

impl<T: Copy + Default> Batch<T> {
    pub fn new(columns: usize, least_entries: usize) -> Self {
        Self { least_entries, rows: Vec::new(), matrix: Csr::new(columns) }
    }

    /// Shows `visit` the batch if this block fills it.
    pub fn add<E>(
        &mut self,
        rows: &[usize],
        block: &Csr<T>,
        visit: impl FnOnce(&[usize], &Csr<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.rows.extend_from_slice(rows);
        self.matrix.append(block);
        if self.matrix.values.len() >= self.least_entries { self.flush(visit) } else { Ok(()) }
    }

    /// Shows `visit` what has been gathered, if anything.
    pub fn flush<E>(&mut self, visit: impl FnOnce(&[usize], &Csr<T>) -> Result<(), E>) -> Result<(), E> {
        let outcome = if self.matrix.rows() > 0 { visit(&self.rows, &self.matrix) } else { Ok(()) };
        self.rows.clear();
        self.matrix.clear();
        outcome
    }
}
