//! Runs, searches and sweeps pass only what they have checked.

use crate::scratch::Scratch;

#[test]
fn nth_fault_does_not_mask_a_liveness_violation() {
    let scratch = Scratch::with_fixtures("verdicts");
    let findings =
        scratch.run_json(1, "search liveness-masked.toml --seeds 100 --first --no-shrink");
    assert_eq!(findings["failures"][0]["property"], "progress");
}

#[test]
fn search_is_unknown_if_no_run_evaluates_liveness() {
    let scratch = Scratch::with_fixtures("verdicts");
    let text = scratch.run(3, "search provider-never-up.toml --seeds 3");
    assert!(text.contains("no run evaluated `every-job-ends`"), "{text}");
    assert!(text.contains("note: in 3 of 3 runs: no job was completed"), "{text}");
    let findings = scratch.run_json(3, "search provider-never-up.toml --seeds 1");
    assert!(findings["notes"].to_string().contains("`every-job-ends` was not evaluated"));
}

#[test]
fn search_is_unknown_if_no_fault_acts() {
    let command = "search raft --set params.bug=stale-read --set chaos.storm=0s --seeds 5";
    let findings = Scratch::new().run_json(3, command);
    assert_eq!(findings["untested"], serde_json::json!(["no fault acted in any run"]));
}

#[test]
fn jobs_that_ended_before_a_permanent_fault_do_not_show_liveness() {
    let scratch = Scratch::with_fixtures("verdicts");
    let command = "run provider-never-up.toml --set duration=12s --set fault.0.at=5s";
    let report = scratch.run_json(3, command);
    assert!(report["metrics"]["jobs_completed"].as_u64() > Some(0), "{report:#}");
    scratch.run(3, &format!("{command} --set duration=30s --set fault.0.hosts=client"));
    scratch.run(0, &format!("{command} --set params.jobs=1"));
    scratch.run(0, &format!("{command} --set params.jobs=100 --set fault.0.hosts=vm-0-1"));
}

#[test]
fn scenario_can_expect_a_property_to_be_not_evaluated() {
    let scratch = Scratch::with_fixtures("verdicts");
    let expectation = "--set expect.not_evaluated=every-job-ends";
    scratch.run(3, "run provider-never-up.toml");
    scratch.run(0, &format!("run provider-never-up.toml {expectation}"));
    let report = scratch.run_json(1, &format!("run acft {expectation}"));
    assert_eq!(report["violations"][0]["property"], "expect.not_evaluated");
    scratch.refuses("run acft --set expect.not_evaluated=every-job-end", "`every-job-ends`");
}

#[test]
fn sweep_fails_only_the_cell_in_which_a_fault_is_idle() {
    let scratch = Scratch::with_fixtures("verdicts");
    let command =
        "sweep idle-fault-in-one-cell.toml --vary system=acft,haproxy,sla --seeds 2 --out out";
    let text = scratch.run(0, command);
    assert!(text.contains("FAIL    system=sla: fault.0 (disk) acted in no run"), "{text}");
    let failures = scratch.table("out/failures.csv");
    let failures: Vec<_> =
        failures.iter().map(|row| (&*row["system"], &*row["property"])).collect();
    assert_eq!(failures, [("sla", "idle-fault"); 2]);
    assert!(scratch.read("out/report.html").contains("system=sla: fault.0 (disk) acted in no run"));
}

#[test]
fn scenario_sets_the_message_rate_limit() {
    let report = Scratch::new().run_json(1, "run heartbeat --set message_rate_limit=3");
    assert_eq!(report["violations"][0]["property"], "message-storm");
    assert!(report["notes"][0].as_str().unwrap().starts_with("the run is cut off"));
}

#[test]
fn progress_before_a_permanent_fault_does_not_satisfy_liveness() {
    let scratch = Scratch::new();
    for (system, duration, fault) in [
        ("heartbeat", "10s", "kind = 'pause', at = '2s'"),
        ("heartbeat", "10s", "kind = 'loss', at = '8s'"),
        ("placement", "60s", "kind = 'crash', at = '57s'"),
        ("acft", "4s", "kind = 'pause', at = '2800ms'"),
    ] {
        let text = format!("system = '{system}'\nduration = '{duration}'\nfault = [{{ {fault} }}]");
        scratch.write("stopped.toml", text);
        scratch.run(3, "run stopped.toml");
    }
}

#[test]
fn recovery_without_any_fault_is_a_violation() {
    let report =
        Scratch::new().run_json(1, "run acft --set params.dead_time=12ms --set duration=3s");
    assert_eq!(report["violations"][0]["property"], "no-needless-recovery");
}
