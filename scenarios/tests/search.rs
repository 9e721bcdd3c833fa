//! `search` and `merge` as scripts and people call them, and long searches of the catalog.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use shakedown::{Engine, Options, Scenario, Search, Verdict};
use shakedown_scenarios::{catalog, zoo};

const EASY_BUG: &str =
    "search two-phase-commit --set params.bug=abort-on-timeout --set duration=1s";

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shakedown"));
    command.args(arguments.split(' ')).arg("--json").current_dir(folder);
    command
}

fn shakedown(folder: &Path, arguments: &str) -> (i32, Value) {
    let output = command(folder, arguments).output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

/// The findings with each file's text in place of its path.
fn with_texts(mut findings: Value) -> Value {
    for failure in findings["failures"].as_array_mut().unwrap() {
        failure["file"] = fs::read_to_string(failure["file"].as_str().unwrap()).unwrap().into();
    }
    findings
}

#[test]
fn a_failure_replays_on_both_engines_from_another_folder_with_the_files_that_it_reads() {
    let (here, there) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::write(here.path().join("rtt.csv"), "from,east,west\neast,2,8\nwest,8,2\n").unwrap();
    let arguments = format!(
        "{EASY_BUG} --set params.participants=5 --set network.matrix=rtt.csv --seeds 60 --first"
    );
    let (status, findings) = shakedown(here.path(), &arguments);
    assert_eq!(status, 1, "{findings:#}");
    let failure = &findings["failures"][0];
    assert!(failure["faults_after"].as_u64() <= failure["faults_before"].as_u64());
    let file = PathBuf::from(failure["file"].as_str().unwrap());
    let saved = Scenario::parse(&fs::read_to_string(&file).unwrap()).unwrap();
    assert_eq!(saved.format, Some(1));
    assert!(saved.params["participants"].as_integer() < Some(5));

    fs::rename(file.parent().unwrap(), there.path().join("moved")).unwrap();
    drop(here);
    for engine in Engine::ALL {
        let (status, report) =
            shakedown(there.path(), &format!("run moved/scenario.toml --engine {engine}"));
        assert_eq!((status, &report["seed"]), (1, &failure["seed"]), "{report:#}");
        assert_eq!(report["violations"][0]["property"], failure["property"]);
    }
}

#[test]
fn merged_shards_are_the_whole_search_and_wrong_ones_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| shakedown(folder.path(), arguments);
    let search = |rest: &str| run(&format!("{EASY_BUG} --no-shrink {rest}"));
    let (_, whole) = search("--seeds 80 --out whole");
    let (_, first) = search("--seeds 80 --shard 0/2 --out a");
    let beside = |findings: &Value| {
        Path::new(findings["failures"][0]["file"].as_str().unwrap())
            .with_file_name(".shakedown-a.partial")
    };
    fs::write(beside(&first), "what a kill left of a trace").unwrap();
    search("--seeds 80 --shard 1/2 --out b");
    search("--seeds 70 --shard 1/2 --out c");
    let (status, merged) = run("merge b a --out merged");
    assert_eq!((status, &merged["runs"]), (1, &80.into()));
    assert!(merged["failures"][0]["file"].as_str().unwrap().contains("merged"));
    assert!(!beside(&merged).exists());
    assert_eq!(with_texts(merged), with_texts(whole));
    for (shards, problem) in
        [("a", "1/2 is missing"), ("a a b", "0/2 is repeated"), ("a b c", "c is foreign")]
    {
        let (status, output) = run(&format!("merge {shards} --out never"));
        assert!(status == 2 && output["error"].as_str().unwrap().contains(problem), "{output}");
    }
}

#[test]
fn a_pass_ignores_expectations_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (status, findings) =
        shakedown(folder.path(), "search heartbeat-crash --set expect.acks=-1 --time 1ms");
    assert!(status == 0 && findings["runs"].as_u64() > Some(0), "{findings:#}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    let misspelt = "system = 'heartbeat'\n[[fault]]\nkind = 'loss'\nmessage = 'Pign'\n";
    fs::write(folder.path().join("misspelt.toml"), misspelt).unwrap();
    for (arguments, cause) in [
        ("raft", "--seeds"),
        ("raft --seeds 5 --time 1s", "cannot be used with"),
        ("raft --seeds 0", "at least one seed"),
        ("raft --seeds 5 --shard 2/2", "count from 0"),
        ("raft --seeds 5 --out file/inside", "cannot write"),
        ("raft --seeds 5 --set chaos.hosts=sever-0", "`server-0`"),
        ("misspelt.toml --time 1h", "did you mean `Ping`"),
    ] {
        let (status, output) = shakedown(folder.path(), &format!("search {arguments}"));
        assert!(
            status == 2 && output["error"].as_str().unwrap().contains(cause),
            "{arguments}: {output}"
        );
    }
}

#[test]
fn a_search_that_is_killed_has_left_its_seed_and_its_failure() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = command(folder.path(), &format!("{EASY_BUG} --time 1m --jobs 1"));
    let mut search = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(search.stderr.take().unwrap()).lines().take(2);
    let lines: Vec<String> = lines.map(Result::unwrap).collect();
    search.kill().unwrap();
    search.wait().unwrap();
    assert_eq!(lines[0], "search: from seed 0");
    let (_, file) = lines[1].split_once("saved as ").unwrap();
    assert_eq!(shakedown(folder.path(), &format!("run {file}")).0, 1);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_search_with_its_summary() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = command(folder.path(), "search paxos --time 1m --jobs 1");
    let mut search = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(search.stderr.as_mut().unwrap()).lines().next();
    Command::new("sh").args(["-c", &format!("kill -INT {}", search.id())]).status().unwrap();
    let output = search.wait_with_output().unwrap();
    let findings: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &findings["interrupted"]), (Some(130), &true.into()));
}

#[test]
#[ignore = "many seeds"]
fn every_bug_in_the_zoo_is_found_and_its_scenario_fails_on_both_engines() {
    let catalog = catalog();
    let bugs = zoo::bugs(&catalog);
    assert!(bugs.len() >= 12);
    for (name, scenario) in bugs {
        let findings =
            Search::new().seeds(100_000).stop_at_failure().run(&scenario, &catalog).unwrap();
        let failure = findings.failures.first().unwrap_or_else(|| panic!("{name}: {findings}"));
        let mut shrunk = failure.scenario.clone().unwrap();
        for engine in Engine::ALL {
            let report = shrunk.run(&catalog, Options::bare(shrunk.seed).on(engine)).unwrap();
            assert_eq!(
                report.failure().map(|first| &first.property),
                Some(&failure.property),
                "{name}"
            );
        }
        // The failure is the bug's, and not an effect of shrinking.
        shrunk.params.insert("bug".into(), "none".into());
        shrunk.faults = shrunk.faults.into_iter().map(|fault| fault.optional()).collect();
        let report = shrunk.run(&catalog, shrunk.options()).unwrap();
        assert_eq!(report.verdict, Verdict::Pass, "{name}: {report}");
    }
}
