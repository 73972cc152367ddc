//! Which of the slices' genes are the same, whether they name them by identifier or by symbol.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Feature;

/// Best first: the identifier, the same without Ensembl's version, and the symbol.
const KEYS: [fn(&Feature) -> &str; 3] = [|gene| &gene.id, |gene| without_version(&gene.id), |gene| &gene.name];

fn without_version(id: &str) -> &str {
    id.rsplit_once('.').filter(|_| id.starts_with("ENS")).map_or(id, |(stem, _)| stem)
}

/// Finds genes as gene sets name them: by symbol or identifier, in any letter case, with or without a version.
pub struct GeneIndex(FxHashMap<String, Vec<u32>>);

impl GeneIndex {
    pub fn new(genes: &[Feature]) -> Self {
        let mut numbers = FxHashMap::<String, Vec<u32>>::default();
        for (gene, number) in genes.iter().zip(0..) {
            for name in [&gene.id, &gene.name] {
                numbers.entry(without_version(&name.to_uppercase()).to_owned()).or_default().push(number);
            }
        }
        Self(numbers)
    }

    /// The genes that have any of these names, ascending and once each.
    pub fn find_all<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Vec<u32> {
        let found = names.into_iter().filter_map(|name| self.0.get(without_version(&name.to_uppercase())));
        let mut numbers: Vec<u32> = found.flatten().copied().collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}

/// The gene of `common` that each of `own` is.
///
/// METHOD: one key serves a whole slice: the one that matches most. Rows that repeat an identifier are one
/// gene. A symbol that stands for several identifiers is ambiguous; a gene that the key leaves over matches only its own identifier.
pub fn match_genes(own: &[Feature], common: &[Feature]) -> Vec<Option<u32>> {
    let matches = KEYS.map(|key| {
        let [in_own, in_common] = [own, common].map(|genes| unambiguous(genes, key));
        own.iter().map(|gene| in_own[key(gene)].and(*in_common.get(key(gene))?)).collect::<Vec<_>>()
    });
    let best = matches.iter().rev().max_by_key(|found| found.iter().flatten().count()).unwrap_or(&matches[0]);
    best.iter().zip(&matches[0]).map(|(best, by_identifier)| best.or(*by_identifier)).collect()
}

/// Each key's first gene, or `None` if the key is empty or stands for several.
fn unambiguous(genes: &[Feature], key: fn(&Feature) -> &str) -> FxHashMap<&str, Option<u32>> {
    let mut columns = FxHashMap::default();
    for (gene, column) in genes.iter().zip(0u32..) {
        match columns.entry(key(gene)) {
            Entry::Vacant(slot) => {
                _ = slot.insert((!key(gene).is_empty() && gene.interval.is_none()).then_some(column))
            }
            Entry::Occupied(mut slot) => drop(slot.get_mut().take_if(|first| genes[*first as usize].id != gene.id)),
        }
    }
    columns
}

/// Every gene that any set has, once each and in order of appearance, with symbols from any set.
pub fn all_genes(sets: &[&[Feature]]) -> Vec<Feature> {
    let mut genes: Vec<Feature> = Vec::new();
    for set in sets {
        let mut added = FxHashSet::default();
        for (gene, column) in set.iter().zip(match_genes(set, &genes)) {
            match column.map(|column| &mut genes[column as usize]) {
                Some(known) if known.name == known.id && gene.name != gene.id => known.name.clone_from(&gene.name),
                None if !gene.id.is_empty() && added.insert(&gene.id) => genes.push(gene.clone()),
                _ => {}
            }
        }
    }
    genes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn genes(names: &[(&str, &str)]) -> Vec<Feature> {
        names.iter().map(|&(id, name)| Feature::gene(id.to_owned(), name.to_owned())).collect()
    }

    #[test]
    fn sets_name_genes_in_any_case_and_version() {
        let index = GeneIndex::new(&genes(&[("ENSG1.4", "Mbp"), ("ENSG2", "Plp1"), ("AC1.2", "AC1.2")]));
        let find = |names: &[&str]| index.find_all(&names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>());
        assert_eq!([find(&["ENSG2.9", "ENSG1", "MBP"]), find(&["AC1", "plp1"])], [vec![0, 1], vec![1]]);
    }

    #[test]
    fn every_gene_of_every_set_is_found_among_all() {
        let by_id = genes(&[("E1", "A"), ("E2", "B"), ("E3", "TWIN"), ("E4", "TWIN"), ("E1", "A")]);
        let by_symbol = genes(&[("B", "B"), ("NEW", "NEW"), ("A", "A"), ("TWIN", "TWIN")]);
        let all = all_genes(&[&by_id, &by_symbol]);
        assert_eq!(all.iter().map(|gene| &*gene.id).collect::<Vec<_>>(), ["E1", "E2", "E3", "E4", "NEW", "TWIN"]);
        assert_eq!(match_genes(&by_id, &all), [0, 1, 2, 3, 0].map(Some));
        assert_eq!(match_genes(&by_symbol, &all), [1, 4, 0, 5].map(Some));
    }
}
