//! Named arrays in a safetensors file, with the same metadata as the tables and a checksum.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ndarray::Array2;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::provenance::METADATA_KEY;
use super::{Kind, Outputs, Provenance};

const CHECKSUM: &str = "checksum";

#[derive(Default)]
pub struct Arrays(BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>);

impl Arrays {
    pub fn add(&mut self, name: &str, shape: &[usize], values: &[f32]) {
        self.0.insert(name.to_owned(), (Dtype::F32, shape.to_vec(), bytemuck::cast_slice(values).to_vec()));
    }

    pub fn add_matrix(&mut self, name: &str, matrix: &Array2<f32>) {
        self.add(name, matrix.shape(), &matrix.iter().copied().collect::<Vec<_>>());
    }

    /// What is not a matrix is stored as the bytes of its JSON.
    pub fn add_json(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        let bytes = serde_json::to_vec(value)?;
        self.0.insert(name.to_owned(), (Dtype::U8, vec![bytes.len()], bytes));
        Ok(())
    }

    pub fn matrix(&self, name: &str) -> Result<Array2<f32>> {
        let Some((Dtype::F32, [rows @ (1..), columns @ (1..)], bytes)) =
            self.0.get(name).map(|(kind, shape, bytes)| (kind, &shape[..], bytes))
        else {
            bail!("it has no matrix `{name}`");
        };
        Ok(Array2::from_shape_vec(
            (*rows, *columns),
            bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
        )?)
    }

    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        Ok(serde_json::from_slice(&self.0.get(name).with_context(|| format!("it has no `{name}`"))?.2)?)
    }

    pub fn write(&self, outputs: &mut Outputs, target: &Path, kind: Kind) -> Result<()> {
        let views =
            self.0.iter().map(|(name, (kind, shape, bytes))| Ok((name, TensorView::new(*kind, shape.clone(), bytes)?)));
        // One key, since the order of several would change from run to run.
        let mut metadata = serde_json::to_value(outputs.provenance(kind))?;
        metadata[CHECKSUM] = self.checksum().into();
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), metadata.to_string())]);
        let bytes = safetensors::serialize(views.collect::<Result<Vec<_>>>()?, Some(metadata))?;
        outputs.create(target, |path| Ok(fs::write(path, bytes)?))
    }

    pub fn read(path: &Path, kinds: &[Kind]) -> Result<Self> {
        let (bytes, wanted) = (fs::read(path)?, kinds[0]);
        let unfit = || format!("this is not a whole {wanted} file of sliceweave");
        let (_, header) = SafeTensors::read_metadata(&bytes).with_context(unfit)?;
        let metadata = header.metadata().as_ref().and_then(|all| all.get(METADATA_KEY)).with_context(unfit)?;
        let provenance = Provenance::parse(metadata)?;
        let kind = provenance.kind;
        ensure!(kinds.contains(&kind), "this is a {kind} file; give a {wanted} file");
        let own = |(name, view): (String, TensorView<'_>)| {
            (name, (view.dtype(), view.shape().to_vec(), view.data().to_vec()))
        };
        let arrays = Self(SafeTensors::deserialize(&bytes)?.tensors().into_iter().map(own).collect());
        let stored = &serde_json::from_str::<serde_json::Value>(metadata)?[CHECKSUM];
        ensure!(*stored == arrays.checksum(), "it is damaged: its checksum does not match; copy or make it again");
        if provenance.format_version == 1 { arrays.upgraded(&provenance) } else { Ok(arrays) }
    }

    /// weave's arrays of format 1, in today's form.
    fn upgraded(mut self, provenance: &Provenance) -> Result<Self> {
        let Ok(reach) = self.json::<u32>("reach") else { return Ok(self) };
        // The embedding had a third of one pass of smoothing, and then two passes fewer than the reach.
        self.add_json("reach", &(f64::from(reach.min(1)) / 3.0 + f64::from(reach.saturating_sub(2))))?;
        // All that followed depth was removed, as it is along an axis without variance.
        self.add_matrix("axis_variances", &Array2::zeros((1, self.matrix("axes")?.ncols())));
        self.add_matrix("gains", &Array2::ones((1, self.matrix("axes")?.ncols())));
        self.add_json("spatial_prior", &provenance.spatial_prior().filter(|_| reach > 0))?;
        Ok(self)
    }

    /// Whether the file is as a stage wrote it, or too damaged to be of use to anyone.
    pub fn are_ours_or_cut_short(path: &Path) -> Result<bool> {
        let is_cut_short = SafeTensors::read_metadata(&fs::read(path)?).is_err();
        Ok(is_cut_short || Self::read(path, &[Kind::Model, Kind::Weights, Kind::Projection]).is_ok())
    }

    /// What the file says about itself.
    pub fn provenance_of(path: &Path) -> Option<Provenance> {
        let (_, header) = SafeTensors::read_metadata(&fs::read(path).ok()?).ok()?;
        Provenance::parse(header.metadata().as_ref()?.get(METADATA_KEY)?).ok()
    }

    fn checksum(&self) -> String {
        let mut hash = Xxh3::new();
        for (name, (_, shape, bytes)) in &self.0 {
            [name.as_bytes(), format!("{shape:?}").as_bytes(), bytes].iter().for_each(|part| hash.update(part));
        }
        format!("{:016x}", hash.digest())
    }
}
