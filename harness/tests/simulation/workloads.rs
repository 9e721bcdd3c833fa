use shakedown::{Engine, Fault, Report, Sim, Span, Work};

use crate::support::*;

/// Runs until `b` has 50 pings, which takes 5 s without faults. The default duration is 1 s.
fn run_workload(set_up: impl Fn(&mut Sim)) -> Report {
    let [fast, turmoil] = Engine::ALL.map(|engine| {
        let mut sim = Sim::with(options(0).on(engine));
        pair(&mut sim);
        sim.default_duration(|_| Span::from_secs(1));
        sim.track_work("pings", |view| Work { finished: view.count::<Ping>(), total: 50 });
        set_up(&mut sim);
        sim.run()
    });
    assert_eq!(fast.digest, turmoil.digest);
    fast
}

#[test]
fn run_lasts_until_its_work_has_finished() {
    let report = run_workload(|_| {});
    assert_eq!((report.messages.delivered, report.notes.len()), (50, 0));
}

#[test]
fn run_waits_for_the_end_of_a_fault_that_blocks_its_work() {
    let report = run_workload(|sim| _ = sim.inject(Fault::partition("b").lasting("8s")));
    assert_eq!((report.messages.delivered, report.notes.len()), (50, 0));
}

#[test]
fn stalled_run_is_cut_off() {
    let report = run_workload(|sim| _ = sim.inject(Fault::partition("b").at("250ms")));
    assert_has(&report.notes[0], &["the run is cut off at 5s with 2 of its 50 pings finished"]);
}

#[test]
fn explicit_duration_is_never_extended() {
    let report = run_workload(|sim| sim.duration("2s"));
    assert_has(&report.notes[0], &["the run is cut off at 2s with 19 of its 50 pings finished"]);
}
