//! Late, duplicated and reordered messages show neither a restart nor that a host is alive.

use shakedown::{Options, Verdict};

use crate::{list_violations, run_scenario, run_with_options};

/// The systems that detect restarts, each with one of its VMs.
const RESTART_DETECTORS: [(&str, &str); 8] = [
    ("acft", "vm-0-0"),
    ("cow", "ws-0"),
    ("mapreduce", "vm-0"),
    ("mpi", "vm-0"),
    ("sla", "vm-0"),
    ("aftrc", "vm-0"),
    ("ftcloud", "vm-0"),
    ("ftws", "vm-0"),
];

#[test]
fn acft_stays_available_under_late_duplicates() {
    let text = "fault = [
        { kind = 'crash', hosts = 'vm-0-0', at = '1s', for = '5s' },
        { kind = 'duplicate', by = '1s..2s', for = '15s' }]";
    for seed in 0..5 {
        let report = run_scenario("acft", text, seed);
        assert_eq!(report.verdict, Verdict::Pass, "{report}");
        let metrics = ["availability", "crash_recoveries", "false_recoveries", "sets_replaced"];
        assert_eq!(metrics.map(|name| report.metric(name)), [1.0, 1.0, 0.0, 0.0], "{report}");
    }
}

#[test]
fn no_system_takes_a_stale_reply_for_a_restart() {
    for (system, vm) in RESTART_DETECTORS {
        for fault in ["kind = 'duplicate'", "kind = 'delay', rate = 0.3"] {
            let text = format!(
                "duration = '12s'\nfault = [
                {{ kind = 'crash', hosts = '{vm}', at = '1s', for = '100ms' }},
                {{ {fault}, by = '0s..3s' }}]"
            );
            for seed in 0..3 {
                let report = run_scenario(system, &text, seed);
                assert!(report.violations.is_empty(), "{text}\n{report}");
            }
        }
    }
}

#[test]
fn a_timeout_of_a_running_host_is_no_violation() {
    for (system, vm) in RESTART_DETECTORS {
        for condition in [
            format!("fault = [{{ kind = 'partition', hosts = '{vm}', at = '500ms', for = '4s' }}]"),
            "fault = [{ kind = 'loss', rate = 0.5 }]".into(),
            "network.latency = 'lognormal(400ms, 1.2)'".into(),
        ] {
            let report = run_scenario(system, &format!("duration = '10s'\n{condition}"), 0);
            let violations = list_violations(&report);
            assert!(!violations.contains(&"no-false-restart"), "{condition}\n{report}");
        }
    }
}

#[test]
fn a_recovery_of_a_master_that_never_restarted_is_a_violation() {
    let text = "fault = [
        { kind = 'crash', hosts = 'vm-0-1', at = '1s', for = '3s' },
        { kind = 'byzantine', mode = 'lie', hosts = 'detector', message = 'Status', field = 'term' }]";
    let report = run_scenario("acft", text, 0);
    assert_eq!(list_violations(&report).first(), Some(&"no-false-restart"), "{report}");
}

/// The times, in seconds, of the story's lines that contain `pattern`.
fn find_story_times(system: &str, text: &str, pattern: &str) -> Vec<f64> {
    let story = run_with_options(system, text, Options::default()).snapshot();
    let lines = story.lines().filter(|line| line.contains(pattern));
    lines.map(|line| line.split('s').next().unwrap().trim().parse().unwrap()).collect()
}

#[test]
fn late_duplicates_neither_delay_nor_undo_the_detection_of_a_crash() {
    for (system, params, host, pattern) in [
        ("acft", "", "vm-0-1", "suspects vm-0-1"),
        ("cow", "", "ws-0", "marks ws-0 faulty"),
        ("cow", "standby = true", "centre", "hears nothing from the centre"),
        ("ftm", "jobs = 0", "vm-0", "vm-0 is down"),
        ("llft", "vms = 3", "vm-0", "leads group 0 in view 2"),
        ("llft", "vms = 3", "vm-2", "expels vm-2"),
        ("mapreduce", "jobs = 0", "vm-0", "vm-0 does not answer"),
        ("mpi", "jobs = 0", "vm-0", "vm-0 does not answer"),
        ("placement", "churn = false", "node-0", "suspects node-0"),
        ("sla", "", "vm-5", "suspects vm-5"),
    ] {
        let [without_duplicates, with_duplicates] = [0, 1].map(|rate| {
            let text = format!(
                "duration = '10s'\nparams = {{ {params} }}\nfault = [
                {{ kind = 'crash', hosts = '{host}', at = '3s' }},
                {{ kind = 'duplicate', hosts = '{host}', by = '1s..4s', rate = {rate} }}]"
            );
            find_story_times(system, &text, pattern)
        });
        assert_eq!(without_duplicates.len(), 1, "{system}: {pattern}");
        assert_eq!(with_duplicates.len(), 1, "{system}: {pattern} at {with_duplicates:?}");
        let extra_seconds = with_duplicates[0] - without_duplicates[0];
        assert!(extra_seconds < 0.05, "{system}: {pattern} is {extra_seconds} s later");
    }
}

#[test]
fn an_acknowledgement_from_before_a_crash_does_not_hide_a_silent_peer() {
    // Acknowledgements of rounds near 200 reach the restarted `node-0` in its first rounds.
    let text = "duration = '35s'\nparams.hosts = 2\nfault = [
        { kind = 'duplicate', hosts = 'node-1', by = '1s', until = '20s' },
        { kind = 'crash', hosts = 'node-0', at = '20s', for = '100ms' },
        { kind = 'loss', hosts = 'node-1', message = 'Ack', at = '20s' }]";
    let report = run_scenario("heartbeat", text, 0);
    assert!(report.undecided["peers-heard"].contains("node-0 has not heard"), "{report}");
}
