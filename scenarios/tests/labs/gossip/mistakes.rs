//! A gossiping member with one selectable mistake.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Node};

use self::Mistake::*;
use super::messages::{CLIENT, Known, Read, Rumour, members};

const ROUND_PERIOD: Duration = Duration::from_millis(200);
const IDLE_ROUND_LIMIT: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Mistake {
    /// Each round goes to every peer.
    SendsToAll,
    /// Forwards a rumour to every peer when it first arrives, and has no rounds.
    FloodsOnce,
    /// Replaces its set by a larger one, instead of taking the union.
    ReplacesSet,
    /// Each round goes to the next member.
    UsesRing,
    /// Each round goes to `member-0`.
    UsesHub,
    /// Sends the client's rumour until each peer has echoed it, although a crash erases it there.
    TrustsAcknowledgements,
    /// Has rounds only until `IDLE_ROUND_LIMIT` of them have passed since it learnt a rumour.
    StopsWhenIdle,
    /// Sends only the rumours that came from the client.
    NeverRelays,
}

pub fn boot(node: Node, mistake: Option<Mistake>) {
    let member = Member {
        node: node.clone(),
        mistake,
        rumours: BTreeSet::new(),
        sources: BTreeMap::new(),
        idle_round_count: IDLE_ROUND_LIMIT,
    };
    node.start(member).accept::<Rumour>().accept::<Read>().accept::<Exchange>();
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
struct Exchange {
    rumours: BTreeSet<u64>,
    expects_reply: bool,
}

struct Member {
    node: Node,
    mistake: Option<Mistake>,
    rumours: BTreeSet<u64>,
    /// The hosts from which each rumour has arrived.
    sources: BTreeMap<u64, BTreeSet<Host>>,
    idle_round_count: u32,
}

impl Member {
    /// The other members, starting at the successor.
    fn list_peers(&self) -> Vec<Host> {
        let mut peers = members();
        let own_index = peers.iter().position(|&member| member == self.node.host()).unwrap();
        peers.rotate_left(own_index);
        peers.split_off(1)
    }

    fn send_rumours(&self, peer: Host, expects_reply: bool) {
        let is_sent = |rumour: &&u64| match self.mistake {
            Some(NeverRelays) => self.sources[rumour].contains(&Host::new(CLIENT)),
            _ => true,
        };
        let rumours = self.rumours.iter().filter(is_sent).copied().collect();
        self.node.send(peer, Exchange { rumours, expects_reply });
    }

    fn run_round(&mut self) {
        self.idle_round_count += 1;
        let mut peers = self.list_peers();
        match self.mistake {
            Some(SendsToAll) => {}
            Some(FloodsOnce) => peers.clear(),
            Some(StopsWhenIdle) if self.idle_round_count > IDLE_ROUND_LIMIT => peers.clear(),
            Some(TrustsAcknowledgements) => peers.retain(|peer| {
                let is_origin = |hosts: &&BTreeSet<Host>| hosts.contains(&Host::new(CLIENT));
                self.sources.values().filter(is_origin).any(|hosts| !hosts.contains(peer))
            }),
            Some(UsesRing) => peers.truncate(1),
            Some(UsesHub) => peers.retain(|&peer| peer == "member-0"),
            _ => peers = vec![peers[self.node.random_range(0..peers.len())]],
        }
        peers.into_iter().for_each(|peer| self.send_rumours(peer, true));
    }

    fn merge_rumours(&mut self, received: BTreeSet<u64>) {
        for &rumour in &received {
            self.sources.entry(rumour).or_default().insert(self.node.sender());
        }
        if received.is_subset(&self.rumours) {
            return;
        }
        self.idle_round_count = 0;
        if self.mistake != Some(ReplacesSet) || self.node.sender() == CLIENT {
            self.rumours.extend(received);
        } else if received.len() > self.rumours.len() {
            self.rumours = received;
        }
        if self.mistake == Some(FloodsOnce) {
            self.list_peers().into_iter().for_each(|peer| self.send_rumours(peer, false));
        }
    }
}

impl Actor for Member {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.node.every(ctx, ROUND_PERIOD, |member, _| member.run_round());
    }
}

impl Handler<Rumour> for Member {
    type Result = ();

    fn handle(&mut self, told: Rumour, _: &mut Context<Self>) {
        self.merge_rumours(BTreeSet::from([told.rumour]));
    }
}

impl Handler<Exchange> for Member {
    type Result = ();

    fn handle(&mut self, exchange: Exchange, _: &mut Context<Self>) {
        self.merge_rumours(exchange.rumours);
        if exchange.expects_reply {
            self.send_rumours(self.node.sender(), false);
        }
    }
}

impl Handler<Read> for Member {
    type Result = ();

    fn handle(&mut self, _: Read, _: &mut Context<Self>) {
        self.node.send(CLIENT, Known { rumours: self.rumours.clone() });
    }
}
