//! Four bugs need three faults or more. `docs/zoo.md` says what counts as one, and why two cannot do.

use shakedown::{Catalog, Fault, Host, Options, Scenario, Search, Seed, Span, Trigger, Verdict};
use shakedown_scenarios::catalog;

use super::load;

const DEEP: [(&str, &str); 4] = [
    ("paxos", "count-duplicates"),
    ("paxos", "promise-not-persisted"),
    ("paxos", "value-not-persisted"),
    ("primary-backup", "ready-after-restart"),
];

/// Bugs of the same systems that one or two acts do show.
const SHALLOW: [(&str, &str); 2] =
    [("paxos", "stale-promise"), ("primary-backup", "promote-before-transfer")];

const RUNS: u64 = 30_000;
const LATEST_START: u64 = 600;
const LONGEST: u64 = 800;

#[test]
fn each_fault_in_a_deep_bugs_scenario_is_needed() {
    let catalog = catalog();
    for (system, bug) in DEEP {
        let whole = load(&catalog, &format!("{system}-{bug}"), &[]);
        assert!(whole.faults.len() >= 3, "{bug}");
        for left_out in 0..whole.faults.len() {
            let mut rest = whole.clone();
            rest.expect.clear();
            _ = rest.faults.remove(left_out);
            rest.faults = rest.faults.into_iter().map(Fault::optional).collect();
            super::assert_violates_nothing(&catalog, &rest);
        }
    }
}

#[test]
#[ignore = "many seeds"]
fn two_acts_show_the_shallow_bugs() {
    let (catalog, mut missed) = (catalog(), SHALLOW.to_vec());
    missed.retain(|(system, bug)| two_acts_that_show(&catalog, system, bug).is_none());
    assert_eq!(missed, []);
}

#[test]
#[ignore = "many seeds"]
fn two_acts_show_no_deep_bug_although_more_faults_do() {
    let catalog = catalog();
    for (system, bug) in DEEP {
        assert_eq!(two_acts_that_show(&catalog, system, bug), None, "{bug}");
        let search = Search::new().seeds(RUNS).stop_at_failure().without_shrinking();
        let findings = search.run(&steady(&catalog, system, bug, "4s"), &catalog).unwrap();
        assert_eq!(findings.verdict, Verdict::Fail, "{bug}");
    }
}

/// A cluster without jitter, which would be a small delay fault on every message, for free.
fn steady(catalog: &Catalog, system: &str, bug: &str, duration: &str) -> Scenario {
    let (bug, duration) = (format!("params.bug={bug}"), format!("duration={duration}"));
    load(catalog, system, &[&bug, &duration, "network.latency=5ms", "disk.sync=0ms"])
}

fn two_acts_that_show(catalog: &Catalog, system: &str, bug: &str) -> Option<(u64, Vec<Fault>)> {
    let mut scenario = steady(catalog, system, bug, "1800ms");
    let hosts = scenario.run(catalog, Options::bare(0)).unwrap().hosts;
    let messages: &[&str] = match system {
        "paxos" => &["Prepare", "Promise", "Accept", "Accepted", "Refused", "Decided"],
        _ => &["Request", "Done", "Redirect", "Copy", "Copied", "Ping", "View"],
    };
    (0..RUNS).find_map(|seed| {
        scenario.faults =
            (0..2).map(|nth| act(&hosts, messages, Seed::new(seed).nth(nth))).collect();
        let report = scenario.run(catalog, Options::bare(seed)).unwrap();
        report.failure().map(|_| (seed, scenario.faults.clone()))
    })
}

/// One act, at a time or at the next message of some type.
fn act(hosts: &[Host], messages: &[&str], seed: Seed) -> Fault {
    let below = |name, bound| seed.named(name).below(bound);
    let message = |name| messages[below(name, messages.len() as u64) as usize];
    let [host, other, ..] = seed.shuffled(hosts.iter().map(|host| host.name()))[..] else {
        panic!("a link needs two hosts")
    };
    let aimed = |fault: Fault| match below("aim", 3) {
        0 => fault.to(other),
        1 => fault.to(other).message(message("type")),
        _ => Fault { hosts: None, ..fault }.message(message("type")),
    };
    let fault = match below("kind", 12) {
        0..3 => Fault::crash(host),
        3 => Fault::pause(host),
        4 => Fault::partition(host),
        5 => Fault::partition(host).from(other),
        6 => aimed(Fault::duplicate(host, 1.0)),
        7..9 => aimed(Fault::loss(host, 1.0)),
        _ => aimed(Fault::delay(host, Span::from_millis(1 + below("by", LONGEST)))),
    };
    let longest = if seed.named("brief").chance(0.25) { 20 } else { LONGEST };
    let fault = fault
        .at(Span::from_millis(below("at", LATEST_START)))
        .lasting(Span::from_millis(1 + below("for", longest)));
    let when = seed.named("waits").chance(0.3).then(|| Trigger::message(message("cue")));
    Fault { when, ..fault }.optional()
}
