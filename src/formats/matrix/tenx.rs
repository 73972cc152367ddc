//! 10x Genomics' HDF5 matrices: one group `matrix`, or before Cell Ranger 3 a group per genome.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Stored;
use crate::core::{Feature, examples};
use crate::formats::hdf5::{Hdf5, counts};

/// The groups that hold a matrix.
pub fn genomes(file: &Hdf5) -> Result<Vec<String>> {
    let holds_matrix =
        |group: &String| ["barcodes", "indptr"].iter().all(|part| file.has_array(&format!("{group}/{part}")));
    Ok(file.members("")?.into_iter().filter(holds_matrix).collect())
}

pub fn read(path: &Path, genome: Option<&str>) -> Result<Stored> {
    let file = Hdf5::open(path)?;
    let genomes = genomes(&file)?;
    let group = match (genomes.as_slice(), genomes.iter().find(|name| Some(name.as_str()) == genome)) {
        ([group], _) | (_, Some(group)) => group,
        _ => bail!(
            "it holds several genomes ({}); name one with --layer, or `import-slice: {{layer: NAME}}`",
            examples(&genomes)
        ),
    };
    let strings = |names: &[&str]| {
        let path = names.iter().map(|name| format!("{group}/{name}")).find(|path| file.has_array(path));
        path.map(|path| file.array(&path)?.strings()).transpose()
    };
    let (barcodes, ids) = (strings(&["barcodes"])?.unwrap_or_default(), strings(&["features/id", "genes"])?);
    let ids = ids.context("it does not name its features")?;
    let names = strings(&["features/name", "gene_names"])?.unwrap_or_else(|| ids.clone());
    let kinds = strings(&["features/feature_type"])?.unwrap_or_else(|| vec![String::new(); ids.len()]);
    let (shape, declared) = ([barcodes.len(), ids.len()], file.array(&format!("{group}/shape"))?.numbers()?);
    ensure!(
        declared == [shape[1] as f64, shape[0] as f64] && names.len() == ids.len() && kinds.len() == ids.len(),
        "its shape is {declared:?}, but it names {} features and {} barcodes",
        shape[1],
        shape[0]
    );
    let counts = counts::compressed(&file, group, shape, 0..shape[0])?.into_canonical();
    let features = ids.into_iter().zip(names).map(|(id, name)| Feature::gene(id, name));
    Ok(Stored::new(barcodes, features.zip(kinds).collect(), counts))
}
