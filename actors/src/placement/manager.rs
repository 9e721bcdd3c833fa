//! The placement manager: it detects failures, and replaces the copies that they break.

use std::{collections::BTreeSet, io, rc::Rc};

use actix::prelude::*;
use shakedown_node::{Host, Node, Time};

use super::{
    Deployment, Duplicate, Plan, availability,
    events::{PlacementEvent, Planned},
    messages::{Assign, Poll, Status},
    solver::Placer,
};
use crate::shared::{AnnouncementFilter, Commit, Detection, Watch, boot_from_disk};

const PLAN_KEY: &str = "plan";

pub(super) struct Manager {
    node: Node,
    deployment: Rc<Deployment>,
    /// Each component's availability.
    up: Vec<f64>,
    version: u64,
    plan: Plan,
    /// For each node.
    assignments: Vec<Assign>,
    news: Vec<News>,
    reports: AnnouncementFilter,
    /// The components that it believes to be down.
    suspected: BTreeSet<usize>,
    /// Whether the last review moved an application, which may have made room for another.
    has_moved: bool,
}

/// What the manager has heard from one node.
#[derive(Clone)]
struct News {
    watch: Watch,
    /// When its present run of reports began.
    since: Option<Time>,
    silent_neighbours: Vec<Host>,
}

impl Manager {
    pub fn boot(node: &Node, deployment: Rc<Deployment>) {
        boot_from_disk(node, move |node| {
            let stored: Option<(u64, Plan)> = node.disk().read(PLAN_KEY)?;
            if stored.as_ref().is_some_and(|(_, plan)| !deployment.problem.is_valid_plan(plan)) {
                let message = format!("`{PLAN_KEY}` does not fit the network and the applications");
                return Err(io::Error::new(io::ErrorKind::InvalidData, message));
            }
            let (version, plan) = stored.unwrap_or_else(|| (0, deployment.first_plan.clone()));
            let watch = Watch::new(node.now(), deployment.parameters.heartbeat.into());
            let news = News { watch, since: None, silent_neighbours: Vec::new() };
            let manager = Self {
                node: node.clone(),
                deployment: deployment.clone(),
                assignments: Deployment::assignments(deployment.nodes.len(), &plan, version),
                up: deployment.problem.substrate.availabilities(),
                version,
                plan,
                news: vec![news; deployment.nodes.len()],
                reports: AnnouncementFilter::default(),
                suspected: BTreeSet::new(),
                has_moved: false,
            };
            node.start(manager).accept::<Status>().accept::<Poll>();
            Ok(())
        });
    }

    /// The application's copies in words, and their availability.
    fn describe(&self, application: usize) -> (String, f64) {
        let copies = &self.plan[application];
        (self.deployment.describe(copies), availability(copies, &self.up))
    }

    fn announce_first_plan(&self) {
        for application in 0..self.plan.len() {
            let (copies, availability) = self.describe(application);
            self.node.emit(match self.plan[application].is_empty() {
                true => PlacementEvent::Rejected { application },
                false => PlacementEvent::Placed { application, copies, availability },
            });
        }
    }

    fn is_silent(&self, node: usize) -> bool {
        let detection = Detection::Timeout(self.deployment.parameters.silence_allowed());
        self.news[node].watch.suspects(detection, self.node.now())
    }

    /// The silent nodes, and the links over which one end does not hear the other.
    fn suspects(&self) -> BTreeSet<usize> {
        let Deployment { parameters, problem, nodes, .. } = &*self.deployment;
        // To miss a node that is down, or has only just come back, says nothing of the link.
        let is_steady = |node: usize| {
            let is_old = |since| self.node.now() - since >= parameters.silence_allowed();
            !self.is_silent(node) && self.news[node].since.is_some_and(is_old)
        };
        let misses =
            |node: usize, other: usize| self.news[node].silent_neighbours.contains(&nodes[other]);
        let links = problem.substrate.links.iter().map(|link| link.ends).map(|[one, other]| {
            (misses(one, other) || misses(other, one)) && is_steady(one) && is_steady(other)
        });
        let down = (0..nodes.len()).map(|node| self.is_silent(node)).chain(links);
        down.enumerate().filter_map(|(component, down)| down.then_some(component)).collect()
    }

    fn review(&mut self, ctx: &mut Context<Self>) {
        let suspected = self.suspects();
        if suspected == self.suspected && !self.has_moved {
            return;
        }
        for &changed in suspected.symmetric_difference(&self.suspected) {
            let component = self.deployment.component_name(changed);
            self.node.emit(match suspected.contains(&changed) {
                true => PlacementEvent::Suspects { component },
                false => PlacementEvent::Trusts { component },
            });
        }
        self.suspected = suspected;
        let moved = self.replace_broken_copies();
        self.has_moved = !moved.is_empty();
        if self.has_moved {
            self.version += 1;
            let commit = Commit::on(&self.node).put(PLAN_KEY, &(self.version, &self.plan));
            commit.then(ctx, move |manager: &mut Self, _| manager.publish(&moved));
        }
    }

    /// Copies that are whole stay, and so keep serving. Gives the applications that have changed.
    fn replace_broken_copies(&mut self) -> Vec<usize> {
        let is_whole =
            |copy: &&Duplicate| !copy.components.iter().any(|used| self.suspected.contains(used));
        let whole = |copies: &[Duplicate]| copies.iter().filter(is_whole).cloned().collect();
        let mut broken: Vec<(usize, Vec<Duplicate>)> = (self.plan.iter().enumerate())
            .filter(|(_, copies)| !copies.iter().all(|copy| is_whole(&copy)))
            .map(|(application, copies)| (application, whole(copies)))
            .collect();
        if broken.is_empty() {
            return Vec::new();
        }
        // Those that are down altogether have the first pick of the room.
        broken.sort_by_key(|(_, kept)| kept.len());
        let mut surviving = self.deployment.problem.clone();
        self.suspected.iter().for_each(|&down| surviving.substrate.set_availability(down, 0.0));
        let Some(room) = surviving.room_left(&self.plan) else { return Vec::new() };
        let (mut placer, mut moved) = (Placer::new(&surviving, room), Vec::new());
        for (application, kept) in broken {
            match placer.replace(application, &self.plan[application], &kept) {
                Some(copies) => {
                    self.plan[application] = copies;
                    moved.push(application);
                }
                None => self.node.emit(PlacementEvent::Stranded { application }),
            }
        }
        moved
    }

    fn publish(&mut self, moved: &[usize]) {
        self.node.record(Planned(self.plan.clone()));
        for &application in moved {
            let (copies, availability) = self.describe(application);
            self.node.emit(PlacementEvent::Migrated { application, copies, availability });
        }
        let assignments = Deployment::assignments(self.news.len(), &self.plan, self.version);
        for (number, assignment) in assignments.iter().enumerate() {
            if assignment.services != self.assignments[number].services {
                self.node.send(self.deployment.nodes[number], assignment.clone());
            }
        }
        self.assignments = assignments;
        self.send_directory();
    }

    fn send_directory(&self) {
        self.node.send(self.deployment.client, self.deployment.directory(&self.plan, self.version));
    }
}

impl Actor for Manager {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        match self.version {
            0 => self.announce_first_plan(),
            version => self.node.emit(PlacementEvent::Resumed { version }),
        }
        self.node.record(Planned(self.plan.clone()));
        if self.deployment.parameters.migration {
            self.node.every(ctx, self.deployment.parameters.heartbeat, Self::review);
        }
    }
}

impl Handler<Status> for Manager {
    type Result = ();

    fn handle(&mut self, Status { stamp, services, silent }: Status, _: &mut Context<Self>) {
        let sender = self.node.sender();
        let Some(&number) = self.deployment.numbers.get(&sender) else { return };
        if !self.reports.accept_stamp(sender, stamp) {
            return;
        }
        let (now, was_silent) = (self.node.now(), self.is_silent(number));
        let news = &mut self.news[number];
        news.since = news.since.filter(|_| !was_silent).or(Some(now));
        news.watch.heard(now);
        news.silent_neighbours = silent;
        if services != self.assignments[number].services {
            self.node.send(sender, self.assignments[number].clone());
        }
    }
}

impl Handler<Poll> for Manager {
    type Result = ();

    fn handle(&mut self, Poll { version }: Poll, _: &mut Context<Self>) {
        if version < self.version {
            self.send_directory();
        }
    }
}
