//! The central control workstation, which answers for the jobs and runs one at a time.

use std::{collections::BTreeMap, rc::Rc};

use actix::prelude::*;
use shakedown_node::Node;

use super::{
    Cluster,
    standby::Mirror,
    supervision::{Supervision, Work},
    workstation::Ack,
};
use crate::shared::{
    Docket, Front, Job, JobId, Outcome, OutcomeHeard, Stamp, Submit, boot_from_disk, handlers,
};

pub(super) struct Centre {
    node: Node,
    cluster: Rc<Cluster>,
    /// Each job's note is its place in the queue, so that a restart goes on with the same job.
    docket: Docket<u64>,
    /// By place. A job that has ended stays until it is first.
    queue: BTreeMap<u64, Job>,
    supervision: Supervision,
    mirror_stamp: Stamp,
}

impl Centre {
    pub fn boot(node: &Node, cluster: Rc<Cluster>) {
        boot_from_disk(node, move |node| {
            let docket = Docket::read(node, cluster.client, cluster.params.round().into())?;
            let queue = docket.open().values().map(|&(job, place)| (place, job)).collect();
            let supervision = Supervision::begin(node, cluster.clone(), Work::default());
            let (node, cluster) = (node.clone(), cluster.clone());
            let mirror_stamp = Stamp::new(&node);
            let centre = node.start(Self {
                node: node.clone(),
                cluster,
                docket,
                queue,
                supervision,
                mirror_stamp,
            });
            centre.accept::<Submit>().accept::<OutcomeHeard>().accept::<Ack>();
            Ok(())
        });
    }

    fn take_next_job(&mut self) {
        let (open, current) = (self.docket.open(), self.supervision.job());
        if current.is_some_and(|job| open.contains_key(&job.id)) {
            return;
        }
        while self.queue.values().next().is_some_and(|job| !open.contains_key(&job.id)) {
            self.queue.pop_first();
        }
        let next = self.queue.values().next().copied();
        if next != current {
            self.supervision.split(next);
            self.mirror();
        }
    }

    fn mirror(&mut self) {
        if let Some(standby) = self.cluster.standby {
            let (stamp, work) = (self.mirror_stamp.next_stamp(), self.supervision.work().clone());
            self.node.send(standby, Mirror { stamp, work });
        }
    }
}

impl Actor for Centre {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.docket.repeat_outcomes(ctx);
        self.take_next_job();
        let params = &self.cluster.params;
        self.node.every(ctx, params.poll_interval, |centre, _| centre.supervision.poll_next());
        if self.cluster.standby.is_some() {
            self.node.every(ctx, params.round(), |centre, _| centre.mirror());
        }
    }
}

impl Front for Centre {
    type Notes = u64;

    fn docket(&mut self) -> &mut Docket<u64> {
        &mut self.docket
    }

    fn filed(&mut self, job: JobId, _: &mut Context<Self>) {
        self.queue.extend(self.docket.open().get(&job).map(|&(job, place)| (place, job)));
        self.take_next_job();
    }
}

handlers!(Centre {
    |centre, Submit { job }: Submit, ctx| centre.docket.admit(ctx, job, centre.docket.admitted());
    |centre, OutcomeHeard { job }: OutcomeHeard, ctx| centre.docket.heard(ctx, job);
});

impl Handler<Ack> for Centre {
    type Result = ();

    fn handle(&mut self, ack: Ack, ctx: &mut Context<Self>) {
        self.supervision.acknowledged(ack);
        if let Some((job, value)) = self.supervision.job().zip(self.supervision.result()) {
            let passes = job.accepts(value, self.cluster.params.stream.acceptance_coverage);
            self.docket.end(ctx, Outcome { job: job.id, value: passes.then_some(value) });
        }
    }
}
