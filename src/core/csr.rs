//! Sparse matrices by rows.

use rayon::prelude::*;

const BLOCK_ROWS: usize = 128;

/// A sparse matrix. Within a row the column indices ascend, and no stored value is zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Csr<T> {
    pub columns: usize,
    pub offsets: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<T>,
}

impl<T: Copy> Csr<T> {
    /// A matrix with no rows yet.
    pub fn new(columns: usize) -> Self {
        Self { columns, offsets: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[T]) {
        let entries = self.offsets[row]..self.offsets[row + 1];
        (&self.indices[entries.clone()], &self.values[entries])
    }

    /// One row's (column, value) pairs.
    #[inline]
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, T)> {
        let (indices, values) = self.row(row);
        indices.iter().zip(values).map(|(&column, &value)| (column as usize, value))
    }

    pub fn push_row(&mut self, indices: &[u32], values: &[T]) {
        self.indices.extend_from_slice(indices);
        self.values.extend_from_slice(values);
        self.offsets.push(self.indices.len());
    }

    /// The blocks one under another. Each is freed as soon as it is copied.
    pub fn stack(columns: usize, blocks: Vec<Self>) -> Self {
        let entries = blocks.iter().map(|block| block.indices.len()).sum();
        let mut stacked = Self::new(columns);
        stacked.indices.reserve_exact(entries);
        stacked.values.reserve_exact(entries);
        for block in blocks {
            (0..block.rows()).map(|row| block.row(row)).for_each(|(indices, values)| stacked.push_row(indices, values));
        }
        stacked
    }

    /// Builds a matrix in parallel; `fill` appends one row's (column, value) pairs, columns ascending.
    pub fn by_rows(rows: usize, columns: usize, fill: impl Fn(usize, &mut Vec<(u32, T)>) + Sync) -> Self
    where
        T: Send,
    {
        let blocks = (0..rows).into_par_iter().step_by(BLOCK_ROWS).map(|first| {
            let (mut block, mut entries) = (Self::new(columns), Vec::new());
            for row in first..rows.min(first + BLOCK_ROWS) {
                entries.clear();
                fill(row, &mut entries);
                block.indices.extend(entries.iter().map(|entry| entry.0));
                block.values.extend(entries.iter().map(|entry| entry.1));
                block.offsets.push(block.indices.len());
            }
            block
        });
        Self::stack(columns, blocks.collect())
    }

    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let mut selected = Self::new(self.columns);
        rows.iter().map(|&row| self.row(row)).for_each(|(indices, values)| selected.push_row(indices, values));
        selected
    }

    /// The same as `select_rows`, without a copy if those are all the rows in order.
    pub fn into_rows(self, rows: &[usize]) -> Self {
        if rows.iter().copied().eq(0..self.rows()) { self } else { self.select_rows(rows) }
    }

    /// Keeps some ascending columns.
    pub fn select_columns(&self, columns: &[usize]) -> Self
    where
        T: Send + Sync,
    {
        let mut places = vec![None; self.columns];
        columns.iter().zip(0u32..).for_each(|(&column, place)| places[column] = Some(place));
        Self::by_rows(self.rows(), columns.len(), |row, entries| {
            entries.extend(self.entries(row).filter_map(|(column, value)| Some((places[column]?, value))));
        })
    }

    /// From row-major values.
    pub fn from_dense(values: &[T], columns: usize) -> Self
    where
        T: Default + PartialEq,
    {
        let mut matrix = Self::new(columns);
        for row in values.chunks_exact(columns) {
            for (&value, column) in row.iter().zip(0..).filter(|(value, _)| **value != T::default()) {
                matrix.indices.push(column);
                matrix.values.push(value);
            }
            matrix.offsets.push(matrix.indices.len());
        }
        matrix
    }

    pub fn row_total(&self, row: usize) -> f64
    where
        T: Into<f64>,
    {
        self.row(row).1.iter().fold(0.0, |total, &value| total + value.into())
    }

    pub fn transposed(&self) -> Self {
        let mut offsets = vec![0; self.columns + 1];
        self.indices.iter().for_each(|&column| offsets[column as usize + 1] += 1);
        (0..self.columns).for_each(|column| offsets[column + 1] += offsets[column]);
        let mut next = offsets.clone();
        let (mut indices, mut values) = (vec![0; self.indices.len()], self.values.clone());
        for row in 0..self.rows() {
            for (column, value) in self.entries(row) {
                (indices[next[column]], values[next[column]]) = (row as u32, value);
                next[column] += 1;
            }
        }
        Self { columns: self.rows(), offsets, indices, values }
    }
}

/// Sums counts that arrive in any order into one sorted row, without sorting.
pub struct RowAccumulator {
    sums: Vec<u32>,
    /// One bit per column.
    touched: Vec<u64>,
}

impl RowAccumulator {
    pub fn new(columns: usize) -> Self {
        Self { sums: vec![0; columns], touched: vec![0; columns.div_ceil(64)] }
    }

    #[inline]
    pub fn add(&mut self, column: usize, count: u32) {
        self.sums[column] = self.sums[column].saturating_add(count);
        self.touched[column / 64] |= u64::from(count > 0) << (column % 64);
    }

    /// Appends the sums to `matrix` as a row, and starts afresh.
    pub fn finish_row(&mut self, matrix: &mut Csr<u32>) {
        for (word, bits) in self.touched.iter_mut().enumerate() {
            while *bits != 0 {
                let column = word * 64 + bits.trailing_zeros() as usize;
                matrix.indices.push(column as u32);
                matrix.values.push(std::mem::take(&mut self.sums[column]));
                *bits &= *bits - 1;
            }
        }
        matrix.offsets.push(matrix.indices.len());
    }
}

impl Csr<u32> {
    /// Builds a count matrix in parallel; `fill` adds one row's counts in any order.
    pub fn accumulate(rows: usize, columns: usize, fill: impl Fn(usize, &mut RowAccumulator) + Sync) -> Self {
        let blocks = (0..rows.div_ceil(BLOCK_ROWS)).into_par_iter().map_init(
            || RowAccumulator::new(columns),
            |sums, block| {
                let mut matrix = Self::new(columns);
                for row in block * BLOCK_ROWS..rows.min((block + 1) * BLOCK_ROWS) {
                    fill(row, sums);
                    sums.finish_row(&mut matrix);
                }
                matrix
            },
        );
        Self::stack(columns, blocks.collect())
    }

    pub fn into_floats(self) -> Csr<f32> {
        let Self { columns, offsets, indices, values } = self;
        Csr { columns, offsets, indices, values: values.into_iter().map(|count| count as f32).collect() }
    }

    /// From lists of row, column and count, in any order and with any repeats.
    pub fn from_entries([rows, columns]: [usize; 2], parts: Vec<Vec<[u32; 3]>>) -> Self {
        let mut offsets = vec![0; rows + 1];
        parts.iter().flatten().for_each(|entry| offsets[entry[0] as usize + 1] += 1);
        (0..rows).for_each(|row| offsets[row + 1] += offsets[row]);
        let (mut indices, mut values, mut next) = (vec![0; offsets[rows]], vec![0; offsets[rows]], offsets.clone());
        for [row, column, count] in parts.into_iter().flatten() {
            (indices[next[row as usize]], values[next[row as usize]]) = (column, count);
            next[row as usize] += 1;
        }
        Self { columns, offsets, indices, values }.into_canonical()
    }

    /// Whether the indices of every row ascend and no value is zero.
    pub fn is_canonical(&self) -> bool {
        !self.values.contains(&0) && (0..self.rows()).all(|row| self.row(row).0.is_sorted_by(|a, b| a < b))
    }

    /// The same matrix with sorted indices, repeats summed and zeros removed.
    pub fn into_canonical(self) -> Self {
        if self.is_canonical() {
            return self;
        }
        Self::accumulate(self.rows(), self.columns, |row, sums| {
            self.entries(row).for_each(|(column, count)| sums.add(column, count));
        })
    }
}
