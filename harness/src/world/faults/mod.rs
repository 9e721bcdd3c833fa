//! The run's faults: waiting, active or over. They stack, and ending one leaves the others in force.

mod conduct;
mod inject;
mod lifecycle;
mod outages;
mod trigger;
mod verdict;

use std::{
    any::{Any, TypeId},
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
    ops::{Index, IndexMut},
    sync::Arc,
};

use rustc_hash::FxHashMap;
use shakedown_faults::{
    Fault, Kind, Mode, Seed,
    backend::{Cut, lie},
};
use shakedown_node::Host;

use self::outages::Outages;
use super::network::{LiarsMemory, Parcel};
use crate::stream::tree;

type Change = Box<dyn FnMut(&mut dyn Any, Host)>;

/// A user's own lie, for one type of message.
pub(crate) struct Forger {
    pub message: TypeId,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Waiting,
    Active,
    Over,
}

/// Within a millisecond, ends come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    End,
    /// An `nth` fault has passed its last match, and the messages that it delayed are due.
    Expire,
    Start,
    Outage,
}

pub(crate) struct Injected {
    pub spec: Fault,
    pub label: Arc<str>,
    pub seed: Seed,
    pub rate: f64,
    pub phase: Phase,
    /// The time that `at` drew.
    pub from: u64,
    pub started_at: u64,
    ended_at: Option<u64>,
    /// The earlier of the ends that `for` and `until` give.
    scheduled_end: Option<u64>,
    /// When the last message that it delayed or duplicated is due.
    pub last_due: u64,
    /// Set when an `nth` fault can no longer act. That is not an event of the trace.
    pub is_expired: bool,
    /// Whom it struck, and in what words.
    pub hosts: Vec<usize>,
    pub words: String,
    pub effects: u64,
    pub nodes_left_out: Option<usize>,
    pub rows_without_node: Option<usize>,
    pub forger: Option<Forger>,
    pub liars_memory: LiarsMemory,

    /// How many ways it disturbs the cluster now: one for each outage of a churn or a trace, and none if its rate is 0.
    harms: usize,
    senders: Vec<bool>,
    receivers: Option<Vec<bool>>,
    /// How many messages have matched.
    matched: u64,
    /// The first few that it struck, for shrinking.
    struck: Vec<conduct::Strike>,
    /// The fields of those, until one has the fault's `field`.
    fields_met: BTreeSet<String>,
    cut: Option<Cut>,
    outages: Option<Outages>,
    /// How often its trigger has matched, and the ends of the match that fired it.
    triggered: u64,
    trigger_ends: Option<[usize; 2]>,
}

impl Injected {
    /// Whether a host that is under this fault is down.
    #[inline]
    pub fn cuts_power(&self) -> bool {
        matches!(self.spec.kind, Kind::Crash | Kind::Churn | Kind::Trace)
    }

    pub fn makes_twins(&self) -> bool {
        self.spec.mode == Some(Mode::Twins)
    }

    /// turmoil runs a socket host's tasks and carries its bytes, and lets neither be changed.
    fn acts_on_sockets(&self) -> bool {
        use Kind::{Byzantine, Corrupt, Duplicate, Pause, Slow};
        !matches!(self.spec.kind, Byzantine | Corrupt | Duplicate | Pause | Slow)
    }

    #[inline]
    fn severs(&self, from: usize, to: usize) -> bool {
        self.cut.as_ref().is_some_and(|cut| cut.severs(from, to))
    }

    #[inline]
    fn covers(&self, from: usize, to: usize) -> bool {
        self.senders[from] && self.receivers.as_ref().is_none_or(|receivers| receivers[to])
    }

    #[inline]
    fn strikes(
        &mut self,
        parcel: &Parcel,
        name: &str,
        variant: Option<&'static str>,
        draw: Seed,
    ) -> Option<Seed> {
        let wanted = self.spec.message.as_deref();
        let matches = self.covers(parcel.from as usize, parcel.to as usize)
            && wanted.is_none_or(|wanted| wanted == name || Some(wanted) == variant)
            && self
                .forger
                .as_ref()
                .is_none_or(|forger| forger.message == (*parcel.payload).type_id())
            && (self.spec.field.is_none() || self.has_field(parcel));
        let draw = if matches { self.draw_strike(draw) } else { None };
        draw.inspect(|_| self.note_strike(parcel, variant))
    }

    #[inline]
    fn draw_strike(&mut self, draw: Seed) -> Option<Seed> {
        self.matched += 1;
        let draw = self.seed.nth(draw.bits());
        let chosen = self.spec.nth.as_ref().is_none_or(|nth| nth.contains(&self.matched));
        (chosen && draw.chance(self.rate)).then(|| draw.nth(0))
    }

    #[cold]
    fn has_field(&mut self, parcel: &Parcel) -> bool {
        let mut fields = BTreeSet::new();
        lie::field_names(&tree(&parcel.payload.encoded().unwrap_or_default()), &mut fields);
        let found = self.spec.field.as_ref().is_some_and(|field| fields.contains(field));
        if self.matched == 0 && self.fields_met.len() < 1000 {
            self.fields_met.append(&mut fields);
        }
        found
    }
}

#[derive(Default)]
pub(crate) struct Faults {
    all: Vec<Injected>,
    agenda: BinaryHeap<Reverse<(u64, Step, usize)>>,
    /// The sum of the faults' `harms`.
    active: usize,
    last_end: u64,
    /// When a fault, or an outage of a churn or a trace, last began.
    pub last_start: Option<u64>,
    /// The active partitions, and the active faults that act on single messages.
    cutting: Vec<usize>,
    tampering: Vec<usize>,
    /// The `nth` faults whose last match is the message that is being sent.
    exhausted: Vec<usize>,
    /// The links that churn has down, lower end first, each with the faults that did it. A network
    /// may have a fault for every link, and a message must not have to ask them all.
    links_down: FxHashMap<(usize, usize), Vec<usize>>,
    /// The faults that wait for a trigger.
    armed: Vec<usize>,
    /// For each type of message that no armed fault waits for, how many variants it had then.
    unwanted: Vec<Option<usize>>,
    /// Those with no `at` that wait for a role to have a holder.
    awaiting_role: Vec<usize>,
}

impl Faults {
    pub fn iter(&self) -> std::slice::Iter<'_, Injected> {
        self.all.iter()
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    #[inline]
    pub fn next_due(&self) -> Option<u64> {
        self.agenda.peek().map(|Reverse((due, ..))| *due)
    }

    pub fn calm_since(&self) -> Option<u64> {
        (self.active == 0).then_some(self.last_end)
    }

    /// When a fault last started or ended, unless one that is not of `kind` is active.
    pub fn calm_since_except(&self, kind: shakedown_faults::Kind) -> Option<u64> {
        let mut active = self.iter().filter(|fault| fault.harms > 0);
        active.try_fold(self.last_end, |since, fault| {
            (fault.spec.kind == kind).then(|| since.max(fault.started_at))
        })
    }

    /// The times at which the faults that are active or have yet to start are due to end.
    pub fn list_scheduled_ends(&self) -> impl Iterator<Item = u64> {
        let faults = self.iter().filter(|fault| fault.phase != Phase::Over && !fault.is_expired);
        faults.filter_map(|fault| fault.scheduled_end)
    }

    /// Schedules the expiry of each `nth` fault whose last match is the message just sent.
    #[inline]
    pub fn expire_exhausted(&mut self, now: u64) {
        for number in std::mem::take(&mut self.exhausted) {
            self.schedule(self.all[number].last_due.max(now + 1), Step::Expire, number);
        }
    }

    pub fn any_active(&self) -> bool {
        self.active > 0
    }

    #[inline]
    pub fn cut_links(&self) -> bool {
        !self.cutting.is_empty() || !self.links_down.is_empty()
    }

    #[inline]
    pub fn await_triggers(&self) -> bool {
        !self.armed.is_empty()
    }

    #[inline]
    pub fn touch_messages(&self) -> bool {
        self.cut_links() || !self.tampering.is_empty()
    }

    /// The first fault that cuts this link, if any does. All that do count as having acted.
    #[inline]
    pub fn sever(&mut self, from: usize, to: usize) -> Option<usize> {
        let mut first = None;
        for &number in &self.cutting {
            if self.all[number].severs(from, to) {
                self.all[number].effects += 1;
                first.get_or_insert(number);
            }
        }
        for &number in self.links_down.get(&(from.min(to), from.max(to))).into_iter().flatten() {
            self.all[number].effects += 1;
            first.get_or_insert(number);
        }
        first
    }

    /// The faults that strike this message, each with a draw of its own.
    #[inline]
    pub fn strikes(
        &mut self,
        parcel: &Parcel,
        name: &str,
        variant: Option<&'static str>,
        draw: Seed,
    ) -> Vec<(usize, Seed)> {
        let mut strikes = Vec::new();
        for &number in &self.tampering {
            let fault = &mut self.all[number];
            let matched_before = fault.matched;
            if let Some(draw) = fault.strikes(parcel, name, variant, draw) {
                strikes.push((number, draw));
            }
            if let Some(nth) = fault.spec.nth.as_ref().filter(|_| fault.matched > matched_before)
                && nth.iter().max() == Some(&fault.matched)
            {
                self.exhausted.push(number);
            }
        }
        strikes
    }

    fn set_harms(&mut self, number: usize, harms: usize, now: u64) {
        let before = std::mem::replace(&mut self.all[number].harms, harms);
        self.active = self.active + harms - before;
        if harms < before {
            self.last_end = now;
        } else if harms > before {
            self.last_start = Some(now);
        }
    }

    /// Lets the faults that wait for a role look again at the next millisecond.
    pub fn role_taken(&mut self, now: u64) {
        for number in std::mem::take(&mut self.awaiting_role) {
            self.schedule(now + 1, Step::Start, number);
        }
    }

    fn schedule(&mut self, due: u64, step: Step, number: usize) {
        if step == Step::End {
            let end = &mut self.all[number].scheduled_end;
            *end = Some(end.map_or(due, |end| end.min(due)));
        }
        self.agenda.push(Reverse((due, step, number)));
    }
}

impl Index<usize> for Faults {
    type Output = Injected;

    #[inline]
    fn index(&self, number: usize) -> &Injected {
        &self.all[number]
    }
}

impl IndexMut<usize> for Faults {
    #[inline]
    fn index_mut(&mut self, number: usize) -> &mut Injected {
        &mut self.all[number]
    }
}
