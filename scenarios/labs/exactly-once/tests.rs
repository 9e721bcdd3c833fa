//! The faults of each test.

use shakedown::{Fault, Sim};

scripted![
    t1_lost_request,
    t2_lost_answer,
    t3_duplicates,
    t4_outage,
    t5_late_duplicates,
    t6_repeated_answers,
    t7_shop_restarts
];

/// The shop's second message is lost, so later orders overtake that one.
fn t1_lost_request(sim: &mut Sim) {
    sim.inject(Fault::loss("shop", 1.0).to("bank").nth([2]));
}

/// The bank's first answer is lost.
fn t2_lost_answer(sim: &mut Sim) {
    sim.inject(Fault::loss("bank", 1.0).to("shop").nth([1]));
}

/// The network repeats and reorders what the shop sends.
fn t3_duplicates(sim: &mut Sim) {
    sim.inject(Fault::duplicate("shop", 1.0).to("bank"));
    sim.inject(Fault::delay("shop", "0ms..600ms").to("bank"));
}

/// The bank is out of reach for a long time.
fn t4_outage(sim: &mut Sim) {
    sim.inject(Fault::partition("shop").from("bank").at("500ms").lasting("3500ms"));
}

/// Each request arrives again, long after it was answered.
fn t5_late_duplicates(sim: &mut Sim) {
    sim.inject(Fault::duplicate("shop", 1.0).to("bank").by("3500ms").lasting("4s"));
}

/// Each answer arrives again while a later request is still in flight.
fn t6_repeated_answers(sim: &mut Sim) {
    sim.inject(Fault::delay("shop", "150ms").to("bank").lasting("2s"));
    sim.inject(Fault::duplicate("bank", 1.0).to("shop").by("100ms").lasting("2s"));
}

/// The shop restarts while no order is open. The last two orders come afterwards.
fn t7_shop_restarts(sim: &mut Sim) {
    sim.inject(Fault::crash("shop").at("5s").lasting("200ms"));
}

/// What the search draws from.
fn random_faults(sim: &mut Sim) {
    sim.tolerates(Fault::partition("shop").from("bank"));
    for (from, to) in [("shop", "bank"), ("bank", "shop")] {
        sim.tolerates(Fault::loss(from, 0.5).to(to));
        sim.tolerates(Fault::duplicate(from, 0.5).to(to));
        sim.tolerates(Fault::delay(from, "0ms..600ms").to(to));
    }
}
