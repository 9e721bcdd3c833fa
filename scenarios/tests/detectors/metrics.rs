//! Recovery times cover real crashes only, and an undefined or truncated mean says so.

use shakedown::Report;

use crate::run_scenario;

/// The mean of `metric` over the reports that have it.
fn compute_mean(reports: &[Report], metric: &str) -> f64 {
    let values: Vec<f64> =
        reports.iter().filter_map(|it| it.metrics.get(metric).copied()).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

fn has_note(report: &Report, pattern: &str) -> bool {
    report.notes.iter().any(|note| note.contains(pattern))
}

fn check_mttr_is_independent_of_the_crash_rate(mtbfs: &[&str], seed_count: u64) {
    for mtbf in mtbfs {
        let text = format!(
            "duration = '2m'\nparams = {{ jobs = 5, job_interval = '20s' }}
            [[fault]]\nname = 'churn'\nkind = 'churn'\nhosts = '@workers'
            mtbf = '{mtbf}'\nmttr = '10s'\noptional = true"
        );
        let reports = Vec::from_iter((0..seed_count).map(|seed| run_scenario("acft", &text, seed)));
        for report in &reports {
            let has_recovered = report.metric("crash_recoveries") > 0.0;
            assert_eq!(report.metrics.contains_key("mttr_s"), has_recovered, "{report}");
        }
        let mttr = compute_mean(&reports, "mttr_s");
        assert!((1.3..1.9).contains(&mttr), "mtbf {mtbf}: mttr_s {mttr}");
    }
}

#[test]
fn runs_without_a_recovery_do_not_lower_mttr() {
    check_mttr_is_independent_of_the_crash_rate(&["5m"], 8);
}

#[test]
#[ignore = "150 runs of two minutes"]
fn mttr_is_near_1_5_seconds_at_every_crash_rate() {
    check_mttr_is_independent_of_the_crash_rate(&["1m", "5m", "30m"], 50);
}

/// Returns the mean of `false_recoveries`.
fn check_mttr_exceeds_detection(dead_seconds: f64, seed_count: u64) -> f64 {
    let text = format!(
        "duration = '1h'
        network.latency = 'lognormal(100ms, 1.2)'
        fault = [
            {{ kind = 'churn', hosts = '@workers', mtbf = 'weibull(30m, 0.7)', mttr = '2m' }},
            {{ kind = 'loss', hosts = '@workers', rate = 0.05 }}]
        [params]\nreplica_sets = 2\nspare_sets = 2\nheartbeat = '1s'\ndead_time = '{dead_seconds}s'
        rejoin = true\nproactive = false
        jobs = 100\njob_interval = 'exponential(40s)'\njob_work = '30s'"
    );
    let reports = Vec::from_iter((0..seed_count).map(|seed| run_scenario("acft", &text, seed)));
    assert!(reports.iter().all(|report| report.violations.is_empty()));
    let [detection, mttr] = ["detection_s", "mttr_s"].map(|name| compute_mean(&reports, name));
    // The first unanswered heartbeat is sent within a period after the crash, or is in flight.
    assert!(
        (dead_seconds - 0.5..dead_seconds + 1.0).contains(&detection),
        "detection_s {detection}"
    );
    // The first step, on the crashed VM itself, times out after three heartbeats.
    assert!(mttr > detection + 2.5, "mttr_s {mttr}, detection_s {detection}");
    compute_mean(&reports, "false_recoveries")
}

#[test]
fn false_suspicions_do_not_lower_mttr() {
    assert!(check_mttr_exceeds_detection(1.0, 1) > 100.0);
}

#[test]
#[ignore = "60 runs of an hour"]
fn a_longer_dead_time_trades_false_recoveries_for_detection_time() {
    let counts = [1.0, 2.0, 4.0].map(|seconds| check_mttr_exceeds_detection(seconds, 20));
    assert!(counts[0] > counts[1] && counts[1] > counts[2], "{counts:?}");
}

#[test]
fn a_recovery_from_a_partition_is_counted_as_false_and_has_no_time() {
    let text = "fault = [{ kind = 'partition', hosts = 'vm-0-0', at = '1s', for = '5s' }]";
    let report = run_scenario("acft", text, 0);
    assert_eq!(["false_recoveries", "crash_recoveries"].map(|it| report.metric(it)), [1.0, 0.0]);
    assert!(!report.metrics.contains_key("mttr_s") && !report.metrics.contains_key("detection_s"));

    let report = run_scenario("llft", &text.replace("vm-0-0", "vm-0"), 0);
    assert_eq!(["failovers", "false_failovers"].map(|name| report.metric(name)), [1.0, 1.0]);
    assert!(!report.metrics.contains_key("failover_s"));
}

#[test]
fn a_recovery_that_the_end_of_the_run_cuts_off_is_stated() {
    let text = "duration = '2s'\nfault = [{ kind = 'crash', hosts = 'vm-0-0', at = '900ms' }]";
    let report = run_scenario("acft", text, 0);
    assert!(!report.metrics.contains_key("mttr_s") && has_note(&report, "`mttr_s` omits 1"));
    assert!((report.metric("detection_s") - 0.85).abs() < 0.01, "{report}");

    let report = run_scenario("llft", &text.replace("vm-0-0", "vm-0").replace("900ms", "1.5s"), 0);
    assert!(
        !report.metrics.contains_key("failover_s") && has_note(&report, "`failover_s` omits 1")
    );
}

#[test]
fn sla_does_not_count_an_undecided_job_as_served() {
    let report = run_scenario("sla", "duration = '500ms'", 0);
    assert!(!report.metrics.contains_key("violation_rate"), "{report}");
    assert!(has_note(&report, "the violation rates 1 that could still meet"), "{report}");
}

#[test]
fn sla_counts_from_the_submission_if_the_clock_of_the_client_is_ahead() {
    let report =
        run_scenario("sla", "fault = [{ kind = 'clock', hosts = 'client', offset = '1m' }]", 0);
    assert!(report.metric("waiting_s") > 0.0, "{report}");
}
