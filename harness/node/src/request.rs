//! Asking another host, and waiting a limited time for its answer.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    marker::PhantomData,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
    time::Duration,
};

use actix::Message;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    Host, Node, Sleep, Wire,
    backend::{Alarm, Call, Decoder, PayloadType},
    spare,
};

/// No reply came in time. The request may or may not have been handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("no reply from {0} in time")]
pub struct Timeout(pub Host);

/// A handler's result on its way back. Traces and faults call it `Reply<M>`.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "M::Result: Wire")]
pub(crate) struct Reply<M: Message>(pub(crate) M::Result);

struct Open {
    peer: Host,
    expected: fn() -> PayloadType,
    alarm: Rc<Alarm>,
    reply: Option<Box<dyn Any>>,
}

/// The requests that wait for a reply.
pub(crate) struct Requests {
    next: Cell<u64>,
    open: RefCell<FxHashMap<u64, Open>>,
}

impl Requests {
    /// Numbers start at random, so that a reply from before a crash answers nothing after it.
    pub(crate) fn new(entropy: u64) -> Self {
        Self { next: Cell::new(entropy >> 12), open: RefCell::default() }
    }

    /// A number that this host has not used before.
    pub(crate) fn number(&self) -> u64 {
        self.next.replace(self.next.get() + 1)
    }

    /// A reply that is late, repeated or from another host is ignored.
    pub(crate) fn answer(&self, from: Host, number: u64, reply: Box<dyn Any>) {
        if let Some(open) = self.open.borrow_mut().get_mut(&number)
            && open.peer == from
            && (open.expected)().id == (*reply).type_id()
        {
            open.reply.get_or_insert(reply);
            open.alarm.wake();
        }
    }

    pub(crate) fn decoder(&self, number: u64) -> Option<Decoder> {
        self.open.borrow().get(&number).map(|open| (open.expected)().decode)
    }
}

/// A future of the reply to [`Node::ask`].
#[must_use = "the request is sent, but its reply is dropped unless this is awaited"]
pub struct Ask<M> {
    peer: Host,
    number: u64,
    timeout: Sleep,
    message: PhantomData<fn() -> M>,
}

impl<M: Message + 'static> Future for Ask<M> {
    type Output = Result<M::Result, Timeout>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.timeout.node.0.is_awaited.set(true);
        let requests = &self.timeout.node.0.requests;
        let reply =
            requests.open.borrow_mut().get_mut(&self.number).and_then(|open| open.reply.take());
        match reply {
            Some(reply) => {
                Poll::Ready(Ok(spare::unpack(reply.downcast::<Reply<M>>().expect("checked")).0))
            }
            None => self.timeout.poll_outcome(cx).map(|_| Err(Timeout(self.peer))),
        }
    }
}

impl<M> Drop for Ask<M> {
    fn drop(&mut self) {
        self.timeout.node.0.requests.open.borrow_mut().remove(&self.number);
    }
}

impl Node {
    /// Sends `message` once, and yields its handler's result unless `timeout` passes first.
    pub fn ask<M>(&self, to: impl Into<Host>, message: M, timeout: impl Into<Duration>) -> Ask<M>
    where
        M: Message<Result: Wire> + Wire,
    {
        let (peer, timeout, requests) = (to.into(), self.sleep(timeout), &self.0.requests);
        let number = requests.number();
        let (expected, alarm) = (PayloadType::of::<Reply<M>>, timeout.alarm.clone());
        requests.open.borrow_mut().insert(number, Open { peer, expected, alarm, reply: None });
        self.backend().send(peer, Call::Request(number), spare::pack(message), 0);
        Ask { peer, number, timeout, message: PhantomData }
    }

    /// What takes the place of an `Addr` for an actor on another host.
    pub fn peer(&self, host: impl Into<Host>) -> Peer {
        Peer { node: self.clone(), host: host.into(), timeout: Duration::from_secs(1) }
    }
}

/// Another host, with the methods of actix's `Addr`.
#[derive(Clone, Debug)]
pub struct Peer {
    node: Node,
    host: Host,
    timeout: Duration,
}

impl Peer {
    /// Sets how long [`send`](Self::send) waits. The default is one second.
    #[must_use]
    pub fn with_timeout(self, timeout: impl Into<Duration>) -> Self {
        Self { timeout: timeout.into(), ..self }
    }

    /// The host.
    pub fn host(&self) -> Host {
        self.host
    }

    /// As [`Node::send`].
    pub fn do_send(&self, message: impl Wire) {
        self.node.send(self.host, message);
    }

    /// As [`Node::ask`].
    pub fn send<M: Message<Result: Wire> + Wire>(&self, message: M) -> Ask<M> {
        self.node.ask(self.host, message, self.timeout)
    }
}
