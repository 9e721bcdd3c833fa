//! Starting actors that the backend polls itself, which is several times faster than a task on
//! tokio's scheduler and lets a test look inside them.

use std::{any::Any, pin::Pin, rc::Rc, task};

use actix::{
    Actor, ActorContext, ActorState, AsyncContext, Context, SpawnHandle, Supervised,
    dev::ContextFut,
};

use crate::{
    Listener, Node, imprint, payload::short_name, pump::Inbox, router::Label, shortcut::Shortcut,
};

/// A running actor.
pub trait Task {
    /// Lets the actor do all that it can.
    fn poll(&mut self, cx: &mut task::Context<'_>) -> Progress;
    /// Tells the actor where the backend keeps it.
    fn move_to(&self, place: usize);
    /// Handles a message that is [`direct_to`](Label::direct_to) this actor, and says whether the
    /// actor must now be polled.
    fn handle(&mut self, label: &Label, payload: Box<dyn Any>) -> bool;
    /// The name of the actor's type.
    fn name(&self) -> fn() -> String;
    /// The actor, once it has finished starting.
    fn actor(&self) -> Option<&dyn Any>;
}

/// How a poll left an actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It is ready for messages, and its mailbox holds a clone of the waker.
    Idle,
    /// It is in `ctx.wait`.
    Blocked,
    /// It has stopped.
    Stopped,
}

type Running<A> = ContextFut<A, Context<A>>;

struct Hosted<A: Actor<Context = Context<A>>> {
    future: Running<A>,
    node: Node,
    inbox: Rc<Inbox<A>>,
    restart: fn(&mut Running<A>) -> bool,
    shortcut: Shortcut,
    /// A poll after `ctx.terminate` would start the actor again, so none must follow.
    has_terminated: bool,
}

impl Node {
    /// Starts `actor` on this host. It runs until it stops itself.
    pub fn start<A: Actor<Context = Context<A>>>(&self, actor: A) -> Listener<A> {
        self.create(|_| actor)
    }

    /// As [`start`](Self::start), for an actor that needs its context to be made.
    pub fn create<A>(&self, make: impl FnOnce(&mut Context<A>) -> A) -> Listener<A>
    where
        A: Actor<Context = Context<A>>,
    {
        self.launch(make, |_| false)
    }

    /// Starts `actor` and, as actix's `Supervisor` does, restarts it whenever it stops.
    pub fn supervise<A: Supervised + Actor<Context = Context<A>>>(&self, actor: A) -> Listener<A> {
        let make = |_: &mut _| actor;
        self.launch(make, |future| {
            // actix restarts only an actor whose address is held, and the network holds none.
            let _held = future.address();
            future.restart()
        })
    }

    fn launch<A>(
        &self,
        make: impl FnOnce(&mut Context<A>) -> A,
        restart: fn(&mut Running<A>) -> bool,
    ) -> Listener<A>
    where
        A: Actor<Context = Context<A>>,
    {
        let mut ctx = Context::new();
        let listener = self.listen(&mut ctx);
        let mut shortcut = Shortcut::new();
        // An earlier context may have had the same address.
        self.0.new_timers.take(&ctx);
        let actor = make(&mut ctx);
        shortcut.count_timers(self, &ctx);
        let (future, inbox) = (ctx.into_future(actor), listener.inbox.clone());
        self.backend().spawn(Box::new(Hosted {
            future,
            node: self.clone(),
            inbox,
            restart,
            shortcut,
            has_terminated: false,
        }));
        listener
    }
}

impl<A: Actor<Context = Context<A>>> Hosted<A> {
    /// actix lends an actor only to its own futures, and polling one of those could run timers
    /// out of turn. So this finds the actor where the pump last saw it, within `self.future`.
    #[inline]
    fn actor_address(&self) -> Option<usize> {
        let address = self.inbox.actor_address.get();
        let offset = address.checked_sub(std::ptr::from_ref(&self.future).addr())?;
        (offset + size_of::<A>() <= size_of::<Running<A>>()).then_some(address)
    }
}

impl<A: Actor<Context = Context<A>>> Task for Hosted<A> {
    fn poll(&mut self, cx: &mut task::Context<'_>) -> Progress {
        let Self { future, node, inbox, shortcut, .. } = self;
        let passes = inbox.passes.get();
        inbox.drained.set(false);
        inbox.queue.is_direct.set(false);
        node.0.is_awaited.set(false);
        if !std::mem::take(&mut self.has_terminated) && Pin::new(&mut *future).poll(cx).is_pending()
        {
            shortcut.note_poll(inbox.passes.get().wrapping_sub(passes));
            shortcut.count_timers(node, future.ctx());
            let is_idle = inbox.drained.get();
            // A later future may have begun a wait, which leaves it as the context's current one.
            // If it also asked for a stop that the actor declined, only what is awaited shows it.
            let may_wait = inbox.has_waited.get()
                || node.0.is_awaited.get()
                || future.ctx().handle() != SpawnHandle::default();
            if may_wait {
                shortcut.doubt();
            }
            inbox.queue.is_direct.set(is_idle && !may_wait && shortcut.may_be_open());
            return if is_idle { Progress::Idle } else { Progress::Blocked };
        }
        if !(self.restart)(future) {
            return Progress::Stopped;
        }
        inbox.has_waited.set(true);
        node.pump(future.ctx(), inbox.clone());
        cx.waker().wake_by_ref();
        Progress::Blocked
    }

    fn move_to(&self, place: usize) {
        self.inbox.queue.place.set(place);
    }

    #[allow(unsafe_code)]
    fn handle(&mut self, label: &Label, payload: Box<dyn Any>) -> bool {
        if !self.shortcut.is_open() {
            let (node, label) = (self.node.clone(), *label);
            self.shortcut.test(self.future.ctx(), move || node.post(&label, payload));
            return true;
        }
        let actor = self.actor_address().expect("an actor that is at rest has been polled");
        let ctx = std::ptr::from_mut(self.future.ctx()).addr();
        let future = std::ptr::from_mut(&mut self.future);
        // SAFETY: as in `actor`, and `&mut self` rules out any other borrow. The actor and its
        // context are apart, since actix lends both to a handler at once.
        let (actor, ctx) = unsafe {
            (
                &mut *future.cast::<A>().with_addr(actor),
                &mut *future.cast::<Context<A>>().with_addr(ctx),
            )
        };
        let Self { node, inbox, .. } = self;
        let is_changed =
            imprint::is_changed_by(ctx, |ctx| inbox.dispatch(node, actor, ctx, label, payload));
        if is_changed && ctx.waiting() {
            self.shortcut.doubt();
            if ctx.state() == ActorState::Stopped {
                actor.stopped(ctx);
                self.has_terminated = true;
            }
        }
        // A channel's handler may have released more messages.
        is_changed || !inbox.queue.arrivals.borrow().is_empty()
    }

    fn name(&self) -> fn() -> String {
        short_name::<A>
    }

    #[allow(unsafe_code)]
    fn actor(&self) -> Option<&dyn Any> {
        let (future, address) = (std::ptr::from_ref(&self.future), self.actor_address()?);
        // SAFETY: the pump saw a live `A` at this address, which lies within `self.future`. That
        // is boxed before its first poll, so it has not moved, and it owns the actor for as long
        // as it lives. The pointer comes from `&self`, which rules out a poll during the borrow.
        Some(unsafe { &*future.cast::<A>().with_addr(address) })
    }
}
