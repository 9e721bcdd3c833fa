//! What a sweep found.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use serde::{Serialize, Serializer};

use super::Summary;

/// What a sweep or a merge found. It serialises as what their `--json` prints.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// Whether every run is done. After an interrupt it is false, and only the counts of runs are set.
    pub finished: bool,
    /// How many runs the folder holds.
    pub runs: u64,
    /// How many of those it held already.
    pub resumed: u64,
    /// How many runs the sweep, or its shard, has.
    pub planned: u64,
    /// How many runs failed.
    pub failed: u64,
    /// How many ended with the verdict `unknown`.
    pub unknown: u64,
    /// The scripted faults that had to act and never did in some cell, so that the cell did not test
    /// what it states. Its runs count as failed. A shard leaves this to the merge.
    pub idle_faults: Vec<String>,
    /// The notes of every cell, each after the cell's settings.
    pub notes: Vec<String>,
    /// The cells, with the last varied key changing fastest.
    pub cells: Vec<Cell>,
    /// The tables and the report.
    pub files: Vec<PathBuf>,
}

/// One combination of the varied keys' values, over all seeds.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Cell {
    /// Each varied key, and its value here.
    #[serde(serialize_with = "as_map")]
    pub settings: Vec<(String, String)>,
    /// How many runs it has.
    pub runs: u64,
    /// How many of them failed.
    pub failed: u64,
    /// How many of them have the verdict `unknown`.
    pub unknown: u64,
    /// The scripted faults that had to act and never did in this cell.
    pub idle_faults: Vec<String>,
    /// The runs' notes and the properties that they did not evaluate, each with its count of runs.
    pub notes: Vec<String>,
    /// Each metric that any of its runs has.
    pub metrics: BTreeMap<String, Summary>,
}

impl Cell {
    /// Returns `lines`, each after this cell's settings if it has any.
    pub(super) fn label_lines(&self, lines: &[String]) -> Vec<String> {
        let label = if self.settings.is_empty() { String::new() } else { format!("{self}: ") };
        lines.iter().map(|line| format!("{label}{line}")).collect()
    }
}

impl Results {
    /// Returns a line for each idle fault of each cell.
    pub(crate) fn describe_idle_faults(&self) -> impl Iterator<Item = String> {
        let faults = self.cells.iter().flat_map(|cell| cell.label_lines(&cell.idle_faults));
        faults.map(|fault| format!("{fault} acted in no run"))
    }

    /// The first cell with these values for these keys.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[track_caller]
    pub fn cell(&self, settings: &[(&str, &str)]) -> &Cell {
        let matches = |cell: &&Cell| {
            let has = |wanted: &(&str, &str)| {
                cell.settings.iter().any(|(key, value)| (key.as_str(), value.as_str()) == *wanted)
            };
            settings.iter().all(has)
        };
        let Some(cell) = self.cells.iter().find(matches) else {
            panic!("no cell has {settings:?}")
        };
        cell
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings: Vec<_> =
            self.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        f.pad(&settings.join(", "))
    }
}

fn as_map<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
