//! Whether something that exists may be replaced: only if a stage wrote it, and nobody has changed it since.

use std::collections::BTreeSet;
use std::ffi::OsString;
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
/// macOS puts this in every folder that its user looks at.
const FINDER_FILE: &str = ".DS_Store";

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
    users_part(path).is_none()
}

/// The file itself if it is the user's, or the first such file in a folder.
pub fn users_part(path: &Path) -> Option<PathBuf> {
    let judge = || match fs::metadata(path) {
        Ok(found) if found.is_dir() => users_part_of_folder(path),
        Ok(found) if !found.is_file() || (found.len() > 0 && !is_our_file(path)?) => Ok(Some(path.to_owned())),
        _ => Ok(None),
    };
    guarded(judge).unwrap_or(Some(path.to_owned()))
}

fn users_part_of_folder(folder: &Path) -> Result<Option<PathBuf>> {
    let own = own_files(folder);
    let is_ours = |name: &OsString| match name {
        _ if [SNAKEMAKE_TIMESTAMP, FINDER_FILE, checksums::LIST].iter().any(|known| name == known) => true,
        _ if TABLES.iter().any(|table| name == table) => is_replaceable(&folder.join(name)),
        _ => checksums::is_unedited(&folder.join(name)).unwrap_or(own.contains(&name.into())),
    };
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<Result<BTreeSet<_>>>()?;
    Ok(names.iter().find(|name| !is_ours(name)).map(|name| folder.join(name)))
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
