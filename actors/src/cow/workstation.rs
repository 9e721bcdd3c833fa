//! A workstation, which shares its time among its subtasks. It keeps nothing on its disk.

use std::collections::{BTreeMap, VecDeque};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Node};

use crate::shared::{Computation, Echo, Job, JobId, JobStep, Progress};

/// Are you there? And this is all that you should be computing.
#[derive(Clone, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Poll {
    /// Rises with each poll of one supervisor. The answer echoes it.
    pub probe: u64,
    /// Rises with each change of plan. A poll with a lower one is answered, but not obeyed.
    pub attempt: u64,
    /// The job, with the work of one subtask.
    pub job: Option<Job>,
    pub subtasks: Vec<(usize, Progress)>,
}

/// The answer to a poll, which is also sent unasked when a subtask is done.
#[derive(Clone, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Ack {
    pub echo: Echo,
    pub attempt: u64,
    pub job: Option<JobId>,
    /// Every subtask of the job that it has had, so that none loses work by being handed on.
    pub subtasks: Vec<(usize, Progress)>,
}

pub(super) struct Workstation {
    node: Node,
    /// With the last probe from `supervisor`.
    echo: Echo,
    attempt: u64,
    supervisor: Option<Host>,
    job: Option<Job>,
    progress: BTreeMap<usize, Progress>,
    /// The unfinished subtasks, which each get one step in turn.
    turns: VecDeque<usize>,
    step: Option<(usize, Progress, Computation)>,
}

impl Workstation {
    pub fn boot(node: &Node) {
        let workstation = Self {
            node: node.clone(),
            echo: Echo::new(node),
            attempt: 0,
            supervisor: None,
            job: None,
            progress: BTreeMap::new(),
            turns: VecDeque::new(),
            step: None,
        };
        node.start(workstation).accept::<Poll>();
    }

    fn acknowledge(&self, to: Host, probe: u64) {
        let subtasks = self.progress.iter().map(|(&part, &progress)| (part, progress)).collect();
        let (echo, job) = (Echo { probe, ..self.echo }, self.job.map(|job| job.id));
        self.node.send(to, Ack { echo, attempt: self.attempt, job, subtasks });
    }

    fn obey(&mut self, poll: Poll, ctx: &mut Context<Self>) {
        let same_job = poll.job == self.job;
        if !same_job {
            self.progress.clear();
        }
        (self.attempt, self.job) = (poll.attempt, poll.job);
        let mut wanted = Vec::new();
        for (part, offered) in poll.subtasks {
            let own = self.progress.entry(part).or_insert(offered);
            *own = furthest(*own, offered);
            wanted.extend(self.job.is_some_and(|job| !job.is_done(*own)).then_some(part));
        }
        self.turns.retain(|part| wanted.contains(part));
        wanted.retain(|part| !self.turns.contains(part));
        self.turns.extend(wanted);
        let is_stale = |(part, from, _): &mut (usize, Progress, Computation)| {
            !(same_job && self.turns.contains(part) && self.progress[part] == *from)
        };
        if let Some((_, _, computation)) = self.step.take_if(is_stale) {
            computation.cancel(&self.node, ctx);
        }
        self.compute(ctx);
    }

    fn compute(&mut self, ctx: &mut Context<Self>) {
        let (Some(job), Some(&part), None) = (self.job, self.turns.front(), self.step) else {
            return;
        };
        let from = self.progress[&part];
        let step = JobStep { part, ..JobStep::after(&job, from) };
        let computation = step.compute(&self.node, ctx, move |this, ctx| {
            let progress = job.advance(from);
            this.progress.insert(part, progress);
            this.step = None;
            this.turns.pop_front();
            match this.supervisor {
                Some(supervisor) if job.is_done(progress) => {
                    this.acknowledge(supervisor, this.echo.probe)
                }
                _ => this.turns.push_back(part),
            }
            this.compute(ctx);
        });
        self.step = Some((part, from, computation));
    }
}

pub(super) fn furthest(known: Progress, heard: Progress) -> Progress {
    if heard.step > known.step { heard } else { known }
}

impl Actor for Workstation {
    type Context = Context<Self>;
}

impl Handler<Poll> for Workstation {
    type Result = ();

    fn handle(&mut self, poll: Poll, ctx: &mut Context<Self>) {
        let (sender, probe) = (self.node.sender(), poll.probe);
        if poll.attempt >= self.attempt {
            (self.supervisor, self.echo.probe) = (Some(sender), probe);
            self.obey(poll, ctx);
        }
        self.acknowledge(sender, probe);
    }
}
