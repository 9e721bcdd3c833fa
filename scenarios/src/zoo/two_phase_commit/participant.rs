//! A host that holds a part of each transaction.

use std::{collections::BTreeSet, io, time::Duration};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{Host, Node};

use super::{Bug, Event, ToCoordinator, ToParticipant};
use crate::zoo::stable;

const DECISION_TIMEOUT: Duration = Duration::from_millis(150);

#[derive(Default, Serialize, Deserialize)]
struct Durable {
    /// The latest transaction that it has voted on. It votes on no earlier one.
    latest: u64,
    prepared: BTreeSet<u64>,
}

pub struct Participant {
    node: Node,
    coordinator: Host,
    refuses: Box<dyn Fn(u64) -> bool>,
    bug: Bug,
    durable: Durable,
}

impl Participant {
    pub fn boot(
        node: &Node,
        coordinator: Host,
        refuses: impl Fn(u64) -> bool + 'static,
        bug: Bug,
    ) -> io::Result<()> {
        let (refuses, durable) = (Box::new(refuses), stable::load(node, "log")?);
        node.start(Self { node: node.clone(), coordinator, refuses, bug, durable })
            .accept::<ToParticipant>();
        Ok(())
    }

    fn prepare(&mut self, transaction: u64, ctx: &mut Context<Self>) {
        self.durable.latest = transaction;
        let yes = !(self.refuses)(transaction);
        if yes {
            self.durable.prepared.insert(transaction);
            self.await_decision(transaction, ctx);
        }
        stable::save(&self.node, ctx, "log", &self.durable, move |this| {
            this.node.emit(match yes {
                true => Event::Prepared { transaction },
                false => Event::Decided { transaction, commit: false },
            });
            this.node.send(this.coordinator, ToCoordinator::Vote { transaction, yes });
        });
    }

    fn await_decision(&self, transaction: u64, ctx: &mut Context<Self>) {
        self.node.set_role("prepared", true);
        self.node.after(ctx, DECISION_TIMEOUT, move |this, ctx| {
            if this.bug == Bug::AbortOnTimeout {
                this.finish(transaction, false, ctx);
            }
            if this.durable.prepared.contains(&transaction) {
                this.node.emit(Event::InDoubt { transaction });
                this.node.send(this.coordinator, ToCoordinator::Inquire { transaction });
                this.await_decision(transaction, ctx);
            }
        });
    }

    fn finish(&mut self, transaction: u64, commit: bool, ctx: &mut Context<Self>) {
        if self.durable.prepared.remove(&transaction) {
            self.node.emit(Event::Decided { transaction, commit });
            self.node.set_role("prepared", !self.durable.prepared.is_empty());
            stable::save(&self.node, ctx, "log", &self.durable, |_| {});
        }
    }
}

impl Actor for Participant {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.durable.prepared.iter().for_each(|&transaction| self.await_decision(transaction, ctx));
    }
}

impl Handler<ToParticipant> for Participant {
    type Result = ();

    fn handle(&mut self, message: ToParticipant, ctx: &mut Context<Self>) {
        match message {
            ToParticipant::Prepare { transaction } if transaction > self.durable.latest => {
                self.prepare(transaction, ctx);
            }
            ToParticipant::Prepare { .. } => {}
            ToParticipant::Commit { transaction } => self.finish(transaction, true, ctx),
            ToParticipant::Abort { transaction } => self.finish(transaction, false, ctx),
        }
    }
}
