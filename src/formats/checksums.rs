//! For files whose format has no room for a seal: a hidden list, in their folder, of what we wrote there.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::fingerprint::of_value;
use super::pending::write_if_changed;

pub const LIST: &str = ".checksums";

fn line(name: &str, content: &[u8]) -> String {
    format!("{}\t{name}\n", of_value(&content))
}

/// Whether the file is as we wrote it. Nothing if its folder has no list.
pub fn is_unedited(path: &Path) -> Option<bool> {
    let list = fs::read_to_string(path.with_file_name(LIST)).ok()?;
    let name = path.file_name()?.to_string_lossy();
    Some(fs::read(path).is_ok_and(|content| list.contains(&line(&name, &content))))
}

/// Lists all that is in a new folder.
pub fn list_all(folder: &Path) -> Result<()> {
    let lines = fs::read_dir(folder)?.map(|entry| {
        let entry = entry?;
        Ok(line(&entry.file_name().to_string_lossy(), &fs::read(entry.path())?))
    });
    let mut lines = lines.collect::<Result<Vec<_>>>()?;
    lines.sort();
    Ok(fs::write(folder.join(LIST), lines.concat())?)
}

/// Writes small files, and lists them. Until all are written the old lines stay, in case the program is killed.
pub fn write(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    let list = folder.join(LIST);
    let lines: String = files.iter().map(|(name, content)| line(name, content)).collect();
    let earlier = fs::read_to_string(&list).unwrap_or_default();
    if earlier != lines {
        write_if_changed(&list, (earlier + &lines).as_bytes())?;
    }
    files.iter().try_for_each(|(name, content)| write_if_changed(&folder.join(name), content))?;
    write_if_changed(&list, lines.as_bytes())
}
