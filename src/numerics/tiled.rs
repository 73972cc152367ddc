//! A sparse matrix laid out for repeated products with thin dense blocks.
//!
//! Rows are grouped into bands and columns into tiles, so that the dense rows which one tile touches
//! stay in cache and a column index fits in 16 bits. One copy serves the matrix and its transpose.

use rayon::prelude::*;

use super::simd::{Strip, ZERO_STRIP, add_scaled, vectorised};

const BAND_ROWS: usize = 256;
/// From what fits the first-level cache to what fits the second.
const TILE_WIDTHS: [usize; 2] = [256, 2048];
/// A tile is widened until a row has about this many entries in it, to pay for starting on the row.
const ENTRIES_PER_SEGMENT: f64 = 16.0;
/// Products with the transpose run one tile per thread, so narrow matrices get narrow tiles.
const FEWEST_TILES: usize = 16;

pub struct TiledMatrix {
    rows: usize,
    columns: usize,
    /// A power of two.
    tile_width: usize,
    bands: Vec<Band>,
}

/// Some consecutive rows, stored tile by tile and within a tile row by row.
struct Band {
    rows: usize,
    offsets: Vec<usize>,
    /// Counted from the tile's first column.
    columns: Vec<u16>,
    values: Vec<f32>,
}

impl Band {
    fn new(rows: &[Vec<(u32, f32)>], tiles: usize, tile_width: usize) -> Self {
        let entries = rows.iter().map(Vec::len).sum();
        let mut band = Self {
            rows: rows.len(),
            offsets: vec![0],
            columns: Vec::with_capacity(entries),
            values: Vec::with_capacity(entries),
        };
        let mut unread: Vec<&[(u32, f32)]> = rows.iter().map(Vec::as_slice).collect();
        for first in (0..tiles).map(|tile| tile * tile_width) {
            for row in &mut unread {
                let inside;
                (inside, *row) =
                    row.split_at(row.iter().take_while(|entry| (entry.0 as usize) < first + tile_width).count());
                band.columns.extend(inside.iter().map(|entry| (entry.0 as usize - first) as u16));
                band.values.extend(inside.iter().map(|entry| entry.1));
                band.offsets.push(band.columns.len());
            }
        }
        band
    }

    #[inline(always)]
    fn segment(&self, tile: usize, row: usize) -> (&[u16], &[f32]) {
        let entries = self.offsets[tile * self.rows + row]..self.offsets[tile * self.rows + row + 1];
        (&self.columns[entries.clone()], &self.values[entries])
    }
}

impl TiledMatrix {
    /// `row` appends one row's (column, value) pairs, columns ascending.
    pub fn from_rows(rows: usize, columns: usize, row: impl Fn(usize, &mut Vec<(u32, f32)>) + Sync) -> Self {
        let mut sample = Vec::new();
        let sampled = (0..rows).step_by(rows.div_ceil(64).max(1)).map(|number| {
            sample.clear();
            row(number, &mut sample);
            sample.len()
        });
        let (sampled_rows, entries) = (sampled.len(), sampled.sum::<usize>());
        let wanted = ENTRIES_PER_SEGMENT * (sampled_rows * columns) as f64 / entries.max(1) as f64;
        let tile_width =
            (wanted as usize).min(columns / FEWEST_TILES).clamp(TILE_WIDTHS[0], TILE_WIDTHS[1]).next_power_of_two();
        let bands = (0..rows.div_ceil(BAND_ROWS)).into_par_iter().map_init(
            || vec![Vec::new(); BAND_ROWS],
            |buffers, band| {
                let buffers = &mut buffers[..BAND_ROWS.min(rows - band * BAND_ROWS)];
                for (number, buffer) in (band * BAND_ROWS..).zip(buffers.iter_mut()) {
                    buffer.clear();
                    row(number, buffer);
                }
                Band::new(buffers, columns.div_ceil(tile_width), tile_width)
            },
        );
        Self { rows, columns, tile_width, bands: bands.collect() }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The matrix times `dense`, which has a strip per column.
    pub fn times(&self, dense: &[Strip]) -> Vec<Strip> {
        let mut out = vec![ZERO_STRIP; self.rows];
        out.par_chunks_mut(BAND_ROWS).zip(&self.bands).for_each(|(out, band)| {
            vectorised(
                #[inline(always)]
                || {
                    for (tile, dense) in dense.chunks(self.tile_width).enumerate() {
                        for (row, out) in out.iter_mut().enumerate() {
                            let (columns, values) = band.segment(tile, row);
                            let (column_pairs, last_column) = columns.as_chunks::<2>();
                            let (value_pairs, last_value) = values.as_chunks::<2>();
                            // Two running sums hide the latency of the additions.
                            let (mut even, mut odd) = (*out, ZERO_STRIP);
                            for (columns, values) in column_pairs.iter().zip(value_pairs) {
                                add_scaled(&mut even, values[0], &dense[columns[0] as usize]);
                                add_scaled(&mut odd, values[1], &dense[columns[1] as usize]);
                            }
                            if let ([column], [value]) = (last_column, last_value) {
                                add_scaled(&mut even, *value, &dense[*column as usize]);
                            }
                            *out = [even[0] + odd[0], even[1] + odd[1]];
                        }
                    }
                },
            );
        });
        out
    }

    /// The transpose times `dense`, which has a strip per row.
    pub fn transposed_times(&self, dense: &[Strip]) -> Vec<Strip> {
        let mut out = vec![ZERO_STRIP; self.columns];
        out.par_chunks_mut(self.tile_width).enumerate().for_each(|(tile, out)| {
            vectorised(
                #[inline(always)]
                || {
                    for (band, dense) in self.bands.iter().zip(dense.chunks(BAND_ROWS)) {
                        for (row, &strip) in dense.iter().enumerate() {
                            let (columns, values) = band.segment(tile, row);
                            for (&column, &value) in columns.iter().zip(values) {
                                add_scaled(&mut out[column as usize], value, &strip);
                            }
                        }
                    }
                },
            );
        });
        out
    }

    pub fn scale_columns(&mut self, factors: &[f32]) {
        self.bands.par_iter_mut().for_each(|band| {
            for (tile, factors) in factors.chunks(self.tile_width).enumerate() {
                let entries = band.offsets[tile * band.rows]..band.offsets[(tile + 1) * band.rows];
                for (&column, value) in band.columns[entries.clone()].iter().zip(&mut band.values[entries]) {
                    *value *= factors[column as usize];
                }
            }
        });
    }

    /// Each column's sum and sum of squares.
    pub fn column_moments(&self) -> Vec<[f64; 2]> {
        let mut moments = vec![[0.0; 2]; self.columns];
        moments.par_chunks_mut(self.tile_width).enumerate().for_each(|(tile, moments)| {
            for band in &self.bands {
                let entries = band.offsets[tile * band.rows]..band.offsets[(tile + 1) * band.rows];
                for (&column, &value) in band.columns[entries.clone()].iter().zip(&band.values[entries]) {
                    let (moment, value) = (&mut moments[column as usize], f64::from(value));
                    *moment = [moment[0] + value, moment[1] + value * value];
                }
            }
        });
        moments
    }
}
