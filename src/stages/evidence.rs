//! What a stage does when an input seems to belong to something else.

use anyhow::{Result, ensure};
use clap::{ArgAction, Args};
use serde::Serialize;
use tracing::warn;

use super::values::switch;
use crate::methods::evidence::Strength;

#[derive(Args, Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Trust {
    /// Go on with a warning where the data show that an input is wrong, such as a file of another genome
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set, value_parser = switch)]
    trust_inputs: bool,
}

impl Trust {
    /// For conclusive evidence. `finding` gives the cause and the remedy.
    pub fn refuse(self, finding: String) -> Result<()> {
        ensure!(self.trust_inputs, "{finding}. If the input is right as it is, give --trust-inputs true");
        warn!("{finding}");
        Ok(())
    }

    /// Evidence that only suggests a fault is a warning.
    pub fn act_on(self, strength: Strength, finding: String) -> Result<()> {
        Self { trust_inputs: self.trust_inputs || strength == Strength::Suggestive }.refuse(finding)
    }
}
