//! A shop and a bank that use idempotency keys, with one selectable mistake.

use std::{collections::BTreeSet, time::Duration};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{Node, Time};

use self::Mistake::*;
use super::messages::{BANK, CUSTOMER, Charge, LEDGER, Order, Receipt, SHOP};

const RETRY_INTERVAL: Duration = Duration::from_millis(250);
const KEY_LIFETIME: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Mistake {
    /// The shop sends each request at most this many times.
    LimitsAttempts(u32),
    /// The shop sends the receipt without waiting for the bank.
    ConfirmsAtOnce,
    /// The shop gives a retry a new key.
    KeyPerAttempt,
    /// The shop takes keys from a counter that a crash resets.
    KeysFromCounter,
    /// The shop takes any answer for that of its oldest open order.
    IgnoresAnswersOrder,
    /// The bank takes any key up to the highest for a repeat.
    KeepsHighestKey,
    /// The bank keeps only this many keys.
    KeepsRecentKeys(usize),
    /// The bank forgets a key after `KEY_LIFETIME`.
    ExpiresKeys,
    /// The bank drops a repeated request without an answer.
    IgnoresRepeats,
}

pub fn boot(node: Node, mistake: Option<Mistake>) {
    if node.host() == SHOP {
        let shop = Shop { node: node.clone(), mistake, unpaid: BTreeSet::new(), order_count: 0 };
        node.start(shop).accept::<Order>().accept::<Paid>();
    } else {
        node.start(Bank { node: node.clone(), mistake, charges: Vec::new() }).accept::<Pay>();
    }
}

#[derive(Clone, Copy, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
struct Pay {
    key: u64,
    order: u64,
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
struct Paid(u64);

struct Shop {
    node: Node,
    mistake: Option<Mistake>,
    unpaid: BTreeSet<u64>,
    order_count: u64,
}

impl Shop {
    fn request_payment(&mut self, mut pay: Pay, attempt: u32, ctx: &mut Context<Self>) {
        match self.mistake {
            _ if !self.unpaid.contains(&pay.order) => return,
            Some(LimitsAttempts(limit)) if attempt > limit => return,
            Some(KeyPerAttempt) => pay.key = self.node.random_range(0..u64::MAX),
            _ => {}
        }
        self.node.send(BANK, pay);
        self.node.after(ctx, RETRY_INTERVAL, move |shop, ctx| {
            shop.request_payment(pay, attempt + 1, ctx);
        });
    }
}

impl Actor for Shop {
    type Context = Context<Self>;
}

impl Handler<Order> for Shop {
    type Result = ();

    fn handle(&mut self, Order { order }: Order, ctx: &mut Context<Self>) {
        if self.mistake == Some(ConfirmsAtOnce) {
            self.node.send(CUSTOMER, Receipt { order });
        }
        self.order_count += 1;
        self.unpaid.insert(order);
        let key = if self.mistake == Some(KeysFromCounter) { self.order_count } else { order };
        self.request_payment(Pay { key, order }, 1, ctx);
    }
}

impl Handler<Paid> for Shop {
    type Result = ();

    fn handle(&mut self, Paid(order): Paid, _: &mut Context<Self>) {
        let paid = match self.mistake {
            Some(IgnoresAnswersOrder) => self.unpaid.pop_first(),
            _ => self.unpaid.take(&order),
        };
        if let Some(order) = paid {
            self.node.send(CUSTOMER, Receipt { order });
        }
    }
}

struct Bank {
    node: Node,
    mistake: Option<Mistake>,
    /// The key and the time of each charge, oldest first.
    charges: Vec<(u64, Time)>,
}

impl Bank {
    fn is_repeat(&self, key: u64) -> bool {
        self.charges.iter().rev().enumerate().any(|(index, &(charged, at))| match self.mistake {
            Some(KeepsHighestKey) => key <= charged,
            Some(KeepsRecentKeys(key_count)) => key == charged && index < key_count,
            Some(ExpiresKeys) => key == charged && self.node.now() - at < KEY_LIFETIME,
            _ => key == charged,
        })
    }
}

impl Actor for Bank {
    type Context = Context<Self>;
}

impl Handler<Pay> for Bank {
    type Result = ();

    fn handle(&mut self, Pay { key, order }: Pay, _: &mut Context<Self>) {
        if !self.is_repeat(key) {
            self.charges.push((key, self.node.now()));
            self.node.send(LEDGER, Charge { order });
        } else if self.mistake == Some(IgnoresRepeats) {
            return;
        }
        self.node.send(SHOP, Paid(order));
    }
}
