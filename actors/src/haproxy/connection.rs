//! The proxy's dealings with one server: its health checks, and one attempt at a time.

use std::{rc::Rc, time::Duration};

use actix::prelude::*;
use shakedown_faults::Span;
use shakedown_node::{Host, Node};

use super::{
    Cluster, Failure,
    health::HealthState,
    server::{Answer, Check, Close, Connect, Health, KeepAlive, State},
};
use crate::shared::handlers;

/// How many keep-alives go out within `timeout_server`.
const KEEP_ALIVES: u32 = 4;

/// Connect after `wait`.
#[derive(Message)]
#[rtype(result = "()")]
pub(super) struct Attempt {
    pub connect: Connect,
    pub wait: Span,
}

/// What a `ServerConnection` reports to the proxy.
#[derive(Message)]
#[rtype(result = "()")]
pub(super) enum ServerEvent {
    Marked { server: usize, up: bool },
    Ended { server: usize, result: Result<u64, Failure> },
}

pub(super) struct ServerConnection {
    node: Node,
    cluster: Rc<Cluster>,
    proxy: Recipient<ServerEvent>,
    server: usize,
    health: HealthState,
    /// The number of the latest check.
    check_number: u64,
    awaits_health: bool,
    session: Option<Session>,
}

struct Session {
    connection: u64,
    /// The keep-alives sent since the last answer, once the connection is open.
    unanswered: Option<u32>,
    /// How many keep-alives have been sent.
    keep_alive_count: u64,
    /// The highest `sequence_number` that has been answered. Any other answer is stale.
    last_answered: Option<u64>,
    timer: SpawnHandle,
}

impl ServerConnection {
    /// The checks are numbered from `check_number + 1`.
    pub fn new(
        node: &Node,
        cluster: Rc<Cluster>,
        server: usize,
        proxy: Recipient<ServerEvent>,
        check_number: u64,
    ) -> Self {
        Self {
            node: node.clone(),
            health: HealthState::new(&cluster.params),
            cluster,
            proxy,
            server,
            check_number,
            awaits_health: false,
            session: None,
        }
    }

    fn host(&self) -> Host {
        self.cluster.vms[self.server]
    }

    fn check(&mut self, ctx: &mut Context<Self>) {
        self.finish_check(false);
        (self.check_number, self.awaits_health) = (self.check_number.wrapping_add(1), true);
        self.node.send(self.host(), Check { number: self.check_number });
        self.node.after(ctx, self.cluster.params.inter, Self::check);
    }

    /// Ends the check that is under way, if any.
    fn finish_check(&mut self, passed: bool) {
        if std::mem::take(&mut self.awaits_health) && self.health.record_result(passed) {
            self.proxy.do_send(ServerEvent::Marked { server: self.server, up: passed });
        }
    }

    fn attempt(&self, Attempt { connect, wait }: Attempt, ctx: &mut Context<Self>) {
        self.node.after(ctx, wait, move |this, ctx| this.connect(connect, ctx));
    }

    fn connect(&mut self, connect: Connect, ctx: &mut Context<Self>) {
        self.node.send(self.host(), connect);
        let timer = self.node.after(ctx, self.cluster.params.timeout_connect, |this, ctx| {
            this.end(Err(Failure::Unanswered), ctx);
        });
        self.session = Some(Session {
            connection: connect.connection,
            unanswered: None,
            keep_alive_count: 0,
            last_answered: None,
            timer,
        });
    }

    fn keep_alive(&mut self, ctx: &mut Context<Self>) {
        let host = self.host();
        match &mut self.session {
            Some(Session {
                connection, unanswered: Some(unanswered), keep_alive_count, ..
            }) if *unanswered < KEEP_ALIVES => {
                *unanswered += 1;
                *keep_alive_count += 1;
                let (connection, sequence_number) = (*connection, *keep_alive_count);
                self.node.send(host, KeepAlive { connection, sequence_number });
            }
            _ => self.end(Err(Failure::Silent), ctx),
        }
    }

    fn end(&mut self, result: Result<u64, Failure>, ctx: &mut Context<Self>) {
        let Some(Session { connection, timer, .. }) = self.session.take() else { return };
        ctx.cancel_future(timer);
        if matches!(result, Err(Failure::Unanswered | Failure::Silent)) {
            self.node.send(self.host(), Close { connection });
        }
        self.proxy.do_send(ServerEvent::Ended { server: self.server, result });
    }
}

impl Actor for ServerConnection {
    type Context = Context<Self>;

    /// The servers' checks are spread evenly over `inter`.
    fn started(&mut self, ctx: &mut Context<Self>) {
        let params = &self.cluster.params;
        let offset = params.inter.millis() * self.server as u64 / params.vms as u64;
        self.node.after(ctx, Span::from_millis(offset), Self::check);
    }
}

impl Handler<Answer> for ServerConnection {
    type Result = ();

    fn handle(&mut self, answer: Answer, ctx: &mut Context<Self>) {
        let Answer { connection, sequence_number, state } = answer;
        let Some(session) = self.session.as_mut().filter(|own| own.connection == connection) else {
            return;
        };
        match state {
            State::Open if session.last_answered >= Some(sequence_number) => {}
            State::Open => {
                session.last_answered = Some(sequence_number);
                if session.unanswered.replace(0).is_none() {
                    let period = self.cluster.params.timeout_server.duration() / KEEP_ALIVES;
                    let period = period.max(Duration::from_millis(1));
                    ctx.cancel_future(session.timer);
                    session.timer = self.node.every(ctx, period, Self::keep_alive);
                }
            }
            State::Refused => self.end(Err(Failure::Refused), ctx),
            State::Reset => self.end(Err(Failure::Reset), ctx),
            State::Response { value } => self.end(Ok(value), ctx),
        }
    }
}

handlers!(ServerConnection {
    |this, attempt: Attempt, ctx| this.attempt(attempt, ctx);
    |this, Health { number, passing }: Health, _| {
        if number == this.check_number {
            this.finish_check(passing);
        }
    };
});
