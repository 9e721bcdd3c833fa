//! A late duplicate of a heartbeat is taken neither for a reboot nor for a live host.

use shakedown::Report;

use crate::run_scenario;

/// Runs `settings`, whose first fault duplicates messages at `RATE`, without and with duplicates.
#[track_caller]
fn run_without_and_with_duplicates(system: &str, settings: &str) -> [Report; 2] {
    let reports = ["0", "1"].map(|rate| run_scenario(system, &settings.replace("RATE", rate)));
    assert!(reports[1].faults[0].effects > 0, "no message was duplicated");
    reports
}

#[track_caller]
fn assert_duplicates_change_no_metric(system: &str, settings: &str) {
    let [control, duplicated] = run_without_and_with_duplicates(system, settings);
    assert_eq!(duplicated.violations, []);
    assert_eq!(duplicated.metrics, control.metrics);
}

#[test]
fn workflow_ignores_reports_from_before_a_reboot() {
    let settings = "fault = [
        { kind = 'duplicate', hosts = 'worker-0', to = 'engine', by = '3s', for = '600ms', rate = RATE },
        { kind = 'crash', hosts = 'worker-0', at = '700ms', for = '10ms' }]";
    assert_duplicates_change_no_metric("workflow", settings);
}

#[test]
fn workflow_gives_no_task_to_a_dead_worker() {
    let settings = "fault = [
        { kind = 'duplicate', hosts = 'worker-0', to = 'engine', by = '4s', rate = RATE },
        { kind = 'crash', hosts = 'worker-0', at = '700ms' }]";
    assert_duplicates_change_no_metric("workflow", settings);
}

#[test]
fn magicube_places_no_piece_on_a_dead_vm() {
    let settings = "fault = [
        { kind = 'duplicate', hosts = 'vm-0', message = 'Audited', by = '3s', rate = RATE },
        { kind = 'crash', hosts = 'vm-0', at = '1400ms' }]";
    assert_duplicates_change_no_metric("magicube", settings);
}

#[test]
fn bft_replaces_dead_members_on_time() {
    let settings = "params = { jobs = 1, job_work = '1s' }
        groups = { failing = ['replica-1', 'replica-2'] }
        fault = [
            { kind = 'duplicate', hosts = 'failing', message = 'Working', by = '600ms', rate = RATE },
            { kind = 'slow', hosts = 'failing', factor = 10 },
            { kind = 'crash', hosts = 'failing', at = '1700ms' }]";
    assert_duplicates_change_no_metric("bft", settings);
}

#[test]
fn vega_warden_does_not_list_a_dead_vm() {
    let settings = "duration = '10s'
        params = { move_interval = '0s', name_life = '500ms' }
        fault = [
            { kind = 'duplicate', hosts = 'vm-0', message = 'Enquiry', by = '3s', rate = RATE },
            { kind = 'crash', hosts = 'vm-0', at = '3s' }]";
    assert_duplicates_change_no_metric("vega-warden", settings);
}

#[test]
fn vega_warden_lists_a_vm_again_after_a_corrupted_sequence_number() {
    let settings = "duration = '20s'
        params = { vms = 3, move_interval = '0s' }
        fault = [
            { kind = 'corrupt', hosts = '@workers', field = 'sequence', at = '1s', for = '1s' },
            { kind = 'crash', hosts = 'admin-*', at = '5s', for = '10ms' }]";
    let report = run_scenario("vega-warden", settings);
    assert!(report.metric("availability") > 0.95, "{report}");
}

#[test]
fn primary_backup_promotes_the_backup_on_time() {
    let settings = "fault = [
        { kind = 'duplicate', hosts = 'replica-0', message = 'Ping', by = '1s', rate = RATE },
        { kind = 'crash', hosts = 'replica-0', at = '1s' }]";
    let [control, duplicated] =
        run_without_and_with_duplicates("primary-backup", settings).map(|report| {
            let story = report.story.unwrap().to_string();
            story.lines().find(|line| line.contains("view 2:")).unwrap().to_owned()
        });
    assert_eq!(duplicated, control);
}
