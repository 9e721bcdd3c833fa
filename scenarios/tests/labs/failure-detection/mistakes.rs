//! A monitor with one selectable mistake.

use std::{collections::BTreeMap, time::Duration};

use actix::prelude::*;
use shakedown_node::{Host, Node, Time};

use self::Mistake::*;
use super::messages::{OPERATOR, Ping, Pong, Suspects, workers};

const PING_PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Mistake {
    /// Ignores answers from a suspect.
    NeverRetracts,
    /// Sends no ping to a suspect.
    SkipsSuspects,
    /// Adds this many milliseconds to a timeout after each false alarm.
    GrowsBy(u64),
    /// A false alarm doubles the timeout of every worker.
    SharesTimeout,
    /// The first timeout leaves no time for the ping period and the report.
    StartsAtDeadline,
    /// Starts a worker's timeout at its first answer.
    WaitsForFirstPong,
    /// Reports the latest suspect, and not the whole list.
    ReportsOneSuspect,
    /// Reports only a list that differs from the last report, which a crash erases.
    ReportsOnlyChanges,
}

pub fn boot(node: Node, mistake: Option<Mistake>) {
    let timeout = Duration::from_millis(if mistake == Some(StartsAtDeadline) { 1000 } else { 600 });
    let last_pong = (mistake != Some(WaitsForFirstPong)).then(|| node.now());
    let states = workers().into_iter().map(|worker| (worker, WorkerState { last_pong, timeout }));
    let (states, suspects, last_report) = (states.collect(), Vec::new(), Vec::new());
    node.start(Monitor { node: node.clone(), mistake, states, suspects, last_report })
        .accept::<Pong>();
}

struct WorkerState {
    last_pong: Option<Time>,
    timeout: Duration,
}

struct Monitor {
    node: Node,
    mistake: Option<Mistake>,
    states: BTreeMap<Host, WorkerState>,
    /// Oldest first.
    suspects: Vec<Host>,
    last_report: Vec<Host>,
}

impl Monitor {
    fn check_workers(&mut self) {
        for (&worker, state) in &self.states {
            let is_suspect = self.suspects.contains(&worker);
            let is_overdue = state.last_pong.is_some_and(|at| self.node.now() - at > state.timeout);
            if is_overdue && !is_suspect {
                self.suspects.push(worker);
            }
            if !(is_suspect && self.mistake == Some(SkipsSuspects)) {
                self.node.send(worker, Ping);
            }
        }
        self.last_report = match self.mistake {
            Some(ReportsOnlyChanges) if self.suspects == self.last_report => return,
            Some(ReportsOneSuspect) => self.suspects.last().copied().into_iter().collect(),
            _ => self.suspects.clone(),
        };
        self.node.send(OPERATOR, Suspects { workers: self.last_report.clone() });
    }
}

impl Actor for Monitor {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.node.every(ctx, PING_PERIOD, |monitor, _| monitor.check_workers());
    }
}

impl Handler<Pong> for Monitor {
    type Result = ();

    fn handle(&mut self, _: Pong, _: &mut Context<Self>) {
        let sender = self.node.sender();
        self.states.entry(sender).and_modify(|state| state.last_pong = Some(self.node.now()));
        if !self.suspects.contains(&sender) || self.mistake == Some(NeverRetracts) {
            return;
        }
        self.suspects.retain(|&suspect| suspect != sender);
        for (&worker, state) in &mut self.states {
            state.timeout += match self.mistake {
                Some(SharesTimeout) => state.timeout,
                _ if worker != sender => Duration::ZERO,
                Some(GrowsBy(increment_ms)) => Duration::from_millis(increment_ms),
                _ => state.timeout,
            };
        }
    }
}
