//! The gateway, which keeps the jobs, hands them to groups, and fences off replaced leaders.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    rc::Rc,
};

use actix::prelude::*;
use shakedown_node::{Host, Node};

use super::{
    Cluster, LlftEvent,
    messages::{Alive, Charter, Claim, Reply, Requests},
};
use crate::shared::{
    AnnouncementFilter, Commit, Docket, Front, JobId, Outcome, OutcomeHeard, Stamp, Submit,
    boot_from_disk, handlers,
};

struct Group {
    charter: Charter,
    /// Known once it has been heard, and until it has been silent for a timeout.
    leader: Option<Host>,
    /// For how many heartbeats no leader has been heard.
    silence: u64,
    jobs: Vec<JobId>,
}

pub(super) struct Gateway {
    node: Node,
    cluster: Rc<Cluster>,
    docket: Docket<()>,
    groups: Vec<Group>,
    group_of: BTreeMap<Host, usize>,
    announcements: AnnouncementFilter,
    /// The groups that have a leader, by how many jobs they hold.
    by_load: BTreeSet<(usize, usize)>,
    queue: BTreeSet<JobId>,
    holders: BTreeMap<JobId, usize>,
    /// After a crash it hands out nothing until the leaders have said what they are computing.
    beats_to_listen: u64,
}

fn key(group: usize) -> String {
    format!("charter/{group}")
}

impl Gateway {
    pub fn boot(node: &Node, cluster: Rc<Cluster>) {
        boot_from_disk(node, move |node| {
            let params = &cluster.params;
            let docket = Docket::read(node, cluster.client, params.timeout.into())?;
            let read = |group| {
                let charter = node.disk().read(&key(group))?.unwrap_or_default();
                Ok(Group { charter, leader: None, silence: 0, jobs: Vec::new() })
            };
            let members = |group| cluster.group(group).iter().map(move |&host| (host, group));
            let gateway = node.start(Self {
                node: node.clone(),
                cluster: cluster.clone(),
                groups: (0..params.groups()).map(read).collect::<io::Result<_>>()?,
                group_of: (0..params.groups()).flat_map(members).collect(),
                announcements: AnnouncementFilter::default(),
                by_load: BTreeSet::new(),
                queue: docket.open().keys().copied().collect(),
                holders: BTreeMap::new(),
                beats_to_listen: if docket.open().is_empty() { 0 } else { 2 },
                docket,
            });
            let gateway = gateway.accept::<Submit>().accept::<OutcomeHeard>();
            gateway.accept::<Alive>().accept::<Reply>().accept::<Claim>();
            Ok(())
        });
    }

    fn beat(&mut self, _: &mut Context<Self>) {
        let timeout = self.cluster.params.timeout_beats();
        for index in 0..self.groups.len() {
            self.groups[index].silence += 1;
            let silence = self.groups[index].silence;
            if silence == timeout + 1 {
                self.change(index, |group| group.leader = None);
            }
            // By now every rank has had its turn to take over.
            if silence == timeout * self.cluster.group(index).len() as u64 + 2 {
                for job in std::mem::take(&mut self.groups[index].jobs) {
                    self.node.emit(LlftEvent::Withdrawn { job, group: index });
                    self.holders.remove(&job);
                    self.queue.insert(job);
                }
            }
        }
        self.beats_to_listen = self.beats_to_listen.saturating_sub(1);
        self.hand_out();
    }

    /// Keeps `by_load` true.
    fn change(&mut self, index: usize, change: impl FnOnce(&mut Group)) {
        let group = &mut self.groups[index];
        self.by_load.remove(&(group.jobs.len(), index));
        change(group);
        self.by_load.extend(group.leader.map(|_| (group.jobs.len(), index)));
    }

    fn assign(&mut self, job: JobId, index: usize) {
        self.holders.insert(job, index);
        self.change(index, |group| group.jobs.push(job));
    }

    fn hand_out(&mut self) {
        while self.beats_to_listen == 0
            && let Some(&(load, index)) = self.by_load.first()
            && load < self.cluster.params.window
            && let Some(leader) = self.groups[index].leader
            && let Some(job) = self.queue.pop_first()
        {
            self.assign(job, index);
            self.tell(index, leader);
        }
    }

    fn tell(&self, index: usize, to: Host) {
        let Group { charter, jobs, .. } = &self.groups[index];
        let jobs = jobs.iter().filter_map(|job| Some(self.docket.open().get(job)?.0)).collect();
        self.node.send(to, Requests { charter: *charter, jobs });
    }

    /// The sender and its group, unless its message is a duplicate or has been overtaken.
    fn accept_sender(&mut self, stamp: Stamp) -> Option<(Host, usize)> {
        let sender = self.node.sender();
        let index = *self.group_of.get(&sender)?;
        self.announcements.accept_stamp(sender, stamp).then_some((sender, index))
    }

    /// As [`accept_sender`](Self::accept_sender), unless the sender is fenced off, which it is then
    /// told.
    fn hear_leader(&mut self, stamp: Stamp, view: u64) -> Option<(Host, usize)> {
        let (leader, index) = self.accept_sender(stamp)?;
        if self.cluster.params.fencing && view != self.groups[index].charter.view {
            self.tell(index, leader);
            return None;
        }
        self.change(index, |group| (group.leader, group.silence) = (Some(leader), 0));
        Some((leader, index))
    }

    fn store(&self, index: usize) -> Commit {
        Commit::on(&self.node).put(key(index), &self.groups[index].charter)
    }

    /// The first result ends a job, whichever group holds it now.
    fn end(&mut self, job: JobId, value: u64, ctx: &mut Context<Self>) {
        self.queue.remove(&job);
        if let Some(holder) = self.holders.remove(&job) {
            self.change(holder, |group| group.jobs.retain(|&held| held != job));
        }
        self.docket.end(ctx, Outcome { job, value: Some(value) });
        self.hand_out();
    }
}

impl Actor for Gateway {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.docket.repeat_outcomes(ctx);
        self.node.every(ctx, self.cluster.params.heartbeat, Self::beat);
    }
}

impl Front for Gateway {
    type Notes = ();

    fn docket(&mut self) -> &mut Docket<()> {
        &mut self.docket
    }

    fn filed(&mut self, job: JobId, _: &mut Context<Self>) {
        // After disk damage a job that a group holds can be admitted again.
        if self.docket.open().contains_key(&job) && !self.holders.contains_key(&job) {
            self.queue.insert(job);
            self.hand_out();
        }
    }
}

impl Handler<Alive> for Gateway {
    type Result = ();

    fn handle(&mut self, Alive { stamp, view, job }: Alive, _: &mut Context<Self>) {
        let Some((leader, index)) = self.hear_leader(stamp, view) else { return };
        match job {
            Some(job) if self.queue.remove(&job) => self.assign(job, index),
            None if !self.groups[index].jobs.is_empty() => self.tell(index, leader),
            _ => {}
        }
        self.hand_out();
    }
}

impl Handler<Reply> for Gateway {
    type Result = ();

    fn handle(&mut self, Reply { stamp, view, job, value, state }: Reply, ctx: &mut Context<Self>) {
        let Some((leader, index)) = self.hear_leader(stamp, view) else { return };
        let settled = &mut self.groups[index].charter.settled;
        let is_next = state.sequence.checked_sub(1) == Some(settled.sequence);
        if *settled == state || self.cluster.params.fencing && !is_next {
            return self.tell(index, leader);
        }
        *settled = state;
        self.store(index).then(ctx, move |gateway: &mut Self, ctx| {
            gateway.node.emit(LlftEvent::Answered { group: index, view, leader });
            gateway.end(job, value, ctx);
            gateway.tell(index, leader);
        });
    }
}

impl Handler<Claim> for Gateway {
    type Result = ();

    fn handle(&mut self, Claim { stamp }: Claim, ctx: &mut Context<Self>) {
        let Some((claimant, index)) = self.accept_sender(stamp) else { return };
        let Group { charter, silence, .. } = self.groups[index];
        if charter.view > 0 && silence < self.cluster.params.timeout_beats() {
            return self.tell(index, claimant);
        }
        self.change(index, |group| {
            group.charter =
                Charter { view: charter.view + 1, holder: stamp.incarnation, ..charter };
            (group.leader, group.silence) = (None, 0);
        });
        self.store(index).then(ctx, move |gateway: &mut Self, _| gateway.tell(index, claimant));
    }
}

handlers!(Gateway {
    |gateway, submit: Submit, ctx| gateway.docket.admit(ctx, submit.job, ());
    |gateway, heard: OutcomeHeard, ctx| gateway.docket.heard(ctx, heard.job);
});
