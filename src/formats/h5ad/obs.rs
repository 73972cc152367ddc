//! The user's own columns of `obs`, with their types.

use anyhow::{Result, ensure};

use super::H5ad;
use crate::core::{Labels, Variable};

impl H5ad {
    /// The columns' names in the data frame's order. Only this list has those with a slash whole.
    pub fn ordered_spot_columns(&self) -> Result<Vec<String>> {
        let attributes = self.0.attributes("obs")?;
        match attributes.get("column-order").and_then(|order| order.as_strings()) {
            Some(order) => Ok(order.iter().map(ToString::to_string).collect()),
            None => self.spot_columns(),
        }
    }

    /// Categories and booleans are text, whatever they look like.
    pub fn spot_variable(&self, name: &str, spots: usize) -> Result<Variable> {
        let holds_numbers = |path: &str| self.0.array(path).is_ok_and(|own| !own.holds_text() && !own.holds_booleans());
        let (plain, nullable) = (format!("obs/{name}"), format!("obs/{name}/values"));
        if holds_numbers(&plain) && !self.0.has_array(&format!("obs/{}/{name}", super::columns::OLD_CATEGORIES)) {
            let values = self.0.array(&plain)?.numbers()?;
            ensure!(values.len() == spots, "the column {name:?} of `obs` does not have one value per spot");
            return Ok(Variable::Numbers(values.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect()));
        }
        let cells = self.spot_column(name, spots)?;
        Ok(match holds_numbers(&nullable) {
            true => Variable::Numbers(cells.iter().map(|cell| cell.as_ref()?.parse().ok()).collect()),
            false => Variable::Text(Labels::from_names(&cells)),
        })
    }
}
