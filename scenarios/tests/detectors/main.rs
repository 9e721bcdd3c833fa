//! The failure detectors of the systems, and the metrics and liveness properties that rest on them.

mod liveness;
mod metrics;
mod stale_messages;

use shakedown::{Options, Report, Scenario};
use shakedown_scenarios::catalog;

#[track_caller]
fn run_with_options(system: &str, text: &str, options: Options) -> Report {
    let scenario = Scenario::parse(&format!("system = '{system}'\n{text}")).unwrap();
    scenario.run(&catalog(), options).unwrap()
}

#[track_caller]
fn run_scenario(system: &str, text: &str, seed: u64) -> Report {
    run_with_options(system, text, Options::bare(seed))
}

fn list_violations(report: &Report) -> Vec<&str> {
    report.violations.iter().map(|violation| violation.property.as_str()).collect()
}
