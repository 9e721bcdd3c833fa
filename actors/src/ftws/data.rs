//! The data scheduler, which stores outputs and gives each task its inputs.

use std::{cmp::Reverse, collections::BTreeMap, rc::Rc};

use actix::prelude::*;
use shakedown_node::Node;

use super::{
    Deployment, FtwsEvent,
    preprocessor::Prepared,
    scheduler::{Ready, Scheduler},
};
use crate::shared::{
    Commit, JobId, Outcome, Progress,
    crew::{Piece, merge},
    dag::TaskId,
    read_all,
};

/// A task's output, or none if the executor has given it up.
#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct Output {
    pub job: JobId,
    pub task: TaskId,
    pub result: Option<Progress>,
}

pub(super) struct DataScheduler {
    node: Node,
    deployment: Rc<Deployment>,
    next: Addr<Scheduler>,
    runs: BTreeMap<JobId, Run>,
}

struct Run {
    workflow: Prepared,
    outputs: BTreeMap<TaskId, Progress>,
    /// How many inputs each task lacks.
    lacking: Vec<usize>,
}

fn prefix(job: JobId) -> String {
    format!("output/{job}/")
}

fn key(job: JobId, task: TaskId) -> String {
    format!("{}{task}", prefix(job))
}

impl DataScheduler {
    pub fn new(node: &Node, deployment: Rc<Deployment>, next: Addr<Scheduler>) -> Self {
        Self { node: node.clone(), deployment, next, runs: BTreeMap::new() }
    }

    /// Passes on those of `tasks` that have all inputs and no output. The most urgent go first,
    /// since an idle VM takes the first that comes.
    fn release(&self, run: &Run, mut tasks: Vec<TaskId>, ctx: &mut Context<Self>) {
        tasks.retain(|task| run.lacking[*task] == 0 && !run.outputs.contains_key(task));
        tasks.sort_by_key(|&task| Reverse(run.workflow.tasks[task].remaining));
        tasks.into_iter().for_each(|task| self.stage(run, task, ctx));
    }

    fn stage(&self, run: &Run, task: TaskId, ctx: &mut Context<Self>) {
        let (template, Prepared { job, threshold, .. }) =
            (&self.deployment.template, &run.workflow);
        let (stated, assessment) = (&template.dag.tasks()[task], run.workflow.tasks[task]);
        let inputs = match &stated.inputs[..] {
            [] => vec![job.start()],
            inputs => inputs.iter().map(|input| run.outputs[&input.parent]).collect(),
        };
        // The job's steps are spread over the levels, so that its value passes through every task.
        let level = if stated.children.is_empty() { template.depth } else { template.levels[task] };
        let until = (u64::from(job.steps) * u64::from(level) / u64::from(template.depth)) as u32;
        let length = assessment.length;
        let piece = Piece { job: *job, part: task, inputs, until, length, program: 0, version: 0 };
        let reply = ctx.address().recipient();
        self.next.do_send(Ready { piece, assessment, threshold: *threshold, reply });
    }

    /// Ends the workflow if it has `failed` or has every output.
    fn conclude(&mut self, job: JobId, failed: bool, ctx: &mut Context<Self>) {
        let tasks = self.deployment.template.dag.tasks();
        let is_over =
            self.runs.get(&job).is_some_and(|run| failed || run.outputs.len() == tasks.len());
        let Some(run) = is_over.then(|| self.runs.remove(&job)).flatten() else { return };
        let last = run.outputs.iter().filter(|&(&task, _)| tasks[task].children.is_empty());
        let value = (!failed).then(|| merge(last.map(|(_, output)| output.value)));
        // The outputs go first, since nobody would come back for them after the job has ended.
        let keys = (0..tasks.len()).map(|task| key(job, task));
        keys.fold(Commit::on(&self.node), Commit::remove).then(ctx, move |_, _| {
            run.workflow.keeper.do_send(Outcome { job, value });
        });
    }
}

impl Actor for DataScheduler {
    type Context = Context<Self>;
}

impl Handler<Prepared> for DataScheduler {
    type Result = ();

    fn handle(&mut self, workflow: Prepared, ctx: &mut Context<Self>) {
        let (job, tasks) = (workflow.job.id, self.deployment.template.dag.tasks());
        // An output that cannot be read, or was never safe, is only computed again.
        let stored: Vec<(TaskId, Progress)> =
            read_all(&self.node, &prefix(job)).unwrap_or_default();
        let outputs =
            BTreeMap::from_iter(stored.into_iter().filter(|(task, _)| *task < tasks.len()));
        if !outputs.is_empty() {
            self.node.emit(FtwsEvent::Recovered { job, outputs: outputs.len() });
        }
        let lacking = tasks.iter().map(|task| {
            task.inputs.iter().filter(|input| !outputs.contains_key(&input.parent)).count()
        });
        let run = Run { workflow, lacking: lacking.collect(), outputs };
        self.release(&run, (0..tasks.len()).collect(), ctx);
        self.runs.insert(job, run);
        self.conclude(job, false, ctx);
    }
}

impl Handler<Output> for DataScheduler {
    type Result = ();

    fn handle(&mut self, Output { job, task, result }: Output, ctx: &mut Context<Self>) {
        let Some((run, output)) = self.runs.get_mut(&job).zip(result) else {
            return self.conclude(job, true, ctx);
        };
        // A job that a damaged disk lets in twice may have a task computed twice.
        if run.outputs.insert(task, output).is_some() {
            return;
        }
        if self.node.disk().write(&key(job, task), &(task, output)).is_ok() {
            drop(self.node.disk().sync());
        }
        let children = self.deployment.template.dag.tasks()[task].children.clone();
        children.iter().for_each(|&child| run.lacking[child] -= 1);
        self.release(&self.runs[&job], children, ctx);
        self.conclude(job, false, ctx);
    }
}
