//! Failure logs, job logs and workflows, from the file to the run's report.

use serde_json::Value;

use crate::scratch::Scratch;

const LANL_LOG: &str = "System,nodenumz,Prob Started,Prob Fixed\n\
    16,0,3/6/2001 6:00,3/6/2001 8:00\n\
    20,0,3/6/2001 6:00,3/6/2001 7:00\n";

/// The JSON report of `run` with `arguments`, where the file `input` holds `content`.
fn run_with_input(scratch: &Scratch, arguments: &str, content: &str) -> Value {
    scratch.write("input", content);
    serde_json::from_str(&scratch.run(0, &format!("run {arguments} --json"))).unwrap()
}

fn replay_log(scratch: &Scratch, log: &str, keys: &str) -> Value {
    let scenario = "system = 'heartbeat'\nduration = '100d'\nparams.period = '10d'\n\
        [[fault]]\nkind = 'trace'\nfile = 'input'\n";
    scratch.write("replay.toml", format!("{scenario}{keys}"));
    run_with_input(scratch, "replay.toml", log)
}

#[test]
fn a_replay_applies_the_date_order_unit_and_time_zone() {
    let columns = "columns = { node = 'node', start = 'start_ms', end = 'end_ms' }";
    for (log, keys, expected_downtime) in [
        (
            "node,start,end\na,03.04.2024 10:00,03.05.2024 10:00\n",
            "dates = 'month-first'",
            86_400.0,
        ),
        ("node,start_ms,end_ms\na,1000,5000\n", columns, 4.0),
        ("node,start,end\na,1000,5000\n", "unit = 'ms'", 4.0),
        ("node,start,end\na,2024-03-31,2024-04-01\n", "time_zone = 'Europe/Berlin'", 82_800.0),
        (LANL_LOG, "", 10_800.0),
    ] {
        let report = replay_log(&Scratch::new(), log, keys);
        assert_eq!(report["host_downtime_s"], expected_downtime, "{log}{keys}");
    }
}

#[test]
fn a_report_counts_the_lanl_rows_without_a_node() {
    let scratch = Scratch::new();
    let log = format!("{LANL_LOG}17,,1/8/1997 8:40,1/8/1997 8:50\n");
    let report = replay_log(&scratch, &log, "");
    assert_eq!(report["host_downtime_s"], 10_800.0);
    assert_eq!(report["faults"][0]["effects"], 2);
    assert_eq!(report["faults"][0]["rows_without_node"], 1);
    assert!(scratch.run(0, "run replay.toml").contains("1 row with no node ignored"));
    scratch.refuses("run replay.toml --set fault.0.time_zone=Denver", "unknown time zone `Denver`");
}

#[test]
fn a_preempted_job_runs_once() {
    let log = "; Preemption: Double\n\
        1 0 0 100 1 -1 -1 1 -1 -1 1 1 1 1 1 1 -1 -1\n\
        1 0 0 60 1 -1 -1 1 -1 -1 2 1 1 1 1 1 -1 -1\n\
        1 0 10 40 1 -1 -1 1 -1 -1 3 1 1 1 1 1 -1 -1\n";
    let report = run_with_input(&Scratch::new(), "sla --set params.workload=input", log);
    assert_eq!(report["metrics"]["jobs_completed"].as_f64(), Some(1.0));
    assert_eq!(report["metrics"]["jobs_skipped"].as_f64(), Some(0.0));
}

#[test]
fn a_workflow_in_wfformat_1_6_runs() {
    let workflow = r#"{"name": "two-tasks", "schemaVersion": "1.6", "workflow": {
        "specification": {
            "tasks": [
                {"id": "a", "name": "a", "parents": [], "children": ["b"], "outputFiles": ["f"]},
                {"id": "b", "name": "b", "parents": ["a"], "children": [], "inputFiles": ["f"]}],
            "files": [{"id": "f", "sizeInBytes": 10}],
            "metrics": {"numberOfTasks": 2}},
        "execution": {
            "makespanInSeconds": 5, "executedAt": "2026-01-01T00:00:00Z",
            "tasks": [{"id": "a", "runtimeInSeconds": 2}, {"id": "b", "runtimeInSeconds": 3}]}}}"#;
    let report = run_with_input(&Scratch::new(), "workflow --set params.file=input", workflow);
    let makespan = report["metrics"]["makespan_s"].as_f64().unwrap();
    assert!((5.0..5.2).contains(&makespan), "{makespan}");
}
