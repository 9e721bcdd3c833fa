//! When a search stops waiting for a run.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use super::Search;
use crate::Interrupt;

/// Once the time is up, a run may take this many times the events of the longest that passed.
const LEEWAY: u64 = 10;

pub(super) struct Patience<'a> {
    interrupt: &'a Interrupt,
    deadline: Option<Instant>,
    longest_pass: AtomicU64,
}

impl<'a> Patience<'a> {
    /// Starts the clock.
    pub fn new(search: &'a Search) -> Self {
        let deadline = search.time.map(|time| Instant::now() + time);
        Self { interrupt: &search.interrupt, deadline, longest_pass: AtomicU64::new(0) }
    }

    pub fn note_pass(&self, events: u64) {
        self.longest_pass.fetch_max(events, Relaxed);
    }

    pub fn longest_pass(&self) -> u64 {
        self.longest_pass.load(Relaxed)
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Whether to abandon a run that has taken this many events. The deadline spares one of the
    /// usual length, so that any run that it cuts off is worth a mention.
    pub fn gives_up(&self, events: u64) -> bool {
        self.interrupt.is_raised() || (events / LEEWAY > self.longest_pass() && self.is_late())
    }
}
