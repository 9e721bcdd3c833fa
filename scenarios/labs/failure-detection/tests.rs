//! The faults of each test.

use shakedown::{Chaos, Fault, Sim, Span, Trigger};

scripted![
    t1_one_crash,
    t2_lost_answers,
    t3_restart,
    t4_stutter,
    t5_crash_after_a_pong,
    t6_second_crash,
    t7_down_from_the_start,
    t8_monitor_restarts
];

/// Only the crash of worker-2, which every test has.
fn t1_one_crash(_: &mut Sim) {}

/// A worker is fine, but three in ten of its answers are lost.
fn t2_lost_answers(sim: &mut Sim) {
    sim.inject(Fault::loss("worker-0", 0.3).lasting("6s"));
}

/// A worker crashes and comes back.
fn t3_restart(sim: &mut Sim) {
    sim.inject(Fault::crash("worker-1").at("1s").lasting("2s"));
}

/// A worker freezes again and again, for longer than you may take to report a crash.
fn t4_stutter(sim: &mut Sim) {
    for start in ["300ms", "1800ms", "3300ms", "4800ms"] {
        sim.inject(Fault::pause("worker-0").at(start).lasting("1100ms"));
    }
}

/// A worker crashes just after it has answered, which is the worst case for a timeout.
fn t5_crash_after_a_pong(sim: &mut Sim) {
    let answered = Trigger::message("Pong").by("worker-1");
    sim.inject(Fault::crash("worker-1").at("2s").when(answered));
}

/// A worker comes back from a long outage, and then crashes permanently.
fn t6_second_crash(sim: &mut Sim) {
    t3_restart(sim);
    sim.inject(Fault::crash("worker-1").at("4s"));
}

/// A worker never answers at all.
fn t7_down_from_the_start(sim: &mut Sim) {
    sim.inject(Fault::crash("worker-1"));
}

/// A suspected worker comes back while the monitor is down.
fn t8_monitor_restarts(sim: &mut Sim) {
    t3_restart(sim);
    sim.inject(Fault::crash("monitor").at("2500ms").lasting("1s"));
}

/// What the search draws from.
fn random_faults(sim: &mut Sim) {
    let workers = ["worker-0", "worker-1"];
    sim.tolerates(Fault::crash(workers));
    sim.tolerates(Fault::pause(workers));
    sim.tolerates(Fault::partition(workers).from("monitor"));
    sim.tolerates(Fault::loss(workers, 0.5));
    sim.chaos(Chaos { storm: Some(Span::from_secs(3)), ..Chaos::default() });
}
