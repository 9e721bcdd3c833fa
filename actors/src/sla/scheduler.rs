//! The scheduler, which answers for each job and keeps the queue.

use std::collections::BTreeSet;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Time};

use super::{
    Class, Profile, Protection, SlaEvent,
    buffer::{Holding, Release},
    detector::Needed,
    managers::Office,
    replicas::Launch,
    resources::{Demand, Free, Want},
    vm::Order,
};
use crate::shared::{Docket, Front, Job, JobId, Outcome, OutcomeHeard};

/// A job's terms and its history.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Ticket {
    pub profile: Profile,
    pub protection: Protection,
    pub failures: u32,
    /// Nothing that was kept of the job before it had this many failures is to be used.
    pub fresh_at: u32,
    /// Its place in its class's queue, and the earliest time at which it may join it.
    pub place: Time,
    /// The VM that it is being migrated from.
    pub avoid: Option<Host>,
}

#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct Admit(pub Job, pub Ticket);

/// The job has no copy left, and is to run again.
#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct Requeue(pub JobId, pub Ticket);

#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct End(pub Outcome);

/// These VMs are reserved for the job.
#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct Granted(pub JobId, pub Vec<Host>);

pub(super) struct Scheduler {
    office: Office,
    docket: Docket<Ticket>,
    queue: BTreeSet<(Class, Time, JobId)>,
    /// The open jobs that are neither in the queue nor about to join it.
    running: BTreeSet<JobId>,
}

impl Scheduler {
    pub fn new(office: &Office, docket: Docket<Ticket>, running: BTreeSet<JobId>) -> Self {
        Self { office: office.clone(), docket, queue: BTreeSet::new(), running }
    }

    fn enqueue(&mut self, job: JobId, ticket: Ticket, ctx: &mut Context<Self>) {
        let join = move |scheduler: &mut Self, _: &mut Context<Self>| {
            let class = ticket.profile.class;
            scheduler.queue.insert((class, ticket.place, job));
            scheduler.office.node.record(SlaEvent::Queued { job, class });
            scheduler.state_needs();
        };
        // A clock that has jumped back must not hold the job for longer than a user would.
        let longest = self.office.cluster.params.retry_delay.duration();
        match (ticket.place - self.office.node.now()).min(longest) {
            wait if wait.is_zero() => join(self, ctx),
            wait => _ = self.office.node.after(ctx, wait, join),
        }
    }

    /// Only the head of the queue asks for VMs, so no job overtakes one of a higher class.
    fn head(&mut self) -> Option<(Job, Ticket)> {
        loop {
            match self.docket.open().get(&self.queue.first()?.2) {
                Some(&head) => return Some(head),
                // After disk damage a job can be queued while it runs, and then end.
                None => _ = self.queue.pop_first(),
            }
        }
    }

    fn state_needs(&mut self) {
        let demand = self.head().map(|(job, ticket)| Demand {
            job: job.id,
            copies: ticket.protection.copies,
            avoid: ticket.avoid,
        });
        self.office.peers().detector.do_send(Needed(!self.docket.open().is_empty()));
        self.office.peers().resources.do_send(Want(demand));
    }
}

impl Actor for Scheduler {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.office.node.record(SlaEvent::QueueEmptied);
        for (job, (_, ticket)) in self.docket.open().clone() {
            if !self.running.contains(&job) {
                self.enqueue(job, ticket, ctx);
            }
        }
        self.docket.repeat_outcomes(ctx);
        self.state_needs();
    }
}

impl Front for Scheduler {
    type Notes = Ticket;

    fn docket(&mut self) -> &mut Docket<Ticket> {
        &mut self.docket
    }

    fn filed(&mut self, job: JobId, ctx: &mut Context<Self>) {
        let was_running = self.running.remove(&job);
        let Some(&(_, ticket)) = self.docket.open().get(&job) else {
            self.office.node.send(self.office.cluster.buffer, Release { jobs: vec![job] });
            return self.state_needs();
        };
        if !was_running {
            let Ticket { profile, protection, .. } = ticket;
            self.office.node.emit(SlaEvent::Admitted { job, profile, protection });
        }
        self.enqueue(job, ticket, ctx);
    }
}

impl Handler<Admit> for Scheduler {
    type Result = ();

    fn handle(&mut self, Admit(job, ticket): Admit, ctx: &mut Context<Self>) {
        self.docket.admit(ctx, job, ticket);
    }
}

impl Handler<Granted> for Scheduler {
    type Result = ();

    fn handle(&mut self, Granted(id, vms): Granted, _: &mut Context<Self>) {
        let (head, peers) = (self.head(), self.office.peers());
        match head.filter(|(job, _)| job.id == id) {
            Some((job, ticket)) => {
                self.queue.pop_first();
                self.running.insert(id);
                let class = ticket.profile.class;
                self.office.node.emit(SlaEvent::Dispatched { job: id, class, vms: vms.clone() });
                peers.replicas.do_send(Launch(Order { job, ticket }, vms));
            }
            None => {
                vms.into_iter().for_each(|vm| peers.resources.do_send(Free { vm, used: false }))
            }
        }
        self.state_needs();
    }
}

impl Handler<Requeue> for Scheduler {
    type Result = ();

    fn handle(&mut self, Requeue(job, ticket): Requeue, ctx: &mut Context<Self>) {
        self.docket.amend(ctx, job, ticket);
    }
}

impl Handler<End> for Scheduler {
    type Result = ();

    fn handle(&mut self, End(outcome): End, ctx: &mut Context<Self>) {
        self.docket.end(ctx, outcome);
    }
}

impl Handler<OutcomeHeard> for Scheduler {
    type Result = ();

    fn handle(&mut self, OutcomeHeard { job }: OutcomeHeard, ctx: &mut Context<Self>) {
        self.docket.heard(ctx, job);
    }
}

impl Handler<Holding> for Scheduler {
    type Result = ();

    fn handle(&mut self, Holding { mut jobs }: Holding, _: &mut Context<Self>) {
        jobs.retain(|job| !self.docket.open().contains_key(job));
        if !jobs.is_empty() {
            self.office.node.send(self.office.cluster.buffer, Release { jobs });
        }
    }
}
