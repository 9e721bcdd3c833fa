//! A liveness goal that was met passes under any fault, and one that was excused is not evaluated.

use shakedown::Verdict;

use crate::{list_violations, run_scenario};

/// Each system, a host that it can do without, hosts that it needs, and a liveness property.
const CASES: [(&str, &str, &str, &str); 14] = [
    ("bft", "replica-1", "module", "every-job-ends"),
    ("gossip", "voter-1", "dispatcher", "every-job-ends"),
    ("aftrc", "vm-1", "adjudicator", "every-job-ends"),
    ("ftws", "vm-1", "manager", "every-job-ends"),
    ("ftcloud", "vm-1", "manager", "every-job-ends"),
    ("workflow", "worker-1", "engine", "workflow-ends"),
    ("magicube", "vm-8", "coder", "redundancy-returns"),
    ("magicube", "vm-8", "namenode", "service-returns"),
    ("vega-warden", "vm-1", "user-service", "users-served"),
    ("lease-lock", "worker-1", "store", "progress"),
    ("paxos", "acceptor-1", "acceptor-*", "progress"),
    ("primary-backup", "replica-2", "replica-*", "progress"),
    ("raft", "server-1", "server-*", "progress"),
    ("two-phase-commit", "", "coordinator", "progress"),
];

fn format_permanent_crash(hosts: &str) -> String {
    format!("fault = [{{ kind = 'crash', hosts = '{hosts}', at = '700ms' }}]")
}

#[test]
fn a_goal_that_is_met_under_a_permanent_crash_passes() {
    for (system, spare_host, ..) in CASES.into_iter().filter(|case| !case.1.is_empty()) {
        let report = run_scenario(system, &format_permanent_crash(spare_host));
        assert_eq!(report.verdict, Verdict::Pass, "{report}");
    }
}

#[test]
fn a_goal_that_a_permanent_crash_prevents_is_not_evaluated() {
    for (system, _, needed_hosts, property) in CASES {
        let report = run_scenario(system, &format_permanent_crash(needed_hosts));
        assert_eq!(report.verdict, Verdict::Unknown, "{report}");
        assert!(report.undecided.contains_key(property), "{report}");
    }
}

#[test]
fn a_success_before_the_last_fault_does_not_show_liveness() {
    for (system, property) in
        [("magicube", "service-returns"), ("raft", "progress"), ("vega-warden", "users-served")]
    {
        let settings = "duration = '4s'\nfault = [{ kind = 'crash', at = '3700ms' }]";
        let report = run_scenario(system, settings);
        assert!(report.undecided.contains_key(property), "{report}");
    }
}

#[test]
fn a_run_that_is_too_short_evaluates_no_liveness_property() {
    let others = [("magicube", "files-survive"), ("two-phase-commit", "doubts-end")];
    let cases = CASES.map(|(system, .., property)| (system, property));
    for (system, property) in cases.into_iter().chain(others) {
        let report = run_scenario(system, "duration = '5ms'");
        assert!(report.undecided.contains_key(property), "{report}");
    }
}

#[test]
fn an_exhausted_nth_fault_does_not_excuse_a_stall_under_byzantine_hosts() {
    let settings = "params.spares = 0
        fault = [
            { kind = 'byzantine', hosts = ['replica-0', 'replica-1'], mode = 'silent' },
            { kind = 'loss', hosts = 'client', nth = [1] }]";
    assert_eq!(list_violations(&run_scenario("bft", settings)), ["every-job-ends"]);
}
