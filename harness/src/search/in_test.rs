//! A search as a `#[test]`: settings from the environment, and a panic for a failure.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use shakedown_faults::{Fault, InputError, Span};

use super::{Failure, Findings, Search, driver, subject::Subject};
use crate::{
    Catalog, Scenario, Sim, Verdict,
    scenario::read_value,
    testing::{self, variable},
};

const REPLAY: &str = "SHAKEDOWN_REPLAY";

/// What a case adds to its subject. It is short enough to be part of a command.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Replay {
    seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<Span>,
    #[serde(default, skip_serializing_if = "toml::Table::is_empty")]
    params: toml::Table,
    #[serde(default)]
    fault: Vec<Fault>,
}

impl Search {
    /// Searches, in a `#[test]`, the simulation that `set_up` builds: its hosts, properties and
    /// [`duration`](Sim::duration), and what it [`tolerates`](Sim::tolerates).
    ///
    /// Saved failures are tried first, and the search stops at its first failure. These variables
    /// override the settings: `SHAKEDOWN_SEEDS` or `SHAKEDOWN_TIME`, `SHAKEDOWN_SEED`,
    /// `SHAKEDOWN_JOBS`, `SHAKEDOWN_ENGINE` and `SHAKEDOWN_OUT`.
    ///
    /// # Panics
    ///
    /// With the shrunk failure and the command that replays it, or with the cause if the set-up is
    /// wrong. Also if the verdict is `unknown`.
    #[track_caller]
    pub fn check(self, set_up: impl Fn(&mut Sim) + Sync) -> Findings {
        let search = self.for_test();
        search.check_subject(&Subject::of_closure(&set_up, search.engine))
    }

    /// As [`check`](Self::check), for a scenario.
    #[track_caller]
    pub fn check_scenario(self, scenario: &Scenario, catalog: &Catalog) -> Findings {
        let search = self.for_test();
        search.check_subject(&Subject::of_scenario(scenario, catalog, search.engine))
    }

    #[track_caller]
    fn for_test(mut self) -> Self {
        if let Some(seeds) = variable("SHAKEDOWN_SEEDS") {
            self = self.seeds(seeds);
        }
        if let Some(time) = variable::<Span>("SHAKEDOWN_TIME") {
            self = self.time(time);
        }
        self.first_seed = variable("SHAKEDOWN_SEED").or(self.first_seed);
        self.jobs = variable("SHAKEDOWN_JOBS").unwrap_or(self.jobs);
        self.engine = variable("SHAKEDOWN_ENGINE").or(self.engine);
        if self.out.is_none() || variable::<String>("SHAKEDOWN_OUT").is_some() {
            self.out = Some(testing::output_folder());
        }
        self.stop_at_failure()
    }

    #[track_caller]
    fn check_subject(&self, subject: &Subject<'_>) -> Findings {
        let test = testing::test_name().map_or(String::new(), |name| format!(" {name}"));
        // The test runner shows what `eprintln!` wrote only when a test fails, not when it is killed.
        let say =
            |line: &str| _ = io::stderr().write_all(format!("search{test}: {line}\n").as_bytes());
        let findings = match variable::<toml::Value>(REPLAY) {
            Some(case) => replay(self, subject, case).map_err(|error| error.at(REPLAY)),
            None => driver::run(self, subject, &|progress| {
                progress.line().iter().for_each(|line| say(line))
            }),
        };
        let findings = findings.expect("bad set-up");
        if findings.verdict != Verdict::Pass {
            panic!("\n{}", findings.tell(replay_command));
        }
        findings.to_string().lines().for_each(|line| say(line.trim_start()));
        findings
    }
}

fn replay_command(failure: &Failure) -> Option<String> {
    let Scenario { seed, duration, params, faults, .. } = failure.scenario.clone()?;
    let case = toml::Value::try_from(Replay { seed, duration, params, fault: faults }).ok()?;
    Some(testing::rerun_command(REPLAY, &case.to_string()))
}

/// Runs one case in place of the search.
fn replay(
    search: &Search,
    subject: &Subject<'_>,
    case: toml::Value,
) -> Result<Findings, InputError> {
    let Replay { seed, duration, params, fault } = read_value(case)?;
    let mut case = subject.case(seed, fault);
    (case.duration, case.params) = (duration, params);
    let trace = testing::output_folder().join(super::store::TRACE);
    let report =
        subject.replay(&case, Some(trace.clone()), &|_| false)?.expect("it is not given up");
    if report.verdict != Verdict::Pass {
        panic!("\n{report}\n{}", testing::trace_advice(&trace));
    }
    let mut findings = Findings::new(&case.system, seed, search.strategy);
    findings.tally.runs = 1;
    Ok(findings)
}
