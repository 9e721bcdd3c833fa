//! The verdicts and metrics of single systems, in runs whose correct values are known.

mod damaged_input;
mod liveness;
mod metrics;
mod stale_heartbeats;

use shakedown::{Report, Scenario};
use shakedown_scenarios::catalog;

/// Runs `system` with the other keys of a scenario file in `settings`.
#[track_caller]
fn run_scenario(system: &str, settings: &str) -> Report {
    let scenario = Scenario::parse(&format!("system = '{system}'\n{settings}")).unwrap();
    scenario.run(&catalog(), scenario.options()).unwrap()
}

fn list_violations(report: &Report) -> Vec<&str> {
    report.violations.iter().map(|violation| violation.property.as_str()).collect()
}
