//! Experiments: a grid of settings, run over many seeds, with statistics and plots.
//!
//! ```no_run
//! use shakedown::{Catalog, Scenario, Sweep};
//!
//! # let catalog = Catalog::new();
//! let scenario = Scenario::load("churn.toml", &catalog, &[])?;
//! let results = Sweep::new(scenario, 100)
//!     .vary("params.hosts", [5, 10])
//!     .vary("fault.churn.mtbf", ["10s", "30s", "90s"])
//!     .baseline("params.hosts", 5)
//!     .run(&catalog, "results")?;
//! for cell in &results.cells {
//!     println!("{cell}: {}", cell.metrics["host_downtime_s"].estimate);
//! }
//! # Ok::<(), shakedown::InputError>(())
//! ```
//!
//! Each run is appended to a journal, in the order of its number. Every other file is made from
//! the journal alone, so the files do not depend on threads, shards or restarts.

mod grid;
mod journal;
mod merge;
mod page;
mod plan;
mod publish;
mod results;
mod runner;
pub(crate) mod sheet;
mod statistics;
mod summary;
mod values;

use std::{fmt::Display, ops::ControlFlow, path::Path};

use shakedown_faults::InputError;

#[cfg(feature = "cli")]
pub(crate) use self::values::split_values;
use self::{grid::Axis, journal::Journal, publish::publish, runner::Runner};
pub use self::{
    merge::merge,
    results::{Cell, Results},
    statistics::{Estimate, Percentiles, Summary},
};
use crate::{
    Catalog, Interrupt, Scenario, Shard,
    batch::{Folder, all_cores, run_in_order},
};

/// An experiment, which [`run`](Self::run) carries out as `shakedown sweep` does.
#[derive(Clone, Debug)]
#[must_use = "a sweep does nothing until it is run"]
pub struct Sweep {
    scenario: Scenario,
    seeds: u64,
    axes: Vec<Axis>,
    baseline: Vec<(String, String)>,
    jobs: usize,
    shard: Shard,
    interrupt: Interrupt,
    /// What the report calls the command.
    pub(crate) program: String,
}

impl Sweep {
    /// Runs each cell with this many seeds, counting up from the scenario's.
    pub fn new(scenario: Scenario, seeds: u64) -> Self {
        Self {
            scenario,
            seeds,
            axes: Vec::new(),
            baseline: Vec::new(),
            jobs: all_cores(),
            shard: Shard::WHOLE,
            interrupt: Interrupt::default(),
            program: "shakedown".into(),
        }
    }

    /// Tries each of `values`, written as for `--set`, for any key of the scenario. The cells are
    /// all combinations of the varied keys' values.
    pub fn vary(mut self, key: &str, values: impl IntoIterator<Item: Display>) -> Self {
        let values = values.into_iter().map(|value| value.to_string().trim().to_owned());
        // One more than the limit is enough for a refusal.
        let values = values.take(grid::MAX_CELLS + 1).collect();
        self.axes.push(Axis { key: key.trim().to_owned(), values });
        self
    }

    /// Compares each cell with the one that has `value` for `key` and is otherwise the same. The
    /// default is the first value of the first varied key.
    pub fn baseline(mut self, key: &str, value: impl Display) -> Self {
        self.baseline.push((key.trim().to_owned(), value.to_string().trim().to_owned()));
        self
    }

    /// Does this many runs at once. The default is one for each core.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Does only one part of the runs, for [`merge`] to join.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Stops, ready to resume, once `interrupt` is raised.
    pub fn interrupted_by(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Does the runs that `folder` still lacks, and writes the tables and the report there.
    pub fn run(&self, catalog: &Catalog, folder: impl AsRef<Path>) -> Result<Results, InputError> {
        self.run_watched(catalog, folder, |_, _| {})
    }

    /// As [`run`](Self::run). `progress` gets the number of runs done and the number to do, at the
    /// start and after each run.
    pub fn run_watched(
        &self,
        catalog: &Catalog,
        folder: impl AsRef<Path>,
        mut progress: impl FnMut(u64, u64) + Send,
    ) -> Result<Results, InputError> {
        let Some(runner) = Runner::prepare(self, catalog)? else { return Ok(Results::default()) };
        let (plan, shard) = (&runner.plan, self.shard);
        let manifest = plan.manifest(shard);
        let mut folder = Folder::claim(folder.as_ref(), manifest.clone())?;
        let mut journal = Journal::open(&folder.path, plan, shard)?;
        let (resumed, total) = (journal.len(), shard.size(plan.runs()));
        runner.replay_some(&folder.path, shard, resumed)?;
        // The baseline may have changed, which makes no difference to the runs.
        folder.manifest = manifest;
        progress(resumed, total);
        run_in_order(
            resumed..total,
            self.jobs,
            &self.interrupt,
            |position| runner.run(shard.nth(position)),
            |position, row| {
                journal.append(&row)?;
                progress(position + 1, total);
                Ok(ControlFlow::Continue(()))
            },
        )?;
        if let Some(file) = self.scenario.changed_input(&plan.experiment.inputs) {
            journal.discard_new_rows()?;
            let why = "changed during the sweep, so the runs since its start are discarded";
            return Err(InputError::new(format!("{file} {why}")));
        }
        let runs = journal.close()?;
        let results = Results { runs, resumed, planned: total, ..Results::default() };
        if runs < total { Ok(results) } else { publish(&mut folder, plan, results) }
    }
}
