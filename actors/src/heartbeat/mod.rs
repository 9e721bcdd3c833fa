//! The smallest system, and the benchmark.
//!
//! Hosts stand in a ring. Every period, each pings the next few, and each ping is acknowledged.
//! A host learns that a peer is gone only from the acknowledgements that stop coming.

#[cfg(feature = "sim")]
mod sim;

use std::time::Duration;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Node};

#[cfg(feature = "sim")]
pub use self::sim::Heartbeat;

/// Are you there?
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Ping {
    /// Counts from 1 at each start of the sender.
    pub round: u64,
}

/// I am.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Ack {
    /// The ping's round.
    pub round: u64,
}

/// Pings its peers, and answers their pings.
pub struct Pinger {
    node: Node,
    /// Each with the latest round that it acknowledged.
    peers: Vec<(Host, u64)>,
    first_ping: Duration,
    period: Duration,
    round: u64,
}

impl Pinger {
    /// Starts a pinger that first pings `peers` after `first_ping`, and then every `period`.
    pub fn boot(
        node: &Node,
        peers: impl Iterator<Item = Host>,
        first_ping: Duration,
        period: Duration,
    ) {
        let peers = peers.map(|peer| (peer, 0)).collect();
        let pinger = Self { node: node.clone(), peers, first_ping, period, round: 0 };
        node.start(pinger).accept::<Ping>().accept::<Ack>();
    }

    /// The peers that have acknowledged none of the last `rounds` pings, or no ping at all.
    pub fn silent_peers(&self, rounds: u64) -> impl Iterator<Item = Host> {
        let last_old_round = self.round.saturating_sub(rounds);
        self.peers.iter().filter(move |(_, heard)| *heard <= last_old_round).map(|(peer, _)| *peer)
    }

    fn ping(&mut self) {
        self.round += 1;
        for (peer, _) in &self.peers {
            self.node.send(*peer, Ping { round: self.round });
        }
    }
}

impl Actor for Pinger {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.node.after(ctx, self.first_ping, |pinger, ctx| {
            pinger.ping();
            pinger.node.every(ctx, pinger.period, |pinger, _| pinger.ping());
        });
    }
}

impl Handler<Ping> for Pinger {
    type Result = ();

    fn handle(&mut self, Ping { round }: Ping, _: &mut Context<Self>) {
        self.node.send(self.node.sender(), Ack { round });
    }
}

impl Handler<Ack> for Pinger {
    type Result = ();

    fn handle(&mut self, Ack { round }: Ack, _: &mut Context<Self>) {
        let sender = self.node.sender();
        // A round that has not begun is from before this host's last crash.
        if round <= self.round
            && let Some((_, heard)) = self.peers.iter_mut().find(|(peer, _)| *peer == sender)
        {
            *heard = round.max(*heard);
        }
    }
}
