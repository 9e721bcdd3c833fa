//! Standing orders for a pool of VMs, and the pings that show which of them are alive.

use std::{
    collections::{BTreeMap, BTreeSet},
    io, mem,
};

use actix::Message;
use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Node, Wire};

use super::{DetectorEvent, Echo, Freshness, ReplyFilter, Silence, Staffing};
use crate::shared::{Commit, Serial};

/// Are you there? And this is all that you should be doing. Since it is complete, no one ping has
/// to arrive.
#[derive(Clone, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(crate) struct Ping<O> {
    /// Rises with each new order, even across a crash of the front. A VM obeys the highest that it
    /// has seen, and names that in its answers.
    pub number: u64,
    /// Rises with each ping that is sent. The VM's answers echo it.
    pub probe: u64,
    /// The life of the VM that the order was made for.
    pub incarnation: Option<u64>,
    pub order: Option<O>,
}

struct Member<O> {
    host: Host,
    ping: Ping<O>,
    replies: ReplyFilter,
    silence: Silence,
    /// Unknown until it answers or is given up.
    alive: Option<bool>,
    shunned: bool,
}

/// The front's view of its VMs, which it knows by their places in the pool.
pub(crate) struct RollCall<O> {
    node: Node,
    members: Vec<Member<O>>,
    places: BTreeMap<Host, usize>,
    /// The live VMs without an order: the shunned ones last, and the longest idle first.
    idle: BTreeSet<(bool, u64, usize)>,
    /// The VMs whose orders have changed and not been sent.
    changed: BTreeSet<usize>,
    serial: Serial,
}

impl<O> RollCall<O>
where
    Ping<O>: Clone + Wire,
{
    /// No VM has an order, whatever it had before. [`reserve`](Self::reserve) comes next.
    pub fn read(node: &Node, vms: &[Host], staffing: Staffing) -> io::Result<Self> {
        let mut serial = Serial::read(node)?;
        let number = serial.take();
        let member = |&host| Member {
            host,
            ping: Ping { number, probe: 0, incarnation: None, order: None },
            replies: ReplyFilter::new(node),
            silence: Silence::new(staffing.patience()),
            alive: None,
            shunned: false,
        };
        Ok(Self {
            node: node.clone(),
            members: vms.iter().map(member).collect(),
            places: vms.iter().copied().zip(0..).collect(),
            idle: BTreeSet::new(),
            changed: BTreeSet::new(),
            serial,
        })
    }

    /// Must be safe before the first ping.
    pub fn reserve(&self) -> Commit {
        self.serial.reserve(&self.node)
    }

    pub fn order(&self, vm: usize) -> Option<&O> {
        self.members[vm].ping.order.as_ref()
    }

    pub fn is_alive(&self, vm: usize) -> bool {
        self.members[vm].alive == Some(true)
    }

    pub fn is_shunned(&self, vm: usize) -> bool {
        self.members[vm].shunned
    }

    /// The live VMs without an order, the best first.
    pub fn idle(&self) -> impl ExactSizeIterator<Item = usize> {
        self.idle.iter().map(|&(_, _, vm)| vm)
    }

    /// A number above all that the front has ever used.
    pub fn next_number(&mut self) -> u64 {
        self.serial.take()
    }

    /// Replaces a VM's order. It goes out with the next [`send_changes`](Self::send_changes).
    pub fn give(&mut self, vm: usize, order: Option<O>) {
        let number = self.next_number();
        self.change(vm, |member| (member.ping.number, member.ping.order) = (number, order));
        self.changed.insert(vm);
    }

    /// Makes a VM the last choice, or an equal one again. Says whether that is a change.
    pub fn shun(&mut self, vm: usize, shunned: bool) -> bool {
        self.is_shunned(vm) != shunned && {
            self.change(vm, |member| member.shunned = shunned);
            true
        }
    }

    pub fn send_changes(&mut self) {
        for vm in mem::take(&mut self.changed) {
            let member = &mut self.members[vm];
            member.ping.probe = member.replies.next_probe();
            self.node.send(member.host, member.ping.clone());
        }
    }

    /// Counts one more ping against each VM, and gives those that it now takes for dead. The pings
    /// go out with the next [`send_changes`](Self::send_changes).
    pub fn ping_all(&mut self) -> Vec<usize> {
        self.changed.extend(0..self.members.len());
        let mut dead = Vec::new();
        for vm in 0..self.members.len() {
            let member = &mut self.members[vm];
            if member.silence.beat() {
                self.node.emit(DetectorEvent::TimedOut { vm: member.host });
                self.change(vm, |member| member.alive = Some(false));
                dead.push(vm);
            }
        }
        dead
    }

    /// Call it from the handler of a VM's answer. Unless that is stale or about an old order, gives
    /// the VM, and whether it has lost its memory since its last answer.
    pub fn heard(&mut self, number: u64, echo: Echo) -> Option<(usize, bool)> {
        let vm = *self.places.get(&self.node.sender())?;
        let member = Some(&mut self.members[vm]).filter(|member| member.ping.number == number)?;
        let restarted = match member.replies.classify_reply(echo) {
            Freshness::Stale => return None,
            Freshness::Repeated => return self.is_alive(vm).then_some((vm, false)),
            Freshness::Fresh => false,
            Freshness::Restarted => true,
        };
        let was_dead = member.silence.end();
        member.ping.incarnation = Some(echo.incarnation);
        if restarted {
            self.node.emit(DetectorEvent::RestartDetected { vm: member.host });
        } else if was_dead {
            self.node.emit(DetectorEvent::Responsive { vm: member.host });
        }
        if !self.is_alive(vm) {
            self.change(vm, |member| member.alive = Some(true));
        }
        Some((vm, restarted))
    }

    fn change(&mut self, vm: usize, change: impl FnOnce(&mut Member<O>)) {
        let member = &mut self.members[vm];
        self.idle.remove(&(member.shunned, member.ping.number, vm));
        change(member);
        if member.alive == Some(true) && member.ping.order.is_none() {
            self.idle.insert((member.shunned, member.ping.number, vm));
        }
    }
}
