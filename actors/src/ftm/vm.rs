//! A VM, which plays its part in any technique. It keeps nothing on its disk.

use std::rc::Rc;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Node};

use super::Cluster;
use crate::shared::{Executor, Job, Progress, Worker, handlers, messages};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Duty {
    Compute,
    /// Compute, and save checkpoints.
    Save,
    /// Compute, and send each step's state to this backup.
    Mirror(Host),
    /// Keep the primary's state.
    StandBy,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Task {
    /// A VM whose duty changes within a run keeps its state.
    pub run: u64,
    pub job: Job,
    pub from: Progress,
    pub duty: Duty,
}

messages! {
    /// What the VM should be doing. It replaces any assignment with a lower version.
    #[derive(Copy)]
    pub(super) struct Assign {
        pub version: u64,
        pub task: Option<Task>,
    }

    #[derive(Copy)]
    pub(super) struct Heartbeat {
        pub probe: u64,
    }

    /// The answer to an assignment or a heartbeat, while there is no result.
    #[derive(Copy)]
    pub(super) struct Status {
        pub version: u64,
        pub step: u32,
        /// Of the last heartbeat that the VM received.
        pub probe: u64,
    }

    /// The result. It is sent unasked, and then in place of each [`Status`].
    #[derive(Copy)]
    pub(super) struct Done {
        pub version: u64,
        pub value: u64,
    }

    /// A checkpoint.
    #[derive(Copy)]
    pub(super) struct Save {
        pub version: u64,
        pub progress: Progress,
    }

    /// A primary's state, for its backup.
    #[derive(Copy)]
    pub(super) struct Update {
        run: u64,
        progress: Progress,
    }
}

pub(super) struct Vm {
    node: Node,
    cluster: Rc<Cluster>,
    executor: Executor,
    version: u64,
    last_probe: u64,
    /// Its `from` follows the job.
    task: Option<Task>,
}

impl Vm {
    pub fn boot(node: &Node, cluster: Rc<Cluster>) {
        let executor = Executor::new(node);
        let vm = node.start(Self {
            node: node.clone(),
            cluster,
            executor,
            version: 0,
            last_probe: 0,
            task: None,
        });
        vm.accept::<Assign>().accept::<Heartbeat>().accept::<Update>();
    }

    fn take_up(&mut self, task: Option<Task>, ctx: &mut Context<Self>) {
        self.task = match self.task.zip(task).filter(|(old, new)| old.run == new.run) {
            Some((old, new)) => Some(Task { from: old.from, ..new }),
            None => {
                self.executor.stop(ctx);
                task
            }
        };
        let Some(Task { run, job, from, duty }) = self.task else { return };
        if let Duty::Mirror(backup) = duty {
            self.node.send(backup, Update { run, progress: from });
        }
        if duty != Duty::StandBy && self.executor.current().is_none() {
            self.executor.start(ctx, job, from);
        }
    }

    fn report(&self) {
        let (manager, version) = (self.cluster.front, self.version);
        match self.task {
            Some(Task { job, from, duty, .. }) if duty != Duty::StandBy && job.is_done(from) => {
                self.node.send(manager, Done { version, value: from.value });
            }
            task => {
                let step = task.map_or(0, |task| task.from.step);
                self.node.send(manager, Status { version, step, probe: self.last_probe });
            }
        }
    }
}

impl Actor for Vm {
    type Context = Context<Self>;
}

impl Worker for Vm {
    fn executor(&mut self) -> &mut Executor {
        &mut self.executor
    }

    fn stepped(&mut self, job: Job, progress: Progress, _: &mut Context<Self>) {
        let Some(task) = &mut self.task else { return };
        task.from = progress;
        if let Duty::Mirror(backup) = task.duty {
            self.node.send(backup, Update { run: task.run, progress });
        }
        if job.is_done(progress) {
            self.report();
        } else if task.duty == Duty::Save
            && progress.step.is_multiple_of(self.cluster.params.checkpoint_steps)
        {
            self.node.send(self.cluster.front, Save { version: self.version, progress });
        }
    }
}

impl Handler<Assign> for Vm {
    type Result = ();

    fn handle(&mut self, Assign { version, task }: Assign, ctx: &mut Context<Self>) {
        if version > self.version {
            self.version = version;
            self.take_up(task, ctx);
        }
        self.report();
    }
}

impl Handler<Update> for Vm {
    type Result = ();

    fn handle(&mut self, Update { run, progress }: Update, _: &mut Context<Self>) {
        if let Some(task) = &mut self.task
            && (task.run, task.duty) == (run, Duty::StandBy)
            && progress.step > task.from.step
        {
            task.from = progress;
        }
    }
}

handlers!(Vm {
    |vm, Heartbeat { probe }: Heartbeat, _| {
        vm.last_probe = probe;
        vm.report();
    };
});
