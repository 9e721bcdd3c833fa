//! The `haproxy` system.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use shakedown::{Fault, Mode, Network, Report, Span, Verdict};
use shakedown_actors::haproxy::{Haproxy, HaproxyEvent};

use crate::trial::{run, stream, violated};

/// The least and the most seconds from the start of `fault` until its server is down, and from its
/// end until it is up, over starts that cover one round of checks.
fn reaction_times(fault: Fault) -> [(f64, f64); 2] {
    let mut ranges = [(f64::MAX, 0.0f64); 2];
    for start in (3020..5020).step_by(50).map(Span::from_millis) {
        let marks = Rc::new([Cell::new(f64::NAN), Cell::new(f64::NAN)]);
        let shared = marks.clone();
        run(&Haproxy { stream: stream(0, "1s", "1s"), ..Haproxy::default() }, 0, |sim| {
            sim.duration("20s");
            sim.inject(fault.clone().at(start).lasting("10s"));
            sim.on(move |event: &HaproxyEvent, moment| {
                if let HaproxyEvent::Marked { up, .. } = *event {
                    let cause = start.seconds() + if up { 10.0 } else { 0.0 };
                    shared[usize::from(up)].set(moment.at.seconds() - cause);
                }
            });
        });
        for ((least, most), mark) in ranges.iter_mut().zip(marks.iter().map(Cell::get)) {
            assert!(mark.is_finite(), "no mark after a fault at {start}");
            (*least, *most) = (least.min(mark), most.max(mark));
        }
    }
    ranges
}

#[test]
fn a_refusing_server_is_out_after_4_to_6_seconds_and_a_silent_one_after_6_to_8() {
    for (fault, soonest) in [(Fault::disk("vm-0", Mode::Error), 4.0), (Fault::crash("vm-0"), 6.0)] {
        let [down, up] = reaction_times(fault);
        println!("down after {down:.2?} s, and up after {up:.2?} s");
        for ((least, most), from) in [(down, soonest), (up, 2.0)] {
            // The starts are 50 ms apart, and a round trip takes up to 20 ms.
            assert!((least - from).abs() < 0.07 && (most - from - 2.0).abs() < 0.07);
        }
    }
}

#[test]
fn redispatch_saves_the_requests_that_retries_alone_lose() {
    let lost = |retries, redispatch| {
        let stream = stream(100, "200ms", "100ms");
        let haproxy = Haproxy { retries, redispatch, stream, ..Haproxy::default() };
        let reports = (0..10).map(|seed| {
            run(&haproxy, seed, |sim| {
                sim.duration("25s");
                sim.inject(Fault::disk("vm-0", Mode::Error).at("4s..6s"));
            })
        });
        let lost = reports.map(|report| {
            assert_eq!(report.verdict, Verdict::Pass);
            assert_eq!(report.metric("jobs_completed") + report.metric("jobs_failed"), 100.0);
            report.metric("jobs_failed")
        });
        lost.sum::<f64>()
    };
    let [bare, retried, redispatched] = [lost(0, false), lost(3, false), lost(3, true)];
    println!("of 1,000 requests, lost: {bare}, with retries {retried}, redispatch {redispatched}");
    assert!(bare > retried && retried >= 10.0 && redispatched == 0.0);
}

/// The proxy's events with their times in milliseconds, on a network with a latency of 1 ms.
fn record_events(haproxy: &Haproxy, faults: &[Fault]) -> (Vec<(u64, HaproxyEvent)>, Report) {
    let events = Rc::new(RefCell::new(Vec::new()));
    let recorded = events.clone();
    let report = run(haproxy, 0, |sim| {
        sim.network(Network::with_latency("1ms"));
        sim.duration("40s");
        faults.iter().for_each(|fault| _ = sim.inject(fault.clone()));
        sim.on(move |event: &HaproxyEvent, moment| {
            recorded.borrow_mut().push((moment.at.millis(), *event));
        });
    });
    (events.take(), report)
}

/// The times at which `vm-0` is marked up or down, in tenths of a second.
fn find_marks(haproxy: &Haproxy, faults: &[Fault]) -> Vec<(u64, bool)> {
    let marks =
        record_events(haproxy, faults).0.into_iter().filter_map(|(at, event)| match event {
            HaproxyEvent::Marked { server, up } if server == "vm-0" => Some((at / 100, up)),
            _ => None,
        });
    marks.collect()
}

/// The expected values are those of HAProxy 2.6.12 with the same settings.
#[test]
fn retries_follow_haproxy() {
    let refuses = |hosts: &str| Fault::disk(hosts, Mode::Error).at("9900ms");
    let is_silent = |hosts: &str| Fault::crash(hosts).at("9900ms");
    // The server count, the backup count, `redispatch`, the fault, the delay until the last attempt
    // ends in tenths of a second, `retries`, and whether the request is served.
    let cases = [
        (2, 0, true, refuses("vm-1"), 0, 1, true),
        (2, 0, true, is_silent("vm-1"), 5, 1, true),
        (2, 0, true, refuses("vm-*"), 0, 3, false),
        (2, 1, true, refuses("vm-0"), 15, 3, false),
        (2, 0, false, refuses("vm-1"), 15, 3, false),
        (2, 0, false, is_silent("vm-1"), 20, 3, false),
    ];
    for (vms, backups, redispatch, fault, delay, retry_count, is_served) in cases {
        // The second request arrives at 10 s, and goes to the second active server if there is one.
        let (stream, timeout_connect) = (stream(2, "10s", "1ms"), Span::from_millis(500));
        let haproxy =
            Haproxy { vms, backups, redispatch, timeout_connect, stream, ..Haproxy::default() };
        let case = format!("{haproxy:?} under {fault:?}");
        let (events, report) = record_events(&haproxy, &[fault]);
        let mut attempts =
            events.iter().filter(|(_, event)| !matches!(event, HaproxyEvent::Marked { .. }));
        let (end_ms, _) = attempts.next_back().unwrap();
        assert_eq!((end_ms - 10_000) / 100, delay, "{case}");
        assert_eq!(report.metric("retries"), f64::from(retry_count), "{case}");
        assert_eq!(report.metric("jobs_failed") == 0.0, is_served, "{case}");
        assert_eq!(report.verdict, Verdict::Pass, "{case}");
    }
}

#[test]
fn a_redispatch_returns_to_the_failed_server_if_every_other_is_busy() {
    let haproxy = Haproxy { vms: 2, stream: stream(2, "3s", "5s"), ..Haproxy::default() };
    let (_, report) = record_events(&haproxy, &[Fault::disk("vm-1", Mode::Error).at("2s")]);
    let metrics = ["retries", "redispatches", "jobs_failed"].map(|name| report.metric(name));
    assert_eq!(metrics, [3.0, 0.0, 1.0]);
}

#[test]
fn among_backups_only_the_last_retry_is_redispatched() {
    let (stream, timeout_connect) = (stream(2, "10s", "1ms"), Span::from_millis(500));
    let defaults = Haproxy { vms: 3, backups: 2, allbackups: true, ..Haproxy::default() };
    // The first request moves to `vm-1`, so the second goes to `vm-2`.
    let faults = [Fault::disk("vm-0", Mode::Error), Fault::disk("vm-2", Mode::Error).at("9900ms")];
    let (events, _) = record_events(&Haproxy { stream, timeout_connect, ..defaults }, &faults);
    let last_move =
        events.iter().rfind(|(_, event)| matches!(event, HaproxyEvent::Redispatched { .. }));
    assert_eq!(last_move.map(|(at, _)| at / 100), Some(115));
}

fn create_idle_proxy() -> Haproxy {
    Haproxy { vms: 1, stream: stream(0, "1s", "1s"), ..Haproxy::default() }
}

#[test]
fn one_failed_check_marks_a_server_down_until_it_has_passed_one() {
    let refusal = Fault::disk("vm-0", Mode::Error);
    let at_start = find_marks(&create_idle_proxy(), &[refusal.clone().lasting("1s")]);
    assert_eq!(at_start, [(0, false), (40, true)]);
    assert_eq!(find_marks(&create_idle_proxy(), &[refusal.at("1s")]), [(60, false)]);
}

#[test]
fn a_health_reply_from_before_the_proxys_crash_is_ignored() {
    // The reply to the first check arrives during the first check after the restart.
    let faults = [
        Fault::delay("vm-0", "3s").lasting("1s"),
        Fault::crash("vm-0").at("1s"),
        Fault::crash("proxy").at("1s").lasting("1s"),
    ];
    assert_eq!(find_marks(&create_idle_proxy(), &faults), [(40, false)]);
}

#[test]
fn late_duplicates_do_not_hide_a_crash() {
    let haproxy = Haproxy { vms: 2, stream: stream(1, "1s", "10s"), ..Haproxy::default() };
    let crash = Fault::crash("vm-0").at("4500ms");
    let describe_events = |faults: &[Fault]| format!("{:?}", record_events(&haproxy, faults).0);
    let expected = describe_events(std::slice::from_ref(&crash));
    assert!(expected.contains("Silent") && expected.contains("up: false"), "{expected}");
    assert_eq!(describe_events(&[crash, Fault::duplicate("vm-0", 1.0).by("3s")]), expected);
}

#[test]
fn servers_return_is_not_evaluated_while_a_running_server_is_unreachable() {
    let get_verdict = |fault| record_events(&create_idle_proxy(), &[fault]).1.verdict;
    assert_eq!(get_verdict(Fault::partition("vm-0")), Verdict::Unknown);
    assert_eq!(get_verdict(Fault::partition("vm-0").lasting("10s")), Verdict::Pass);
    assert_eq!(get_verdict(Fault::crash("vm-0")), Verdict::Pass);
}

#[test]
fn servers_return_ignores_the_marks_of_a_twin_that_has_ended() {
    let haproxy = Haproxy { vms: 4, ..create_idle_proxy() };
    let twins = Fault::byzantine("proxy", Mode::Twins).lasting("10s");
    let (_, report) = record_events(&haproxy, &[twins]);
    assert!(report.metric("marked_down") > 0.0);
    assert_eq!(report.verdict, Verdict::Pass);
}

#[test]
fn only_the_first_backup_serves_unless_all_are_asked_to() {
    let turnaround = |allbackups| {
        let stream = stream(2, "1ms", "2s");
        let (inter, fall) = (Span::from_millis(100), 1);
        let haproxy = Haproxy { backups: 2, allbackups, inter, fall, stream, ..Haproxy::default() };
        let report = run(&haproxy, 0, |sim| {
            sim.duration("8s");
            sim.inject(Fault::crash(vec!["vm-0", "vm-1"]));
        });
        assert_eq!(report.metric("sent_to_backups"), 2.0);
        report.metric("turnaround_s").round()
    };
    assert_eq!([turnaround(false), turnaround(true)], [4.0, 3.0]);
}

#[test]
fn a_burst_that_keeps_the_proxy_busy_takes_no_server_out() {
    let (inter, stream) = (Span::from_millis(100), stream(300, "1ms", "10ms"));
    let report =
        run(&Haproxy { inter, stream, ..Haproxy::default() }, 0, |sim| sim.duration("20s"));
    assert_eq!([report.metric("marked_down"), report.metric("jobs_completed")], [0.0, 300.0]);
}

#[test]
fn timeouts_below_a_round_trip_fail_the_properties() {
    let (hasty, stream) = (Span::from_millis(1), stream(20, "1s", "1s"));
    let checks = Haproxy { inter: hasty, vms: 1, timeout_server: hasty, ..Haproxy::default() };
    assert!(violated(&run(&checks, 0, |sim| sim.duration("3s"))).contains(&"servers-return"));
    let connections = Haproxy { timeout_connect: hasty, stream, ..Haproxy::default() };
    assert_eq!(violated(&run(&connections, 0, |_| {})), ["calm-loses-nothing"]);
}
