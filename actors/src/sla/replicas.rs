//! The replica manager, which keeps each VM doing what it should.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::Host;

use super::{
    Cause, SlaEvent,
    detector::Health,
    managers::Office,
    recovery::Recover,
    resources::Free,
    scheduler::{End, Requeue},
    vm::{Assign, Order, Status},
};
use crate::shared::{Commit, JobId, Outcome};

/// Run a copy of the job on each of these VMs.
#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct Launch(pub Order, pub Vec<Host>);

#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct Observed(pub Host, pub Status);

/// What one VM should be doing.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Slot {
    assignment: Assign,
    /// The incarnation of the VM that has taken up the order.
    taken_by: Option<u64>,
    /// Whether any copy of the job has been taken up. If none was, their loss is no failure.
    begun: bool,
}

pub(super) struct ReplicaManager {
    office: Office,
    slots: BTreeMap<Host, Slot>,
    /// The busy VMs, by job.
    hosts: BTreeMap<JobId, BTreeSet<Host>>,
    suspects: BTreeSet<Host>,
}

impl ReplicaManager {
    pub fn read(office: &Office) -> io::Result<Self> {
        let slot = |&vm| Ok((vm, office.node.disk().read(&key(vm))?.unwrap_or_default()));
        let slots = office.cluster.vms.iter().map(slot).collect::<io::Result<_>>()?;
        let (hosts, suspects) = Default::default();
        let mut manager = Self { office: office.clone(), slots, hosts, suspects };
        for (vm, job) in Vec::from_iter(manager.copies()) {
            manager.hosts.entry(job).or_default().insert(vm);
        }
        Ok(manager)
    }

    /// Each busy VM, with its job.
    pub fn copies(&self) -> impl Iterator<Item = (Host, JobId)> {
        self.slots.iter().filter_map(|(&vm, slot)| Some((vm, slot.assignment.order?.job.id)))
    }

    fn hosts_of(&self, job: JobId) -> Vec<Host> {
        self.hosts.get(&job).into_iter().flatten().copied().collect()
    }

    fn save(&mut self, vms: &[Host], change: impl Fn(Host, &mut Slot)) -> Commit {
        vms.iter().fold(Commit::on(&self.office.node), |commit, &vm| {
            let slot = self.slots.entry(vm).or_default();
            change(vm, slot);
            commit.put(key(vm), slot)
        })
    }

    /// A VM hears of an assignment only once it is safe, so that no version is used twice.
    fn assign(&mut self, vms: Vec<Host>, order: Option<Order>, ctx: &mut Context<Self>) {
        for &vm in &vms {
            if let Some(Order { job, .. }) = self.slots[&vm].assignment.order {
                let hosts = self.hosts.entry(job.id).or_default();
                hosts.remove(&vm);
                if hosts.is_empty() {
                    self.hosts.remove(&job.id);
                }
            }
            if let Some(Order { job, .. }) = order {
                self.hosts.entry(job.id).or_default().insert(vm);
            }
        }
        let commit = self.save(&vms, |_, slot| {
            let assignment = Assign { version: slot.assignment.version + 1, order };
            *slot = Slot { assignment, ..Slot::default() };
        });
        commit.then(ctx, move |this, _| {
            for vm in vms {
                this.bill(vm);
                this.office.node.send(vm, this.slots[&vm].assignment);
                if order.is_none() {
                    this.office.peers().resources.do_send(Free { vm, used: true });
                }
            }
        });
    }

    fn bill(&self, vm: Host) {
        let class = self.slots[&vm].assignment.order.map(|order| order.ticket.profile.class);
        self.office.node.record(SlaEvent::Billed { vm, class });
    }

    fn lose(&mut self, vm: Host, cause: Cause, ctx: &mut Context<Self>) {
        let Slot { assignment, begun, .. } = self.slots[&vm];
        let Some(order) = assignment.order else { return };
        let (job, peers) = (order.job.id, self.office.peers());
        let left = self.hosts_of(job).len() - 1;
        self.office.node.emit(SlaEvent::CopyLost { job, vm, cause, left });
        match left {
            0 if begun => peers.recovery.do_send(Recover { order, vm, cause }),
            0 => peers.scheduler.do_send(Requeue(job, order.ticket)),
            _ => {}
        }
        self.assign(vec![vm], None, ctx);
    }
}

impl Actor for ReplicaManager {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        self.slots.keys().for_each(|&vm| self.bill(vm));
    }
}

impl Handler<Launch> for ReplicaManager {
    type Result = ();

    fn handle(&mut self, Launch(order, vms): Launch, ctx: &mut Context<Self>) {
        // The detector speaks once, and may have done so since these VMs were chosen.
        for &vm in vms.iter().filter(|vm| self.suspects.contains(vm)) {
            ctx.notify(Recheck(vm));
        }
        self.assign(vms, Some(order), ctx);
    }
}

#[derive(Message)]
#[rtype(result = "()")]
struct Recheck(Host);

impl Handler<Recheck> for ReplicaManager {
    type Result = ();

    fn handle(&mut self, Recheck(vm): Recheck, ctx: &mut Context<Self>) {
        if self.suspects.contains(&vm) {
            self.lose(vm, Cause::Silence, ctx);
        }
    }
}

impl Handler<Health> for ReplicaManager {
    type Result = ();

    fn handle(&mut self, Health { vm, suspected }: Health, ctx: &mut Context<Self>) {
        if suspected {
            self.suspects.insert(vm);
            self.lose(vm, Cause::Silence, ctx);
        } else {
            self.suspects.remove(&vm);
        }
    }
}

impl Handler<Observed> for ReplicaManager {
    type Result = ();

    fn handle(&mut self, Observed(vm, status): Observed, ctx: &mut Context<Self>) {
        let Slot { assignment, taken_by, .. } = self.slots[&vm];
        if taken_by.is_some_and(|incarnation| incarnation != status.echo.incarnation) {
            return self.lose(vm, Cause::Reboot, ctx);
        }
        if status.version != assignment.version {
            return self.office.node.send(vm, assignment);
        }
        let Some(Order { job, .. }) = assignment.order else { return };
        let coverage = self.office.cluster.params.stream.acceptance_coverage;
        match status.value {
            Some(value) if job.accepts(value, coverage) => {
                let outcome = Outcome { job: job.id, value: Some(value) };
                self.office.peers().scheduler.do_send(End(outcome));
                self.assign(self.hosts_of(job.id), None, ctx);
            }
            Some(_) => {
                self.slots.entry(vm).or_default().begun = true;
                self.lose(vm, Cause::WrongResult, ctx);
            }
            None if taken_by.is_none() => {
                let commit = self.save(&self.hosts_of(job.id), |host, slot| {
                    slot.begun = true;
                    slot.taken_by =
                        slot.taken_by.or((host == vm).then_some(status.echo.incarnation));
                });
                commit.then(ctx, |_, _| {});
            }
            None => {}
        }
    }
}

fn key(vm: Host) -> String {
    format!("slot/{vm}")
}
