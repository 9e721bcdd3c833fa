//! Finding failures unaided: many runs under random faults, and each failure shrunk.
//!
//! ```
//! use shakedown::{Fault, Search};
//!
//! Search::new().seeds(20).check(|sim| {
//!     sim.hosts(["a", "b", "c"], |_node| { /* start your actors */ });
//!     sim.tolerates(Fault::crash("*").count(1));
//!     sim.invariant("two-up", |view| ["a", "b", "c"].iter().filter(|&&host| view.is_up(host)).count() >= 2);
//! });
//! ```

mod driver;
mod findings;
mod in_test;
mod ledger;
mod merge;
mod observer;
mod patience;
mod progress;
mod shrinker;
mod store;
mod subject;
mod tally;
mod trials;

use std::{path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};
use shakedown_faults::InputError;

pub(crate) use self::findings::near;
use self::subject::Subject;
pub use self::{
    findings::{Failure, Findings},
    merge::merge,
    progress::Progress,
    tally::Tally,
};
use crate::{Catalog, Engine, Interrupt, Scenario, Shard, Sim, batch::all_cores};

const DEFAULT_SEEDS: u64 = 1000;

/// Searches, in a `#[test]`, the simulation that `set_up` builds. See [`Search::check`].
#[track_caller]
pub fn search(set_up: impl Fn(&mut Sim) + Sync) -> Findings {
    Search::new().check(set_up)
}

/// How a search draws faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Varies the kinds and rates from run to run, and aims at the system's messages and events.
    #[default]
    Guided,
    /// Draws each fault evenly, as `[chaos]` does in a single run. It is the baseline.
    Uniform,
}

/// A search's settings. With a budget of seeds, its results depend on neither jobs nor shards.
#[derive(Clone, Debug)]
#[must_use = "a search does nothing until it is run"]
pub struct Search {
    seeds: Option<u64>,
    time: Option<Duration>,
    first_seed: Option<u64>,
    strategy: Strategy,
    engine: Option<Engine>,
    jobs: usize,
    shard: Option<Shard>,
    out: Option<PathBuf>,
    stops_at_failure: bool,
    shrinks: bool,
    interrupt: Interrupt,
}

impl Default for Search {
    fn default() -> Self {
        Self::new()
    }
}

impl Search {
    /// A guided search of 1,000 seeds on all cores.
    pub fn new() -> Self {
        Self {
            seeds: None,
            time: None,
            first_seed: None,
            strategy: Strategy::default(),
            engine: None,
            jobs: all_cores(),
            shard: None,
            out: None,
            stops_at_failure: false,
            shrinks: true,
            interrupt: Interrupt::default(),
        }
    }

    /// Sets the budget to this many runs.
    pub fn seeds(self, seeds: u64) -> Self {
        Self { seeds: Some(seeds), time: None, ..self }
    }

    /// Sets the budget to this much real time. A run that is far longer than the others is given
    /// up when the time is over. Shrinking has a budget of its own, and may go on after that.
    #[track_caller]
    pub fn time(self, time: impl Into<crate::Span>) -> Self {
        Self { time: Some(time.into().duration()), seeds: None, ..self }
    }

    /// Counts up from this seed, and not from the scenario's or from 0.
    pub fn first_seed(self, seed: u64) -> Self {
        Self { first_seed: Some(seed), ..self }
    }

    /// Chooses how faults are drawn.
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Chooses the engine. The default is the fastest that can run the hosts.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine: Some(engine), ..self }
    }

    /// Uses this many threads.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Does only this part of the search, and makes [`out`](Self::out) a folder that can be merged.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard: Some(shard), ..self }
    }

    /// Saves failures in this folder, and first tries those that it already has.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// Ends the search at the lowest seed that fails.
    pub fn stop_at_failure(self) -> Self {
        Self { stops_at_failure: true, ..self }
    }

    /// Leaves failures as they were found.
    pub fn without_shrinking(self) -> Self {
        Self { shrinks: false, ..self }
    }

    /// Stops when `interrupt` is raised, with what has been found so far.
    pub fn interrupted_by(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Searches a scenario. It keeps the scripted faults and ignores `[expect]`.
    pub fn run(&self, scenario: &Scenario, catalog: &Catalog) -> Result<Findings, InputError> {
        self.run_watched(scenario, catalog, |_| {})
    }

    /// As [`run`](Self::run), and tells `watch` how it goes, from any thread.
    pub fn run_watched(
        &self,
        scenario: &Scenario,
        catalog: &Catalog,
        watch: impl Fn(Progress<'_>) + Sync,
    ) -> Result<Findings, InputError> {
        driver::run(self, &Subject::of_scenario(scenario, catalog, self.engine), &watch)
    }

    /// As [`run`](Self::run), for the simulation that `set_up` builds.
    pub fn run_with(&self, set_up: impl Fn(&mut Sim) + Sync) -> Result<Findings, InputError> {
        driver::run(self, &Subject::of_closure(&set_up, self.engine), &|_| {})
    }
}
