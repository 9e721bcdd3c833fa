//! Testing a library that does no I/O of its own: foca, an implementation of SWIM.

mod cluster;
mod current;
mod old;

use shakedown::{Fault, Options, Search, Sim, Verdict};

use self::cluster::{Membership, set_up};

#[test]
fn the_current_version_survives_a_search() {
    Search::new().seeds(20).check(set_up::<current::Member>);
}

#[test]
#[ignore = "many seeds"]
fn a_long_search_finds_only_that_the_current_version_writes_to_itself() {
    let findings = Search::new().seeds(2000).run_with(set_up::<current::Member>).unwrap();
    let failed: Vec<&str> = findings.failures.iter().map(|failure| &*failure.property).collect();
    assert_eq!(failed, ["no-packet-to-itself"], "{findings}");
}

#[test]
#[ignore = "many seeds"]
fn a_search_finds_the_flood_of_messages_in_the_old_version() {
    let findings = Search::new().seeds(200).run_with(set_up::<old::Member>).unwrap();
    let flood = findings.failures.iter().find(|failure| failure.property == "bounded-traffic");
    assert!(flood.is_some_and(|flood| flood.faults_after <= 3), "{findings}");
}

/// The properties that fail under `fault`.
fn failures<M: Membership>(fault: Fault) -> Vec<String> {
    let mut sim = Sim::with(Options::bare(0));
    set_up::<M>(&mut sim);
    sim.inject(fault);
    let report = sim.try_run().unwrap();
    report.violations.into_iter().map(|violation| violation.property).collect()
}

#[test]
fn only_the_old_version_floods_and_stays_split_after_a_partition() {
    let partition = || Fault::partition("node-3").at("1s").lasting("15s");
    assert_eq!(failures::<old::Member>(partition()), ["bounded-traffic", "all-know-all"]);
    assert_eq!(failures::<current::Member>(partition()), [""; 0]);
}

#[test]
fn membership_passes_without_a_crashed_host_and_is_not_evaluated_under_a_partition() {
    let get_verdict = |fault: Fault| {
        let mut sim = Sim::with(Options::bare(0));
        set_up::<current::Member>(&mut sim);
        sim.inject(fault.at("1s"));
        sim.try_run().unwrap().verdict
    };
    assert_eq!(get_verdict(Fault::crash("node-3")), Verdict::Pass);
    assert_eq!(get_verdict(Fault::partition("node-3")), Verdict::Unknown);
}

#[test]
fn a_damaged_packet_is_an_error() {
    let damage = Fault::corrupt("node-3", 1.0).lasting("10s");
    assert!(failures::<current::Member>(damage).contains(&"no-errors".into()));
}
