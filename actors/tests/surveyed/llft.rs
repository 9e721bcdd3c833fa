//! The `llft` system.

use std::{cell::RefCell, rc::Rc};

use shakedown::{Fault, Span, Verdict};
use shakedown_actors::llft::{Applied, Llft};

use crate::trial::{run, stream, violated};

fn one_group() -> Llft {
    Llft { vms: 3, stream: stream(12, "500ms", "200ms..800ms"), ..Llft::default() }
}

#[test]
fn replicas_reach_equal_states_by_replay_only_with_the_determinizer() {
    for seed in 0..10 {
        let llft = Llft { window: 3, ..one_group() };
        let report = run(&llft, seed, |sim| sim.duration("12s"));
        assert_eq!(report.verdict, Verdict::Pass);
        assert_eq!(
            [report.metric("orders_applied"), report.metric("state_transfers")],
            [36.0, 0.0]
        );
        let report = run(&Llft { determinizer: false, ..llft }, seed, |sim| sim.duration("2s"));
        assert_eq!(violated(&report), ["replicas-agree"]);
    }
}

#[test]
fn the_group_s_clock_does_not_go_back_with_a_successor_s() {
    let clocks = Rc::new(RefCell::new(Vec::new()));
    let shared = clocks.clone();
    let report = run(&one_group(), 0, |sim| {
        sim.duration("12s");
        sim.inject(Fault::clock("vm-0").offset("1h"));
        sim.inject(Fault::crash("vm-0").at("3s"));
        sim.on(move |applied: &Applied, moment| {
            shared.borrow_mut().extend((moment.host == "vm-2").then_some(applied.state.clock));
        });
    });
    assert_eq!((report.failure(), clocks.borrow().len()), (None, 12));
    assert!(clocks.borrow().is_sorted());
}

#[test]
fn a_failover_takes_a_timeout_for_each_dead_rank_and_loses_no_work() {
    let llft = Llft { stream: stream(1, "1s", "6s"), ..one_group() };
    for dead in [vec!["vm-0"], vec!["vm-0", "vm-1"]] {
        let failover = |seed| {
            let report = run(&llft, seed, |sim| {
                sim.duration("7s");
                sim.inject(Fault::crash(dead.clone()).at("1s..2s"));
            });
            assert!(report.violations.is_empty() && report.metric("turnaround_s") < 6.1);
            report.metric("failover_s")
        };
        let mut times = Vec::from_iter((0..50).map(failover));
        times.sort_by(f64::total_cmp);
        let (least, mean, most) = (times[0], times.iter().sum::<f64>() / 50.0, times[49]);
        println!("{dead:?} crash: failover in {least:.2} to {most:.2} s, {mean:.2} s on average");
        // Give or take a heartbeat, and the round trip to the gateway.
        let timeouts = dead.len() as f64;
        assert!(least > timeouts - 0.25 && most < timeouts + 0.3);
    }
}

#[test]
fn a_partition_makes_two_leaders_only_without_fencing() {
    for seed in 0..10 {
        let partitioned = |fencing| {
            run(&Llft { fencing, ..one_group() }, seed, |sim| {
                sim.duration("20s");
                sim.inject(
                    Fault::partition("vm-0").from(vec!["vm-1", "vm-2"]).at("1s..2s").lasting("5s"),
                );
            })
        };
        assert_eq!(partitioned(true).verdict, Verdict::Pass);
        let unfenced = partitioned(false);
        let mut violated = violated(&unfenced);
        violated.sort();
        assert_eq!(violated, ["one-leader", "replicas-agree"], "seed {seed}");
    }
}

#[test]
fn every_vm_serves_in_a_group_and_a_dead_group_s_job_moves() {
    let llft = Llft { vms: 8, stream: stream(2, "1ms", "2s"), ..Llft::default() };
    assert_eq!(run(&llft, 0, |sim| sim.duration("3s")).metric("vm_seconds"), 16.0);
    let report = run(&llft, 0, |sim| {
        sim.duration("10s");
        sim.inject(Fault::crash(vec!["vm-0", "vm-1", "vm-2", "vm-3"]).at("1s"));
    });
    assert_eq!(report.metric("jobs_completed"), 2.0);
}

#[test]
fn a_timeout_below_the_network_s_jitter_keeps_groups_from_forming() {
    let hasty = Span::from_millis(1);
    let llft = Llft { heartbeat: hasty, timeout: hasty, ..one_group() };
    assert!(violated(&run(&llft, 0, |sim| sim.duration("1.1s"))).contains(&"groups-reform"));
}
