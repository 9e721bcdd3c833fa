//! The will of Paxos.

use std::{collections::BTreeSet, io, ops::Range, time::Duration};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{Host, Node};

use super::{Ballot, Bug, Event, Proposal, ToAcceptor, ToProposer};
use crate::zoo::stable;

/// The waits before a ballot: after deciding a slot, after a ballot that has not, and after
/// hearing that another proposer has.
const NEXT_SLOT_MILLIS: Range<u64> = 50..100;
const RETRY_MILLIS: Range<u64> = 80..200;
const TAKE_OVER_MILLIS: Range<u64> = 200..300;

#[derive(Default, Serialize, Deserialize)]
struct Durable {
    slot: u64,
    ballot: Ballot,
}

enum Phase {
    Idle,
    Preparing { promisers: Vec<Host>, adopted: Option<Proposal> },
    Proposing { value: Host, voters: BTreeSet<Host> },
}

pub struct Proposer {
    node: Node,
    acceptors: Vec<Host>,
    proposers: Vec<Host>,
    rank: u64,
    bug: Bug,
    durable: Durable,
    highest_refusal: Ballot,
    phase: Phase,
    timer: SpawnHandle,
}

impl Proposer {
    pub fn boot(node: &Node, acceptors: &[Host], proposers: &[Host], bug: Bug) -> io::Result<()> {
        let proposer = Self {
            node: node.clone(),
            acceptors: acceptors.to_vec(),
            proposers: proposers.to_vec(),
            rank: proposers.iter().take_while(|&&host| host != node.host()).count() as u64,
            bug,
            durable: stable::load(node, "proposer")?,
            highest_refusal: 0,
            phase: Phase::Idle,
            timer: SpawnHandle::default(),
        };
        node.start(proposer).accept::<ToProposer>();
        Ok(())
    }

    fn prepare_after(&mut self, millis: Range<u64>, ctx: &mut Context<Self>) {
        ctx.cancel_future(self.timer);
        let wait = Duration::from_millis(self.node.random_range(millis));
        self.timer = self.node.after(ctx, wait, Self::prepare);
    }

    fn prepare(&mut self, ctx: &mut Context<Self>) {
        let stride = self.proposers.len() as u64;
        let round = self.durable.ballot.max(self.highest_refusal) / stride + 1;
        self.durable.ballot = round * stride + self.rank;
        self.phase = Phase::Preparing { promisers: Vec::new(), adopted: None };
        self.node.set_role("proposing", true);
        self.prepare_after(RETRY_MILLIS, ctx);
        stable::save(&self.node, ctx, "proposer", &self.durable, |proposer| {
            let Durable { slot, ballot } = proposer.durable;
            proposer.node.emit(Event::Preparing { slot, ballot });
            proposer.broadcast(ToAcceptor::Prepare { slot, ballot });
        });
    }

    fn broadcast(&self, message: ToAcceptor) {
        self.acceptors.iter().for_each(|acceptor| self.node.send(acceptor, message));
    }

    fn count_promise(&mut self, acceptor: Host, accepted: Option<Proposal>) {
        let Phase::Preparing { promisers, adopted } = &mut self.phase else { return };
        if !promisers.contains(&acceptor) || self.bug == Bug::CountDuplicates {
            promisers.push(acceptor);
        }
        *adopted = match self.bug {
            Bug::AdoptLastReported => accepted.or(*adopted),
            _ => accepted.max(*adopted),
        };
        if 2 * promisers.len() > self.acceptors.len() {
            let value = adopted.map_or(self.node.host(), |proposal| proposal.value);
            let Durable { slot, ballot } = self.durable;
            let proposal = Proposal { ballot, value };
            self.phase = Phase::Proposing { value, voters: BTreeSet::new() };
            self.node.emit(Event::Proposing { slot, proposal });
            self.broadcast(ToAcceptor::Accept { slot, proposal });
        }
    }

    fn count_vote(&mut self, acceptor: Host, ctx: &mut Context<Self>) {
        let Phase::Proposing { value, voters } = &mut self.phase else { return };
        voters.insert(acceptor);
        if 2 * voters.len() > self.acceptors.len() {
            let slot = self.durable.slot;
            self.node.emit(Event::Learned { slot, value: *value });
            for other in self.proposers.iter().filter(|&&host| host != self.node.host()) {
                self.node.send(other, ToProposer::Decided { slot });
            }
            self.move_past(slot, NEXT_SLOT_MILLIS, ctx);
        }
    }

    fn move_past(&mut self, slot: u64, wait: Range<u64>, ctx: &mut Context<Self>) {
        (self.durable.slot, self.phase) = (slot + 1, Phase::Idle);
        self.node.set_role("proposing", false);
        self.prepare_after(wait, ctx);
    }
}

impl Actor for Proposer {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.prepare_after(if self.rank == 0 { NEXT_SLOT_MILLIS } else { TAKE_OVER_MILLIS }, ctx);
    }
}

impl Handler<ToProposer> for Proposer {
    type Result = ();

    fn handle(&mut self, message: ToProposer, ctx: &mut Context<Self>) {
        let (from, current) = (self.node.sender(), (self.durable.slot, self.durable.ballot));
        match message {
            ToProposer::Promise { slot, ballot, accepted }
                if slot == current.0 && (ballot == current.1 || self.bug == Bug::StalePromise) =>
            {
                self.count_promise(from, accepted);
            }
            ToProposer::Accepted { slot, ballot } if (slot, ballot) == current => {
                self.count_vote(from, ctx);
            }
            ToProposer::Refused { promised } => {
                self.highest_refusal = self.highest_refusal.max(promised);
            }
            ToProposer::Decided { slot } if slot >= self.durable.slot => {
                self.move_past(slot, TAKE_OVER_MILLIS, ctx);
            }
            _ => {}
        }
    }
}
