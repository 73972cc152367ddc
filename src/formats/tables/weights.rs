//! A model's weights, as a safetensors file with the same metadata as the tables.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use super::provenance::METADATA_KEY;
use super::{Kind, Outputs};

pub struct Array {
    pub name: String,
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

pub fn write(outputs: &mut Outputs, target: &Path, arrays: &[Array]) -> Result<()> {
    let views = arrays.iter().map(|array| {
        Ok((&array.name, TensorView::new(Dtype::F32, array.shape.clone(), bytemuck::cast_slice(&array.values))?))
    });
    let metadata =
        HashMap::from([(METADATA_KEY.to_owned(), serde_json::to_string(&outputs.provenance(Kind::Weights))?)]);
    let bytes = safetensors::serialize(views.collect::<Result<Vec<_>>>()?, Some(metadata))?;
    outputs.create(target, |path| Ok(fs::write(path, bytes)?))
}
