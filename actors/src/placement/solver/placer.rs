//! Placing one application in the room that the others leave.

use shakedown_faults::Seed;

use super::{Budget, centres::Centres, copies::copies};
use crate::placement::{
    Duplicate, Problem, Routes, availability, availability::reaches, model::Room,
};

/// A copy's services lie among this many neighbouring nodes, so that the cost of placing an
/// application hardly grows with the network.
const REGION_SIZE: usize = 5;
/// How many regions are tried before an application is rejected.
const REGIONS: usize = 6;
/// Enough to list every copy of three services in a region.
const STEPS_PER_REGION: u64 = 1500;
/// How many unfinished sets of copies are kept for being preferred, and how many for being available.
const BEAM: usize = 8;

/// Some copies, with their joint availability.
type Set<'a> = (f64, Vec<&'a Duplicate>);

/// Places applications one at a time.
pub(in crate::placement) struct Placer<'a> {
    problem: &'a Problem,
    up: Vec<f64>,
    routes: Routes,
    room: Room,
    centres: Centres,
    /// When set, copies that fill a node are preferred to those that save bandwidth, with noise.
    pub(super) packing: Option<Seed>,
    /// The steps taken so far.
    pub(super) work: u64,
}

impl<'a> Placer<'a> {
    pub fn new(problem: &'a Problem, room: Room) -> Self {
        let routes = Routes::new(&problem.substrate, problem.routes);
        let up = problem.substrate.availabilities();
        let centres = Centres::new(&up[..problem.substrate.nodes.len()], &room);
        Self { problem, up, routes, room, centres, packing: None, work: 0 }
    }

    /// Frees the room of `copies`.
    pub(super) fn release(&mut self, application: usize, copies: &[Duplicate]) {
        let amounts = self.problem.demand(application, copies).amounts;
        self.room.give(&amounts);
        self.centres.update(&amounts, &self.room);
    }

    /// Takes the room of `copies`, which must fit.
    pub(super) fn occupy(&mut self, application: usize, copies: &[Duplicate]) {
        let amounts = self.problem.demand(application, copies).amounts;
        assert!(self.room.take(&amounts), "only copies that fit are chosen");
        self.centres.update(&amounts, &self.room);
    }

    /// Keeps `kept` of the application's `current` copies, and adds others until it reaches its
    /// requirement. If that fails, `current` keeps its room.
    pub fn replace(
        &mut self,
        application: usize,
        current: &[Duplicate],
        kept: &[Duplicate],
    ) -> Option<Vec<Duplicate>> {
        self.release(application, current);
        let found = self.find(application, kept);
        self.occupy(application, found.as_deref().unwrap_or(current));
        found
    }

    fn find(&mut self, application: usize, kept: &[Duplicate]) -> Option<Vec<Duplicate>> {
        let (problem, wanted) = (self.problem, &self.problem.applications[application]);
        if !kept.is_empty() && reaches(availability(kept, &self.up), wanted.required) {
            return Some(kept.to_vec());
        }
        let least_cpu = wanted.services.iter().map(|service| service.cpu).min().unwrap_or(0);
        let (mut candidates, mut covered) = (Vec::new(), Vec::new());
        for _ in 0..REGIONS {
            let usable = |node: usize| {
                let fits = |(resource, amount): (usize, u64)| amount <= self.room.0[resource];
                let mut needs =
                    wanted.services.iter().map(|each| problem.substrate.to_run(each, node));
                self.up[node] > 0.0 && needs.any(|needs| needs.into_iter().all(fits))
            };
            let centre =
                self.centres.first(least_cpu, |node| usable(node) && !covered.contains(&node))?;
            let near = self.routes.around(centre).filter(|&node| usable(node));
            let region: Vec<usize> = near.take(REGION_SIZE.max(wanted.services.len())).collect();
            let mut budget = Budget::of(STEPS_PER_REGION);
            let found = copies(
                problem,
                application,
                &region,
                &mut self.room,
                &mut self.routes,
                &mut budget,
            );
            self.work += STEPS_PER_REGION - budget.left;
            // A listing that was cut short has seen little but copies that start at the centre.
            covered.extend_from_slice(if budget.ran_out { &region[..1] } else { &region });
            candidates
                .extend(found.into_iter().map(|copy| (availability(&[&copy], &self.up), copy)));
            self.rank(application, &mut candidates);
            if let Some(chosen) = self.combine(application, kept, &candidates) {
                return Some(chosen);
            }
        }
        None
    }

    /// Puts the preferred copies first.
    fn rank(&self, application: usize, candidates: &mut [(f64, Duplicate)]) {
        let wanted = &self.problem.applications[application];
        let mut draws = 0;
        candidates.sort_by_cached_key(|(_, copy)| {
            let left_on = |node: &usize| {
                let there = wanted.services.iter().zip(&copy.nodes).filter(|(_, on)| *on == node);
                self.room.0[*node] - there.map(|(service, _)| service.cpu).sum::<u64>()
            };
            let least_left = copy.nodes.iter().map(left_on).min().unwrap_or(0);
            let Some(noise) = self.packing else {
                let links = wanted.links.iter().zip(&copy.routes);
                let loads =
                    links.map(|(traffic, route)| traffic.bandwidth * route.links.len() as u64);
                return (loads.sum(), least_left);
            };
            draws += 1;
            ((least_left + 1) * (4 + noise.nth(draws).below(12)), copy.components.len() as u64)
        });
    }

    /// A beam search for the fewest candidates that bring `kept` up to the requirement.
    fn combine(
        &mut self,
        application: usize,
        kept: &[Duplicate],
        candidates: &[(f64, Duplicate)],
    ) -> Option<Vec<Duplicate>> {
        let (problem, required) = (self.problem, self.problem.applications[application].required);
        let mut beam: Vec<Set<'_>> = vec![(availability(kept, &self.up), kept.iter().collect())];
        for size in kept.len() + 1..=problem.duplicates {
            let finished = beam.iter().filter_map(|set| {
                // Sharing can only do worse than independence.
                let hopeful =
                    |(up, _): &&(f64, _)| reaches(1.0 - (1.0 - set.0) * (1.0 - up), required);
                let mut others = candidates.iter().filter(hopeful);
                others.find_map(|(_, copy)| self.join(application, set, copy, required))
            });
            let finished: Vec<Set<'_>> = finished.collect();
            let cheapest = finished.into_iter().map(|(_, copies)| copies).min_by_key(|copies| {
                let score = problem.demand(application, copies).score;
                (if self.packing.is_some() { 0 } else { score.bandwidth }, score.cpu)
            });
            if cheapest.is_some() || size == problem.duplicates {
                return cheapest.map(|copies| copies.into_iter().cloned().collect());
            }
            let pool =
                shortlist(candidates.iter().map(|(up, copy)| (*up, copy)).collect(), 2 * BEAM);
            let mut grown = Vec::new();
            for set in &beam {
                let joined =
                    pool.iter().filter_map(|(_, copy)| self.join(application, set, copy, 0.0));
                grown.extend(joined.filter(|(up, _)| !reaches(set.0, *up)));
            }
            beam = shortlist(grown, BEAM);
        }
        None
    }

    /// `set` and `copy`, if together they fit and reach `least`.
    fn join<'c>(
        &mut self,
        application: usize,
        (_, set): &Set<'c>,
        copy: &'c Duplicate,
        least: f64,
    ) -> Option<Set<'c>> {
        self.work += 1;
        let joined = [set.as_slice(), &[copy]].concat();
        let up = availability(&joined, &self.up);
        let is_good = reaches(up, least)
            && self.room.holds(&self.problem.demand(application, &joined).amounts);
        is_good.then_some((up, joined))
    }
}

/// The first `count` items, and the `count` most available of the rest.
fn shortlist<T>(mut items: Vec<(f64, T)>, count: usize) -> Vec<(f64, T)> {
    if let Some(rest) = items.get_mut(count..) {
        rest.sort_by(|a, b| b.0.total_cmp(&a.0));
    }
    items.truncate(2 * count);
    items
}
