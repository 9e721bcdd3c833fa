//! From the history and the hosts' reports to what each host should do. It sends nothing.
//!
//! A workflow may have thousands of tasks, and one report changes little. So each change marks the
//! tasks and the sites that it bears on, and only those are looked at again.

mod duties;
mod saves;
mod shortlist;
mod standing;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    mem,
    rc::Rc,
};

use shakedown_node::Host;

pub use self::duties::Briefing;
use self::{saves::Saves, shortlist::Shortlist, standing::Standing};
use super::{
    Level, Phase, Setup, Status, Version,
    history::{Entry, History},
    inventory::Inventory,
    messages::Duties,
    setup::STORE,
};
use crate::shared::dag::TaskId;

/// A task after its rank in urgency.
type Ranked = (usize, TaskId);

/// A host that may hold data, as the engine knows it.
pub struct Site {
    pub host: Host,
    /// Nothing while it is silent.
    pub status: Option<Status>,
    /// What it was last told.
    pub duties: Option<Duties>,
    inventory: Inventory,
    running: Option<Version>,
    /// Versions that it may have to be told to drop.
    doubtful: BTreeSet<Version>,
    saves: Saves,
}

/// What has changed since tasks were last assigned. The workers that stayed idle then were unfit
/// for the tasks that stayed ready, and need not be tried with them again.
#[derive(Default)]
struct Untried {
    workers: BTreeSet<usize>,
    tasks: BTreeSet<Ranked>,
    /// Whether a host has fallen silent or come back, or lost or regained a source.
    reach_changed: bool,
}

pub struct Plan {
    setup: Rc<Setup>,
    pub history: History,
    /// Entries that are in the history, and have yet to go to the logger.
    pub unlogged: Vec<Entry>,
    /// The workers, and then the store.
    sites: Vec<Site>,
    places: BTreeMap<Host, usize>,
    standings: Vec<Standing>,

    /// Tasks whose standing may be out of date.
    unsettled: BTreeSet<TaskId>,
    /// Tasks whose data may no longer be needed.
    unreviewed: BTreeSet<TaskId>,
    /// Tasks whose data the next periodic checkpoint may have to save.
    uncovered: BTreeSet<TaskId>,
    /// Sites whose duties may be out of date.
    unbriefed: BTreeSet<usize>,

    /// The live workers that run nothing.
    idle: BTreeSet<usize>,
    /// The wanted tasks whose inputs can be had.
    ready: BTreeSet<Ranked>,
    untried: Untried,
    /// For each worker that cannot reach some source.
    shortlists: BTreeMap<usize, Shortlist>,
    /// The tasks that are done, and wanted again because their data is gone.
    pub gone: BTreeSet<TaskId>,
    pub suspended: BTreeSet<TaskId>,
    /// The outputs that are done and not released.
    pub releasable: BTreeSet<TaskId>,
    pub outputs_lacking: BTreeSet<TaskId>,
}

impl Plan {
    pub fn new(setup: &Rc<Setup>, history: History, restarted: bool) -> Self {
        let site = |host| Site {
            host,
            status: (!restarted).then(Status::default),
            duties: (!restarted).then(Duties::default),
            inventory: Inventory::default(),
            running: None,
            doubtful: BTreeSet::new(),
            saves: Saves::default(),
        };
        let mut plan = Self {
            setup: setup.clone(),
            unsettled: (0..history.tasks.len()).collect(),
            history,
            unlogged: Vec::new(),
            sites: setup.holders().map(site).collect(),
            places: setup.holders().zip(0..).collect(),
            standings: Standing::of_all(&setup.dag),
            unreviewed: BTreeSet::new(),
            uncovered: BTreeSet::new(),
            unbriefed: BTreeSet::new(),
            idle: BTreeSet::new(),
            ready: BTreeSet::new(),
            untried: Untried::default(),
            shortlists: BTreeMap::new(),
            gone: BTreeSet::new(),
            suspended: BTreeSet::new(),
            releasable: BTreeSet::new(),
            outputs_lacking: BTreeSet::new(),
        };
        (0..plan.sites.len()).for_each(|place| plan.site_changed(place));
        plan
    }

    pub fn log(&mut self, entry: Entry) {
        self.history.apply(&entry);
        self.unsettled.extend(entry.tasks());
        self.unlogged.push(entry);
    }

    pub fn site(&self, host: Host) -> &Site {
        &self.sites[self.places[&host]]
    }

    /// Takes in a host's news, or with no status its silence.
    pub fn observe(&mut self, host: Host, mut status: Option<Status>) {
        let place = self.places[&host];
        let site = &mut self.sites[place];
        if status.as_ref().is_none_or(|status| status.since.is_none()) {
            self.unsettled.extend(mem::take(&mut site.inventory).versions().map(|one| one.task));
        }
        for (version, copies) in status.iter_mut().flat_map(|it| mem::take(&mut it.changes)) {
            if site.inventory.set(version, copies) {
                site.doubtful.insert(version);
                self.unsettled.insert(version.task);
            }
        }
        let [old, new] =
            [&site.status, &status].map(|status| status.as_ref().map(|it| &it.unreachable));
        if old != new {
            self.unreviewed.extend(site.saves.versions().map(|version| version.task));
            site.saves.requeue();
            self.untried.reach_changed = true;
            match new.is_some_and(|unreachable| !unreachable.is_empty()) && host != STORE {
                true => self.shortlists.insert(place, Shortlist::default()),
                false => self.shortlists.remove(&place),
            };
        }
        site.status = status;
        self.site_changed(place);
    }

    fn site_changed(&mut self, place: usize) {
        let Site { host, status, running, .. } = &self.sites[place];
        if *host == STORE || status.is_none() || running.is_some() {
            self.engage(place);
        } else if self.idle.insert(place) {
            self.untried.workers.insert(place);
        }
        self.unbriefed.insert(place);
    }

    fn engage(&mut self, place: usize) {
        self.idle.remove(&place);
        self.untried.workers.remove(&place);
    }

    /// Has `version` copied to each level. Unless the copy is `fresh`, any earlier one will do.
    pub fn checkpoint(&mut self, version: Version, fresh: bool) {
        let generation = if fresh { self.history.entries } else { 0 };
        for level in &self.setup.levels {
            let host = match level {
                Level::Local => self.history.attempt(version).worker,
                Level::Store => Host::new(STORE),
            };
            let place = self.places[&host];
            self.sites[place].saves.add(version, generation);
            self.unbriefed.insert(place);
        }
    }

    /// Checkpoints the finished versions that a task has yet to read.
    pub fn checkpoint_live_data(&mut self, fresh: bool) {
        self.settle();
        for task in mem::take(&mut self.uncovered) {
            let is_awaited = self.standings[task].undone_children > 0;
            if let Some(version) = self.history.done(task).filter(|_| is_awaited) {
                self.checkpoint(version, fresh);
                include(&mut self.uncovered, task, fresh);
            }
        }
    }

    /// The cheapest place that `reader` can reach.
    fn source_for(&self, reader: Host, version: Version) -> Option<Host> {
        let status = self.site(reader).status.as_ref();
        self.sources(version).find(|host| status.is_none_or(|own| !own.unreachable.contains(host)))
    }

    fn can_fetch(&self, reader: Host, inputs: &[Version]) -> bool {
        inputs.iter().all(|&input| self.source_for(reader, input).is_some())
    }

    /// Running attempts whose worker is silent, or which wait for an input that it cannot get.
    pub fn stranded(&self) -> Vec<Version> {
        let stranded = self.unbriefed.iter().filter_map(|&place| {
            let Site { host, status, running, .. } = &self.sites[place];
            running.filter(|&version| {
                status.as_ref().is_none_or(|status| {
                    status.attempt != Some((version, Phase::Computing))
                        && !self.can_fetch(*host, &self.history.attempt(version).inputs)
                })
            })
        });
        stranded.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Gives idle workers the ready tasks, with the longest way to the end first.
    pub fn assign(&mut self) {
        if self.untried.reach_changed {
            self.untried.workers.clone_from(&self.idle);
        }
        let mut start = (0, 0);
        while !self.idle.is_empty()
            && let Some((rank, task)) = self.first_worth_trying(start)
        {
            start = (rank + 1, 0);
            let inputs = self.inputs_of(task);
            let Some(place) = self.choose_worker(task, &inputs) else { continue };
            self.engage(place);
            let version = Version { task, attempt: self.history.tasks[task].attempts.len() + 1 };
            self.log(Entry::Assigned { version, worker: self.sites[place].host, inputs });
        }
        self.untried = Untried::default();
        self.settle();
    }

    fn inputs_of(&self, task: TaskId) -> Vec<Version> {
        let inputs = self.setup.task(task).inputs.iter();
        inputs.filter_map(|input| self.history.done(input.parent)).collect()
    }

    /// The first task from `start` on that is untried, or that an untried worker can fetch for.
    fn first_worth_trying(&mut self, start: Ranked) -> Option<Ranked> {
        let most_urgent = *self.ready.range(start..).next()?;
        let mut first = self.untried.tasks.range(start..).next().copied();
        let mut shortlists = mem::take(&mut self.shortlists);
        for place in &self.untried.workers {
            let can_fetch =
                |(_, task)| self.can_fetch(self.sites[*place].host, &self.inputs_of(task));
            let own = match shortlists.get_mut(place) {
                Some(shortlist) => shortlist.first(start, &self.ready, can_fetch),
                None => Some(most_urgent),
            };
            first = first.into_iter().chain(own).min();
            if first == Some(most_urgent) {
                break;
            }
        }
        self.shortlists = shortlists;
        first
    }

    /// The idle worker with the largest input if there is one. A worker on which the task has
    /// failed gets it only when no other is alive and can fetch the inputs.
    fn choose_worker(&self, task: TaskId, inputs: &[Version]) -> Option<usize> {
        let shunned = &self.history.tasks[task].shunned;
        let able = |worker: &&Host| {
            self.site(**worker).status.as_ref().is_some_and(|status| {
                status.unreachable.is_empty() || self.can_fetch(**worker, inputs)
            })
        };
        let no_other = || self.setup.workers.iter().filter(able).all(|one| shunned.contains(one));
        let fit = |place: &usize| {
            let worker = &self.sites[*place].host;
            self.idle.contains(place) && able(&worker) && (!shunned.contains(worker) || no_other())
        };
        let near = self.setup.task(task).inputs.iter().filter_map(|input| {
            let place = self.places[&self.standings[input.parent].supply.memory?];
            fit(&place).then_some((input.bytes, Reverse(place)))
        });
        near.max().map(|(_, Reverse(place))| place).or_else(|| self.idle.iter().copied().find(fit))
    }
}

fn include<T: Ord>(set: &mut BTreeSet<T>, item: T, included: bool) {
    if included {
        set.insert(item);
    } else {
        set.remove(&item);
    }
}
