//! The hosts around yours, and the properties. These rest on events that only this file can make.

use std::{fmt, time::Duration};

use actix::prelude::*;
use serde::Serialize;
use shakedown::{Network, Prominence, Sim, Span, property::ensure};
use shakedown_node::{Host, Node, Time};

use super::messages::{Acquire, Answer, LEASE, STORE, WITNESS, Write};

const FIRST_PRIMARY: &str = "server-0";

/// Builds the cluster, with `boot` on your hosts.
pub fn set_up(sim: &mut Sim, boot: fn(Node)) {
    sim.network(Network::with_latency("5ms"));
    sim.duration("7s");
    sim.tell::<Acquire>(Prominence::Quiet);
    sim.tell::<Answer>(Prominence::Quiet);
    sim.hosts(Host::numbered("server", 2), boot);
    sim.host(STORE, |node| node.start(Store(node.clone())).accept::<Write>());
    sim.host(WITNESS, |node| {
        let (holder, until) = (FIRST_PRIMARY.into(), node.now() + LEASE);
        node.start(Witness { node: node.clone(), holder, until }).accept::<Acquire>()
    });

    let primary = sim
        .tally((Host::new(FIRST_PRIMARY), Span::ZERO), |primary, handed: &HandedOver, moment| {
            *primary = (handed.to, moment.at)
        });
    sim.always("one-primary", move |&Written { by }: &Written, _| {
        let (holder, since) = *primary.borrow();
        ensure(by == holder, || {
            format!("split brain: {by} writes, but the lease has been {holder}'s since {since}")
        })
    });
    expect_unexpired_lease(sim);
    let last_write = sim.tally(Span::ZERO, |last, _: &Written, moment| *last = moment.at);
    sim.invariant("writes-continue", move |view| {
        let allowed = if view.calm_for() >= Span::from_secs(2) { 300 } else { 3500 };
        let last = *last_write.borrow();
        ensure(view.now().millis() - last.millis() <= allowed, || {
            format!("the store has had no write since {last}")
        })
    });
}

/// A write after the lease's expiry is unsafe even if the backup's next request happens to come
/// later. It is reported at the end, so that a split brain that follows it is reported first.
fn expect_unexpired_lease(sim: &mut Sim) {
    let lease_ms = LEASE.as_millis() as u64;
    let last_grant = sim.tally(Span::ZERO, |last, _: &Granted, moment| *last = moment.at);
    let first_late_write = sim.tally(None, move |first, written: &Written, moment| {
        let expiry = Span::from_millis(last_grant.borrow().millis() + lease_ms);
        if moment.at > expiry {
            first.get_or_insert((written.by, moment.at, expiry));
        }
    });
    sim.eventually("within-lease", move |_| match *first_late_write.borrow() {
        Some((server, at, expiry)) => {
            Err(format!("a write from {server} arrived at {at}, and its lease expired at {expiry}"))
        }
        None => Ok(()),
    });
}

#[derive(Serialize)]
struct Granted;

#[derive(Serialize)]
struct Written {
    by: Host,
}

#[derive(Serialize)]
struct HandedOver {
    to: Host,
}

impl fmt::Display for HandedOver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "hands the lease over to {}", self.to)
    }
}

struct Witness {
    node: Node,
    holder: Host,
    until: Time,
}

impl Actor for Witness {
    type Context = Context<Self>;
}

impl Handler<Acquire> for Witness {
    type Result = ();

    fn handle(&mut self, Acquire { tag }: Acquire, _: &mut Context<Self>) {
        let (server, now) = (self.node.sender(), self.node.now());
        if server != self.holder && now >= self.until {
            self.holder = server;
            self.node.emit(HandedOver { to: server });
        }
        let granted = server == self.holder;
        if granted {
            self.until = now + LEASE;
            self.node.record(Granted);
        }
        self.node.send(server, Answer { tag, granted });
    }
}

struct Store(Node);

impl Actor for Store {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        // Properties are judged when something happens, so something must, even in silence.
        self.0.every(ctx, Duration::from_millis(100), |store, _| store.0.record(()));
    }
}

impl Handler<Write> for Store {
    type Result = ();

    fn handle(&mut self, _: Write, _: &mut Context<Self>) {
        self.0.record(Written { by: self.0.sender() });
    }
}
