//! The user's settings that can have no effect in a run. Those that depend on a file's content are the stages' to find.

use std::collections::BTreeMap;

use anyhow::Result;
use tracing::warn;

use super::step::{Run, Step};
use crate::stages::harness::{Config, Definition};
use crate::stages::values::Method;

/// Why a setting does nothing in a stage that the run has.
fn reason(run: &Run<'_>, stage: &Definition, key: &str) -> Option<String> {
    let lacks = |column: &str, lack: &str| (!run.has_column(column)).then(|| lack.to_owned());
    let unless = |methods: &[Method]| {
        (!methods.contains(&run.method)).then(|| format!("the method is {:?}", run.method).to_lowercase())
    };
    match (stage.name, key) {
        ("import-slice", "layer" | "modality" | "rows" | "bin-size" | "one-based-names") if !run.has_column("rna") => {
            lacks("matrix", "no slice has a matrix")
        }
        ("import-slice", "rna-layer") => lacks("rna", "no slice has paired RNA"),
        ("import-slice", "tile-size" | "most-tiles") if !run.has_column("matrix") => {
            lacks("tiled", "no slice is counted in tiles")
        }
        ("fragment-count", "matrix-holds") => run
            .samples
            .iter()
            .all(|own| own.fragments.is_some())
            .then(|| "every slice is counted from fragments".to_owned()),
        ("tfidf-pca", "min-features") => unless(&[Method::Spatialign]),
        ("train", "reach") => unless(&[Method::Weave]),
        ("train", "device" | "hidden" | "latent" | "spots-per-step") => unless(&[Method::Instinct, Method::Spatialign]),
        ("train", _) => match stage.heading_of(key)?.as_str() {
            "Settings of INSTINCT" => unless(&[Method::Instinct]),
            "Settings of spatiAlign" => unless(&[Method::Spatialign]),
            _ => None,
        },
        _ => None,
    }
}

/// A setting at the top level is idle only if it is so in every stage that has it.
pub fn warn_of_idle_settings(run: &Run<'_>, config: &Config, stages: &[Definition], steps: &[&Step]) -> Result<()> {
    let mut reasons = BTreeMap::<String, Vec<Option<String>>>::new();
    for stage in stages {
        let is_run = steps.iter().any(|step| step.stage.name == stage.name);
        for (key, is_in_section) in config.chosen(stage)? {
            let reason = if is_run { reason(run, stage, &key) } else { Some(format!("the run has no {}", stage.name)) };
            let name = if is_in_section { format!("`{key}` of {}", stage.name) } else { format!("`{key}`") };
            reasons.entry(name).or_default().push(reason);
        }
    }
    for (name, reasons) in reasons {
        if let Some(reasons) = reasons.into_iter().collect::<Option<Vec<String>>>() {
            warn!("the setting {name} has no effect, since {}", reasons.join(" and "));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::Design;

    #[test]
    fn the_rules_name_settings_and_headings_that_exist() {
        let design = Design::default();
        let run = Run { method: Method::Weave, samples: &[], design: &design, options: &Default::default() };
        let idle = |name: &str| {
            let stage = super::super::stages().into_iter().find(|stage| stage.name == name).unwrap();
            stage.setting_names().into_iter().filter(|key| reason(&run, &stage, key).is_some()).collect::<Vec<_>>()
        };
        let of_import =
            ["layer", "rna-layer", "modality", "rows", "bin-size", "one-based-names", "tile-size", "most-tiles"];
        assert_eq!(idle("import-slice"), of_import);
        assert_eq!([idle("fragment-count"), idle("tfidf-pca")], [["matrix-holds"], ["min-features"]]);
        for key in ["device", "hidden", "latent", "spots-per-step", "stage2-steps", "epochs"] {
            assert!(idle("train").contains(&key.to_owned()), "{key}");
        }
    }
}
