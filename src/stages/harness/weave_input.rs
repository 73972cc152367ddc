//! What `train` and `apply-model` both read and report.

use std::path::Path;

use anyhow::Result;

use crate::core::{Graph, Spots};
use crate::formats::tables::{Kind, per_spot};
use crate::methods::weave::Input;

pub fn read_weave_input(components: &Path, graph: Option<&Path>) -> Result<(Spots, Input)> {
    let (depths, (spots, components)) =
        (per_spot::read_depths(components), per_spot::read_embedding(components, &[Kind::Pca])?);
    let graph =
        graph.map_or_else(|| Ok(Graph::regular(spots.len(), Vec::new())), |path| per_spot::read_graph(path, &spots))?;
    Ok((spots, Input { components, depths: depths?, graph }))
}

pub fn warn_of_plain_slices(spots: &Spots, plain: &[usize]) {
    for &slice in plain {
        tracing::warn!(
            "{}: it shows no pattern, as if all of one domain; its batch effect cannot be told from that, and is kept",
            spots.samples[slice]
        );
    }
}
