//! A server, which computes one request at a time and remembers nothing across a crash.

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Node};

use crate::shared::{Executor, Job, Progress, Worker, handlers, messages};

/// The key that a server reads before it serves anything.
const SITE: &str = "site";

messages! {
    #[derive(Copy)]
    pub(super) struct Check {
        pub number: u64,
    }

    #[derive(Copy)]
    pub(super) struct Health {
        pub number: u64,
        pub passing: bool,
    }

    /// Opens a connection, which replaces any with a lower number, and sends a request on it.
    #[derive(Copy)]
    pub(super) struct Connect {
        pub connection: u64,
        pub job: Job,
    }

    /// Asks for the latest [`Answer`] again.
    #[derive(Copy)]
    pub(super) struct KeepAlive {
        pub connection: u64,
        /// Counts from 1 on each connection.
        pub sequence_number: u64,
    }

    /// The proxy no longer waits for the response.
    #[derive(Copy)]
    pub(super) struct Close {
        pub connection: u64,
    }

    #[derive(Copy)]
    pub(super) struct Answer {
        pub connection: u64,
        /// That of the [`KeepAlive`] that it answers, or 0.
        pub sequence_number: u64,
        pub state: State,
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum State {
    Refused,
    Open,
    Reset,
    Response { value: u64 },
}

pub(super) struct Server {
    node: Node,
    proxy: Host,
    executor: Executor,
    /// The latest connection, and its state.
    connection: u64,
    state: State,
    /// Whether it failed the latest check.
    pub is_refusing: bool,
}

impl Server {
    pub fn boot(node: &Node, proxy: Host) {
        let server = Self {
            node: node.clone(),
            proxy,
            executor: Executor::new(node),
            connection: 0,
            state: State::Reset,
            is_refusing: false,
        };
        let server = node.start(server).accept::<Check>().accept::<Connect>();
        server.accept::<KeepAlive>().accept::<Close>();
    }

    fn can_serve(&self) -> bool {
        self.node.disk().read_bytes(SITE).is_ok()
    }

    fn check(&mut self, Check { number }: Check) {
        self.is_refusing = !self.can_serve();
        self.node.send(self.proxy, Health { number, passing: !self.is_refusing });
    }

    fn answer(&self, connection: u64, sequence_number: u64) {
        let state = if connection == self.connection { self.state } else { State::Reset };
        self.node.send(self.proxy, Answer { connection, sequence_number, state });
    }
}

impl Actor for Server {
    type Context = Context<Self>;
}

impl Worker for Server {
    fn executor(&mut self) -> &mut Executor {
        &mut self.executor
    }

    fn stepped(&mut self, job: Job, progress: Progress, _: &mut Context<Self>) {
        if job.is_done(progress) {
            self.state = State::Response { value: progress.value };
            self.answer(self.connection, 0);
        }
    }
}

impl Handler<Connect> for Server {
    type Result = ();

    fn handle(&mut self, Connect { connection, job }: Connect, ctx: &mut Context<Self>) {
        if connection > self.connection {
            self.executor.stop(ctx);
            (self.connection, self.state) = (connection, State::Refused);
            if self.can_serve() {
                self.state = State::Open;
                self.executor.start(ctx, job, job.start());
            }
        }
        self.answer(connection, 0);
    }
}

handlers!(Server {
    |server, check: Check, _| server.check(check);
    |server, probe: KeepAlive, _| server.answer(probe.connection, probe.sequence_number);
    |server, Close { connection }: Close, ctx| {
        if connection >= server.connection {
            server.executor.stop(ctx);
            (server.connection, server.state) = (connection, State::Reset);
        }
    };
});
