//! Finding the actor on a host that takes a message.

use std::{
    any::{Any, TypeId},
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
    task::Waker,
};

use crate::{
    Host, Node,
    backend::{Call, Decoder, Payload, PayloadType},
};

/// Why a host did not take a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// No actor on the host has accepted its type.
    NoHandler,
    /// The actor that accepted its type has stopped.
    Stopped,
}

/// Where a message is from, and where on this host it goes.
#[derive(Clone, Copy)]
pub struct Label {
    pub(crate) from: Host,
    pub(crate) call: Call,
    route: usize,
    /// Which of the actor's handlers takes it.
    pub(crate) handler: usize,
    direct_to: Option<usize>,
}

impl Label {
    /// The [place](crate::backend::Task::move_to) of the actor, if it can do without a poll.
    #[inline]
    pub fn direct_to(&self) -> Option<usize> {
        self.direct_to
    }

    pub(crate) fn for_handler(self, handler: usize) -> Self {
        Self { handler, ..self }
    }
}

/// The messages that wait for one actor.
#[derive(Default)]
pub(crate) struct Queue {
    pub(crate) arrivals: RefCell<VecDeque<(Label, Box<dyn Any>)>>,
    pub(crate) waker: RefCell<Option<Waker>>,
    pub(crate) open: Cell<bool>,
    /// Whether the actor can handle the next message without being polled.
    pub(crate) is_direct: Cell<bool>,
    /// Where the backend keeps the actor.
    pub(crate) place: Cell<usize>,
}

impl Queue {
    #[inline]
    pub(crate) fn wake(&self) {
        if let Some(waker) = &*self.waker.borrow() {
            waker.wake_by_ref();
        }
    }
}

struct Route {
    accepted: PayloadType,
    queue: Rc<Queue>,
    handler: usize,
}

#[derive(Default)]
pub(crate) struct Router {
    // A host accepts few types, so a scan beats a map.
    routes: RefCell<Vec<Route>>,
}

impl Router {
    /// Adds a route, unless another running actor has the type.
    pub(crate) fn add(&self, accepted: PayloadType, queue: Rc<Queue>, handler: usize) -> bool {
        let (mut routes, route) = (self.routes.borrow_mut(), Route { accepted, queue, handler });
        match routes.iter_mut().find(|known| known.accepted.id == accepted.id) {
            Some(old) if old.queue.open.get() && !Rc::ptr_eq(&old.queue, &route.queue) => {
                return false;
            }
            Some(old) => *old = route,
            None => routes.push(route),
        }
        true
    }
}

/// For backends.
impl Node {
    /// Hands a message to the actor that accepts its type, or to the request that it answers.
    pub fn deliver(
        &self,
        from: Host,
        call: Call,
        payload: Box<dyn Payload>,
    ) -> Result<(), Refusal> {
        self.post(&self.label(from, call, (*payload).type_id())?, payload);
        Ok(())
    }

    /// The first half of [`deliver`](Self::deliver): finds who takes a message of the type `id`.
    #[inline(always)]
    #[doc(hidden)]
    pub fn label(&self, from: Host, call: Call, id: TypeId) -> Result<Label, Refusal> {
        if let Call::Reply(_) = call {
            return Ok(Label { from, call, route: 0, handler: 0, direct_to: None });
        }
        let routes = self.0.router.routes.borrow();
        let found = routes.iter().enumerate().find(|(_, route)| route.accepted.id == id);
        let (route, &Route { ref queue, handler, .. }) = found.ok_or(Refusal::NoHandler)?;
        if !queue.open.get() {
            return Err(Refusal::Stopped);
        }
        Ok(Label {
            from,
            call,
            route,
            handler,
            direct_to: queue.is_direct.get().then(|| queue.place.get()),
        })
    }

    /// The second half: leaves the message for its actor or its request, and wakes that.
    #[doc(hidden)]
    pub fn post(&self, label: &Label, payload: Box<dyn Any>) {
        if let Call::Reply(number) = label.call {
            return self.0.requests.answer(label.from, number, payload);
        }
        let queue = &self.0.router.routes.borrow()[label.route].queue;
        queue.arrivals.borrow_mut().push_back((*label, payload));
        queue.wake();
    }

    /// The number of messages that wait for the actor that `label` routes to. A reply has no queue.
    #[cfg(feature = "runtime")]
    pub(crate) fn count_queued_messages(&self, label: &Label) -> usize {
        match label.call {
            Call::Reply(_) => 0,
            _ => self.0.router.routes.borrow()[label.route].queue.arrivals.borrow().len(),
        }
    }

    /// How to decode a message that came as bytes, under the name of its type.
    pub fn decoder(&self, name: &str, call: Call) -> Option<Decoder> {
        if let Call::Reply(number) = call {
            return self.0.requests.decoder(number);
        }
        let routes = self.0.router.routes.borrow();
        let accepted =
            routes.iter().map(|route| route.accepted).find(|known| (known.name)() == name);
        accepted.map(|known| known.decode)
    }
}
