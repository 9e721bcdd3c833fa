//! A full disk, a closed pipe or Ctrl-C leaves whole files or none.

use std::{fs, io};

use crate::scratch::Scratch;

const SHORT_RUN: &str = "run heartbeat --set duration=1s";
const LAB: &str = "lab start gossip --source file:///course --rev abc";

fn names(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let scratch = Scratch::new();
    for (command, status) in [
        ("list", 0),
        ("completions bash", 0),
        ("run churn.toml --html run.html", 3),
        ("run absent.toml --json", 2),
        ("search churn.toml --seeds 1 --out found", 3),
        ("sweep churn.toml --seeds 1 --out out", 0),
        ("merge out --out merged", 0),
        (&format!("{LAB} lab"), 0),
    ] {
        let (_, closed) = io::pipe().unwrap();
        let mut child = scratch.command(command);
        child.stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(child.status().unwrap().code(), Some(status), "{command}");
    }
}

#[test]
fn a_lab_of_a_newer_format_is_refused_as_that() {
    let scratch = Scratch::new();
    scratch.write("lab/lab.toml", "format = 2\nexercise = 'gossip'");
    scratch.refuses("lab grade lab", "format 2 needs another version");
}

#[test]
fn every_file_states_its_format_but_a_sweeps_tables() {
    let scratch = Scratch::new();
    scratch.run(0, &format!("{SHORT_RUN} --html out/run.html --trace out/run.jsonl"));
    scratch.run(0, "sweep churn.toml --seeds 1 --out out/sweep");
    scratch.run(1, &format!("{} --shard 0/1 --out out/search", crate::FAILING_SEARCH));
    let mut bare = Vec::new();
    for (path, text) in scratch.files("out") {
        let version = match path.extension().and_then(|extension| extension.to_str()) {
            Some("html") => ", format 1\">",
            Some("svg") => ", format 1</metadata>",
            Some("json") => "\"format\": 1,",
            Some("jsonl") => "\"format\":1,",
            _ => "format = 1\n",
        };
        if !text.contains(version) && !text.is_empty() {
            bare.push(path);
        }
    }
    let tables = ["sweep/failures.csv", "sweep/runs.csv", "sweep/summary.csv"];
    assert_eq!(bare, tables.map(std::path::PathBuf::from));
}

#[test]
fn a_journal_of_a_newer_format_is_refused_and_kept() {
    let (scratch, sweep) = (Scratch::new(), "sweep churn.toml --seeds 1 --out out");
    scratch.run(0, sweep);
    let newer = scratch.read("out/journal.jsonl").replace("\"format\":1", "\"format\":2");
    scratch.write("out/journal.jsonl", &newer);
    scratch.refuses(sweep, "journal.jsonl: this shakedown reads format 1, not 2");
    assert_eq!(scratch.read("out/journal.jsonl"), newer);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_what_was_there() {
    let scratch = Scratch::new();
    scratch.write("kept/earlier", "earlier");
    std::os::unix::fs::symlink("kept/earlier", scratch.path("link")).unwrap();
    fs::create_dir(scratch.path("empty")).unwrap();
    for command in [
        format!("{SHORT_RUN} --trace kept/earlier"),
        format!("{SHORT_RUN} --html kept/new.html"),
        format!("{SHORT_RUN} --html link"),
        format!("{LAB} kept/lab"),
        format!("{LAB} empty"),
        "completions bash > script".into(),
    ] {
        let text = scratch.run_on_small_disk(4, &command);
        assert!(text.contains("cannot write"), "{command}\n{text}");
        assert_eq!([names(&scratch, "kept"), names(&scratch, "empty")].concat(), ["earlier"]);
        assert_eq!(scratch.read("link"), "earlier");
    }
    scratch.run(0, &format!("{SHORT_RUN} --html link"));
    assert!(scratch.path("link").is_symlink() && scratch.read("kept/earlier").contains("</html>"));
}

#[cfg(unix)]
#[test]
fn a_search_that_fills_the_disk_leaves_a_failure_that_replays() {
    let scratch = Scratch::new();
    let text = scratch.run_on_small_disk(8, &format!("{} --out found", crate::FAILING_SEARCH));
    assert!(text.contains("cannot write"), "{text}");
    let failure = format!("found/{}", names(&scratch, "found")[0]);
    assert_eq!(names(&scratch, &failure), ["scenario.toml"]);
    scratch.run(1, &format!("run {failure}/scenario.toml"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_no_part_of_a_trace() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("out")).unwrap();
    let endless = "run heartbeat --set duration=100y --trace out/run.jsonl --html out/run.html";
    let child = scratch.command(endless).spawn().unwrap();
    interrupt(&scratch, child, "INT", || !names(&scratch, "out").is_empty());
    assert_eq!(names(&scratch, "out"), [""; 0]);
}

/// Sends `signal` once the command `is_under_way`, and again until that has ended it. SIGTERM is
/// sent only once.
#[cfg(unix)]
fn interrupt(
    scratch: &Scratch,
    mut child: std::process::Child,
    signal: &str,
    is_under_way: impl Fn() -> bool,
) {
    let mut is_due = true;
    while child.try_wait().unwrap().is_none() {
        if is_due && is_under_way() {
            scratch.shell(&format!("kill -{signal} {}", child.id()));
            is_due = signal != "TERM";
        }
        std::thread::sleep(std::time::Duration::from_millis(30));
    }
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[cfg(unix)]
#[test]
fn a_run_that_never_ends_does_not_keep_a_sweep_alive() {
    for signal in ["INT", "TERM"] {
        let scratch = Scratch::new();
        let endless = "sweep heartbeat --set duration=100y --seeds 1 --out out";
        let child = scratch.command(endless).spawn().unwrap();
        interrupt(&scratch, child, signal, || scratch.path("out/journal.jsonl").exists());
        assert!(!scratch.path("out/runs.csv").exists());
        scratch.refuses("merge out --out merged", "unfinished");
    }
}

#[cfg(unix)]
#[test]
fn interrupted_grading_leaves_no_file_and_no_process() {
    use std::os::unix::fs::PermissionsExt;

    // Each program that it makes lists one test, which never ends.
    const RUSTC: &str = r#"#!/bin/sh
        echo '#!/bin/sh
            [ $1 = --list ] && echo "a: test" && exit
            echo $$ > "$STARTED"; exec sleep 60' > lab.exe
        chmod +x lab.exe"#;
    let scratch = Scratch::new();
    scratch.write("rustc", RUSTC);
    fs::set_permissions(scratch.path("rustc"), fs::Permissions::from_mode(0o755)).unwrap();
    scratch.run(0, &format!("{LAB} class/mine"));
    fs::create_dir(scratch.path("out")).unwrap();
    let class = "lab grade-all gossip class --out out/grades.csv --source file:///course --rev abc";
    for words in [class, "lab grade class/mine --build-dir out"] {
        let started = scratch.path("started");
        let mut command = scratch.command(words);
        command.env("CARGO", "true").env("RUSTC", scratch.path("rustc")).env("STARTED", &started);
        let child = command.env("TMPDIR", scratch.path("out")).spawn().unwrap();
        interrupt(&scratch, child, "TERM", || started.metadata().is_ok_and(|file| file.len() > 0));
        assert_eq!(names(&scratch, "out"), [""; 0]);
        assert!(!scratch.shell(&format!("kill -0 {}", scratch.read("started"))).status.success());
        fs::remove_file(started).unwrap();
    }
}
