//! A search never changes a saved failure, and its trace is that of its replay.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::Stdio,
};

use crate::scratch::Scratch;

const SEARCH: &str = "search two-phase-commit --set params.bug=abort-on-timeout --set duration=1s \
                      --seeds 60 --jobs 1 --out out";

/// Returns the directory of the search's first failure.
fn run_search(scratch: &Scratch, options: &str) -> String {
    let findings = scratch.run_json(1, &format!("{SEARCH} {options}"));
    let file = Path::new(findings["failures"][0]["file"].as_str().unwrap());
    format!("out/{}", file.parent().unwrap().file_name().unwrap().display())
}

#[test]
fn repeated_search_refers_to_the_saved_failure_and_keeps_its_comments() {
    let scratch = Scratch::new();
    let directory = run_search(&scratch, "");
    let file = format!("{directory}/scenario.toml");
    scratch.write(&file, scratch.read(&file) + "# Reported upstream.\n");
    let expected = scratch.files("out");
    assert_eq!(run_search(&scratch, ""), directory);
    assert_eq!(scratch.files("out"), expected);
}

#[test]
fn different_failure_at_the_same_seed_gets_its_own_directory() {
    let scratch = Scratch::new();
    let directory = run_search(&scratch, "--no-shrink");
    let expected = scratch.files(&directory);
    assert_ne!(run_search(&scratch, ""), directory);
    assert_eq!(scratch.files(&directory), expected);
}

#[test]
fn saved_failure_without_its_trace_is_not_reused() {
    let scratch = Scratch::new();
    let directory = run_search(&scratch, "");
    std::fs::remove_file(scratch.path(&directory).join("trace.jsonl")).unwrap();
    assert!(scratch.path(&run_search(&scratch, "")).join("trace.jsonl").is_file());
}

#[test]
fn killed_search_leaves_the_saved_failure_unchanged() {
    let scratch = Scratch::new();
    let directory = run_search(&scratch, "");
    let expected = scratch.files(&directory);
    let mut command = scratch.command(SEARCH);
    let mut search = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    // The first such line is for the saved failure, and the second comes before shrinking.
    let lines = BufReader::new(search.stderr.take().unwrap()).lines().map(Result::unwrap);
    lines.filter(|line| line.contains("saved as")).nth(1).unwrap();
    search.kill().unwrap();
    search.wait().unwrap();
    assert_eq!(scratch.files(&directory), expected);
}

#[test]
fn saved_trace_is_the_trace_of_the_replay() {
    let scratch = Scratch::new();
    scratch.write("rtt.csv", "from,east,west\neast,2,8\nwest,8,2\n");
    for options in ["", "--no-shrink --set params.participants=5 --set network.matrix=rtt.csv"] {
        let directory = run_search(&scratch, options);
        let text = scratch.run(1, &format!("run {directory}/scenario.toml --trace replay.jsonl"));
        let trace = scratch.read(&format!("{directory}/trace.jsonl"));
        assert_eq!(trace, scratch.read("replay.jsonl"));
        let end: serde_json::Value = serde_json::from_str(trace.lines().last().unwrap()).unwrap();
        assert!(text.contains(&format!("Digest: {}", end["digest"].as_str().unwrap())), "{text}");
    }
}
