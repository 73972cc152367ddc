//! The paper's ten scenarios: which domain lies where, and how pure it is.

use std::ops::Range;

pub const CELLS_PER_SPOT: usize = 9;
/// The templates' width and height, in spots.
pub const TEMPLATE_SIZE: [usize; 2] = [50, 40];
/// Where no rectangle applies.
const BACKGROUND: usize = 4;

/// A domain and its half-open ranges of x and y. The first that holds a spot wins.
type Rectangle = (usize, Range<usize>, Range<usize>);

#[rustfmt::skip]
const FIVE_DOMAINS: &[Rectangle] = &[
    (0, 20..40, 15..30),
    (1, 0..10, 0..40), (1, 10..20, 0..10),
    (2, 40..50, 20..40), (2, 10..40, 35..40),
    (3, 20..50, 0..10), (3, 40..50, 10..20),
];

#[rustfmt::skip]
const EIGHT_DOMAINS: &[Rectangle] = &[
    (7, 25..30, 15..25),
    (0, 0..5, 0..30), (0, 5..15, 15..25), (0, 5..10, 25..40),
    (1, 35..40, 5..10), (1, 35..45, 10..35), (1, 45..50, 25..35),
    (2, 20..35, 5..35),
    (3, 10..50, 35..40), (3, 10..15, 25..35), (3, 15..20, 5..35),
    (5, 0..5, 30..40),
    (6, 5..15, 10..15),
];

/// A number from 1 to 10. Slices past the third repeat the first three.
#[derive(Clone, Copy, Debug)]
pub struct Scenario(pub usize);

impl Scenario {
    pub fn types(self) -> usize {
        if self.0 <= 6 { 5 } else { 8 }
    }

    /// Whether the types are branches of a trajectory rather than separate populations.
    pub fn is_continuous(self) -> bool {
        self.0 >= 8
    }

    pub fn paper_cells(self) -> usize {
        if self.0 == 7 { 8000 } else { 10_000 }
    }

    /// The chance that a cell is of its domain's type.
    pub fn purity(self) -> f64 {
        match self.0 {
            2 | 8 => 0.7,
            9 => 0.65,
            3 | 7 | 10 => 0.6,
            _ => 0.8,
        }
    }

    /// The domain that this slice lacks, if any.
    pub fn absent_domain(self, slice: usize) -> Option<usize> {
        match self.0 {
            5 if slice % 3 == 2 => Some(3),
            6 if slice > 0 => Some(1),
            _ => None,
        }
    }

    /// The domain that grows, if it covers a place on the template once its area is `growth` times the usual.
    /// It is an ellipse, since a growing rectangle would squeeze its neighbour into a lane like a faulty channel's.
    fn grown_domain(self, growth: f64, place: [f64; 2]) -> Option<usize> {
        let (domain, xs, ys) = &self.template()[0];
        let gap = |range: &Range<usize>, own: f64| (own - (range.start + range.end) as f64 / 2.0) / range.len() as f64;
        (std::f64::consts::PI * (gap(xs, place[0]).powi(2) + gap(ys, place[1]).powi(2)) < growth).then_some(*domain)
    }

    fn template(self) -> &'static [Rectangle] {
        if self.types() == 5 { FIVE_DOMAINS } else { EIGHT_DOMAINS }
    }

    /// The domain at a place on the template; `None` where this slice has no tissue.
    pub fn domain(self, slice: usize, place: [f64; 2], growth: Option<f64>) -> Option<usize> {
        let [x, y] = place.map(|own| own as usize);
        let mut fixed = self.template().iter().skip(usize::from(growth.is_some()));
        let domain = (growth.and_then(|growth| self.grown_domain(growth, place)))
            .or(fixed.find(|(_, xs, ys)| xs.contains(&x) && ys.contains(&y)).map(|rectangle| rectangle.0))
            .unwrap_or(BACKGROUND);
        let is_kept = match self.0 {
            4 => [10..50, 5..45, 0..40][slice % 3].contains(&x),
            6 if domain == 1 => slice == 0 && (15..20).contains(&x) && (5..10).contains(&y),
            _ => self.absent_domain(slice) != Some(domain),
        };
        is_kept.then_some(domain)
    }
}
