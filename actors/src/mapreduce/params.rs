//! The system's parameters and hosts.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_faults::{InputError, Span};
use shakedown_node::Node;

use super::{Task, master::Master, worker::Worker};
use crate::{
    parameter::{positive, within},
    shared::{Cluster, Job, JobStream, Staffing},
};

/// A master has workers count words in map and reduce tasks, and redoes what a dead one held.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MapReduce {
    /// The workers.
    #[serde(flatten)]
    pub staffing: Staffing,
    /// How many reduce tasks a job has. It has one map task for each of its `job_steps`.
    pub reduces: u32,
    /// The share of a job's work that its reduce tasks do.
    pub reduce_share: f64,
    /// How many words each map task reads.
    pub split_words: u32,
    /// Whether a late task is also given to an idle worker.
    pub backup_tasks: bool,
    /// A task is late once it has taken this many times its length on a healthy VM.
    pub late_factor: f64,
    /// The time between the master's checkpoints of finished tasks.
    pub checkpoint_interval: Span,
    /// The jobs.
    #[serde(flatten)]
    pub stream: JobStream,
}

impl Default for MapReduce {
    fn default() -> Self {
        Self {
            staffing: Staffing::default(),
            reduces: 2,
            reduce_share: 0.2,
            split_words: 16,
            backup_tasks: true,
            late_factor: 1.5,
            checkpoint_interval: Span::from_secs(1),
            stream: JobStream::default(),
        }
    }
}

impl MapReduce {
    /// Refuses a parameter that is out of range, by its name.
    pub fn validate(&self) -> Result<(), InputError> {
        self.staffing.validate()?;
        self.stream.validate()?;
        within("reduces", self.reduces, 1..=100)?;
        within("reduce_share", self.reduce_share, 0.0..=1.0)?;
        within("split_words", self.split_words, 1..=10_000)?;
        within("late_factor", self.late_factor, 1.0..=1000.0)?;
        positive("checkpoint_interval", self.checkpoint_interval)
    }

    /// How long a task computes on a healthy VM, in milliseconds. They add up to the job's work.
    pub(super) fn task_millis(&self, job: &Job, task: Task) -> u64 {
        let reducing = (job.work.millis() as f64 * self.reduce_share) as u64;
        let (millis, tasks, index) = match task {
            Task::Map(split) => (job.work.millis() - reducing, job.steps, split),
            Task::Reduce(partition) => (reducing, self.reduces, partition),
        };
        (millis + u64::from(index)) / u64::from(tasks.max(1))
    }
}

impl Cluster<MapReduce> {
    /// Starts the actor of whichever host `node` is: the master or a worker.
    pub fn boot(self: &Rc<Self>, node: &Node) {
        if node.host() == self.front {
            Master::boot(node, self.clone());
        } else {
            Worker::boot(node, self.clone());
        }
    }
}
