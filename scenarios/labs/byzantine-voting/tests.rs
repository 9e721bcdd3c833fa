//! The faults of each test.

use shakedown::{Fault, Kind, Mode, Sim};

use super::messages::TRAITORS;

scripted![
    t1_silence,
    t2_quick_liar,
    t3_collusion,
    t4_ballot_stuffing,
    t5_lost_votes,
    t6_late_votes,
    t7_only_traitors_answer,
    t8_voter_restarts
];

/// Two replicas say nothing.
fn t1_silence(sim: &mut Sim) {
    sim.inject(Fault::byzantine(["replica-0", "replica-3"], Mode::Silent));
}

/// One replica lies, and is the first to answer.
fn t2_quick_liar(sim: &mut Sim) {
    sim.inject(Fault::byzantine("replica-2", Mode::Lie).field("value"));
    sim.inject(Fault::delay(["replica-0", "replica-1", "replica-3", "replica-4"], "50ms"));
}

/// Two replicas agree on a lie, and the honest ones are slow.
fn t3_collusion(sim: &mut Sim) {
    sim.inject(Fault::byzantine(["replica-1", "replica-4"], Mode::Collude).field("value"));
    sim.inject(Fault::delay(["replica-0", "replica-2", "replica-3"], "50ms..200ms"));
}

/// The two liars also vote twice.
fn t4_ballot_stuffing(sim: &mut Sim) {
    t3_collusion(sim);
    sim.inject(Fault::duplicate(["replica-1", "replica-4"], 1.0));
}

/// Every vote in the first second is lost.
fn t5_lost_votes(sim: &mut Sim) {
    sim.inject(Fault::loss("replica-*", 1.0).lasting("1s"));
}

/// The votes on a question arrive after the client has asked the next one.
fn t6_late_votes(sim: &mut Sim) {
    sim.inject(Fault::delay("replica-*", "200ms"));
}

/// For 2 s, only the votes of two colluding traitors arrive.
fn t7_only_traitors_answer(sim: &mut Sim) {
    sim.inject(Fault::byzantine(["replica-0", "replica-2"], Mode::Collude).field("value"));
    sim.inject(Fault::loss(["replica-1", "replica-3", "replica-4"], 1.0).lasting("2s"));
}

/// The voter restarts while no question is open. Then it receives old votes, and the last question.
fn t8_voter_restarts(sim: &mut Sim) {
    sim.inject(Fault::delay("replica-0", "1500ms"));
    sim.inject(Fault::crash("voter").at("2300ms").lasting("100ms"));
}

/// What the search draws from.
fn random_faults(sim: &mut Sim) {
    sim.tolerates(Fault::new(Kind::Byzantine, "replica-*").count(TRAITORS));
    sim.tolerates(Fault::loss("replica-*", 0.5));
    sim.tolerates(Fault::duplicate("replica-*", 1.0));
    sim.tolerates(Fault::delay("replica-*", "0ms..200ms"));
}
