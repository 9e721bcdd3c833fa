//! The `workflow` system, and the workflows that it reads.
#![cfg(feature = "sim")]

mod dag;
mod oracle;
mod public;

use std::rc::Rc;

use shakedown::{Chaos, Engine, Fault, Mode, Network, Options, Report, Sim, Span, System};
use shakedown_actors::{shared::dag::Step, workflow::*};

fn run_with(options: Options, workflow: &Workflow, prepare: impl FnOnce(&mut Sim)) -> Report {
    let mut sim = Sim::with(options);
    workflow.build(&mut sim).unwrap();
    prepare(&mut sim);
    sim.try_run().unwrap()
}

fn run(seed: u64, workflow: &Workflow, prepare: impl FnOnce(&mut Sim)) -> Report {
    run_with(Options::bare(seed), workflow, prepare)
}

fn failed(report: &Report) -> Vec<&str> {
    report.violations.iter().map(|violation| violation.property.as_str()).collect()
}

fn with_error(task: &str, noticed_after: u32) -> Workflow {
    let error = ErrorScript { task: task.into(), noticed_after, ..ErrorScript::default() };
    Workflow { errors: vec![error], ..Workflow::default() }
}

/// One of the combinations of policies, with many random errors.
fn variant(number: u64) -> Workflow {
    use Checkpoints::*;
    let levels: [&[Level]; 3] = [&[Level::Store], &[Level::Local], &[Level::Local, Level::Store]];
    Workflow {
        error_rate: 0.1,
        checkpoints: [All, None, Periodic, Marked, ColdRestart][number as usize % 5],
        marked: vec!["flow-*".into()],
        levels: levels[number as usize % 3].to_vec(),
        incremental: number % 7 < 4,
        bandwidth: (number % 11 < 4).then(|| "20MB/s".parse().unwrap()),
        workers: 1 + number as usize % 13 % 5,
        max_errors: 100,
        ..Workflow::default()
    }
}

/// Many faults, while the workflow is still running.
fn storm(sim: &mut Sim) {
    sim.chaos(Chaos { faults: Some(20), storm: Some(Span::from_secs(15)), ..Chaos::default() });
}

fn survives_chaos(seeds: u64) {
    let mut reached = std::collections::BTreeSet::new();
    for seed in 0..seeds {
        let report = run(seed, &variant(seed), |sim| {
            storm(sim);
            sim.duration("2h");
        });
        assert!(failed(&report).is_empty() && report.metrics["completed"] == 1.0, "{report}");
        reached.extend(report.sometimes.into_iter().filter(|(_, seen)| *seen));
    }
    assert_eq!(reached.len(), 4, "only {reached:?} were reached");
}

#[test]
fn every_policy_survives_errors_and_chaos() {
    survives_chaos(20);
}

#[test]
#[ignore = "many seeds"]
fn every_policy_survives_errors_and_chaos_on_many_seeds() {
    survives_chaos(5000);
}

#[test]
fn a_search_without_checkpoints_draws_no_disk_fault() {
    let workflow = Workflow { checkpoints: Checkpoints::None, ..Workflow::default() };
    let faults = (0..5).flat_map(|seed| run(seed, &workflow, storm).faults);
    let kinds = Vec::from_iter(faults.map(|fault| fault.kind));
    assert!(!kinds.is_empty() && !kinds.contains(&shakedown::Kind::Disk), "{kinds:?}");
}

#[test]
fn both_engines_give_one_digest_under_chaos() {
    let [fast, reference] = Engine::ALL.map(|engine| {
        run_with(Options::bare(3).on(engine), &variant(3), |sim| {
            storm(sim);
            sim.duration("12s");
        })
    });
    assert_eq!(fast.digest, reference.digest);
}

#[test]
fn nothing_is_sent_once_the_workflow_is_over() {
    let workflow = Workflow { checkpoints: Checkpoints::Periodic, ..Workflow::default() };
    let [short, long] = ["10s", "300d"].map(|length| run(0, &workflow, |sim| sim.duration(length)));
    assert_eq!(short.messages, long.messages);
}

#[test]
fn a_slow_transfer_is_not_taken_for_a_lost_one() {
    let step = |name: &str, after: &[&str], sweep| Step {
        name: name.into(),
        time: Span::from_secs(1),
        after: after.iter().map(|&name| name.into()).collect(),
        output: Some("20MB".parse().unwrap()),
        sweep,
    };
    // One of the three runs beside its input. The others wait for 20 s, and so does the last task.
    let steps = vec![step("a", &[], None), step("b", &["a"], Some(3)), step("c", &["b"], None)];
    let bandwidth = Some("1MB/s".parse().unwrap());
    let report = run(0, &Workflow { steps, bandwidth, ..Workflow::default() }, |_| {});
    assert!((43.0..43.3).contains(&report.metrics["makespan_s"]), "{report}");
}

#[test]
fn a_handler_in_rust_can_retry_in_vain_until_the_workflow_is_aborted() {
    let retry: ErrorHandler =
        Rc::new(|found| (found.root_tasks == ["mesh"]).then_some(Action::Retry));
    let custom_handlers = vec![(Span::from_secs(1), retry)];
    let report =
        run(0, &Workflow { custom_handlers, max_errors: 3, ..with_error("mesh", 3) }, |_| {});
    assert_eq!((report.metrics["aborted"], report.metrics["tasks_rerun"]), (1.0, 2.0));
}

#[test]
fn outputs_correct_fails_if_a_handler_ignores_a_wrong_result() {
    let custom_handlers = vec![(Span::ZERO, Rc::new(|_: &_| Some(Action::Ignore)) as ErrorHandler)];
    let report = run(0, &Workflow { custom_handlers, ..with_error("mesh", 1) }, |_| {});
    assert_eq!(failed(&report), ["outputs-correct"]);
    assert_eq!(report.metrics["wrong_results"], 1.0);
}

#[test]
fn only_affected_voided_fails_if_a_worker_makes_an_error_up() {
    let report = run(0, &Workflow::default(), |sim| {
        let fault = Fault::byzantine("worker-0", Mode::Lie).lasting("1s");
        sim.inject_lie(fault, |status: &mut Status, _| {
            if let Some((_, Phase::Finished { symptom, .. })) = &mut status.attempt {
                *symptom = Some(Symptom { kind: ErrorKind::Discrepancy, rank: Rank::Medium });
            }
        });
    });
    assert_eq!(failed(&report), ["only-affected-voided"]);
}

#[test]
fn a_worker_that_lies_of_an_unknown_task_is_ignored() {
    for seed in 0..10 {
        let lie = Fault::byzantine("worker-0", Mode::Lie).field("task").optional();
        let report = run(seed, &Workflow::default(), |sim| {
            sim.duration("10s");
            sim.inject(lie);
        });
        assert!(!failed(&report).contains(&"panic"), "{report}");
    }
}

#[test]
fn workflow_ends_fails_if_the_network_is_too_slow_for_the_detector() {
    let report = run(0, &Workflow::default(), |sim| {
        sim.duration("40s");
        sim.network(Network::with_latency("10s"));
    });
    assert_eq!(failed(&report), ["workflow-ends"]);
}

#[test]
fn bad_parameters_are_refused_by_name() {
    let usual = Workflow::default;
    let cases = [
        (Workflow { workers: 0, ..usual() }, "workers: 0 is not from 1"),
        (Workflow { error_rate: f64::NAN, ..usual() }, "error_rate: NaN is not from 0"),
        (Workflow { dead_time: Span::from_millis(600), ..usual() }, "dead_time: must be"),
        (Workflow { levels: Vec::new(), ..usual() }, "levels: list at least one"),
        (Workflow { checkpoints: Checkpoints::Marked, ..usual() }, "checkpoints: list the tasks"),
        (Workflow { marked: vec!["flwo-*".into()], ..usual() }, "marked.0: unknown task"),
        (with_error("mash", 0), "errors.0.task: unknown task `mash`; did you mean `mesh`?"),
    ];
    for (workflow, expected) in cases {
        let mut sim = Sim::with(Options::bare(0));
        let error = workflow.build(&mut sim).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
        assert!(sim.try_run().is_err(), "hosts were added all the same");
    }
}

#[test]
fn a_cut_link_between_workers_is_gone_around() {
    for checkpoints in [Checkpoints::All, Checkpoints::None] {
        let report = run(0, &Workflow { checkpoints, ..Workflow::default() }, |sim| {
            sim.inject(Fault::partition("worker-0").from("worker-1"));
            sim.duration("1m");
        });
        assert!(failed(&report).is_empty() && report.metric("completed") == 1.0, "{report}");
    }
}

#[test]
fn a_slow_network_is_allowed_for_like_the_parameter() {
    let run = |table: &str| {
        let text = format!("system = 'workflow'\n{table}\nbandwidth = '500kB/s'");
        let catalog = shakedown::Catalog::new().system::<Workflow>();
        let scenario = shakedown::Scenario::parse(&text).unwrap();
        let report = scenario.run(&catalog, Options::bare(0)).unwrap();
        assert!(failed(&report).is_empty() && report.metric("completed") == 1.0, "{report}");
        (report.sim_time, report.metric("makespan_s"))
    };
    let expected = run("[params]");
    assert_eq!(run("[network]"), expected);
    assert_eq!(run("[[network.link]]\nhosts = '*'"), expected);
}
