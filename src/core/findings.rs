//! What the stages after clustering find out about groups of spots.

/// A feature that is higher in a group than in the other spots.
#[derive(Clone, Debug, PartialEq)]
pub struct Marker {
    pub group: u32,
    pub feature: usize,
    pub statistic: f64,
    pub log2_fold_change: f64,
    pub p: f64,
    pub adjusted_p: f64,
}

/// A named set of features that a group's markers overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Enrichment {
    pub group: usize,
    pub set: usize,
    /// The markers in the set, and the sizes of the set and of the group's markers, among the features tested.
    pub shared: Vec<u32>,
    pub set_size: usize,
    pub markers: usize,
    pub fold: f64,
    pub p: f64,
    pub adjusted_p: f64,
}

/// A transcription factor's binding site.
#[derive(Clone, Debug, PartialEq)]
pub struct Motif {
    pub id: String,
    pub name: String,
    /// For each position, how often A, C, G and T were seen.
    pub counts: Vec<[f64; 4]>,
}

/// PAGA's link between two groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub groups: [usize; 2],
    pub connectivity: f64,
    pub in_tree: bool,
}
