//! A worker, which runs one task at a time and serves its map outputs. A crash loses them.

use std::{collections::BTreeMap, mem, rc::Rc};

use actix::prelude::*;
use shakedown_node::{Host, Node};

use super::{
    Count, MapReduce, Task,
    messages::{Assignment, Ending, Fetch, Shuffle, Status},
    text::reduce,
};
use crate::shared::{Cluster, Computation, Echo, Job, JobId, JobStep, Ping, handlers};

pub(super) struct Worker {
    node: Node,
    cluster: Rc<Cluster<MapReduce>>,
    status: Status,
    attempt: Option<Attempt>,
    /// By job and split, and then by partition.
    outputs: BTreeMap<(JobId, u32), Vec<Vec<Count>>>,
}

/// A task that has not ended.
struct Attempt {
    job: Job,
    task: Task,
    /// The splits that each source has yet to send.
    unfetched: BTreeMap<Host, Vec<u32>>,
    fetched: Vec<Count>,
    tries: u64,
    computation: Option<Computation>,
}

impl Worker {
    pub fn boot(node: &Node, cluster: Rc<Cluster<MapReduce>>) {
        let status = Status { obeyed: 0, echo: Echo::new(node), ending: None };
        let worker =
            Self { node: node.clone(), cluster, status, attempt: None, outputs: BTreeMap::new() };
        node.start(worker).accept::<Ping<Assignment>>().accept::<Fetch>().accept::<Shuffle>();
    }

    fn answer(&mut self, ping: Ping<Assignment>, ctx: &mut Context<Self>) {
        self.status.echo.probe = ping.probe;
        if ping.number > self.status.obeyed {
            (self.status.obeyed, self.status.ending) = (ping.number, None);
            if let Some(computation) = self.attempt.take().and_then(|attempt| attempt.computation) {
                computation.cancel(&self.node, ctx);
            }
            ping.order.into_iter().for_each(|order| self.begin(order, ctx));
        }
        self.fetch();
        self.report();
    }

    fn begin(&mut self, order: Assignment, ctx: &mut Context<Self>) {
        let Assignment { job, task, sources, oldest } = order;
        self.outputs = self.outputs.split_off(&(oldest, 0));
        let mut unfetched = BTreeMap::<Host, Vec<u32>>::new();
        (0..).zip(sources).for_each(|(split, on)| unfetched.entry(on).or_default().push(split));
        let (fetched, tries, computation) = Default::default();
        self.attempt = Some(Attempt { job, task, unfetched, fetched, tries, computation });
        self.compute_if_fetched(ctx);
    }

    /// Each ping prompts another try.
    fn fetch(&mut self) {
        let Some(attempt) = &mut self.attempt else { return };
        let Task::Reduce(partition) = attempt.task else { return };
        attempt.tries += 1;
        if attempt.tries > self.cluster.params.staffing.patience() + 1
            && attempt.computation.is_none()
        {
            let silent = attempt.unfetched.keys().copied().collect();
            return self.end(Ending::Unfetched(silent));
        }
        for (&source, splits) in &attempt.unfetched {
            let (job, splits) = (attempt.job.id, splits.clone());
            self.node.send(source, Fetch { attempt: self.status.obeyed, job, partition, splits });
        }
    }

    fn serve(&self, Fetch { attempt, job, partition, splits }: Fetch) {
        let part = |split| self.outputs.get(&(job, split))?.get(partition as usize);
        let parts: Option<Vec<_>> = splits.into_iter().map(part).collect();
        let counts = parts.map(|parts| reduce(parts.into_iter().flatten()));
        self.node.send(self.node.sender(), Shuffle { attempt, counts });
    }

    fn take(&mut self, shuffle: Shuffle, ctx: &mut Context<Self>) {
        let (source, is_current) = (self.node.sender(), shuffle.attempt == self.status.obeyed);
        let Some(attempt) = self.attempt.as_mut().filter(|_| is_current) else { return };
        if attempt.unfetched.remove(&source).is_none() {
            return;
        }
        match shuffle.counts {
            Some(counts) => attempt.fetched.extend(counts),
            None => return self.end(Ending::Unfetched(vec![source])),
        }
        self.compute_if_fetched(ctx);
    }

    fn compute_if_fetched(&mut self, ctx: &mut Context<Self>) {
        let Some(attempt) = self.attempt.as_mut().filter(|one| one.unfetched.is_empty()) else {
            return;
        };
        let (job, task, input) = (attempt.job, attempt.task, mem::take(&mut attempt.fetched));
        let part = match task {
            Task::Map(split) => split,
            Task::Reduce(partition) => job.steps + partition,
        };
        let millis = self.cluster.params.task_millis(&job, task);
        let step = JobStep { job: job.id, part: part as usize, number: 1, millis };
        attempt.computation = Some(step.compute(&self.node, ctx, move |worker, _| match task {
            Task::Map(split) => {
                worker.outputs.insert((job.id, split), worker.cluster.params.map(&job, split));
                worker.end(Ending::Mapped);
            }
            Task::Reduce(_) => worker.end(Ending::Reduced(reduce(&input))),
        }));
    }

    fn end(&mut self, ending: Ending) {
        (self.attempt, self.status.ending) = (None, Some(ending));
        self.report();
    }

    fn report(&self) {
        self.node.send(self.cluster.front, self.status.clone());
    }
}

impl Actor for Worker {
    type Context = Context<Self>;
}

handlers!(Worker {
    |worker, ping: Ping<Assignment>, ctx| worker.answer(ping, ctx);
    |worker, fetch: Fetch, _| worker.serve(fetch);
    |worker, shuffle: Shuffle, ctx| worker.take(shuffle, ctx);
});
