//! Finds a slice's files in a folder from 10x Genomics, Vizgen, NanoString, AtlasXomics, STARsolo or GEO.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{in_file, positions};
use crate::core::examples;

const DEEPEST: usize = 4;
const DEFAULT_BIN_MICRONS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Matrix,
    Positions,
    Fragments,
}

/// The vendors' names for their files, without extensions, best first; and a column that such a file must have.
const NAMES: &[(Role, &str, &[&str], Option<&str>)] = &[
    (Role::Matrix, "filtered_feature_bc_matrix", &["h5"], None),
    (Role::Matrix, "raw_feature_bc_matrix", &["h5"], None),
    (Role::Matrix, "filtered_peak_bc_matrix", &["h5"], None),
    (Role::Matrix, "raw_peak_bc_matrix", &["h5"], None),
    (Role::Matrix, "filtered_gene_bc_matrices_h5", &["h5"], None),
    (Role::Matrix, "raw_gene_bc_matrices_h5", &["h5"], None),
    (Role::Matrix, "filtered_feature_cell_matrix", &["h5"], None),
    (Role::Matrix, "raw_feature_cell_matrix", &["h5"], None),
    (Role::Matrix, "cell_feature_matrix", &["h5"], None),
    (Role::Matrix, "matrix", &["mtx"], None),
    (Role::Matrix, "cell_by_gene", &["csv"], None),
    (Role::Matrix, "exprmat_file", &["csv"], None),
    (Role::Positions, "tissue_positions", &["csv", "parquet"], None),
    (Role::Positions, "aggr_tissue_positions", &["csv"], None),
    (Role::Positions, "tissue_positions_list", &["csv"], None),
    (Role::Positions, "aggr_tissue_positions_list", &["csv"], None),
    (Role::Positions, "cell_segmentations", &["geojson"], None),
    (Role::Positions, "cells", &["parquet", "csv"], Some("xcentroid")),
    (Role::Positions, "cell_metadata", &["csv"], Some("centerx")),
    (Role::Positions, "metadata_file", &["csv"], Some("centerxglobalpx")),
    (Role::Fragments, "fragments", &["tsv", "bed"], None),
    (Role::Fragments, "atac_fragments", &["tsv"], None),
];
/// The folders in which they keep them, besides those that are named as a matrix is.
const FOLDERS: &[&str] =
    &["outs", "spatial", "count", "binned_outputs", "segmented_outputs", "solo.out", "gene", "filtered", "raw"];

/// How far a file is from being the one that the vendor means. The fields weigh in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// An h5ad or a GEM, whose name says nothing.
    is_unnamed: bool,
    /// Something follows the vendor's name, as in `tissue_positions_old.csv`.
    is_look_alike: bool,
    is_raw: bool,
    /// On the way to it, such as `backup`.
    other_folders: usize,
    /// Something stands before the vendor's name, as on GEO.
    is_prefixed: bool,
    name: usize,
    extension: usize,
    is_unpacked: bool,
}

struct Candidate {
    role: Role,
    rank: Rank,
    needed_column: Option<&'static str>,
}

impl Candidate {
    /// What a file is by its path within the folder.
    fn of(path: &Path) -> Option<Self> {
        let whole = path.to_str()?.to_lowercase();
        let (folders, file) = whole.rsplit_once('/').unwrap_or(("", &whole));
        let folders: Vec<&str> = folders.split_terminator('/').collect();
        let name = file.trim_end_matches(".gz").trim_end_matches(".bgz");
        let (stem, extension) = name.rsplit_once('.')?;
        // Motifs, probes, splice junctions and spliced reads are counted in files of the same names.
        if whole.contains("_tf_bc_")
            || whole.contains("probe_bc_")
            || folders.contains(&"sj")
            || folders.contains(&"velocyto")
        {
            return None;
        }
        let is_vendors = |folder: &str| {
            let names_matrix = NAMES.iter().any(|(role, own, ..)| *role == Role::Matrix && folder.ends_with(own));
            FOLDERS.contains(&folder) || names_matrix || folder.starts_with("square_")
        };
        let plain = Rank {
            is_unnamed: false,
            is_look_alike: true,
            is_raw: whole.contains("raw_") || folders.contains(&"raw"),
            other_folders: folders.iter().filter(|folder| !is_vendors(folder)).count(),
            is_prefixed: true,
            name: NAMES.len(),
            extension: 0,
            is_unpacked: name == file,
        };
        let named = NAMES.iter().enumerate().filter_map(|(name, &(role, own, extensions, needed_column))| {
            let extension = extensions.iter().position(|own| *own == extension)?;
            let rank = Rank { is_look_alike: !stem.ends_with(own), is_prefixed: stem != own, name, extension, ..plain };
            let is_close = if role == Role::Fragments { stem.ends_with(own) } else { stem.contains(own) };
            is_close.then_some(Self { role, rank, needed_column })
        });
        let matrix = |rank| Some(Self { role: Role::Matrix, rank, needed_column: None });
        named.min_by_key(|own| own.rank).or_else(|| match extension {
            "h5" if stem.contains("_bc_matri") => matrix(plain),
            "mtx" => matrix(plain),
            "h5ad" | "gem" => matrix(Rank { is_unnamed: true, is_raw: false, other_folders: 0, ..plain }),
            _ => None,
        })
    }
}

impl Role {
    fn description(self) -> &'static str {
        match self {
            Self::Matrix => {
                "matrix (such as matrix.mtx, *_matrix.h5, cell_by_gene.csv, *_exprMat_file.csv, *.h5ad or *.gem)"
            }
            Self::Positions => "table of positions (such as tissue_positions.csv)",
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
            } else if Candidate::of(&path).is_some() {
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
        let ranked = |path: PathBuf| {
            let own = Candidate::of(&path).filter(|own| own.role == role)?;
            // A name such as `cells.csv` may as well be the user's own.
            let fits = own.needed_column.is_none_or(|column| positions::has_column(&folder.join(&path), &[column]));
            fits.then_some((own.rank, path))
        };
        let files = files(folder)?;
        let mut sizes: Vec<u32> = files.iter().filter_map(|path| bin_microns(path)).collect();
        let mut found: Vec<(Rank, PathBuf)> = files.into_iter().filter_map(ranked).collect();
        sizes.dedup();
        if !sizes.is_empty() {
            let wanted = bin_size.unwrap_or(if sizes.len() == 1 { sizes[0] } else { DEFAULT_BIN_MICRONS });
            ensure!(
                sizes.contains(&wanted),
                "it has bins of {sizes:?} microns, not {wanted}; choose one with --bin-size"
            );
            found.retain(|(_, path)| bin_microns(path) == Some(wanted));
        }
        found.sort();
        // Two samples' files differ before the vendor's name, or in their folders. Their formats do not decide between them.
        let owner = |path: &Path| {
            let path = path.to_string_lossy().to_lowercase();
            let names = NAMES.iter().map(|own| own.1).chain(FOLDERS.iter().copied());
            path[..names.filter_map(|name| path.find(name)).min().unwrap_or(path.len())].to_owned()
        };
        if let Some((best, first)) = found.first().cloned() {
            let standing =
                |rank: &Rank| (rank.is_unnamed, rank.is_look_alike, rank.is_raw, rank.other_folders, rank.is_prefixed);
            found.retain(|(rank, path)| {
                *rank == best || (standing(rank) == standing(&best) && owner(path) != owner(&first))
            });
        }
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
