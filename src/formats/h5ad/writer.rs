//! Writes an h5ad whose matrix arrives in blocks of rows.

use std::path::Path;

use anyhow::Result;
use hdf5_pure::{
    AttrValue, Dataset, DatasetBuilder, File, FileAccessProperties, FileBuilder, FileLocking, GroupBuilder, MaxExtent,
    SyncPolicy,
};

use crate::core::{Csr, Position};

const CHUNK_ENTRIES: u64 = 1 << 16;

/// Everything but the counts.
pub struct Annotations<'a> {
    pub barcodes: &'a [String],
    pub features: &'a [String],
    /// Columns of `obs`, each with its name.
    pub columns: &'a [(&'a str, Vec<String>)],
    pub positions: &'a [Position],
}

pub struct H5adWriter {
    file: File,
    /// `data`, `indices` and `indptr`
    matrix: [Dataset; 3],
    entries: usize,
}

impl H5adWriter {
    pub fn create(path: &Path, annotations: &Annotations<'_>) -> Result<Self> {
        let mut file = FileBuilder::new();
        for (name, value) in encoding("anndata", "0.1.0") {
            file.set_attr(name, value);
        }
        let mut add = |name: &str, (kind, version): (&str, &str), fill: &dyn Fn(&mut GroupBuilder)| {
            let mut group = file.create_group(name);
            encoding(kind, version).into_iter().for_each(|(name, value)| group.set_attr(name, value));
            fill(&mut group);
            file.add_group(group.finish());
        };
        add("obs", ("dataframe", "0.2.0"), &|group| fill_frame(group, annotations.barcodes, annotations.columns));
        add("var", ("dataframe", "0.2.0"), &|group| fill_frame(group, annotations.features, &[]));
        add("obsm", ("dict", "0.1.0"), &|group| {
            let spatial = encoded(group.create_dataset("spatial"), "array");
            spatial
                .with_f64_data(annotations.positions.as_flattened())
                .with_shape(&[annotations.positions.len() as u64, 2]);
        });
        add("X", ("csr_matrix", "0.1.0"), &|group| {
            group.set_attr(
                "shape",
                AttrValue::I64Array(vec![annotations.barcodes.len() as i64, annotations.features.len() as i64]),
            );
            growing(group.create_dataset("data").with_f32_data(&[]));
            growing(group.create_dataset("indices").with_i32_data(&[]));
            growing(group.create_dataset("indptr").with_i64_data(&[0])).with_chunks(&[1024]);
        });
        file.write(path)?;

        // Nobody else knows this file yet, and cluster file systems often refuse locks.
        let access =
            FileAccessProperties::new().with_locking(FileLocking::Disabled).with_sync_policy(SyncPolicy::OnClose);
        let file = File::open_rw_with_options(path, access)?;
        Ok(Self {
            matrix: [file.dataset("X/data")?, file.dataset("X/indices")?, file.dataset("X/indptr")?],
            file,
            entries: 0,
        })
    }

    pub fn append(&mut self, rows: &Csr<u32>) -> Result<()> {
        let [data, indices, offsets] = &mut self.matrix;
        data.append(&rows.values.iter().map(|&count| count as f32).collect::<Vec<_>>())?;
        indices.append::<i32>(bytemuck::cast_slice(&rows.indices))?;
        offsets.append(&rows.offsets[1..].iter().map(|offset| (self.entries + offset) as i64).collect::<Vec<_>>())?;
        self.entries += rows.values.len();
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.file.close()?)
    }
}

fn encoding(kind: &str, version: &str) -> [(&'static str, AttrValue); 2] {
    [("encoding-type", kind), ("encoding-version", version)]
        .map(|(name, value)| (name, AttrValue::VarLenString(value.to_owned())))
}

fn encoded<'a>(dataset: &'a mut DatasetBuilder, kind: &str) -> &'a mut DatasetBuilder {
    encoding(kind, "0.2.0").into_iter().fold(dataset, |dataset, (name, value)| dataset.set_attr(name, value))
}

fn growing(dataset: &mut DatasetBuilder) -> &mut DatasetBuilder {
    dataset.with_maxshape(&[MaxExtent::Unlimited]).with_chunks(&[CHUNK_ENTRIES])
}

fn fill_frame(frame: &mut GroupBuilder, index: &[String], columns: &[(&str, Vec<String>)]) {
    frame.set_attr("_index", AttrValue::VarLenString("_index".to_owned()));
    frame.set_attr(
        "column-order",
        AttrValue::VarLenStringArray(columns.iter().map(|(name, _)| (*name).to_owned()).collect()),
    );
    for (name, values) in
        [("_index", index)].into_iter().chain(columns.iter().map(|(name, values)| (*name, values.as_slice())))
    {
        encoded(frame.create_dataset(name), "string-array")
            .with_vlen_strings(&values.iter().map(String::as_str).collect::<Vec<_>>());
    }
}
