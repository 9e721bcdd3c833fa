//! A VM, which gets a job's input and computes it. It keeps nothing on its disk.

use std::rc::Rc;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_faults::Span;
use shakedown_node::Node;

use super::{
    Cluster, SlaEvent,
    buffer::{Fetch, Save},
    params::scaled,
    scheduler::Ticket,
};
use crate::shared::{Checkpoint, Echo, Executor, Job, Progress, Worker};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Order {
    pub job: Job,
    pub ticket: Ticket,
}

/// What the VM should be doing. It replaces any assignment with a lower version.
#[derive(Clone, Copy, Debug, Default, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Assign {
    pub version: u64,
    pub order: Option<Order>,
}

#[derive(Clone, Copy, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Heartbeat {
    pub probe: u64,
}

/// What the VM is doing. It answers a heartbeat, and is sent unasked at each change.
#[derive(Clone, Copy, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Status {
    pub echo: Echo,
    pub version: u64,
    /// The result of the assignment, once there is one.
    pub value: Option<u64>,
}

/// The buffer's answer to a [`Fetch`].
#[derive(Clone, Copy, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Input {
    pub version: u64,
    /// How long until all of it is on the VM.
    pub wait: Span,
    /// Whether the user was spared a second transfer.
    pub from_buffer: bool,
    pub progress: Option<Progress>,
}

#[derive(Clone, Copy, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Rejuvenate;

pub(super) struct Vm {
    node: Node,
    cluster: Rc<Cluster>,
    executor: Executor,
    status: Status,
    order: Option<Order>,
    awaits_buffer: bool,
    /// What the job in hand waits for, when it is not computing.
    timer: SpawnHandle,
    unsaved_millis: u64,
    /// The jobs taken up since the last start, the one in hand included.
    jobs: u64,
}

impl Vm {
    pub fn boot(node: &Node, cluster: Rc<Cluster>) {
        let vm = Self {
            node: node.clone(),
            cluster,
            executor: Executor::new(node),
            status: Status { echo: Echo::new(node), version: 0, value: None },
            order: None,
            awaits_buffer: false,
            timer: SpawnHandle::default(),
            unsaved_millis: 0,
            jobs: 0,
        };
        let vm = node.start(vm).accept::<Assign>().accept::<Heartbeat>();
        vm.accept::<Input>().accept::<Rejuvenate>();
    }

    fn report(&self) {
        self.node.send(self.cluster.manager, self.status);
    }

    fn take_up(&mut self, Order { job, ticket }: Order, ctx: &mut Context<Self>) {
        let (version, wait) = (self.status.version, ticket.profile.transfer);
        let direct = Input { version, wait, from_buffer: false, progress: None };
        self.jobs += 1;
        self.report();
        if !(ticket.protection.buffered || ticket.protection.checkpointed) {
            return self.load(direct, ctx);
        }
        self.awaits_buffer = true;
        self.node.send(self.cluster.buffer, Fetch { version, job: job.id, ticket });
        let patience = self.cluster.params.heartbeat();
        self.timer = self.node.after(ctx, patience, move |vm, ctx| vm.load(direct, ctx));
    }

    fn load(&mut self, input: Input, ctx: &mut Context<Self>) {
        let Some(Order { job, .. }) = self.order else { return };
        self.awaits_buffer = false;
        self.timer = self.node.after(ctx, input.wait, move |vm, ctx| {
            let from = input.progress.unwrap_or(job.start());
            let (percent, from_buffer) = (job.percent(from), input.from_buffer);
            vm.node.emit(SlaEvent::Computing { job: job.id, percent, from_buffer });
            vm.executor.start(ctx, job, from);
        });
    }

    fn carry_on(&mut self, job: Job, progress: Progress, save: bool, ctx: &mut Context<Self>) {
        if job.is_done(progress) {
            self.status.value = Some(progress.value);
            return self.report();
        }
        if let Some(order) = self.order.filter(|_| save) {
            let epoch = order.ticket.failures.into();
            self.node.send(self.cluster.buffer, Save(Checkpoint { job: job.id, epoch, progress }));
        }
        if self.executor.current().is_none() {
            self.executor.start(ctx, job, progress);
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

    fn stepped(&mut self, job: Job, progress: Progress, ctx: &mut Context<Self>) {
        let params = &self.cluster.params;
        let step = job.step_time(Progress { step: progress.step.saturating_sub(1), ..progress });
        self.unsaved_millis += step.millis();
        let save = self.order.is_some_and(|order| order.ticket.protection.checkpointed)
            && self.unsaved_millis >= params.checkpoint_interval.millis()
            && !job.is_done(progress);
        let mut pause = scaled(step, params.aging * self.jobs.saturating_sub(1) as f64).duration();
        if save {
            self.unsaved_millis = 0;
            pause += params.checkpoint_time.duration();
        }
        if pause.is_zero() {
            return self.carry_on(job, progress, save, ctx);
        }
        self.executor.stop(ctx);
        self.timer = self.node.after_computing(ctx, pause, move |vm, ctx| {
            vm.carry_on(job, progress, save, ctx);
        });
    }
}

impl Handler<Assign> for Vm {
    type Result = ();

    fn handle(&mut self, Assign { version, order }: Assign, ctx: &mut Context<Self>) {
        if version <= self.status.version {
            return;
        }
        self.executor.stop(ctx);
        ctx.cancel_future(self.timer);
        self.status = Status { version, value: None, ..self.status };
        (self.order, self.awaits_buffer, self.unsaved_millis) = (order, false, 0);
        if let Some(order) = order {
            self.take_up(order, ctx);
        }
    }
}

impl Handler<Input> for Vm {
    type Result = ();

    fn handle(&mut self, input: Input, ctx: &mut Context<Self>) {
        if self.awaits_buffer && input.version == self.status.version {
            ctx.cancel_future(self.timer);
            self.load(input, ctx);
        }
    }
}

impl Handler<Heartbeat> for Vm {
    type Result = ();

    fn handle(&mut self, Heartbeat { probe }: Heartbeat, _: &mut Context<Self>) {
        self.status.echo.probe = probe;
        self.report();
    }
}

impl Handler<Rejuvenate> for Vm {
    type Result = ();

    fn handle(&mut self, _: Rejuvenate, _: &mut Context<Self>) {
        self.jobs = 0;
        self.node.emit(SlaEvent::Rejuvenated);
    }
}
