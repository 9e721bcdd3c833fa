//! Divides the VMs into virtual clusters, moves them, and tells their names.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use actix::prelude::*;
use shakedown_faults::Span;
use shakedown_node::{Host, Node};

use super::{
    Cloud, Tenant, WardenEvent,
    messages::{Enquiry, Grant, Lease, Offer, Resolve, Resolved, read_intact},
};
use crate::shared::{AnnouncementFilter, Commit, Detection, Stamp, Watch, boot_from_disk};

fn lease_key(vm: Host) -> String {
    format!("lease/{vm}")
}

struct Entry {
    lease: Lease,
    /// Kept from the time that the VM is heard to hold the lease.
    watch: Option<Watch>,
    enquiries: AnnouncementFilter,
}

pub(super) struct Naming {
    node: Node,
    cloud: Rc<Cloud>,
    entries: BTreeMap<Host, Entry>,
    clusters: BTreeMap<Tenant, BTreeSet<Host>>,
}

impl Naming {
    pub fn boot(node: &Node, cloud: Rc<Cloud>) {
        boot_from_disk(node, move |node| {
            let tenants = (0..cloud.params.tenants).map(Tenant);
            let clusters = tenants.map(|tenant| (tenant, BTreeSet::new())).collect();
            let mut naming = Self {
                node: node.clone(),
                cloud: cloud.clone(),
                entries: BTreeMap::new(),
                clusters,
            };
            for &vm in &cloud.vms {
                if let Some(lease) = read_intact(node, &lease_key(vm))? {
                    naming.enter(vm, lease);
                }
            }
            node.start(naming).accept::<Enquiry>().accept::<Resolve>();
            Ok(())
        });
    }

    fn enter(&mut self, vm: Host, lease: Lease) {
        let entry = Entry { lease, watch: None, enquiries: AnnouncementFilter::default() };
        if let Some(old) = self.entries.insert(vm, entry) {
            self.clusters.entry(old.lease.tenant).or_default().remove(&vm);
        }
        self.clusters.entry(lease.tenant).or_default().insert(vm);
    }

    /// Gives `vm` a new lease, in the smallest cluster but its own.
    fn lease_anew(&mut self, vm: Host, commit: Commit) -> Commit {
        let others = self.clusters.iter().filter(|(_, vms)| !vms.contains(&vm));
        let (&tenant, _) = others.min_by_key(|(_, vms)| vms.len()).expect("two tenants or more");
        let lease = Lease { id: self.node.random(), tenant };
        self.enter(vm, lease);
        commit.put(lease_key(vm), &self.node.sign(lease))
    }

    fn offered(&self, vm: Host) -> WardenEvent {
        WardenEvent::Offered { vm, tenant: self.entries[&vm].lease.tenant }
    }

    /// Stands for the provider, who reassigns VMs as demand shifts. No tenant gives up its last.
    fn move_one(&mut self, ctx: &mut Context<Self>) {
        let vm = self.cloud.vms[self.node.random_range(0..self.cloud.vms.len() as u32) as usize];
        if self.clusters[&self.entries[&vm].lease.tenant].len() > 1 {
            let commit = self.lease_anew(vm, Commit::on(&self.node));
            commit.then(ctx, move |naming, _| naming.node.emit(naming.offered(vm)));
        }
    }
}

impl Actor for Naming {
    type Context = Context<Self>;

    // A VM without a record, at first or after a disk's fault, is leased anew. To believe the VM
    // instead would let it choose its tenant.
    fn started(&mut self, ctx: &mut Context<Self>) {
        let (cloud, mut commit) = (self.cloud.clone(), Commit::on(&self.node));
        for &vm in &cloud.vms {
            if !self.entries.contains_key(&vm) {
                commit = self.lease_anew(vm, commit);
            }
        }
        commit.then(ctx, move |naming, ctx| {
            cloud.vms.iter().for_each(|&vm| naming.node.record(naming.offered(vm)));
            if cloud.params.move_interval != Span::ZERO {
                naming.node.every(ctx, cloud.params.move_interval, Self::move_one);
            }
        });
    }
}

impl Handler<Enquiry> for Naming {
    type Result = ();

    fn handle(&mut self, Enquiry { holds, nonce, sequence }: Enquiry, _: &mut Context<Self>) {
        let (vm, now) = (self.node.sender(), self.node.now());
        let detection = Detection::Timeout(self.cloud.params.dead_time.into());
        let Some(Entry { lease, watch, enquiries }) = self.entries.get_mut(&vm) else { return };
        let send_grant =
            || self.node.send(vm, Grant(self.node.sign(Offer { vm, lease: *lease, nonce })));
        if holds != Some(lease.id) {
            send_grant();
        } else if !enquiries.accept_stamp(vm, Stamp { incarnation: nonce, serial: sequence }) {
            // A corrupted sequence number makes later enquiries look stale. If the VM is alive, a
            // grant makes it draw a new nonce.
            if watch.is_none_or(|watch| watch.suspects(detection, now)) {
                send_grant();
            }
        } else if let Some(watch) = watch {
            watch.heard(now);
        } else {
            *watch = Some(Watch::new(now, self.cloud.params.heartbeat.into()));
            self.node.emit(WardenEvent::Joined { vm, tenant: lease.tenant });
        }
    }
}

impl Handler<Resolve> for Naming {
    type Result = ();

    fn handle(&mut self, Resolve(tenant): Resolve, _: &mut Context<Self>) {
        let (detection, now) =
            (Detection::Timeout(self.cloud.params.dead_time.into()), self.node.now());
        let is_live =
            |vm: &Host| self.entries[vm].watch.is_some_and(|watch| !watch.suspects(detection, now));
        let vms = self.clusters.get(&tenant).into_iter().flatten().copied().filter(is_live);
        self.node.send(self.node.sender(), Resolved(vms.collect()));
    }
}
