//! Opening an actor to messages from other hosts, and answering those that ask.

use std::{any::Any, rc::Rc};

use actix::{
    Actor, Addr, AsyncContext, Context, Handler, Message, WrapFuture, dev::MessageResponse,
};
use tokio::sync::oneshot;

use crate::{
    Host, Node, Wire,
    backend::{Call, PayloadType},
    pump::{Handle, Inbox},
    request::Reply,
    router::Label,
    spare,
};

/// A running actor, which can be told to [`accept`](Self::accept) messages from other hosts.
pub struct Listener<A: Actor<Context = Context<A>>> {
    pub(crate) node: Node,
    addr: Addr<A>,
    pub(crate) inbox: Rc<Inbox<A>>,
}

impl<A: Actor<Context = Context<A>>> Listener<A> {
    /// Routes this host's messages of type `M` to the actor. The handler's result answers
    /// [`Node::ask`].
    ///
    /// # Panics
    ///
    /// If another running actor on the host accepts `M`.
    #[track_caller]
    pub fn accept<M>(self) -> Self
    where
        A: Handler<M>,
        M: Message<Result: Wire> + Wire,
    {
        self.route(PayloadType::of::<M>(), handle::<A, M>);
        self
    }

    #[track_caller]
    pub(crate) fn route(&self, accepted: PayloadType, handle: Handle<A>) {
        assert!(
            self.node.0.router.add(
                accepted,
                self.inbox.queue.clone(),
                self.inbox.add_handler(handle)
            ),
            "two actors on {} accept {}; give each its own type of message",
            self.node.host(),
            (accepted.name)()
        );
        self.node.backend().accepts(accepted);
    }

    /// The actor's address, for others on the same host.
    pub fn addr(&self) -> Addr<A> {
        self.addr.clone()
    }
}

impl Node {
    /// Opens an actor to the network from within, usually in `started`. This suits actors that
    /// actix starts, as with `start` or `Supervisor::start`. The actor then runs until it stops
    /// itself.
    pub fn listen<A: Actor<Context = Context<A>>>(&self, ctx: &mut Context<A>) -> Listener<A> {
        let inbox = Rc::new(Inbox::new());
        self.pump(ctx, inbox.clone());
        Listener { node: self.clone(), addr: ctx.address(), inbox }
    }
}

pub(crate) fn handle<A, M>(
    node: &Node,
    actor: &mut A,
    ctx: &mut Context<A>,
    label: &Label,
    payload: Box<dyn Any>,
) where
    A: Actor<Context = Context<A>> + Handler<M>,
    M: Message<Result: Wire> + Wire,
{
    let message = spare::unpack(payload.downcast::<M>().expect("messages are routed by type"));
    node.0.sender.set(Some(label.from));
    let response = actor.handle(message, ctx);
    node.0.sender.set(None);
    match label.call {
        Call::Request(number) => answer::<A, M>(node, actor, ctx, (label.from, number), response),
        _ => response.handle(ctx, None),
    }
}

#[inline(never)]
fn answer<A, M>(
    node: &Node,
    actor: &mut A,
    ctx: &mut Context<A>,
    (from, number): (Host, u64),
    response: A::Result,
) where
    A: Actor<Context = Context<A>> + Handler<M>,
    M: Message<Result: Wire> + Wire,
{
    let reply = move |node: &Node, result| {
        node.backend().send(from, Call::Reply(number), spare::pack(Reply::<M>(result)), 0);
    };
    let (answer, mut answered) = oneshot::channel();
    response.handle(ctx, Some(answer));
    if let Ok(result) = answered.try_recv() {
        return reply(node, result);
    }
    let node = node.clone();
    let later = async move {
        if let Ok(result) = answered.await {
            reply(&node, result);
        }
    };
    ctx.spawn(later.into_actor(actor));
}
