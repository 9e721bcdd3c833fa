//! The service that hands out leases.

use std::io;

use actix::prelude::*;
use shakedown::Node;

use super::{Event, LEASE, ToLock, ToWorker};
use crate::zoo::stable;

pub struct Lock {
    node: Node,
    /// The latest lease's.
    token: u64,
    /// The timer that ends the lease, while it is held.
    expiry: Option<SpawnHandle>,
}

impl Lock {
    pub fn boot(node: &Node) -> io::Result<()> {
        let token = stable::load(node, "token")?;
        node.start(Self { node: node.clone(), token, expiry: None }).accept::<ToLock>();
        Ok(())
    }

    fn start_lease(&mut self, ctx: &mut Context<Self>) {
        self.expiry = Some(self.node.after(ctx, LEASE, |lock, _| {
            lock.expiry = None;
            lock.node.emit(Event::Expired { token: lock.token });
        }));
    }
}

impl Actor for Lock {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        // A lease from before the crash may still be running.
        if self.token > 0 {
            self.start_lease(ctx);
        }
    }
}

impl Handler<ToLock> for Lock {
    type Result = ();

    fn handle(&mut self, message: ToLock, ctx: &mut Context<Self>) {
        match (message, self.expiry) {
            (ToLock::Acquire { attempt }, None) => {
                self.token += 1;
                let (worker, token) = (self.node.sender(), self.token);
                self.start_lease(ctx);
                stable::save(&self.node, ctx, "token", &token, move |lock| {
                    lock.node.emit(Event::Granted { worker, token });
                    lock.node.send(worker, ToWorker::Grant { attempt, token });
                });
            }
            (ToLock::Release { token }, Some(expiry)) if token == self.token => {
                ctx.cancel_future(expiry);
                self.expiry = None;
            }
            _ => {}
        }
    }
}
