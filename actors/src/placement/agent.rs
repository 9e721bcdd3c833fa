//! A node of the network: it runs services, relays requests and watches its links.

use std::{collections::BTreeMap, rc::Rc};

use actix::prelude::*;
use shakedown_node::{Host, Node};

use super::{
    Deployment,
    events::Running,
    messages::{Answer, Assign, Hello, Request, ServiceId, Status, Step},
};
use crate::shared::{AnnouncementFilter, Commit, Detection, Stamp, Watch, boot_from_disk};

const ASSIGNMENT_KEY: &str = "assignment";

pub(super) struct Agent {
    node: Node,
    deployment: Rc<Deployment>,
    version: u64,
    services: BTreeMap<ServiceId, Addr<ServiceActor>>,
    neighbours: BTreeMap<Host, Watch>,
    stamp: Stamp,
    hellos: AnnouncementFilter,
}

impl Agent {
    /// A repaired node restarts its services from its disk, and so needs no manager to come back.
    pub fn boot(node: &Node, deployment: Rc<Deployment>, number: usize) {
        boot_from_disk(node, move |node| {
            let first = || deployment.first_assignments[number].clone();
            let assignment = node.disk().read(ASSIGNMENT_KEY)?.unwrap_or_else(first);
            let watch = Watch::new(node.now(), deployment.parameters.heartbeat.into());
            let links = deployment.problem.substrate.links.iter();
            let ends = links.filter(|link| link.ends.contains(&number)).flat_map(|link| link.ends);
            let others = ends.filter(|&end| end != number);
            let mut agent = Self {
                node: node.clone(),
                deployment: deployment.clone(),
                version: 0,
                services: BTreeMap::new(),
                neighbours: others.map(|end| (deployment.nodes[end], watch)).collect(),
                stamp: Stamp::new(node),
                hellos: AnnouncementFilter::default(),
            };
            let listener = node.create(|ctx| {
                agent.run(assignment, ctx);
                agent
            });
            listener.accept::<Request>().accept::<Assign>().accept::<Hello>();
            Ok(())
        });
    }

    fn run(&mut self, Assign { version, services }: Assign, ctx: &mut Context<Self>) {
        self.version = version;
        for (_, unwanted) in self.services.extract_if(.., |id, _| !services.contains(id)) {
            unwanted.do_send(Stop);
        }
        for id in services {
            let start = || self.node.start(ServiceActor { id, agent: ctx.address() }).addr();
            self.services.entry(id).or_insert_with(start);
        }
        self.node.record(Running(self.services.keys().copied().collect()));
    }

    fn beat(&mut self) {
        let detection = Detection::Timeout(self.deployment.parameters.silence_allowed());
        let (stamp, mut silent) = (self.stamp.next_stamp(), Vec::new());
        for (&neighbour, watch) in &self.neighbours {
            self.node.send(neighbour, Hello { stamp });
            silent.extend(watch.suspects(detection, self.node.now()).then_some(neighbour));
        }
        let services = self.services.keys().copied().collect();
        self.node.send(self.deployment.manager, Status { stamp, services, silent });
    }
}

impl Actor for Agent {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        if self.deployment.parameters.migration {
            self.beat();
            self.node.every(ctx, self.deployment.parameters.heartbeat, |agent, _| agent.beat());
        }
    }
}

impl Handler<Request> for Agent {
    type Result = ();

    fn handle(&mut self, mut request: Request, _: &mut Context<Self>) {
        let Request { application, asked, value, .. } = request;
        match request.steps.pop() {
            Some(Step::Hop(next)) => self.node.send(next, request),
            Some(Step::Serve(service)) => {
                // A request for a service that has moved away is lost.
                if let Some(actor) = self.services.get(&ServiceId { application, service }) {
                    actor.do_send(request);
                }
            }
            None => self.node.send(self.deployment.client, Answer { application, asked, value }),
        }
    }
}

impl Handler<Assign> for Agent {
    type Result = ();

    fn handle(&mut self, assignment: Assign, ctx: &mut Context<Self>) {
        if assignment.version > self.version {
            let commit = Commit::on(&self.node).put(ASSIGNMENT_KEY, &assignment);
            commit.then(ctx, |agent: &mut Self, ctx| agent.run(assignment, ctx));
        }
    }
}

impl Handler<Hello> for Agent {
    type Result = ();

    fn handle(&mut self, Hello { stamp }: Hello, _: &mut Context<Self>) {
        if let Some(watch) = self.neighbours.get_mut(&self.node.sender())
            && self.hellos.accept_stamp(self.node.sender(), stamp)
        {
            watch.heard(self.node.now());
        }
    }
}

/// One service. It keeps no state, so a new one can stand in for it at once.
struct ServiceActor {
    id: ServiceId,
    agent: Addr<Agent>,
}

#[derive(Message)]
#[rtype(result = "()")]
struct Stop;

impl Actor for ServiceActor {
    type Context = Context<Self>;
}

impl Handler<Request> for ServiceActor {
    type Result = ();

    fn handle(&mut self, request: Request, _: &mut Context<Self>) {
        self.agent.do_send(Request { value: self.id.apply(request.value), ..request });
    }
}

impl Handler<Stop> for ServiceActor {
    type Result = ();

    fn handle(&mut self, _: Stop, ctx: &mut Context<Self>) {
        ctx.stop();
    }
}
