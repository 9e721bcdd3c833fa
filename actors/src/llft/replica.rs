//! A replica, which leads or follows. It keeps nothing on its disk.

use std::rc::Rc;

use actix::prelude::*;
use shakedown_node::Node;

use super::{
    Cluster, LlftEvent, Order,
    machine::Machine,
    membership::{Member, Membership},
    messages::{Alive, Claim, Follows, Heartbeat, Reply, Requests},
};
use crate::shared::{AnnouncementFilter, Executor, Job, Progress, Stamp, Worker};

/// The role that a leader holds.
pub(super) const LEADER: &str = "leader";

pub(super) struct Replica {
    node: Node,
    cluster: Rc<Cluster>,
    group: usize,
    stamp: Stamp,
    announcements: AnnouncementFilter,
    machine: Machine,
    view: u64,
    /// The members as the last leader that it followed gave them.
    members: Vec<Member>,
    /// For how many heartbeats that leader has been silent.
    silence: u64,
    /// That leader's next order, which may have to wait for the one in hand.
    next: Option<(Order, Progress)>,
    /// Only while it leads.
    membership: Option<Membership>,
}

impl Replica {
    pub fn boot(node: &Node, cluster: Rc<Cluster>, group: usize) {
        let members = (1..).zip(cluster.group(group));
        let replica = node.start(Self {
            node: node.clone(),
            group,
            stamp: Stamp::new(node),
            announcements: AnnouncementFilter::default(),
            machine: Machine::new(node, group, cluster.params.determinizer),
            view: 0,
            members: members.map(|(precedence, &host)| Member { precedence, host }).collect(),
            silence: 0,
            next: None,
            membership: None,
            cluster,
        });
        replica.accept::<Heartbeat>().accept::<Follows>().accept::<Requests>();
    }

    /// How many members its group has, if it leads.
    #[cfg(feature = "sim")]
    pub fn members_led(&self) -> Option<usize> {
        self.membership.as_ref().map(|membership| membership.members().len())
    }

    fn beat(&mut self, _: &mut Context<Self>) {
        let timeout = self.cluster.params.timeout_beats();
        if let Some(membership) = &mut self.membership {
            membership.beat();
            self.multicast();
            return self.report();
        }
        self.silence += 1;
        // Even the first by rank listens for a while after a start, in case there is a leader.
        if self.silence <= (self.members_ahead() * timeout).max(1) {
            return;
        }
        if self.cluster.params.fencing {
            self.claim();
        } else {
            self.lead(self.view.saturating_add(1));
        }
    }

    /// Replicas that are no members come after all who are.
    fn members_ahead(&self) -> u64 {
        let (host, group) = (self.node.host(), self.cluster.group(self.group));
        let ranked = self.members.iter().map(|member| member.host).chain(group.iter().copied());
        ranked.take_while(|&ahead| ahead != host).count() as u64
    }

    fn claim(&mut self) {
        self.node.send(self.cluster.front, Claim { stamp: self.stamp.next_stamp() });
    }

    fn lead(&mut self, view: u64) {
        (self.view, self.next) = (view, None);
        let patience = self.cluster.params.timeout_beats();
        self.membership = Some(Membership::succeed(&self.node, &self.members, patience));
        self.node.set_role(LEADER, true);
        let percent = self.machine.open().map(|(order, progress)| order.job.percent(progress));
        self.node.emit(LlftEvent::Leads { group: self.group, view, percent });
        self.multicast();
        self.report();
    }

    fn step_down(&mut self) {
        if let Some(membership) = self.membership.take() {
            (self.members, self.silence) = (membership.members()[1..].to_vec(), 0);
            self.node.set_role(LEADER, false);
            self.node.emit(LlftEvent::StepsDown { group: self.group });
        }
    }

    fn multicast(&mut self) {
        let Some(membership) = &self.membership else { return };
        let (settled, open) = (self.machine.settled(), self.machine.open());
        let stamp = self.stamp.next_stamp();
        for &host in self.cluster.group(self.group).iter().filter(|&&it| it != self.node.host()) {
            let members = membership.members().to_vec();
            self.node.send(host, Heartbeat { stamp, view: self.view, members, settled, open });
        }
    }

    fn report(&mut self) {
        let (stamp, view, gateway) = (self.stamp.next_stamp(), self.view, self.cluster.front);
        match (self.machine.open(), self.machine.next_state()) {
            (Some((order, Progress { value, .. })), Some(state)) => {
                self.node.send(gateway, Reply { stamp, view, job: order.job.id, value, state });
            }
            (open, _) => {
                self.node
                    .send(gateway, Alive { stamp, view, job: open.map(|(order, _)| order.job.id) });
            }
        }
    }

    fn replay_next(&mut self, ctx: &mut Context<Self>) {
        if let Some((order, progress)) = self.next {
            self.machine.replay(order, progress, ctx);
        }
    }
}

impl Actor for Replica {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.node.every(ctx, self.cluster.params.heartbeat, Self::beat);
        if self.cluster.params.fencing && self.members_ahead() == 0 {
            self.claim();
        }
    }
}

impl Worker for Replica {
    fn executor(&mut self) -> &mut Executor {
        &mut self.machine.executor
    }

    fn stepped(&mut self, job: Job, progress: Progress, ctx: &mut Context<Self>) {
        self.machine.stepped(progress);
        match self.membership {
            Some(_) if job.is_done(progress) => self.report(),
            Some(_) => {}
            None => self.replay_next(ctx),
        }
    }
}

impl Handler<Heartbeat> for Replica {
    type Result = ();

    fn handle(&mut self, heartbeat: Heartbeat, ctx: &mut Context<Self>) {
        let Heartbeat { stamp, view, members, settled, open } = heartbeat;
        if !self.announcements.accept_stamp(self.node.sender(), stamp) {
            return;
        }
        let known = self.membership.as_ref().map_or(&self.members[..], Membership::members);
        let (heard, known) = ((view, members.first()), (self.view, known.first()));
        let is_overtaken = heard == known && settled.sequence < self.machine.settled().sequence;
        if heard < known || is_overtaken {
            return;
        }
        self.step_down();
        (self.view, self.members, self.silence, self.next) = (view, members, 0, open);
        self.machine.settle(settled, ctx);
        self.replay_next(ctx);
        self.node.send(self.node.sender(), Follows { stamp: self.stamp.next_stamp() });
    }
}

impl Handler<Follows> for Replica {
    type Result = ();

    fn handle(&mut self, Follows { stamp }: Follows, _: &mut Context<Self>) {
        if self.announcements.accept_stamp(self.node.sender(), stamp)
            && let Some(membership) = &mut self.membership
        {
            membership.heard(self.node.sender());
        }
    }
}

impl Handler<Requests> for Replica {
    type Result = ();

    fn handle(&mut self, Requests { charter, jobs }: Requests, ctx: &mut Context<Self>) {
        let (fencing, before) = (self.cluster.params.fencing, self.machine.settled());
        if fencing && charter.view > self.view {
            self.step_down();
            if charter.holder == self.stamp.incarnation {
                self.machine.settle(charter.settled, ctx);
                self.lead(charter.view);
            }
        }
        let is_stale = charter.view != self.view || charter.settled.sequence < before.sequence;
        if self.membership.is_none() || fencing && is_stale {
            return;
        }
        // Without fencing the gateway only acknowledges replies, and each leader goes its own way.
        if fencing || self.machine.has_in_hand(charter.settled) {
            self.machine.settle(charter.settled, ctx);
        }
        let next = jobs.into_iter().min_by_key(|job| job.deadline);
        if let Some(job) = next.filter(|_| self.machine.is_idle()) {
            self.machine.order(job, ctx);
        } else if self.machine.settled() == before {
            return;
        }
        self.multicast();
    }
}
