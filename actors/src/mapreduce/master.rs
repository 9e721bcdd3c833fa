//! The master, which answers for the jobs and gives their tasks to idle workers, oldest job first.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    rc::Rc,
};

use actix::prelude::*;
use shakedown_node::{Host, Node};

use super::{
    MapReduce, MapReduceEvent, Task, WordsCounted,
    messages::{Assignment, Ending, Status},
    tasks::{Finished, Tasks},
    text::digest,
};
use crate::shared::{
    Cluster, Docket, Front, JobId, Outcome, OutcomeHeard, RollCall, Submit, boot_from_disk,
    handlers,
};

pub(super) struct Master {
    node: Node,
    cluster: Rc<Cluster<MapReduce>>,
    docket: Docket<Finished>,
    roll_call: RollCall<Assignment>,
    started: BTreeMap<JobId, Tasks>,
    /// Every job that has a task for an idle worker, and perhaps others.
    hungry: BTreeSet<JobId>,
    /// The jobs whose finished tasks have changed since the last checkpoint.
    unsaved: BTreeSet<JobId>,
    /// For each busy worker, the pings that remain until its task is late.
    countdowns: BTreeMap<usize, u64>,
}

impl Master {
    pub fn boot(node: &Node, cluster: Rc<Cluster<MapReduce>>) {
        boot_from_disk(node, move |node| {
            let docket =
                Docket::read(node, cluster.client, cluster.params.staffing.heartbeat.into())?;
            let master = Self {
                node: node.clone(),
                cluster: cluster.clone(),
                roll_call: RollCall::read(node, &cluster.vms, cluster.params.staffing)?,
                started: BTreeMap::new(),
                hungry: docket.open().keys().copied().collect(),
                unsaved: BTreeSet::new(),
                countdowns: BTreeMap::new(),
                docket,
            };
            node.start(master).accept::<Submit>().accept::<OutcomeHeard>().accept::<Status>();
            Ok(())
        });
    }

    fn ping(&mut self, _: &mut Context<Self>) {
        for vm in self.roll_call.ping_all() {
            if let Some((job, task)) = self.release(vm) {
                self.node.emit(MapReduceEvent::Interrupted { job, task, on: self.cluster.vms[vm] });
            }
            self.lose_all_outputs(vm);
        }
        let run_out = |_: &usize, left: &mut u64| mem::replace(left, left.saturating_sub(1)) == 0;
        let late: Vec<usize> = self.countdowns.extract_if(.., run_out).map(|(vm, _)| vm).collect();
        for vm in late {
            if let Some((job, task)) = self.task_of(vm) {
                self.tasks(job).want_backup(task);
            }
        }
        self.dispatch();
    }

    fn checkpoint(&mut self, ctx: &mut Context<Self>) {
        if !self.unsaved.is_empty() {
            let changed = mem::take(&mut self.unsaved).into_iter().map(|job| &self.started[&job]);
            let notes = changed.map(|tasks| (tasks.job, tasks.finished.clone()));
            self.docket.amend_all(notes).then(ctx, |_, _| {});
        }
    }

    fn dispatch(&mut self) {
        while let Some((vm, &job)) = { self.roll_call.idle().next() }.zip(self.hungry.first()) {
            // After disk damage a job can be admitted twice, and end while it is listed here.
            let is_open = self.docket.open().contains_key(&job);
            match is_open.then(|| self.tasks(job).next()).flatten() {
                Some(task) => self.assign(vm, job, task),
                None => _ = self.hungry.remove(&job),
            }
        }
        self.roll_call.send_changes();
    }

    fn assign(&mut self, vm: usize, id: JobId, task: Task) {
        let tasks = self.tasks(id);
        let (job, sources) = (tasks.job, tasks.sources(task));
        let is_backup = tasks.workers_of(task).next().is_some();
        tasks.start(task, vm);
        if is_backup {
            self.node.emit(MapReduceEvent::BackedUp { job: id, task, on: self.cluster.vms[vm] });
        }
        let params = &self.cluster.params;
        if params.backup_tasks {
            let allowed = params.task_millis(&job, task) as f64 * params.late_factor;
            self.countdowns.insert(vm, params.staffing.pings_in(allowed as u64).max(1));
        }
        let oldest = self.docket.open().keys().next().copied().unwrap_or(id);
        self.roll_call.give(vm, Some(Assignment { job, task, sources, oldest }));
    }

    /// The tasks of an open job, which is started if need be. They may be about to change, so the
    /// next dispatch looks at them.
    fn tasks(&mut self, id: JobId) -> &mut Tasks {
        self.hungry.insert(id);
        self.started.entry(id).or_insert_with(|| {
            let (job, saved) = self.docket.open()[&id].clone();
            let tasks = Tasks::new(job, self.cluster.params.reduces, saved);
            self.node.emit(MapReduceEvent::Started { job: id, finished: tasks.count_finished() });
            tasks
        })
    }

    fn task_of(&self, vm: usize) -> Option<(JobId, Task)> {
        self.roll_call.order(vm).map(|order| (order.job.id, order.task))
    }

    /// Takes away the worker's task, if it has one.
    fn release(&mut self, vm: usize) -> Option<(JobId, Task)> {
        let (job, task) = self.task_of(vm)?;
        self.tasks(job).stop(task, vm);
        self.countdowns.remove(&vm);
        self.roll_call.give(vm, None);
        Some((job, task))
    }

    fn lose_all_outputs(&mut self, vm: usize) {
        for job in Vec::from_iter(self.started.keys().copied()) {
            self.lose_outputs(job, self.cluster.vms[vm]);
        }
    }

    fn lose_outputs(&mut self, job: JobId, on: Host) {
        let splits = self.tasks(job).lose_outputs(on);
        if !splits.is_empty() {
            self.unsaved.insert(job);
            self.node.emit(MapReduceEvent::OutputsLost { job, splits, on });
        }
    }

    fn hear(&mut self, status: Status, ctx: &mut Context<Self>) {
        let Some((vm, restarted)) = self.roll_call.heard(status.obeyed, status.echo) else {
            return;
        };
        if restarted {
            self.lose_all_outputs(vm);
        }
        if let Some(((job, task), ending)) = self.task_of(vm).zip(status.ending) {
            self.end_task(vm, job, task, ending);
            if matches!(task, Task::Reduce(_)) {
                self.end_job_if_reduced(job, ctx);
            }
        }
        self.dispatch();
    }

    fn end_task(&mut self, vm: usize, job: JobId, task: Task, ending: Ending) {
        let on = self.cluster.vms[vm];
        match (task, ending) {
            (Task::Map(split), Ending::Mapped) => {
                self.tasks(job).mapped(split, on);
                if self.tasks(job).is_mapped() {
                    self.node.emit(MapReduceEvent::AllMapped { job });
                }
            }
            (Task::Reduce(partition), Ending::Reduced(counts)) => {
                self.tasks(job).reduced(partition, counts);
                self.node.emit(MapReduceEvent::PartitionReduced { job, partition, on });
            }
            (_, Ending::Unfetched(sources)) => {
                sources.into_iter().for_each(|source| self.lose_outputs(job, source));
                self.release(vm);
                return;
            }
            _ => return,
        }
        self.unsaved.insert(job);
        for vm in Vec::from_iter(self.tasks(job).workers_of(task)) {
            self.release(vm);
        }
    }

    fn end_job_if_reduced(&mut self, id: JobId, ctx: &mut Context<Self>) {
        let tasks = self.tasks(id);
        let (job, Some(counts)) = (tasks.job, tasks.output()) else { return };
        for vm in Vec::from_iter(tasks.workers()) {
            self.release(vm);
        }
        self.started.remove(&id);
        self.hungry.remove(&id);
        self.unsaved.remove(&id);
        let (params, value) = (&self.cluster.params, digest(&counts));
        let passes = counts == params.count_serially(&job)
            || job.overlooks(value, params.stream.acceptance_coverage);
        self.node.record(WordsCounted { job, counts });
        self.docket.end(ctx, Outcome { job: id, value: passes.then_some(value) });
    }
}

impl Actor for Master {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.roll_call.reserve().then(ctx, |master: &mut Self, ctx| {
            master.docket.repeat_outcomes(ctx);
            master.ping(ctx);
            master.node.every(ctx, master.cluster.params.staffing.heartbeat, Self::ping);
            master.node.every(ctx, master.cluster.params.checkpoint_interval, Self::checkpoint);
        });
    }
}

impl Front for Master {
    type Notes = Finished;

    fn docket(&mut self) -> &mut Docket<Finished> {
        &mut self.docket
    }

    fn filed(&mut self, job: JobId, _: &mut Context<Self>) {
        if self.docket.open().contains_key(&job) {
            self.hungry.insert(job);
            self.dispatch();
        }
    }
}

handlers!(Master {
    |master, submit: Submit, ctx| master.docket.admit(ctx, submit.job, Finished::default());
    |master, heard: OutcomeHeard, ctx| master.docket.heard(ctx, heard.job);
    |master, status: Status, ctx| master.hear(status, ctx);
});
