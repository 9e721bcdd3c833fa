//! Input past a limit is refused in a few words.

use crate::scratch::Scratch;

const REPLAY: &str = "run heartbeat-crash --set fault.0={kind='trace',file='input'}";
const MATRIX: &str = "run heartbeat --set network.matrix=input";
const TOPOLOGY: &str = "run placement --set params.topology=input";
const HISTORY: &str = "check input --model kv";

#[track_caller]
fn assert_refused(command: &str, input: impl AsRef<[u8]>, cause: &str) {
    let scratch = Scratch::new();
    scratch.write("input", input);
    let text = scratch.run(2, command);
    assert!(text.contains(cause) && text.len() < 2000, "{command:.200}\n{text:.2000}");
}

#[test]
fn deep_nesting_is_refused_in_every_format() {
    let dotted_tables = format!("{{{}a=", "a.".repeat(70)).repeat(70) + "1" + &"}".repeat(70);
    assert_refused("run input", format!("a = {dotted_tables}"), "nested more than 32 deep");
    for setting in [format!("a={dotted_tables}"), "a.".repeat(10_000) + "a=1"] {
        assert_refused(&format!("run heartbeat --set {setting}"), "", "nested more than 32 deep");
    }
    let brackets = "[".repeat(100_000);
    assert_refused(HISTORY, &brackets, "nested more than 32 deep");
    assert_refused(REPLAY, format!(r#"[{{"fault_type": {brackets}"#), "recursion limit");
    assert_refused(TOPOLOGY, format!("<graphml>{}", "<a>".repeat(20_000)), "as XML");
}

#[test]
fn a_small_file_cannot_expand_to_a_large_one() {
    let (entity, uses) = ("x".repeat(100_000), "&a;".repeat(100_000));
    let xml = format!("<!DOCTYPE g [<!ENTITY a '{entity}'>]><graphml>{uses}</graphml>");
    assert_refused(TOPOLOGY, xml, "entity declarations");
    let globs = format!("system = 'heartbeat'\ngroups.all = [{}]", "'*',".repeat(1001));
    assert_refused("run input", globs, "limited to 1,000 globs");
}

#[test]
fn long_files_lines_and_lists_are_refused() {
    assert_refused("run input", vec![b' '; (8 << 20) + 1], "over the limit of 8 MiB");
    let line = "1 ".repeat(1 << 19) + "1";
    for command in [REPLAY, MATRIX, HISTORY, "run sla --set params.workload=input"] {
        assert_refused(command, format!("\n{line}"), "line 2 is over the limit of 1 MiB");
    }
    assert_refused(MATRIX, "a,".repeat(2002), "limited to 2,000 regions");
    assert_refused(REPLAY, format!("node,start,end\na,1,{}", "x".repeat(9000)), "is not a time");
}

#[test]
#[ignore = "large files"]
fn too_many_faults_or_failures_are_refused() {
    let faults = "[[fault]]\nkind = 'loss'\n".repeat(20_001);
    assert_refused("run input", format!("system = 'heartbeat'\n{faults}"), "20,000 faults");
    let failures = "a,1,2\n".repeat(1_000_001);
    assert_refused(REPLAY, format!("node,start,end\n{failures}"), "1,000,000 failures");
}

#[test]
fn huge_numbers_are_refused() {
    let scenario = "system = 'heartbeat'\nduration = '18446744073709551615s 1000ms'";
    assert_refused("run input", scenario, "the limit is 1,000 years");
    assert_refused("run sla --set params.input_size=99999999999999999999GB", "", "8 PiB");
}

#[test]
fn what_is_not_plain_text_is_named_and_never_reaches_the_terminal() {
    assert_refused(REPLAY, b"PK\x03\x04\x14\0\x06\0\xff\xfe", "save a spreadsheet as CSV");
    assert_refused(REPLAY, "node,start,end\na,1,\x1b[2J", r"`\u{1b}[2J` is not a time");
    // Two values that differ in Latin-1 would otherwise be read as one.
    let put = b"{:process 0, :type :invoke, :f :put, :key \"k\", :value \"\xe9\"}";
    assert_refused(HISTORY, put, "save the file as UTF-8");
}

#[cfg(unix)]
#[test]
fn a_pipe_is_taken_only_for_what_is_read_once() {
    let scratch = Scratch::new();
    assert!(scratch.shell("mkfifo input").status.success());
    scratch.refuses(REPLAY, "is a pipe or a device");
    scratch.refuses("run /dev/zero", "over the limit of 8 MiB");
    let command = "cat churn.toml | \"$0\" run /dev/stdin --set params.period=10ms";
    assert!(scratch.shell(command).status.success());
}
