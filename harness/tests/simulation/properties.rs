use shakedown::{Fault, Sim, property::ensure};

use crate::support::*;

#[test]
fn always_fails_at_the_first_witness() {
    let failure = fails("small", |sim| {
        pair(sim);
        sim.always("small", |Ping(number): &Ping, _| *number < 3);
    });
    assert_eq!((failure.at.millis(), failure.detail.as_str()), (310, "not so for Ping(3) at b"));
}

#[test]
fn an_invariant_sees_inside_actors() {
    let failure = fails("few", |sim| {
        pair(sim);
        sim.invariant("few", |view| {
            let pings = view.inspect("b", |b: &Script| b.pings.len());
            ensure(pings < 2, || format!("{pings} pings"))
        });
    });
    assert_eq!((failure.at.millis(), failure.detail.as_str()), (210, "2 pings"));
}

#[test]
fn eventually_is_judged_at_the_end_and_sometimes_never_fails_a_run() {
    let with_goal = |goal: u64| {
        move |sim: &mut Sim| {
            pair(sim);
            sim.eventually("enough", move |view| view.count::<Ping>() == goal);
            sim.sometimes("ninth", |ping: &Ping, _| ping.0 == 9);
            sim.sometimes("tenth", |ping: &Ping, _| ping.0 == 10);
        }
    };
    let report = passes(with_goal(9));
    assert_eq!((report.sometimes["ninth"], report.sometimes["tenth"]), (true, false));
    assert_eq!(fails("enough", with_goal(8)).at.millis(), 1000);
}

#[test]
fn a_stall_shows_the_last_progress_the_hosts_the_faults_and_the_timers() {
    let report = on_both(|sim| {
        sim.network(shakedown::Network::with_latency("10ms"));
        pinger(sim, "client", vec!["server".into()], 100);
        script(sim, "server", |actor, _| {
            actor.node.set_role("leader", true);
            actor.on_ping = |actor, number, _| actor.node.emit(format!("stored {number}"));
        });
        sim.inject(Fault::partition("server").at("250ms"));
        sim.eventually("all stored", |view| {
            ensure(view.count::<Ping>() == 9, || {
                format!("only {} of 9 are stored", view.count::<Ping>())
            })
        });
    });
    insta::assert_snapshot!(report.to_string());
}

#[test]
fn a_failure_shows_only_events_that_could_have_caused_it() {
    let report = on_both(|sim| {
        pair(sim);
        script(sim, "bystander", |actor, _| actor.node.emit("unrelated"));
        sim.always("small", |Ping(number): &Ping, _| *number < 3);
    });
    assert_has(&report.snapshot(), &["bystander   unrelated"]);
    let text = report.to_string();
    let lead_up = text.split("What led to it").nth(1).unwrap().split("Hosts").next().unwrap();
    assert!(lead_up.contains("-> b Ping(2)") && !lead_up.contains("unrelated"), "{text}");
}

#[test]
fn only_a_fault_that_is_doing_harm_excuses_a_lack_of_progress() {
    let under = |fault: Fault| {
        move |sim: &mut Sim| {
            pair(sim);
            sim.inject(fault.clone());
            sim.eventually("progress", |view| view.calm_for().millis() < 300);
        }
    };
    fails("progress", under(Fault::loss("a", 0.0)));
    let wipe = || Fault::disk("a", shakedown::Mode::Wipe).at("100ms");
    fails("progress", under(wipe().optional()));
    assert_has(&fails("idle-fault", under(wipe())).detail, &["its disks were empty"]);
    fails("progress", under(Fault::churn("b", "fixed(500ms)", "fixed(100ms)")));
    let excused = on_both(under(Fault::churn("b", "fixed(500ms)", "fixed(600ms)")));
    assert_eq!(excused.verdict, shakedown::Verdict::Unknown);
    assert_has(&excused.undecided["progress"], &["a fault is still active"]);
}
