//! Finds a slice's files in a folder from Space Ranger, Cell Ranger, AtlasXomics or GEO.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::in_file;
use crate::core::examples;

const DEEPEST: usize = 4;
const DEFAULT_BIN_MICRONS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Matrix,
    Positions,
    Fragments,
}

impl Role {
    /// What a file is by its path within the folder, and its rank among others of that role: lowest first.
    fn of(path: &Path) -> Option<(Self, u8)> {
        let (whole, name) = (path.to_str()?.to_lowercase(), path.file_name()?.to_str()?.to_lowercase());
        let name = name.trim_end_matches(".gz").trim_end_matches(".bgz");
        let raw = 2 * u8::from(whole.contains("raw_"));
        match name.rsplit_once('.')? {
            _ if ["_tf_bc_", "probe_bc_", "segmented_outputs"].iter().any(|other| whole.contains(other)) => None,
            (stem, "h5") if stem.contains("_bc_matri") => Some((Self::Matrix, raw)),
            (_, "mtx") => Some((Self::Matrix, raw + 1)),
            (_, "h5ad" | "gem") => Some((Self::Matrix, 4)),
            (stem, "csv" | "parquet") if stem.contains("tissue_positions") => {
                Some((Self::Positions, u8::from(stem.ends_with("_list"))))
            }
            (stem, "tsv" | "bed") if stem.ends_with("fragments") => Some((Self::Fragments, 0)),
            _ => None,
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Matrix => "matrix (matrix.mtx, *_bc_matrix.h5, *.h5ad or *.gem)",
            Self::Positions => "tissue_positions file",
            Self::Fragments => "fragments.tsv.gz",
        }
    }
}

/// The files of a folder that have a role, as sorted paths from the folder.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut unread) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(inner) = unread.pop() {
        for entry in fs::read_dir(folder.join(&inner))
            .with_context(|| format!("cannot read {}", folder.join(&inner).display()))?
        {
            let name = entry?.file_name();
            let (path, is_hidden) = (inner.join(&name), name.as_encoded_bytes().starts_with(b"."));
            // The vendors' pipelines keep their working files in folders named SC_..., or SPATIAL_..._CS.
            if is_hidden || name.as_encoded_bytes().ends_with(b"_CS") {
            } else if folder.join(&path).is_dir() {
                unread.extend((path.components().count() <= DEEPEST).then_some(path));
            } else if Role::of(&path).is_some() {
                found.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}

/// The size of Visium HD's bins, from a folder such as `square_008um`.
fn bin_microns(path: &Path) -> Option<u32> {
    path.iter().find_map(|part| part.to_str()?.strip_prefix("square_")?.strip_suffix("um")?.parse().ok())
}

/// The folder's best file for a role, if it has any.
pub fn find(folder: &Path, role: Role, bin_size: Option<u32>) -> Result<Option<PathBuf>> {
    in_file(folder, || {
        let mut found: Vec<(u8, PathBuf)> = files(folder)?
            .into_iter()
            .filter_map(|path| Some((Role::of(&path).filter(|own| own.0 == role)?.1, path)))
            .collect();
        let mut sizes: Vec<u32> = found.iter().filter_map(|(_, path)| bin_microns(path)).collect();
        sizes.dedup();
        if !sizes.is_empty() {
            let wanted = bin_size.unwrap_or(if sizes.len() == 1 { sizes[0] } else { DEFAULT_BIN_MICRONS });
            ensure!(
                sizes.contains(&wanted),
                "it has bins of {sizes:?} microns, not {wanted}; choose one with --bin-size"
            );
            found.retain(|(_, path)| bin_microns(path) == Some(wanted));
        }
        let best = found.iter().map(|(rank, _)| *rank).min();
        found.retain(|(rank, _)| Some(*rank) == best);
        match found.as_slice() {
            [] => Ok(None),
            [(_, path)] => Ok(Some(folder.join(path))),
            _ => bail!(
                "it has more than one {}: {}; give this slice's own folder or file",
                role.description(),
                examples(found.iter().map(|(_, path)| path.to_string_lossy()))
            ),
        }
    })
}

/// The file itself, or the one that a folder has for the role.
pub fn resolve(path: &Path, role: Role, bin_size: Option<u32>) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    find(path, role, bin_size)?.with_context(|| format!("{}: the folder has no {}", path.display(), role.description()))
}
