//! A VM, which runs one rank at a time and watches its own speed. It keeps nothing on its disk.

use std::rc::Rc;

use actix::prelude::*;
use shakedown_faults::Span;
use shakedown_node::Node;

use super::{
    Mpi,
    messages::{Bookmark, Halo, Placement, Resend, Status},
    rank::Rank,
};
use crate::shared::{Cluster, Computation, Echo, JobStep, Ping, handlers};

pub(super) struct Vm {
    node: Node,
    cluster: Rc<Cluster<Mpi>>,
    status: Status,
    rank: Option<Rank>,
    /// The step, the checkpoint or the restart that is under way.
    busy: Option<Computation>,
}

impl Vm {
    pub fn boot(node: &Node, cluster: Rc<Cluster<Mpi>>) {
        let status = Status { obeyed: 0, echo: Echo::new(node), warning: false, image: None };
        let vm = node.start(Self { node: node.clone(), cluster, status, rank: None, busy: None });
        vm.accept::<Ping<Placement>>().accept::<Halo>().accept::<Bookmark>().accept::<Resend>();
    }

    fn answer(&mut self, ping: Ping<Placement>, ctx: &mut Context<Self>) {
        self.status.echo.probe = ping.probe;
        if ping.number > self.status.obeyed {
            self.status.obeyed = ping.number;
            // A rank from before a crash must not come back to life within its old epoch.
            let is_for_this_life = ping.incarnation == Some(self.status.echo.incarnation);
            self.obey(ping.order.filter(|_| is_for_this_life), ctx);
        } else if let (Some(rank), None, None) = (&self.rank, self.busy, &self.status.image) {
            rank.ask_again();
        }
        self.report();
    }

    fn obey(&mut self, order: Option<Placement>, ctx: &mut Context<Self>) {
        match (&mut self.rank, order) {
            (Some(rank), Some(placement)) if placement.epoch == rank.placement.epoch => {
                self.status.image.take_if(|_| placement.round != rank.placement.round);
                rank.placement = placement;
            }
            (_, order) => {
                self.status.image = None;
                if let Some((_, computation)) = self.rank.take().zip(self.busy.take()) {
                    computation.cancel(&self.node, ctx);
                }
                let Some(placement) = order else { return };
                if placement.is_restart {
                    self.spend(self.cluster.params.restart_cost, ctx, |_| {});
                }
                self.rank = Some(Rank::restore(&self.node, placement, self.cluster.params.ranks));
            }
        }
        self.go_on(ctx);
    }

    /// Begins whatever the rank can do next.
    fn go_on(&mut self, ctx: &mut Context<Self>) {
        let (Some(rank), None, None) = (&mut self.rank, self.busy, &self.status.image) else {
            return;
        };
        if !rank.stop_if_due() {
            return self.step(ctx);
        }
        let Some(mut image) = rank.drained() else { return };
        if self.cluster.params.omit_in_flight {
            image.in_flight.clear();
        }
        self.spend(self.cluster.params.checkpoint_cost, ctx, |vm| {
            vm.status.image = Some(image);
            vm.report();
        });
    }

    fn step(&mut self, ctx: &mut Context<Self>) {
        let Some(rank) = &self.rank else { return };
        let Some(next) = rank.next_state() else { return };
        let (Placement { job, rank: part, .. }, began) = (&rank.placement, self.node.now());
        let millis = job.step_time(rank.state).millis();
        let step = JobStep { job: job.id, part: *part, number: next.step, millis };
        self.busy = Some(step.compute(&self.node, ctx, move |vm, ctx| {
            vm.busy = None;
            vm.rank.iter_mut().for_each(|rank| rank.advance_to(next));
            let taken = (vm.node.now() - began).as_millis() as f64;
            // The extra millisecond is the clock's resolution.
            let is_slow = taken > (millis + 1) as f64 * vm.cluster.params.warning_slowdown;
            if std::mem::replace(&mut vm.status.warning, is_slow) != is_slow {
                vm.report();
            }
            vm.go_on(ctx);
        }));
    }

    fn spend(
        &mut self,
        time: Span,
        ctx: &mut Context<Self>,
        then: impl FnOnce(&mut Self) + 'static,
    ) {
        self.busy = Some(Computation::overhead(&self.node, ctx, time, |vm, ctx| {
            vm.busy = None;
            then(vm);
            vm.go_on(ctx);
        }));
    }

    fn pass_to_rank<M>(&mut self, message: M, take: fn(&mut Rank, M), ctx: &mut Context<Self>) {
        if let Some(rank) = &mut self.rank {
            take(rank, message);
            self.go_on(ctx);
        }
    }

    fn report(&self) {
        self.node.send(self.cluster.front, self.status.clone());
    }
}

impl Actor for Vm {
    type Context = Context<Self>;
}

handlers!(Vm {
    |vm, ping: Ping<Placement>, ctx| vm.answer(ping, ctx);
    |vm, halo: Halo, ctx| vm.pass_to_rank(halo, Rank::take_halo, ctx);
    |vm, bookmark: Bookmark, ctx| vm.pass_to_rank(bookmark, Rank::take_bookmark, ctx);
    |vm, resend: Resend, ctx| vm.pass_to_rank(resend, |rank, resend| rank.resend(resend), ctx);
});
