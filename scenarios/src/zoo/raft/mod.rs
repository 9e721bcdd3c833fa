//! Raft, as in Figure 2 of Ongaro and Ousterhout, "In Search of an Understandable Consensus
//! Algorithm".
//!
//! Time is cut into terms, each with at most one leader. A server that hears from no leader
//! starts a term and asks for votes. Each server has one vote in a term, and gives it only to a
//! log that is at least as up to date as its own. The leader appends clients' requests, reads
//! included, to its log and copies the log to the others. An entry of the leader's own term is
//! committed once a majority has it on disk, and all earlier entries with it.

mod durable;
mod server;

use std::{collections::BTreeMap, fmt, rc::Rc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown::{Host, InputError, Sim, System, property::ensure};
use shakedown_actors::parameter::within;

use self::server::Server;
use super::retry_boot;

/// Raft with persistence, which replicates a register for two clients.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Raft {
    /// How many servers, named `server-0` and so on.
    pub servers: usize,
    /// The mistake to put in.
    pub bug: Bug,
}

/// A mistake in Raft.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Bug {
    /// The protocol is correct.
    #[default]
    None,
    /// A server that restarts has forgotten whom it voted for.
    VoteNotPersisted,
    /// A leader commits an earlier term's entry as soon as a majority has it.
    CommitEarlierTerm,
    /// A leader answers reads from its own state, without learning that it still leads.
    StaleRead,
    /// A follower acknowledges entries before they are synced.
    AckBeforeSync,
    /// A follower drops all that follows the entries that it is sent, conflict or not.
    TruncateOnAppend,
    /// A candidate counts votes that were given in an earlier term.
    StaleVote,
    /// A server compares logs by their length alone when it votes.
    LongestLogWins,
    /// A server that restarts takes the term of its last entry for the current one.
    TermNotPersisted,
}

impl Default for Raft {
    fn default() -> Self {
        Self { servers: 3, bug: Bug::None }
    }
}

#[derive(Serialize)]
enum Event {
    Standing {
        term: u64,
    },
    Voted {
        term: u64,
        candidate: Host,
    },
    /// `log` holds each entry's term.
    Elected {
        term: u64,
        log: Vec<u64>,
    },
    Appended {
        index: usize,
        term: u64,
    },
    Truncated {
        from: usize,
    },
    Committed {
        index: usize,
        entry_term: u64,
        term: u64,
    },
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Standing { term } => write!(f, "stands in term {term}"),
            Self::Voted { term, candidate } => write!(f, "votes for {candidate} in term {term}"),
            Self::Elected { term, log } => write!(f, "leads term {term}; its log's terms: {log:?}"),
            Self::Appended { index, term } => write!(f, "appends entry {index} in term {term}"),
            Self::Truncated { from } => write!(f, "drops its log from entry {from}"),
            Self::Committed { index, entry_term, .. } => {
                write!(f, "commits entry {index} of term {entry_term}")
            }
        }
    }
}

impl System for Raft {
    const NAME: &str = "raft";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        within("servers", self.servers, 2..=15)?;
        sim.shrinkable("servers", 3);
        super::set_up(sim, "4s");
        let servers: Rc<[Host]> = Host::numbered("server", self.servers).into();
        let (cluster, bug) = (servers.clone(), self.bug);
        sim.hosts(servers.iter(), retry_boot(move |node| Server::boot(node, &cluster, bug)));
        sim.declare_role("leader");
        sim.declare_role("candidate");
        super::register::add_clients(sim, &servers);

        one_leader_per_term(sim);
        commits_last(sim);
        sim.sometimes(
            "leader-changes",
            |event: &Event, _| matches!(event, Event::Elected { log, .. } if !log.is_empty()),
        );
        sim.sometimes("log-truncated", |event: &Event, _| matches!(event, Event::Truncated { .. }));
        Ok(())
    }
}

/// The paper's Election Safety.
fn one_leader_per_term(sim: &mut Sim) {
    let mut leaders = BTreeMap::new();
    sim.always("one-leader-per-term", move |event: &Event, moment| {
        let Event::Elected { term, .. } = event else { return Ok(()) };
        let first = *leaders.entry(*term).or_insert(moment.host);
        ensure(first == moment.host, || format!("{first} and {} lead term {term}", moment.host))
    });
}

/// The paper's Leader Completeness and State Machine Safety.
fn commits_last(sim: &mut Sim) {
    // By index: the entry's term, and the term in which it was first committed.
    let mut committed = BTreeMap::new();
    sim.always("commits-last", move |event: &Event, moment| match event {
        &Event::Committed { index, entry_term, term } => {
            let (first, _) = *committed.entry(index).or_insert((entry_term, term));
            ensure(first == entry_term, || {
                format!("entry {index} is committed from both term {first} and term {entry_term}")
            })
        }
        Event::Elected { term, log } => {
            committed.iter().try_for_each(|(index, (entry_term, committed_in))| {
                ensure(committed_in >= term || log.get(index - 1) == Some(entry_term), || {
                    let leader = moment.host;
                    format!("{leader} leads term {term} without the committed entry {index}")
                })
            })
        }
        _ => Ok(()),
    });
}
