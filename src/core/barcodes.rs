//! Finds the spot that another file's barcode names, with or without the vendors' `-1` suffix.

use rustc_hash::FxHashMap;

const SUFFIX: &str = "-1";

#[derive(Default)]
pub struct BarcodeIndex {
    /// Barcodes of the usual lengths, which are looked up once per fragment.
    packed: FxHashMap<Packed, u32>,
    others: FxHashMap<Box<[u8]>, u32>,
}

/// The length, and the first, middle and last eight bytes, which together cover up to 24.
type Packed = (u64, u64, u64, u64);

#[inline(always)]
fn pack(barcode: &[u8]) -> Option<Packed> {
    let spare = barcode.len().checked_sub(8).filter(|&spare| spare <= 16)?;
    let word = |start: usize| barcode[start..].first_chunk().map(|bytes| u64::from_le_bytes(*bytes));
    Some((spare as u64, word(0)?, word(spare / 2)?, word(spare)?))
}

impl BarcodeIndex {
    pub fn new<S: AsRef<str>>(barcodes: &[S]) -> Self {
        let mut index = Self::default();
        let numbered = || barcodes.iter().map(AsRef::as_ref).zip(0..);
        numbered().for_each(|(barcode, spot)| index.add(barcode, spot));
        // `cell-1` beside `cell-2` is a name, not a suffix. So a barcode has a second spelling only if it is
        // DNA, or if all have the suffix or none has a dash.
        let are_alike = numbered().all(|(barcode, _)| barcode.ends_with(SUFFIX))
            || numbered().all(|(barcode, _)| !barcode.contains('-'));
        for (barcode, spot) in numbered() {
            let stem = barcode.strip_suffix(SUFFIX).unwrap_or(barcode);
            if !stem.is_empty() && (are_alike || stem.bytes().all(|base| b"ACGTN".contains(&base))) {
                index.add(stem, spot);
                index.add(&format!("{stem}{SUFFIX}"), spot);
            }
        }
        index
    }

    /// The first spot to claim a spelling keeps it.
    fn add(&mut self, barcode: &str, spot: u32) {
        match pack(barcode.as_bytes()) {
            Some(packed) => self.packed.entry(packed).or_insert(spot),
            None => self.others.entry(barcode.as_bytes().into()).or_insert(spot),
        };
    }

    #[inline(always)]
    pub fn find(&self, barcode: &[u8]) -> Option<u32> {
        match pack(barcode) {
            Some(packed) => self.packed.get(&packed).copied(),
            None => self.others.get(barcode).copied(),
        }
    }
}
