//! Letting many changes share one sync.

use std::mem;

use actix::prelude::*;

/// Work that is put off until its actor has handled the messages that are waiting for it. That
/// takes no time, and one [`Commit`](super::Commit) can then cover what all of them bring.
pub(crate) struct Backlog<T>(Vec<T>);

impl<T> Backlog<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds `item`, and sees to it that `clear` is called, which must [`take`](Self::take) all.
    pub fn push<A: Actor<Context = Context<A>>>(
        &mut self,
        ctx: &mut Context<A>,
        item: T,
        clear: fn(&mut A, &mut Context<A>),
    ) {
        if self.is_empty() {
            ctx.spawn(fut::ready(()).map(move |(), actor, ctx| clear(actor, ctx)));
        }
        self.0.push(item);
    }

    /// The items, in the order in which they came.
    pub fn take(&mut self) -> Vec<T> {
        mem::take(&mut self.0)
    }
}
