//! Fast numerics against the obvious slow forms.

use std::collections::BTreeMap;

use faer::Mat;
use ndarray::Array2;
use rand::RngExt;
use sliceweave::core::Csr;
use sliceweave::methods::reduction::Pca;
use sliceweave::numerics::nearest::Neighbours;
use sliceweave::numerics::random::stream;
use sliceweave::numerics::simd::exp;
use sliceweave::numerics::tiled::TiledMatrix;
use sliceweave::numerics::top_k::{Scratch, TopK};

use crate::support::random_matrix;

#[test]
fn top_k_is_the_start_of_a_stable_sort() {
    for case in 0..300 {
        let random = &mut stream(0, case);
        let [count, k, piece] = [3000, 200, 2000].map(|most| random.random_range(1..most));
        // Few levels make many ties.
        let levels = 10i32.pow(random.random_range(0..7));
        let scores: Vec<f32> = (0..count).map(|_| random.random_range(-levels..levels) as f32).collect();
        let (mut best, mut scratch) = (TopK::new(k), Scratch::default());
        scores.chunks(piece).enumerate().for_each(|(number, scores)| best.offer(scores, number * piece, &mut scratch));
        let mut expected: Vec<u32> = (0..count as u32).collect();
        expected.sort_by(|&a, &b| scores[b as usize].total_cmp(&scores[a as usize]));
        expected.truncate(k);
        assert_eq!(best.indices().collect::<Vec<_>>(), expected, "case {case}");
    }
}

#[test]
fn exp_is_exact_to_rounding() {
    for x in random_matrix(1, 10_000, 0) * 80.0 {
        assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 3e-7, "{x}");
    }
}

#[test]
fn ln_is_exact_to_a_millionth() {
    for x in (-600..600).map(|step| 1.1f32.powi(step)) {
        assert!((sliceweave::numerics::simd::ln(x) - x.ln()).abs() <= 1e-6 * x.ln().abs().max(1.0), "{x}");
    }
}

#[test]
fn exact_neighbours_are_those_of_a_full_sort_even_far_from_the_origin() {
    let points = random_matrix(5000, 7, 0) + 100.0;
    let found = Neighbours::within(&points, 12);
    for row in (0..5000).step_by(97) {
        let distance = |other: &u32| (&points.row(row) - &points.row(*other as usize)).mapv(f64::from).pow2().sum();
        let mut others: Vec<(f64, u32)> =
            (0..5000).filter(|&other| other as usize != row).map(|other| (distance(&other), other)).collect();
        others.sort_by(|a, b| a.0.total_cmp(&b.0));
        assert_eq!(found.graph.row(row), others[..12].iter().map(|other| other.1).collect::<Vec<_>>());
    }
}

#[test]
fn approximate_neighbours_are_nearly_all_exact() {
    let points = random_matrix(60_000, 12, 1);
    let (exact, approximate) = (Neighbours::within(&points, 15), Neighbours::approximately_within(&points, 15, 0));
    let shared =
        exact.graph.edges().filter(|&(row, other)| approximate.graph.row(row).contains(&(other as u32))).count();
    assert!(shared as f64 > 0.98 * exact.graph.neighbours.len() as f64, "{shared}");
}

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
        crate::support::assert_close(
            "scores",
            pca.scores.as_slice().unwrap(),
            centred.dot(&pca.loadings).as_slice().unwrap(),
            1e-4,
        );
    }
}

#[test]
fn regrouping_columns_in_place_gives_the_plain_sums() {
    for case in 0..20 {
        let random = &mut stream(1, case);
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
        let matrix = Csr::from_entries([rows, columns], vec![entries]).regrouped(groups, |column| destinations[column]);
        let found = (0..rows).flat_map(|row| matrix.entries(row).map(move |(group, count)| ((row, group), count)));
        assert!(found.eq(expected), "case {case}");
    }
}
