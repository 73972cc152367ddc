//! Whether something that exists may be replaced: only if a stage wrote it, and nobody has changed it since.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::h5ad::SEALED_KEY;
use super::hdf5::Hdf5;
use super::signature::Signature;
use super::tables::folder::TABLES;
use super::tables::weights::Arrays;
use super::tables::{METADATA_KEY, storage};
use super::{checksums, guarded, report, seal, text};

/// In a folder of other tools' formats: a header, then a line for each file that we wrote, its name first.
pub const MANIFEST: &str = "files.tsv";
pub const MANIFEST_HEADER: &str = "file\tgroup\tcontent\trows";
/// Snakemake puts this in every folder that a rule makes.
pub const SNAKEMAKE_TIMESTAMP: &str = ".snakemake_timestamp";

/// The files that make up one of our folders.
pub fn own_files(folder: &Path) -> Vec<PathBuf> {
    let manifest = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    let listed = manifest
        .strip_prefix(MANIFEST_HEADER)
        .map(|lines| lines.lines().filter_map(|line| line.split_once('\t')).map(|(name, _)| name).chain([MANIFEST]));
    TABLES.into_iter().chain(listed.into_iter().flatten()).map(PathBuf::from).collect()
}

/// Whether writing here would lose nothing of the user's.
pub fn is_replaceable(path: &Path) -> bool {
    let judge = || match fs::metadata(path) {
        Err(_) => Ok(true),
        Ok(found) if found.is_dir() => is_our_folder(path),
        Ok(found) => Ok(found.is_file() && (found.len() == 0 || is_our_file(path)?)),
    };
    guarded(judge).unwrap_or(false)
}

fn is_our_folder(folder: &Path) -> Result<bool> {
    let own = own_files(folder);
    let is_ours = |entry: fs::DirEntry| match entry.file_name() {
        name if name == SNAKEMAKE_TIMESTAMP || name == checksums::LIST => true,
        name if TABLES.iter().any(|table| name == *table) => is_replaceable(&entry.path()),
        name => checksums::is_unedited(&entry.path()).unwrap_or(own.contains(&name.into())),
    };
    Ok(fs::read_dir(folder)?.all(|entry| entry.is_ok_and(is_ours)))
}

fn is_our_file(path: &Path) -> Result<bool> {
    let is_marked = match Signature::of(path)? {
        // No program edits a table in place. One with a wrong seal, or cut short, is damaged: a rerun mends that.
        signature if signature.is_table() => {
            return Ok(seal::is_there(path)? || guarded(|| storage::read_schema(path)).is_err());
        }
        Signature::Safetensors => return Arrays::are_ours_or_cut_short(path),
        Signature::Hdf5 => {
            let attributes = Hdf5::open(path)?.attributes("")?;
            attributes.contains_key(METADATA_KEY) && attributes.contains_key(SEALED_KEY) == seal::is_there(path)?
        }
        _ => text::first_lines(path)?.iter().take(8).any(|line| line.contains(report::MARK)),
    };
    Ok(is_marked && seal::check(path).is_ok())
}
