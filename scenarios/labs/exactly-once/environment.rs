//! The hosts around yours, and the properties. These rest on events that only this file can make.

use std::{collections::BTreeSet, fmt, time::Duration};

use actix::prelude::*;
use serde::Serialize;
use shakedown::{Network, Sim, property::ensure};
use shakedown_node::{Host, Node};

use super::messages::{BANK, CUSTOMER, Charge, LEDGER, Order, Receipt, SHOP};

const ORDERS: u64 = 20;
/// The orders from this one on come after an idle period, in which the shop may restart.
const FIRST_LATE_ORDER: u64 = 19;

/// Builds the cluster, with `boot` on your hosts.
pub fn set_up(sim: &mut Sim, boot: fn(Node)) {
    sim.network(Network::with_latency("5ms"));
    sim.duration("8s");
    sim.hosts([SHOP, BANK], boot);
    sim.host(CUSTOMER, |node| node.start(Customer(node.clone())).accept::<Receipt>());
    sim.host(LEDGER, |node| node.start(Ledger(node.clone())).accept::<Charge>());

    let placed = sim.tally(0, |last, placed: &Placed, _| *last = placed.order);
    sim.always("only-orders-charged", move |&Charged { order, by }: &Charged, _| {
        ensure(by == BANK, || format!("{by} charged order {order}, and only the bank may"))?;
        ensure((1..=*placed.borrow()).contains(&order), || {
            format!("order {order} was charged, and nobody has placed it")
        })
    });
    let charges = sim.tally(Vec::new(), |all, charged: &Charged, _| all.push(charged.order));
    let so_far = charges.clone();
    sim.always("charged-once", move |&Charged { order, .. }: &Charged, _| {
        let times = so_far.borrow().iter().filter(|&&charged| charged == order).count();
        ensure(times == 1, || format!("the customer has paid {times} times for order {order}"))
    });
    sim.always("charged-before-receipt", move |&Confirmed { order, by }: &Confirmed, _| {
        ensure(by == SHOP, || format!("{by} sent a receipt, and only the shop may"))?;
        ensure(charges.borrow().contains(&order), || {
            format!("the customer has a receipt for order {order}, which has not been charged")
        })
    });
    let receipts =
        sim.tally(BTreeSet::new(), |all, seen: &Confirmed, _| _ = all.insert(seen.order));
    sim.eventually("all-confirmed", move |_| {
        let missing: Vec<u64> =
            (1..=ORDERS).filter(|order| !receipts.borrow().contains(order)).collect();
        ensure(missing.is_empty(), || format!("the customer has no receipt for orders {missing:?}"))
    });
}

#[derive(Serialize)]
struct Placed {
    order: u64,
}

impl fmt::Display for Placed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "places order {}", self.order)
    }
}

#[derive(Serialize)]
struct Charged {
    order: u64,
    by: Host,
}

impl fmt::Display for Charged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "takes the money for order {}", self.order)
    }
}

#[derive(Serialize)]
struct Confirmed {
    order: u64,
    by: Host,
}

impl fmt::Display for Confirmed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "has a receipt for order {}", self.order)
    }
}

struct Customer(Node);

impl Actor for Customer {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        for order in 1..=ORDERS {
            // The first comes alone, so that its story is easy to follow.
            let at = match order {
                1 => 100,
                FIRST_LATE_ORDER.. => 3400 + 100 * order,
                _ => 400 + 100 * order,
            };
            self.0.after(ctx, Duration::from_millis(at), move |Customer(node), _| {
                node.emit(Placed { order });
                node.send(SHOP, Order { order });
            });
        }
    }
}

impl Handler<Receipt> for Customer {
    type Result = ();

    fn handle(&mut self, Receipt { order }: Receipt, _: &mut Context<Self>) {
        self.0.emit(Confirmed { order, by: self.0.sender() });
    }
}

struct Ledger(Node);

impl Actor for Ledger {
    type Context = Context<Self>;
}

impl Handler<Charge> for Ledger {
    type Result = ();

    fn handle(&mut self, Charge { order }: Charge, _: &mut Context<Self>) {
        self.0.emit(Charged { order, by: self.0.sender() });
    }
}
