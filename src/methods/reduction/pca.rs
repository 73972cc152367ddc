//! PCA of a sparse matrix. Centring is folded into the products, so the matrix stays sparse.

use anyhow::{Result, ensure};
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use crate::numerics::dense::array;
use crate::numerics::random::stream;
use crate::numerics::simd::{STRIP, Strip, add_scaled};
use crate::numerics::statistics::median;
use crate::numerics::svd::leading_eigenvectors;
use crate::numerics::tiled::TiledMatrix;

pub struct Pca {
    /// Spots by components, not whitened.
    pub scores: Array2<f32>,
    /// Features by components. Each component has unit length, and its largest entry is positive.
    pub loadings: Array2<f32>,
    pub means: Vec<f32>,
    /// The share of the variance that the components capture.
    pub captured: f64,
}

/// One spot in how many to fit on. `most_spots` of 0 means all.
///
/// METHOD: a deep spot says more than a shallow one and takes more memory, so the counts are limited too.
pub fn sample_stride(spots: usize, entries: usize, most_spots: usize) -> usize {
    const MOST_ENTRIES: usize = 1 << 28;
    const FEWEST_SPOTS: usize = 20_000;
    match most_spots {
        0 => 1,
        _ => spots.div_ceil(most_spots).max(entries.div_ceil(MOST_ENTRIES).min(spots / FEWEST_SPOTS)).max(1),
    }
}

impl Pca {
    /// Gives fewer than `components` if the matrix has too few rows or columns for that many.
    pub fn fit(matrix: &TiledMatrix, components: usize, seed: u64) -> Result<Self> {
        let (rows, columns) = (matrix.rows(), matrix.columns());
        let moments = matrix.column_moments();
        let total: f64 = moments.iter().map(|[sum, squares]| squares - sum * sum / rows as f64).sum();
        let all_squares: f64 = moments.iter().map(|[_, squares]| squares).sum();
        ensure!(
            rows > 1 && total > 1e-9 * all_squares,
            "the spots do not differ from one another, so there is nothing to embed"
        );
        let centred = Centred { matrix, means: moments.iter().map(|[sum, _]| (sum / rows as f64) as f32).collect() };
        let components = components.min(rows - 1).min(columns);

        // Iterating on the shorter side keeps the basis small.
        let random = &mut stream(seed, 0);
        let mut axes = if rows < columns {
            let left = leading_eigenvectors(
                rows,
                components,
                |block| centred.times(&centred.transposed_times(block)),
                random,
            )?;
            left.iter().map(|block| centred.transposed_times(block)).collect()
        } else {
            leading_eigenvectors(columns, components, |block| centred.transposed_times(&centred.times(block)), random)?
        };
        axes.par_iter_mut().for_each(|block| standardise(block, total));
        let scores = side_by_side(&axes.iter().map(|block| centred.times(block)).collect::<Vec<_>>(), components);
        let captured = scores.iter().map(|&score| f64::from(score).powi(2)).sum::<f64>() / total;
        Ok(Self { scores, loadings: side_by_side(&axes, components), means: centred.means, captured })
    }

    /// The same with the features brought to one variance. The loadings and means are those of the matrix as given.
    ///
    /// METHOD: otherwise a few loud genes, such as a contaminant's, count as much as a programme of hundreds. A feature
    /// that is hardly ever seen is raised less, and the total variance is kept.
    pub fn fit_standardised(mut matrix: TiledMatrix, components: usize, seed: u64) -> Result<Self> {
        const FLOOR: f64 = 0.25;
        let spots = matrix.rows() as f64;
        let variance = |[sum, squares]: [f64; 2]| (squares / spots - (sum / spots).powi(2)).max(0.0);
        let variances: Vec<f64> = matrix.column_moments().into_iter().map(variance).collect();
        let floor = FLOOR * median(variances.clone()).unwrap_or(0.0) + 1e-12;
        let scaled: f64 = variances.iter().map(|own| own / (own + floor)).sum();
        let level = variances.iter().sum::<f64>().max(1e-12) / scaled.max(1e-12);
        let factors: Array1<f32> = variances.iter().map(|own| (level / (own + floor)).sqrt() as f32).collect();
        matrix.scale_columns(&factors.to_vec());
        let mut pca = Self::fit(&matrix, components, seed)?;
        pca.means.iter_mut().zip(&factors).for_each(|(mean, factor)| *mean /= factor);
        pca.loadings *= &factors.insert_axis(Axis(1));
        Ok(pca)
    }

    pub fn keep(&mut self, components: &[usize]) {
        for matrix in
            [&mut self.scores, &mut self.loadings].into_iter().filter(|matrix| matrix.ncols() > components.len())
        {
            *matrix = Array2::from_shape_fn((matrix.nrows(), components.len()), |(row, place)| {
                matrix[(row, components[place])]
            });
        }
    }
}

struct Centred<'a> {
    matrix: &'a TiledMatrix,
    means: Vec<f32>,
}

impl Centred<'_> {
    fn times(&self, block: &[Strip]) -> Vec<Strip> {
        let mut product = self.matrix.times(block);
        let mean = column_sums(&product).map(|sum| (sum / product.len() as f64) as f32);
        product.iter_mut().for_each(|row| add_scaled(row, -1.0, &bytemuck::cast(mean)));
        product
    }

    fn transposed_times(&self, block: &[Strip]) -> Vec<Strip> {
        let sums: Strip = bytemuck::cast(column_sums(block).map(|sum| sum as f32));
        let mut product = self.matrix.transposed_times(block);
        product
            .par_iter_mut()
            .zip(&self.means)
            .with_min_len(4096)
            .for_each(|(row, mean)| add_scaled(row, -mean, &sums));
        product
    }
}

fn values(block: &[Strip]) -> &[[f32; STRIP]] {
    bytemuck::cast_slice(block)
}

fn column_sums(block: &[Strip]) -> [f64; STRIP] {
    values(block)
        .iter()
        .fold([0.0; STRIP], |sums, row| std::array::from_fn(|column| sums[column] + f64::from(row[column])))
}

/// Scales each column to unit length and makes its largest entry positive.
fn standardise(block: &mut [Strip], total_variance: f64) {
    let (mut squares, mut largest) = ([0.0; STRIP], [0.0f32; STRIP]);
    for row in values(block) {
        for (column, &value) in row.iter().enumerate() {
            squares[column] += f64::from(value).powi(2);
            largest[column] = if value.abs() > largest[column].abs() { value } else { largest[column] };
        }
    }
    // Past the matrix's rank a column is rounding error, which must not be blown up into an axis.
    let noise = (1e-9 * total_variance).min(0.5);
    let factors: Strip = bytemuck::cast(std::array::from_fn::<f32, STRIP, _>(|column| {
        if squares[column] > noise { largest[column].signum() / squares[column].sqrt() as f32 } else { 0.0 }
    }));
    block.iter_mut().for_each(|row| *row = [row[0] * factors[0], row[1] * factors[1]]);
}

pub(super) fn side_by_side(blocks: &[Vec<Strip>], columns: usize) -> Array2<f32> {
    let mut all = vec![0.0; blocks[0].len() * columns];
    all.par_chunks_mut(columns).enumerate().with_min_len(1024).for_each(|(row, out)| {
        out.chunks_mut(STRIP)
            .zip(blocks)
            .for_each(|(out, block)| out.copy_from_slice(&values(block)[row][..out.len()]));
    });
    array(all, columns)
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::numerics::synthetic::{assert_close, random_matrix};

    /// Tall, wide, tiny, and of lower rank than the components asked for.
    #[test]
    fn pca_captures_what_a_dense_svd_does() {
        for (rows, columns, distinct_rows, components) in
            [(900, 500, 900, 40), (450, 1200, 450, 40), (12, 300, 12, 100), (600, 700, 5, 20)]
        {
            let distinct = random_matrix(distinct_rows, columns, 2).mapv(|value| if value > 0.7 { value } else { 0.0 });
            let dense = Array2::from_shape_fn((rows, columns), |(row, column)| {
                distinct[(row % distinct_rows, column)] * (1.0 + 30.0 / (1 + column) as f32)
            });
            let matrix = TiledMatrix::from_rows(rows, columns, |row, entries| {
                entries.extend((0..).zip(dense.row(row).to_vec()).filter(|entry| entry.1 > 0.0))
            });
            let pca = Pca::fit(&matrix, components, 0).unwrap();

            let centred = &dense - &dense.mean_axis(ndarray::Axis(0)).unwrap();
            let singular =
                Mat::from_fn(rows, columns, |row, column| f64::from(centred[(row, column)])).singular_values().unwrap();
            let squares = |count: usize| singular.iter().take(count).map(|value| value * value).sum::<f64>();
            assert_eq!(pca.scores.ncols(), components.min(rows - 1));
            assert!(
                (pca.captured / (squares(components) / squares(usize::MAX)) - 1.0).abs() < 4e-3,
                "{rows} x {columns}: {}",
                pca.captured
            );
            let leading = pca.scores.column(0).mapv(f64::from).pow2().sum() / squares(1);
            assert!((leading - 1.0).abs() < 1e-4, "{rows} x {columns}: {leading}");
            assert_close(
                "scores",
                pca.scores.as_slice().unwrap(),
                centred.dot(&pca.loadings).as_slice().unwrap(),
                1e-4,
            );
        }
    }
}
