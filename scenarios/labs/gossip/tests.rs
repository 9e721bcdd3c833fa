//! The faults of each test.

use shakedown::{Chaos, Fault, Sim, Span};

scripted![
    t1_no_faults,
    t2_loss,
    t3_partition,
    t4_restart,
    t5_dead_members,
    t6_late_restart,
    t7_origin_crashes
];

/// Nothing goes wrong.
fn t1_no_faults(_: &mut Sim) {}

/// Three in ten messages between members are lost.
fn t2_loss(sim: &mut Sim) {
    sim.inject(Fault::loss("member-*", 0.3).to("member-*"));
}

/// Three members are cut off while the rumours are new.
fn t3_partition(sim: &mut Sim) {
    let island = ["member-0", "member-1", "member-9"];
    let mainland: Vec<String> = (2..9).map(|number| format!("member-{number}")).collect();
    sim.inject(Fault::partition(island).from(mainland).lasting("2500ms"));
}

/// A member forgets all, long after the last rumour.
fn t4_restart(sim: &mut Sim) {
    sim.inject(Fault::crash("member-7").at("2500ms").lasting("200ms"));
}

/// Two members are gone for good.
fn t5_dead_members(sim: &mut Sim) {
    sim.inject(Fault::crash(["member-5", "member-8"]).at("100ms"));
}

/// A member restarts after all members have had every rumour for some time.
fn t6_late_restart(sim: &mut Sim) {
    sim.inject(Fault::crash("member-6").at("3800ms").lasting("200ms"));
}

/// A member is down until the one that was told the first rumour has crashed permanently.
fn t7_origin_crashes(sim: &mut Sim) {
    sim.inject(Fault::crash("member-7").at("100ms").lasting("2600ms"));
    sim.inject(Fault::crash("member-0").at("2600ms"));
}

/// What the search draws from.
fn random_faults(sim: &mut Sim) {
    // The client starts no rumour at these, so none dies with its only bearer.
    sim.tolerates(Fault::crash(["member-5", "member-6", "member-7", "member-8", "member-9"]));
    sim.tolerates(Fault::pause("member-*"));
    sim.tolerates(Fault::partition("member-*").from("member-*"));
    sim.tolerates(Fault::loss("member-*", 0.5).to("member-*"));
    sim.chaos(Chaos { storm: Some(Span::from_millis(2500)), ..Chaos::default() });
}
