//! The faults of each test.

use shakedown::{Chaos, Fault, Mode, Sim, Span, Trigger};

scripted![
    t1_no_faults,
    t2_one_crash,
    t3_many_crashes,
    t4_torn_write,
    t5_early_crash,
    t6_quick_restart,
    t7_repeated_torn_writes,
    t8_crash_after_the_total
];

/// Nothing goes wrong.
fn t1_no_faults(_: &mut Sim) {}

/// The worker crashes half-way.
fn t2_one_crash(sim: &mut Sim) {
    crash_at_item(sim, 55);
}

/// The worker crashes again and again.
fn t3_many_crashes(sim: &mut Sim) {
    for nth in [13, 38, 64, 77, 99] {
        crash_at_item(sim, nth);
    }
}

/// The worker crashes half-way, and also in the middle of a write.
fn t4_torn_write(sim: &mut Sim) {
    crash_at_item(sim, 55);
    sim.inject(Fault::disk("worker", Mode::Torn).optional());
    let write = Trigger::event(Trigger::DISK_WRITE);
    sim.inject(Fault::crash("worker").at("800ms").when(write).lasting("100ms").optional());
}

/// The worker crashes at the first item from which it may not go back to the start.
fn t5_early_crash(sim: &mut Sim) {
    crash_at_item(sim, 22);
}

/// The worker restarts in time to receive an item that it fetched before the crash.
fn t6_quick_restart(sim: &mut Sim) {
    let fetched = Trigger::message("Fetch").delivered().nth(55);
    sim.inject(Fault::crash("worker").when(fetched).lasting("2ms"));
}

/// Two writes in a row are torn, one succeeds, and two more are torn. The sequence starts at
/// several write counts, so that it meets frequent and infrequent checkpoints alike.
fn t7_repeated_torn_writes(sim: &mut Sim) {
    crash_at_item(sim, 55);
    sim.inject(Fault::disk("worker", Mode::Torn).optional());
    for first in [3, 14, 30, 60] {
        for nth in [first, first + 1, first + 3, first + 4] {
            let write = Trigger::event(Trigger::DISK_WRITE).nth(nth);
            sim.inject(Fault::crash("worker").when(write).lasting("50ms").optional());
        }
    }
}

/// The worker crashes when its job is done.
fn t8_crash_after_the_total(sim: &mut Sim) {
    let finished = Trigger::message("Total").delivered().after("100ms");
    sim.inject(Fault::crash("worker").when(finished).lasting("100ms"));
}

/// What the search draws from.
fn random_faults(sim: &mut Sim) {
    crash_at_item(sim, 70);
    sim.inject(Fault::disk("worker", Mode::Torn).optional());
    sim.tolerates(Fault::crash("worker"));
    sim.chaos(Chaos { storm: Some(Span::from_secs(2)), ..Chaos::default() });
}

fn crash_at_item(sim: &mut Sim, nth: u64) {
    let fetched = Trigger::message("Fetch").delivered().nth(nth);
    sim.inject(Fault::crash("worker").when(fetched).lasting("100ms"));
}
