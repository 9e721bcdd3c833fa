//! The network, healthy and not.

use std::collections::BTreeSet;

use shakedown::{Chaos, Fault, Kind, Link, Mode, Network, Options, Report, Shape, Sim};

use crate::support::*;

fn pair_under(faults: &[Fault]) -> Report {
    passes(|sim| {
        pair(sim);
        faults.iter().for_each(|fault| _ = sim.inject(fault.clone()));
    })
}

#[test]
fn a_cut_loses_what_is_sent_or_due_during_it_and_names_itself() {
    let in_flight = Fault::partition("a").at("205ms").lasting("10ms").named("in-flight");
    let at_sending = Fault::partition("b").at("400ms").lasting("1ms").named("at-sending");
    let between = Fault::partition("b").at("602ms").lasting("5ms").optional();
    let report = pair_under(&[in_flight, at_sending, between]);
    let lost: Vec<_> =
        events(&report, "lost").map(|lost| (lost.at_ms, lost.cause.unwrap())).collect();
    assert_eq!(lost, [(210, "in-flight".into()), (400, "at-sending".into())]);
}

#[test]
fn ending_one_fault_leaves_the_others_in_force() {
    let report = pair_under(&[
        Fault::partition("a").lasting("650ms"),
        Fault::partition("b").at("150ms").lasting("200ms"),
    ]);
    assert_eq!(delivered(&report), [7, 8, 9]);
}

/// The links of a five-host mesh that still carry messages.
fn links_left(fault: Fault) -> BTreeSet<(usize, usize)> {
    let report = passes(|sim| {
        sim.duration("100ms");
        mesh(sim, 5, 50);
        sim.inject(fault.clone());
    });
    let number = |host: Option<shakedown::Host>| host.unwrap().name()[2..].parse().unwrap();
    events(&report, "delivered").map(|record| (number(record.from), number(record.to))).collect()
}

#[test]
fn partitions_have_their_shapes() {
    let reach = |shape| {
        let links = links_left(Fault::partition("*").shape(shape));
        let mut reach: Vec<_> =
            (0..5).map(|host| links.iter().filter(|link| link.0 == host).count()).collect();
        reach.sort_unstable();
        reach
    };
    assert_eq!(reach(Shape::Majority), [1, 1, 2, 2, 2]);
    assert_eq!(reach(Shape::Bridge), [2, 2, 2, 2, 4]);
    assert_eq!(reach(Shape::Ring), [2; 5]);
    let one_way = links_left(Fault::partition("n-0").from(["n-1", "n-2"]).one_way());
    assert!(one_way.len() == 18 && !one_way.contains(&(0, 1)) && one_way.contains(&(1, 0)));
    assert_eq!(links_left(Fault::partition(["n-0", "n-1"])).len(), 2 + 6);
    assert_eq!(links_left(Fault::partition("*")).len(), 0);
}

#[test]
fn measured_rates_match_those_asked_for() {
    let measure = |faults: &[Fault], event: &'static str| {
        let mut sim = Sim::with(Options::bare(1));
        sim.duration("2s");
        mesh(&mut sim, 5, 1);
        faults.iter().for_each(|fault| _ = sim.inject(fault.clone()));
        let altered = std::rc::Rc::new(std::cell::Cell::new(0));
        let counter = altered.clone();
        sim.on_event(move |event| {
            counter.set(
                counter.get()
                    + u64::from(matches!(event.kind, shakedown::EventKind::Altered { .. })),
            )
        });
        let messages = sim.run().messages;
        let struck = match event {
            "lost" => messages.dropped,
            "duplicated" => messages.duplicated,
            _ => altered.get(),
        };
        (struck as f64 / messages.sent as f64, messages.sent as f64)
    };
    let cases = [
        (vec![Fault::loss("*", 0.01)], "lost", 0.01),
        (vec![Fault::loss("*", 0.3), Fault::loss("*", 0.3)], "lost", 0.51),
        (vec![Fault::duplicate("*", 0.2)], "duplicated", 0.2),
        (vec![Fault::corrupt("*", 0.05)], "corrupted", 0.05),
    ];
    for (faults, event, rate) in cases {
        let (measured, sent) = measure(&faults, event);
        let deviation = (rate * (1.0 - rate) / sent).sqrt();
        assert!((measured - rate).abs() < 3.5 * deviation, "{event}: {measured} for {rate}");
    }
}

#[test]
fn single_messages_can_be_duplicated_delayed_or_corrupted() {
    let report = pair_under(&[
        Fault::duplicate("a", 1.0).nth([1]),
        Fault::delay("a", "150ms").to("b").nth([3]),
        Fault::corrupt("a", 1.0).message("Ping").nth([9]),
    ]);
    let arrived = delivered(&report);
    assert_eq!(arrived[..9], [1, 1, 2, 4, 3, 5, 6, 7, 8]);
    let damaged = events(&report, "corrupted").next().unwrap();
    assert_eq!(damaged.truth.as_ref().unwrap().json(), 9);
    assert!(arrived[9] != 9 && damaged.payload.as_ref().unwrap().json() == arrived[9]);
}

#[test]
fn a_copy_can_come_long_after_its_original() {
    let report = pair_under(&[Fault::duplicate("a", 1.0).nth([1]).by("250ms")]);
    assert_eq!(delivered(&report)[..5], [1, 2, 3, 1, 4]);
}

fn latencies(report: &Report) -> BTreeSet<(&str, &str, u64)> {
    let latency = |record: &shakedown::Record| record.at_ms - record.sent_at_ms.unwrap();
    events(report, "delivered")
        .map(|record| (record.from.unwrap().name(), record.to.unwrap().name(), latency(&record)))
        .collect()
}

#[test]
fn latency_comes_from_a_matrix_or_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let matrix = folder.path().join("rtt.csv");
    std::fs::write(&matrix, "from,east,west\nwest,80,0.2\neast,0.2,60.4\n").unwrap();
    let report = passes(|sim| {
        mesh(sim, 3, 500);
        sim.group("west", "n-0");
        sim.group("east", ["n-1", "n-2"]);
        let link = Link {
            hosts: "n-2".into(),
            to: Some("west".into()),
            latency: Some("7ms".into()),
            bandwidth: None,
        };
        sim.network(Network {
            matrix: Some(matrix.clone()),
            links: vec![link],
            ..Network::default()
        });
    });
    let expected = [
        ("n-0", "n-1", 40),
        ("n-1", "n-0", 30),
        ("n-1", "n-2", 1),
        ("n-2", "n-1", 1),
        ("n-0", "n-2", 7),
        ("n-2", "n-0", 7),
    ];
    assert_eq!(latencies(&report), expected.into());
}

#[test]
fn messages_queue_for_a_links_bandwidth() {
    let report = passes(|sim| {
        sim.network(Network { bandwidth: Some("8Mbps".into()), ..Network::with_latency("5ms") });
        script(sim, "a", |actor, _| {
            ["b", "b", "c"].iter().for_each(|to| actor.node.send_bulk(*to, Ping(0), 100_000));
        });
        ["b", "c"].iter().for_each(|host| idle(sim, host));
    });
    assert_eq!(latencies(&report), [("a", "b", 105), ("a", "b", 205), ("a", "c", 105)].into());
}

#[test]
fn a_host_reaches_itself_under_any_network_fault() {
    let report = passes(|sim| {
        pinger(sim, "a", vec!["a".into(), "b".into()], 400);
        idle(sim, "b");
        sim.inject(Fault::partition("a"));
        sim.inject(Fault::loss("a", 1.0));
    });
    assert_eq!(latencies(&report), [("a", "a", 1)].into());
}

#[test]
fn an_extra_message_shifts_no_draw_on_another_link() {
    let run = |extra: bool| {
        let report = passes(|sim| {
            pinger(sim, "a", vec!["b".into()], 10);
            idle(sim, "b");
            pinger(sim, "c", if extra { vec!["a".into()] } else { vec![] }, 7);
            sim.inject(Fault::loss("*", 0.3));
        });
        events(&report, "delivered").filter(|record| record.to.unwrap() == "b").collect::<Vec<_>>()
    };
    assert_eq!(run(false), run(true));
}

/// Pings that are written to disk, so that disk faults have something to strike.
fn storing_mesh(sim: &mut Sim) {
    let hosts = shakedown::Host::numbered("n", 4);
    for host in hosts.clone() {
        let hosts = hosts.clone();
        script(sim, host.name(), move |actor, ctx| {
            actor.on_ping = |actor, number, ctx| {
                let before = actor.node.disk().read::<u64>("last").ok();
                _ = actor.node.disk().write("last", &number);
                actor.node.after_sync(ctx, move |actor, synced, _| {
                    actor.node.record((before, synced.is_ok()))
                });
            };
            let hosts = hosts.clone();
            actor.node.every(ctx, ms(15), move |actor, _| {
                actor
                    .node
                    .send(hosts[actor.node.random_range(0..4)], Ping(actor.node.now().millis()));
            });
        });
    }
}

const KINDS: [Kind; 11] = {
    use Kind::*;
    [Crash, Partition, Byzantine, Loss, Duplicate, Corrupt, Delay, Pause, Slow, Clock, Disk]
};

fn agree_under(seed: u64, kinds: &[Kind]) -> Vec<(Kind, Option<Mode>)> {
    let report = on_both_with_seed(seed, |sim| {
        sim.duration("400ms");
        storing_mesh(sim);
        sim.chaos(Chaos { faults: Some(4 * kinds.len()), ..Chaos::of(kinds) });
        if kinds.len() > 1 {
            sim.inject(Fault::churn("*", "200ms", "10ms").optional());
        }
    });
    assert_eq!(report.violations, []);
    report
        .faults
        .iter()
        .filter(|fault| fault.effects > 0)
        .map(|fault| (fault.kind, fault.fault.mode))
        .collect()
}

#[test]
fn the_engines_agree_under_stacked_faults() {
    assert!((0..4).flat_map(|seed| agree_under(seed, &KINDS)).count() > 20);
}

#[test]
#[ignore = "many seeds"]
fn the_engines_agree_under_each_fault_alone_and_all_stacked() {
    let alone =
        KINDS.iter().flat_map(|kind| (0..40).flat_map(move |seed| agree_under(seed, &[*kind])));
    let acted: BTreeSet<_> =
        alone.chain((0..300).flat_map(|seed| agree_under(seed, &KINDS))).collect();
    assert_eq!(acted.len(), 9 + 6 + 5 + 1, "each kind and mode, and churn: {acted:?}");
}

#[test]
fn a_copy_is_late_by_the_longer_of_its_own_lateness_and_a_delay() {
    let arrivals = |by: &str, delay: &str| {
        let report = passes(|sim| {
            pair(sim);
            sim.duration("195ms");
            sim.inject(Fault { by: Some(by.into()), ..Fault::duplicate("a", 1.0) });
            sim.inject(Fault::delay("a", delay));
        });
        Vec::from_iter(events(&report, "delivered").map(|record| record.at_ms))
    };
    assert_eq!(arrivals("0ms", "0ms"), [110, 110]);
    assert_eq!(arrivals("50ms", "20ms"), [130, 160]);
    assert_eq!(arrivals("20ms", "50ms"), [160, 160]);
}
