//! The problem, its answers, and what they cost.

use std::{borrow::Borrow, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Route, availability, availability::reaches};

/// A physical node.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// The CPU that it offers.
    pub cpu: u64,
    /// The memory that it offers.
    pub memory: u64,
    /// The share of the time that it is up.
    pub availability: f64,
}

/// A physical link.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The numbers of its two nodes.
    pub ends: [usize; 2],
    /// What it carries, in both directions together.
    pub bandwidth: u64,
    /// The share of the time that it is up.
    pub availability: f64,
}

/// The physical network. Its components are numbered from 0: first the nodes, and then the links.
#[derive(Clone, Debug, PartialEq)]
pub struct Substrate {
    /// Its nodes.
    pub nodes: Vec<Machine>,
    /// Its links: at most one between two nodes.
    pub links: Vec<Link>,
}

impl Substrate {
    /// Each component's availability.
    pub fn availabilities(&self) -> Vec<f64> {
        let nodes = self.nodes.iter().map(|node| node.availability);
        nodes.chain(self.links.iter().map(|link| link.availability)).collect()
    }

    pub(super) fn set_availability(&mut self, component: usize, availability: f64) {
        match component.checked_sub(self.nodes.len()) {
            Some(link) => self.links[link].availability = availability,
            None => self.nodes[component].availability = availability,
        }
    }

    /// Its resources are numbered too: each node's CPU, each node's memory, each link's bandwidth.
    pub(super) fn room(&self) -> Room {
        let cpu = self.nodes.iter().map(|node| node.cpu);
        let memory = self.nodes.iter().map(|node| node.memory);
        Room(cpu.chain(memory).chain(self.links.iter().map(|link| link.bandwidth)).collect())
    }

    pub(super) fn to_run(&self, service: &Service, node: usize) -> [(usize, u64); 2] {
        [(node, service.cpu), (self.nodes.len() + node, service.memory)]
    }

    pub(super) fn to_carry(&self, traffic: &VirtualLink, link: usize) -> (usize, u64) {
        (2 * self.nodes.len() + link, traffic.bandwidth)
    }
}

/// A part of an application, which runs on one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    /// The CPU that it needs.
    pub cpu: u64,
    /// The memory that it needs.
    pub memory: u64,
}

/// Traffic between two services.
#[derive(Clone, Debug, PartialEq)]
pub struct VirtualLink {
    /// The numbers of the services.
    pub ends: [usize; 2],
    /// What it needs of each link on its route.
    pub bandwidth: u64,
}

/// A request for placement.
#[derive(Clone, Debug, PartialEq)]
pub struct Application {
    /// Its services: at least one. Requests enter at the first.
    pub services: Vec<Service>,
    /// Its virtual links, which join all of its services.
    pub links: Vec<VirtualLink>,
    /// The availability that it must reach.
    pub required: f64,
}

impl Application {
    /// The CPU that one copy needs.
    pub fn cpu(&self) -> u64 {
        self.services.iter().map(|service| service.cpu).sum()
    }
}

/// One complete copy of an application.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Duplicate {
    pub(super) nodes: Vec<usize>,
    pub(super) routes: Vec<Arc<Route>>,
    pub(super) components: Vec<usize>,
}

impl Duplicate {
    /// The copy with a node for each service and a route for each virtual link.
    pub fn new(substrate: &Substrate, nodes: Vec<usize>, routes: Vec<Arc<Route>>) -> Self {
        let mut components = Vec::with_capacity(16);
        components.extend(&nodes);
        for route in &routes {
            components.extend(&route.nodes);
            components.extend(route.links.iter().map(|link| substrate.nodes.len() + link));
        }
        components.sort_unstable();
        components.dedup();
        Self { nodes, routes, components }
    }

    /// Each service's node.
    pub fn nodes(&self) -> &[usize] {
        &self.nodes
    }

    /// Each virtual link's route.
    pub fn routes(&self) -> &[Arc<Route>] {
        &self.routes
    }
}

/// The components that it needs, relaying nodes included.
impl AsRef<[usize]> for Duplicate {
    fn as_ref(&self) -> &[usize] {
        &self.components
    }
}

/// Each application's copies. A rejected application has none.
pub type Plan = Vec<Vec<Duplicate>>;

/// The slides' four objectives, in their order, so that the lesser score is the better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    /// Applications with no copy.
    pub rejected: u64,
    /// Bandwidth, summed over links.
    pub bandwidth: u64,
    /// CPU, summed over nodes.
    pub cpu: u64,
    /// Copies.
    pub duplicates: u64,
}

impl Score {
    pub(super) fn objectives(self) -> [u64; 4] {
        [self.rejected, self.bandwidth, self.cpu, self.duplicates]
    }
}

impl std::ops::Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            rejected: self.rejected + other.rejected,
            bandwidth: self.bandwidth + other.bandwidth,
            cpu: self.cpu + other.cpu,
            duplicates: self.duplicates + other.duplicates,
        }
    }
}

/// Applications to place on a network.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// The network.
    pub substrate: Substrate,
    /// The applications.
    pub applications: Vec<Application>,
    /// The most copies of one application.
    pub duplicates: usize,
    /// How many of the shortest routes between two nodes may be used.
    pub routes: usize,
    /// Whether two services of one copy may run on the same node.
    pub colocate: bool,
}

impl Problem {
    /// How good `plan` is.
    pub fn score(&self, plan: &Plan) -> Score {
        self.demands(plan).fold(Score::default(), |sum, demand| sum + demand.score)
    }

    /// Whether `plan` stays within every node's CPU and memory and every link's bandwidth.
    pub fn fits(&self, plan: &Plan) -> bool {
        self.room_left(plan).is_some()
    }

    /// Whether `plan`, which may have been damaged on a disk, has the shape of this problem, names
    /// only its components, and fits.
    pub(super) fn is_valid_plan(&self, plan: &Plan) -> bool {
        let Substrate { nodes, links } = &self.substrate;
        let are_below = |indices: &[usize], count| indices.iter().all(|&index| index < count);
        let is_valid_copy = |application: &Application, copy: &Duplicate| {
            copy.nodes.len() == application.services.len()
                && copy.routes.len() == application.links.len()
                && are_below(&copy.nodes, nodes.len())
                && copy.routes.iter().all(|route| {
                    are_below(&route.nodes, nodes.len()) && are_below(&route.links, links.len())
                })
                && *copy == Duplicate::new(&self.substrate, copy.nodes.clone(), copy.routes.clone())
        };
        plan.len() == self.applications.len()
            && self.applications.iter().zip(plan).all(|(application, copies)| {
                copies.len() <= self.duplicates
                    && copies.iter().all(|copy| is_valid_copy(application, copy))
            })
            && self.fits(plan)
    }

    /// How many applications `plan` places with their required availability.
    pub fn satisfied(&self, plan: &Plan) -> usize {
        let up = self.substrate.availabilities();
        let placed = self.applications.iter().zip(plan).filter(|(_, copies)| !copies.is_empty());
        placed
            .filter(|(wanted, copies)| reaches(availability(copies, &up), wanted.required))
            .count()
    }

    pub(super) fn room_left(&self, plan: &Plan) -> Option<Room> {
        let mut room = self.substrate.room();
        self.demands(plan).all(|demand| room.take(&demand.amounts)).then_some(room)
    }

    fn demands(&self, plan: &Plan) -> impl Iterator<Item = Demand> {
        plan.iter().enumerate().map(|(application, copies)| self.demand(application, copies))
    }

    /// Copies pay once for a service on a node, and for a virtual link on a link, that they share.
    pub(super) fn demand(&self, application: usize, copies: &[impl Borrow<Duplicate>]) -> Demand {
        let Application { services, links, .. } = &self.applications[application];
        let (rejected, duplicates) = (copies.is_empty().into(), copies.len() as u64);
        let mut score = Score { rejected, duplicates, ..Score::default() };
        let mut amounts = Vec::with_capacity(16);
        for (number, copy) in copies.iter().map(Borrow::borrow).enumerate() {
            let earlier = || copies[..number].iter().map(Borrow::<Duplicate>::borrow);
            for (index, (service, &node)) in services.iter().zip(&copy.nodes).enumerate() {
                if earlier().all(|other| other.nodes[index] != node) {
                    score.cpu += service.cpu;
                    amounts.extend(self.substrate.to_run(service, node));
                }
            }
            for (index, (traffic, route)) in links.iter().zip(&copy.routes).enumerate() {
                for link in &route.links {
                    if earlier().all(|other| !other.routes[index].links.contains(link)) {
                        score.bandwidth += traffic.bandwidth;
                        amounts.push(self.substrate.to_carry(traffic, *link));
                    }
                }
            }
        }
        Demand { amounts, score }
    }
}

/// What one application's copies need.
pub(super) struct Demand {
    /// By the number of the resource, which may repeat.
    pub amounts: Vec<(usize, u64)>,
    pub score: Score,
}

/// What is free of each resource. A node's CPU has the node's number.
#[derive(Clone)]
pub(super) struct Room(pub Vec<u64>);

impl Room {
    /// Takes all of `amounts` if they fit, and otherwise none.
    pub fn take(&mut self, amounts: &[(usize, u64)]) -> bool {
        for (taken, &(resource, amount)) in amounts.iter().enumerate() {
            if self.0[resource] < amount {
                self.give(&amounts[..taken]);
                return false;
            }
            self.0[resource] -= amount;
        }
        true
    }

    pub fn give(&mut self, amounts: &[(usize, u64)]) {
        amounts.iter().for_each(|&(resource, amount)| self.0[resource] += amount);
    }

    pub fn holds(&mut self, amounts: &[(usize, u64)]) -> bool {
        let fits = self.take(amounts);
        if fits {
            self.give(amounts);
        }
        fits
    }
}
