//! The ground truth, as properties, metrics and tests see it between milliseconds.

use std::{
    any::{TypeId, type_name},
    cell::Cell,
};

use shakedown_faults::Span;
use shakedown_node::Host;

use crate::{Evaluation, MessageCounts, Outcome, property::LivenessOutcome, world::World};

/// The whole cluster at one moment. Actors never see this.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) world: &'a World,
    /// Present while a liveness property is checked.
    calm_probe: Option<&'a CalmProbe>,
}

/// Records whether a property asks about faults, and can override the answer.
#[derive(Default)]
pub(crate) struct CalmProbe {
    pub was_read: Cell<bool>,
    /// If set, the view reports no active fault, and this as the time since the last one.
    pub assumed_calm: Option<Span>,
}

impl<'a> View<'a> {
    pub(crate) fn new(world: &'a World) -> Self {
        Self { world, calm_probe: None }
    }

    pub(crate) fn with_probe(self, calm_probe: &'a CalmProbe) -> Self {
        Self { calm_probe: Some(calm_probe), ..self }
    }

    /// How much simulated time has run.
    pub fn now(&self) -> Span {
        Span::from_millis(self.world.state.borrow().floor)
    }

    /// How many values of type `T` have been emitted as events or delivered as messages.
    pub fn count<T: 'static>(&self) -> u64 {
        let state = self.world.state.borrow();
        state.types.find(TypeId::of::<T>()).map_or(0, |number| state.stream.count(number))
    }

    /// Calls `look` on the first actor of type `A` that [`Node::start`](crate::Node::start) or
    /// `Node::supervise` started on `host`. Gives nothing if none is running, as during a crash.
    #[track_caller]
    pub fn actor<A: 'static, R>(
        &self,
        host: impl Into<Host>,
        look: impl FnOnce(&A) -> R,
    ) -> Option<R> {
        self.world.inspect(self.number(host.into()), look)
    }

    /// As [`actor`](Self::actor), for an actor that must be running.
    #[track_caller]
    pub fn inspect<A: 'static, R>(&self, host: impl Into<Host>, look: impl FnOnce(&A) -> R) -> R {
        let host = host.into();
        match self.actor(host, look) {
            Some(seen) => seen,
            None => panic!("no {} is running on {host} at {}", type_name::<A>(), self.now()),
        }
    }

    /// Whether `host` has power.
    #[track_caller]
    pub fn is_up(&self, host: impl Into<Host>) -> bool {
        let host = self.number(host.into());
        !self.world.state.borrow().hosts[host].is_down()
    }

    /// Whether a `pause` fault has frozen `host`.
    #[track_caller]
    pub fn is_paused(&self, host: impl Into<Host>) -> bool {
        let host = self.number(host.into());
        self.world.state.borrow().hosts[host].paused
    }

    /// How long `host` has been crashed in all.
    #[track_caller]
    pub fn downtime(&self, host: impl Into<Host>) -> Span {
        let (host, state) = (self.number(host.into()), self.world.state.borrow());
        Span::from_millis(state.hosts[host].downtime_until(state.floor))
    }

    /// The hosts that have taken `role` and hold it now.
    pub fn holders(&self, role: &str) -> Vec<Host> {
        let state = self.world.state.borrow();
        state
            .holders(role.trim_start_matches('@'))
            .into_iter()
            .map(|host| state.names[host])
            .collect()
    }

    /// What `host` would read under `key` on its disk, whether or not it is up.
    #[track_caller]
    pub fn stored<T: serde::de::DeserializeOwned>(
        &self,
        host: impl Into<Host>,
        key: &str,
    ) -> Option<T> {
        let (host, state) = (self.number(host.into()), self.world.state.borrow());
        shakedown_node::backend::decode(state.machines[host].disk.peek(key)?).ok()
    }

    /// Whether any fault is active.
    pub fn under_faults(&self) -> bool {
        self.read_assumed_calm().is_none() && self.world.state.borrow().faults.any_active()
    }

    /// How long no fault has been active. Churn and traces are active only while something is down,
    /// an `nth` fault only until its last match has taken effect, and a fault with rate 0 never.
    pub fn calm_for(&self) -> Span {
        self.read_assumed_calm().unwrap_or_else(|| {
            let state = self.world.state.borrow();
            Span::from_millis(state.faults.calm_since().map_or(0, |since| state.floor - since))
        })
    }

    /// When a fault, or an outage of a churn or a trace, last began. Progress after that time shows
    /// that the system works under the present faults.
    pub fn get_last_fault_start(&self) -> Option<Span> {
        self.world.state.borrow().faults.last_start.map(Span::from_millis)
    }

    /// As [`calm_for`](Self::calm_for), for a system that must make progress under faults of `kind`:
    /// the time since any fault started or ended, or zero while one of another kind is active.
    pub fn calm_for_except(&self, kind: crate::Kind) -> Span {
        self.read_assumed_calm().unwrap_or_else(|| {
            let state = self.world.state.borrow();
            let since = state.faults.calm_since_except(kind);
            Span::from_millis(since.map_or(0, |since| state.floor - since))
        })
    }

    /// Evaluates a liveness `goal` that the system must reach within `settling_time` of the end of
    /// the last fault. A goal that holds is satisfied, also under a fault. One that does not hold is
    /// violated if no fault was active for `settling_time`, and otherwise not evaluated.
    #[track_caller]
    pub fn evaluate_liveness(
        &self,
        goal: impl Outcome,
        settling_time: impl Into<Span>,
    ) -> Evaluation {
        let settling_time = settling_time.into();
        match goal.into_evaluation() {
            Evaluation::Violated(witness) if self.calm_for() < settling_time => {
                let cause = self.describe_calm();
                Evaluation::NotEvaluated(format!(
                    "{witness}, but {cause}, and the system has {settling_time} without faults"
                ))
            }
            evaluation => evaluation,
        }
    }

    /// Says what limits [`calm_for`](Self::calm_for), as a clause.
    pub(crate) fn describe_calm(&self) -> String {
        match self.calm_for() {
            _ if self.under_faults() => "a fault is still active at the end of the run".into(),
            calm if calm == self.now() => format!("the run lasts only {calm}"),
            calm => format!("the last fault ended only {calm} before the end of the run"),
        }
    }

    fn read_assumed_calm(&self) -> Option<Span> {
        let probe = self.calm_probe?;
        probe.was_read.set(true);
        probe.assumed_calm
    }

    /// What has become of the messages so far.
    pub fn messages(&self) -> MessageCounts {
        self.world.state.borrow().counts
    }

    #[track_caller]
    fn number(&self, host: Host) -> usize {
        self.world.state.borrow().find_host(host).expect("a property names a host")
    }
}
