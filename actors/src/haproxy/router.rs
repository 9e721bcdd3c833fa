//! Passing each server's messages to its connection. This is not the proxy's job, since a burst of
//! requests keeps the proxy waiting for its disk, and healthy servers would then seem silent.

use std::collections::BTreeMap;

use actix::prelude::*;
use shakedown_node::{Host, Node};

use super::{
    connection::ServerConnection,
    server::{Answer, Health},
};

pub(super) struct ConnectionRouter {
    node: Node,
    connections: BTreeMap<Host, Addr<ServerConnection>>,
}

impl ConnectionRouter {
    pub fn start_on(node: &Node, connections: BTreeMap<Host, Addr<ServerConnection>>) {
        node.start(Self { node: node.clone(), connections }).accept::<Health>().accept::<Answer>();
    }
}

impl Actor for ConnectionRouter {
    type Context = Context<Self>;
}

impl<M: Message<Result = ()> + Send + 'static> Handler<M> for ConnectionRouter
where
    ServerConnection: Handler<M>,
{
    type Result = ();

    fn handle(&mut self, message: M, _: &mut Context<Self>) {
        if let Some(connection) = self.connections.get(&self.node.sender()) {
            connection.do_send(message);
        }
    }
}
