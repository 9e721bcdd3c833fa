//! A voter: it computes, gossips and accuses.

use std::{collections::BTreeMap, time::Duration};

use actix::prelude::*;
use rustc_hash::FxHashMap;
use shakedown_node::{Host, Node, Signed};

use super::{
    Config, Exchange, Finding, Spread,
    ballot::Ballot,
    messages::{Assignment, Decision, Gossip, GossipBack, Offer, Vector, Vote, Wanted},
    summary::Summary,
};
use crate::shared::{Executor, Job, JobId, Progress, Worker, handlers};

/// A vector with more votes is offered, not sent.
const LONGEST_SENT: usize = 16;

/// Votes on the dispatcher's latest job. It stores nothing, since it would sign the same again.
pub struct Voter {
    node: Node,
    config: Config,
    /// Where each voter is in `config.voters`.
    places: FxHashMap<Host, usize>,
    executor: Executor,
    error: u64,
    assignment: Option<Assignment>,
    /// The present job's, and earlier ones while they have news. Only the dispatcher opens one, so
    /// a liar cannot make a voter keep votes on jobs that do not exist.
    ballots: BTreeMap<JobId, Ballot>,
    /// All votes of the ballots, from when they are first sent until they change.
    vector: Option<Vector>,
    /// The job whose vote the next round is the first to carry.
    untold: Option<JobId>,
    gossiping: bool,
}

impl Voter {
    /// Starts a voter whose results are off by `error`, as from a machine that rounds differently.
    pub fn boot(node: &Node, config: Config, error: u64) {
        let voter = Self {
            node: node.clone(),
            places: config.voters.iter().copied().zip(0..).collect(),
            config,
            executor: Executor::new(node),
            error,
            assignment: None,
            ballots: BTreeMap::new(),
            vector: None,
            untold: None,
            gossiping: false,
        };
        let listener = node.start(voter).accept::<Assignment>().accept::<Gossip>();
        listener.accept::<GossipBack>().accept::<Offer>().accept::<Wanted>();
    }

    fn vector(&mut self) -> Vector {
        let vector = self.vector.get_or_insert_with(|| {
            let votes = || self.ballots.values().flat_map(Ballot::votes);
            let is_own = |vote: &&Signed<Vote>| vote.signer() == self.node.host();
            votes().filter(is_own).chain(votes().filter(|vote| !is_own(vote))).cloned().collect()
        });
        vector.clone()
    }

    /// Drops the ballots that have no news, but for that of the job `kept`.
    fn drop_quiet_ballots(&mut self, kept: Option<JobId>) {
        let before = self.ballots.len();
        self.ballots.retain(|&job, ballot| ballot.rounds_left > 0 || Some(job) == kept);
        self.vector.take_if(|_| self.ballots.len() < before);
    }

    fn merge(&mut self, votes: &[Signed<Vote>], ctx: &mut Context<Self>) {
        for vote in votes {
            let (job, origin) = (vote.unverified().job, vote.signer());
            let Some(&place) = self.places.get(&origin) else {
                continue;
            };
            let ballot = self.ballots.get_mut(&job).filter(|ballot| {
                ballot.is_news(vote, place)
                    && (!self.config.signatures || self.node.verify(vote).is_some())
            });
            let Some(ballot) = ballot else { continue };
            if origin != self.node.host() && !ballot.has_vote_of(place) {
                self.node.record(Spread::Reached { job, origin });
            }
            ballot.rounds_left = self.config.quiet_rounds;
            self.vector = None;
            for finding in ballot.enter(vote.clone(), place, self.config.majority()) {
                self.node.emit(finding);
                if let Finding::Decided { job, value } = finding {
                    self.node.send(self.config.dispatcher, Decision(Vote { job, value }));
                }
            }
        }
        self.await_round(ctx);
    }

    fn answer_offer(&self, offered: &[Summary]) {
        let pairs = Vec::from_iter(offered.iter().filter_map(|theirs| {
            Some((theirs, self.ballots.get(&theirs.job)?.summary(theirs.job)))
        }));
        let wanted = Vec::from_iter(pairs.iter().filter_map(|(theirs, own)| theirs.without(own)));
        if !wanted.is_empty() {
            self.node.send(self.node.sender(), Wanted(wanted));
        }
        if self.config.exchange == Exchange::PushPull {
            self.send_back(pairs.iter().filter_map(|(theirs, own)| own.without(theirs)));
        }
    }

    /// Sends those of the votes that this voter has, if any.
    fn send_back(&self, summaries: impl IntoIterator<Item = Summary>) {
        let mut votes = Vec::new();
        for Summary { job, support } in summaries {
            let Some(ballot) = self.ballots.get(&job) else { continue };
            for (value, origins) in support {
                votes.extend(
                    origins.places().filter_map(|place| ballot.vote(place, value)).cloned(),
                );
            }
        }
        if !votes.is_empty() {
            self.node.send(self.node.sender(), GossipBack(votes.into()));
        }
    }

    /// Rounds begin at multiples of their length, so voters whose clocks agree move in step.
    fn await_round(&mut self, ctx: &mut Context<Self>) {
        let has_news = self.ballots.values().any(|ballot| ballot.rounds_left > 0);
        if has_news && !std::mem::replace(&mut self.gossiping, true) {
            let round = self.config.round.as_millis() as u64;
            let wait = Duration::from_millis(round - self.node.now().millis() % round);
            self.node.after(ctx, wait, Self::gossip);
        }
    }

    fn gossip(&mut self, ctx: &mut Context<Self>) {
        let (votes, voters) =
            (self.ballots.values().map(Ballot::len).sum::<usize>(), &self.config.voters);
        if votes > 0 && voters.len() > 1 {
            let mut others = voters.iter().filter(|&&voter| voter != self.node.host());
            let neighbour = others.nth(self.node.random_range(0..voters.len() as u32 - 1) as usize);
            let neighbour = *neighbour.expect("at most one voter is left out");
            if votes <= LONGEST_SENT {
                let vector = self.vector();
                self.node.send(neighbour, Gossip(vector));
            } else {
                let summaries = self.ballots.iter().map(|(&job, ballot)| ballot.summary(job));
                self.node.send(neighbour, Offer(summaries.collect()));
            }
        }
        if let Some(job) = self.untold.take() {
            self.node.record(Spread::Began { job });
        }
        for ballot in self.ballots.values_mut() {
            ballot.rounds_left = ballot.rounds_left.saturating_sub(1);
        }
        self.drop_quiet_ballots(self.assignment.map(|present| present.job.id));
        self.gossiping = false;
        self.await_round(ctx);
    }
}

impl Actor for Voter {
    type Context = Context<Self>;
}

impl Worker for Voter {
    fn executor(&mut self) -> &mut Executor {
        &mut self.executor
    }

    fn stepped(&mut self, job: Job, progress: Progress, ctx: &mut Context<Self>) {
        if job.is_done(progress) {
            let value = progress.value.wrapping_add(self.error);
            self.untold = Some(job.id);
            self.merge(&[self.node.sign(Vote { job: job.id, value })], ctx);
        }
    }
}

impl Handler<Assignment> for Voter {
    type Result = ();

    fn handle(&mut self, assignment: Assignment, ctx: &mut Context<Self>) {
        let (job, present) = (assignment.job, self.assignment.map(|present| present.ticket));
        if Some(assignment.ticket) > present {
            self.assignment = Some(assignment);
            self.drop_quiet_ballots(None);
            self.ballots.entry(job.id).or_default();
            self.executor.start(ctx, job, job.start());
        } else if let Some(ballot) = self.ballots.get_mut(&job.id) {
            // The dispatcher is still waiting, so some voter lacks what this one has.
            ballot.rounds_left = self.config.quiet_rounds;
            if let Some(value) = ballot.decided {
                self.node.send(self.config.dispatcher, Decision(Vote { job: job.id, value }));
            }
            self.await_round(ctx);
        }
    }
}

handlers!(Voter {
    |voter, Gossip(votes): Gossip, ctx| {
        if voter.config.exchange == Exchange::PushPull {
            let vector = voter.vector();
            voter.node.send(voter.node.sender(), GossipBack(vector));
        }
        voter.merge(&votes, ctx);
    };
    |voter, GossipBack(votes): GossipBack, ctx| voter.merge(&votes, ctx);
    |voter, Offer(offered): Offer, _| voter.answer_offer(&offered);
    |voter, Wanted(wanted): Wanted, _| voter.send_back(wanted);
});
