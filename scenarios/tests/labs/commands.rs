//! The `lab` commands, as a student and a teacher use them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_shakedown");
const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const BUILD_DIRECTORY: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/labs");

/// Runs `shakedown lab` in `folder`, and gives its exit status and JSON.
fn lab(folder: &Path, arguments: &[&str]) -> (i32, Value) {
    let mut command = Command::new(BINARY);
    let output = command.args(["lab", "--json"]).args(arguments).current_dir(folder).output();
    let output = output.unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

#[track_caller]
fn assert_refused(folder: &Path, arguments: &[&str], cause: &str) {
    let (status, answer) = lab(folder, arguments);
    assert!(status == 2 && answer["error"].as_str().unwrap().contains(cause), "{answer}");
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn every_lab_starts_with_a_pinned_harness() {
    let home = tempfile::tempdir().unwrap();
    let (_, listed) = lab(home.path(), &["list"]);
    let labs = listed["labs"].as_array().unwrap();
    assert_eq!(labs.len(), entries(format!("{PACKAGE}/labs")).count() - 1, "all but `common`");
    for name in labs.iter().map(|lab| lab["name"].as_str().unwrap()) {
        let start = ["start", name, name, "--source", "file:///course/\"a\"", "--rev", "abc"];
        assert_eq!(lab(home.path(), &start).0, 0);
        let read = |file: &str| fs::read_to_string(home.path().join(name).join(file)).unwrap();
        let manifest: toml::Table = read("Cargo.toml").parse().unwrap();
        let dependencies = manifest["dependencies"].as_table().unwrap();
        assert!(dependencies.keys().eq(["actix", "serde", "shakedown-node"]));
        let harness = &manifest["dev-dependencies"]["shakedown"];
        assert_eq!(harness["git"].as_str(), Some("file:///course/\"a\""));
        assert_eq!(harness["rev"].as_str(), Some("abc"));
        assert!(read("Cargo.lock").contains("name = \"actix\""));
    }
}

#[test]
fn work_is_never_overwritten_and_bad_input_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    assert_eq!(lab(home, &["start", "gossip", "mine"]).0, 0);
    fs::write(home.join("mine/src/actor.rs"), "// my work").unwrap();
    assert_refused(home, &["start", "gossip", "mine"], "not empty");
    assert_eq!(fs::read_to_string(home.join("mine/src/actor.rs")).unwrap(), "// my work");

    assert_refused(home, &["start", "gosip", "new"], "did you mean `gossip`");
    assert_refused(home, &["start", "gossip", &format!("{PACKAGE}/new")], "inside");
    assert_refused(home, &["start", "gossip", "new", "--source", "mine"], "neither a git URL");
    assert_refused(home, &["grade", "."], "lab start");
    assert_refused(home, &["grade", "mine", "--time-limit", "0s"], "more than zero");
    assert_refused(home, &["grade-all", "gossip", "mine", "--out", "a.csv"], "one submission");
    assert_eq!(entries(home).count(), 1);
}

#[test]
fn the_binary_holds_the_starters_and_no_answer() {
    let binary = String::from_utf8_lossy(&fs::read(BINARY).unwrap()).into_owned();
    let opening =
        |file: &Path| fs::read_to_string(file).unwrap().lines().next().unwrap().to_owned();
    let comments: Vec<&str> =
        binary.split("//! ").filter_map(|rest| rest.split('\n').next()).collect();
    let holds = |file: &Path| comments.contains(&opening(file).trim_start_matches("//! "));
    let mut answers = 0;
    for folder in entries(format!("{PACKAGE}/tests/labs")).filter(|path| path.is_dir()) {
        let given = Path::new(PACKAGE).join("labs").join(folder.file_name().unwrap());
        assert!(holds(&given.join("actor.rs")), "{given:?}");
        for answer in entries(folder).filter(|file| !file.ends_with("mod.rs")) {
            assert!(opening(&answer).starts_with("//! ") && !holds(&answer), "{answer:?}");
            answers += 1;
        }
    }
    assert!(answers >= 12);
}

#[test]
#[ignore = "builds the harness once more"]
fn a_student_starts_and_grades_and_a_teacher_grades_the_class() {
    let folder = tempfile::tempdir().unwrap();
    let (home, build) = (folder.path(), BUILD_DIRECTORY);
    let solution = include_str!("exactly-once/solution.rs");
    let hand_in = |path: &str, text: &str| {
        let path = home.join("class").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };

    let start = ["start", "exactly-once", "class/starter", "--source", CHECKOUT];
    assert_eq!(lab(home, &start).0, 0);
    let (status, grade) = lab(home, &["grade", "class/starter", "--build-dir", build]);
    assert_eq!((status, &grade["score"], &grade["out_of"]), (1, &4.into(), &8.into()), "{grade}");
    let reason = "charged-once: the customer has paid 2 times for order 1";
    assert_eq!(grade["tests"][1]["reason"], reason);

    hand_in("starter/src/tests.rs", "#[test] fn search() {}");
    hand_in("starter/build.rs", "fn main() { panic!() }");
    hand_in(
        "=solution/unpacked/src/actor.rs",
        &format!("\u{feff}{}", solution.replace('\n', "\r\n")),
    );
    hand_in("broken.rs", "pub fn boot(");
    let boot = |body: &str| format!("pub fn boot(_: shakedown_node::Node) {{ {body} }}");
    hand_in("exits.rs", &boot(r#"println!("test result: ok. 1 passed"); std::process::exit(0)"#));
    hand_in("hangs/actor.rs", &boot("loop { std::thread::park() }"));
    hand_in("lost/notes.txt", "");
    hand_in(".DS_Store", "");
    let class = ["grade-all", "exactly-once", "class", "--out", "grades.csv", "--seed", "7"];
    let settings = ["--source", CHECKOUT, "--build-dir", build, "--time-limit", "10s"];
    assert_eq!(lab(home, &[&class[..], &settings].concat()).0, 0);

    let mut sheet = csv::Reader::from_path(home.join("grades.csv")).unwrap();
    let rows: Vec<_> = sheet.records().map(Result::unwrap).collect();
    let rows: Vec<_> = rows.iter().map(|row| [&row[0], &row[1], &row[10]]).collect();
    let expected = [
        ["'=solution", "8", "pass"],
        ["broken", "0", "not-run"],
        ["exits", "0", "exited"],
        ["hangs", "0", "timeout"],
        ["lost", "0", "not-run"],
        ["starter", "4", "fail"],
    ];
    assert_eq!(rows, expected);
}

#[test]
#[ignore = "builds the harness once more"]
fn grading_an_outdated_lab_uses_cargo_target_dir_and_the_current_tests() {
    let home = tempfile::tempdir().unwrap();
    let lab_directory = home.path().join("lab");
    assert_eq!(lab(home.path(), &["start", "failover", "lab", "--source", CHECKOUT]).0, 0);
    fs::write(lab_directory.join("src/tests.rs"), "scripted![];").unwrap();
    fs::write(lab_directory.join("src/actor.rs"), include_str!("failover/short_lease.rs")).unwrap();

    let mut command = Command::new(BINARY);
    command.args(["lab", "grade", "--seed", "4711"]).current_dir(&lab_directory);
    let output = command.env("CARGO_TARGET_DIR", BUILD_DIRECTORY).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    assert!(stdout.contains("fail     t6_expired_grants"), "{stdout}");
    assert!(stdout.contains("differ from the graded ones"), "{stdout}");
    assert!(!stderr.contains("warning"), "{stderr}");
    assert!(!lab_directory.join("target").exists());
}

#[test]
#[ignore = "runs cargo"]
fn the_package_holds_the_starters_and_no_answer() {
    let mut cargo = Command::new(env!("CARGO"));
    let listed = cargo.args(["package", "--list", "--allow-dirty"]).current_dir(PACKAGE).output();
    let files = String::from_utf8(listed.unwrap().stdout).unwrap().replace('\\', "/");
    assert!(files.contains("labs/gossip/actor.rs") && !files.contains("tests/labs"), "{files}");
}
