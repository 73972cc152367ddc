//! The genes that slices have in common, whether they name them by identifier or by symbol.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::core::Feature;

/// Best first: the identifier, the same without Ensembl's version, and the symbol.
const KEYS: [fn(&Feature) -> &str; 3] = [
    |gene| &gene.id,
    |gene| gene.id.rsplit_once('.').filter(|_| gene.id.starts_with("ENS")).map_or(&gene.id, |(stem, _)| stem),
    |gene| &gene.name,
];

/// The gene of `common` that each of `own` is.
///
/// METHOD: one key serves a whole slice: the one that matches most. Rows that repeat an identifier are one
/// gene. A symbol that stands for several identifiers is ambiguous, and matches nothing; so does an empty name.
pub fn match_genes(own: &[Feature], common: &[Feature]) -> Vec<Option<u32>> {
    let matches = KEYS.map(|key| {
        let [in_own, in_common] = [own, common].map(|genes| unambiguous(genes, key));
        own.iter().map(|gene| in_own[key(gene)].and(*in_common.get(key(gene))?)).collect::<Vec<_>>()
    });
    matches.into_iter().rev().max_by_key(|found| found.iter().flatten().count()).unwrap_or_default()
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

/// The first set's genes that every set has, once each and in its order, with symbols from any set.
pub fn shared_genes(sets: &[&[Feature]]) -> Vec<Feature> {
    let (mut genes, mut support) = (sets[0].to_vec(), vec![0; sets[0].len()]);
    for (number, set) in sets.iter().enumerate() {
        for (gene, column) in
            set.iter().zip(match_genes(set, &genes)).filter_map(|(gene, column)| Some((gene, column? as usize)))
        {
            support[column] += usize::from(support[column] == number);
            if genes[column].name == genes[column].id && gene.name != gene.id {
                genes[column].name.clone_from(&gene.name);
            }
        }
    }
    genes.into_iter().zip(support).filter(|&(_, support)| support == sets.len()).map(|(gene, _)| gene).collect()
}
