//! A liveness goal that is met passes under any fault, and one that is excused is not evaluated.

use crate::{list_violations, run_scenario};

/// Each system with its parameters, a liveness property, and a fault that keeps the goal from holding.
const PROPERTIES: [(&str, &str, &str, &str); 6] = [
    ("cow", "", "subtasks-return", "kind = 'crash', hosts = 'ws-0'"),
    ("ftm", "", "vms-return", "kind = 'crash', hosts = 'vm-0'"),
    ("heartbeat", "", "peers-heard", "kind = 'partition', hosts = 'node-0'"),
    ("llft", "", "groups-reform", "kind = 'crash', hosts = 'vm-1'"),
    ("mpi", "jobs = 1", "no-deadlock", "kind = 'loss', message = 'Halo'"),
    ("placement", "churn = false", "all-served", "kind = 'partition', hosts = 'client'"),
];

#[test]
fn a_goal_that_is_met_under_a_permanent_fault_is_satisfied() {
    for (system, params, property, _) in PROPERTIES {
        let text = format!("params = {{ {params} }}\nfault = [{{ kind = 'duplicate' }}]");
        let report = run_scenario(system, &text, 0);
        assert!(
            report.violations.is_empty() && report.undecided.is_empty(),
            "{property}\n{report}"
        );
    }
}

#[test]
fn a_goal_that_a_permanent_fault_prevents_is_not_evaluated() {
    for (system, params, property, fault) in PROPERTIES {
        let text = format!("duration = '15s'\nparams = {{ {params} }}\nfault = [{{ {fault} }}]");
        let report = run_scenario(system, &text, 0);
        assert!(
            report.violations.is_empty() && report.undecided.contains_key(property),
            "{report}"
        );
    }
}

#[test]
fn a_run_that_ends_before_any_message_arrives_evaluates_no_goal() {
    for (system, params, property, _) in PROPERTIES {
        let report = run_scenario(system, &format!("duration = '1ms'\nparams = {{ {params} }}"), 0);
        assert!(
            report.violations.is_empty() && report.undecided.contains_key(property),
            "{report}"
        );
    }
}

#[test]
fn a_goal_that_is_missed_without_a_fault_is_violated() {
    for (system, params, property, _) in PROPERTIES {
        // No reply arrives within the run. A rank, however, must be launched before it can hang.
        let latency = if system == "mpi" { "450ms" } else { "1m" };
        let params = if system == "mpi" { "heartbeat = '10ms', job_work = '30ms'" } else { params };
        let text =
            format!("duration = '30s'\nparams = {{ {params} }}\nnetwork.latency = '{latency}'");
        let report = run_scenario(system, &text, 0);
        assert!(list_violations(&report).contains(&property), "{report}");
    }
}
