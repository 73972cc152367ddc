//! Tells a matrix of cut sites from one of fragments, and turns the first into the second.

use crate::core::Csr;

/// How often the stored values are 1, 2, 3 and even.
#[derive(Debug, Default)]
pub struct LowCounts {
    pub ones: u64,
    pub twos: u64,
    pub threes: u64,
    pub evens: u64,
    pub entries: u64,
}

impl LowCounts {
    pub fn of(values: &[u32]) -> Self {
        let count = |is: fn(u32) -> bool| values.iter().filter(|&&value| is(value)).count() as u64;
        Self {
            ones: count(|value| value == 1),
            twos: count(|value| value == 2),
            threes: count(|value| value == 3),
            evens: count(|value| value % 2 == 0),
            entries: values.len() as u64,
        }
    }

    /// METHOD: fragment counts are a mixture of Poisson draws. In any such mixture, fewer than half
    /// of the non-zero values are even, and twos^2 <= 1.5 ones threes. Both ends of a fragment often
    /// fall in one peak, so cut sites break the first bound when peaks are wide, and the second even
    /// when they are narrow. Each test leaves a margin for chance.
    pub fn look_like_cut_sites(&self) -> bool {
        let [ones, twos, threes, evens, entries] =
            [self.ones, self.twos, self.threes, self.evens, self.entries].map(|count| count as f64);
        let mostly_even = evens > 0.5 * entries + 1.5 * entries.sqrt();
        // Fragments in single diploid cells lack threes too, but there twos are rare.
        let too_many_twos =
            twos * twos > 3.0 * ones * (threes + 3.0 * threes.sqrt() + 3.0) && twos > 0.25 * ones && twos >= 10.0;
        mostly_even || too_many_twos
    }
}

/// Two cut sites make a fragment; a lone one does too (Martens et al. 2024).
pub fn halve(counts: &mut Csr<u32>) {
    counts.values.iter_mut().for_each(|count| *count = count.div_ceil(2));
}
