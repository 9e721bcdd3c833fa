//! One Raft server. Log indices count from 1.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    time::Duration,
};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{Host, Node};

use super::{
    Bug, Event,
    durable::{Durable, Entry},
};
use crate::zoo::register::{Operation, Register, Request, Response};

const HEARTBEAT: Duration = Duration::from_millis(50);
const ELECTION_MILLIS: std::ops::Range<u64> = 150..300;
/// In one `Append`, so that its size does not grow while a follower is down.
const MOST_ENTRIES: usize = 256;

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum Rpc {
    RequestVote { term: u64, last_term: u64, last_index: usize },
    Vote { term: u64, granted: bool },
    Append { term: u64, after: usize, after_term: u64, entries: Vec<Entry>, commit: usize },
    Accepted { term: u64, matched: usize },
    Rejected { term: u64, retry_after: usize },
}

enum Role {
    Follower { leader: Option<Host> },
    Candidate { votes: BTreeSet<Host> },
    Leader { followers: BTreeMap<Host, Progress> },
}

struct Progress {
    send_after: usize,
    matched: usize,
}

pub struct Server {
    node: Node,
    peers: Vec<Host>,
    bug: Bug,
    durable: Durable,
    unsaved: bool,
    outbox: Vec<(Host, Rpc)>,
    role: Role,
    commit: usize,
    register: Register,
    election_timer: SpawnHandle,
}

impl Server {
    pub fn boot(node: &Node, cluster: &[Host], bug: Bug) -> io::Result<()> {
        let mut durable = Durable::load(node)?;
        if bug == Bug::VoteNotPersisted {
            durable.voted_for = None;
        }
        if bug == Bug::TermNotPersisted {
            durable.term = durable.log.last().map_or(0, |entry| entry.term);
        }
        let server = Self {
            node: node.clone(),
            peers: cluster.iter().copied().filter(|&host| host != node.host()).collect(),
            bug,
            durable,
            unsaved: false,
            outbox: Vec::new(),
            role: Role::Follower { leader: None },
            commit: 0,
            register: Register::default(),
            election_timer: SpawnHandle::default(),
        };
        node.start(server).accept::<Rpc>().accept::<Request>();
        Ok(())
    }

    /// Ends each step: saves what changed, and only then sends.
    fn flush(&mut self, ctx: &mut Context<Self>) {
        if std::mem::take(&mut self.unsaved) {
            self.durable.save(&self.node, ctx, Self::send_outbox);
        } else {
            self.send_outbox();
        }
    }

    fn send_outbox(&mut self) {
        self.outbox.drain(..).for_each(|(to, rpc)| self.node.send(to, rpc));
    }

    fn term_at(&self, index: usize) -> Option<u64> {
        index.checked_sub(1).map_or(Some(0), |at| Some(self.durable.log.get(at)?.term))
    }

    /// The last entry's term and index, which order logs by how up to date they are.
    fn last(&self) -> (u64, usize) {
        (self.durable.log.last().map_or(0, |entry| entry.term), self.durable.log.len())
    }

    /// Whether this server and `others` of its peers are a majority.
    fn is_majority_with(&self, others: usize) -> bool {
        2 * (others + 1) > self.peers.len() + 1
    }

    fn take_role(&mut self, role: Role) {
        if std::mem::discriminant(&role) != std::mem::discriminant(&self.role) {
            self.node.set_role("leader", matches!(role, Role::Leader { .. }));
            self.node.set_role("candidate", matches!(role, Role::Candidate { .. }));
        }
        self.role = role;
    }

    fn restart_election_timer(&mut self, ctx: &mut Context<Self>) {
        ctx.cancel_future(self.election_timer);
        let timeout = Duration::from_millis(self.node.random_range(ELECTION_MILLIS));
        self.election_timer = self.node.after(ctx, timeout, |server, ctx| {
            server.restart_election_timer(ctx);
            if !matches!(server.role, Role::Leader { .. }) {
                server.stand();
                server.flush(ctx);
            }
        });
    }

    fn enter_term(&mut self, term: u64, voted_for: Option<Host>, role: Role) {
        (self.durable.term, self.durable.voted_for, self.unsaved) = (term, voted_for, true);
        self.take_role(role);
    }

    fn stand(&mut self) {
        let term = self.durable.term + 1;
        self.enter_term(term, Some(self.node.host()), Role::Candidate { votes: BTreeSet::new() });
        self.node.emit(Event::Standing { term });
        self.broadcast();
    }

    /// Asks for the votes that are missing, or sends each follower the entries that it lacks.
    fn broadcast(&mut self) {
        let (term, commit, (last_term, last_index)) = (self.durable.term, self.commit, self.last());
        for &peer in &self.peers {
            let rpc = match &self.role {
                Role::Candidate { votes } if !votes.contains(&peer) => {
                    Rpc::RequestVote { term, last_term, last_index }
                }
                Role::Leader { followers } => {
                    let after = followers[&peer].send_after;
                    let after_term = self.term_at(after).expect("within the leader's log");
                    let entries =
                        self.durable.log[after..].iter().take(MOST_ENTRIES).copied().collect();
                    Rpc::Append { term, after, after_term, entries, commit }
                }
                _ => continue,
            };
            self.outbox.push((peer, rpc));
        }
    }

    fn consider(&mut self, candidate: Host, its_last: (u64, usize)) -> bool {
        let up_to_date = match self.bug {
            Bug::LongestLogWins => its_last.1 >= self.durable.log.len(),
            _ => its_last >= self.last(),
        };
        if self.durable.voted_for.is_none() && up_to_date {
            (self.durable.voted_for, self.unsaved) = (Some(candidate), true);
            self.node.emit(Event::Voted { term: self.durable.term, candidate });
        }
        self.durable.voted_for == Some(candidate)
    }

    fn count_vote(&mut self, voter: Host) {
        let Role::Candidate { votes } = &mut self.role else { return };
        votes.insert(voter);
        let votes = votes.len();
        if self.is_majority_with(votes) {
            let log: Vec<u64> = self.durable.log.iter().map(|entry| entry.term).collect();
            let start = |&peer| (peer, Progress { send_after: log.len(), matched: 0 });
            self.take_role(Role::Leader { followers: self.peers.iter().map(start).collect() });
            self.node.emit(Event::Elected { term: self.durable.term, log });
            self.broadcast();
        }
    }

    fn append(&mut self, after: usize, after_term: u64, entries: &[Entry], commit: usize) -> Rpc {
        let term = self.durable.term;
        if self.term_at(after) != Some(after_term) {
            return Rpc::Rejected { term, retry_after: self.commit.min(after.saturating_sub(1)) };
        }
        let known = self.durable.log[after..].iter().zip(entries);
        let agreed = known.take_while(|(own, sent)| own.term == sent.term).count();
        // A late `Append` may hold less than the log already has, and must not shorten it.
        if agreed < entries.len() || self.bug == Bug::TruncateOnAppend {
            if after + agreed < self.durable.log.len() {
                self.node.emit(Event::Truncated { from: after + agreed + 1 });
                self.durable.truncate(after + agreed);
                self.unsaved = true;
            }
            self.durable.log.extend(&entries[agreed..]);
            self.unsaved |= agreed < entries.len();
        }
        let matched = after + entries.len();
        self.commit_through(commit.min(matched));
        Rpc::Accepted { term, matched }
    }

    fn count_copies(&mut self) {
        let Role::Leader { followers } = &self.role else { return };
        let committable = (self.commit + 1..=self.durable.log.len()).rev().find(|&index| {
            let copies = followers.values().filter(|follower| follower.matched >= index).count();
            self.is_majority_with(copies)
                && (self.term_at(index) == Some(self.durable.term)
                    || self.bug == Bug::CommitEarlierTerm)
        });
        self.commit_through(committable.unwrap_or(0));
    }

    fn commit_through(&mut self, last: usize) {
        for index in self.commit + 1..=last {
            let Entry { term: entry_term, request } = self.durable.log[index - 1];
            self.commit = index;
            self.register.apply(request);
            let event = Event::Committed { index, entry_term, term: self.durable.term };
            if matches!(self.role, Role::Leader { .. }) {
                self.node.emit(event);
                self.answer(request);
            } else {
                self.node.record(event);
            }
        }
    }

    fn answer(&self, Request { client, id, .. }: Request) {
        self.node.send(client, Response::Done { id, value: self.register.value });
    }

    fn progress_of(&mut self, follower: Host) -> Option<&mut Progress> {
        let Role::Leader { followers } = &mut self.role else { return None };
        followers.get_mut(&follower)
    }
}

impl Actor for Server {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.restart_election_timer(ctx);
        self.node.every(ctx, HEARTBEAT, |server, ctx| {
            server.broadcast();
            server.flush(ctx);
        });
    }
}

impl Handler<Rpc> for Server {
    type Result = ();

    fn handle(&mut self, rpc: Rpc, ctx: &mut Context<Self>) {
        let from = self.node.sender();
        let (Rpc::RequestVote { term: its_term, .. }
        | Rpc::Vote { term: its_term, .. }
        | Rpc::Append { term: its_term, .. }
        | Rpc::Accepted { term: its_term, .. }
        | Rpc::Rejected { term: its_term, .. }) = rpc;
        if its_term > self.durable.term {
            self.enter_term(its_term, None, Role::Follower { leader: None });
        }
        let (term, current) = (self.durable.term, its_term == self.durable.term);
        match rpc {
            Rpc::RequestVote { last_term, last_index, .. } => {
                let granted = current && self.consider(from, (last_term, last_index));
                if granted {
                    self.restart_election_timer(ctx);
                }
                self.outbox.push((from, Rpc::Vote { term, granted }));
            }
            Rpc::Vote { granted: true, .. } if current || self.bug == Bug::StaleVote => {
                self.count_vote(from);
            }
            Rpc::Append { after, after_term, entries, commit, .. } if current => {
                self.take_role(Role::Follower { leader: Some(from) });
                self.restart_election_timer(ctx);
                let reply = self.append(after, after_term, &entries, commit);
                self.outbox.push((from, reply));
                if self.bug == Bug::AckBeforeSync {
                    self.send_outbox();
                }
            }
            Rpc::Append { .. } => self.outbox.push((from, Rpc::Rejected { term, retry_after: 0 })),
            Rpc::Accepted { matched, .. } if current && matched <= self.durable.log.len() => {
                if let Some(progress) = self.progress_of(from) {
                    progress.matched = progress.matched.max(matched);
                    progress.send_after = progress.matched;
                    self.count_copies();
                }
            }
            Rpc::Rejected { retry_after, .. } if current => {
                if let Some(progress) = self.progress_of(from) {
                    progress.send_after = progress.send_after.min(retry_after);
                }
            }
            _ => {}
        }
        self.flush(ctx);
    }
}

impl Handler<Request> for Server {
    type Result = ();

    fn handle(&mut self, request: Request, ctx: &mut Context<Self>) {
        let term = self.durable.term;
        match self.role {
            Role::Leader { .. }
                if self.bug == Bug::StaleRead
                    && request.operation == Operation::Read
                    && self.term_at(self.commit) == Some(term) =>
            {
                self.answer(request);
            }
            Role::Leader { .. } => {
                self.durable.log.push(Entry { term, request });
                self.unsaved = true;
                self.node.emit(Event::Appended { index: self.durable.log.len(), term });
                self.broadcast();
                self.flush(ctx);
            }
            Role::Follower { leader: Some(to) } => {
                self.node.send(request.client, Response::Redirect { id: request.id, to });
            }
            _ => {}
        }
    }
}
