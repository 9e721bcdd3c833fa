//! A voter with one selectable mistake.

use std::{collections::BTreeMap, time::Duration};

use actix::prelude::*;
use shakedown_node::{Host, Node};

use self::Mistake::*;
use super::messages::{CLIENT, Decision, Question, TRAITORS, Vote, replicas};

const RETRY_INTERVAL: Duration = Duration::from_millis(300);
const QUORUM: usize = TRAITORS + 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Mistake {
    /// Decides on this many matching votes.
    UsesQuorum(usize),
    /// Asks only as many replicas as must agree.
    AsksThreeReplicas,
    /// Takes the majority of the first three votes.
    TakesFirstThree,
    /// Counts votes, and not the replicas that sent them.
    CountsMessages,
    /// Asks each replica once.
    NeverRetries,
    /// Counts each vote for the latest question.
    IgnoresVotesQuestion,
    /// Takes the most frequent value after five attempts.
    DecidesOnTimeout,
    /// Assumes that each vote is on a question that it remembers.
    UnwrapsQuestion,
    /// Decides in order, by a counter that a crash resets.
    DecidesInSequence,
}

pub fn boot(node: Node, mistake: Option<Mistake>) {
    let voter = Voter { node: node.clone(), mistake, ballots: BTreeMap::new(), last_decided: 0 };
    node.start(voter).accept::<Question>().accept::<Vote>();
}

#[derive(Default)]
struct Ballot {
    votes: Vec<(Host, u64)>,
    attempt_count: u32,
    is_decided: bool,
}

struct Voter {
    node: Node,
    mistake: Option<Mistake>,
    /// By question.
    ballots: BTreeMap<u64, Ballot>,
    last_decided: u64,
}

impl Voter {
    fn request_votes(&mut self, question: u64, ctx: &mut Context<Self>) {
        let ballot = self.ballots.entry(question).or_default();
        if ballot.is_decided {
            return;
        }
        ballot.attempt_count += 1;
        let replica_count = if self.mistake == Some(AsksThreeReplicas) { 3 } else { usize::MAX };
        for replica in replicas().into_iter().take(replica_count) {
            self.node.send(replica, Question { question });
        }
        if self.mistake != Some(NeverRetries) {
            self.node.after(ctx, RETRY_INTERVAL, move |voter, ctx| {
                voter.request_votes(question, ctx);
            });
        }
    }
}

impl Actor for Voter {
    type Context = Context<Self>;
}

impl Handler<Question> for Voter {
    type Result = ();

    fn handle(&mut self, asked: Question, ctx: &mut Context<Self>) {
        self.request_votes(asked.question, ctx);
    }
}

impl Handler<Vote> for Voter {
    type Result = ();

    fn handle(&mut self, vote: Vote, _: &mut Context<Self>) {
        let question = match (self.mistake, self.ballots.last_key_value()) {
            (Some(IgnoresVotesQuestion), Some((&latest, _))) => latest,
            _ => vote.question,
        };
        let Some(ballot) = self.ballots.get_mut(&question) else {
            assert!(self.mistake != Some(UnwrapsQuestion), "no ballot for question {question}");
            return;
        };
        let sender = self.node.sender();
        if self.mistake != Some(CountsMessages) {
            ballot.votes.retain(|&(replica, _)| replica != sender);
        }
        ballot.votes.push((sender, vote.value));

        let count_votes = |value| ballot.votes.iter().filter(|vote| vote.1 == value).count();
        let counts = ballot.votes.iter().map(|&(_, value)| (count_votes(value), value));
        let (vote_count, value) = counts.max().expect("`votes` holds this vote");
        let can_decide = match self.mistake {
            Some(UsesQuorum(quorum)) => vote_count >= quorum,
            Some(TakesFirstThree) => ballot.votes.len() >= QUORUM,
            Some(DecidesOnTimeout) if ballot.attempt_count > 5 => true,
            Some(DecidesInSequence) if question != self.last_decided + 1 => false,
            _ => vote_count >= QUORUM,
        };
        if can_decide && !ballot.is_decided {
            (ballot.is_decided, self.last_decided) = (true, question);
            self.node.send(CLIENT, Decision { question, value });
        }
    }
}
