//! Damaged disks and false messages give a named violation, or are survived.

use shakedown::Verdict;

use crate::{list_violations, run_scenario};

#[test]
fn a_workflow_engine_with_an_incomplete_log_violates_workflow_ends() {
    let settings = "seed = 7000036
        duration = '19.6s'
        fault = [
            { kind = 'crash', hosts = 'engine', at = '510ms', for = '1ms' },
            { kind = 'disk', hosts = 'engine', at = '10ms', for = '1ms', mode = 'wipe' }]";
    assert_eq!(list_violations(&run_scenario("workflow", settings)), ["workflow-ends"]);
}

#[test]
fn a_worker_ignores_orders_for_an_unknown_task() {
    let settings = "fault = [{ kind = 'byzantine', hosts = 'engine', mode = 'lie', \
        message = 'Orders', field = 'task', for = '1s' }]";
    let report = run_scenario("workflow", settings);
    assert_eq!((report.verdict, report.metric("completed")), (Verdict::Pass, 1.0), "{report}");
}

#[test]
fn a_bft_module_replaces_a_damaged_group() {
    let settings = "seed = 14
        fault = [
            { kind = 'disk', hosts = 'module', mode = 'rot', rate = 0.3, at = '3s', for = '200ms' },
            { kind = 'crash', hosts = 'module', at = '3s', for = '100ms' }]";
    let report = run_scenario("bft", settings);
    assert_eq!((report.verdict, report.metric("jobs_completed")), (Verdict::Pass, 8.0), "{report}");
}

#[test]
fn the_zoo_waits_for_a_failing_disk_to_recover() {
    for system in ["lease-lock", "paxos", "primary-backup", "raft", "two-phase-commit"] {
        for mode in ["error", "full"] {
            let settings = format!(
                "duration = '5s'
                fault = [
                    {{ kind = 'disk', mode = '{mode}', at = '500ms', for = '1s' }},
                    {{ kind = 'crash', at = '1s', for = '100ms' }}]"
            );
            let report = run_scenario(system, &settings);
            assert_eq!(report.verdict, Verdict::Pass, "{mode}: {report}");
        }
    }
}
