//! An undefined metric is absent, and a mean over part of the work says so.

use shakedown::{Report, Verdict};

use crate::run_scenario;

#[track_caller]
fn assert_has_note(report: &Report, expected: &str) {
    assert!(report.notes.iter().any(|note| note.contains(expected)), "{:?}", report.notes);
}

#[test]
fn a_mean_or_ratio_over_nothing_is_absent() {
    let job_systems = ["aftrc", "bft", "ftcloud", "ftws", "gossip"];
    let others = [
        ("gossip", "rounds_to_spread"),
        ("magicube", "space_ratio"),
        ("magicube", "window_s"),
        ("vega-warden", "availability"),
        ("workflow", "makespan_s"),
    ];
    for (system, metric) in
        job_systems.map(|system| (system, "turnaround_s")).into_iter().chain(others)
    {
        assert_eq!(run_scenario(system, "duration = '5ms'").metrics.get(metric), None, "{system}");
        assert!(run_scenario(system, "").metric(metric) > 0.0, "{system}");
    }
}

#[test]
fn a_run_without_a_duration_lasts_until_the_workflow_ends() {
    let fault = "fault = [{ kind = 'slow', hosts = '@workers', factor = 20 }]";
    let report = run_scenario("workflow", fault);
    let expected = run_scenario("workflow", &format!("duration = '1h'\n{fault}"));
    assert!(expected.metric("makespan_s") > 100.0);
    assert_eq!((report.verdict, report.metrics), (Verdict::Pass, expected.metrics));
}

#[test]
fn a_workflow_without_a_makespan_states_the_cause() {
    assert_has_note(&run_scenario("workflow", "duration = '2s'"), "2 of its 10 tasks finished");
    let aborted = run_scenario("workflow", "params.errors = [{ task = 'mesh', rank = 'fatal' }]");
    assert_eq!(aborted.metrics.get("makespan_s"), None);
    assert_has_note(&aborted, "was aborted");
}

#[test]
fn a_run_without_a_duration_lasts_until_every_file_is_encoded() {
    let report = run_scenario("magicube", "params = { files = 5, write_interval = '15s' }");
    assert_eq!(report.metric("files_written"), 5.0);
    assert_eq!((report.metric("space_ratio"), report.notes), (2.5, Vec::new()));
}

#[test]
fn window_s_states_how_many_files_it_covers() {
    let report = run_scenario("magicube", "duration = '1500ms'");
    assert_has_note(&report, "`window_s` covers only the 1 of 2 written files");
}

#[test]
fn rounds_to_spread_states_how_many_votes_it_covers() {
    assert_eq!(run_scenario("gossip", "params.jobs = 1").notes, [""; 0]);
    let settings = "params.jobs = 2
        fault = [{ kind = 'crash', hosts = 'voter-0', when = { event = 'Committed', after = '900ms' } }]";
    assert_has_note(&run_scenario("gossip", settings), "only the 5 of 9 votes");
}

#[test]
fn a_request_that_may_yet_be_answered_does_not_lower_availability() {
    let report = run_scenario("vega-warden", "duration = '2001ms'\nparams.move_interval = '0s'");
    assert!(report.metric("requests") > report.metric("requests_served"));
    assert_eq!(report.metric("availability"), 1.0);
}
