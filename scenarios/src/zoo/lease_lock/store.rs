//! The resource that the lock protects.

use std::io;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::Node;

use super::{Bug, Event, ToStore, ToWorker};
use crate::zoo::stable;

#[derive(Default, Serialize, Deserialize)]
struct Durable {
    counter: u64,
    /// The highest token seen.
    fence: u64,
    /// The token of the last write, so that a write that comes twice takes effect once.
    written_with: u64,
}

pub struct Store {
    node: Node,
    bug: Bug,
    durable: Durable,
}

impl Store {
    pub fn boot(node: &Node, bug: Bug) -> io::Result<()> {
        let mut durable: Durable = stable::load(node, "counter")?;
        if bug == Bug::FenceNotPersisted {
            durable.fence = 0;
        }
        node.start(Self { node: node.clone(), bug, durable }).accept::<ToStore>();
        Ok(())
    }
}

impl Actor for Store {
    type Context = Context<Self>;
}

impl Handler<ToStore> for Store {
    type Result = ();

    fn handle(&mut self, request: ToStore, ctx: &mut Context<Self>) {
        let (worker, state) = (self.node.sender(), &mut self.durable);
        let (ToStore::Read { token } | ToStore::Write { token, .. }) = request;
        match (self.bug, request) {
            (Bug::NoFencing, _) | (Bug::FenceWritesOnly, ToStore::Read { .. }) => {}
            _ if token < state.fence => return self.node.emit(Event::Fenced { worker, token }),
            _ => state.fence = token,
        }
        let (event, reply) = match request {
            ToStore::Read { .. } => {
                let counter = state.counter;
                (Event::Served { worker, token, counter }, ToWorker::Value { token, counter })
            }
            ToStore::Write { .. } if token == state.written_with => return,
            ToStore::Write { counter, .. } => {
                (state.counter, state.written_with) = (counter, token);
                (Event::Stored { worker, token, counter }, ToWorker::Written { token })
            }
        };
        stable::save(&self.node, ctx, "counter", state, move |store| {
            store.node.emit(event);
            store.node.send(worker, reply);
        });
    }
}
