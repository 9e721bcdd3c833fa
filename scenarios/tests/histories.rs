//! `shakedown check`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

/// The exit status, and all that is printed.
fn check_file(file: &Path, arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shakedown"));
    let output = command.arg("check").arg(file).args(arguments.split(' ')).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

fn check(history: &str, arguments: &str) -> (i32, String) {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("history.log");
    fs::write(&file, history).unwrap();
    check_file(&file, arguments)
}

const REGISTER: &str = "--model cas-register";

const STALE_READ: &str = "\
0 :invoke :write 1
0 :ok :write 1
1 :invoke :cas [1 2]
1 :ok :cas [1 2]
0 :invoke :read nil
0 :ok :read 1
";

#[test]
fn a_conflict_is_shown_by_its_lines() {
    let (status, text) = check(STALE_READ, REGISTER);
    assert_eq!(status, 1);
    let page = include_str!("../../docs/linearizability.md");
    assert!(page.contains(STALE_READ) && page.contains(&text), "{text}");

    let report: Value =
        serde_json::from_str(&check(STALE_READ, "--model cas-register --json").1).unwrap();
    assert_eq!((&report["verdict"], &report["operations"]), (&json!("fail"), &json!(3)));
    assert_eq!(report["conflict"]["operation"]["returned"], json!({ "line": 6 }));
}

#[test]
fn the_exit_status_tells_a_pass_from_an_unknown() {
    let fresh = STALE_READ.replace(":read 1", ":read 2");
    assert_eq!(check(&fresh, REGISTER).0, 0);
    let (status, text) = check(&fresh, "--model cas-register --budget 1");
    assert!(status == 3 && text.starts_with("UNKNOWN"), "{text}");
}

#[test]
fn each_way_for_an_operation_to_end_has_its_meaning() {
    for (ending, may_read) in [
        ("1 :ok :cas [1 2]", [false, true]),
        ("1 :info :cas :timed-out", [true, true]),
        ("", [true, true]),
        ("1 :fail :cas :timed-out", [true, false]),
        ("1 :fail :cas [1 2] :connection-refused", [true, false]),
        ("1 :fail :cas [1 2]", [true, false]),
    ] {
        let history = STALE_READ.replace("1 :ok :cas [1 2]", ending);
        let passes = |read| check(&history.replace(":read 1", read), REGISTER).0 == 0;
        assert_eq!([":read 1", ":read 2"].map(passes), may_read, "{ending}");
    }
}

#[test]
fn files_are_read_as_tools_and_editors_save_them() {
    let logged: String =
        STALE_READ.lines().map(|line| format!("INFO  jepsen.util - {line}\n")).collect();
    let (_, expected) = check(STALE_READ, REGISTER);
    for history in [
        logged.replace(" :", "\t:"),
        format!("\u{feff}{}", STALE_READ.replace('\n', " \r\n")),
        STALE_READ.replace('\n', "\r"),
        format!("{STALE_READ}\n; the end\n:nemesis :info :stop \"healed\"\n"),
    ] {
        assert_eq!(check(&history, REGISTER), (1, expected.clone()), "{history}");
    }
}

#[test]
fn keys_are_checked_apart() {
    let history = r#"
        {:process 0, :type :invoke, :f :append, :key "a", :value "x - \"y\"", :time 17}
        {:process :nemesis, :type :info, :f :start, :value {"n1" #{"n2"}}}
        {:type :ok, :process 0, :f :append, :key "a", :value "x - \"y\""}
        #jepsen.history.Op{:process 1, :type :invoke, :f :get, :key "b"}
        {:process 1, :type :ok, :f :get, :key "b", :value nil}"#;
    assert_eq!(check(history, "--model kv").0, 0);
    let (status, text) = check(&history.replace(r#""b""#, r#""a""#), "--model kv");
    assert!(status == 1 && text.contains(r#"on key "a""#), "{text}");
}

#[test]
fn a_line_that_is_not_understood_is_refused_by_its_number() {
    let deep = "[".repeat(100_000);
    for (line, cause) in [
        ("Analysis complete", "expected one event"),
        ("0 :ok :read", "expected one event"),
        ("0 :ok :read 1 0 :invoke :read nil", "expected one event"),
        ("0 :okay :read 1", "`:okay` is not"),
        ("0 :ok :read 1.0", "not 1.0"),
        ("0 :ok :read [1 2]", "does not match"),
        ("0 :ok :read [1 2 3]", "not a list of 3"),
        ("0 :ok :read 1,000", "after the value"),
        ("0 :ok :read null", "not null"),
        ("0 :fail :read nil :timeout 0 :invoke :write 1", "after the value"),
        ("1 :invoke :write [7 1]", "only some of its values"),
        ("1 :invoke :cas #{1 2}", "not a set"),
        (r#"{"process": 0, "type": "ok", "f": "read"}"#, "no `:value`"),
        (r#"{"process": 0, "type": "ok", "f": "read", "value": 1, "value": 2}"#, "duplicate"),
        (r#"{"process": 0, "type": ok}"#, "invalid JSON"),
        ("0 :ok :write 1", "invocation on line 1"),
        ("0 :invoke :read nil", "has not completed"),
        ("1 :ok :read 1", "no pending invocation"),
        ("1 :invoke :add 1", "`:add` is not"),
        ("1 :invoke :cas 1", "`[old new]`"),
        ("{:process 0, :type :ok, :f :read}", "no `:value`"),
        ("{:process 0, :type :ok, :f :read, :value 1, :value 2}", "twice"),
        ("{:process 0, :type :ok, :f :read, :key 1, :value 1}", "--model kv"),
        ("{:process 0, :type :ok, :f :read, :value 1", "not closed"),
        (&format!("0 :ok :read {deep}"), "nested"),
        (&format!("{{:error {deep}"), "nested"),
        (&format!("{{:error \"{}\"}}", "x".repeat(1 << 20)), "limit of 1 MiB"),
    ] {
        let (status, text) = check(&format!("0 :invoke :read nil\n{line}\n"), REGISTER);
        assert!(status == 2 && text.contains("history.log:2") && text.contains(cause), "{text}");
    }
    assert!(check(STALE_READ, "--model kv").1.contains("--model cas-register"));
    let (status, text) = check("\n", REGISTER);
    assert!(status == 2 && text.contains("no operations"), "{text}");
}

/// `STALE_READ`, with `format_event(process, type, f, value)` applied to each event.
fn format_events(format_event: impl Fn(&str, &str, &str, &str) -> String) -> Vec<String> {
    let format_line = |line: &str| {
        let columns: Vec<_> = line.splitn(4, ' ').collect();
        format_event(columns[0], columns[1], columns[2], columns[3])
    };
    STALE_READ.lines().map(format_line).collect()
}

fn format_edn_events() -> Vec<String> {
    format_events(|process, event_type, function, value| {
        format!("{{:process {process}, :type {event_type}, :f {function}, :value {value}}}")
    })
}

fn format_json_events() -> Vec<String> {
    format_events(|process, event_type, function, value| {
        let value = value.replace(' ', ",").replace("nil", "null");
        let (event_type, function) = (&event_type[1..], &function[1..]);
        format!(r#"{{"process":{process},"type":"{event_type}","f":"{function}","value":{value}}}"#)
    })
}

fn format_log(prefix: &str) -> String {
    STALE_READ.lines().map(|line| format!("{prefix}{}\n", line.replace(" :", "\t:"))).collect()
}

/// Asserts that `history` has the three operations of `STALE_READ`, with its read on `read_line`.
#[track_caller]
fn assert_stale_read(history: &str, read_line: usize) {
    let (status, text) = check(history, "--model cas-register --json");
    assert_eq!(status, 1, "{history:.2000}\n{text}");
    let report: Value = serde_json::from_str(&text).unwrap();
    let conflict = &report["conflict"];
    assert_eq!([&report["operations"], &report["completed"]], [3, 3]);
    assert_eq!([&conflict["operation"]["output"], &conflict["expected"]], ["1", "2"]);
    assert_eq!(conflict["operation"]["returned"]["line"], read_line, "{history:.2000}");
}

#[track_caller]
fn assert_refused(history: &str, line_number: usize, cause: &str) {
    let (status, text) = check(history, REGISTER);
    let location = format!("history.log:{line_number}:");
    assert!(status == 2 && text.contains(&location) && text.contains(cause), "{text}");
}

#[test]
fn edn_is_read_as_a_sequence_a_vector_or_a_list() {
    let events = format_edn_events();
    assert_stale_read(&events.join("\n"), 6);
    assert_stale_read(&format!("; [title\n[{}]\n", events.join("\n ")), 7);
    assert_stale_read(&format!("(\n{}\n#_{}\n) ; end", events.join(" ; }\r\n"), events[0]), 7);
    assert_stale_read(&format!("[{}]", events.join(" ")), 1);
    assert_stale_read(&events.join("\n").replace(", ", ",\n "), 21);
    assert_stale_read(&events.join("\n").replace('{', "#jepsen.history.Op{"), 6);
}

#[test]
fn unused_fields_may_hold_what_clojure_prints() {
    let fields = r##"{:exception #error {:via [{:at [a.b$c <init> "x.clj" 3]}]},
        :cause #object[java.net.Foo$Bar 0x1f2e "} ; \" #"], :at #inst "2020-01-01T00:00:00Z",
        :numbers [1N 1.5M 1/2 ##Inf], :others [\} #'a/b #"x+" #:a{:b #{1}}], "##;
    assert_stale_read(&format_edn_events().join("\n").replace('{', fields), 16);
}

#[test]
fn json_is_read_as_an_array_or_as_lines() {
    let events = format_json_events();
    let nemesis = r#"{"process":"nemesis","type":"info","f":"start","value":{"n1":["\u00e9]"]}}"#;
    assert_stale_read(&format!("{nemesis}\n{}\n", events.join("\n")), 7);
    let array = format!("[{}]", events.join(","));
    assert_stale_read(&array, 1);
    assert_stale_read(&format!("{:#}", array.parse::<Value>().unwrap()), 38);
}

#[test]
fn a_collection_on_one_line_may_exceed_the_limit_of_an_event() {
    let padding = format!("{{\"error\":\"{}\",", "x".repeat(200_000));
    assert_stale_read(&format!("[{}]", format_json_events().join(",").replace('{', &padding)), 1);
}

#[test]
fn a_truncated_or_repeated_collection_is_refused() {
    let vector = format!("[{}", format_edn_events().join("\n"));
    assert_refused(&vector, 6, "ends before the closing `]`");
    assert_refused(&format!("{vector}]\n{vector}]"), 7, "after the closing `]`");
    assert_refused(&format!("{vector}\n7]"), 7, "as a map, found 7");
    assert_refused(&vector.replacen("[1 2]}", "[1 2]", 1), 3, "invalid EDN");
}

#[test]
fn events_are_found_in_logs_and_console_output() {
    for prefix in [
        "2021-02-26 23:39:01,300{GMT}\tINFO\t[jepsen worker 1] jepsen.util: ",
        "INFO\t[jepsen worker 1] jepsen.print: ",
        "INFO [2021-02-24 17:19:15,598] jepsen worker 0 - jepsen.util ",
        "INFO  jepsen.util - ",
        "[main] INFO my.test - ",
    ] {
        let log = format!(
            "{prefix}Relative time begins now\n\
             {{:name \"it's (unbalanced\n\
             {prefix}:nemesis\t:info\t:start\t[:isolated {{\"n1\" #{{\"n2\"}}}}]\n\
             {}\
             \tat jepsen.util$retry.invoke(util.clj:5)\n\
             {prefix}{{:valid? false, :op {{:process 0, :type :ok,\n\
             {{:process 0, :type :ok, :f :read, :value 1}}}}\n\
             Analysis invalid! (ﾉಥ益ಥ）ﾉ ┻━┻\n",
            format_log(prefix)
        );
        assert_stale_read(&log, 9);
    }
    let logged_maps = format_edn_events().into_iter().map(|map| format!("INFO  my.test - {map}\n"));
    assert_stale_read(&logged_maps.collect::<String>(), 6);
}

#[test]
fn an_ambiguous_log_is_refused() {
    let log = format_log("INFO  jepsen.util - ");
    for (tail, line_number, cause) in [
        ("INFO  jepsen.util - Relative time begins now", 7, "a second test"),
        ("INFO [n1 stderr] maelstrom.process: 0 :invoke :write 3", 7, "ambiguous"),
        ("Linearizable prefix was:\n0 :invoke :write 1", 8, "ambiguous"),
        ("INFO  jepsen.util - 0 :invoke :cas [1", 7, "not closed"),
    ] {
        assert_refused(&format!("{log}{tail}\n"), line_number, cause);
    }
}

#[test]
fn the_error_column_is_free_text() {
    for error in [
        "indeterminate: two causes: a) timeout, b) no leader",
        "can't parse \"{ - at 10.0.0.1",
        "ERROR: restart transaction\n  Hint: retry\n{:code 40001",
    ] {
        let history = format!(
            "0\t:invoke\t:write\t10\n0\t:info\t:write\t10\t{error}\n\
             1\t:invoke\t:read\tnil\n1\t:ok\t:read\t10\n"
        );
        assert_eq!(check(&history, REGISTER).0, 0, "{error}");
        assert_eq!(check(&history.replace(":info", ":fail"), REGISTER).0, 1, "{error}");
    }
    assert_stale_read(&STALE_READ.replace(":read 1", ":read 1\tserved by n2"), 6);
    assert_refused(
        "0 :invoke :read nil\n0 :fail :read nil oops\nO :invoke :write 1",
        3,
        "expected",
    );
}

#[test]
fn a_failed_cas_says_nothing_about_the_value() {
    let history = "
        {:process 0, :type :invoke, :f :write, :value 10}
        {:process 0, :type :ok, :f :write, :value 10}
        {:process 1, :type :invoke, :f :cas, :value [10 20]}
        {:process 1, :type :fail, :f :cas, :value [10 20]}
        {:process 0, :type :invoke, :f :read, :value nil}
        {:process 0, :type :ok, :f :read, :value 10}";
    assert_eq!(check(history, REGISTER).0, 0);
}

#[test]
fn each_key_of_a_tuple_is_an_independent_register() {
    let history = "
        {:index 0, :time 100, :type :invoke, :process 0, :f :write, :value [7 10]}
        {:index 1, :time 200, :type :ok, :process 0, :f :write, :value [7 10]}
        {:index 2, :time 300, :type :invoke, :process 1, :f :read, :value [8 nil]}
        {:index 3, :time 400, :type :ok, :process 1, :f :read, :value [8 nil]}
        {:index 4, :time 500, :type :invoke, :process 0, :f :cas, :value [7 [10 20]]}
        {:index 5, :time 600, :type :ok, :process 0, :f :cas, :value [7 [10 20]]}
        {:index 6, :time 700, :type :invoke, :process 1, :f :read, :value [7 nil]}
        {:index 7, :time 800, :type :ok, :process 1, :f :read, :value [7 20]}";
    for other_key in ["[8", "[\"7\"", "[:x"] {
        assert_eq!(check(&history.replace("[8", other_key), REGISTER).0, 0, "{other_key}");
    }
    let (status, text) = check(&history.replace("[8", "[7"), REGISTER);
    assert!(status == 1 && text.contains(r#"key "7" lets process 1's read return null"#), "{text}");
    assert_refused(&history.replace("[7 20]", "[8 20]"), 9, "invocation on line 8");
    assert_refused(&history.replace("[7 [10 20]]", "[[7 8] [10 20]]"), 6, "a key is");

    let appends = "0 :invoke :append [1 \"a\"]\n0 :ok :append [1 \"a\"]\n\
                   0 :invoke :get [2 nil]\n0 :ok :get [2 \"\"]";
    assert_eq!(check(appends, "--model kv").0, 0);
    assert_eq!(check(&appends.replace("[2", "[1"), "--model kv").0, 1);
}

#[test]
fn the_initial_value_applies_to_every_key() {
    let register = "
        {:process 0, :type :invoke, :f :read, :value nil}
        {:process 0, :type :ok, :f :read, :value 0}
        {:process 1, :type :invoke, :f :cas, :value [0 6]}
        {:process 1, :type :ok, :f :cas, :value [0 6]}";
    let tuples = "0 :invoke :read [1 nil]\n0 :ok :read [1 -1]\n\
                  0 :invoke :read [2 nil]\n0 :ok :read [2 -1]";
    let strings = "0 :invoke :get [1 nil]\n0 :ok :get [1 \"a\"]";
    for (history, model, value) in
        [(register, REGISTER, "0"), (tuples, REGISTER, "-1"), (strings, "--model kv", "\"a\"")]
    {
        assert_eq!(check(history, model).0, 1);
        assert_eq!(check(history, &format!("{model} --initial-value {value}")).0, 0);
    }
    for value in ["null", "1.5", "[1]", "1,2", ""] {
        let (status, text) = check(register, &format!("{REGISTER} --initial-value={value}"));
        assert!(status == 2 && text.contains("expected nil, an integer"), "{text}");
    }
}

#[test]
fn a_history_with_no_completed_operation_is_unknown() {
    for history in [
        "0 :invoke :write 10\n0 :info :write 10 :timeout\n\
         1 :invoke :read nil\n1 :fail :read nil :timeout\n",
        "0 :invoke :cas [1 2]\n0 :fail :cas [1 2]\n",
        "[{:process :nemesis, :type :info, :f :kill, :value nil}]",
        "[]",
    ] {
        let (status, text) = check(history, REGISTER);
        assert!(status == 3 && text.starts_with("UNKNOWN  no operation completed"), "{text}");
    }
}

/// The file and the other two columns of each row of `verdicts.tsv` in a public data set.
fn read_published_verdicts(data_set: &str) -> Vec<(PathBuf, String, bool)> {
    let directory = Path::new(&std::env::var_os("SHAKEDOWN_DATA").unwrap()).join(data_set);
    let parse_row = |row: &str| {
        let cells: Vec<_> = row.split('\t').collect();
        (directory.join(cells[0]), cells[1].to_owned(), cells[2].parse().unwrap())
    };
    let verdicts = fs::read_to_string(directory.join("verdicts.tsv")).unwrap();
    verdicts.lines().skip(1).map(parse_row).collect()
}

#[test]
#[ignore = "needs the public data"]
fn every_porcupine_verdict_is_matched() {
    let rows = read_published_verdicts("histories");
    assert_eq!(rows.len(), 73);
    for (file, model, is_valid) in rows {
        let (status, text) = check_file(&file, &format!("--model {model}"));
        assert_eq!(status, i32::from(!is_valid), "{}: {text}", file.display());
        assert!(text.lines().count() <= 11, "{text}");
    }
}

#[test]
#[ignore = "needs the public data"]
fn every_knossos_register_verdict_is_matched() {
    let mut rows = read_published_verdicts("jepsen");
    rows.retain(|(_, options, _)| options == REGISTER);
    assert_eq!(rows.len(), 31);
    for (file, options, is_valid) in rows {
        // Knossos calls a history with only nemesis events valid; it evaluates nothing.
        let has_completions = fs::read_to_string(&file).unwrap().contains(":type :ok");
        let expected_status = if is_valid && !has_completions { 3 } else { i32::from(!is_valid) };
        let (status, text) = check_file(&file, &options);
        assert_eq!(status, expected_status, "{}: {text}", file.display());
    }
}

#[test]
fn free_text_neither_hides_a_malformed_event_nor_is_taken_for_one() {
    let write = "0\t:invoke\t:write\t1\n0\t:ok\t:write\t1\n";
    let timeout = "1\t:invoke\t:write\t2\n1\t:info\t:write\t2\ttimeout\n";
    assert_eq!(check(&format!("{write}{timeout}2\tinvoke\tread\tnil\n"), REGISTER).0, 2);
    assert_eq!(check(&format!("{write}:nemesis\t:info\t:start\t\"a\nb\"\n"), REGISTER).0, 0);
    let log: String = write.lines().map(|row| format!("INFO  jepsen.util - {row}\n")).collect();
    assert_eq!(check(&format!("{log}INFO  jepsen.etcd - 3 :members up\n"), REGISTER).0, 0);
}
