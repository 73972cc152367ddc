//! The user's own columns, which travel with the spots.

use super::{Labels, made_unique};

#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    Text(Labels),
    Numbers(Vec<Option<f64>>),
}

impl Variable {
    pub fn of_texts<S: AsRef<str>>(cells: &[Option<S>]) -> Self {
        Self::Text(Labels::from_names(cells))
    }

    /// The values of these rows, where there is a row. Categories that none of them has are dropped.
    pub fn select(&self, rows: impl IntoIterator<Item = Option<usize>>) -> Self {
        let rows = rows.into_iter();
        match self {
            Self::Text(labels) => Self::of_texts(&rows.map(|row| labels.name_of(row?)).collect::<Vec<_>>()),
            Self::Numbers(values) => Self::Numbers(rows.map(|row| values[row?]).collect()),
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Text(labels) => labels.codes.len(),
            Self::Numbers(values) => values.len(),
        }
    }

    pub fn text(&self, row: usize) -> Option<String> {
        match self {
            Self::Text(labels) => labels.name_of(row).map(str::to_owned),
            Self::Numbers(values) => values[row].map(|value| value.to_string()),
        }
    }

    pub fn is_alike(&self, row: usize, other: usize) -> bool {
        match self {
            Self::Text(labels) => labels.codes[row] == labels.codes[other],
            Self::Numbers(values) => values[row] == values[other],
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = Option<String>> {
        (0..self.rows()).map(|row| self.text(row))
    }

    /// One column of `rows` from parts, each with the rows that it fills. It is text if any part is.
    pub fn joined(parts: &[(&[usize], Self)], rows: usize) -> Self {
        fn fill<T: Clone>(
            parts: &[(&[usize], Variable)],
            rows: usize,
            value: impl Fn(&Variable, usize) -> Option<T>,
        ) -> Vec<Option<T>> {
            let mut values = vec![None; rows];
            for (filled, part) in parts {
                filled.iter().enumerate().for_each(|(own, &row)| values[row] = value(part, own));
            }
            values
        }
        let number = |part: &Self, row: usize| if let Self::Numbers(values) = part { values[row] } else { None };
        match parts.iter().any(|(_, part)| matches!(part, Self::Text(_))) {
            true => Self::of_texts(&fill(parts, rows, Self::text)),
            false => Self::Numbers(fill(parts, rows, number)),
        }
    }
}

/// The user's columns, named so that they can stand beside `ours`. One that has the name of ours gets the suffix
/// `_input` or, if it also has its values, is left out.
pub fn beside(ours: &[(String, Variable)], mut users: Vec<(String, Variable)>) -> Vec<(String, Variable)> {
    let namesake = |name: &String| ours.iter().find(|own| own.0 == *name).map(|own| &own.1);
    users.retain(|(name, values)| namesake(name).is_none_or(|own| !own.texts().eq(values.texts())));
    // A renamed column does not take the name of another of the user's.
    let mut order: Vec<usize> = (0..users.len()).collect();
    order.sort_by_key(|&column| namesake(&users[column].0).is_some());
    let wanted = order.iter().map(|&column| &users[column].0);
    let wanted = wanted.map(|name| if namesake(name).is_some() { format!("{name}_input") } else { name.clone() });
    let names = made_unique(ours.iter().map(|own| own.0.clone()).chain(wanted).collect());
    order.into_iter().zip(names.into_iter().skip(ours.len())).for_each(|(column, name)| users[column].0 = name);
    users
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_column_is_overwritten_or_lost() {
        let column = |(name, value): (&str, f64)| (name.to_owned(), Variable::Numbers(vec![Some(value)]));
        let ours = [("domain", 1.0), ("label", 2.0)].map(column);
        let users = [("domain", 3.0), ("label", 2.0), ("domain_input", 4.0), ("age", 5.0)].map(column);
        assert_eq!(
            beside(&ours, users.into()),
            [("domain_input-1", 3.0), ("domain_input", 4.0), ("age", 5.0)].map(column)
        );
    }
}
