//! The provider's jobs and leases. Nothing here sends or waits.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Node, Time};

use crate::{
    acft::{
        deployment::{FIRST_TERM, Plan},
        messages::{Lease, SetId},
    },
    shared::{Commit, Job, JobId, JobSet, Outcome, read_all},
};

const NAME: &str = "provider";
const JOBS: &str = "provider/jobs/";
const ENDED: &str = "provider/ended";

pub fn job_key(job: JobId) -> String {
    format!("{JOBS}{job}")
}

/// A job, from its acceptance until the client has heard its outcome.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub job: Job,
    pub epoch: u64,
    pub rejections: u32,
    /// The set whose result was last rejected, and the epoch of that result.
    pub rejected: Option<(SetId, u64)>,
    /// How many of its loans have been overdue.
    pub overdue_loans: u32,
    pub outcome: Option<Outcome>,
}

/// What the provider knows of a set.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Desk {
    pub term: u64,
    /// There is none while the set recovers or is out of service.
    pub master: Option<Host>,
    pub loan: Option<Loan>,
    serial: u64,
    pub passes: u64,
    pub fails: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Loan {
    pub lease: Lease,
    pub vm: Host,
    pub since: Time,
    pub is_overdue: bool,
}

/// What has changed since the last commit.
#[derive(Default)]
pub struct Changes {
    pub jobs: BTreeSet<JobId>,
    pub sets: BTreeSet<SetId>,
    pub endings: bool,
}

pub struct Books {
    pub entries: BTreeMap<JobId, Entry>,
    pub desks: Vec<Desk>,
    pub ended: JobSet,
    waiting: BTreeSet<JobId>,
    placed: BTreeMap<JobId, SetId>,
    idle: BTreeSet<SetId>,
    /// Sets take jobs in turn, from this one on.
    next_set: SetId,
    changes: Changes,
}

impl Books {
    pub fn open(node: &Node, plan: &Plan) -> io::Result<Self> {
        let desks = plan.recall(node, NAME, |set| {
            let master = plan.serves_first(set).then_some(plan.sets[set.0][0]);
            Desk { term: FIRST_TERM, master, loan: None, serial: 0, passes: 0, fails: 0 }
        })?;
        let entries: Vec<Entry> = read_all(node, JOBS)?;
        let loans = desks.iter().zip(plan.set_ids());
        let placed: BTreeMap<JobId, SetId> =
            loans.filter_map(|(desk, set)| Some((desk.loan?.lease.job.id, set))).collect();
        let open = entries.iter().filter(|entry| entry.outcome.is_none()).map(|entry| entry.job.id);
        let mut books = Self {
            waiting: open.filter(|job| !placed.contains_key(job)).collect(),
            placed,
            entries: entries.into_iter().map(|entry| (entry.job.id, entry)).collect(),
            desks,
            ended: node.disk().read(ENDED)?.unwrap_or_default(),
            idle: BTreeSet::new(),
            next_set: SetId(0),
            changes: Changes::default(),
        };
        plan.set_ids().for_each(|set| books.note_idleness(set));
        Ok(books)
    }

    pub fn admit(&mut self, job: Job) {
        if !self.ended.contains(job.id) && !self.entries.contains_key(&job.id) {
            let entry = Entry {
                job,
                epoch: 0,
                rejections: 0,
                rejected: None,
                overdue_loans: 0,
                outcome: None,
            };
            self.entries.insert(job.id, entry);
            self.waiting.insert(job.id);
            self.changes.jobs.insert(job.id);
        }
    }

    /// The set that has `job`, and its loan.
    pub fn loan_of(&self, job: JobId) -> Option<(SetId, Loan)> {
        let set = *self.placed.get(&job)?;
        Some((set, self.desks[set.0].loan?))
    }

    pub fn change_desk(&mut self, set: SetId, change: impl FnOnce(&mut Desk)) {
        change(&mut self.desks[set.0]);
        self.note_idleness(set);
        self.changes.sets.insert(set);
    }

    pub fn change_entry<R>(
        &mut self,
        job: JobId,
        change: impl FnOnce(&mut Entry) -> R,
    ) -> Option<R> {
        self.changes.jobs.insert(job);
        self.entries.get_mut(&job).map(change)
    }

    /// Starts a later term, in which `vm` takes over the set's job. Without a VM the job is queued.
    pub fn begin_term(&mut self, set: SetId, term: u64, vm: Option<Host>, now: Time) {
        let job = self.desks[set.0].loan.map(|loan| loan.lease.job.id);
        self.change_desk(set, |desk| (desk.term, desk.master) = (term, None));
        match (job, vm) {
            (Some(job), Some(vm)) => self.lend(job, set, vm, now),
            (Some(job), None) => self.requeue(job),
            (None, _) => {}
        }
    }

    /// Counts the loan with this serial as overdue and a fail, unless it is over or counted.
    pub fn expire(&mut self, set: SetId, serial: u64) -> Option<Loan> {
        let desk = self.desks.get(set.0).filter(|desk| desk.master.is_some())?;
        let loan = desk.loan.filter(|loan| loan.lease.serial == serial && !loan.is_overdue)?;
        self.change_desk(set, |desk| {
            desk.loan = Some(Loan { is_overdue: true, ..loan });
            desk.fails += 1;
        });
        self.change_entry(loan.lease.job.id, |entry| entry.overdue_loans += 1);
        Some(loan)
    }

    pub fn requeue(&mut self, job: JobId) {
        if let Some(set) = self.placed.remove(&job) {
            self.change_desk(set, |desk| desk.loan = None);
            self.waiting.insert(job);
        }
    }

    pub fn end(&mut self, outcome: Outcome) {
        self.requeue(outcome.job);
        self.waiting.remove(&outcome.job);
        self.change_entry(outcome.job, |entry| entry.outcome = Some(outcome));
        self.changes.endings |= self.ended.insert(outcome.job);
    }

    pub fn forget(&mut self, job: JobId) {
        if self.ended.contains(job) && self.entries.remove(&job).is_some() {
            self.changes.jobs.insert(job);
        }
    }

    /// Lends the oldest jobs to the idle sets.
    pub fn dispatch(&mut self, now: Time) {
        while let Some((job, set, master)) = self.next_match() {
            self.next_set = SetId(set.0 + 1);
            self.lend(job, set, master, now);
        }
    }

    /// What has changed, and the commit that stores it.
    pub fn take_changes(&mut self, node: &Node) -> (Changes, Commit) {
        let (changes, mut commit) = (std::mem::take(&mut self.changes), Commit::on(node));
        for &job in &changes.jobs {
            commit = match self.entries.get(&job) {
                Some(entry) => commit.put(job_key(job), entry),
                None => commit.remove(job_key(job)),
            };
        }
        for set in &changes.sets {
            commit = commit.put(set.key(NAME), &self.desks[set.0]);
        }
        if changes.endings {
            commit = commit.put(ENDED, &self.ended);
        }
        (changes, commit)
    }

    fn next_match(&self) -> Option<(JobId, SetId, Host)> {
        self.idle.first()?;
        self.waiting.iter().find_map(|&job| {
            // After a rejected result the job waits for a second opinion, if any set can give one.
            let suspect = self.entries.get(&job)?.rejected.map(|(set, _)| set).filter(|suspect| {
                let mut desks = self.desks.iter().enumerate();
                desks.any(|(set, desk)| set != suspect.0 && desk.master.is_some())
            });
            let mut in_turn =
                self.idle.range(self.next_set..).chain(self.idle.range(..self.next_set));
            let set = *in_turn.find(|set| Some(**set) != suspect)?;
            Some((job, set, self.desks[set.0].master?))
        })
    }

    fn lend(&mut self, id: JobId, set: SetId, vm: Host, since: Time) {
        self.waiting.remove(&id);
        let next_epoch = |entry: &mut Entry| {
            entry.epoch += 1;
            (entry.job, entry.epoch)
        };
        let Some((job, epoch)) = self.change_entry(id, next_epoch) else { return };
        self.placed.insert(id, set);
        self.change_desk(set, |desk| {
            desk.serial += 1;
            let lease = Lease { job, epoch, term: desk.term, serial: desk.serial };
            desk.loan = Some(Loan { lease, vm, since, is_overdue: false });
        });
    }

    fn note_idleness(&mut self, set: SetId) {
        match self.desks[set.0] {
            Desk { master: Some(_), loan: None, .. } => self.idle.insert(set),
            _ => self.idle.remove(&set),
        };
    }
}
