//! Two-phase commit with presumed abort, as in Mohan, Lindsay and Obermarck, "Transaction
//! Management in the R* Distributed Database Management System".
//!
//! The coordinator asks each participant to prepare a transaction. One that votes yes first saves
//! that it did, and from then on may not decide alone. If all vote yes in time, the coordinator
//! saves the commit and then announces it. A participant that is left in doubt asks until it is
//! told, and a transaction of which the coordinator has no record has aborted.

mod coordinator;
mod participant;

use std::{collections::BTreeMap, fmt};

use actix::Message;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown::{Evaluation, Host, InputError, Sim, Span, System, property::ensure};
use shakedown_actors::parameter::within;

use self::{coordinator::Coordinator, participant::Participant};
use super::{PROGRESS_TIMEOUT, retry_boot};

/// Two-phase commit of one transaction after another. Participants refuse every fourth.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TwoPhaseCommit {
    /// How many participants, named `participant-0` and so on.
    pub participants: usize,
    /// The mistake to put in.
    pub bug: Bug,
}

/// A mistake in two-phase commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Bug {
    /// The protocol is correct.
    #[default]
    None,
    /// A participant that voted yes aborts when it tires of waiting.
    AbortOnTimeout,
    /// The coordinator announces a commit before its record is synced.
    CommitBeforeSync,
    /// The coordinator counts votes that were given on an earlier transaction.
    StaleVote,
}

impl Default for TwoPhaseCommit {
    fn default() -> Self {
        Self { participants: 3, bug: Bug::None }
    }
}

#[derive(Clone, Copy, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum ToParticipant {
    Prepare { transaction: u64 },
    Commit { transaction: u64 },
    Abort { transaction: u64 },
}

#[derive(Clone, Copy, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum ToCoordinator {
    Vote { transaction: u64, yes: bool },
    Inquire { transaction: u64 },
}

#[derive(Serialize)]
enum Event {
    Prepared { transaction: u64 },
    InDoubt { transaction: u64 },
    Decided { transaction: u64, commit: bool },
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, transaction) = match self {
            Self::Prepared { transaction } => ("votes for", transaction),
            Self::InDoubt { transaction } => ("asks what became of", transaction),
            Self::Decided { transaction, commit: true } => ("commits", transaction),
            Self::Decided { transaction, commit: false } => ("aborts", transaction),
        };
        write!(f, "{verb} transaction {transaction}")
    }
}

impl System for TwoPhaseCommit {
    const NAME: &str = "two-phase-commit";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        within("participants", self.participants, 1..=15)?;
        sim.shrinkable("participants", 1);
        super::set_up(sim, "3s");
        let (coordinator, bug) = (Host::new("coordinator"), self.bug);
        let participants = Host::numbered("participant", self.participants);
        let count = self.participants as u64;
        for (rank, host) in (0..).zip(&participants) {
            let refuses = move |transaction| transaction % (4 * count) == 4 * rank;
            sim.host(
                host,
                retry_boot(move |node| Participant::boot(node, coordinator, refuses, bug)),
            );
        }
        sim.host(coordinator, retry_boot(move |node| Coordinator::boot(node, &participants, bug)));
        sim.declare_role("prepared");

        atomicity(sim);
        doubts_end(sim);
        super::expect_progress(sim, "transaction has committed", |event| {
            matches!(event, Event::Decided { commit: true, .. })
        });
        sim.sometimes("left-in-doubt", |event: &Event, _| matches!(event, Event::InDoubt { .. }));
        Ok(())
    }
}

/// All who decide a transaction decide alike.
fn atomicity(sim: &mut Sim) {
    let mut decisions = BTreeMap::new();
    sim.always("atomicity", move |event: &Event, moment| {
        let &Event::Decided { transaction, commit } = event else { return Ok(()) };
        let (first, committed) = *decisions.entry(transaction).or_insert((moment.host, commit));
        ensure(commit == committed, || {
            let (yes, no) = if commit { (moment.host, first) } else { (first, moment.host) };
            format!("{yes} committed transaction {transaction}, and {no} aborted it")
        })
    });
}

/// Once faults are over, no participant stays prepared.
fn doubts_end(sim: &mut Sim) {
    // When each undecided transaction was prepared, and whether any was prepared and then decided.
    let state =
        sim.tally((BTreeMap::new(), false), |(since, has_decided), event: &Event, moment| {
            match *event {
                Event::Prepared { transaction } => {
                    _ = since.insert((moment.host, transaction), moment.at)
                }
                Event::Decided { transaction, .. } => {
                    *has_decided |= since.remove(&(moment.host, transaction)).is_some()
                }
                Event::InDoubt { .. } => {}
            }
        });
    sim.eventually("doubts-end", move |view| {
        let (prepared, has_decided) = &*state.borrow();
        let goal = prepared.iter().try_for_each(|((host, transaction), since)| {
            let waited = Span::from_millis(view.now().millis() - since.millis());
            ensure(waited < PROGRESS_TIMEOUT, || {
                format!("{host} has been in doubt about transaction {transaction} for {waited}")
            })
        });
        if goal.is_ok() && !has_decided {
            return Evaluation::NotEvaluated("no prepared transaction was decided".into());
        }
        view.evaluate_liveness(goal, PROGRESS_TIMEOUT)
    });
}
