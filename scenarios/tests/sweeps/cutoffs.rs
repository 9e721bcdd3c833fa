//! A run lasts until its work has ended, or every output says that it was cut off.

use crate::scratch::Scratch;

const QUEUE: &str = "sweep queue-cut-off.toml --vary params.replica_sets=1,2,4 --seeds 1 --out out";

#[test]
fn run_without_duration_finishes_its_queued_jobs() {
    let results = Scratch::with_fixtures("verdicts").run_json(0, QUEUE);
    for (cell, expected) in results["cells"].as_array().unwrap().iter().zip([190.0, 90.0, 41.0]) {
        let turnaround = cell["metrics"]["turnaround_s"]["mean"].as_f64().unwrap();
        assert!((turnaround / expected - 1.0).abs() < 0.05, "{turnaround}");
        assert_eq!(cell["metrics"]["jobs_completed"]["mean"], 200.0);
    }
    assert_eq!(results["notes"], serde_json::json!([]));
}

#[test]
fn cutoff_is_stated_in_every_output_of_a_sweep() {
    let scratch = Scratch::with_fixtures("verdicts");
    let command = format!("{QUEUE} --set duration=10s");
    let outputs = [
        scratch.run(0, &command),
        scratch.run_json(0, &command)["notes"].to_string(),
        scratch.table("out/runs.csv")[0]["notes"].clone(),
        scratch.table("out/summary.csv")[0]["notes"].clone(),
        scratch.read("out/report.html"),
    ];
    for output in outputs {
        assert!(output.contains("the run is cut off at 10s with 5 of its 200 jobs"), "{output}");
    }
    assert!(scratch.read("out/plots/turnaround_s-mean.svg").contains("cut off in 3 cells"));
}

#[test]
fn compare_states_a_cutoff() {
    let text =
        Scratch::new().run(0, "compare --systems haproxy --seeds 1 --set duration=9m --out out");
    assert!(text.contains("system=haproxy, profile=none: in 1 of 1 run: the run is cut"), "{text}");
}

fn replay_log(second_outage: &str, options: &str) -> serde_json::Value {
    let scratch = Scratch::new();
    scratch.write("log.csv", format!("node,start,end\nnode-0,0,5\nnode-1,{second_outage}\n"));
    scratch
        .write("log.toml", "system = 'heartbeat'\nfault = [{ kind = 'trace', file = 'log.csv' }]");
    scratch.run_json(0, &format!("run log.toml {options}"))
}

#[test]
fn run_without_duration_replays_its_whole_failure_log() {
    let report = replay_log("100,107", "");
    assert_eq!((&report["host_downtime_s"], &report["sim_time_s"]), (&12.0.into(), &137.0.into()));
    assert_eq!(report["notes"], serde_json::json!([]));
}

#[test]
fn failure_log_that_outlasts_the_run_is_stated() {
    for report in [replay_log("100,107", "--set duration=30s"), replay_log("9000000,9000007", "")] {
        assert_eq!(
            (&report["host_downtime_s"], &report["sim_time_s"]),
            (&5.0.into(), &30.0.into())
        );
        assert!(report["notes"][0].as_str().unwrap().contains("1 of its 2 outages"), "{report:#}");
    }
}
