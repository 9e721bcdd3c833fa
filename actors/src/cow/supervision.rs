//! The paper's fault diagnostic algorithm, which the centre and its standby both run.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use serde::{Deserialize, Serialize};
use shakedown_faults::Span;
use shakedown_node::{Host, Node};

use super::{
    Cluster, CowEvent, Plan,
    workstation::{Ack, Poll, furthest},
};
use crate::shared::{Freshness, Job, Progress, ReplyFilter, Silence};

/// The current job, and how far each of its subtasks is known to have come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Work {
    attempt: u64,
    job: Option<Job>,
    progress: Vec<Progress>,
}

#[derive(Clone, Copy)]
struct Record {
    silence: Silence,
    faulty: bool,
    replies: ReplyFilter,
}

pub(super) struct Supervision {
    node: Node,
    cluster: Rc<Cluster>,
    work: Work,
    records: Vec<Record>,
    /// The workstation of each subtask.
    owners: Vec<usize>,
    /// The subtasks of each workstation.
    shares: Vec<BTreeSet<usize>>,
    indices: BTreeMap<Host, usize>,
    /// The workstation to poll next: the paper's WINDX.
    turn: usize,
}

impl Supervision {
    pub fn begin(node: &Node, cluster: Rc<Cluster>, work: Work) -> Self {
        let count = cluster.workstations.len();
        let silence = Silence::new(cluster.params.missed_polls.into());
        let record = Record { silence, faulty: false, replies: ReplyFilter::new(node) };
        let (records, owners) = (vec![record; count], (0..count).collect());
        let shares = (0..count).map(|subtask| BTreeSet::from([subtask])).collect();
        let (node, indices) =
            (node.clone(), cluster.workstations.iter().copied().zip(0..).collect());
        let supervision = Self { node, cluster, work, records, owners, shares, indices, turn: 0 };
        supervision.record_plan();
        supervision
    }

    pub fn work(&self) -> &Work {
        &self.work
    }

    pub fn job(&self) -> Option<Job> {
        self.work.job
    }

    /// Replaces the current job.
    pub fn split(&mut self, job: Option<Job>) {
        let count = self.owners.len();
        self.work.job = job.map(|job| {
            self.node.emit(CowEvent::Split { job: job.id });
            Job { work: Span::from_millis(job.work.millis().div_ceil(count as u64)), ..job }
        });
        self.work.progress = job.map_or(Vec::new(), |job| vec![job.start(); count]);
        self.announce();
    }

    /// The job's value, once every subtask is done. Each subtask gives its own share of it.
    pub fn result(&self) -> Option<u64> {
        let (job, count) = (self.work.job?, self.owners.len() as u64);
        let share = |(part, progress): (u64, &Progress)| {
            job.is_done(*progress).then(|| progress.value.saturating_add(part) / count)
        };
        (0..)
            .zip(&self.work.progress)
            .map(share)
            .try_fold(0u64, |sum, it| Some(sum.wrapping_add(it?)))
    }

    /// Judges the next workstation by its earlier polls, and polls it again.
    pub fn poll_next(&mut self) {
        let index = self.turn;
        self.turn = (index + 1) % self.records.len();
        if self.records[index].silence.beat() {
            self.mark(index, true);
        }
        self.poll(index);
    }

    /// Call it from the handler of the acknowledgement.
    pub fn acknowledged(&mut self, ack: Ack) {
        let workstation = self.node.sender();
        let Some(&index) = self.indices.get(&workstation) else { return };
        if ack.job == self.work.job.map(|job| job.id) {
            for (part, heard) in ack.subtasks {
                if let Some(known) = self.work.progress.get_mut(part) {
                    *known = furthest(*known, heard);
                }
            }
        }
        let freshness = self.records[index].replies.classify_reply(ack.echo);
        if freshness == Freshness::Restarted {
            self.node.emit(CowEvent::Restarted { workstation });
        }
        // Attempts are not kept on disk: a supervisor that has restarted learns them here.
        if ack.attempt > self.work.attempt {
            self.work.attempt = ack.attempt;
            self.announce();
        }
        if matches!(freshness, Freshness::Fresh | Freshness::Restarted) {
            self.records[index].silence.end();
            self.mark(index, false);
        }
    }

    fn mark(&mut self, index: usize, faulty: bool) {
        if std::mem::replace(&mut self.records[index].faulty, faulty) == faulty {
            return;
        }
        self.node.emit(CowEvent::Marked { workstation: self.cluster.workstations[index], faulty });
        if self.cluster.params.takeover && self.reassign() {
            self.record_plan();
            self.announce();
        }
    }

    /// Gives each subtask a surviving workstation, if there is any, and says whether one moved.
    fn reassign(&mut self) -> bool {
        let mut moved = false;
        for subtask in 0..self.owners.len() {
            let survives = |index: &usize| !self.records[*index].faulty;
            let settled = [subtask, self.owners[subtask]].into_iter().find(survives);
            let owner = settled.or_else(|| {
                (0..self.shares.len())
                    .filter(survives)
                    .min_by_key(|&index| self.shares[index].len())
            });
            let Some(owner) = owner.filter(|&owner| owner != self.owners[subtask]) else {
                continue;
            };
            self.shares[self.owners[subtask]].remove(&subtask);
            self.shares[owner].insert(subtask);
            (self.owners[subtask], moved) = (owner, true);
            let progress = self.work.job.zip(self.work.progress.get(subtask));
            let percent = progress.map(|(job, &progress)| job.percent(progress));
            let (to, home) = (self.cluster.workstations[owner], owner == subtask);
            self.node.emit(CowEvent::Moved { subtask, to, home, percent });
        }
        moved
    }

    fn record_plan(&self) {
        let hosts = self.owners.iter().map(|&owner| self.cluster.workstations[owner]);
        self.node.record(Plan(Some(hosts.collect())));
    }

    /// Starts a new attempt, and tells everyone without waiting for their turn.
    fn announce(&mut self) {
        self.work.attempt = self.work.attempt.saturating_add(1);
        (0..self.records.len()).for_each(|index| self.poll(index));
    }

    fn poll(&mut self, index: usize) {
        let probe = self.records[index].replies.next_probe();
        let with_progress = |&part: &usize| Some((part, *self.work.progress.get(part)?));
        let subtasks = self.shares[index].iter().filter_map(with_progress).collect();
        let poll = Poll { probe, attempt: self.work.attempt, job: self.work.job, subtasks };
        self.node.send(self.cluster.workstations[index], poll);
    }
}
