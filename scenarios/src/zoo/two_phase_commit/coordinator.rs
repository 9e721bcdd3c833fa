//! The host that decides.

use std::{collections::BTreeSet, io, time::Duration};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{Host, Node};
use shakedown_actors::shared::{Commit, read_all};

use super::{Bug, Event, ToCoordinator, ToParticipant};
use crate::zoo::stable;

/// The time from one transaction to the next, and so the time that the votes have.
const PERIOD: Duration = Duration::from_millis(100);

/// So many commits move to a key of their own, so that no write grows with the run.
const ARCHIVED_AT_ONCE: usize = 64;

#[derive(Default, Serialize, Deserialize)]
struct Durable {
    latest: u64,
    /// Those that are not in the archive.
    committed: BTreeSet<u64>,
}

pub struct Coordinator {
    node: Node,
    participants: Vec<Host>,
    bug: Bug,
    durable: Durable,
    archive: BTreeSet<u64>,
    /// Those who voted yes, while the latest transaction is undecided.
    votes: Option<BTreeSet<Host>>,
}

impl Coordinator {
    pub fn boot(node: &Node, participants: &[Host], bug: Bug) -> io::Result<()> {
        let (participants, durable) = (participants.to_vec(), stable::load(node, "log")?);
        let archive = read_all::<Vec<u64>>(node, "archive/")?.into_iter().flatten().collect();
        node.start(Self { node: node.clone(), participants, bug, durable, archive, votes: None })
            .accept::<ToCoordinator>();
        Ok(())
    }

    fn begin(&mut self, ctx: &mut Context<Self>) {
        if self.votes.is_some() {
            self.announce();
        }
        let mut changes = Commit::on(&self.node);
        if self.durable.committed.len() >= ARCHIVED_AT_ONCE {
            let commits = std::mem::take(&mut self.durable.committed);
            changes = changes.put(format!("archive/{}", self.durable.latest), &commits);
            self.archive.extend(commits);
        }
        self.durable.latest += 1;
        self.votes = Some(BTreeSet::new());
        changes.put("log", &self.durable).then(ctx, |this, _| {
            this.broadcast(ToParticipant::Prepare { transaction: this.durable.latest });
        });
    }

    fn commit(&mut self, ctx: &mut Context<Self>) {
        self.durable.committed.insert(self.durable.latest);
        if self.bug == Bug::CommitBeforeSync {
            self.announce();
            stable::save(&self.node, ctx, "log", &self.durable, |_| {});
        } else {
            stable::save(&self.node, ctx, "log", &self.durable, Self::announce);
        }
    }

    fn announce(&mut self) {
        let transaction = self.durable.latest;
        let commit = self.has_committed(transaction);
        self.votes = None;
        self.node.emit(Event::Decided { transaction, commit });
        self.broadcast(self.decision(transaction));
    }

    fn has_committed(&self, transaction: u64) -> bool {
        self.durable.committed.contains(&transaction) || self.archive.contains(&transaction)
    }

    fn decision(&self, transaction: u64) -> ToParticipant {
        if self.has_committed(transaction) {
            ToParticipant::Commit { transaction }
        } else {
            ToParticipant::Abort { transaction }
        }
    }

    fn broadcast(&self, message: ToParticipant) {
        self.participants.iter().for_each(|participant| self.node.send(participant, message));
    }
}

impl Actor for Coordinator {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.node.every(ctx, PERIOD, Self::begin);
    }
}

impl Handler<ToCoordinator> for Coordinator {
    type Result = ();

    fn handle(&mut self, message: ToCoordinator, ctx: &mut Context<Self>) {
        let (ToCoordinator::Vote { transaction, .. } | ToCoordinator::Inquire { transaction }) =
            message;
        let current = match (self.bug, message) {
            (Bug::StaleVote, ToCoordinator::Vote { .. }) => true,
            _ => transaction == self.durable.latest,
        };
        let undecided = self.votes.as_mut().filter(|_| current);
        match (message, undecided) {
            (ToCoordinator::Vote { yes: true, .. }, Some(votes)) => {
                votes.insert(self.node.sender());
                if votes.len() == self.participants.len() {
                    self.commit(ctx);
                }
            }
            (ToCoordinator::Vote { yes: false, .. }, Some(_)) => self.announce(),
            (ToCoordinator::Inquire { .. }, None) => {
                self.node.send(self.node.sender(), self.decision(transaction));
            }
            _ => {}
        }
    }
}
