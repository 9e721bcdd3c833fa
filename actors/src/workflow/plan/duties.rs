//! What each site is to run, save and drop.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use shakedown_node::Host;

use super::{Plan, Site};
use crate::workflow::{
    Version,
    history::State,
    messages::{Assignment, Duties, Source},
};

/// A site's new duties.
pub struct Briefing {
    pub host: Host,
    pub duties: Duties,
    /// What it is to drop from its memory, and was not before.
    pub freed: Vec<Version>,
}

impl Plan {
    /// The duties that have changed, in the order of the sites.
    pub fn brief(&mut self) -> Vec<Briefing> {
        let places = self.unbriefed.clone().into_iter();
        let mut saves: BTreeMap<_, _> =
            places.map(|place| (place, self.due_saves(place))).collect();
        self.review_data();
        if self.history.over {
            self.unbriefed.extend(0..self.sites.len());
        }
        let mut briefings = Vec::new();
        for place in mem::take(&mut self.unbriefed) {
            let mut duties = Duties::default();
            if !self.history.over {
                let doubtful = mem::take(&mut self.sites[place].doubtful);
                duties = self.duties_of(&self.sites[place], doubtful);
                duties.save = saves.remove(&place).unwrap_or_else(|| self.due_saves(place));
            }
            let site = &mut self.sites[place];
            if site.duties.as_ref() != Some(&duties) {
                let old = site.duties.replace(duties.clone()).unwrap_or_default();
                self.unsettled
                    .extend(duties.free.symmetric_difference(&old.free).map(|it| it.task));
                let freed = duties.free.difference(&old.free).copied().collect();
                briefings.push(Briefing { host: site.host, duties, freed });
            }
        }
        briefings
    }

    /// Forgets a site's checkpoints that are made or cannot be, and gives those that are next.
    fn due_saves(&mut self, place: usize) -> Vec<(Source, u64)> {
        let mut saves = mem::take(&mut self.sites[place].saves);
        let (Site { inventory, status, .. }, mut ended) = (&self.sites[place], Vec::new());
        let source = |version: Version, generation| {
            let is_saved = inventory.of(version).saved >= Some(generation);
            let host = self.sources(version).next().filter(|_| !is_saved);
            ended.extend(host.is_none().then_some(version.task));
            Some(Source { version, host: host?, bytes: self.setup.task(version.task).output_bytes })
        };
        let due = saves.order(source, |host| {
            status.as_ref().is_some_and(|own| own.unreachable.contains(&host))
        });
        self.unreviewed.extend(ended);
        self.sites[place].saves = saves;
        due
    }

    /// Memory is not held for a level that is out of reach.
    fn awaits_saving(&self, version: Version) -> bool {
        let sites = self.holders_of(version).map(|place| &self.sites[place]);
        sites.iter().any(|site| site.status.is_some() && site.saves.contains(version))
    }

    /// Finds the sites that hold data which is no longer needed.
    fn review_data(&mut self) {
        for task in mem::take(&mut self.unreviewed) {
            for (version, _) in self.history.attempts(task) {
                for place in self.holders_of(version) {
                    let site = &self.sites[place];
                    if self.should_free(site, version) || self.should_discard(site, version) {
                        self.sites[place].doubtful.insert(version);
                        self.unbriefed.insert(place);
                    }
                }
            }
        }
    }

    /// All but its checkpoints.
    fn duties_of(&self, site: &Site, mut doubtful: BTreeSet<Version>) -> Duties {
        doubtful.extend(site.duties.iter().flat_map(|old| old.free.iter().chain(&old.discard)));
        let doubtful = || doubtful.iter().copied();
        Duties {
            run: site.running.map(|version| self.assignment(site.host, version)),
            save: Vec::new(),
            free: doubtful().filter(|&version| self.should_free(site, version)).collect(),
            discard: doubtful().filter(|&version| self.should_discard(site, version)).collect(),
        }
    }

    fn assignment(&self, worker: Host, version: Version) -> Assignment {
        let inputs = self.history.attempt(version).inputs.iter();
        // An input has no source only if the worker has it already.
        let inputs = inputs.zip(&self.setup.task(version.task).inputs).map(|(&version, input)| {
            let host = self.source_for(worker, version).unwrap_or(worker);
            Source { version, host, bytes: input.bytes }
        });
        let repaired = self.history.tasks[version.task].repaired;
        Assignment { version, inputs: inputs.collect(), repaired }
    }

    /// A site may report a version that the history lacks, which is void.
    fn should_free(&self, site: &Site, version: Version) -> bool {
        let freed = site.duties.as_ref().is_some_and(|old| old.free.contains(&version));
        let needed =
            || self.standings[version.task].pending_children > 0 || self.awaits_saving(version);
        site.inventory.of(version).in_memory
            && (freed || self.history.state(version) == State::Void || !needed())
    }

    fn should_discard(&self, site: &Site, version: Version) -> bool {
        site.inventory.of(version).saved.is_some() && self.history.state(version) == State::Void
    }
}
