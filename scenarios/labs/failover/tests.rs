//! The faults of each test.

use shakedown::{Chaos, Fault, Sim, Span};

scripted![
    t1_primary_crashes,
    t2_primary_cut_off,
    t3_primary_freezes,
    t4_late_answers,
    t5_slow_clock,
    t6_expired_grants,
    t7_primary_restarts,
    t8_grants_from_before_a_crash,
    t9_failback
];

/// The primary dies.
fn t1_primary_crashes(sim: &mut Sim) {
    sim.inject(Fault::crash("server-0").at("2500ms"));
}

/// The primary loses the witness, and still reaches the store.
fn t2_primary_cut_off(sim: &mut Sim) {
    sim.inject(Fault::partition("server-0").from("witness").at("2500ms"));
}

/// The primary freezes, and wakes after its lease is over.
fn t3_primary_freezes(sim: &mut Sim) {
    sim.inject(Fault::pause("server-0").at("2520ms").lasting("2s"));
}

/// The witness's answers come late, and then it stops hearing the primary.
fn t4_late_answers(sim: &mut Sim) {
    sim.inject(Fault::delay("witness", "500ms").to("server-0").at("2500ms"));
    sim.inject(Fault::partition("server-0").from("witness").one_way().at("3500ms"));
}

/// The primary's clock runs a fifth too slow, and it is cut off.
fn t5_slow_clock(sim: &mut Sim) {
    sim.inject(Fault::clock("server-0").drift(-0.2).at("2100ms"));
    t2_primary_cut_off(sim);
}

/// Grants arrive after the lease has passed to the backup.
fn t6_expired_grants(sim: &mut Sim) {
    sim.inject(Fault::delay("witness", "2s").to("server-0").at("1s"));
    sim.inject(Fault::partition("server-0").from("witness").one_way().at("2s"));
}

/// The primary restarts after its lease has expired, and cannot reach the witness.
fn t7_primary_restarts(sim: &mut Sim) {
    sim.inject(Fault::crash("server-0").at("2500ms").lasting("2s"));
    t2_primary_cut_off(sim);
}

/// The delay equals the restart time, so the grant for the nth request before the crash arrives
/// just after the nth request since the restart.
fn t8_grants_from_before_a_crash(sim: &mut Sim) {
    sim.inject(Fault::delay("witness", "2s").to("server-0"));
    sim.inject(Fault::crash("server-0").at("1050ms").lasting("950ms"));
    sim.inject(Fault::partition("server-0").from("witness").one_way().at("1050ms"));
}

/// The lease passes to the backup, which then crashes, so the first primary is needed again.
fn t9_failback(sim: &mut Sim) {
    sim.inject(Fault::partition("server-0").from("witness").at("600ms").lasting("1800ms"));
    sim.inject(Fault::crash("server-1").at("3s"));
}

/// What the search draws from.
fn random_faults(sim: &mut Sim) {
    sim.tolerates(Fault::crash("server-*"));
    sim.tolerates(Fault::pause("server-*"));
    sim.tolerates(Fault::partition("server-*").from("witness"));
    sim.tolerates(Fault::loss("witness", 0.5));
    sim.tolerates(Fault::delay("witness", "0ms..900ms"));
    sim.chaos(Chaos { storm: Some(Span::from_millis(2500)), ..Chaos::default() });
}
