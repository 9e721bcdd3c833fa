//! The runs that shrinking makes, and their budget.
//!
//! The budget is in runs and events, not in time, so that a failure shrinks alike everywhere.

use std::collections::HashSet;

use shakedown_faults::{Span, backend::shrink::Conduct};
use shakedown_node::backend::Fingerprint;

use super::subject::{Prepared, Subject};
use crate::{Interrupt, Report, Scenario};

const MOST_RUNS: usize = 3000;
const MOST_EVENTS: u64 = 30_000_000;
/// For the few runs that shorten and tidy the result.
const CLOSING_EVENTS: u64 = 10_000_000;
/// A case that takes this many times the events of the failure as it was found is no smaller. It
/// may be a storm that only the failure had cut short, and must not take the whole budget.
pub(super) const MOST_GROWTH: u64 = 100;

/// A case's run, to its first violation.
pub(super) struct Trial {
    pub report: Report,
    /// The case's faults come first.
    pub conduct: Vec<Conduct>,
    pub duration: Span,
    pub events: u64,
}

pub(super) struct Trials<'a> {
    subject: &'a Subject<'a>,
    interrupt: &'a Interrupt,
    /// Whether anyone still wants the result.
    is_wanted: &'a dyn Fn() -> bool,
    tried: HashSet<u64>,
    events_left: u64,
    events_per_run: u64,
}

impl<'a> Trials<'a> {
    /// For a failure whose run took this many `events`.
    pub fn new(
        subject: &'a Subject<'a>,
        events: u64,
        interrupt: &'a Interrupt,
        is_wanted: &'a dyn Fn() -> bool,
    ) -> Self {
        let (tried, events_per_run) = (HashSet::new(), events.saturating_mul(MOST_GROWTH));
        Self { subject, interrupt, is_wanted, tried, events_left: MOST_EVENTS, events_per_run }
    }

    pub fn count(&self) -> usize {
        self.tried.len()
    }

    /// Starts afresh with a small budget, since the last steps are worth taking in any case.
    pub fn close(&mut self) {
        (self.tried, self.events_left) = (HashSet::new(), CLOSING_EVENTS);
    }

    /// As [`run`](Self::run), unless `case` has been tried or it is time to stop looking.
    pub fn try_once(&mut self, case: &Scenario) -> Option<Trial> {
        let goes_on = self.count() < MOST_RUNS && !self.interrupt.is_raised() && (self.is_wanted)();
        (goes_on && self.tried.insert(Fingerprint::of(case).hash)).then(|| self.run(case))?
    }

    /// Runs `case`, and lets its faults be idle. Gives nothing if it is bad input or too long.
    pub fn run(&mut self, case: &Scenario) -> Option<Trial> {
        let (subject, most) = (self.subject, self.events_left.min(self.events_per_run));
        if self.events_left == 0 {
            return None;
        }
        let Prepared { mut sim, .. } = subject.prepare(case, subject.options(case.seed)).ok()?;
        let gives_up = |events| events > most || self.interrupt.is_raised() || !(self.is_wanted)();
        let (report, events) = (subject.finish(&mut sim, case, &gives_up), sim.work());
        self.events_left = self.events_left.saturating_sub(events);
        Some(Trial { report: report.ok()??, conduct: sim.conduct(), duration: sim.end(), events })
    }
}
