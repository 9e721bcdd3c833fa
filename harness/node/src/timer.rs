//! Timers, computations and syncs that call back into an actor.

use std::{
    io,
    pin::Pin,
    task::{self, Poll},
    time::Duration,
};

use actix::{Actor, ActorFuture, AsyncContext, Context, SpawnHandle};

use crate::{Node, Sleep, backend::Wait};

/// These follow the host's own clock and speed, where actix's and tokio's timers follow true time.
/// Each returns a handle for `ctx.cancel_future`.
impl Node {
    /// A future that ends after `duration`.
    pub fn sleep(&self, duration: impl Into<Duration>) -> Sleep {
        Sleep::start(self, Wait::Sleep(duration.into()))
    }

    /// A future that stands for a computation of this length.
    pub fn compute(&self, duration: impl Into<Duration>) -> Sleep {
        Sleep::start(self, Wait::Compute(duration.into()))
    }

    /// Calls `then` once, after `delay`.
    pub fn after<A: Actor<Context = Context<A>>>(
        &self,
        ctx: &mut Context<A>,
        delay: impl Into<Duration>,
        then: impl FnOnce(&mut A, &mut Context<A>) + 'static,
    ) -> SpawnHandle {
        once(ctx, self.sleep(delay), |actor, _, ctx| then(actor, ctx))
    }

    /// Calls `then` when a computation of this length is over. Messages are handled meanwhile.
    pub fn after_computing<A: Actor<Context = Context<A>>>(
        &self,
        ctx: &mut Context<A>,
        duration: impl Into<Duration>,
        then: impl FnOnce(&mut A, &mut Context<A>) + 'static,
    ) -> SpawnHandle {
        once(ctx, self.compute(duration), |actor, _, ctx| then(actor, ctx))
    }

    /// Syncs the disk, and calls `then` with the outcome. Messages are handled meanwhile.
    pub fn after_sync<A: Actor<Context = Context<A>>>(
        &self,
        ctx: &mut Context<A>,
        then: impl FnOnce(&mut A, io::Result<()>, &mut Context<A>) + 'static,
    ) -> SpawnHandle {
        once(ctx, Sleep::start(self, Wait::Sync), then)
    }

    /// Calls `tick` after each `period`. A host that was paused ticks once, without catching up.
    pub fn every<A: Actor<Context = Context<A>>>(
        &self,
        ctx: &mut Context<A>,
        period: impl Into<Duration>,
        mut tick: impl FnMut(&mut A, &mut Context<A>) + 'static,
    ) -> SpawnHandle {
        let wait = Wait::Sleep(period.into());
        assert!(wait != Wait::Sleep(Duration::ZERO), "the period of `Node::every` is zero");
        let callback = move |actor: &mut A, _, ctx: &mut Context<A>| tick(actor, ctx);
        Timer { sleep: Sleep::start(self, wait), again: Some(wait), callback }.spawn(ctx)
    }
}

fn once<A: Actor<Context = Context<A>>>(
    ctx: &mut Context<A>,
    sleep: Sleep,
    then: impl FnOnce(&mut A, io::Result<()>, &mut Context<A>) + 'static,
) -> SpawnHandle {
    let mut then = Some(then);
    let callback = move |actor: &mut A, outcome, ctx: &mut Context<A>| {
        then.take().expect("a timer fires once")(actor, outcome, ctx);
    };
    Timer { sleep, again: None, callback }.spawn(ctx)
}

struct Timer<F> {
    sleep: Sleep,
    again: Option<Wait>,
    callback: F,
}

impl<F: 'static> Timer<F> {
    fn spawn<A>(self, ctx: &mut Context<A>) -> SpawnHandle
    where
        A: Actor<Context = Context<A>>,
        Self: ActorFuture<A, Output = ()>,
    {
        self.sleep.node.0.new_timers.add(ctx);
        ctx.spawn(self)
    }
}

// The callback is never pinned.
impl<F> Unpin for Timer<F> {}

impl<A, F> ActorFuture<A> for Timer<F>
where
    A: Actor<Context = Context<A>>,
    F: FnMut(&mut A, io::Result<()>, &mut Context<A>),
{
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        actor: &mut A,
        ctx: &mut Context<A>,
        task: &mut task::Context<'_>,
    ) -> Poll<()> {
        // actix polls one future even after a handler has called `ctx.wait`.
        if ctx.waiting() {
            return Poll::Pending;
        }
        let this = self.get_mut();
        let outcome = std::task::ready!(this.sleep.poll_outcome(task));
        (this.callback)(actor, outcome, ctx);
        if ctx.waiting() {
            this.sleep.node.0.is_awaited.set(true);
        }
        let Some(wait) = this.again else { return Poll::Ready(()) };
        this.sleep.restart(wait);
        this.sleep.poll_outcome(task).map(drop)
    }
}
