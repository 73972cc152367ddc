//! Lists of names.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

/// Each item once, in the order of first appearance.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// As AnnData does it: a name's repeats get `-1`, `-2` and so on, passing over the names that others have.
pub fn made_unique(mut names: Vec<String>) -> Vec<String> {
    let mut taken = FxHashSet::with_capacity_and_hasher(names.len(), Default::default());
    let repeats: Vec<usize> = (0..names.len()).filter(|&place| !taken.insert(names[place].clone())).collect();
    let mut last_numbers = FxHashMap::<String, usize>::default();
    for place in repeats {
        let name = names[place].clone();
        let number = last_numbers.entry(name.clone()).or_default();
        while !taken.insert(names[place].clone()) {
            *number += 1;
            names[place] = format!("{name}-{number}");
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_does_not_take_the_name_of_a_later_one() {
        let names = ["A", "A", "A-1", "B", "A", "A-1"].map(str::to_owned);
        assert_eq!(made_unique(names.into()), ["A", "A-2", "A-1", "B", "A-3", "A-1-1"]);
    }
}
