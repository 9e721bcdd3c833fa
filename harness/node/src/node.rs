//! The handle itself.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    fmt::{self, Display},
    rc::Rc,
};

use rand::{
    Rng, RngExt, SeedableRng,
    distr::{
        Distribution, StandardUniform,
        uniform::{SampleRange, SampleUniform},
    },
};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Serialize;

use crate::{
    Disk, Host, Time, Wire,
    backend::{Backend, Call, Fingerprint},
    channel::Channels,
    request::Requests,
    router::Router,
    shortcut::NewTimers,
    spare,
};

/// One host's way to the world, shared by the actors on it. Clones are cheap.
#[derive(Clone)]
pub struct Node(pub(crate) Rc<Shared>);

pub(crate) struct Shared {
    host: Host,
    backend: Box<dyn Backend>,
    pub(crate) router: Router,
    pub(crate) requests: Requests,
    pub(crate) channels: Channels,
    /// The sender of the message that is being handled.
    pub(crate) sender: Cell<Option<Host>>,
    pub(crate) new_timers: NewTimers,
    /// Set whenever a `Sleep` or an `Ask` is polled as a future, or a timer begins a wait.
    pub(crate) is_awaited: Cell<bool>,
    random: RefCell<Xoshiro256PlusPlus>,
    generators: RefCell<BTreeMap<String, u64>>,
}

impl Node {
    /// A node on `backend`. The simulator and the runtime call this for each start of a host.
    pub fn new(host: Host, backend: impl Backend + 'static) -> Self {
        let entropy = backend.entropy();
        Self(Rc::new(Shared {
            host,
            backend: Box::new(backend),
            router: Router::default(),
            requests: Requests::new(entropy),
            channels: Channels::default(),
            sender: Cell::new(None),
            new_timers: NewTimers::default(),
            is_awaited: Cell::new(false),
            random: RefCell::new(Xoshiro256PlusPlus::seed_from_u64(entropy)),
            generators: RefCell::default(),
        }))
    }

    #[inline]
    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// This host.
    pub fn host(&self) -> Host {
        self.0.host
    }

    /// Sends `message` to the actor on host `to` that accepts its type. Like a datagram, it may be
    /// lost, repeated or overtaken, and the sender is not told.
    #[inline]
    pub fn send(&self, to: impl Into<Host>, message: impl Wire) {
        self.send_bulk(to, message, 0);
    }

    /// Sends a message that stands for `bytes` more of data, which take their time on a link with
    /// a bandwidth and no memory.
    #[inline]
    pub fn send_bulk(&self, to: impl Into<Host>, message: impl Wire, bytes: u64) {
        self.backend().send(to.into(), Call::OneWay, spare::pack(message), bytes);
    }

    /// The host that sent the message being handled. No fault can forge it.
    ///
    /// # Panics
    ///
    /// Outside the handler of a message from the network. Read it before starting a future.
    #[inline]
    #[track_caller]
    pub fn sender(&self) -> Host {
        self.0.sender.get().expect("`Node::sender` is known only in a network message's handler")
    }

    /// This host's clock.
    #[inline]
    pub fn now(&self) -> Time {
        self.backend().now()
    }

    /// This host's disk.
    pub fn disk(&self) -> Disk {
        Disk(self.clone())
    }

    /// A random value.
    pub fn random<T>(&self) -> T
    where
        StandardUniform: Distribution<T>,
    {
        self.0.random.borrow_mut().random()
    }

    /// A random value within `range`.
    pub fn random_range<T: SampleUniform>(&self, range: impl SampleRange<T>) -> T {
        self.0.random.borrow_mut().random_range(range)
    }

    /// A new generator for one actor or purpose, whose draws no other draw shifts.
    pub fn rng(&self, purpose: &str) -> impl Rng + Clone + use<> {
        let mut generators = self.0.generators.borrow_mut();
        let made = generators.entry(purpose.to_owned()).or_default();
        *made += 1;
        let seed = Fingerprint::of(&(self.backend().entropy(), purpose, *made));
        Xoshiro256PlusPlus::seed_from_u64(seed.hash)
    }

    /// Tells the story, the trace and the properties that something happened. A string will do.
    pub fn emit<E: Serialize + Display + 'static>(&self, event: E) {
        self.backend().emit(&event, Some(&event));
    }

    /// As [`emit`](Self::emit), for an event that the story leaves out.
    pub fn record<E: Serialize + 'static>(&self, event: E) {
        self.backend().emit(&event, None);
    }

    /// Says whether this host holds `role`, so that faults can name it as `@role`. A crash ends
    /// all roles.
    pub fn set_role(&self, role: &str, held: bool) {
        self.backend().set_role(role, held);
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Node").field(&self.host()).finish()
    }
}
