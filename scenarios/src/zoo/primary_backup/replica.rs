//! A primary, a backup or a spare, as its view says.

use std::io;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{Host, Node};
use shakedown_actors::shared::Stamp;

use super::{Bug, Event, PING_PERIOD, Ping, View};
use crate::zoo::{
    register::{Register, Request, Response},
    stable,
};

#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    /// The view and the step, which order states that arrive out of order.
    version: (u64, u64),
    register: Register,
}

/// What the primary tells a client once the backup has the state.
#[derive(Serialize, Deserialize)]
struct Answer {
    client: Host,
    response: Response,
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum Replication {
    Copy { view: View, state: State, answer: Option<Answer> },
    Copied { view: View, answer: Option<Answer> },
}

#[derive(Default, Serialize, Deserialize)]
struct Durable {
    view: Option<View>,
    state: State,
}

pub struct Replica {
    node: Node,
    service: Host,
    bug: Bug,
    durable: Durable,
    /// Whether this is the primary, and its backup has the state.
    ready: bool,
    stamp: Stamp,
}

impl Replica {
    pub fn boot(node: &Node, service: Host, bug: Bug) -> io::Result<()> {
        let mut durable: Durable = stable::load(node, "replica")?;
        if bug == Bug::ViewNotPersisted {
            durable.view = None;
        }
        let replica = Self {
            node: node.clone(),
            service,
            bug,
            durable,
            ready: false,
            stamp: Stamp::new(node),
        };
        node.start(replica).accept::<View>().accept::<Replication>().accept::<Request>();
        Ok(())
    }

    fn view_number(&self) -> u64 {
        self.durable.view.map_or(0, |view| view.number)
    }

    fn view_as_primary(&self) -> Option<View> {
        self.durable.view.filter(|view| view.primary == self.node.host())
    }

    fn enter(&mut self, view: View) {
        (self.durable.view, self.ready) = (Some(view), false);
        self.node.set_role("primary", view.primary == self.node.host());
        self.node.set_role("backup", view.backup == self.node.host());
    }

    fn ping(&mut self) {
        let (stamp, known) = (self.stamp.next_stamp(), self.view_number());
        self.node.send(self.service, Ping { stamp, known, ready: self.ready });
        if !self.ready {
            self.copy_to_backup(None);
        }
    }

    fn copy_to_backup(&self, answer: Option<Answer>) {
        let Some(view) = self.view_as_primary() else { return };
        let mut state = self.durable.state.clone();
        state.version.0 = view.number;
        if self.bug == Bug::RetryAppliedTwice {
            state.register.written.clear();
        }
        self.node.send(view.backup, Replication::Copy { view, state, answer });
    }

    fn save(&self, ctx: &mut Context<Self>, then: impl FnOnce(&mut Self) + 'static) {
        stable::save(&self.node, ctx, "replica", &self.durable, then);
    }
}

impl Actor for Replica {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        if let Some(view) = self.durable.view {
            self.enter(view);
        }
        self.ping();
        self.node.every(ctx, PING_PERIOD, |replica, _| replica.ping());
    }
}

impl Handler<View> for Replica {
    type Result = ();

    fn handle(&mut self, view: View, ctx: &mut Context<Self>) {
        if view.number > self.view_number() {
            self.enter(view);
            if self.view_as_primary().is_some() {
                let value = self.durable.state.register.value;
                self.node.emit(Event::Serving { view: view.number, value });
            }
            self.save(ctx, |replica| replica.copy_to_backup(None));
        }
    }
}

impl Handler<Request> for Replica {
    type Result = ();

    fn handle(&mut self, request: Request, ctx: &mut Context<Self>) {
        let (Some(view), Request { client, id, .. }) = (self.durable.view, request) else { return };
        if view.primary != self.node.host() {
            return self.node.send(client, Response::Redirect { id, to: view.primary });
        }
        let state = &mut self.durable.state;
        state.register.apply(request);
        state.version = (view.number, state.version.1 + 1);
        let response = Response::Done { id, value: state.register.value };
        let answer = Some(Answer { client, response });
        if self.bug == Bug::CopyBeforeSync {
            self.copy_to_backup(answer);
            self.save(ctx, |_| {});
        } else {
            self.save(ctx, move |replica| replica.copy_to_backup(answer));
        }
    }
}

impl Handler<Replication> for Replica {
    type Result = ();

    fn handle(&mut self, message: Replication, ctx: &mut Context<Self>) {
        match message {
            Replication::Copy { view, .. } if view.number < self.view_number() => {
                self.node.emit(Event::RefusedOldView { view: view.number, primary: view.primary });
            }
            Replication::Copy { view, state, answer } => {
                self.enter(view);
                if state.version > self.durable.state.version || self.bug == Bug::ApplyOutOfOrder {
                    self.durable.state = state;
                }
                self.save(ctx, move |replica| {
                    replica.node.send(view.primary, Replication::Copied { view, answer });
                });
            }
            Replication::Copied { view, answer } => {
                if Some(view) == self.durable.view && !std::mem::replace(&mut self.ready, true) {
                    self.node.emit(Event::Transferred { view: view.number, backup: view.backup });
                }
                if let Some(Answer { client, response }) = answer {
                    self.node.send(client, response);
                }
            }
        }
    }
}
