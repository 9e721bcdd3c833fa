//! The memory of Paxos.

use std::collections::{BTreeMap, btree_map::Entry};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::Node;

use super::{Ballot, Bug, Event, Proposal, ToAcceptor, ToProposer};
use crate::zoo::stable;

#[derive(Default, Serialize, Deserialize)]
struct Slot {
    promised: Ballot,
    accepted: Option<Proposal>,
}

pub struct Acceptor {
    node: Node,
    bug: Bug,
    /// Those that have been read from the disk since the start.
    slots: BTreeMap<u64, Slot>,
}

impl Acceptor {
    pub fn boot(node: &Node, bug: Bug) {
        node.start(Self { node: node.clone(), bug, slots: BTreeMap::new() }).accept::<ToAcceptor>();
    }
}

impl Actor for Acceptor {
    type Context = Context<Self>;
}

impl Handler<ToAcceptor> for Acceptor {
    type Result = ();

    fn handle(&mut self, message: ToAcceptor, ctx: &mut Context<Self>) {
        let proposer = self.node.sender();
        let (ToAcceptor::Prepare { slot, ballot }
        | ToAcceptor::Accept { slot, proposal: Proposal { ballot, .. } }) = message;
        let key = format!("slot-{slot}");
        let state = match self.slots.entry(slot) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                // After a read error the message is dropped, and the proposer retries.
                let Ok(mut state) = stable::load::<Slot>(&self.node, &key) else { return };
                if self.bug == Bug::PromiseNotPersisted {
                    state.promised = state.accepted.map_or(0, |proposal| proposal.ballot);
                }
                if self.bug == Bug::ValueNotPersisted {
                    state.accepted = None;
                }
                entry.insert(state)
            }
        };
        if ballot < state.promised {
            return self.node.send(proposer, ToProposer::Refused { promised: state.promised });
        }
        match (self.bug, message) {
            (Bug::AcceptKeepsPromise, ToAcceptor::Accept { .. }) => {}
            _ => state.promised = ballot,
        }
        let (event, reply) = match message {
            ToAcceptor::Prepare { .. } => (
                Event::Promised { slot, ballot },
                ToProposer::Promise { slot, ballot, accepted: state.accepted },
            ),
            ToAcceptor::Accept { proposal, .. } => {
                state.accepted = Some(proposal);
                (Event::Voted { slot, proposal }, ToProposer::Accepted { slot, ballot })
            }
        };
        stable::save(&self.node, ctx, &key, state, move |acceptor| {
            acceptor.node.emit(event);
            acceptor.node.send(proposer, reply);
        });
    }
}
