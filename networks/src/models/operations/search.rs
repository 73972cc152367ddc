//! Exact search for each spot's most similar spots in another slice. It has no gradient.

use tch::{Kind, Tensor};

use crate::models::engine::{Engine, shape, values};
use sliceweave::methods::recipe::Similarity;
use sliceweave::numerics::products::largest_products;

/// The most similarities that the tensor expression holds at once.
const TILE_ENTRIES: usize = 1 << 26;

/// Points in a form in which the most similar target has the largest product with the query.
pub struct SearchSpace {
    engine: Engine,
    queries: Tensor,
    targets: Tensor,
}

impl SearchSpace {
    pub fn new(engine: Engine, points: &Tensor, similarity: Similarity) -> Self {
        let points = points.detach();
        let lengths = |points: &Tensor| points.norm_scalaropt_dim(2, [1], true);
        let (queries, targets) = match similarity {
            // A query's own length changes no ranking.
            Similarity::Cosine => (points.shallow_clone(), &points / lengths(&points).clamp_min(1e-12)),
            Similarity::Euclidean => {
                let centred = &points - points.mean_dim(0, true, Kind::Float);
                let offsets = lengths(&centred).square() * -0.5;
                (Tensor::cat(&[&centred, &offsets.ones_like()], 1), Tensor::cat(&[&centred, &offsets], 1))
            }
        };
        Self { engine, queries, targets }
    }

    /// For each of the `queries` rows, the k most similar of the `targets` rows, best first, as places in `targets`.
    pub fn most_similar(&self, queries: &Tensor, targets: &Tensor, k: usize) -> Vec<u32> {
        let (queries, targets) = (self.queries.index_select(0, queries), self.targets.index_select(0, targets));
        let [count, width] = shape(&targets);
        if self.engine == Engine::Kernels {
            return largest_products(values(&queries), values(&targets), width, k);
        }
        let tiles = queries.split(TILE_ENTRIES.div_ceil(count) as i64, 0);
        let found: Vec<Tensor> =
            tiles.iter().map(|tile| tile.matmul(&targets.tr()).topk(k as i64, 1, true, true).1).collect();
        let found = Vec::<i32>::try_from(Tensor::cat(&found, 0).flatten(0, 1).to_kind(Kind::Int));
        bytemuck::cast_vec(found.expect("a flat tensor converts to a vector"))
    }
}
