//! When a handler may be called without polling its actor, which costs several times what a small
//! handler does.
//!
//! A poll is needed if the handler changed its context, which [`imprint`](crate::imprint) shows.
//! It is also needed if the actor has a future that watches the actor itself and asks for no wake.
//! So the shortcut is for actors whose every future has been one of the handle's timers. Futures
//! are numbered in order, so the number that a probe gets shows whether there have been others.

use std::cell::Cell;

use actix::{Actor, AsyncContext, Context, SpawnHandle, fut::wrap_future};

use crate::Node;

/// A probe costs a poll, so it waits until this many in a row have spawned nothing.
const QUIET_POLLS: u32 = 3;

/// The timers that the latest context to get one has got since they were last counted. Any that
/// are forgotten only close the shortcut.
#[derive(Default)]
pub(crate) struct NewTimers {
    context: Cell<usize>,
    count: Cell<usize>,
}

impl NewTimers {
    #[inline]
    pub(crate) fn add<C>(&self, ctx: &C) {
        self.count.set(self.take(ctx) + 1);
    }

    #[inline]
    pub(crate) fn take<C>(&self, ctx: &C) -> usize {
        let (context, count) = (std::ptr::from_ref(ctx).addr(), self.count.take());
        if self.context.replace(context) == context { count } else { 0 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// The actor may have spawned something, this many polls ago.
    Doubtful(u32),
    /// A probe must go ahead of the next handler.
    Untested,
    /// The probe found nothing, and the next poll clears it away.
    Tested,
    Open,
    Closed,
}

pub(crate) struct Shortcut {
    /// The handle of the actor's last future, if all have been its pump, timers and probes.
    expected: SpawnHandle,
    standing: Standing,
}

impl Shortcut {
    /// For an actor that has only its pump.
    pub(crate) fn new() -> Self {
        Self { expected: SpawnHandle::default().next(), standing: Standing::Doubtful(0) }
    }

    #[inline]
    pub(crate) fn may_be_open(&self) -> bool {
        matches!(self.standing, Standing::Untested | Standing::Open)
    }

    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.standing == Standing::Open
    }

    /// For a wait or a stop, in which actix takes in new futures without another pass.
    #[inline]
    pub(crate) fn doubt(&mut self) {
        if self.standing != Standing::Closed {
            self.standing = Standing::Doubtful(0);
        }
    }

    /// actix makes another pass over an actor's futures whenever it finds a new one.
    #[inline]
    pub(crate) fn note_poll(&mut self, passes: u32) {
        self.standing = match self.standing {
            Standing::Closed => Standing::Closed,
            Standing::Tested => Standing::Open,
            _ if passes != 1 => Standing::Doubtful(0),
            Standing::Doubtful(polls) if polls + 1 < QUIET_POLLS => Standing::Doubtful(polls + 1),
            Standing::Doubtful(_) => Standing::Untested,
            standing => standing,
        };
    }

    #[inline]
    pub(crate) fn count_timers<C>(&mut self, node: &Node, ctx: &C) {
        for _ in 0..node.0.new_timers.take(ctx) {
            self.expected = self.expected.next();
        }
    }

    /// Opens the shortcut or closes it for good. The message waits for the probe to end and call
    /// `post`: actix fills the place of a future that ends with its last one, so a probe that ended
    /// ahead of two that the handler spawned would swap them.
    #[cold]
    pub(crate) fn test<A>(&mut self, ctx: &mut Context<A>, post: impl FnOnce() + 'static)
    where
        A: Actor<Context = Context<A>>,
    {
        let probe = ctx.spawn(wrap_future(async move { post() }));
        self.expected = self.expected.next();
        self.standing = if probe == self.expected { Standing::Tested } else { Standing::Closed };
    }
}
