//! The buffer manager, which keeps inputs and checkpoints off the VMs.
//!
//! A buffered input streams from the user through the buffer to the VM, so its transfer goes on
//! when the VM fails.

use std::{collections::BTreeMap, rc::Rc};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{Node, Time};

use super::{BufferUse, Class, Cluster, SlaEvent, params::time_for, scheduler::Ticket, vm::Input};
use crate::shared::{Checkpoint, CheckpointStore, Commit, JobId, boot_from_disk, read_all};

const PREFIX: &str = "input/";

/// A VM asks for a job's input and state.
#[derive(Clone, Copy, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Fetch {
    pub version: u64,
    pub job: JobId,
    pub ticket: Ticket,
}

#[derive(Clone, Copy, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Save(pub Checkpoint);

/// The jobs that the buffer holds. It repeats this while there are any, since a [`Release`] may
/// be lost.
#[derive(Clone, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Holding {
    pub jobs: Vec<JobId>,
}

/// These jobs have ended.
#[derive(Clone, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Release {
    pub jobs: Vec<JobId>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Entry {
    job: JobId,
    class: Class,
    fresh_at: u32,
    /// The size of the input, if it is held.
    bytes: Option<u64>,
    /// When the transfer from the user ends, until it has.
    due: Option<Time>,
}

pub(super) struct BufferManager {
    node: Node,
    cluster: Rc<Cluster>,
    entries: BTreeMap<JobId, Entry>,
    /// The bytes that the entries hold, by class.
    used: [u64; 3],
    checkpoints: CheckpointStore,
    asking: bool,
}

impl BufferManager {
    pub fn boot(node: &Node, cluster: Rc<Cluster>) {
        boot_from_disk(node, move |node| {
            let entries = read_all::<Entry>(node, PREFIX)?.into_iter().map(|entry| {
                // A transfer that a crash has cut short leaves nothing of use.
                let bytes = entry.bytes.filter(|_| entry.due.is_none());
                Entry { bytes, due: None, ..entry }
            });
            let mut buffer = Self {
                node: node.clone(),
                cluster: cluster.clone(),
                entries: BTreeMap::new(),
                used: [0; 3],
                checkpoints: CheckpointStore::open(node, true)?,
                asking: false,
            };
            for entry in entries {
                // A size that exceeds the capacity has been damaged on the disk.
                let bytes = entry.bytes.filter(|&bytes| bytes <= buffer.get_free_bytes());
                buffer.insert(Entry { bytes, ..entry });
            }
            node.start(buffer).accept::<Fetch>().accept::<Save>().accept::<Release>();
            Ok(())
        });
    }

    fn get_free_bytes(&self) -> u64 {
        self.cluster.params.buffer_capacity.0 - self.used.iter().sum::<u64>()
    }

    fn insert(&mut self, entry: Entry) {
        self.remove(entry.job);
        self.used[entry.class as usize] += entry.bytes.unwrap_or(0);
        self.entries.insert(entry.job, entry);
    }

    /// Says whether there was an entry.
    fn remove(&mut self, job: JobId) -> bool {
        let Some(entry) = self.entries.remove(&job) else { return false };
        self.used[entry.class as usize] -= entry.bytes.unwrap_or(0);
        true
    }

    fn changed(&mut self, ctx: &mut Context<Self>) {
        self.node.record(BufferUse(self.used));
        self.ask_later(ctx);
    }

    fn ask_later(&mut self, ctx: &mut Context<Self>) {
        if self.entries.is_empty() || std::mem::replace(&mut self.asking, true) {
            return;
        }
        self.node.after(ctx, self.cluster.params.dead_time(), |buffer, ctx| {
            let jobs = buffer.entries.keys().copied().collect();
            buffer.node.send(buffer.cluster.manager, Holding { jobs });
            buffer.asking = false;
            buffer.ask_later(ctx);
        });
    }

    /// Starts to take in a job's input, if there is room for it.
    fn take_in(&mut self, entry: &mut Entry, ticket: Ticket, ctx: &mut Context<Self>) {
        if ticket.profile.input.0 > self.get_free_bytes() {
            return self.node.emit(SlaEvent::BufferFull { job: entry.job });
        }
        entry.bytes = Some(ticket.profile.input.0);
        entry.due = Some(self.node.now() + ticket.profile.transfer.duration());
        let started = *entry;
        self.node.after(ctx, ticket.profile.transfer, move |buffer, ctx| {
            let held = buffer.entries.get_mut(&started.job).filter(|held| **held == started);
            if let Some(entry) = held {
                entry.due = None;
                Commit::on(&buffer.node).put(key(entry.job), entry).then(ctx, |_, _| {});
            }
        });
    }
}

impl Actor for BufferManager {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.changed(ctx);
    }
}

impl Handler<Fetch> for BufferManager {
    type Result = ();

    fn handle(&mut self, Fetch { version, job, ticket }: Fetch, ctx: &mut Context<Self>) {
        let Ticket { profile, fresh_at, .. } = ticket;
        let kept = self.entries.get(&job).copied().filter(|entry| entry.fresh_at >= fresh_at);
        let epoch = ticket.failures.into();
        let fenced = match kept {
            Some(_) => self.checkpoints.fence(job, epoch),
            None => self.checkpoints.discard(job, epoch),
        };
        let Ok(commit) = fenced else { return };
        let blank = Entry { job, class: profile.class, fresh_at, bytes: None, due: None };
        let mut entry = kept.unwrap_or(blank);
        self.insert(entry);
        let from_buffer = entry.bytes.is_some();
        let wait = if from_buffer {
            let rest = entry.due.map(|due| due - self.node.now()).unwrap_or_default();
            let local = time_for(profile.input, self.cluster.params.buffer_bandwidth);
            local.max(profile.transfer.min(rest.into()))
        } else {
            profile.transfer
        };
        if ticket.protection.buffered && !from_buffer {
            self.take_in(&mut entry, ticket, ctx);
            self.insert(entry);
        }
        let vm = self.node.sender();
        let input = Input { version, wait, from_buffer, progress: self.checkpoints.latest(job) };
        commit.put(key(job), &entry).then(ctx, move |buffer, ctx| {
            buffer.node.send(vm, input);
            buffer.changed(ctx);
        });
    }
}

impl Handler<Save> for BufferManager {
    type Result = ();

    fn handle(&mut self, Save(checkpoint): Save, ctx: &mut Context<Self>) {
        if self.entries.contains_key(&checkpoint.job)
            && let Ok(commit) = self.checkpoints.save(checkpoint)
        {
            commit.then(ctx, |_, _| {});
        }
    }
}

impl Handler<Release> for BufferManager {
    type Result = ();

    fn handle(&mut self, Release { mut jobs }: Release, ctx: &mut Context<Self>) {
        jobs.retain(|&job| self.remove(job));
        if !jobs.is_empty() {
            let commit = self.checkpoints.forget(|job| jobs.contains(&job));
            jobs.iter()
                .fold(commit, |commit, &job| commit.remove(key(job)))
                .then(ctx, Self::changed);
        }
    }
}

fn key(job: JobId) -> String {
    format!("{PREFIX}{job}")
}
