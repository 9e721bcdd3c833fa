//! A replica VM: it answers heartbeats, and as master it runs jobs.

use std::{sync::Arc, time::Duration};

use actix::prelude::*;
use shakedown_node::Node;

use super::{
    deployment::{FIRST_TERM, Plan},
    events::AcftEvent,
    messages::{
        Alive, Appoint, Assign, Fence, Finished, FinishedSeen, Heartbeat, Lease, Role,
        SaveCheckpoint, SetId, StandDown,
    },
    outbox::Outbox,
};
use crate::shared::{Checkpoint, Echo, Executor, Job, Progress, Worker};

pub const MASTER_ROLE: &str = "master";
const BOOTED: &str = "vm/booted";

pub struct Vm {
    node: Node,
    plan: Arc<Plan>,
    set: SetId,
    role: Role,
    echo: Echo,
    /// The latest lease, which stays once its job is done so that a repeat is known.
    lease: Option<Lease>,
    executor: Executor,
    unsaved_work: Duration,
    outbox: Outbox<()>,
}

impl Vm {
    pub fn boot(node: &Node, plan: Arc<Plan>, set: SetId, place: usize) {
        let mut role = Role::default();
        // A first master is one without being told, but not after a reboot. If the mark is lost,
        // it is merely a stale master, which fencing handles.
        if place == 0
            && plan.serves_first(set)
            && matches!(node.disk().read_bytes(BOOTED), Ok(None))
        {
            role = Role { term: FIRST_TERM, master: true };
            node.set_role(MASTER_ROLE, true);
            node.record(AcftEvent::Appointed { set });
            if node.disk().write(BOOTED, &true).is_ok() {
                drop(node.disk().sync());
            }
        }
        let vm = Self {
            node: node.clone(),
            set,
            role,
            echo: Echo::new(node),
            lease: None,
            executor: Executor::new(node),
            unsaved_work: Duration::ZERO,
            outbox: Outbox::new(node, plan.times.retry),
            plan,
        };
        vm.report_role();
        (node.start(vm).accept::<Heartbeat>().accept::<Appoint>().accept::<StandDown>())
            .accept::<Assign>()
            .accept::<FinishedSeen>();
    }

    /// Takes up `role` if its term is later.
    fn enter(&mut self, role: Role, ctx: &mut Context<Self>) {
        if role.term <= self.role.term {
            return;
        }
        if role.master != self.role.master {
            let set = self.set;
            self.node.set_role(MASTER_ROLE, role.master);
            self.node.emit(match role.master {
                true => AcftEvent::Appointed { set },
                false => AcftEvent::StoodDown { set },
            });
        }
        self.role = role;
        self.hold(None, ctx);
        self.report_role();
    }

    fn report_role(&self) {
        self.node.send(self.plan.detector, Alive { role: self.role, echo: self.echo });
    }

    /// Takes `lease` if it is meant for this master and new to it.
    fn take(&mut self, lease: Lease, ctx: &mut Context<Self>) -> bool {
        let is_new = self.role == Role { term: lease.term, master: true }
            && self.lease.is_none_or(|held| held.serial < lease.serial);
        if is_new {
            self.hold(Some(lease), ctx);
        }
        is_new
    }

    fn hold(&mut self, lease: Option<Lease>, ctx: &mut Context<Self>) {
        self.executor.stop(ctx);
        self.outbox.settle(());
        (self.lease, self.unsaved_work) = (lease, Duration::ZERO);
    }

    fn run(&mut self, Lease { job, epoch, .. }: Lease, from: Progress, ctx: &mut Context<Self>) {
        self.node.emit(AcftEvent::JobStarted { job: job.id, percent: job.percent(from), epoch });
        self.executor.start(ctx, job, from);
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
        let Some(Lease { epoch, .. }) = self.lease else { return };
        if job.is_done(progress) {
            let finished = Finished { job: job.id, epoch, value: progress.value };
            return self.outbox.post(ctx, (), self.plan.provider, finished);
        }
        self.unsaved_work += job.step_time(progress).duration();
        if self.plan.parameters.reactive && self.unsaved_work >= self.plan.times.checkpoint {
            self.unsaved_work = Duration::ZERO;
            let checkpoint = Checkpoint { job: job.id, epoch, progress };
            let percent = job.percent(progress);
            self.node.send(self.plan.checkpointer, SaveCheckpoint { checkpoint, percent });
        }
    }
}

impl Handler<Heartbeat> for Vm {
    type Result = ();

    fn handle(&mut self, Heartbeat { probe }: Heartbeat, _: &mut Context<Self>) {
        self.echo.probe = probe;
        self.report_role();
    }
}

impl Handler<Appoint> for Vm {
    type Result = ();

    fn handle(&mut self, Appoint { term, work }: Appoint, ctx: &mut Context<Self>) {
        self.enter(Role { term, master: true }, ctx);
        if let Some((lease, from)) = work
            && self.take(lease, ctx)
        {
            self.run(lease, from, ctx);
        }
    }
}

impl Handler<StandDown> for Vm {
    type Result = ();

    fn handle(&mut self, StandDown { term }: StandDown, ctx: &mut Context<Self>) {
        self.enter(Role { term, master: false }, ctx);
    }
}

impl Handler<Assign> for Vm {
    type Result = ();

    fn handle(&mut self, Assign { lease, resume }: Assign, ctx: &mut Context<Self>) {
        if !self.take(lease, ctx) {
            return;
        }
        if !resume {
            return self.run(lease, lease.job.start(), ctx);
        }
        // Without an answer the job starts from its beginning, so it never waits for the store.
        let fence = Fence { job: lease.job.id, epoch: lease.epoch };
        let answer = self.node.ask(self.plan.checkpointer, fence, self.plan.times.step);
        ctx.spawn(answer.into_actor(self).map(move |answer, vm, ctx| {
            if vm.lease.is_some_and(|held| held.serial == lease.serial) {
                let saved = answer.ok().and_then(Result::ok).flatten();
                vm.run(lease, saved.unwrap_or(lease.job.start()), ctx);
            }
        }));
    }
}

impl Handler<FinishedSeen> for Vm {
    type Result = ();

    fn handle(&mut self, FinishedSeen { job, epoch }: FinishedSeen, _: &mut Context<Self>) {
        if self.lease.is_some_and(|lease| (lease.job.id, lease.epoch) == (job, epoch)) {
            self.outbox.settle(());
        }
    }
}
