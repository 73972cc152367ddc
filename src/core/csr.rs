//! Sparse matrices by rows.

use std::convert::Infallible;

use rayon::prelude::*;

use super::in_turns;

const BLOCK_ROWS: usize = 128;
const FEWEST_BLOCKS: usize = 48;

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

    /// Rows without any column.
    pub fn blank(rows: usize) -> Self {
        Self { offsets: vec![0; rows + 1], ..Self::new(0) }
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

    /// Removes the rows, and keeps their memory.
    pub fn clear(&mut self) {
        self.offsets.truncate(1);
        self.indices.clear();
        self.values.clear();
    }

    pub fn append(&mut self, other: &Self) {
        self.offsets.extend(other.offsets[1..].iter().map(|offset| self.indices.len() + offset));
        self.indices.extend_from_slice(&other.indices);
        self.values.extend_from_slice(&other.values);
    }

    /// Builds a matrix in parallel; `fill` appends one row's (column, value) pairs, columns ascending.
    pub fn by_rows(rows: usize, columns: usize, fill: impl Fn(usize, &mut Vec<(u32, T)>) + Sync) -> Self
    where
        T: Send,
    {
        Self::in_blocks(rows, columns, Vec::new, |entries, row, block| {
            entries.clear();
            fill(row, entries);
            block.indices.extend(entries.iter().map(|entry| entry.0));
            block.values.extend(entries.iter().map(|entry| entry.1));
            block.offsets.push(block.indices.len());
        })
    }

    /// A few blocks of rows are made at a time, so the matrix is never held twice.
    fn in_blocks<Scratch>(
        rows: usize,
        columns: usize,
        scratch: impl Fn() -> Scratch + Sync,
        add_row: impl Fn(&mut Scratch, usize, &mut Self) + Sync,
    ) -> Self
    where
        T: Send,
    {
        // Few rows may be very long, and so must be cut up too.
        let block_rows = (rows / FEWEST_BLOCKS).clamp(1, BLOCK_ROWS);
        let block = |scratch: &mut Scratch, number: usize| {
            let mut block = Self::new(columns);
            (number * block_rows..rows.min((number + 1) * block_rows))
                .for_each(|row| add_row(scratch, row, &mut block));
            Ok::<_, Infallible>(block)
        };
        let Ok(matrix) = Self::from_blocks(columns, rows.div_ceil(block_rows), scratch, block);
        matrix
    }

    /// Joins blocks of rows that are made on all threads, a few at a time. The first fault in their order is returned.
    pub fn from_blocks<Scratch, Fault: Send>(
        columns: usize,
        blocks: usize,
        scratch: impl Fn() -> Scratch + Sync,
        block: impl Fn(&mut Scratch, usize) -> Result<Self, Fault> + Sync,
    ) -> Result<Self, Fault>
    where
        T: Send,
    {
        let mut matrix = Self::new(columns);
        for numbers in in_turns(blocks) {
            for block in numbers.into_par_iter().map_init(&scratch, &block).collect::<Vec<_>>() {
                matrix.append(&block?);
            }
        }
        Ok(matrix)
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

    /// Empties some ascending rows, in place.
    pub fn blank_rows(&mut self, rows: &[usize]) {
        let Some(&first) = rows.first() else { return };
        let (mut start, mut blanked) = (self.offsets[first], rows.iter().peekable());
        for row in first..self.rows() {
            let (end, place) = (self.offsets[row + 1], self.offsets[row]);
            let kept = start..if blanked.next_if_eq(&&row).is_some() { start } else { end };
            self.indices.copy_within(kept.clone(), place);
            self.values.copy_within(kept.clone(), place);
            (start, self.offsets[row + 1]) = (end, place + kept.len());
        }
        self.indices.truncate(self.offsets[self.rows()]);
        self.values.truncate(self.indices.len());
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
    /// One bit per column, and one per word of those, so that a short row of a wide matrix costs little.
    touched: Vec<u64>,
    touched_words: Vec<u64>,
}

impl RowAccumulator {
    fn new(columns: usize) -> Self {
        Self {
            sums: vec![0; columns],
            touched: vec![0; columns.div_ceil(64)],
            touched_words: vec![0; columns.div_ceil(64 * 64)],
        }
    }

    #[inline]
    pub fn add(&mut self, column: usize, count: u32) {
        self.sums[column] = self.sums[column].saturating_add(count);
        self.touched[column / 64] |= u64::from(count > 0) << (column % 64);
        self.touched_words[column / (64 * 64)] |= 1 << (column / 64 % 64);
    }

    /// Appends the sums to `matrix` as a row, and starts afresh.
    fn finish_row(&mut self, matrix: &mut Csr<u32>) {
        for (number, words) in self.touched_words.iter_mut().enumerate() {
            for word in take_bits(words, number) {
                for column in take_bits(&mut self.touched[word], word) {
                    matrix.indices.push(column as u32);
                    matrix.values.push(std::mem::take(&mut self.sums[column]));
                }
            }
        }
        matrix.offsets.push(matrix.indices.len());
    }
}

/// Clears the word of this number in a bitmap, and gives the places that were set.
#[inline]
fn take_bits(word: &mut u64, number: usize) -> impl Iterator<Item = usize> + use<> {
    let mut bits = std::mem::take(word);
    (0..bits.count_ones()).map(move |_| {
        let place = number * 64 + bits.trailing_zeros() as usize;
        bits &= bits - 1;
        place
    })
}

impl Csr<u32> {
    /// Builds a count matrix in parallel; `fill` adds one row's counts in any order.
    pub fn accumulate(rows: usize, columns: usize, fill: impl Fn(usize, &mut RowAccumulator) + Sync) -> Self {
        Self::in_blocks(
            rows,
            columns,
            || RowAccumulator::new(columns),
            |sums, row, block| {
                fill(row, sums);
                sums.finish_row(block);
            },
        )
    }

    /// Adds each column into its destination among `columns`, if it has one. The entries' memory is reused.
    pub fn regrouped(mut self, columns: usize, destination: impl Fn(usize) -> Option<u32> + Sync) -> Self {
        let mut offsets = vec![0];
        for blocks in in_turns(self.rows().div_ceil(BLOCK_ROWS)) {
            let rows = blocks.start * BLOCK_ROWS..self.rows().min(blocks.end * BLOCK_ROWS);
            let part = Self::accumulate(rows.len(), columns, |row, sums| {
                for (column, count) in self.entries(rows.start + row) {
                    destination(column).into_iter().for_each(|column| sums.add(column as usize, count));
                }
            });
            // No row grows, so this overwrites only rows that are done.
            let start = offsets[rows.start];
            self.indices[start..][..part.indices.len()].copy_from_slice(&part.indices);
            self.values[start..][..part.values.len()].copy_from_slice(&part.values);
            offsets.extend(part.offsets[1..].iter().map(|offset| start + offset));
        }
        self.indices.truncate(offsets[offsets.len() - 1]);
        self.values.truncate(self.indices.len());
        Self { columns, offsets, ..self }
    }

    /// The same from a list of destinations, with no work if every column stays where it is.
    pub fn moved(self, destinations: &[Option<u32>], columns: usize) -> Self {
        if destinations.iter().zip(0..).all(|(&destination, column)| destination == Some(column)) {
            return Self { columns, ..self };
        }
        self.regrouped(columns, |column| destinations[column])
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

    /// The same matrix with sorted indices, repeats summed and zeros removed.
    pub fn into_canonical(self) -> Self {
        let is_canonical = |row: usize| {
            let (indices, values) = self.row(row);
            let ascends = indices.iter().zip(indices.iter().skip(1)).fold(true, |all, (a, b)| all & (a < b));
            ascends && !values.contains(&0)
        };
        if (0..self.rows()).into_par_iter().with_min_len(16 * BLOCK_ROWS).all(is_canonical) {
            return self;
        }
        let columns = self.columns;
        self.regrouped(columns, |column| Some(column as u32))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn blanked_rows_are_empty_and_the_others_stay() {
        let mut matrix = Csr::from_dense(&[1, 0, 2, 3, 0, 4, 5, 6, 7, 8], 2);
        matrix.blank_rows(&[1, 2, 4]);
        assert_eq!(matrix, Csr::from_dense(&[1, 0, 0, 0, 0, 0, 5, 6, 0, 0], 2));
    }

    #[test]
    fn regrouping_columns_in_place_gives_the_plain_sums() {
        for case in 0..20 {
            let random = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(case);
            let [rows, columns, groups] = [5000, 9000, 6000].map(|most| random.random_range(1..most));
            let destinations: Vec<Option<u32>> =
                (0..columns).map(|_| random.random_bool(0.9).then(|| random.random_range(0..groups as u32))).collect();
            let entry = |_| [rows, columns, 4].map(|most| random.random_range(0..most as u32));
            let entries: Vec<[u32; 3]> = (0..20_000).map(entry).collect();
            let mut expected = BTreeMap::new();
            for &[row, column, count] in entries.iter().filter(|entry| entry[2] > 0) {
                if let Some(group) = destinations[column as usize] {
                    *expected.entry((row as usize, group as usize)).or_insert(0) += count;
                }
            }
            let matrix =
                Csr::from_entries([rows, columns], vec![entries]).regrouped(groups, |column| destinations[column]);
            let found = (0..rows).flat_map(|row| matrix.entries(row).map(move |(group, count)| ((row, group), count)));
            assert!(found.eq(expected), "case {case}");
        }
    }
}
