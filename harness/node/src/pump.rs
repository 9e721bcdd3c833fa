//! Feeding messages from the network to an actor's handlers.
//!
//! A pump runs as a future in the actor's own context, so it calls handlers directly and, like
//! the mailbox, stands still during `ctx.wait`.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    pin::Pin,
    rc::Rc,
    task::{self, Poll},
};

use actix::{Actor, ActorFuture, AsyncContext, Context};

use crate::{
    Node, Time,
    alarm::Keeper,
    backend::RESTLESS,
    payload::short_name,
    router::{Label, Queue},
};

/// Polls of one actor within one millisecond that show an endless loop.
const SPIN_LIMIT: u32 = 1 << 19;

pub(crate) type Handle<A> = fn(&Node, &mut A, &mut Context<A>, &Label, Box<dyn Any>);

pub(crate) struct Inbox<A: Actor<Context = Context<A>>> {
    pub(crate) queue: Rc<Queue>,
    handlers: RefCell<Vec<Handle<A>>>,
    /// Set each time that the pump leaves the actor ready for more.
    pub(crate) drained: Cell<bool>,
    /// How often the pump has been polled. It wraps.
    pub(crate) passes: Cell<u32>,
    /// Where the pump last found the actor.
    pub(crate) actor_address: Cell<usize>,
    /// Set once the actor has waited or stopped, after which the pump may not be its first future.
    pub(crate) has_waited: Cell<bool>,
}

impl<A: Actor<Context = Context<A>>> Inbox<A> {
    pub(crate) fn new() -> Self {
        Self {
            queue: Rc::default(),
            handlers: RefCell::default(),
            drained: Cell::new(false),
            passes: Cell::new(0),
            actor_address: Cell::new(0),
            has_waited: Cell::new(false),
        }
    }

    /// Gives the number by which arrivals name it.
    pub(crate) fn add_handler(&self, handle: Handle<A>) -> usize {
        let mut handlers = self.handlers.borrow_mut();
        handlers.push(handle);
        handlers.len() - 1
    }

    #[inline(always)]
    pub(crate) fn dispatch(
        &self,
        node: &Node,
        actor: &mut A,
        ctx: &mut Context<A>,
        label: &Label,
        payload: Box<dyn Any>,
    ) {
        let handle = self.handlers.borrow()[label.handler];
        handle(node, actor, ctx, label, payload);
    }
}

impl Node {
    pub(crate) fn pump<A>(&self, ctx: &mut Context<A>, inbox: Rc<Inbox<A>>)
    where
        A: Actor<Context = Context<A>>,
    {
        inbox.queue.open.set(true);
        let (keeper, node) = (Keeper::default(), self.clone());
        ctx.spawn(Pump { node, inbox, keeper, spinning_since: None });
    }
}

struct Pump<A: Actor<Context = Context<A>>> {
    node: Node,
    inbox: Rc<Inbox<A>>,
    keeper: Keeper,

    spinning_since: Option<Time>,
}

impl<A: Actor<Context = Context<A>>> Pump<A> {
    /// A `notify` loop never returns from the actor's poll, but it passes here on each round.
    #[cold]
    fn check_for_endless_loop(&mut self) {
        let now = Some(self.node.now());
        assert!(
            std::mem::replace(&mut self.spinning_since, now) != now,
            "{} {RESTLESS}",
            short_name::<A>()
        );
    }
}

impl<A: Actor<Context = Context<A>>> ActorFuture<A> for Pump<A> {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        actor: &mut A,
        ctx: &mut Context<A>,
        task: &mut task::Context<'_>,
    ) -> Poll<()> {
        let this = self.get_mut();
        this.inbox.passes.update(|passes| passes.wrapping_add(1));
        if this.inbox.passes.get().is_multiple_of(SPIN_LIMIT) {
            this.check_for_endless_loop();
        }
        this.keeper.keep(&this.node, task.waker(), &this.inbox.queue.waker);
        this.inbox.actor_address.set(std::ptr::from_mut(actor).addr());
        while !ctx.waiting() {
            let next = this.inbox.queue.arrivals.borrow_mut().pop_front();
            let Some((label, payload)) = next else {
                this.inbox.drained.set(true);
                return Poll::Pending;
            };
            this.inbox.dispatch(&this.node, actor, ctx, &label, payload);
        }
        this.inbox.has_waited.set(true);
        Poll::Pending
    }
}

impl<A: Actor<Context = Context<A>>> Drop for Pump<A> {
    fn drop(&mut self) {
        self.inbox.queue.open.set(false);
    }
}
