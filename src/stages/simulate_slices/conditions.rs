//! The simulator's settings for a study with conditions, and what it writes about one.

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;

use crate::core::Feature;
use crate::methods::simulation::{DIFFERING_DOMAIN, PlantedDifference, SimulatedDesign};
use crate::stages::harness::WrongCall;
use crate::stages::values::{count, non_negative, positive};

pub const TRUTH: &str = "differences.csv";

/// Only those that were given are recorded, so that a study without conditions says nothing of them.
#[derive(Args, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Planting {
    /// Simulate a study with this many conditions, in place of --slices and the batch effects
    #[arg(long, value_name = "N", value_parser = count::<2, 20>)]
    #[serde(skip_serializing_if = "Option::is_none")]
    conditions: Option<usize>,
    /// Subjects in each condition [default: 3]
    #[arg(long, value_name = "N", value_parser = count::<1, 100>, requires = "conditions")]
    #[serde(skip_serializing_if = "Option::is_none")]
    subjects: Option<usize>,
    /// Sections of each subject [default: 1]
    #[arg(long, value_name = "N", value_parser = count::<1, 100>, requires = "conditions")]
    #[serde(skip_serializing_if = "Option::is_none")]
    sections: Option<usize>,
    /// The spread between subjects, in natural logarithms [default: 0.15]
    #[arg(long, value_name = "SPREAD", value_parser = non_negative, requires = "conditions")]
    #[serde(skip_serializing_if = "Option::is_none")]
    subject_effect: Option<f64>,
    /// The features that differ in one domain, for each condition [default: 5% of all]
    #[arg(long, value_name = "N", requires = "conditions")]
    #[serde(skip_serializing_if = "Option::is_none")]
    differences: Option<usize>,
    /// How many times they differ [default: 2]
    #[arg(long, value_name = "TIMES", value_parser = positive, requires = "conditions")]
    #[serde(skip_serializing_if = "Option::is_none")]
    fold_change: Option<f64>,
    /// How many times larger another domain is than in the control [default: 1.5]
    #[arg(long, value_name = "TIMES", value_parser = positive, requires = "conditions")]
    #[serde(skip_serializing_if = "Option::is_none")]
    growth: Option<f64>,
}

impl Planting {
    /// With the number of features that differ in each condition.
    pub fn design(&self, features: usize, seed: u64) -> Result<Option<(SimulatedDesign, usize)>> {
        let Some(conditions) = self.conditions else { return Ok(None) };
        let design = SimulatedDesign {
            conditions,
            subjects: self.subjects.unwrap_or(3),
            sections: self.sections.unwrap_or(1),
            subject_effect: self.subject_effect.unwrap_or(0.15),
            fold_change: self.fold_change.unwrap_or(2.0),
            growth: self.growth.unwrap_or(1.5),
            seed,
        };
        let (most, wrong) = (features / 2 / (conditions - 1), |message: &str| WrongCall(message.to_owned()));
        let differences = self.differences.unwrap_or(most.min(features / 20));
        ensure!(differences <= most, wrong(&format!("these features have room for at most {most} --differences")));
        ensure!(
            design.fold_change >= 1.0,
            wrong("give a --fold-change of 1 or more; half of the features go down by it")
        );
        ensure!(design.subject_effect <= 3.0, wrong("give a --subject-effect of at most 3"));
        Ok(Some((design, differences)))
    }
}

fn condition_name(condition: usize) -> String {
    match condition {
        0 => "control".to_owned(),
        1 => "treated".to_owned(),
        _ => format!("treated{condition}"),
    }
}

/// A slice's further cells in the sheet.
pub fn cells(design: &SimulatedDesign, slice: usize) -> String {
    format!(",{},subject{}", condition_name(design.condition_of(slice)), design.subject_of(slice))
}

pub fn truth(design: &SimulatedDesign, planted: &[PlantedDifference], features: &[Feature]) -> String {
    let line = |own: &PlantedDifference| {
        let change = design.fold_change.log2() * if own.is_up { 1.0 } else { -1.0 };
        format!("domain{DIFFERING_DOMAIN},{},{},{change}\n", features[own.feature].name, condition_name(own.condition))
    };
    format!("domain,feature,condition,log2_fold_change\n{}", planted.iter().map(line).collect::<String>())
}
