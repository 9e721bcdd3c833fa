use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use actix::prelude::*;
use shakedown::{Fault, Sim, Span, Verdict, View};

use crate::support::*;

#[test]
fn always_on_an_unknown_type_is_not_evaluated() {
    let report = on_both(|sim| {
        sim.host("a", |node| node.record(7_u64));
        sim.always("never", |_: &u32, _| false);
    });
    assert_eq!(report.verdict, Verdict::Unknown);
    assert_has(&report.undecided["never"], &["`u32`", "declare_event"]);
}

#[test]
fn always_on_a_declared_or_accepted_type_passes_without_a_value() {
    passes(|sim| {
        idle(sim, "a");
        sim.declare_event::<u32>();
        sim.always("declared", |_: &u32, _| false);
        sim.always("accepted", |_: &Double, _| false);
        sim.always("built in", |_: &shakedown::Power, _| false);
    });
}

/// The verdict on "`b` gets `ping_count` pings", in each way of allowing 300 ms to settle.
fn get_liveness_verdict(fault: Fault, ping_count: u64) -> Verdict {
    let goal = move |view: View<'_>| view.count::<Ping>() >= ping_count;
    let [two_valued, three_valued] = [false, true].map(|is_three_valued| {
        let report = on_both(|sim| {
            pair(sim);
            sim.inject(fault.clone());
            match is_three_valued {
                true => {
                    sim.eventually("goal", move |view| view.evaluate_liveness(goal(view), "300ms"))
                }
                false => {
                    sim.eventually("goal", move |view| view.calm_for().millis() < 300 || goal(view))
                }
            }
        });
        report.verdict
    });
    assert_eq!(two_valued, three_valued);
    two_valued
}

#[test]
fn liveness_is_satisfied_violated_or_not_evaluated() {
    let partition = || Fault::partition("b").at("450ms");
    assert_eq!(get_liveness_verdict(partition(), 4), Verdict::Pass);
    assert_eq!(get_liveness_verdict(partition(), 5), Verdict::Unknown);
    assert_eq!(get_liveness_verdict(partition().lasting("540ms"), 5), Verdict::Unknown);
    assert_eq!(get_liveness_verdict(partition().lasting("100ms"), 9), Verdict::Fail);
}

#[test]
fn nth_fault_ends_when_its_last_match_has_taken_effect() {
    assert_eq!(get_liveness_verdict(Fault::loss("a", 1.0).nth([1, 3]), 9), Verdict::Fail);
    assert_eq!(get_liveness_verdict(Fault::loss("a", 1.0).nth([1, 30]), 9), Verdict::Unknown);
    assert_eq!(get_liveness_verdict(Fault::delay("a", "100ms").nth([1]), 10), Verdict::Fail);
    assert_eq!(get_liveness_verdict(Fault::delay("a", "5s").nth([1]), 9), Verdict::Unknown);
}

#[test]
fn run_shorter_than_the_settling_time_is_not_evaluated() {
    let report = on_both(|sim| {
        pair(sim);
        sim.eventually("goal", |view| view.calm_for() < Span::from_secs(5));
    });
    assert_has(&report.undecided["goal"], &["the run lasts only 1s"]);
}

#[test]
fn goal_that_inspects_a_crashed_host_is_not_evaluated() {
    let report = on_both(|sim| {
        pair(sim);
        sim.inject(Fault::crash("b").at("500ms"));
        sim.eventually("goal", |view| view.under_faults() || view.inspect("b", |_: &Script| true));
    });
    assert_eq!(report.verdict, Verdict::Unknown, "{report}");
}

#[test]
fn goal_that_subtracts_the_calm_time_passes() {
    passes(|sim| {
        pair(sim);
        sim.eventually("goal", |view| view.now().duration() - view.calm_for().duration() < ms(1));
    });
}

#[test]
fn message_storm_is_a_violation_within_twice_the_limit() {
    let report = on_both(|sim| {
        sim.message_rate_limit(500);
        script(sim, "a", |actor, _| {
            actor.on_ping = |actor, _, _| (0..50).for_each(|_| actor.node.send("a", Ping(0)));
            actor.node.send("a", Ping(0));
        });
    });
    assert_eq!(report.failure().unwrap().property, "message-storm");
    assert_eq!(report.messages.sent, 500);
}

#[test]
fn message_rate_below_the_limit_passes_however_long_the_run() {
    let report = passes(|sim| {
        sim.duration("10s");
        sim.message_rate_limit(11);
        pair(sim);
    });
    assert_eq!(report.messages.sent, 99);
}

struct SpawnOnDrop(fn());

impl Actor for SpawnOnDrop {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        ctx.run_interval(ms(50), |_, _| {});
    }
}

impl Drop for SpawnOnDrop {
    fn drop(&mut self) {
        (self.0)();
    }
}

#[test]
fn task_that_a_destructor_spawns_in_a_crash_never_runs() {
    let spawners: [fn(); 3] = [
        || drop(tokio::spawn(async { panic!("the task ran") })),
        || drop(tokio::task::spawn_local(async { panic!("the task ran") })),
        || drop(actix::spawn(async { panic!("the task ran") })),
    ];
    for spawn in spawners {
        passes(|sim| {
            pair(sim);
            sim.host("server", move |node| node.start(SpawnOnDrop(spawn)));
            sim.inject(Fault::crash("server").at("100ms").lasting("100ms"));
        });
    }
}

#[test]
fn killed_test_has_printed_its_seed() {
    const NAME: &str = "verdicts::killed_test_has_printed_its_seed";
    if std::env::var_os("IS_CHILD").is_some() {
        let _sim = Sim::new();
        return std::thread::sleep(ms(60_000));
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([NAME, "--exact"]).envs([("IS_CHILD", "1"), ("SHAKEDOWN_SEED", "77")]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(line.unwrap().unwrap(), format!("simulation {NAME}: running with seed 77"));
}

#[test]
fn optional_fault_may_name_a_message_that_another_fault_prevents() {
    passes(|sim| {
        sim.host("a", |_| {});
        idle(sim, "b");
        sim.inject(Fault::crash("b"));
        sim.inject(Fault::loss("a", 1.0).message("Double").optional());
    });
}
