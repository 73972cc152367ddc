//! A folder of files in other tools' formats, named after the user's groups.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::checksums;
use super::ownership::{MANIFEST, MANIFEST_HEADER};

/// Names that are safe in a shell and in LDSC's lists, and that differ in more than letter case.
pub fn file_stems<'a>(groups: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    /// Of up to four bytes each, which leaves room for a suffix within a file system's 255.
    const MOST_LETTERS: usize = 50;
    let mut stems: Vec<String> = Vec::new();
    for group in groups {
        let letters = group.chars().take(MOST_LETTERS);
        let mut stem: String = letters.map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect();
        while stems.iter().any(|earlier| earlier.to_lowercase() == stem.to_lowercase()) {
            stem = format!("{stem}_{}", stems.len());
        }
        stems.push(stem);
    }
    stems
}

/// Text as a cell of a tab-separated table, which R and pandas read back.
pub fn cell(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    if text.contains('"') { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

/// One group's files.
pub struct GroupFiles<'a> {
    folder: &'a Path,
    stem: &'a str,
    group: &'a str,
    /// For the manifest.
    lines: String,
}

impl<'a> GroupFiles<'a> {
    pub fn new(folder: &'a Path, stem: &'a str, group: &'a str) -> Self {
        Self { folder, stem, group, lines: String::new() }
    }

    pub fn add(&mut self, suffix: &str, content: &str, rows: usize, bytes: &[u8]) -> Result<()> {
        let name = format!("{}.{suffix}", self.stem);
        self.lines += &format!("{name}\t{}\t{content}\t{rows}\n", cell(self.group));
        Ok(fs::write(self.folder.join(name), bytes)?)
    }
}

/// Lists the files, and marks them as ours.
pub fn finish(folder: &Path, groups: &[GroupFiles<'_>]) -> Result<()> {
    let lines: String = groups.iter().map(|files| files.lines.as_str()).collect();
    fs::write(folder.join(MANIFEST), format!("{MANIFEST_HEADER}\n{lines}"))?;
    checksums::list_all(folder)
}
