use actix::prelude::*;
use shakedown::{Fault, Network, Node, Per, Sim, Time};

use crate::support::*;

/// Tries to act after the power has gone.
struct Ghost(Node);

impl Ghost {
    fn haunt(&self) {
        self.0.send("b", Ping(0));
        self.0.emit("boo");
        self.0.disk().write("saved", &1).unwrap();
        drop(self.0.disk().sync());
        self.0.start(Script::new(&self.0, |actor, _| actor.node.emit("reborn")));
    }
}

impl Actor for Ghost {
    type Context = Context<Self>;

    fn stopped(&mut self, _: &mut Context<Self>) {
        self.haunt();
    }
}

impl Drop for Ghost {
    fn drop(&mut self) {
        self.haunt();
    }
}

#[test]
fn nothing_leaves_a_host_as_it_crashes_or_the_run_ends() {
    let report = passes(|sim| {
        sim.host("a", |node| {
            (node.start(Ghost(node.clone())), std::mem::forget(Ghost(node).start()))
        });
        idle(sim, "b");
        sim.inject(Fault::crash("a").at("100ms").lasting("100ms"));
        sim.eventually("disk untouched", |view| view.stored::<u8>("a", "saved").is_none());
    });
    assert_eq!((report.messages.sent, said(&report).len()), (0, 0));
}

#[test]
fn an_actor_that_was_never_polled_has_no_effect() {
    let report = on_both(|sim| {
        sim.host("a", |node| {
            let eager = |actor: &mut Script, _: &mut Context<Script>| {
                actor.node.emit("started");
                panic!("never seen");
            };
            Script::new(&node, eager).start();
            node.start(Script::new(&node, eager));
            panic!("the host dies first");
        });
        script(sim, "b", |actor, _| actor.node.emit("b ran"));
        sim.inject(Fault::crash("b"));
    });
    assert_eq!(said(&report), [""; 0]);
    assert_has(&report.violations[0].detail, &["the host dies first"]);
}

#[test]
fn a_crash_takes_timers_and_memory_but_the_clock_moves_on() {
    let report = passes(|sim| {
        sim.duration("6s");
        script(sim, "a", |actor, ctx| {
            let uptime = actor.node.now() - Time::SIMULATION_START;
            actor.node.emit(format!("up at {uptime:?} with {:?}", actor.pings));
            actor.pings.push(1);
            actor.node.after(ctx, ms(800), |actor, _| actor.node.emit("node timer"));
            ctx.run_later(ms(800), |actor, _| actor.node.emit("actix timer"));
        });
        sim.inject(Fault::crash("a").at("500ms").lasting("5s"));
    });
    assert_eq!(said(&report), ["0 up at 0ns with []", "5500 up at 5.5s with []"]);
    assert_eq!(report.host_downtime.millis(), 5000);
}

#[test]
fn a_message_is_lost_only_if_its_host_is_down_when_it_is_due() {
    let report = passes(|sim| {
        pair(sim);
        sim.inject(Fault::crash("b").at("210ms").lasting("200ms").named("outage"));
    });
    assert_eq!(delivered(&report), [1, 4, 5, 6, 7, 8, 9]);
    assert!(events(&report, "lost").all(|lost| lost.cause.as_deref() == Some("outage")));
}

#[test]
fn overlapping_crashes_end_with_the_last() {
    let report = passes(|sim| {
        script(sim, "a", |actor, _| actor.node.emit("up"));
        sim.inject(Fault::crash("a").at("100ms").lasting("300ms"));
        sim.inject(Fault::crash("a").at("200ms").lasting("400ms"));
        sim.inject(Fault::crash("a").at("700ms").lasting("0s"));
    });
    assert_eq!(said(&report), ["0 up", "600 up", "700 up"]);
    assert_eq!(report.host_downtime.millis(), 500);
}

fn churned(fault: Fault, names: &[&str]) -> shakedown::Report {
    let mut sim = Sim::with(options(3));
    sim.duration("2000s");
    names.iter().for_each(|name| idle(&mut sim, name));
    sim.group("left", [names[0], names[1]]);
    sim.group("right", [names[2], names[3]]);
    sim.inject(fault);
    sim.run()
}

const FOUR: [&str; 4] = ["a", "b", "c", "d"];

#[test]
fn churn_keeps_hosts_down_for_their_share_of_the_time() {
    for mtbf in ["4s", "weibull(4s, 0.7)", "lognormal(4s, 0.8)", "2s..6s"] {
        let share = churned(Fault::churn("*", mtbf, "1s"), &FOUR).host_downtime.seconds() / 8000.0;
        assert!((share - 0.2).abs() < 0.02, "{mtbf}: {share}");
    }
}

#[test]
fn churn_respects_max_down() {
    let report = churned(Fault::churn("*", "1s", "2s").max_down(2), &FOUR);
    let down = report.recording.as_ref().unwrap().records().scan(0, |down, record| {
        *down += i32::from(record.event == "crashed") - i32::from(record.event == "restarted");
        Some(*down)
    });
    assert_eq!(down.max(), Some(2));
}

#[test]
fn a_group_fails_together_and_the_nth_host_alike_under_any_name() {
    let times = |report: &shakedown::Report, host: &str| -> Vec<u64> {
        events(report, "crashed")
            .filter(|crash| crash.host.unwrap() == host)
            .map(|crash| crash.at_ms)
            .collect()
    };
    let racks = churned(Fault::churn("*", "50s", "1s").per(Per::Group), &FOUR);
    assert_eq!(times(&racks, "a"), times(&racks, "b"));
    assert_ne!(times(&racks, "a"), times(&racks, "c"));
    let [ours, theirs] =
        [FOUR, ["w", "x", "y", "z"]].map(|names| churned(Fault::churn("*", "50s", "1s"), &names));
    assert_eq!(times(&ours, "c"), times(&theirs, "y"));
    assert!(times(&ours, "c").len() > 10);
}

#[test]
fn churn_of_links_loses_messages_and_crashes_nobody() {
    let report = passes(|sim| {
        sim.network(Network::with_latency("1ms"));
        mesh(sim, 3, 10);
        sim.inject(Fault::churn("*", "100ms", "100ms").per(Per::Link));
    });
    let lost = report.messages.dropped as f64 / report.messages.sent as f64;
    assert!((0.25..0.75).contains(&lost), "{lost}");
    assert_eq!(report.host_downtime.millis(), 0);
}

#[test]
fn a_failure_log_is_replayed_as_crashes() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("log.csv");
    std::fs::write(&file, "node,start,end\nb,103,105\na,100,102\nb,104,107\na,109,\nz,101,102\n")
        .unwrap();
    let report = passes(|sim| {
        ["a", "b"].iter().for_each(|name| idle(sim, name));
        sim.inject(Fault::trace("*", &file).speedup(10.0).skip("1s"));
    });
    let times = |event| {
        events(&report, event)
            .map(|record| (record.host.unwrap().name(), record.at_ms))
            .collect::<Vec<_>>()
    };
    assert_eq!(times("crashed"), [("a", 0), ("b", 200), ("a", 800)]);
    assert_eq!(times("restarted"), [("a", 100), ("b", 600)]);
    assert_eq!((report.host_downtime.millis(), report.faults[0].nodes_left_out), (700, Some(1)));
}
