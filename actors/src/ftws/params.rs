//! The system's parameters and hosts.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_faults::{InputError, Seed, Span};
use shakedown_node::Node;

use super::{
    data::DataScheduler, executor::Executor, preprocessor::Preprocessor, scheduler::Scheduler,
    template::Template,
};
use crate::{
    parameter::within,
    shared::{JobStream, crew::Crew, dag::Dag},
};

/// Each job is a workflow, whose tasks are replicated by priority and resubmitted on a timer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ftws {
    /// How many VMs, named `vm-0` and so on. Each runs one task at a time.
    pub vms: usize,
    /// A WfFormat file that each job runs. Its critical path takes the place of `job_work`.
    pub file: Option<PathBuf>,
    /// Without a `file`, how many tasks share a job's work in a generated workflow.
    pub tasks: usize,
    /// Which tasks are replicated.
    pub policy: Policy,
    /// The priority from which a task is replicated. Unset, it is the mean of its workflow's.
    pub threshold: Option<Span>,
    /// How many copies of a replicated task run.
    pub replication_factor: usize,
    /// How often a task is resubmitted before its workflow is given up.
    pub resubmission_factor: u32,
    /// A copy times out after this many times the task's length, and two timeouts.
    pub time_factor: f64,
    /// How long a message goes unanswered before it is repeated. It must exceed a round trip.
    pub timeout: Span,
    /// The jobs.
    #[serde(flatten)]
    pub stream: JobStream,
}

/// Which tasks are replicated. Any task is resubmitted if all of its copies fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    /// Those whose priority reaches the threshold.
    Priority,
    /// All, as a baseline.
    ReplicateAll,
    /// None, as a baseline.
    ResubmitOnly,
}

impl Default for Ftws {
    fn default() -> Self {
        Self {
            vms: 6,
            file: None,
            tasks: 6,
            policy: Policy::Priority,
            threshold: None,
            replication_factor: 2,
            resubmission_factor: 3,
            time_factor: 1.5,
            timeout: Span::from_millis(200),
            stream: JobStream::default(),
        }
    }
}

/// The configuration that the hosts `manager`, `vm-0` and so on are started with.
#[derive(Debug)]
pub struct Deployment {
    pub(super) params: Ftws,
    pub(super) crew: Crew,
    pub(super) template: Template,
}

impl Deployment {
    /// Reads the `file`, or else draws a workflow from `seed`. A parameter that is out of range is
    /// refused by its name.
    pub fn new(params: &Ftws, seed: Seed) -> Result<Rc<Self>, InputError> {
        Self::reading(params, seed, Dag::read)
    }

    pub(super) fn reading(
        params: &Ftws,
        seed: Seed,
        read: impl FnOnce(&Path) -> Result<Dag, InputError>,
    ) -> Result<Rc<Self>, InputError> {
        within("tasks", params.tasks, 1..=1000)?;
        within("replication_factor", params.replication_factor, 1..=100)?;
        within("resubmission_factor", params.resubmission_factor, 0..=1000)?;
        let crew = Crew::new("manager", params.vms, params.timeout, params.time_factor)?;
        let mut params = params.clone();
        let template = match &params.file {
            Some(file) => Template::recorded(read(file).map_err(|error| error.under("file"))?),
            None => Template::generated(params.tasks, seed)?,
        };
        if params.file.is_some() {
            params.stream.job_work = template.work.into();
        }
        Ok(Rc::new(Self { params, crew, template }))
    }

    /// The jobs for the client to submit.
    pub fn stream(&self) -> &JobStream {
        &self.params.stream
    }

    /// Starts the actors of whichever host `node` is: the manager or a VM.
    pub fn boot(self: &Rc<Self>, node: &Node) {
        let this = self.clone();
        self.crew.boot(node, None, move |node, dispatcher| {
            let dispatcher = dispatcher.open();
            let next = node.start(Executor::new(node, this.clone(), dispatcher)).addr();
            let next = node.start(Scheduler { node: node.clone(), deployment: this.clone(), next });
            let next = node.start(DataScheduler::new(node, this.clone(), next.addr())).addr();
            let preprocessor = Preprocessor { node: node.clone(), deployment: this.clone(), next };
            Ok(node.start(preprocessor).addr().recipient())
        });
    }
}
