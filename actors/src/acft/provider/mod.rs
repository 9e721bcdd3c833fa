//! The cloud provider interface: it holds the client's jobs, lends them to sets, and alone
//! commits results.

mod books;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use actix::prelude::*;
use shakedown_node::{Host, Node};

#[cfg(feature = "sim")]
pub use self::books::job_key;
use self::books::{Books, Desk, Loan};
use super::{
    deployment::Plan,
    events::AcftEvent,
    messages::{
        Assign, Choice, ChosenStep, Ended, FaultNotice, FaultReport, Finished, FinishedSeen, Lead,
        LeadSeen, Lease, LeaseExpired, Order, Overdue, Reassign, SetId, Superseded, Tally,
        TallySeen,
    },
    outbox::Outbox,
};
use crate::shared::{
    Accepted, Backlog, Committed, Job, JobId, Outcome, OutcomeHeard, REPEAT_BATCH, Submit,
    boot_from_disk,
};

pub struct Provider {
    node: Node,
    plan: Arc<Plan>,
    books: Books,
    outbox: Outbox<Topic>,
    /// Only the oldest few of these are in the outbox.
    unheard: BTreeMap<JobId, Outcome>,
    submitted: Backlog<Job>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Lease(SetId),
    Expiry(SetId),
    Tally(SetId),
    Outcome(JobId),
}

impl Provider {
    pub fn boot(node: &Node, plan: Arc<Plan>) {
        boot_from_disk(node, move |node| {
            let (books, outbox) = (Books::open(node, &plan)?, Outbox::new(node, plan.times.retry));
            let provider = Self {
                node: node.clone(),
                plan: plan.clone(),
                books,
                outbox,
                unheard: BTreeMap::new(),
                submitted: Backlog::new(),
            };
            (node.start(provider).accept::<Submit>().accept::<OutcomeHeard>())
                .accept::<Finished>()
                .accept::<LeaseExpired>()
                .accept::<Reassign>()
                .accept::<Lead>()
                .accept::<TallySeen>()
                .accept::<FaultNotice>()
                .accept::<Choice>();
            Ok(())
        });
    }

    /// Lends what can be lent and stores every change. Then calls `then`, and announces them.
    fn commit(&mut self, ctx: &mut Context<Self>, then: impl FnOnce(&Node) + 'static) {
        self.books.dispatch(self.node.now());
        let (changes, commit) = self.books.take_changes(&self.node);
        commit.then(ctx, move |provider, ctx| {
            then(&provider.node);
            changes.jobs.iter().for_each(|&job| provider.announce_outcome(job, ctx));
            changes.sets.iter().for_each(|&set| provider.announce_set(set, ctx));
            if changes.endings {
                let ended = Ended { jobs: provider.books.ended.clone() };
                provider.node.send(provider.plan.checkpointer, ended);
            }
        });
    }

    fn admit_submitted(&mut self, ctx: &mut Context<Self>) {
        let (client, jobs) = (self.plan.client, self.submitted.take());
        jobs.iter().for_each(|&job| self.books.admit(job));
        self.commit(ctx, move |node| {
            jobs.iter().for_each(|job| node.send(client, Accepted { job: job.id }));
        });
    }

    fn announce_outcome(&mut self, job: JobId, ctx: &mut Context<Self>) {
        let (client, topic) = (self.plan.client, Topic::Outcome);
        if let Some(outcome) = self.books.entries.get(&job).and_then(|entry| entry.outcome) {
            self.unheard.insert(job, outcome);
            self.outbox.post(ctx, topic(job), client, outcome);
            if let Some(&surplus) = self.unheard.keys().nth(REPEAT_BATCH) {
                self.outbox.settle(topic(surplus.max(job)));
            }
        } else if self.unheard.remove(&job).is_some() {
            self.outbox.settle(topic(job));
            let last = self.unheard.values().nth(REPEAT_BATCH - 1);
            if let Some(&promoted) = last.filter(|last| last.job > job) {
                self.outbox.post(ctx, topic(promoted.job), client, promoted);
            }
        }
    }

    fn announce_set(&self, set: SetId, ctx: &mut Context<Self>) {
        let Desk { master, loan, passes, fails, .. } = self.books.desks[set.0];
        match master.zip(loan) {
            Some((master, Loan { lease, .. })) => {
                // The checkpoints of a run whose result was rejected are not to be trusted.
                let entry = self.books.entries.get(&lease.job.id);
                let rejected = entry.and_then(|entry| entry.rejected).map_or(0, |(_, epoch)| epoch);
                let resume = self.plan.parameters.reactive && lease.epoch > rejected + 1;
                self.outbox.post(ctx, Topic::Lease(set), master, Assign { lease, resume });
            }
            None => self.outbox.settle(Topic::Lease(set)),
        }
        match master.and(loan).filter(|_| self.plan.parameters.reactive) {
            Some(loan) => self.await_result(set, loan, ctx),
            None => self.outbox.settle(Topic::Expiry(set)),
        }
        if self.plan.parameters.proactive && passes + fails > 0 {
            let tally = Tally { set, passes, fails };
            self.outbox.post(ctx, Topic::Tally(set), self.plan.replication, tally);
        }
    }

    /// The outbox ticks for the lease anyway, so the wait needs no timer of its own.
    fn await_result(&self, set: SetId, loan: Loan, ctx: &mut Context<Self>) {
        let (Lease { job, term, serial, .. }, topic) = (loan.lease, Topic::Expiry(set));
        if loan.is_overdue {
            return self.outbox.post(ctx, topic, self.plan.decider, Overdue { set, term });
        }
        // The wait doubles each time, so that a job ends even where every VM is slow.
        let earlier = self.books.entries.get(&job.id).map_or(0, |entry| entry.overdue_loans);
        let wait = self.time_allowed(job).saturating_mul(2u32.saturating_pow(earlier + 1));
        self.outbox.post_after(ctx, wait, topic, self.node.host(), LeaseExpired { set, serial });
    }

    /// A result that takes longer is late.
    fn time_allowed(&self, job: Job) -> Duration {
        let work = (job.work.millis() as f64 * self.plan.parameters.late_factor) as u64;
        Duration::from_millis(work) + self.plan.times.dead
    }

    /// Applies the acceptance test and the time check to a result.
    fn judge(
        &mut self,
        vm: Host,
        set: SetId,
        loan: Loan,
        value: u64,
    ) -> (Option<AcftEvent>, Option<Outcome>) {
        let (acft, Lease { job, epoch, .. }) = (&self.plan.parameters, loan.lease);
        let (complaint, outcome) = if job.accepts(value, acft.stream.acceptance_coverage) {
            let is_late = self.node.now() - loan.since > self.time_allowed(job);
            let outcome = Outcome { job: job.id, value: Some(value) };
            (is_late.then_some(AcftEvent::ResultLate { job: job.id, vm }), Some(outcome))
        } else {
            let rejections = self.books.change_entry(job.id, |entry| {
                (entry.rejections, entry.rejected) = (entry.rejections + 1, Some((set, epoch)));
                entry.rejections
            });
            let gives_up = rejections >= Some(acft.max_attempts);
            let outcome = gives_up.then_some(Outcome { job: job.id, value: None });
            (Some(AcftEvent::ResultRejected { job: job.id, vm }), outcome)
        };
        self.books.change_desk(set, |desk| match complaint {
            // Its fail has been counted.
            _ if loan.is_overdue => {}
            Some(_) => desk.fails += 1,
            None => desk.passes += 1,
        });
        match outcome {
            Some(outcome) => self.books.end(outcome),
            None => self.books.requeue(job.id),
        }
        (complaint, outcome)
    }

    /// Without fencing, a result is told apart only from a repeat of itself.
    fn is_first_report(&self, job: JobId, epoch: u64) -> bool {
        let (disk, key) = (self.node.disk(), format!("provider/reported/{job}/{epoch}"));
        matches!(disk.read_bytes(&key), Ok(None)) && disk.write(&key, &true).is_ok()
    }
}

impl Actor for Provider {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        for job in Vec::from_iter(self.books.entries.keys().copied()) {
            self.announce_outcome(job, ctx);
        }
        self.plan.set_ids().for_each(|set| self.announce_set(set, ctx));
    }
}

impl Handler<Submit> for Provider {
    type Result = ();

    fn handle(&mut self, Submit { job }: Submit, ctx: &mut Context<Self>) {
        self.submitted.push(ctx, job, Self::admit_submitted);
    }
}

impl Handler<OutcomeHeard> for Provider {
    type Result = ();

    fn handle(&mut self, OutcomeHeard { job }: OutcomeHeard, ctx: &mut Context<Self>) {
        self.books.forget(job);
        self.commit(ctx, |_| ());
    }
}

impl Handler<Finished> for Provider {
    type Result = ();

    fn handle(&mut self, Finished { job, epoch, value }: Finished, ctx: &mut Context<Self>) {
        let (vm, loan) = (self.node.sender(), self.books.loan_of(job));
        let is_unfenced = !self.plan.parameters.fencing && self.is_first_report(job, epoch);
        let (event, outcome) = match loan {
            Some((set, loan)) if is_unfenced || (loan.vm, loan.lease.epoch) == (vm, epoch) => {
                self.judge(vm, set, loan, value)
            }
            Some((_, loan)) if epoch < loan.lease.epoch => {
                (Some(AcftEvent::ResultRefused { job, vm, epoch }), None)
            }
            None if is_unfenced && self.books.ended.contains(job) => (
                Some(AcftEvent::SecondResult { job, vm }),
                Some(Outcome { job, value: Some(value) }),
            ),
            _ => (None, None),
        };
        self.commit(ctx, move |node| {
            event.into_iter().for_each(|event| node.emit(event));
            outcome.into_iter().for_each(|outcome| node.emit(Committed(outcome)));
            node.send(vm, FinishedSeen { job, epoch });
        });
    }
}

impl Handler<LeaseExpired> for Provider {
    type Result = ();

    fn handle(&mut self, LeaseExpired { set, serial }: LeaseExpired, ctx: &mut Context<Self>) {
        if let Some(Loan { lease, vm, .. }) = self.books.expire(set, serial) {
            let event = AcftEvent::ResultOverdue { job: lease.job.id, vm };
            self.commit(ctx, move |node| node.emit(event));
        }
    }
}

impl Handler<Reassign> for Provider {
    /// A future, so that the reply waits for the commit.
    type Result = ResponseActFuture<Self, Result<Option<Lease>, Superseded>>;

    fn handle(&mut self, Reassign { order }: Reassign, ctx: &mut Context<Self>) -> Self::Result {
        let Order { set, term, vm } = order;
        if self.books.desks.get(set.0).is_some_and(|desk| desk.term < term) {
            self.books.begin_term(set, term, Some(vm), self.node.now());
            self.commit(ctx, |_| ());
        }
        let desk = self.books.desks.get(set.0).filter(|desk| desk.term == term);
        Box::pin(fut::ready(desk.map(|desk| desk.loan.map(|loan| loan.lease)).ok_or(Superseded)))
    }
}

impl Handler<Lead> for Provider {
    type Result = ();

    fn handle(&mut self, Lead { set, term, master }: Lead, ctx: &mut Context<Self>) {
        let Some(&Desk { term: known, .. }) = self.books.desks.get(set.0) else { return };
        if term > known {
            self.books.begin_term(set, term, master, self.node.now());
        }
        if term >= known {
            self.books.change_desk(set, |desk| desk.master = master);
        }
        let decider = self.plan.decider;
        self.commit(ctx, move |node| node.send(decider, LeadSeen { set, term }));
    }
}

impl Handler<TallySeen> for Provider {
    type Result = ();

    fn handle(&mut self, TallySeen { set, results }: TallySeen, _: &mut Context<Self>) {
        if self.books.desks.get(set.0).is_some_and(|desk| desk.passes + desk.fails == results) {
            self.outbox.settle(Topic::Tally(set));
        }
    }
}

impl Handler<FaultNotice> for Provider {
    type Result = ();

    fn handle(&mut self, FaultNotice { set, term, cause }: FaultNotice, _: &mut Context<Self>) {
        self.node.send(self.plan.client, FaultReport { set, term, cause });
    }
}

impl Handler<Choice> for Provider {
    type Result = ();

    fn handle(&mut self, Choice { set, term, step }: Choice, _: &mut Context<Self>) {
        self.node.send(self.plan.decider, ChosenStep { set, term, step });
    }
}
