//! Reading WfFormat, and unrolling sweeps and loops.

use serde_json::{Value, json};
use shakedown::Span;
use shakedown_actors::shared::dag::{Dag, Loop, Step};

/// `b` is listed first, shares its name with `a`, and reads one of its two files.
fn sample() -> Value {
    json!({
        "schemaVersion": "1.5",
        "workflow": {
            "specification": {
                "tasks": [
                    { "id": "b", "name": "x", "parents": ["a"], "children": [], "inputFiles": ["small"] },
                    { "id": "a", "name": "x", "parents": [], "children": ["b"], "outputFiles": ["small", "large"] },
                    { "id": "alone", "name": "y", "parents": [], "children": [] },
                ],
                "files": [{ "id": "small", "sizeInBytes": 5 }, { "id": "large", "sizeInBytes": 70.0 }],
            },
            "execution": {
                "tasks": [
                    { "id": "a", "runtimeInSeconds": 1.5 },
                    { "id": "alone", "runtimeInSeconds": 0 },
                    { "id": "b", "runtimeInSeconds": 2 },
                ],
            },
        },
    })
}

fn changed(pointer: &str, value: Value) -> String {
    let mut file = sample();
    *file.pointer_mut(pointer).unwrap() = value;
    file.to_string()
}

#[test]
fn tasks_are_joined_by_id_and_sorted() {
    let dag = Dag::parse(&sample().to_string()).unwrap();
    let (a, b) = (dag.find("a").unwrap(), dag.find("b").unwrap());
    assert!(a < b);
    assert_eq!((dag.tasks()[a].output_bytes, dag.tasks()[b].inputs[0].bytes), (75, 5));
    assert_eq!(dag.critical_path(), Span::from_millis(3500));
    let stated_once = changed("/workflow/specification/tasks/0/parents", json!([]));
    assert_eq!(Dag::parse(&stated_once).unwrap(), dag);
}

#[test]
fn a_task_waits_for_the_writer_of_a_file_that_it_reads() {
    let mut file = sample();
    let tasks = &mut file["workflow"]["specification"]["tasks"];
    (tasks[0]["parents"], tasks[1]["children"]) = (json!([]), json!([]));
    assert_eq!(Dag::parse(&file.to_string()), Dag::parse(&sample().to_string()));
    file["workflow"]["specification"]["tasks"][2]["outputFiles"] = json!(["small"]);
    let error = Dag::parse(&file.to_string()).unwrap_err();
    assert!(error.message.contains("both `a` and `alone` write"), "{error}");
}

#[test]
fn a_bad_file_gets_an_error_that_names_the_cause() {
    let task = |rest: &str| format!("/workflow/specification/tasks/{rest}");
    let run = |rest: &str| format!("/workflow/execution/tasks/{rest}");
    let cases = [
        (task("1/parents"), json!(["b"]), "a cycle among `b`, `a`"),
        (task("2/parents"), json!(["alone"]), "a cycle among `alone`"),
        (task("0/parents"), json!(["ghost"]), "the parent `ghost` of task `b` is missing"),
        (task("0/children"), json!(["ghost"]), "the child `ghost` of task `b` is missing"),
        (task("1/outputFiles"), json!(["huge"]), "size of the output `huge` of task `a`"),
        (task("2/id"), json!("b"), "two tasks are called `b`"),
        ("/schemaVersion".into(), json!("1.2"), "unknown schema version \"1.2\""),
        ("/workflow/specification/tasks".into(), json!([]), "no tasks"),
        ("/workflow/specification/files/0/sizeInBytes".into(), json!(-5), "a negative size"),
        (run("0/id"), json!("other"), "task `a` has no run time"),
        (run("1/id"), json!("a"), "task `a` has two run times"),
        (run("0/runtimeInSeconds"), json!(-1), "task `a` has a negative run time"),
        (run("0/runtimeInSeconds"), json!(1e300), "task `a` runs for over a year"),
        (String::new(), json!({}), "missing field `schemaVersion`"),
    ];
    for (pointer, value, expected) in cases {
        let error = Dag::parse(&changed(&pointer, value)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

fn step(name: &str, after: &[&str], sweep: Option<usize>) -> Step {
    let after = after.iter().map(|&name| name.into()).collect();
    Step { name: name.into(), time: Span::from_secs(1), after, output: None, sweep }
}

#[test]
fn sweeps_pair_up_and_rounds_follow_each_other() {
    let steps = [
        step("mesh", &[], Some(2)),
        step("solve", &["mesh"], Some(2)),
        step("adapt", &["solve"], None),
        step("plot", &["adapt"], None),
    ];
    let rounds = Loop { steps: vec!["solve".into(), "adapt".into()], times: 3 };
    let dag = Dag::unroll(&steps, &[rounds]).unwrap();
    let parents = |name| -> Vec<&str> {
        let inputs = &dag.tasks()[dag.find(name).unwrap()].inputs;
        inputs.iter().map(|input| dag.tasks()[input.parent].name.as_str()).collect()
    };
    assert_eq!(parents("solve-1.1"), ["mesh-1"]);
    assert_eq!(parents("solve-1.2"), ["adapt.1", "mesh-1"]);
    assert_eq!(parents("adapt.2"), ["solve-0.2", "solve-1.2"]);
    assert_eq!(parents("plot"), ["adapt.3"]);
    assert_eq!(dag.critical_path(), Span::from_secs(8));
}

#[test]
fn an_endless_or_empty_sweep_or_loop_is_refused() {
    let error = |sweep, times| {
        let rounds = Loop { steps: vec!["a".into()], times };
        Dag::unroll(&[step("a", &[], Some(sweep))], &[rounds]).unwrap_err().to_string()
    };
    assert!(error(usize::MAX, 1).contains("the limit is"));
    assert!(error(1, usize::MAX).contains("the limit is"));
    assert_eq!(error(0, 1), "the sweep of `a` is empty");
    assert_eq!(error(1, 0), "the loop of `a` has no rounds");
}
