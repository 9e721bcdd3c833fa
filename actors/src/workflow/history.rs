//! The log's entries, and the state of the workflow that they add up to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use shakedown_node::Host;

use super::{Action, Setup, Symptom, Version};
use crate::shared::dag::TaskId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Entry {
    Assigned {
        version: Version,
        worker: Host,
        inputs: Vec<Version>,
    },
    Finished {
        version: Version,
        value: u64,
        symptom: Option<Symptom>,
    },
    /// Given up for want of their workers or their inputs.
    Lost(Vec<Version>),
    Decided(Decision),
    Repaired(TaskId),
    Released {
        task: TaskId,
        value: u64,
    },
    Completed,
}

impl Entry {
    /// The tasks whose records it changes.
    pub fn tasks(&self) -> Vec<TaskId> {
        match self {
            Self::Assigned { version, .. } | Self::Finished { version, .. } => vec![version.task],
            Self::Lost(versions) => versions.iter().map(|version| version.task).collect(),
            Self::Decided(Decision { noticed_in, roots, voided, .. }) => {
                roots.iter().chain(voided).chain([noticed_in]).map(|one| one.task).collect()
            }
            Self::Repaired(task) | Self::Released { task, .. } => vec![*task],
            Self::Completed => Vec::new(),
        }
    }
}

/// What is done about an error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub noticed_in: Version,
    pub action: Action,
    pub roots: Vec<Version>,
    pub voided: Vec<Version>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Running,
    /// Finished, but nothing may read it until its error is decided on.
    Held(Symptom),
    Done,
    Void,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub worker: Host,
    pub inputs: Vec<Version>,
    pub value: Option<u64>,
    pub state: State,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub attempts: Vec<Attempt>,
    /// How many errors have been traced to the task.
    pub errors: u32,
    /// Workers that it has been reassigned from.
    pub shunned: BTreeSet<Host>,
    pub suspended: bool,
    pub repaired: bool,
    pub released: bool,
}

#[derive(Clone, Debug)]
pub struct History {
    pub tasks: Vec<Record>,
    pub entries: u64,
    pub over: bool,
}

impl History {
    pub fn new(setup: &Setup) -> Self {
        Self { tasks: vec![Record::default(); setup.dag.tasks().len()], entries: 0, over: false }
    }

    pub fn attempt(&self, version: Version) -> &Attempt {
        &self.tasks[version.task].attempts[version.attempt - 1]
    }

    fn attempt_mut(&mut self, version: Version) -> &mut Attempt {
        &mut self.tasks[version.task].attempts[version.attempt - 1]
    }

    pub fn attempts(&self, task: TaskId) -> impl Iterator<Item = (Version, &Attempt)> {
        (1..).map(move |attempt| Version { task, attempt }).zip(&self.tasks[task].attempts)
    }

    /// The task's latest attempt, unless that is void.
    pub fn current(&self, task: TaskId) -> Option<(Version, &Attempt)> {
        let attempts = &self.tasks[task].attempts;
        let latest = attempts.last().filter(|latest| latest.state != State::Void)?;
        Some((Version { task, attempt: attempts.len() }, latest))
    }

    pub fn all_current(&self) -> impl Iterator<Item = (Version, &Attempt)> {
        (0..self.tasks.len()).filter_map(|task| self.current(task))
    }

    /// The state of `version`, which is void unless it is its task's latest.
    pub fn state(&self, version: Version) -> State {
        let current = self.current(version.task).filter(|(current, _)| *current == version);
        current.map_or(State::Void, |(_, attempt)| attempt.state)
    }

    /// The version that the task's children may read.
    pub fn done(&self, task: TaskId) -> Option<Version> {
        let current = self.current(task).filter(|(_, attempt)| attempt.state == State::Done);
        current.map(|(version, _)| version)
    }

    /// Whether `entry` can follow the entries so far. [`apply`](Self::apply) requires this, and an
    /// entry from a damaged disk may name any task, attempt or host.
    pub fn can_apply(&self, entry: &Entry, setup: &Setup) -> bool {
        let exists = |version: &Version| {
            let record = self.tasks.get(version.task);
            record.is_some_and(|record| (1..=record.attempts.len()).contains(&version.attempt))
        };
        match entry {
            Entry::Assigned { version, worker, inputs } => {
                let parents = || setup.task(version.task).inputs.iter().map(|input| input.parent);
                setup.has(version)
                    && version.attempt == self.tasks[version.task].attempts.len() + 1
                    && setup.workers.contains(worker)
                    && inputs.iter().all(exists)
                    && inputs.iter().map(|input| input.task).eq(parents())
            }
            Entry::Finished { version, .. } => exists(version),
            Entry::Lost(versions) => versions.iter().all(exists),
            Entry::Decided(Decision { noticed_in, roots, voided, .. }) => {
                roots.iter().chain(voided).chain([noticed_in]).all(exists)
            }
            Entry::Repaired(task) | Entry::Released { task, .. } => *task < self.tasks.len(),
            Entry::Completed => true,
        }
    }

    pub fn apply(&mut self, entry: &Entry) {
        self.entries += 1;
        match entry {
            Entry::Assigned { version, worker, inputs } => {
                let (worker, inputs) = (*worker, inputs.clone());
                let attempt = Attempt { worker, inputs, value: None, state: State::Running };
                self.tasks[version.task].attempts.push(attempt);
            }
            Entry::Finished { version, value, symptom } => {
                let attempt = self.attempt_mut(*version);
                attempt.value = Some(*value);
                attempt.state = symptom.map_or(State::Done, State::Held);
            }
            Entry::Lost(versions) => self.void(versions),
            Entry::Decided(decision) => self.follow(decision),
            Entry::Repaired(task) => {
                (self.tasks[*task].suspended, self.tasks[*task].repaired) = (false, true);
            }
            Entry::Released { task, .. } => self.tasks[*task].released = true,
            Entry::Completed => self.over = true,
        }
    }

    fn void(&mut self, versions: &[Version]) {
        versions.iter().for_each(|&version| self.attempt_mut(version).state = State::Void);
    }

    fn follow(&mut self, Decision { noticed_in, action, roots, voided }: &Decision) {
        let noticed_in = self.attempt_mut(*noticed_in);
        if *action == Action::Ignore && noticed_in.state != State::Void {
            noticed_in.state = State::Done;
        }
        self.void(voided);
        self.over |= *action == Action::Abort;
        for &root in roots.iter().filter(|_| *action != Action::Ignore) {
            let worker = self.attempt(root).worker;
            let record = &mut self.tasks[root.task];
            record.errors += 1;
            record.suspended |= *action == Action::Suspend;
            record.shunned.extend((*action == Action::Reassign).then_some(worker));
        }
    }
}
