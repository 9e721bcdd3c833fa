//! Runs that would go on for hours.

use std::{
    cell::Cell,
    rc::Rc,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{Fault, Interrupt, Network, Node, Search, Sim, Span, Verdict};

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
struct Ball;

#[derive(Serialize)]
struct Restarted;

/// Returns each ball that comes.
struct Player(Node);

impl Actor for Player {
    type Context = Context<Self>;
}

impl Player {
    fn throw(&self) {
        self.0.send(if self.0.host().name() == "a" { "b" } else { "a" }, Ball);
    }
}

impl Handler<Ball> for Player {
    type Result = ();

    fn handle(&mut self, _: Ball, _: &mut Context<Self>) {
        self.throw();
    }
}

/// A quiet day, unless `a` restarts. It then throws a hundred balls, which fly for the rest of it.
fn game(sim: &mut Sim) {
    sim.duration("24h");
    sim.network(Network::with_latency("1ms"));
    let has_run = Cell::new(false);
    sim.host("a", move |node| {
        let player = Player(node.clone());
        if has_run.replace(true) {
            node.record(Restarted);
            (0..100).for_each(|_| player.throw());
        }
        node.start(player).accept::<Ball>()
    });
    sim.host("b", |node| node.start(Player(node.clone())).accept::<Ball>());
}

fn storm(sim: &mut Sim) {
    game(sim);
    sim.inject(Fault::crash("a").at("1ms").lasting("1ms"));
}

#[test]
fn shrinking_passes_over_a_smaller_case_that_storms() {
    static BALLS: AtomicU64 = AtomicU64::new(0);
    let search = Search::new().seeds(20).jobs(1).stop_at_failure().run_with(|sim| {
        game(sim);
        sim.tolerates(Fault::crash("a"));
        sim.on(|_: &Ball, _| _ = BALLS.fetch_add(1, Relaxed));
        // A later restart ends the run, and an earlier one is a storm.
        sim.always("restarts-early", |_: &Restarted, moment| moment.at < Span::from_millis(100));
    });
    let failure = search.unwrap().failures.remove(0);
    assert!((50_000..1_000_000).contains(&BALLS.load(Relaxed)), "{BALLS:?}");
    assert_eq!(failure.faults_after, 1);
    assert!(failure.scenario.unwrap().duration < Some(Span::from_secs(2)));
}

#[test]
fn a_run_that_outlasts_the_time_is_named_and_is_no_pass() {
    let findings = Search::new().first_seed(7).time("1ms").jobs(1).run_with(storm).unwrap();
    assert_eq!((findings.verdict, &findings.tally.unfinished[..]), (Verdict::Unknown, &[7][..]));
    assert!(findings.to_string().contains("seed 7 was still running"), "{findings}");
}

#[test]
#[ignore = "sends over 20 million messages"]
fn storm_is_a_violation_under_a_budget_of_seeds() {
    let search = Search::new().seeds(1).without_shrinking();
    let failure = search.run_with(storm).unwrap().failures.remove(0);
    assert_eq!(failure.property, "message-storm");
    assert_eq!(failure.report.unwrap().messages.sent, 11 * 2_020_000);
}

#[test]
fn an_interrupt_in_a_storm_keeps_the_failure_as_it_was_found() {
    let (out, interrupt) = (tempfile::tempdir().unwrap(), Interrupt::default());
    let search = Search::new().seeds(1).out(out.path()).interrupted_by(interrupt.clone());
    let findings = search.run_with(|sim| {
        storm(sim);
        // Once the failure is on disk, each run is endless.
        let is_saved = out.path().read_dir().unwrap().next().is_some();
        is_saved.then(|| interrupt.raise());
        sim.always("no-restart", move |_: &Restarted, _| is_saved);
    });
    let findings = findings.unwrap();
    assert!(findings.interrupted && findings.verdict == Verdict::Fail, "{findings}");
    let file = findings.failures[0].file.as_ref().unwrap();
    assert!(std::fs::read_to_string(file).unwrap().contains("`no-restart` fails"));
    assert_eq!(file.parent().unwrap().read_dir().unwrap().count(), 1, "no part of a trace");
}

#[test]
#[ignore = "spends the whole budget"]
fn shrinking_has_a_budget_even_if_no_message_is_sent() {
    static TICKS: AtomicU64 = AtomicU64::new(0);

    struct Clock(Node);

    impl Actor for Clock {
        type Context = Context<Self>;

        fn started(&mut self, ctx: &mut Context<Self>) {
            self.0.every(ctx, Duration::from_millis(1), |_, _| _ = TICKS.fetch_add(1, Relaxed));
        }
    }

    let search = Search::new().seeds(64).stop_at_failure().run_with(|sim| {
        sim.duration("100s");
        sim.hosts(["a", "b", "c", "d"], |node| node.start(Clock(node.clone())));
        sim.tolerates(Fault::crash("*"));
        let down = Rc::new(Cell::new(false));
        let seen = down.clone();
        sim.invariant("watch", move |view| {
            seen.update(|seen| seen || !(view.is_up("a") || view.is_up("b")));
            true
        });
        sim.eventually("never-both-down", move |_| !down.get());
    });
    assert_eq!(search.unwrap().verdict, Verdict::Fail);
    let ticks = TICKS.load(Relaxed);
    assert!((20_000_000..60_000_000).contains(&ticks), "{ticks}");
}
