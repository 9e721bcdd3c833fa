//! Small correct protocols, each with a parameter `bug` that puts in one classic mistake.
//!
//! Every bug passes without faults, so the zoo measures how well faults are chosen. In each
//! protocol's source, the lines that name a `Bug` are the whole of the mistake.

pub mod lease_lock;
pub mod paxos;
pub mod primary_backup;
pub mod raft;
mod register;
mod stable;
pub mod two_phase_commit;

use std::{io, rc::Rc};

use shakedown::{
    Catalog, Evaluation, Fault, Kind, Node, Prominence, Scenario, Sim, Span, property::ensure,
};
use shakedown_actors::shared::boot_from_disk;

/// Each value of each system's parameter `bug` but `none`: its name as `SYSTEM/BUG`, and a scenario
/// that has it and no faults.
pub fn bugs(catalog: &Catalog) -> Vec<(String, Scenario)> {
    let mut bugs = Vec::new();
    for (system, _) in catalog.systems() {
        let params = catalog.describe(system).expect("the defaults are valid").params;
        let choices = params.get("bug").into_iter().flat_map(|bug| &bug.choices);
        for bug in choices.filter_map(|bug| bug.as_str()).filter(|bug| *bug != "none") {
            let scenario = Scenario::load(system, catalog, &[format!("params.bug={bug}")]);
            bugs.push((format!("{system}/{bug}"), scenario.expect("the system is in the catalog")));
        }
    }
    bugs
}

/// What the zoo's systems share: a short run, a story of events alone, and any number of crashes,
/// pauses and network faults.
fn set_up(sim: &mut Sim, duration: &str) {
    sim.default_duration(|_| duration.into());
    sim.tell_others(Prominence::Routine);
    sim.keep_tokio_clock(false);
    for kind in
        [Kind::Crash, Kind::Partition, Kind::Loss, Kind::Duplicate, Kind::Delay, Kind::Pause]
    {
        sim.tolerates(Fault { kind, ..Fault::default() });
    }
}

/// A host's start-up code, which calls `boot` until that can read the disk.
fn retry_boot(boot: impl Fn(&Node) -> io::Result<()> + 'static) -> impl Fn(Node) + 'static {
    let boot = Rc::new(boot);
    move |node| {
        let boot = boot.clone();
        boot_from_disk(&node, move |node| boot(node));
    }
}

/// How long a healed system may go without getting anything done.
const PROGRESS_TIMEOUT: Span = Span::from_millis(1400);

/// The property `progress`: once faults are over, events for which `succeeded` holds keep coming.
fn expect_progress<E: 'static>(sim: &mut Sim, success: &'static str, succeeded: fn(&E) -> bool) {
    let latest = sim.tally(None, move |latest, event: &E, moment| {
        if succeeded(event) {
            *latest = Some(moment.at);
        }
    });
    sim.eventually("progress", move |view| {
        let latest: Option<Span> = *latest.borrow();
        let stalled = Span::from_millis(view.now().millis() - latest.map_or(0, Span::millis));
        let has_progressed = latest.is_some() && stalled < PROGRESS_TIMEOUT;
        let goal = ensure(has_progressed, || format!("no {success} for {stalled}"));
        if goal.is_ok() && latest <= view.get_last_fault_start() {
            return Evaluation::NotEvaluated(format!("no {success} since the last fault began"));
        }
        view.evaluate_liveness(goal, PROGRESS_TIMEOUT)
    });
}
