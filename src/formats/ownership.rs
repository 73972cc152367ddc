//! Whether something that exists is an output of ours, which a stage may replace.

use std::fs;
use std::path::{Path, PathBuf};

use super::hdf5::Hdf5;
use super::signature::Signature;
use super::tables::slice::TABLES;
use super::tables::weights::Arrays;
use super::tables::{METADATA_KEY, Table};
use super::{guarded, report, text};

/// In a folder of other tools' formats: a header, then a line for each file that we wrote, its name first.
pub const MANIFEST: &str = "files.tsv";
pub const MANIFEST_HEADER: &str = "file\tgroup\tcontent\trows";

/// The files that make up one of our folders.
pub fn own_files(folder: &Path) -> Vec<PathBuf> {
    let manifest = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    let listed = manifest
        .strip_prefix(MANIFEST_HEADER)
        .map(|lines| lines.lines().filter_map(|line| line.split_once('\t')).map(|(name, _)| name).chain([MANIFEST]));
    TABLES.into_iter().chain(listed.into_iter().flatten()).map(PathBuf::from).collect()
}

/// Whether replacing this folder would lose nothing that a stage did not write.
pub fn is_our_folder(folder: &Path) -> bool {
    let own = own_files(folder);
    let is_ours = |entry: fs::DirEntry| {
        own.iter().any(|name| *name == entry.file_name()) || entry.file_name() == ".snakemake_timestamp"
    };
    fs::read_dir(folder).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_ours)))
}

/// Whether a stage wrote this file. One that another program has saved again is the user's.
pub fn is_our_file(path: &Path) -> bool {
    let judge = || {
        Ok(match Signature::of(path)? {
            Signature::Hdf5 => Hdf5::open(path)?.attributes("")?.contains_key(METADATA_KEY),
            signature if signature.is_table() => !matches!(Table::provenance_of(path), Ok(None)),
            Signature::Safetensors => !Arrays::are_foreign(path)?,
            _ => text::first_lines(path)?.iter().take(8).any(|line| line.contains(report::MARK)),
        })
    };
    guarded(judge).unwrap_or(false)
}
