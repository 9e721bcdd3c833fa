//! The launcher, which answers for the jobs, places their ranks and stores their checkpoints.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use actix::prelude::*;
use shakedown_node::{Host, Node};

use super::{
    Image, JobComputed, Mpi, MpiEvent,
    messages::{Placement, Status},
    program::result,
};
use crate::shared::{
    Cluster, Docket, Front, Job, JobId, Outcome, OutcomeHeard, RollCall, Submit, boot_from_disk,
    handlers,
};

pub(super) struct Launcher {
    node: Node,
    cluster: Rc<Cluster<Mpi>>,
    /// Each job's notes are its latest checkpoint, if it has one.
    docket: Docket<Option<Vec<Image>>>,
    roll_call: RollCall<Placement>,
    /// The jobs that wait for VMs, each with whether it may have run before.
    queue: BTreeMap<JobId, bool>,
    running: BTreeMap<JobId, Launch>,
    /// How often a job has hung since its last checkpoint.
    hangs: BTreeMap<JobId, u32>,
}

struct Launch {
    job: Job,
    /// By rank.
    vms: Vec<usize>,
    /// Those of the next checkpoint that have come, by rank.
    images: BTreeMap<usize, Image>,
    /// The pings that remain until the job hangs.
    countdown: u64,
}

impl Launch {
    /// Whether every rank waits at the next checkpoint.
    fn has_stopped(&self) -> bool {
        self.images.len() == self.vms.len()
    }
}

impl Launcher {
    pub fn boot(node: &Node, cluster: Rc<Cluster<Mpi>>) {
        boot_from_disk(node, move |node| {
            let docket =
                Docket::read(node, cluster.client, cluster.params.staffing.heartbeat.into())?;
            let launcher = Self {
                node: node.clone(),
                cluster: cluster.clone(),
                roll_call: RollCall::read(node, &cluster.vms, cluster.params.staffing)?,
                queue: docket.open().keys().map(|&job| (job, true)).collect(),
                running: BTreeMap::new(),
                hangs: BTreeMap::new(),
                docket,
            };
            node.start(launcher).accept::<Submit>().accept::<OutcomeHeard>().accept::<Status>();
            Ok(())
        });
    }

    fn ping(&mut self, ctx: &mut Context<Self>) {
        let struck = self.roll_call.ping_all().into_iter().filter_map(|vm| self.job_on(vm));
        for job in BTreeSet::from_iter(struck) {
            self.restart(job);
        }
        self.running.values_mut().for_each(|it| it.countdown = it.countdown.saturating_sub(1));
        let overdue = self.running.iter().filter(|(_, launch)| launch.countdown == 0);
        for job in Vec::from_iter(overdue.map(|(&job, _)| job)) {
            self.node.emit(MpiEvent::Hung { job });
            let hangs = self.hangs.entry(job).or_default();
            *hangs += 1;
            if *hangs > self.cluster.params.hang_retries {
                self.end(Outcome { job, value: None }, ctx);
            } else {
                self.requeue(job);
            }
        }
        self.dispatch();
    }

    fn hear(&mut self, status: Status, ctx: &mut Context<Self>) {
        let Some((vm, restarted)) = self.roll_call.heard(status.obeyed, status.echo) else {
            return;
        };
        if self.cluster.params.migration
            && self.roll_call.shun(vm, status.warning)
            && status.warning
        {
            self.node.emit(MpiEvent::Warned { by: self.cluster.vms[vm] });
        }
        if let Some(&Placement { job, rank, until, .. }) = self.roll_call.order(vm) {
            if restarted {
                self.restart(job.id);
            } else if let Some(image) = status.image {
                self.collect(job.id, rank, image, ctx);
            } else if until > 0 && self.should_leave(vm) {
                self.amend_orders(job.id, |placement| placement.until = 0);
            }
        }
        self.dispatch();
    }

    /// Launches queued jobs, oldest first, for as long as there are VMs for all of their ranks.
    fn dispatch(&mut self) {
        let ranks = self.cluster.params.ranks;
        while self.roll_call.idle().len() >= ranks
            && let Some((job, is_restart)) = self.queue.pop_first()
        {
            self.launch(job, self.roll_call.idle().take(ranks).collect(), is_restart);
        }
        self.roll_call.send_changes();
    }

    /// Starts a new epoch of the job from its latest checkpoint.
    fn launch(&mut self, id: JobId, vms: Vec<usize>, is_restart: bool) {
        let Some((job, saved)) = self.docket.open().get(&id).cloned() else { return };
        let params = &self.cluster.params;
        // A checkpoint with another number of images has been damaged on the disk.
        let saved = saved.filter(|images| images.len() == params.ranks);
        let images = saved.unwrap_or_else(|| params.first_images(&job));
        let on: Vec<Host> = vms.iter().map(|&vm| self.cluster.vms[vm]).collect();
        let (epoch, until) = (self.roll_call.next_number(), self.next_stop(&job, &images));
        for (rank, (&vm, image)) in vms.iter().zip(images.clone()).enumerate() {
            let (left, right) = (on[(rank + on.len() - 1) % on.len()], on[(rank + 1) % on.len()]);
            let (job, round) = (params.share(job, rank), 0);
            let order =
                Placement { job, epoch, rank, left, right, image, is_restart, round, until };
            self.roll_call.give(vm, Some(order));
        }
        self.node.emit(MpiEvent::Launched { job: id, on, images, is_restart });
        self.await_checkpoint(job, vms);
    }

    fn await_checkpoint(&mut self, job: Job, vms: Vec<usize>) {
        let (params, hangs) = (&self.cluster.params, self.hangs.get(&job.id).copied().unwrap_or(0));
        let allowed = params.allowance(&job) * f64::from(1 << hangs);
        let countdown = params.staffing.pings_in(allowed as u64).saturating_add(1);
        self.running.insert(job.id, Launch { job, vms, images: BTreeMap::new(), countdown });
    }

    fn next_stop(&self, job: &Job, images: &[Image]) -> u32 {
        let furthest = images.iter().map(|image| image.state.step).max().unwrap_or(0);
        furthest.saturating_add(self.cluster.params.checkpoint_steps).min(job.steps)
    }

    fn collect(&mut self, id: JobId, rank: usize, image: Image, ctx: &mut Context<Self>) {
        let Some(launch) = self.running.get_mut(&id) else { return };
        launch.images.insert(rank, image);
        if !launch.has_stopped() {
            return;
        }
        let (job, images) = (launch.job, Vec::from_iter(launch.images.values().cloned()));
        if !images.iter().all(|image| job.is_done(image.state)) {
            return self.docket.amend(ctx, id, Some(images));
        }
        let (params, value) =
            (&self.cluster.params, result(images.iter().map(|image| image.state)));
        let passes = value == params.run_serially(&job)
            || job.overlooks(value, params.stream.acceptance_coverage);
        self.node.record(JobComputed { job, value });
        self.end(Outcome { job: id, value: passes.then_some(value) }, ctx);
    }

    /// Lets the ranks go on from a checkpoint that is now safe.
    fn resume(&mut self, job: Job, images: Vec<Image>) {
        let (vms, until) = (self.running[&job.id].vms.clone(), self.next_stop(&job, &images));
        self.node.emit(MpiEvent::Checkpointed { job: job.id, images });
        self.hangs.remove(&job.id);
        if vms.iter().any(|&vm| self.should_leave(vm)) {
            return self.restart(job.id);
        }
        self.amend_orders(job.id, |order| (order.round, order.until) = (order.round + 1, until));
        self.await_checkpoint(job, vms);
    }

    /// Rolls every rank back, with spares in place of the VMs that are dead or have warned.
    fn restart(&mut self, job: JobId) {
        let old = self.running[&job].vms.clone();
        let dead = old.iter().filter(|&&vm| !self.roll_call.is_alive(vm)).count();
        if dead > self.roll_call.idle().len() {
            return self.requeue(job);
        }
        let (mut vms, mut spares) = (old.clone(), self.roll_call.idle());
        for (vm, spare) in
            vms.iter_mut().filter(|vm| !self.roll_call.is_alive(**vm)).zip(&mut spares)
        {
            *vm = spare;
        }
        let healthy = spares.take_while(|&spare| !self.roll_call.is_shunned(spare));
        for (vm, spare) in vms.iter_mut().filter(|vm| self.roll_call.is_shunned(**vm)).zip(healthy)
        {
            let (from, to) = (self.cluster.vms[*vm], self.cluster.vms[spare]);
            self.node.emit(MpiEvent::Migrated { job, from, to });
            *vm = spare;
        }
        self.stop(job);
        self.launch(job, vms, true);
    }

    fn requeue(&mut self, job: JobId) {
        self.stop(job);
        self.queue.insert(job, true);
        self.node.emit(MpiEvent::Requeued { job });
    }

    fn end(&mut self, outcome: Outcome, ctx: &mut Context<Self>) {
        self.stop(outcome.job);
        self.hangs.remove(&outcome.job);
        self.docket.end(ctx, outcome);
    }

    fn stop(&mut self, job: JobId) {
        for vm in self.running.remove(&job).into_iter().flat_map(|launch| launch.vms) {
            self.roll_call.give(vm, None);
        }
    }

    fn amend_orders(&mut self, job: JobId, change: impl Fn(&mut Placement)) {
        for &vm in &self.running[&job].vms {
            let mut order = self.roll_call.order(vm).cloned();
            order.iter_mut().for_each(&change);
            self.roll_call.give(vm, order);
        }
    }

    fn job_on(&self, vm: usize) -> Option<JobId> {
        self.roll_call.order(vm).map(|placement| placement.job.id)
    }

    /// Whether the VM has warned, and there is a spare that has not.
    fn should_leave(&self, vm: usize) -> bool {
        self.roll_call.is_shunned(vm)
            && self.roll_call.idle().next().is_some_and(|it| !self.roll_call.is_shunned(it))
    }
}

impl Actor for Launcher {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.roll_call.reserve().then(ctx, |launcher: &mut Self, ctx| {
            launcher.docket.repeat_outcomes(ctx);
            launcher.ping(ctx);
            launcher.node.every(ctx, launcher.cluster.params.staffing.heartbeat, Self::ping);
        });
    }
}

impl Front for Launcher {
    type Notes = Option<Vec<Image>>;

    fn docket(&mut self) -> &mut Docket<Self::Notes> {
        &mut self.docket
    }

    fn filed(&mut self, id: JobId, _: &mut Context<Self>) {
        match self.docket.open().get(&id).cloned() {
            // After disk damage a running job can be admitted again.
            Some((_, None)) if !self.running.contains_key(&id) => _ = self.queue.insert(id, false),
            Some((job, Some(images))) if self.running.get(&id).is_some_and(Launch::has_stopped) => {
                self.resume(job, images);
            }
            // It has ended, or has been rolled back or resumed since the checkpoint was taken.
            _ => {}
        }
        self.dispatch();
    }
}

handlers!(Launcher {
    |launcher, submit: Submit, ctx| launcher.docket.admit(ctx, submit.job, None);
    |launcher, heard: OutcomeHeard, ctx| launcher.docket.heard(ctx, heard.job);
    |launcher, status: Status, ctx| launcher.hear(status, ctx);
});
