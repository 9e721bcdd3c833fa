//! The messaging monitor, through which the managers reach the VMs.

use std::{collections::BTreeMap, rc::Rc};

use actix::prelude::*;
use shakedown_node::Host;

use super::{
    detection::ToDetection,
    recovery::ToRecovery,
    replication::ToReplication,
    staff::Staff,
    vm::{Assign, Done, Heartbeat, Save, Status},
};
use crate::shared::{Checkpoint, ProbeCounter, handlers};

/// Repeat this assignment until the VM has it.
#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct Deliver {
    pub vm: usize,
    pub assign: Assign,
}

struct Link {
    vm: usize,
    assign: Assign,
    confirmed: bool,
}

pub(super) struct Monitor {
    staff: Rc<Staff>,
    links: BTreeMap<Host, Link>,
    /// By VM.
    probes: Vec<ProbeCounter>,
}

impl Monitor {
    pub fn new(staff: &Rc<Staff>) -> Self {
        let probes = vec![ProbeCounter::new(&staff.node); staff.params().vms];
        Self { staff: staff.clone(), links: BTreeMap::new(), probes }
    }

    fn beat(&mut self, _: &mut Context<Self>) {
        for (&host, link) in &self.links {
            if link.confirmed {
                self.staff.node.send(host, Heartbeat { probe: self.probes[link.vm].next_probe() });
            } else {
                self.staff.node.send(host, link.assign);
            }
        }
    }

    /// The sender's link, unless it speaks of another assignment than its own. So a VM that has
    /// restarted and forgotten its task counts as silent.
    fn link(&mut self, version: u64) -> Option<&mut Link> {
        self.links.get_mut(&self.staff.node.sender()).filter(|link| link.assign.version == version)
    }
}

impl Actor for Monitor {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.staff.node.every(ctx, self.staff.params().heartbeat, Self::beat);
    }
}

handlers!(Monitor {
    |monitor, Deliver { vm, assign }: Deliver, _| {
        let host = monitor.staff.cluster.vms[vm];
        monitor.links.insert(host, Link { vm, assign, confirmed: false });
        monitor.staff.node.send(host, assign);
    };
    |monitor, Status { version, step, probe }: Status, _| {
        let Some(link) = monitor.link(version) else { return };
        let (vm, was_confirmed) = (link.vm, std::mem::replace(&mut link.confirmed, true));
        // A duplicated or overtaken status does not show that the VM is still alive.
        if monitor.probes[vm].record_reply(probe) || !was_confirmed {
            monitor.staff.to().detection.do_send(ToDetection::Heard { vm, step });
        }
    };
    |monitor, Done { version, value }: Done, _| {
        let Some(vm) = monitor.link(version).map(|link| link.vm) else { return };
        monitor.staff.to().detection.do_send(ToDetection::Heard { vm, step: 0 });
        monitor.staff.to().replication.do_send(ToReplication::Finished { vm, version, value });
    };
    |monitor, Save { version, progress }: Save, _| {
        if let Some(task) = monitor.link(version).and_then(|link| link.assign.task) {
            let checkpoint = Checkpoint { job: task.job.id, epoch: task.run, progress };
            monitor.staff.to().recovery.do_send(ToRecovery::Save(checkpoint));
        }
    };
});
