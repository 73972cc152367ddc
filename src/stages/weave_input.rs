//! What `train` and `apply-model` both read and report.

use std::path::Path;

use anyhow::Result;
use tracing::warn;

use crate::core::{Graph, Spots};
use crate::formats::tables::{Kind, per_spot};
use crate::methods::weave::{Input, Kinship};

pub fn read_weave_input(components: &Path, graph: Option<&Path>) -> Result<(Spots, Input)> {
    let (depths, (spots, components)) =
        (per_spot::read_depths(components), per_spot::read_embedding(components, &[Kind::Pca])?);
    let graph =
        graph.map_or_else(|| Ok(Graph::regular(spots.len(), Vec::new())), |path| per_spot::read_graph(path, &spots))?;
    Ok((spots, Input { components, depths: depths?, graph }))
}

pub fn warn_of_kinships(spots: &Spots, kinships: &[Kinship], others: &str) {
    for (sample, kinship) in spots.samples.iter().zip(kinships) {
        match kinship {
            Kinship::Related => {}
            Kinship::Unchecked => warn!(
                "{sample}: it shows no pattern that {others} have, as if it were all of one domain or other tissue; \
                 it is put with the tissue that it is most like, so check its positions and its markers"
            ),
            Kinship::Unrelated => warn!(
                "{sample}: it shares no pattern with {others}, as if it were another tissue, so it is not aligned with them"
            ),
        }
    }
}
