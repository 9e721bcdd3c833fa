//! The centre's standby. It only keeps the current job moving: since it never accepts or ends a
//! job, no partition between the two can give a job two outcomes.

use std::rc::Rc;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::Node;

use super::{
    Cluster, CowEvent, Plan,
    supervision::{Supervision, Work},
    workstation::Ack,
};
use crate::shared::{AnnouncementFilter, Stamp};

/// The centre is alive, and this is its work.
#[derive(Clone, Debug, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Mirror {
    pub stamp: Stamp,
    pub work: Work,
}

pub(super) struct Standby {
    node: Node,
    cluster: Rc<Cluster>,
    mirrors: AnnouncementFilter,
    supervision: Option<Supervision>,
    /// The wait for the next mirror, or the polling. A standby that has restarted knows of no
    /// work, and so has neither until it hears the centre.
    timer: SpawnHandle,
}

impl Standby {
    pub fn boot(node: &Node, cluster: Rc<Cluster>) {
        let (mirrors, timer) = Default::default();
        let standby = Self { node: node.clone(), cluster, mirrors, supervision: None, timer };
        node.start(standby).accept::<Mirror>().accept::<Ack>();
    }

    fn supervise(&mut self, work: Work, ctx: &mut Context<Self>) {
        self.node.emit(CowEvent::Standby { active: true });
        self.supervision = Some(Supervision::begin(&self.node, self.cluster.clone(), work));
        self.timer = self.node.every(ctx, self.cluster.params.poll_interval, |standby, _| {
            standby.supervision.iter_mut().for_each(Supervision::poll_next);
        });
    }
}

impl Actor for Standby {
    type Context = Context<Self>;
}

impl Handler<Mirror> for Standby {
    type Result = ();

    fn handle(&mut self, Mirror { stamp, work }: Mirror, ctx: &mut Context<Self>) {
        if !self.mirrors.accept_stamp(self.node.sender(), stamp) {
            return;
        }
        if self.supervision.take().is_some() {
            self.node.emit(CowEvent::Standby { active: false });
            self.node.record(Plan(None));
        }
        ctx.cancel_future(self.timer);
        let params = &self.cluster.params;
        let silence = params.round().duration() * (params.missed_polls + 1);
        self.timer =
            self.node.after(ctx, silence, move |standby, ctx| standby.supervise(work, ctx));
    }
}

impl Handler<Ack> for Standby {
    type Result = ();

    fn handle(&mut self, ack: Ack, _: &mut Context<Self>) {
        if let Some(supervision) = &mut self.supervision {
            supervision.acknowledged(ack);
        }
    }
}
