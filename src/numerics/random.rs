//! Seeded random numbers.

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A generator whose output is fixed by its specification, so seeds keep their meaning.
pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// One of a seed's independent streams. Parallel work takes a stream per item, never per thread.
pub fn stream(seed: u64, number: u64) -> Random {
    Random::seed_from_u64(xxh3_64_with_seed(&number.to_le_bytes(), seed))
}
