//! The directories under `format-1` were written by version 0.1.0, and must keep opening.

use crate::scratch::Scratch;

#[test]
fn sweep_shards_merge() {
    let scratch = Scratch::with_fixtures("format-1");
    scratch.run(0, "merge sweep-0 sweep-1 --out merged");
    let runs = scratch.table("merged/runs.csv");
    let downtimes: Vec<&str> = runs.iter().map(|row| &*row["host_downtime_s"]).collect();
    assert_eq!(downtimes, ["2.066", "12.95", "3.82", "18.161"]);
    assert!(runs.iter().all(|row| row["notes"].contains("stored by an earlier shakedown")));
}

#[test]
fn sweep_resumes() {
    let scratch = Scratch::with_fixtures("format-1");
    let journal = scratch.read("sweep-0/journal.jsonl");
    scratch.write("sweep-0/journal.jsonl", journal.split_inclusive('\n').next().unwrap());
    let command = "sweep churn.toml --seeds 2 --vary params.hosts=2,3 --shard 0/2 --out sweep-0";
    let results = scratch.run_json(0, command);
    assert_eq!((&results["resumed"], &results["runs"]), (&1.into(), &2.into()));
}

#[test]
fn search_shards_merge_and_the_saved_failure_replays() {
    let scratch = Scratch::with_fixtures("format-1");
    let findings = scratch.run_json(1, "merge search-0 search-1 --out merged");
    assert_eq!(findings["runs"], 70);
    let report = scratch.run_json(1, "run merged/atomicity-0-1d3dfb70/scenario.toml");
    assert_eq!(report["violations"][0]["property"], "atomicity");
}

#[test]
fn search_tries_the_saved_failure_first() {
    let command = "search two-phase-commit --set params.bug=abort-on-timeout --set duration=1s \
                   --seeds 1 --first --out search-0";
    let findings = Scratch::with_fixtures("format-1").run_json(1, command);
    assert_eq!((&findings["runs"], &findings["failures"][0]["found_at"]), (&0.into(), &().into()));
}
