//! A VM: a workspace, and the local authentication that guards it.

use std::rc::Rc;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::Node;

use super::{
    Access, Cloud, Reason,
    gate::{admit, origin, refuse},
    messages::{Answer, Enquiry, Grant, Lease, Note, Request, read_intact, signed_by},
};
use crate::shared::{Commit, boot_from_disk};

const WORKSPACE: &str = "workspace";

/// One value on the disk, so that no crash leaves a tenant's note under another's lease.
#[derive(Clone, Serialize, Deserialize)]
struct Workspace {
    lease: Lease,
    note: Option<Note>,
}

pub(super) struct Vm {
    node: Node,
    cloud: Rc<Cloud>,
    workspace: Option<Workspace>,
    /// Drawn at each start and with each grant, so that a grant which bears it is newer than both.
    nonce: u64,
    enquiry_count: u64,
}

impl Vm {
    pub fn boot(node: &Node, cloud: Rc<Cloud>) {
        boot_from_disk(node, move |node| {
            let workspace = read_intact(node, WORKSPACE)?;
            let vm = Self {
                node: node.clone(),
                cloud: cloud.clone(),
                workspace,
                nonce: node.random(),
                enquiry_count: 0,
            };
            node.start(vm).accept::<Grant>().accept::<Request>();
            Ok(())
        });
    }

    fn enquire(&mut self, _: &mut Context<Self>) {
        let holds = self.workspace.as_ref().map(|workspace| workspace.lease.id);
        self.enquiry_count += 1;
        let enquiry = Enquiry { holds, nonce: self.nonce, sequence: self.enquiry_count };
        self.node.send(self.cloud.naming, enquiry);
    }

    fn save(&mut self, workspace: Workspace) -> Commit {
        Commit::on(&self.node).put(WORKSPACE, &self.node.sign(&*self.workspace.insert(workspace)))
    }
}

impl Actor for Vm {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.enquire(ctx);
        self.node.every(ctx, self.cloud.params.heartbeat, Self::enquire);
    }
}

impl Handler<Grant> for Vm {
    type Result = ();

    fn handle(&mut self, Grant(offer): Grant, ctx: &mut Context<Self>) {
        let Some(offer) = signed_by(&self.node, self.cloud.naming, &offer) else { return };
        if (offer.vm, offer.nonce) != (self.node.host(), self.nonce) {
            return;
        }
        self.nonce = self.node.random();
        let old = self.workspace.as_ref();
        // A late or damaged enquiry can draw a grant of the lease that is already held.
        if old.is_some_and(|old| old.lease == offer.lease) {
            return;
        }
        let note =
            old.filter(|_| !self.cloud.params.erase_on_move).and_then(|old| old.note.clone());
        self.save(Workspace { lease: offer.lease, note }).then(ctx, Self::enquire);
    }
}

impl Handler<Request> for Vm {
    type Result = ();

    fn handle(&mut self, request: Request, ctx: &mut Context<Self>) {
        let Some(Workspace { lease, note }) = self.workspace.clone() else {
            return refuse(&self.node, &request, Reason::Vacant);
        };
        if let Err(reason) = admit(&self.node, &self.cloud, lease.tenant, &request) {
            return refuse(&self.node, &request, reason);
        }
        let (sender, (user, serial)) = (self.node.sender(), origin(&request));
        self.node.record(Access(user));
        let answer = Answer { user, serial, note };
        match request.0.unverified().write.clone() {
            None => self.node.send(sender, answer),
            note => self
                .save(Workspace { lease, note })
                .then(ctx, move |vm, _| vm.node.send(sender, answer)),
        }
    }
}
