//! Where each task's data is, and whether the task must be run.

use std::{cmp::Reverse, mem};

use shakedown_node::Host;

use super::{Plan, include};
use crate::{
    shared::dag::{Dag, TaskId},
    workflow::{Version, history::State},
};

/// A task's finished version, and the sites that have it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Supply {
    version: Option<Version>,
    pub memory: Option<Host>,
    local: Option<Host>,
    store: Option<Host>,
}

impl Supply {
    /// The cheapest first.
    fn sources(self) -> impl Iterator<Item = Host> {
        [self.memory, self.local, self.store].into_iter().flatten()
    }

    fn is_readable(self) -> bool {
        self.sources().next().is_some()
    }
}

/// What a task's parents must know of it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Demand {
    /// It must be run: it makes an output that is lacking, or data that such a task cannot get.
    wanted: bool,
    undone: bool,
}

impl Demand {
    /// Whether it has yet to read its inputs.
    fn is_pending(self) -> bool {
        self.wanted || self.undone
    }
}

/// What follows for one task from the history and the reports.
#[derive(Clone, Default)]
pub struct Standing {
    /// Its rank, with the longest way to the end first.
    urgency: usize,
    pub supply: Supply,
    running: Option<Version>,
    demand: Demand,
    wanted_children: usize,
    pub undone_children: usize,
    pub pending_children: usize,
    unreadable_inputs: usize,
}

impl Standing {
    /// Before any task is settled.
    pub fn of_all(dag: &Dag) -> Vec<Self> {
        let (tasks, paths) = (dag.tasks(), dag.remaining_paths());
        let mut by_urgency = Vec::from_iter(0..tasks.len());
        by_urgency.sort_by_key(|&task| (Reverse(paths[task]), &tasks[task].name));
        let mut all = vec![Self::default(); tasks.len()];
        for (urgency, task) in by_urgency.into_iter().enumerate() {
            (all[task].urgency, all[task].unreadable_inputs) = (urgency, tasks[task].inputs.len());
        }
        all
    }
}

impl Plan {
    /// Brings the standings up to date, children before parents. All that follows depends on it.
    pub fn settle(&mut self) {
        while let Some(task) = self.unsettled.pop_last() {
            self.settle_supply(task);
            self.settle_demand(task);
            self.settle_worker(task);
            self.settle_readiness(task);
            self.unreviewed.insert(task);
            self.uncovered.insert(task);

            let (record, is_done) = (&self.history.tasks[task], self.history.done(task).is_some());
            include(&mut self.gone, task, is_done && self.standings[task].demand.wanted);
            include(&mut self.suspended, task, record.suspended);
            if self.setup.task(task).children.is_empty() {
                include(&mut self.outputs_lacking, task, !is_done);
                include(&mut self.releasable, task, is_done && !record.released);
            }
        }
    }

    /// The places that have `version`, the cheapest first.
    pub(super) fn sources(&self, version: Version) -> impl Iterator<Item = Host> {
        let supply = self.standings[version.task].supply;
        supply.sources().filter(move |_| supply.version == Some(version))
    }

    /// Only the worker that made a version and the store ever have it.
    pub(super) fn holders_of(&self, version: Version) -> [usize; 2] {
        [self.places[&self.history.attempt(version).worker], self.sites.len() - 1]
    }

    fn find_supply(&self, task: TaskId) -> Option<Supply> {
        let version = self.history.done(task)?;
        let [maker, store] = self.holders_of(version).map(|place| &self.sites[place]);
        let freed = maker.duties.as_ref().is_some_and(|duties| duties.free.contains(&version));
        let copies = maker.inventory.of(version);
        Some(Supply {
            version: Some(version),
            memory: (copies.in_memory && !freed).then_some(maker.host),
            local: copies.saved.map(|_| maker.host),
            store: store.inventory.of(version).saved.map(|_| store.host),
        })
    }

    fn settle_supply(&mut self, task: TaskId) {
        let (new, setup) = (self.find_supply(task).unwrap_or_default(), self.setup.clone());
        let old = mem::replace(&mut self.standings[task].supply, new);
        for version in [old.version, new.version].into_iter().flatten().filter(|_| old != new) {
            let holders = self.holders_of(version).into_iter();
            self.unbriefed.extend(holders.filter(|&at| self.sites[at].saves.contains(version)));
        }
        for &child in setup.task(task).children.iter().take_while(|_| old != new) {
            let standing = &mut self.standings[child];
            recount(&mut standing.unreadable_inputs, !old.is_readable(), !new.is_readable());
            if let Some(reader) = standing.running {
                self.unbriefed.insert(self.places[&self.history.attempt(reader).worker]);
            }
            self.settle_readiness(child);
        }
    }

    fn settle_demand(&mut self, id: TaskId) {
        let (task, standing) = (self.setup.task(id), &mut self.standings[id]);
        let needed = standing.wanted_children > 0;
        let state = self.history.current(id).map(|(_, attempt)| attempt.state);
        let wanted = match state {
            None => task.children.is_empty() || needed,
            Some(state) => state == State::Done && !standing.supply.is_readable() && needed,
        };
        let new = Demand { wanted, undone: state != Some(State::Done) };
        let old = mem::replace(&mut standing.demand, new);
        for input in task.inputs.iter().take_while(|_| old != new) {
            let parent = &mut self.standings[input.parent];
            recount(&mut parent.wanted_children, old.wanted, new.wanted);
            recount(&mut parent.undone_children, old.undone, new.undone);
            recount(&mut parent.pending_children, old.is_pending(), new.is_pending());
            self.unsettled.insert(input.parent);
        }
    }

    fn settle_worker(&mut self, task: TaskId) {
        let current = self.history.current(task).filter(|(_, one)| one.state == State::Running);
        let new = current.map(|(version, _)| version);
        let old = mem::replace(&mut self.standings[task].running, new);
        for (version, running) in [(old, None), (new, new)] {
            if let Some(version) = version.filter(|_| old != new) {
                let place = self.places[&self.history.attempt(version).worker];
                self.sites[place].running = running;
                self.site_changed(place);
            }
        }
    }

    fn settle_readiness(&mut self, task: TaskId) {
        let Standing { urgency, demand, unreadable_inputs, .. } = self.standings[task];
        let is_ready =
            demand.wanted && unreadable_inputs == 0 && !self.history.tasks[task].suspended;
        include(&mut self.ready, (urgency, task), is_ready);
        include(&mut self.untried.tasks, (urgency, task), is_ready);
        self.shortlists.values_mut().for_each(|list| list.revise((urgency, task), is_ready));
    }
}

/// Updates a count of things for one that `was` among them, and now `is`.
fn recount(count: &mut usize, was: bool, is: bool) {
    *count = *count + usize::from(is) - usize::from(was);
}
