//! A channel's receiving end.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    rc::Rc,
};

use actix::{Actor, Context, Handler, Message};

use super::{ChannelReceipt, Ordered, Status, WINDOW, fresh_number};
use crate::{
    Host, Listener, Node, Wire,
    backend::PayloadType,
    listener::handle,
    router::{Label, Queue},
};

/// How many of one host's channels are remembered. Each of its restarts leaves some behind.
const CHANNELS_PER_HOST: usize = 256;

impl<A: Actor<Context = Context<A>>> Listener<A> {
    /// Routes the messages of other hosts' [`Channel`](crate::Channel)s of `M` to the actor, each
    /// channel's in order and once.
    ///
    /// # Panics
    ///
    /// If another running actor on the host accepts `M` in order.
    #[track_caller]
    pub fn accept_ordered<M>(self) -> Self
    where
        A: Handler<M>,
        M: Message<Result = ()> + Wire,
    {
        self.route(PayloadType::of::<Ordered<M>>(), |node, _, _, label, payload| {
            sort::<M>(node, label, payload)
        });
        let sorter = Sorter::<M> {
            queue: self.inbox.queue.clone(),
            handler: self.inbox.add_handler(handle_and_confirm::<A, M>),
            incoming: BTreeMap::new(),
        };
        self.node.0.channels.sorters.borrow_mut().insert(TypeId::of::<M>(), Box::new(sorter));
        self
    }
}

/// Puts the channels of one type of message in order, on their way to one actor.
struct Sorter<M> {
    queue: Rc<Queue>,
    handler: usize,
    /// For each host, with the latest used last.
    incoming: BTreeMap<Host, Vec<Incoming<M>>>,
}

struct Incoming<M> {
    channel: u64,
    attempt: u64,
    ticket: u64,
    /// The number of the message whose turn it is.
    next: u64,
    early: BTreeMap<u64, M>,
}

fn sort<M: Wire>(node: &Node, label: &Label, payload: Box<dyn Any>) {
    let from = label.from;
    let mut sorters = node.0.channels.sorters.borrow_mut();
    let sorter = sorters.get_mut(&TypeId::of::<M>()).and_then(|sorter| sorter.downcast_mut());
    let Sorter::<M> { queue, handler, incoming } = sorter.expect("made with the route");
    let ordered = *payload.downcast::<Ordered<M>>().expect("routed by type");
    let (Ordered::Open { channel, .. } | Ordered::Data { channel, .. }) = ordered;
    let known = incoming.entry(from).or_default();
    let place = known.iter().rposition(|known| known.channel == channel);
    let mut own = place.map(|place| known.remove(place));
    match ordered {
        Ordered::Open { attempt, .. } => {
            own.take_if(|own| own.attempt < attempt);
            let own = own.get_or_insert_with(|| Incoming::new(node, channel, attempt));
            node.send(from, own.receipt(Status::Opened { attempt: own.attempt }));
        }
        Ordered::Data { ticket, number, message, .. } => match &mut own {
            Some(own) if own.ticket == ticket => {
                if let Some(receipt) = own.take(number, message) {
                    node.send(from, receipt);
                }
                // They go ahead of all else, so each is handled before the next arrival is sorted.
                for turn in own.release().into_iter().rev() {
                    queue
                        .arrivals
                        .borrow_mut()
                        .push_front((label.for_handler(*handler), Box::new(turn)));
                }
            }
            _ => node.send(from, ChannelReceipt { channel, ticket, status: Status::Unknown }),
        },
    }
    known.extend(own);
    known.drain(..known.len().saturating_sub(CHANNELS_PER_HOST));
}

impl<M> Incoming<M> {
    fn new(node: &Node, channel: u64, attempt: u64) -> Self {
        Self { channel, attempt, ticket: fresh_number(node), next: 0, early: BTreeMap::new() }
    }

    fn receipt(&self, status: Status) -> ChannelReceipt {
        ChannelReceipt { channel: self.channel, ticket: self.ticket, status }
    }

    fn progress(&self, received: u64) -> ChannelReceipt {
        self.receipt(Status::Progress { handled: self.next, received })
    }

    /// Keeps a message that is new, and gives a receipt for one that is early or repeated.
    fn take(&mut self, number: u64, message: M) -> Option<ChannelReceipt> {
        match number.checked_sub(self.next) {
            Some(ahead) if ahead >= WINDOW as u64 => return None,
            Some(_) => _ = self.early.insert(number, message),
            None => {}
        }
        (number != self.next).then(|| self.progress(number))
    }

    /// The messages whose turn has come, each with the receipt to send once it is handled.
    fn release(&mut self) -> Vec<(M, ChannelReceipt)> {
        let mut turns = Vec::new();
        while let Some(message) = self.early.remove(&self.next) {
            self.next += 1;
            turns.push((message, self.progress(self.next - 1)));
        }
        turns
    }
}

fn handle_and_confirm<A, M>(
    node: &Node,
    actor: &mut A,
    ctx: &mut Context<A>,
    label: &Label,
    payload: Box<dyn Any>,
) where
    A: Actor<Context = Context<A>> + Handler<M>,
    M: Message<Result = ()> + Wire,
{
    let (message, receipt) = *payload.downcast::<(M, ChannelReceipt)>().expect("sorted");
    handle::<A, M>(node, actor, ctx, label, Box::new(message));
    node.send(label.from, receipt);
}
