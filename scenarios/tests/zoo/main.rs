//! The zoo's bugs need faults, and its correct protocols survive them.

mod depth;

use std::collections::BTreeSet;

use shakedown::{Catalog, Options, Report, Scenario, Verdict};
use shakedown_scenarios::catalog;

const SYSTEMS: [&str; 5] = ["lease-lock", "paxos", "primary-backup", "raft", "two-phase-commit"];

/// The name of each bug's scenario, which is `SYSTEM-BUG`, with its system and the bug.
fn bugs(catalog: &Catalog) -> Vec<(String, &'static str, String)> {
    let of_system = |system: &'static str| {
        let choices = catalog.describe(system).unwrap().params["bug"].choices.clone();
        let bugs = choices.into_iter().map(|bug| bug.as_str().unwrap().to_owned());
        bugs.filter(|bug| bug != "none").map(move |bug| (format!("{system}-{bug}"), system, bug))
    };
    SYSTEMS.into_iter().flat_map(of_system).collect()
}

fn load(catalog: &Catalog, name: &str, settings: &[&str]) -> Scenario {
    let settings: Vec<String> = settings.iter().map(|setting| setting.to_string()).collect();
    Scenario::load(name, catalog, &settings).unwrap()
}

#[track_caller]
fn assert_passes(catalog: &Catalog, scenario: &Scenario, seed: u64) -> Report {
    let report = scenario.run(catalog, Options::bare(seed)).unwrap();
    assert_eq!(report.verdict, Verdict::Pass, "{:?}\n{report}", scenario.params);
    report
}

/// For a bug's scenario, which may end as soon as the bug shows, before `progress` is evaluated.
#[track_caller]
fn assert_violates_nothing(catalog: &Catalog, scenario: &Scenario) {
    let report = scenario.run(catalog, Options::bare(scenario.seed)).unwrap();
    assert!(report.violations.is_empty(), "{:?}\n{report}", scenario.params);
}

#[test]
fn each_bug_has_a_scenario_whose_faults_the_correct_protocol_survives() {
    let catalog = catalog();
    for (name, _, bug) in bugs(&catalog) {
        let mut scenario = load(&catalog, &name, &[]);
        assert_eq!(scenario.params["bug"].as_str(), Some(&*bug));
        let shown = assert_passes(&catalog, &scenario, scenario.seed);
        assert!(!shown.violations.is_empty(), "{name} shows no failure");

        scenario.params.clear();
        scenario.expect.clear();
        assert_violates_nothing(&catalog, &scenario);
    }
}

#[test]
fn each_bug_is_in_the_docs() {
    let page = include_str!("../../../docs/zoo.md");
    for (_, system, bug) in bugs(&catalog()) {
        assert!(page.contains(&format!("| `{system}` | `{bug}` |")), "{system} {bug}");
    }
}

fn bugs_pass_without_faults(seeds: u64) {
    let catalog = catalog();
    for (_, system, bug) in bugs(&catalog) {
        let scenario = load(&catalog, system, &[&format!("params.bug={bug}")]);
        (0..seeds).for_each(|seed| _ = assert_passes(&catalog, &scenario, seed));
    }
}

#[test]
fn no_bug_shows_without_faults() {
    bugs_pass_without_faults(2);
}

#[test]
#[ignore = "many seeds"]
fn no_bug_shows_without_faults_in_many_seeds() {
    bugs_pass_without_faults(300);
}

#[test]
fn a_system_that_gets_nothing_done_fails() {
    let catalog = catalog();
    let failures = |system: &str, faults: &str| {
        let text =
            format!("system = '{system}'\nduration = '4s'\nnetwork.latency = '2s'\n{faults}");
        let report = Scenario::parse(&text).unwrap().run(&catalog, Options::bare(0)).unwrap();
        report.violations.into_iter().map(|violation| violation.property).collect::<Vec<_>>()
    };
    for system in SYSTEMS {
        assert_eq!(failures(system, ""), ["progress"], "{system}");
    }
    let lost_aborts = "fault = [{ kind = 'loss', message = 'Abort', for = '1s' }]";
    assert_eq!(failures("two-phase-commit", lost_aborts), ["doubts-end", "progress"]);
}

#[test]
fn a_coordinator_remembers_old_commits_after_a_crash() {
    let faults = "fault = [
        { kind = 'loss', message = 'Commit', to = 'participant-0', for = '12s' },
        { kind = 'crash', hosts = 'coordinator', at = '11s', for = '100ms' }]";
    let catalog = catalog();
    assert_passes(&catalog, &load(&catalog, "two-phase-commit", &["duration=14s", faults]), 0);
}

#[test]
fn other_sizes_survive_chaos() {
    let catalog = catalog();
    for (system, size) in [
        ("lease-lock", "params.workers=1"),
        ("lease-lock", "params.workers=15"),
        ("paxos", "params.acceptors=4"),
        ("paxos", "params.proposers=5"),
        ("primary-backup", "params.replicas=2"),
        ("raft", "params.servers=2"),
        ("raft", "params.servers=5"),
        ("two-phase-commit", "params.participants=1"),
    ] {
        let scenario = load(&catalog, system, &[size, "chaos.faults=8"]);
        (0..5).for_each(|seed| _ = assert_passes(&catalog, &scenario, seed));
    }
}

#[test]
#[ignore = "many seeds"]
fn correct_protocols_survive_chaos_that_reaches_all_that_should_sometimes_happen() {
    let catalog = catalog();
    for system in SYSTEMS {
        let scenario = load(&catalog, system, &["chaos.faults=8"]);
        let mut unreached: BTreeSet<String> =
            assert_passes(&catalog, &scenario, 0).sometimes.into_keys().collect();
        for seed in 0..10_000 {
            let report = assert_passes(&catalog, &scenario, seed);
            unreached.retain(|name| !report.sometimes[name]);
        }
        assert_eq!(unreached, BTreeSet::new(), "{system}");
    }
}
