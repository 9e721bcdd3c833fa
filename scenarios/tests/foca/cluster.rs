//! The cluster, and what any membership library should do in it.

use std::{collections::BTreeMap, fmt};

use actix::Message;
use serde::{Deserialize, Serialize};
use shakedown::{Evaluation, Fault, Host, Kind, Node, Prominence, Sim, Span, property::ensure};
use shakedown_node::Time;

pub const HOSTS: u32 = 4;
/// Gossip alone may bring a host 15 packets a second, and the end of a pause a burst.
const MOST_PACKETS_A_SECOND: u32 = 300;
const TIME_TO_SETTLE: Span = Span::from_secs(25);

/// A member's name, which changes when it restarts or comes back after being declared down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Id {
    pub host: Host,
    pub started: u64,
    pub renewals: u64,
}

impl Id {
    pub fn fresh(node: &Node) -> Self {
        let started = (node.now() - Time::SIMULATION_START).as_millis() as u64;
        Self { host: node.host(), started, renewals: 0 }
    }

    pub fn renewed(self) -> Self {
        Self { renewals: self.renewals + 1, ..self }
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}.{}", self.host, self.started, self.renewals)
    }
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Packet(pub Vec<u8>);

/// The library returned an error.
#[derive(Serialize)]
pub struct Refused(pub String);

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "foca returns {}", self.0)
    }
}

pub trait Membership: 'static {
    fn boot(node: Node, seed: Host);

    fn members(&self) -> Vec<Host>;
}

pub fn set_up<M: Membership>(sim: &mut Sim) {
    let hosts = Host::numbered("node", HOSTS as usize);
    let seed = hosts[0];
    sim.hosts(&hosts, move |node| M::boot(node, seed));
    sim.duration("60s");
    sim.tell_others(Prominence::Routine);
    for kind in [Kind::Crash, Kind::Partition, Kind::Loss, Kind::Delay, Kind::Pause] {
        sim.tolerates(Fault::new(kind, "*"));
    }
    // An indirect probe has four hops, so a network that copies most packets floods by itself.
    sim.tolerates(Fault::duplicate("*", 0.1));

    sim.declare_event::<Refused>();
    // One error has a property of its own, so that it hides no other.
    for (property, is_own) in [("no-packet-to-itself", true), ("no-errors", false)] {
        sim.always(property, move |refused: &Refused, _| {
            let text = refused.to_string();
            ensure(text.contains("DataFromOurselves") != is_own, || text)
        });
    }

    let mut arrivals = BTreeMap::new();
    sim.always("bounded-traffic", move |_: &Packet, moment| {
        let second = moment.at.millis() / 1000;
        let count = arrivals.entry((moment.host, second)).or_insert(0);
        *count += 1;
        ensure(*count <= MOST_PACKETS_A_SECOND, || {
            format!("{} gets over {MOST_PACKETS_A_SECOND} packets in a second", moment.host)
        })
    });

    sim.eventually("all-know-all", move |view| {
        let hosts = Vec::from_iter(hosts.iter().copied().filter(|&host| view.is_up(host)));
        if hosts.len() < 2 {
            return Evaluation::NotEvaluated("fewer than two hosts are up".into());
        }
        let goal = hosts.iter().try_for_each(|&host| {
            let known = view.actor(host, M::members).unwrap_or_default();
            match hosts.iter().find(|&other| *other != host && !known.contains(other)) {
                Some(missing) => Err(format!("{host} does not count {missing} as a member")),
                None => Ok(()),
            }
        });
        view.evaluate_liveness(goal, TIME_TO_SETTLE)
    });
}
