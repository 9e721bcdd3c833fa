//! Paxos, as in Lamport, "Paxos Made Simple", run once for each of a row of slots.
//!
//! A proposer picks a ballot that no one has used, and asks the acceptors to promise to accept
//! nothing lower. Each promise reports what that acceptor last accepted. With a majority of
//! promises, the proposer asks all to accept the reported value of the highest ballot, or its own
//! if none was reported. A value is chosen once a majority has accepted it in one ballot.
//!
//! The proposer that decided a slot goes on to the next. The others step in when it falls silent.

mod acceptor;
mod proposer;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use actix::Message;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown::{Host, InputError, Sim, System, property::ensure};
use shakedown_actors::parameter::within;

use self::{acceptor::Acceptor, proposer::Proposer};
use super::retry_boot;

/// Single-decree Paxos for one slot after another. Each proposer proposes its own name.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Paxos {
    /// How many acceptors, named `acceptor-0` and so on.
    pub acceptors: usize,
    /// How many proposers, named `proposer-0` and so on.
    pub proposers: usize,
    /// The mistake to put in.
    pub bug: Bug,
}

/// A mistake in Paxos.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Bug {
    /// The protocol is correct.
    #[default]
    None,
    /// An acceptor that restarts remembers what it accepted, but not what it promised.
    PromiseNotPersisted,
    /// A proposer counts promises, and not the acceptors that gave them.
    CountDuplicates,
    /// A proposer adopts the value that was reported last, whatever its ballot.
    AdoptLastReported,
    /// A proposer counts promises that answer one of its earlier ballots.
    StalePromise,
    /// An acceptor that restarts remembers what it promised, but not what it accepted.
    ValueNotPersisted,
    /// An acceptor that accepts a ballot above its promise leaves the promise where it was.
    AcceptKeepsPromise,
}

impl Default for Paxos {
    fn default() -> Self {
        Self { acceptors: 3, proposers: 2, bug: Bug::None }
    }
}

/// Proposer `i` of `n` uses the ballots that leave `i` when divided by `n`.
type Ballot = u64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Proposal {
    ballot: Ballot,
    value: Host,
}

#[derive(Clone, Copy, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum ToAcceptor {
    Prepare { slot: u64, ballot: Ballot },
    Accept { slot: u64, proposal: Proposal },
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum ToProposer {
    Promise { slot: u64, ballot: Ballot, accepted: Option<Proposal> },
    Accepted { slot: u64, ballot: Ballot },
    Refused { promised: Ballot },
    Decided { slot: u64 },
}

#[derive(Serialize)]
enum Event {
    Preparing { slot: u64, ballot: Ballot },
    Promised { slot: u64, ballot: Ballot },
    Proposing { slot: u64, proposal: Proposal },
    Voted { slot: u64, proposal: Proposal },
    Learned { slot: u64, value: Host },
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\" in ballot {}", self.value, self.ballot)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preparing { slot, ballot } => write!(f, "slot {slot}: prepares ballot {ballot}"),
            Self::Promised { slot, ballot } => write!(f, "slot {slot}: promises ballot {ballot}"),
            Self::Proposing { slot, proposal } => write!(f, "slot {slot}: proposes {proposal}"),
            Self::Voted { slot, proposal } => write!(f, "slot {slot}: accepts {proposal}"),
            Self::Learned { slot, value } => write!(f, "slot {slot}: \"{value}\" is chosen"),
        }
    }
}

impl System for Paxos {
    const NAME: &str = "paxos";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        within("acceptors", self.acceptors, 1..=15)?;
        within("proposers", self.proposers, 1..=5)?;
        sim.shrinkable("acceptors", 3);
        super::set_up(sim, "3s");
        let acceptors = Host::numbered("acceptor", self.acceptors);
        let (proposers, bug) = (Host::numbered("proposer", self.proposers), self.bug);
        sim.hosts(&acceptors, move |node| Acceptor::boot(&node, bug));
        sim.hosts(
            proposers.clone(),
            retry_boot(move |node| Proposer::boot(node, &acceptors, &proposers, bug)),
        );
        sim.declare_role("proposing");

        agreement(sim, self.acceptors);
        super::expect_progress(sim, "value has been chosen", |event| {
            matches!(event, Event::Learned { .. })
        });
        sim.sometimes("value-adopted", |event: &Event, moment| {
            matches!(event, Event::Proposing { proposal, .. } if proposal.value != moment.host)
        });
        Ok(())
    }
}

/// Only one value is chosen for a slot, whether or not anyone learns of it.
fn agreement(sim: &mut Sim, acceptors: usize) {
    let mut voters = BTreeMap::<_, BTreeSet<Host>>::new();
    let mut chosen = BTreeMap::new();
    sim.always("agreement", move |event: &Event, moment| {
        let &Event::Voted { slot, proposal } = event else { return Ok(()) };
        let voters = voters.entry((slot, proposal)).or_default();
        voters.insert(moment.host);
        if 2 * voters.len() <= acceptors {
            return Ok(());
        }
        let first = *chosen.entry(slot).or_insert(proposal);
        ensure(first.value == proposal.value, || {
            format!("for slot {slot}, majorities accepted both {first} and {proposal}")
        })
    });
}
