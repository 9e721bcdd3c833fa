//! A machine's pending sleeps, computations and syncs.

use std::{cmp::Ordering, collections::BinaryHeap, rc::Rc};

use shakedown_faults::Span;
use shakedown_node::backend::{Alarm, Wait};

use super::State;

/// How fast a host runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pace {
    /// How many times longer everything takes.
    pub stretch: f64,
    /// How fast the clock ticks, which bears only on sleeps.
    pub clock_rate: f64,
}

impl Default for Pace {
    fn default() -> Self {
        Self { stretch: 1.0, clock_rate: 1.0 }
    }
}

impl Pace {
    fn factor(self, purpose: Purpose) -> f64 {
        // A division by one would still hold up all that depends on the timer.
        let drifts = purpose == Purpose::Sleep && self.clock_rate != 1.0;
        if drifts { self.drifting_factor() } else { self.stretch }
    }

    #[cold]
    fn drifting_factor(self) -> f64 {
        self.stretch / self.clock_rate
    }
}

#[inline(always)]
fn scaled(millis: u64, factor: f64) -> u64 {
    if factor == 1.0 {
        millis
    } else {
        ((millis as f64 * factor).ceil() as u64).min(Span::MAX.millis())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Sleep,
    Compute,
    /// Covers the writes before this number.
    Sync(u64),
}

struct Timer {
    due: u64,
    number: u64,
    is_instant: bool,
    purpose: Purpose,
    alarm: Rc<Alarm>,
}

impl Timer {
    /// A sync goes on though nobody waits for it.
    #[inline(always)]
    fn is_cancelled(&self) -> bool {
        self.alarm.is_abandoned() && !matches!(self.purpose, Purpose::Sync(_))
    }
}

/// The earliest is the greatest, and of equals the one that was set first.
impl Ord for Timer {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.due, other.number).cmp(&(self.due, self.number))
    }
}

impl PartialOrd for Timer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Timer {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Timer {}

#[derive(Default)]
pub(crate) struct Timers {
    heap: BinaryHeap<Timer>,
    set: u64,
}

impl Timers {
    #[inline(always)]
    pub fn next_due(&mut self) -> Option<u64> {
        while self.heap.peek()?.is_cancelled() {
            self.heap.pop();
        }
        self.heap.peek().map(|timer| timer.due)
    }

    /// How many are pending, and when the first is due.
    pub fn pending(&self) -> (usize, Option<u64>) {
        let live = || self.heap.iter().filter(|timer| !timer.is_cancelled());
        (live().count(), live().map(|timer| timer.due).min())
    }

    /// Lets what remains of each wait pass at the new pace.
    pub fn change_pace(&mut self, now: u64, before: Pace, after: Pace) {
        let rescale = |timer: Timer| {
            let factor = after.factor(timer.purpose) / before.factor(timer.purpose);
            Timer { due: now + scaled(timer.due.saturating_sub(now), factor), ..timer }
        };
        self.heap = std::mem::take(&mut self.heap).into_iter().map(rescale).collect();
    }

    #[inline(always)]
    fn push(&mut self, due: u64, is_instant: bool, purpose: Purpose, alarm: Rc<Alarm>) {
        // Timeouts that were not needed would otherwise pile up behind a live timer.
        if self.heap.len() == self.heap.capacity() && self.heap.len() >= 32 {
            self.heap.retain(|timer| !timer.is_cancelled());
            self.heap.reserve(self.heap.len());
        }
        self.set += 1;
        self.heap.push(Timer { due, number: self.set, is_instant, purpose, alarm });
    }
}

impl State {
    #[inline(always)]
    pub fn set_alarm(&mut self, machine: usize, wait: &Wait, alarm: Rc<Alarm>) {
        let machine = &mut self.machines[machine];
        let (purpose, millis) = match *wait {
            Wait::Sleep(duration) => (Purpose::Sleep, Span::from(duration).millis()),
            Wait::Compute(duration) => (Purpose::Compute, Span::from(duration).millis()),
            Wait::Sync => {
                let (covered, draw) = machine.disk.start_sync();
                let takes = self.sync_time.draw(machine.seed.named("sync").nth(draw));
                (Purpose::Sync(covered), takes.millis().max(1))
            }
        };
        let due = self.now + scaled(millis, self.hosts[machine.host].pace.factor(purpose));
        self.has_new_timer = true;
        self.has_instant_timer |= due == self.now;
        machine.timers.push(due, due == self.now, purpose, alarm);
    }

    /// Takes the machine's next timer if it is due, with the outcome to ring it with, and
    /// whether it had no length.
    #[inline(always)]
    pub fn take_due_timer(
        &mut self,
        machine: usize,
    ) -> Option<(Rc<Alarm>, Result<(), std::io::ErrorKind>, bool)> {
        let timers = &mut self.machines[machine].timers;
        timers.next_due().filter(|&due| due <= self.now)?;
        let Timer { purpose, alarm, is_instant, .. } = timers.heap.pop()?;
        match purpose {
            Purpose::Sync(covered) => Some((alarm, self.finish_sync(machine, covered), false)),
            _ => Some((alarm, Ok(()), is_instant)),
        }
    }

    /// When the host next needs a turn for a timer.
    #[inline(always)]
    pub fn next_timer(&mut self, host: usize) -> Option<u64> {
        let state = &self.hosts[host];
        if state.paused {
            return None;
        }
        let own = self.machines[host].timers.next_due();
        match state.twin().and_then(|twin| self.machines[twin].timers.next_due()) {
            Some(twins) => Some(own.map_or(twins, |own| own.min(twins))),
            None => own,
        }
    }
}
