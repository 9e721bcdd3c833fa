//! Finding faulty voters by gossip.
//!
//! A trusted [`Dispatcher`] gives the same job to 2f+1 [`Voter`]s. Each computes it, signs the
//! result, and keeps a decision vector of all the signed votes that it has seen. In each round
//! it exchanges the vector with a random neighbour, so every vote soon reaches everyone.
//!
//! ```text
//! dispatcher            voter               a random voter
//!   | -- Assignment ----> |                      |
//!   |                     | -- Gossip ---------> |   each round, until there is no more news
//!   |                     | <------ GossipBack - |
//!   | <------ Decision -- |                      |   f+1 matching decisions end the job
//! ```
//!
//! A long vector is mostly known to its receiver. So the voter offers a summary of it, and each of
//! the two sends only the votes that the other lacks.
//!
//! A voter decides the value that f+1 origins have signed, since one of them is honest. It accuses
//! each origin that signed another value, or two. The votes are the evidence, so every voter that
//! they reach accuses the same origins.
//!
//! That needs only 2f+1 voters where [`bft`](crate::bft) has 3f+1, and rests on two things. Without
//! signatures, a liar frames the voters whose votes it passes on. And if correct voters can get
//! unequal results, those in the minority look like liars.

mod ballot;
mod dispatcher;
mod events;
mod messages;
#[cfg(feature = "sim")]
mod sim;
mod summary;
mod voter;

use std::{rc::Rc, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_node::Host;

#[cfg(feature = "sim")]
pub use self::sim::Gossiping;
pub use self::{
    dispatcher::Dispatcher,
    events::{Finding, Spread},
    voter::Voter,
};

/// What the dispatcher and the voters all know.
#[derive(Clone, Debug)]
pub struct Config {
    /// The dispatcher's host.
    pub dispatcher: Host,
    /// The voters.
    pub voters: Rc<[Host]>,
    /// The length of a round, of at least a millisecond.
    pub round: Duration,
    /// How many rounds a voter goes on after its last news of a job.
    pub quiet_rounds: u32,
    /// Which way vectors travel.
    pub exchange: Exchange,
    /// Whether voters check the signature on each vote.
    pub signatures: bool,
    /// How long the dispatcher waits for decisions, beside a job's work.
    pub timeout: Duration,
}

impl Config {
    /// f+1 of 2f+1.
    fn majority(&self) -> usize {
        self.voters.len() / 2 + 1
    }
}

/// Which way vectors travel between a voter and the neighbour that it picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Exchange {
    /// To the neighbour only.
    Push,
    /// To the neighbour, who sends its own back.
    PushPull,
}
