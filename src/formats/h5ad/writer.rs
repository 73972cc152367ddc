//! Writes an h5ad whose matrices arrive in blocks of rows.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hdf5_pure::{
    AttrValue, Dataset, DatasetBuilder, EnumTypeBuilder, File, FileAccessProperties, FileBuilder, FileLocking,
    GroupBuilder, MaxExtent, SyncPolicy,
};

use crate::core::{Csr, Labels, Variable};
use crate::formats::seal;
use crate::formats::tables::METADATA_KEY;

/// Says that the file had a seal, which HDF5 cuts off when it changes the file.
pub const SEALED_KEY: &str = "sliceweave-sealed";
const CHUNK_ENTRIES: u64 = 1 << 16;

pub enum Column {
    Text(Vec<String>),
    Categories(Labels),
    Numbers(Vec<f64>),
    Integers(Vec<i64>),
    Flags(Vec<bool>),
    /// Row by row, with its width.
    Matrix(Vec<f32>, usize),
    Positions(Vec<[f64; 2]>),
}

impl From<Variable> for Column {
    /// Whole numbers and booleans keep their type, unless a value is missing.
    fn from(variable: Variable) -> Self {
        let whole =
            |value: &Option<f64>| value.filter(|own| own.fract() == 0.0 && own.abs() < 1e15).map(|own| own as i64);
        match variable {
            Variable::Numbers(values) => (values.iter().map(whole).collect::<Option<_>>()).map_or_else(
                || Self::Numbers(values.iter().map(|own| own.unwrap_or(f64::NAN)).collect()),
                Self::Integers,
            ),
            Variable::Text(labels) => {
                let flag = |row| {
                    ["False", "True"].iter().position(|&own| Some(own) == labels.name_of(row)).map(|own| own == 1)
                };
                (0..labels.codes.len()).map(flag).collect::<Option<_>>().map_or(Self::Categories(labels), Self::Flags)
            }
        }
    }
}

pub type Named = Vec<(String, Column)>;

/// Everything but the matrices.
#[derive(Default)]
pub struct Annotations {
    pub obs_names: Vec<String>,
    pub var_names: Vec<String>,
    pub obs: Named,
    pub var: Named,
    pub obsm: Named,
    pub uns: Named,
    pub layers: Vec<&'static str>,
    /// No matrix has more. SciPy needs `indices` and `indptr` of one type, so beyond 2^31 both have 64 bits.
    pub most_entries: usize,
    /// What the file says about itself, as JSON.
    pub provenance: String,
}

pub struct H5adWriter {
    path: PathBuf,
    is_wide: bool,
    file: File,
    /// For `X` and then each layer: `data`, `indices` and `indptr`, and the entries so far.
    matrices: Vec<([Dataset; 3], usize)>,
}

impl H5adWriter {
    pub fn create(path: &Path, annotations: &Annotations) -> Result<Self> {
        let is_wide = i32::try_from(annotations.most_entries).is_err();
        let mut file = FileBuilder::new();
        encoding("anndata", "0.1.0").into_iter().for_each(|(name, value)| file.set_attr(name, value));
        file.set_attr(SEALED_KEY, AttrValue::VarLenString("a checksum follows the HDF5 data".to_owned()));
        file.set_attr(METADATA_KEY, AttrValue::VarLenString(annotations.provenance.clone()));
        let mut add = |name: &str, fill: &dyn Fn(&mut GroupBuilder)| {
            let mut group = file.create_group(name);
            fill(&mut group);
            file.add_group(group.finish());
        };
        let shape = [&annotations.obs_names, &annotations.var_names].map(|names| names.len() as i64);
        add("obs", &|group| fill_frame(group, &annotations.obs_names, &annotations.obs));
        add("var", &|group| fill_frame(group, &annotations.var_names, &annotations.var));
        add("obsm", &|group| fill(group, ("dict", "0.1.0"), &annotations.obsm));
        add("uns", &|group| fill(group, ("dict", "0.1.0"), &annotations.uns));
        add("X", &|group| start_matrix(group, shape, is_wide));
        add("layers", &|layers| {
            fill(layers, ("dict", "0.1.0"), &[]);
            annotations
                .layers
                .iter()
                .for_each(|name| add_inner(layers, name, |layer| start_matrix(layer, shape, is_wide)));
        });
        file.write(path)?;

        // Nobody else knows this file yet, and cluster file systems often refuse locks.
        let access =
            FileAccessProperties::new().with_locking(FileLocking::Disabled).with_sync_policy(SyncPolicy::OnClose);
        let file = File::open_rw_with_options(path, access)?;
        let groups = ["X".to_owned()].into_iter().chain(annotations.layers.iter().map(|name| format!("layers/{name}")));
        let matrix = |group: String| {
            let [data, indices, offsets] =
                ["data", "indices", "indptr"].map(|part| file.dataset(&format!("{group}/{part}")));
            Ok(([data?, indices?, offsets?], 0))
        };
        Ok(Self { path: path.to_owned(), is_wide, matrices: groups.map(matrix).collect::<Result<_>>()?, file })
    }

    /// `matrix` is 0 for `X`, and counts on through the layers.
    pub fn append(&mut self, matrix: usize, rows: &Csr<f32>) -> Result<()> {
        let ([data, indices, offsets], entries) = &mut self.matrices[matrix];
        let ends = || rows.offsets[1..].iter().map(|offset| *entries + offset);
        if !rows.values.is_empty() {
            data.append(&rows.values)?;
            match self.is_wide {
                true => indices.append(&rows.indices.iter().map(|&column| i64::from(column)).collect::<Vec<_>>())?,
                false => indices.append::<i32>(bytemuck::cast_slice(&rows.indices))?,
            }
        }
        match self.is_wide {
            _ if rows.rows() == 0 => {}
            true => offsets.append(&ends().map(|end| end as i64).collect::<Vec<_>>())?,
            false => offsets.append(
                &ends().map(i32::try_from).collect::<Result<Vec<_>, _>>().context("the matrix is too large")?,
            )?,
        }
        *entries += rows.values.len();
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.file.close()?;
        seal::append(&self.path, ["", ""])
    }
}

fn encoding(kind: &str, version: &str) -> [(&'static str, AttrValue); 2] {
    [("encoding-type", kind), ("encoding-version", version)]
        .map(|(name, value)| (name, AttrValue::VarLenString(value.to_owned())))
}

fn dataset<'a>(group: &'a mut GroupBuilder, name: &str, kind: &str) -> &'a mut DatasetBuilder {
    encoding(kind, "0.2.0")
        .into_iter()
        .fold(group.create_dataset(name), |dataset, (name, value)| dataset.set_attr(name, value))
}

fn add_inner(group: &mut GroupBuilder, name: &str, fill: impl FnOnce(&mut GroupBuilder)) {
    let mut inner = group.create_group(name);
    fill(&mut inner);
    group.add_group(inner.finish());
}

fn start_matrix(group: &mut GroupBuilder, shape: [i64; 2], is_wide: bool) {
    fill(group, ("csr_matrix", "0.1.0"), &[]);
    group.set_attr("shape", AttrValue::I64Array(shape.to_vec()));
    let growing = |dataset: &mut DatasetBuilder, chunk: u64| {
        _ = dataset.with_maxshape(&[MaxExtent::Unlimited]).with_chunks(&[chunk])
    };
    growing(group.create_dataset("data").with_f32_data(&[]), CHUNK_ENTRIES);
    for (name, length, chunk) in [("indices", 0, CHUNK_ENTRIES), ("indptr", 1, 1024)] {
        let dataset = group.create_dataset(name);
        growing(
            if is_wide { dataset.with_i64_data(&[0][..length]) } else { dataset.with_i32_data(&[0][..length]) },
            chunk,
        );
    }
}

fn add_strings(group: &mut GroupBuilder, name: &str, values: &[String]) {
    dataset(group, name, "string-array").with_vlen_strings(&values.iter().map(String::as_str).collect::<Vec<_>>());
}

fn fill(group: &mut GroupBuilder, (kind, version): (&str, &str), columns: &[(String, Column)]) {
    encoding(kind, version).into_iter().for_each(|(name, value)| group.set_attr(name, value));
    for (name, column) in columns {
        match column {
            Column::Text(values) => add_strings(group, name, values),
            Column::Categories(labels) => add_inner(group, name, |inner| {
                fill(inner, ("categorical", "0.2.0"), &[]);
                inner.set_attr("ordered", AttrValue::U8(0));
                add_strings(inner, "categories", &labels.names);
                let codes: Vec<i32> = labels.codes.iter().map(|code| code.map_or(-1, |code| code as i32)).collect();
                dataset(inner, "codes", "array").with_i32_data(&codes);
            }),
            Column::Numbers(values) => _ = dataset(group, name, "array").with_f64_data(values),
            Column::Integers(values) => _ = dataset(group, name, "array").with_i64_data(values),
            Column::Flags(values) => {
                // As h5py stores them.
                let kind = EnumTypeBuilder::u8_based().u8_value("FALSE", 0).u8_value("TRUE", 1).build();
                let kind = kind.expect("both values fit in a byte");
                dataset(group, name, "array").with_enum_u8_data(kind, bytemuck::cast_slice(values));
            }
            Column::Matrix(values, width) => {
                dataset(group, name, "array")
                    .with_f32_data(values)
                    .with_shape(&[(values.len() / width) as u64, *width as u64]);
            }
            Column::Positions(values) => {
                dataset(group, name, "array")
                    .with_f64_data(values.as_flattened())
                    .with_shape(&[values.len() as u64, 2]);
            }
        }
    }
}

fn fill_frame(frame: &mut GroupBuilder, index: &[String], columns: &[(String, Column)]) {
    fill(frame, ("dataframe", "0.2.0"), columns);
    frame.set_attr("_index", AttrValue::VarLenString("_index".to_owned()));
    frame
        .set_attr("column-order", AttrValue::VarLenStringArray(columns.iter().map(|(name, _)| name.clone()).collect()));
    add_strings(frame, "_index", index);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_and_offsets_have_one_type_at_any_size() {
        let (folder, mut rows) = (tempfile::tempdir().unwrap(), Csr::new(3));
        rows.push_row(&[0, 2], &[1.0, 2.0]);
        for (most_entries, kind) in [(4, hdf5_pure::DType::I32), (1 << 31, hdf5_pure::DType::I64)] {
            let names = |count: usize| (0..count).map(|number| number.to_string()).collect();
            let path = folder.path().join(most_entries.to_string());
            let annotations =
                Annotations { obs_names: names(2), var_names: names(3), most_entries, ..Annotations::default() };
            let mut writer = H5adWriter::create(&path, &annotations).unwrap();
            (0..2).for_each(|_| writer.append(0, &rows).unwrap());
            writer.finish().unwrap();
            let file = File::open(&path).unwrap();
            for (name, expected) in [("X/indices", &[0, 2, 0, 2][..]), ("X/indptr", &[0, 2, 4])] {
                let dataset = file.dataset(name).unwrap();
                assert_eq!((&dataset.dtype().unwrap(), &dataset.read_i64().unwrap()[..]), (&kind, expected));
            }
        }
    }
}
