//! The service that says who is primary and who is backup.

use std::{collections::BTreeMap, io};

use actix::prelude::*;
use shakedown::{Host, Node};
use shakedown_actors::shared::AnnouncementFilter;

use super::{Bug, Event, PING_PERIOD, Ping, View};
use crate::zoo::stable;

/// How many periods of silence make a replica count as dead.
const SILENCE_LIMIT: u32 = 3;

pub struct ViewService {
    node: Node,
    bug: Bug,
    view: View,
    /// Whether the view's backup is known to have the state.
    ready: bool,
    /// The periods since each replica's last ping.
    silence: BTreeMap<Host, u32>,
    pings: AnnouncementFilter,
}

impl ViewService {
    pub fn boot(node: &Node, replicas: &[Host], first: View, bug: Bug) -> io::Result<()> {
        let saved: Option<View> = stable::load(node, "view")?;
        let (view, ready) =
            (saved.unwrap_or(first), saved.is_some() && bug == Bug::ReadyAfterRestart);
        let silence = replicas.iter().map(|&replica| (replica, 0)).collect();
        node.start(Self {
            node: node.clone(),
            bug,
            view,
            ready,
            silence,
            pings: AnnouncementFilter::default(),
        })
        .accept::<Ping>();
        Ok(())
    }

    fn replace_the_dead(&mut self, ctx: &mut Context<Self>) {
        self.silence.values_mut().for_each(|periods| *periods = periods.saturating_add(1));
        if !self.ready && self.bug != Bug::PromoteBeforeTransfer {
            return;
        }
        // A view from a damaged disk may name any host.
        let is_alive = |replica: &Host| {
            self.silence.get(replica).is_some_and(|&periods| periods <= SILENCE_LIMIT)
        };
        let View { number, primary, backup } = self.view;
        let survivor = match (is_alive(&primary), is_alive(&backup)) {
            (true, false) => primary,
            (false, true) => backup,
            _ => return,
        };
        let spare = self.silence.keys().find(|&replica| *replica != survivor && is_alive(replica));
        let Some(&backup) = spare else { return };
        let view = View { number: number + 1, primary: survivor, backup };
        (self.view, self.ready) = (view, false);
        stable::save(&self.node, ctx, "view", &Some(view), move |service| {
            service.node.emit(Event::Announced { view, promoted: survivor != primary });
        });
    }
}

impl Actor for ViewService {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.node.every(ctx, PING_PERIOD, Self::replace_the_dead);
    }
}

impl Handler<Ping> for ViewService {
    type Result = ();

    fn handle(&mut self, Ping { stamp, known, ready }: Ping, _: &mut Context<Self>) {
        if self.pings.accept_stamp(self.node.sender(), stamp) {
            self.silence.insert(self.node.sender(), 0);
        }
        if known < self.view.number {
            self.node.send(self.node.sender(), self.view);
        } else {
            self.ready |= ready;
        }
    }
}
