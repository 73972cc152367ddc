//! The k largest of a stream of scores, without a heap.
//!
//! The k-th largest of some groups' maxima is a lower bound on the k-th largest score, and few
//! scores exceed it. Those few are then ordered by counting, which vectorises.

use super::simd::LANES;

/// Scores are dealt into this many groups. The bound is tight while k is well below it.
const GROUPS: usize = 128;
/// Up to here, ordering by counting beats a sort.
const MOST_COUNTED: usize = 160;

/// The best scores so far. Of equal scores, the one offered first wins.
pub struct TopK {
    k: usize,
    /// Best first; see [`key`].
    best: Vec<i64>,
    /// Just above the score of the k-th best, once there are k.
    floor: Option<f32>,
}

/// Working memory that one thread reuses for every [`TopK`].
#[derive(Default)]
pub struct Scratch {
    passed: Vec<u32>,
    keys: Vec<i64>,
}

impl TopK {
    pub fn new(k: usize) -> Self {
        Self { k, best: Vec::with_capacity(k), floor: None }
    }

    pub fn clear(&mut self) {
        self.best.clear();
        self.floor = None;
    }

    /// Considers `scores`, whose indices start at `first`.
    #[inline(always)]
    pub fn offer(&mut self, scores: &[f32], first: usize, scratch: &mut Scratch) {
        let floor = match self.floor {
            Some(floor) => floor,
            None => lower_bound(scores, self.k),
        };
        scratch.passed.resize(scratch.passed.len().max(scores.len() + LANES), 0);
        let passed = places_not_below(scores, floor, &mut scratch.passed);
        if passed == 0 {
            return;
        }
        let keys = &mut scratch.keys;
        keys.clear();
        keys.extend_from_slice(&self.best);
        keys.extend(scratch.passed[..passed].iter().map(|&place| key(scores[place as usize], first as u32 + place)));
        keep_largest(keys, self.k, &mut self.best);
        if self.best.len() == self.k {
            self.floor = self.best.last().map(|&key| score_of(key).next_up());
        }
    }

    /// The indices of the best scores, best first.
    #[inline(always)]
    pub fn indices(&self) -> impl Iterator<Item = u32> {
        self.best.iter().map(|&key| !(key as u32))
    }
}

/// An integer that orders as the score does, and then as the reverse of the index.
#[inline(always)]
fn key(score: f32, index: u32) -> i64 {
    i64::from(flip_negative(score.to_bits() as i32)) << 32 | i64::from(!index)
}

#[inline(always)]
fn score_of(key: i64) -> f32 {
    f32::from_bits(flip_negative((key >> 32) as i32) as u32)
}

#[inline(always)]
fn flip_negative(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

/// A value that at least k of the scores reach.
#[inline(always)]
fn lower_bound(scores: &[f32], k: usize) -> f32 {
    const HALVINGS: usize = 8;
    let (rounds, _) = scores.as_chunks::<GROUPS>();
    if k > GROUPS || rounds.is_empty() {
        return f32::NEG_INFINITY;
    }
    let mut maxima = [f32::NEG_INFINITY; GROUPS];
    for round in rounds {
        for group in 0..GROUPS {
            maxima[group] = if round[group] > maxima[group] { round[group] } else { maxima[group] };
        }
    }
    let (mut least, mut most) = (i32::MAX, i32::MIN);
    for maximum in maxima {
        let ordered = flip_negative(maximum.to_bits() as i32);
        (least, most) = (least.min(ordered), most.max(ordered));
    }
    let (mut low, mut high) = (score_of(i64::from(least) << 32), score_of(i64::from(most) << 32));
    for _ in 0..HALVINGS {
        let middle = 0.5 * (low + high);
        let mut reaching = 0;
        for maximum in maxima {
            reaching += u32::from(maximum >= middle);
        }
        (low, high) = if reaching as usize >= k { (middle, high) } else { (low, middle) };
    }
    low
}

/// Writes the places of the scores that are not below `floor`, and returns their number.
/// `places` has a line's room to spare.
#[inline(always)]
fn places_not_below(scores: &[f32], floor: f32, places: &mut [u32]) -> usize {
    let (mut passed, mut done) = (0, 0);
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V4::try_new() {
        // No compiler turns the loop below into AVX-512's compress instruction.
        use std::arch::x86_64::_CMP_NLT_UQ;
        let (avx, floor) = (simd.avx512f, pulp::cast([floor; LANES]));
        let mut lanes = pulp::cast(std::array::from_fn::<u32, LANES, _>(|lane| lane as u32));
        for line in scores.as_chunks::<LANES>().0 {
            let mask = avx._mm512_cmp_ps_mask::<_CMP_NLT_UQ>(pulp::cast(*line), floor);
            let packed: [u32; LANES] = pulp::cast(avx._mm512_maskz_compress_epi32(mask, lanes));
            places[passed..passed + LANES].copy_from_slice(&packed);
            passed += mask.count_ones() as usize;
            lanes = avx._mm512_add_epi32(lanes, pulp::cast([LANES as u32; LANES]));
        }
        done = scores.len() - scores.len() % LANES;
    }
    for (place, &score) in scores.iter().enumerate().skip(done) {
        places[passed] = place as u32;
        passed += 1 - usize::from(score < floor);
    }
    passed
}

/// Puts the k largest of the distinct `keys` in `best`, largest first.
#[inline(always)]
fn keep_largest(keys: &mut Vec<i64>, k: usize, best: &mut Vec<i64>) {
    if keys.len() > MOST_COUNTED.max(k) {
        keys.select_nth_unstable_by(k, |a, b| b.cmp(a));
        keys.truncate(k);
    }
    let count = keys.len();
    if count > MOST_COUNTED {
        keys.sort_unstable_by(|a, b| b.cmp(a));
        best.clone_from(keys);
        return;
    }
    // Ranking the scores alone takes half the work of ranking whole keys, and is right unless two tie.
    let (mut scores, mut ordered) = ([i32::MIN; MOST_COUNTED], [i64::MIN; MOST_COUNTED + 1]);
    for (score, key) in scores.iter_mut().zip(keys.iter()) {
        *score = (key >> 32) as i32;
    }
    for (group, keys) in scores.as_chunks::<{ 2 * LANES }>().0.iter().zip(keys.chunks(2 * LANES)) {
        let mut ranks = [0u32; 2 * LANES];
        for &other in &scores[..count] {
            for lane in 0..2 * LANES {
                ranks[lane] += u32::from(other > group[lane]);
            }
        }
        for (&rank, &key) in std::hint::black_box(ranks).iter().zip(keys) {
            ordered[rank as usize] = key;
        }
    }
    if ordered[..count].contains(&i64::MIN) {
        keys.sort_unstable_by(|a, b| b.cmp(a));
        ordered[..count].copy_from_slice(keys);
    }
    best.clear();
    best.extend_from_slice(&ordered[..count.min(k)]);
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::numerics::random::stream;

    #[test]
    fn top_k_is_the_start_of_a_stable_sort() {
        for case in 0..300 {
            let random = &mut stream(0, case);
            let [count, k, piece] = [3000, 200, 2000].map(|most| random.random_range(1..most));
            // Few levels make many ties.
            let levels = 10i32.pow(random.random_range(0..7));
            let scores: Vec<f32> = (0..count).map(|_| random.random_range(-levels..levels) as f32).collect();
            let (mut best, mut scratch) = (TopK::new(k), Scratch::default());
            scores
                .chunks(piece)
                .enumerate()
                .for_each(|(number, scores)| best.offer(scores, number * piece, &mut scratch));
            let mut expected: Vec<u32> = (0..count as u32).collect();
            expected.sort_by(|&a, &b| scores[b as usize].total_cmp(&scores[a as usize]));
            expected.truncate(k);
            assert_eq!(best.indices().collect::<Vec<_>>(), expected, "case {case}");
        }
    }
}
