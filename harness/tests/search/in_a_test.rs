//! These run `one_line` in a process of its own, as a developer would with `cargo test`.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use shakedown::{Fault, Search, Sim};

use crate::store::{Bug, store};

/// `CODE` stands for the state of the developer's code.
fn set_up(sim: &mut Sim) {
    match env::var("CODE").as_deref() {
        Ok("broken") => store(sim, Bug::NoRetry),
        Ok("rewritten") => sim.hosts(["client", "server"], |_| {}),
        _ => store(sim, Bug::None),
    }
    sim.tolerates(Fault::loss("*", 0.4));
}

#[test]
fn one_line() {
    let findings = Search::new().seeds(40).check(set_up);
    assert!(findings.failures.is_empty());
}

fn command(out: &Path, variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    for name in ["SEED", "SEEDS", "TIME", "REPLAY"] {
        command.env_remove(format!("SHAKEDOWN_{name}"));
    }
    command
        .args(["in_a_test::one_line", "--exact"])
        .env("SHAKEDOWN_OUT", out)
        .envs(variables.to_vec());
    command
}

/// Whether the test passed, and what it printed.
fn run(out: &Path, variables: &[(&str, &str)]) -> (bool, String) {
    let output = command(out, variables).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn only_entry(folder: &Path) -> PathBuf {
    let mut entries: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries.remove(0)
}

#[test]
fn the_environment_sets_the_budget_and_the_first_seed() {
    let out = tempfile::tempdir().unwrap();
    let (passed, text) = run(out.path(), &[("SHAKEDOWN_SEEDS", "3"), ("SHAKEDOWN_SEED", "500")]);
    assert!(passed && text.contains("in_a_test::one_line: 3 runs from seed 500"), "{text}");
    assert!(text.contains("in_a_test::one_line: PASS  3 runs"), "{text}");
    assert!(run(out.path(), &[("SHAKEDOWN_TIME", "1ms")]).0);
    assert_eq!(fs::read_dir(out.path()).unwrap().count(), 0);
    let (passed, text) = run(out.path(), &[("SHAKEDOWN_SEEDS", "lots")]);
    assert!(!passed && text.contains("SHAKEDOWN_SEEDS cannot be `lots`"), "{text}");
}

#[test]
fn a_failure_leaves_one_folder_and_a_command_that_needs_no_file() {
    let (out, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (passed, text) = run(out.path(), &[("CODE", "broken")]);
    assert!(!passed && text.contains("FAIL  progress"), "{text}");
    let folder = only_entry(&only_entry(out.path()));
    assert!(fs::read_to_string(folder.join("scenario.toml")).unwrap().starts_with("format = 1\n"));
    assert!(fs::read_to_string(folder.join("trace.jsonl")).unwrap().contains(r#""event":"lost""#));

    let line = text.lines().find(|line| line.starts_with("Replay: ")).unwrap();
    assert!(line.ends_with("in_a_test::one_line -- --exact"), "{line}");
    let replay = |code| {
        run(
            elsewhere.path(),
            &[("CODE", code), ("SHAKEDOWN_REPLAY", line.split('\'').nth(1).unwrap())],
        )
    };
    let (passed, text) = replay("broken");
    assert!(!passed && text.contains("FAIL  progress"), "{text}");
    assert!(replay("fixed").0);
    assert!(!replay("rewritten").0);
}

#[test]
fn a_saved_failure_is_tried_first_and_never_passes_silently() {
    let out = tempfile::tempdir().unwrap();
    assert!(!run(out.path(), &[("CODE", "broken")]).0);
    let (passed, text) = run(out.path(), &[("CODE", "broken"), ("SHAKEDOWN_SEED", "9000")]);
    assert!(!passed && text.contains("by an earlier search") && text.contains("0 runs"), "{text}");
    let (passed, text) = run(out.path(), &[("CODE", "fixed")]);
    assert!(passed && text.contains("1 saved failure passed") && !text.contains("stale"), "{text}");
    let (_, text) = run(out.path(), &[("CODE", "rewritten")]);
    assert!(text.contains("a saved failure is stale"), "{text}");
}

#[test]
fn a_test_that_is_killed_has_shown_its_seed() {
    let out = tempfile::tempdir().unwrap();
    let mut command = command(out.path(), &[("SHAKEDOWN_TIME", "1m"), ("SHAKEDOWN_SEED", "77")]);
    let mut test = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(test.stderr.take().unwrap()).lines().next();
    test.kill().unwrap();
    assert!(!test.wait().unwrap().success());
    assert_eq!(line.unwrap().unwrap(), "search in_a_test::one_line: from seed 77");
}
