//! The fault detector, which sends heartbeats while there is any job to lose.

use std::collections::{BTreeMap, BTreeSet};

use actix::prelude::*;
use shakedown_node::Host;

use super::{
    SlaEvent,
    managers::Office,
    replicas::Observed,
    vm::{Heartbeat, Status},
};
use crate::shared::{Detection, Freshness, ReplyFilter, Watch};

/// Whether any job is open.
#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct Needed(pub bool);

#[derive(Clone, Copy, Message)]
#[rtype(result = "()")]
pub(super) struct Health {
    pub vm: Host,
    pub suspected: bool,
}

pub(super) struct FaultDetector {
    office: Office,
    watches: BTreeMap<Host, (Watch, ReplyFilter)>,
    suspects: BTreeSet<Host>,
    needed: bool,
    beating: bool,
}

impl FaultDetector {
    pub fn new(office: &Office) -> Self {
        let watch = Watch::new(office.node.now(), office.cluster.params.heartbeat().into());
        let replies = ReplyFilter::new(&office.node);
        let watches = office.cluster.vms.iter().map(|&vm| (vm, (watch, replies))).collect();
        let (office, suspects) = (office.clone(), BTreeSet::new());
        Self { office, watches, suspects, needed: false, beating: false }
    }

    fn beat(&mut self, ctx: &mut Context<Self>) {
        self.beating = self.needed;
        if !self.needed {
            return;
        }
        let Office { node, cluster, .. } = &self.office;
        let (now, detection) = (node.now(), Detection::Timeout(cluster.params.dead_time().into()));
        for (&vm, (watch, replies)) in &mut self.watches {
            if watch.suspects(detection, now) && self.suspects.insert(vm) {
                announce_health(&self.office, Health { vm, suspected: true });
            }
            node.send(vm, Heartbeat { probe: replies.next_probe() });
        }
        node.after(ctx, cluster.params.heartbeat(), Self::beat);
    }
}

fn announce_health(office: &Office, health: Health) {
    office.node.emit(SlaEvent::Suspected { vm: health.vm, suspected: health.suspected });
    office.peers().resources.do_send(health);
    office.peers().replicas.do_send(health);
}

impl Actor for FaultDetector {
    type Context = Context<Self>;
}

impl Handler<Needed> for FaultDetector {
    type Result = ();

    fn handle(&mut self, Needed(needed): Needed, ctx: &mut Context<Self>) {
        self.needed = needed;
        if needed && !self.beating {
            let now = self.office.node.now();
            self.watches.values_mut().for_each(|(watch, _)| watch.excuse(now));
            self.beat(ctx);
        }
    }
}

impl Handler<Status> for FaultDetector {
    type Result = ();

    fn handle(&mut self, status: Status, _: &mut Context<Self>) {
        let (vm, now) = (self.office.node.sender(), self.office.node.now());
        let Some((watch, replies)) = self.watches.get_mut(&vm) else { return };
        match replies.classify_reply(status.echo) {
            Freshness::Stale => return,
            Freshness::Repeated => {}
            Freshness::Fresh | Freshness::Restarted => {
                watch.heard(now);
                if self.suspects.remove(&vm) {
                    announce_health(&self.office, Health { vm, suspected: false });
                }
            }
        }
        self.office.peers().replicas.do_send(Observed(vm, status));
    }
}
