//! A lease holder with one selectable mistake.

use std::{collections::BTreeMap, time::Duration};

use actix::prelude::*;
use shakedown_node::{Node, Time};

use self::Mistake::*;
use super::messages::{Acquire, Answer, STORE, WITNESS, Write};

const REQUEST_PERIOD: Duration = Duration::from_millis(100);
const WRITE_PERIOD_MS: u64 = 10;
const SAFE_LEASE_MS: u64 = 750;

#[derive(Clone, Copy, PartialEq)]
pub enum Mistake {
    /// Takes every answer for a grant.
    IgnoresDenials,
    /// Counts timer ticks, which stop during a pause, instead of reading the clock.
    CountsTicks,
    /// Uses the lease for this many milliseconds from the arrival of the grant.
    CountsFromArrival(u64),
    /// Takes a grant for the answer to the latest request.
    IgnoresTag,
    /// Uses the lease for this many milliseconds from the request.
    UsesLease(u64),
    /// `server-0` takes the initial lease for granted after a restart too.
    AssumesLeaseAtBoot,
    /// Tags come from a counter that a crash resets.
    TagsFromCounter,
    /// Sends no more requests once its lease has expired.
    StopsOnceDeposed,
}

pub fn boot(node: Node, mistake: Option<Mistake>) {
    let has_lease = mistake == Some(AssumesLeaseAtBoot) && node.host() == "server-0";
    let expiry = has_lease.then(|| node.now() + Duration::from_millis(SAFE_LEASE_MS));
    let (request_times, tick_time) = (BTreeMap::new(), node.now());
    node.start(Server { node: node.clone(), mistake, request_times, tick_time, expiry })
        .accept::<Answer>();
}

struct Server {
    node: Node,
    mistake: Option<Mistake>,
    /// By tag.
    request_times: BTreeMap<u64, Time>,
    /// The boot time, plus one write period for each tick.
    tick_time: Time,
    expiry: Option<Time>,
}

impl Server {
    fn read_clock(&self) -> Time {
        if self.mistake == Some(CountsTicks) { self.tick_time } else { self.node.now() }
    }

    fn request_lease(&mut self) {
        let now = self.read_clock();
        let tag = match self.mistake {
            Some(StopsOnceDeposed) if self.expiry.is_some_and(|expiry| expiry <= now) => return,
            Some(TagsFromCounter) => self.request_times.len() as u64,
            Some(IgnoresTag) => 0,
            _ => now.millis(),
        };
        self.request_times.insert(tag, now);
        self.node.send(WITNESS, Acquire { tag });
    }

    fn write_if_primary(&mut self) {
        self.tick_time += Duration::from_millis(WRITE_PERIOD_MS);
        if self.expiry.is_some_and(|expiry| self.read_clock() < expiry) {
            self.node.send(STORE, Write);
        }
    }
}

impl Actor for Server {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.node.every(ctx, REQUEST_PERIOD, |server, _| server.request_lease());
        let write_period = Duration::from_millis(WRITE_PERIOD_MS);
        self.node.every(ctx, write_period, |server, _| server.write_if_primary());
    }
}

impl Handler<Answer> for Server {
    type Result = ();

    fn handle(&mut self, answer: Answer, _: &mut Context<Self>) {
        let Some(&requested) = self.request_times.get(&answer.tag) else { return };
        let (start, lease_ms) = match self.mistake {
            Some(CountsFromArrival(lease_ms)) => (self.read_clock(), lease_ms),
            Some(UsesLease(lease_ms)) => (requested, lease_ms),
            _ => (requested, SAFE_LEASE_MS),
        };
        if answer.granted || self.mistake == Some(IgnoresDenials) {
            self.expiry = self.expiry.max(Some(start + Duration::from_millis(lease_ms)));
        }
    }
}
