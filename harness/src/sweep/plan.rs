//! All that is known of a sweep before it runs, which is all that a merge needs besides the rows.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};
use shakedown_faults::InputError;

use super::{
    grid::{Baseline, Grid},
    values::one_value,
};
use crate::{
    Shard,
    batch::{Manifest, Work},
    output::quote,
    scenario::Inputs,
};

pub(super) struct Plan {
    pub experiment: Experiment,
    pub notes: Notes,
}

/// What decides the rows.
#[derive(Serialize, Deserialize)]
pub(super) struct Experiment {
    /// As it was understood, so that a comment or a new layout makes no difference.
    pub scenario: serde_json::Value,
    pub seeds: u64,
    #[serde(rename = "vary")]
    pub grid: Grid,
    pub inputs: Inputs,
    /// Those of every cell, in the order of a row's values.
    pub metrics: Vec<String>,
}

/// What decides only how the rows are shown.
#[derive(Serialize, Deserialize)]
pub(super) struct Notes {
    pub program: String,
    pub scenario_name: String,
    pub scenario_text: String,
    pub settings: Vec<String>,
    pub baseline: Baseline,
    /// The scripted faults that must act, in words, by their numbers.
    pub required_faults: BTreeMap<usize, String>,
    /// By cell, the faults that differ from `required_faults`, as those of another profile do.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub cell_faults: BTreeMap<usize, BTreeMap<usize, String>>,
}

impl Plan {
    pub fn manifest(&self, shard: Shard) -> Manifest {
        let mut manifest = Manifest::new(Work::Sweep, &self.experiment, shard);
        manifest.notes = serde_json::to_value(&self.notes).expect("notes serialise");
        manifest
    }

    pub fn read(folder: &Path, manifest: &Manifest) -> Result<Self, InputError> {
        let read = || {
            let experiment = Experiment::deserialize(&manifest.experiment).ok()?;
            let notes = Notes::deserialize(&manifest.notes).ok()?;
            let grid = Grid::new(experiment.grid.axes.clone()).ok()?;
            let exists = |&(axis, index): &(usize, usize)| {
                grid.axes.get(axis).is_some_and(|axis| index < axis.values.len())
            };
            let is_sound =
                notes.baseline.iter().all(exists) && check_size(&grid, experiment.seeds).is_ok();
            is_sound.then_some(Self { experiment, notes })
        };
        read().ok_or_else(|| {
            InputError::new(format!("{} is damaged", folder.join(Manifest::FILE).display()))
        })
    }

    pub fn grid(&self) -> &Grid {
        &self.experiment.grid
    }

    /// Runs are numbered cell by cell, so a shard has an even share of every cell.
    pub fn runs(&self) -> u64 {
        self.grid().cells() as u64 * self.experiment.seeds
    }

    /// A run's cell, and which of the cell's seeds it has.
    pub fn locate(&self, run: u64) -> (usize, u64) {
        ((run / self.experiment.seeds) as usize, run % self.experiment.seeds)
    }

    /// The baseline in words.
    pub fn baseline(&self) -> String {
        self.grid().settings_of(self.notes.baseline.iter().copied()).join(", ")
    }

    /// The command that repeats the whole experiment.
    pub fn command(&self) -> String {
        let Notes { program, scenario_name, settings, baseline, .. } = &self.notes;
        let option = |name: &str, value: &str| format!(" --{name} {}", quote(value));
        let mut command = format!("{} sweep {}", quote(program), quote(scenario_name));
        command.extend(settings.iter().map(|setting| option("set", setting)));
        command += &option("seeds", &self.experiment.seeds.to_string());
        for axis in &self.grid().axes {
            let values: Vec<String> = axis.values.iter().map(|value| one_value(value)).collect();
            command += &option("vary", &format!("{}={}", axis.key, values.join(",")));
        }
        let baseline = self.grid().settings_of(baseline.iter().copied());
        command.extend(baseline.iter().map(|setting| option("baseline", setting)));
        command + " --out results"
    }
}

pub(super) fn check_size(grid: &Grid, seeds: u64) -> Result<(), InputError> {
    const MAX_RUNS: u64 = 10_000_000;
    match seeds.saturating_mul(grid.cells() as u64) {
        0 => Err(InputError::new("--seeds: a sweep needs at least 1")),
        1..=MAX_RUNS => Ok(()),
        runs => Err(InputError::new(format!("{runs} runs are over the limit of 10,000,000"))),
    }
}
