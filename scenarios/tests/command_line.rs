//! `list`, `describe` and `run`, as scripts and people call them.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

struct Output {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Output {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}

fn shakedown_in(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shakedown"));
    let output = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn shakedown(arguments: &str) -> Output {
    shakedown_in(&std::env::temp_dir(), arguments)
}

fn run_file(text: &str, arguments: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mine.toml"), text).unwrap();
    shakedown_in(folder.path(), format!("run mine.toml {arguments}").trim())
}

#[test]
fn every_system_is_listed_described_and_passes_at_its_defaults() {
    let list = shakedown("list --json").json();
    assert!(list["scenarios"].as_array().unwrap().contains(&json!("heartbeat-crash")));
    for system in list["systems"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()) {
        let description = shakedown(&format!("describe {system} --json")).json();
        for (name, parameter) in description["params"].as_object().unwrap() {
            assert!(
                parameter.get("default").is_some() && parameter["about"] != "",
                "{system}: {name}"
            );
        }
        let report = shakedown(&format!("run {system} --json")).json();
        assert_eq!(report["verdict"], "pass", "{report:#}");
    }
    assert_eq!(
        shakedown("describe heartbeat --json").json()["params"]["period"]["default"],
        "100ms"
    );
}

#[test]
fn the_report_has_the_keys_that_scripts_rely_on() {
    let mut report = shakedown("run heartbeat-crash --seed 7 --json").json();
    assert_eq!(report["digest"].take().as_str().unwrap().len(), 16);
    let messages = report["messages"].take();
    assert!(
        ["sent", "delivered", "dropped", "duplicated"].iter().all(|key| messages[key].is_u64())
    );
    assert!(report["metrics"].take()["acks"].is_u64());
    assert_eq!(report["faults"].take()[0], json!({ "kind": "crash", "effects": 1 }));
    let expected = json!({
        "system": "heartbeat", "seed": 7, "engine": "fast", "verdict": "pass", "violations": [],
        "sim_time_s": 10.0, "host_downtime_s": 1.0, "sometimes": {}, "notes": [],
        "digest": null, "messages": null, "faults": null, "metrics": null,
    });
    assert_eq!(report, expected);
}

const LOSSY: &str = r#"
system = "heartbeat"
duration = "2s"

[params]
hosts = 9

[params.heartbeat]
hosts = 3

[[fault]]
kind = "loss"
name = "drops"
rate = 0.5
"#;

#[test]
fn set_reaches_any_key() {
    let dropped = |arguments| run_file(LOSSY, arguments).json()["messages"].clone();
    assert_eq!(dropped("--json --set fault.drops.rate=0")["dropped"], 0);
    assert_eq!(dropped("--json --set fault.drops.rate=1")["sent"], 3 * 2 * 20);
    assert_eq!(
        dropped("--json --set fault.drops.rate=1 --set params.hosts=4 --set duration=1s")["sent"],
        4 * 3 * 10
    );
    assert_eq!(
        run_file(LOSSY, "--json --set seed=5").json()["digest"],
        run_file(LOSSY, "--json --seed 5").json()["digest"]
    );
}

#[test]
fn a_missed_expectation_fails_with_a_command_that_replays_it() {
    let expecting =
        |line: &str, arguments| run_file(&format!("{LOSSY}[expect]\n{line}"), arguments);
    assert_eq!(expecting("acks = '> 10 and <= 100'\nhost_downtime_s = 0", "").status, 0);
    let missed = expecting("acks = '>= 100'", "--seed 3 --set network.latency=1ms..2ms");
    assert_eq!(missed.status, 1);
    assert!(missed.stdout.contains("FAIL  expect.acks (heartbeat, seed 3)"), "{}", missed.stdout);
    assert!(
        missed
            .stdout
            .contains("Replay: shakedown run mine.toml --set network.latency=1ms..2ms --seed 3")
    );
    let held = expecting("violates = 'peers-heard'", "--json");
    assert_eq!(
        (held.status, &held.json()["violations"][0]["property"]),
        (1, &json!("expect.violates"))
    );
}

#[test]
fn a_scenario_that_shows_a_failure_passes_only_with_it() {
    let far_apart = "system = 'heartbeat'\nduration = '6s'\nnetwork.latency = '1h'\n";
    let failed = run_file(far_apart, "--json");
    assert_eq!(
        (failed.status, &failed.json()["violations"][0]["property"]),
        (1, &json!("peers-heard"))
    );
    assert_eq!(run_file(far_apart, "--set expect.violates=peers-heard").status, 0);
    let with_idle_fault =
        format!("{far_apart}[[fault]]\nkind = 'loss'\nmessage = 'Ack'\nfor = '1ms'");
    assert_eq!(run_file(&with_idle_fault, "--set expect.violates=peers-heard").status, 1);
}

#[test]
fn a_bad_scenario_names_the_file_the_place_and_the_nearest_name() {
    let fault = |keys: &str| {
        format!("system = 'heartbeat'\n\n[[fault]]\nkind = 'crash'\n\n[[fault]]\n{keys}")
    };
    let plain = |keys: &str| format!("system = 'heartbeat'\n{keys}");
    for (text, place, why) in [
        (plain("seed = = 3"), ":2:8", "extra `=`"),
        (plain("duraton = '5s'"), ":2:1", "did you mean `duration`?"),
        (plain("duration = 5"), ":2:1", "with its unit"),
        (plain("format = 2"), ":2:1", "reads format 1"),
        ("system = 'hartbeat'".into(), ":1:1", "did you mean `heartbeat`?"),
        ("seed = 1".into(), "", "`system` is missing"),
        (plain("[params]\nhost = 3"), ":3:1", "did you mean `hosts`?"),
        (plain("[params.heartbeat]\nhosts = 0"), ":3:1", "0 is not from 1"),
        (plain("[params]\nhosts = 'many'"), ":3:1", "params.hosts: invalid type"),
        (plain("[params]\nhosts = 999999999999"), ":3:1", "is not from 1 to 1000000"),
        (plain("[params.hartbeat]\nhosts = 3"), ":2:9", "did you mean `heartbeat`?"),
        (plain("[groups]\nrack = ['node-0', 'nod-1']"), ":3:1", "did you mean `node-1`?"),
        (plain("[expect]\nack = 3"), ":3:1", "did you mean `acks`?"),
        (plain("[expect]\nacks = 'lots'"), ":3:1", "comparison"),
        (plain("[expect]\nviolates = 'peers'"), ":3:1", "did you mean `peers-heard`?"),
        (plain("[chaos]\nkinds = ['crush']"), ":3:10", "did you mean `crash`?"),
        (plain("[network]\nlatency = '9ms..1ms'"), ":3:1", "write 1ms..9ms"),
        (fault("kind = 'partiton'"), ":7:1", "did you mean `partition`?"),
        (fault("kind = 'crash'\nhost = 'node-1'"), ":8:1", "did you mean `hosts`?"),
        (fault("kind = 'crash'\nhosts = 'node1'"), ":8:1", "did you mean `node-1`?"),
        (fault("kind = 'crash'\nat = '31s'"), ":8:1", "the run ends at 30s"),
        (fault("kind = 'loss'\nrate = 1.5"), ":8:1", "1.5 is not from 0 to 1"),
        (fault("kind = 'loss'\nrate = nan"), ":8:1", "NaN is not from 0 to 1"),
        (fault("kind = 'churn'\nmtbf = '5s'"), ":6:1", "needs `mttr`"),
        (fault("kind = 'trace'\nfile = 'mine.tom'"), ":8:1", "did you mean `mine.toml`?"),
        (plain("[[fault]]\nkind = 'loss'\nmessage = 'Pign'"), ":4:1", "did you mean `Ping`?"),
        (format!("a = {}", "[".repeat(100_000)), ":1:", "recurs"),
    ] {
        let Output { status, stdout, stderr } = run_file(&text, "");
        let located = stderr.starts_with(&format!("error: mine.toml{place}"));
        assert!(
            status == 2 && stdout.is_empty() && located && stderr.contains(why),
            "{text:.200}\n{stderr}"
        );
    }
}

#[test]
fn bad_arguments_exit_with_2_and_with_json_print_an_error_object() {
    for (arguments, why) in [
        ("run heartbeat-crsh", "did you mean `heartbeat-crash`?"),
        ("run absent.toml", "cannot read absent.toml"),
        ("run heartbeat --engine turmoyl", "did you mean `turmoil`?"),
        ("run heartbeat --set params.fanot=1", "--set params.fanot=1"),
        ("run heartbeat-crash --set fault.boom.at=1s", "unknown name `boom`"),
        ("run heartbeat-crash --set fault.0.hosts=['node-0','@leader']", "unknown role `leader`"),
        ("search heartbeat-crash --seeds 1 --set fault.0.hosts=@leader", "unknown role `@leader`"),
        ("run heartbeat --set seed='7'", "expected a whole number"),
        ("run heartbeat --set seed", "KEY=VALUE"),
        ("describe hartbeat", "did you mean `heartbeat`?"),
    ] {
        let output = shakedown(&format!("{arguments} --json"));
        assert!(
            output.status == 2 && output.json()["error"].as_str().unwrap().contains(why),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn paths_are_relative_to_the_scenario_and_both_engines_write_one_trace() {
    let folder = tempfile::tempdir().unwrap();
    let inner = folder.path().join("inner");
    fs::create_dir(&inner).unwrap();
    fs::write(inner.join("log.csv"), "box,from,to\nnode-2,100,100.5\n").unwrap();
    let scenario = "system = 'heartbeat'\nduration = '1s'\n[[fault]]\nkind = 'trace'\nfile = 'log.csv'\n\
                    columns = { node = 'box', start = 'from', end = 'to' }";
    fs::write(inner.join("mine.toml"), scenario).unwrap();
    let [fast, reference] = ["fast", "turmoil"].map(|engine| {
        let arguments =
            format!("run inner/mine.toml --engine {engine} --trace {engine}.jsonl --json");
        assert_eq!(shakedown_in(folder.path(), &arguments).json()["host_downtime_s"], 0.5);
        fs::read_to_string(folder.path().join(format!("{engine}.jsonl"))).unwrap()
    });
    assert_eq!(fast, reference);
    let lines: Vec<Value> = fast.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        (&lines[0]["format"], &lines[lines.len() - 1]["verdict"]),
        (&json!(1), &json!("pass"))
    );
    assert!(lines.is_sorted_by_key(|line| line["at_ms"].as_u64()));
    assert!(lines.iter().any(|line| line["event"] == "lost" && line["cause"] == "trace"));
}

#[test]
fn a_run_that_is_refused_leaves_an_earlier_trace_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("run.jsonl"), "earlier").unwrap();
    let arguments =
        "run heartbeat-crash --trace run.jsonl --set fault.0.kind=loss --set fault.0.message=Pign";
    assert_eq!(shakedown_in(folder.path(), arguments).status, 2);
    assert_eq!(fs::read_to_string(folder.path().join("run.jsonl")).unwrap(), "earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported() {
    let output = shakedown("run heartbeat --trace /dev/full");
    assert!(
        output.status == 2 && output.stderr.contains("cannot write /dev/full"),
        "{}",
        output.stderr
    );
}

#[test]
fn a_table_for_another_system_is_not_taken_for_a_parameter() {
    let text = "system = 'acft'\n[params.heartbeat]\nhosts = 3";
    assert_eq!(run_file(text, "").status, 0);
}

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    for arguments in ["--trace mine.toml", "--html ./mine.toml", "--trace same --html same"] {
        let output = run_file(LOSSY, arguments);
        assert!(output.status == 2 && output.stderr.contains("choose a new name"), "{arguments}");
    }
}

#[test]
fn a_saved_failure_does_not_outlive_the_input_that_it_was_found_on() {
    let folder = tempfile::tempdir().unwrap();
    let scenario =
        "system = 'heartbeat'\nduration = '12s'\nparams.hosts = 2\nnetwork.matrix = 'rtt.csv'";
    fs::write(folder.path().join("far.toml"), scenario).unwrap();
    let search_with = |round_trip: u32| {
        fs::write(folder.path().join("rtt.csv"), format!("from,a\na,{round_trip}\n")).unwrap();
        shakedown_in(folder.path(), "search far.toml --seeds 1 --out saved").status
    };
    assert_eq!([search_with(1_000_000), search_with(10)], [1, 0]);
}

#[test]
fn completions_offer_the_built_in_names() {
    let line = |shell: &str, with: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_shakedown"));
        let script = command.args(["completions", shell]).output().unwrap().stdout;
        String::from_utf8(script)
            .unwrap()
            .lines()
            .find(|line| line.contains(with))
            .unwrap()
            .to_owned()
    };
    let run = line("bash", "--trace --html");
    assert!(run.contains(" raft ") && run.contains(" acft-migration "), "{run}");
    assert!(line("zsh", ":system").contains(" raft "));
}
