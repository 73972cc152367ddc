//! What `train` and `apply-model` both read.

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
