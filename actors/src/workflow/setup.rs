//! What every host is deployed with, and how each starts.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_faults::Span;
use shakedown_node::{Host, Node};

use super::{
    Application, ErrorHandler, Version, checkpointer::Checkpointer, detector::ErrorDetector,
    diagnosis, logger::MessageLogger, monitor::Monitor, operator::Operator, recovery::Recovery,
    resumer::Resumer, worker::Worker,
};
use crate::shared::{
    boot_from_disk,
    dag::{Dag, Task, TaskId},
};

pub const ENGINE: &str = "engine";
pub const STORE: &str = "store";
pub const USER: &str = "user";

/// When checkpoints are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Checkpoints {
    /// Never.
    None,
    /// After each task, of its inputs and its output.
    All,
    /// Once a period, of all data that is still to be read.
    Periodic,
    /// After each task that the user has marked. The paper calls these asymmetric.
    Marked,
    /// Never, and any error or loss restarts the whole workflow. This is the baseline.
    ColdRestart,
}

/// Where a checkpoint is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// On the disk of the worker that made the data: no transfer, but out of reach in an outage.
    Local,
    /// With the checkpointer.
    Store,
}

/// A workflow and its policies, from which each host starts. It never changes.
pub struct Setup {
    /// The workflow.
    pub dag: Dag,
    /// The code of its tasks.
    pub application: Application,
    /// The workers.
    pub workers: Vec<Host>,
    /// When checkpoints are taken.
    pub checkpoints: Checkpoints,
    /// The time between periodic checkpoints.
    pub checkpoint_period: Span,
    /// The tasks that the user has marked.
    pub marked: Vec<TaskId>,
    /// Where checkpoints are kept.
    pub levels: Vec<Level>,
    /// Whether a checkpoint leaves out data that an earlier one holds.
    pub incremental: bool,
    /// How many copies of a version each level keeps.
    pub generations: usize,
    /// Whether outputs are validated before their release.
    pub validate: bool,
    /// The user's handlers, each with the time at which it is installed, earliest first.
    pub handlers: Vec<(Span, ErrorHandler)>,
    /// How many errors one task may cause before the workflow is aborted.
    pub max_errors: u32,
    /// What it takes to audit one generation of an error's ancestors.
    pub audit_time: Span,
    /// What it takes the user to repair a suspended task.
    pub repair_time: Span,
    /// The time between polls of a busy host.
    pub heartbeat: Span,
    /// The silence after which a host is given up.
    pub dead_time: Span,
    /// What the slowest link carries, which tells a slow transfer from a cut link.
    pub bandwidth: Option<shakedown_faults::Bandwidth>,
}

impl Setup {
    /// Starts the actors of the host `engine` from its disk.
    pub fn boot_engine(self: &Rc<Self>, node: &Node) {
        let setup = self.clone();
        boot_from_disk(node, move |node| {
            let (recovery, logger) =
                (Recovery::open(node, &setup)?, MessageLogger::open(node, &setup)?);
            let (log, restarted) = (logger.history().clone(), logger.has_written());
            let history = log.borrow().clone();
            recovery.boot();
            logger.boot();
            diagnosis::boot(node, &setup, &log);
            ErrorDetector::boot(node, &setup, restarted);
            Monitor::boot(node, &setup, &history);
            Resumer::boot(node, &setup, history, restarted);
            Ok(())
        });
    }

    /// Starts the checkpointer, on the host `store`.
    pub fn boot_store(self: &Rc<Self>, node: &Node) {
        Checkpointer::boot(node, self);
    }

    /// Starts one of the workers.
    pub fn boot_worker(self: &Rc<Self>, node: &Node) {
        Worker::boot(node, self);
    }

    /// Starts the person who installs handlers and repairs tasks, on the host `user`.
    pub fn boot_user(self: &Rc<Self>, node: &Node) {
        Operator::boot(node, self);
    }

    pub(super) fn task(&self, id: TaskId) -> &Task {
        &self.dag.tasks()[id]
    }

    /// A message that was tampered with may name any task.
    pub(super) fn has(&self, version: &super::Version) -> bool {
        version.task < self.dag.tasks().len()
    }

    /// How many handlers are deployed with the engine.
    pub(super) fn handlers_at_start(&self) -> usize {
        self.handlers.partition_point(|(from, _)| *from == Span::ZERO)
    }

    /// The hosts that may hold data: the workers, and then the store.
    pub(super) fn holders(&self) -> impl Iterator<Item = Host> {
        self.workers.iter().copied().chain([Host::new(STORE)])
    }

    /// As in `mesh#2`.
    pub(super) fn name(&self, version: Version) -> String {
        format!("{}#{}", self.task(version.task).name, version.attempt)
    }

    pub(super) fn names(&self, versions: &[Version]) -> String {
        const SHOWN: usize = 10;
        let names: Vec<_> = versions.iter().take(SHOWN).map(|&one| self.name(one)).collect();
        match versions.len().saturating_sub(SHOWN) {
            _ if names.is_empty() => "nothing".to_owned(),
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }
}
