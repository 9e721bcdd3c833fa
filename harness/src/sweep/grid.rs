//! The varied keys, and the cells that their values make.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use shakedown_faults::InputError;
use toml::Value;

use crate::scenario::parse_value;

pub(super) const MAX_CELLS: usize = 10_000;

/// A key and its values, as they were written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Axis {
    pub key: String,
    pub values: Vec<String>,
}

impl Axis {
    /// The value at `index`, as tables show it.
    pub fn label(&self, index: usize) -> String {
        unquoted(&self.values[index])
    }

    pub fn labels(&self) -> Vec<String> {
        self.values.iter().map(|value| unquoted(value)).collect()
    }

    /// The values as plots show them: without TOML's punctuation, unless that makes two alike.
    pub fn captions(&self) -> Vec<String> {
        let caption = |text: &String| match parse_value(text) {
            Ok(value @ (Value::Table(_) | Value::Array(_))) => in_words(&value),
            _ => unquoted(text),
        };
        let captions: Vec<String> = self.values.iter().map(caption).collect();
        let distinct: BTreeSet<_> = captions.iter().filter(|caption| !caption.is_empty()).collect();
        if distinct.len() == captions.len() { captions } else { self.labels() }
    }

    /// The key's column. `seed` is taken by each run's own.
    pub fn heading(&self) -> &str {
        if self.key == "seed" { "first_seed" } else { &self.key }
    }

    fn check(&self) -> Result<(), InputError> {
        let refuse = |why: &str| Err(InputError::new(format!("--vary {}: {why}", self.key)));
        if self.key.is_empty() || self.key.contains('=') {
            return refuse("write KEY=A,B,C");
        }
        if self.values.is_empty() || self.values.iter().any(String::is_empty) {
            return refuse("a value is empty");
        }
        let mut seen = BTreeSet::new();
        match self.labels().into_iter().find(|label| !seen.insert(label.clone())) {
            Some(label) => refuse(&format!("`{label}` is given twice")),
            None => Ok(()),
        }
    }
}

fn unquoted(value: &str) -> String {
    match parse_value(value) {
        Ok(Value::String(text)) => text,
        _ => value.to_owned(),
    }
}

fn in_words(value: &Value) -> String {
    let parts: Vec<String> = match value {
        Value::String(text) => return text.clone(),
        Value::Array(items) => items.iter().map(in_words).collect(),
        Value::Table(table) => {
            table.iter().map(|(key, value)| format!("{key} {}", in_words(value))).collect()
        }
        _ => return value.to_string(),
    };
    parts.join(", ")
}

/// Cells are numbered as nested loops meet them, with the first key outermost.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Grid {
    pub axes: Vec<Axis>,
}

/// The values that make a cell a baseline, each as the numbers of its key and of itself.
pub(super) type Baseline = Vec<(usize, usize)>;

impl Grid {
    pub fn new(axes: Vec<Axis>) -> Result<Self, InputError> {
        let sizes = axes.iter().map(|axis| axis.values.len());
        if sizes.fold(1, usize::saturating_mul) > MAX_CELLS {
            return Err(InputError::new("the grid is over the limit of 10,000 cells"));
        }
        for (index, axis) in axes.iter().enumerate() {
            axis.check()?;
            // Setting a table would undo an earlier setting inside it.
            let covers = |earlier: &&Axis| {
                format!("{}.", earlier.key).starts_with(&format!("{}.", axis.key))
            };
            if let Some(earlier) = axes[..index].iter().find(covers) {
                return Err(InputError::new(format!("`{}` is varied twice", earlier.key)));
            }
        }
        Ok(Self { axes })
    }

    pub fn cells(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    /// The number of each key's value in `cell`.
    pub fn place(&self, mut cell: usize) -> Vec<usize> {
        let mut place = vec![0; self.axes.len()];
        for (index, axis) in place.iter_mut().zip(&self.axes).rev() {
            (*index, cell) = (cell % axis.values.len(), cell / axis.values.len());
        }
        place
    }

    pub fn cell_at(&self, place: &[usize]) -> usize {
        self.axes.iter().zip(place).fold(0, |cell, (axis, index)| cell * axis.values.len() + index)
    }

    /// Each key's value in `cell`, as tables show it.
    pub fn labels(&self, cell: usize) -> Vec<String> {
        self.axes.iter().zip(self.place(cell)).map(|(axis, index)| axis.label(index)).collect()
    }

    /// Each `KEY=VALUE` that makes `cell`.
    pub fn settings(&self, cell: usize) -> Vec<String> {
        self.settings_of(self.place(cell).into_iter().enumerate())
    }

    /// A `KEY=VALUE` for each number of a key and of its value.
    pub fn settings_of(&self, choices: impl IntoIterator<Item = (usize, usize)>) -> Vec<String> {
        let setting = |(axis, index): (usize, usize)| {
            format!("{}={}", self.axes[axis].key, self.axes[axis].values[index])
        };
        choices.into_iter().map(setting).collect()
    }

    pub fn baseline(&self, settings: &[(String, String)]) -> Result<Baseline, InputError> {
        if settings.is_empty() {
            let first = self.axes.iter().position(|axis| axis.values.len() > 1);
            return Ok(first.map(|axis| (axis, 0)).into_iter().collect());
        }
        let mut baseline = Baseline::new();
        for (key, value) in settings {
            let at = |error: InputError| error.at(format!("--baseline {key}={value}"));
            let keys = self.axes.iter().map(|axis| &axis.key);
            let axis = keys.clone().position(|varied| varied == key);
            let axis = axis.ok_or_else(|| at(InputError::unknown("varied key", key, keys)))?;
            let (labels, wanted) = (self.axes[axis].labels(), unquoted(value));
            let index = labels.iter().position(|label| *label == wanted);
            let index = index.ok_or_else(|| at(InputError::unknown("value", value, &labels)))?;
            if baseline.iter().any(|(earlier, _)| *earlier == axis) {
                return Err(at(InputError::new("a key has one baseline")));
            }
            baseline.push((axis, index));
        }
        Ok(baseline)
    }

    /// The cell that `cell` is compared with.
    pub fn baseline_of(&self, cell: usize, baseline: &Baseline) -> Option<usize> {
        let mut place = self.place(cell);
        baseline.iter().for_each(|&(axis, index)| place[axis] = index);
        (!baseline.is_empty()).then(|| self.cell_at(&place))
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;

    #[test]
    fn captions_have_no_toml_unless_it_tells_values_apart() {
        let captions = |values: [&str; 2]| {
            Axis { key: "key".into(), values: values.map(String::from).into() }.captions()
        };
        assert_eq!(captions(["{a=1, b='x'}", "['p', 'q']"]), ["a 1, b x", "p, q"]);
        assert_eq!(captions(["['p']", "p"]), ["['p']", "p"]);
        assert_eq!(captions(["{}", "0.50"]), ["{}", "0.50"]);
    }
}
