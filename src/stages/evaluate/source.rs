//! `[NAME=]FILE[:KEY]`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::stages::harness::WrongCall;
use crate::stages::values::split_name;

#[derive(Clone)]
pub struct Source {
    name: Option<String>,
    pub path: PathBuf,
    pub key: Option<String>,
}

impl Source {
    pub fn parse(text: &str) -> Result<Self, String> {
        fn split_key(text: &str) -> (&str, Option<&str>) {
            text.rsplit_once(':')
                .filter(|_| !Path::new(text).exists())
                .map_or((text, None), |(file, key)| (file, Some(key)))
        }
        let (name, rest) = split_name(text, |rest| Path::new(split_key(rest).0).exists());
        let (path, key) = split_key(rest);
        Ok(Self { name: name.map(str::to_owned), path: path.into(), key: key.map(str::to_owned) })
    }

    fn short_name(&self) -> String {
        let stem = || self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.name.clone().or(self.key.clone()).unwrap_or_else(stem)
    }
}

/// Each embedding's given name, or else its key or file's stem, after its folder's name if that tells it from another.
pub fn names(sources: &[Source]) -> Result<Vec<String>> {
    let name = |source: &Source| {
        let is_shared = source.name.is_none()
            && sources.iter().filter(|other| other.short_name() == source.short_name()).count() > 1;
        let place =
            if source.key.is_some() { source.path.file_stem() } else { source.path.parent().and_then(Path::file_name) };
        place
            .filter(|_| is_shared)
            .map_or(source.short_name(), |place| format!("{}/{}", place.display(), source.short_name()))
    };
    let names: Vec<String> = sources.iter().map(name).collect();
    if let Some(repeated) =
        names.iter().enumerate().find_map(|(number, name)| names[..number].contains(name).then_some(name))
    {
        bail!(WrongCall(format!(
            "two embeddings are called {repeated:?}; name them, as in --input first=FILE second=FILE"
        )));
    }
    Ok(names)
}
