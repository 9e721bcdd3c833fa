//! Running the same actors as a real process. This needs the `runtime` feature.
//!
//! A [`Runtime`] puts a [`Transport`], a [`Store`] and perhaps [`Keys`] behind the node handle. Use
//! [`Udp`], [`Folder`] and [`Ed25519`], or your own.

mod ed25519;
mod envelope;
mod fatal;
mod folder;
mod real;
mod udp;

use std::{any::Any, convert::Infallible, io, rc::Rc};

/// The version whose keys [`Ed25519`] takes.
pub use ed25519_dalek;
use tokio::{
    sync::mpsc,
    task::{LocalSet, spawn_local},
};

use self::real::Real;
pub use self::{ed25519::Ed25519, folder::Folder, udp::Udp};
use crate::{Host, Node};

/// Carries messages between hosts. It may lose, repeat and reorder them, but not split or alter them.
pub trait Transport: 'static {
    /// Sends without waiting. A message that is lost, as to a peer that is down, is no error. An
    /// error means that no such message could ever be sent, and ends the run.
    fn send(&self, to: Host, message: &[u8]) -> io::Result<()>;

    /// The next message and its sender, whom actors trust as [`Node::sender`]. An error ends the run.
    fn receive(&self) -> impl Future<Output = io::Result<(Host, Vec<u8>)>>;
}

/// Keeps values by key across crashes. Its errors go to the actor that asked.
pub trait Store: 'static {
    /// The latest value written under `key`, synced or not.
    fn read(&self, key: &str) -> io::Result<Option<Vec<u8>>>;

    /// Takes and writes each value, or removes its key if there is none. It does all or nothing.
    /// If there is no space for a value, the error's kind is [`io::ErrorKind::StorageFull`].
    fn write(&self, changes: &mut [(&str, Option<Vec<u8>>)]) -> io::Result<()>;

    /// The keys that start with `prefix`, in order.
    fn keys(&self, prefix: &str) -> io::Result<Vec<String>>;

    /// Makes all earlier writes safe. One sync runs at a time, while reads and writes go on. To
    /// match the simulated disk, a crash must keep all of a sync's writes or none, and
    /// after an error the writes must stay readable and be covered by the next sync.
    fn sync(&self) -> impl Future<Output = io::Result<()>>;
}

/// This host's signing key, and the means to check every host's signatures.
pub trait Keys: 'static {
    /// This host's signature over `bytes`.
    fn sign(&self, bytes: &[u8]) -> String;

    /// Whether `signer` made `signature` over `bytes`.
    fn verify(&self, signer: Host, bytes: &[u8], signature: &str) -> bool;
}

type Observer = Box<dyn Fn(&dyn Any)>;

/// One real host.
pub struct Runtime<T, S> {
    host: Host,
    transport: T,
    store: S,
    keys: Option<Box<dyn Keys>>,
    observers: Vec<Observer>,
}

impl<T: Transport, S: Store> Runtime<T, S> {
    /// The host with this name.
    pub fn new(host: impl Into<Host>, transport: T, store: S) -> Self {
        Self { host: host.into(), transport, store, keys: None, observers: Vec::new() }
    }

    /// Gives the host keys. Without them, [`Node::sign`] and [`Node::verify`] panic.
    #[must_use]
    pub fn keys(self, keys: impl Keys) -> Self {
        Self { keys: Some(Box::new(keys)), ..self }
    }

    /// Calls `observe` for each `E` that an actor emits or records.
    #[must_use]
    pub fn on<E: 'static>(mut self, observe: impl Fn(&E) + 'static) -> Self {
        let observer = move |event: &dyn Any| event.downcast_ref().into_iter().for_each(&observe);
        self.observers.push(Box::new(observer));
        self
    }

    /// Calls `boot`, as `Sim::host` does, and runs its actors until this future is dropped. Await it
    /// in `#[actix::main]` or `#[tokio::main]`.
    ///
    /// A panic in an actor or in one of its local tasks ends the process with status 101.
    ///
    /// # Errors
    ///
    /// If the transport fails, or an actor sends what can never be sent, such as a message that is
    /// too large or one to an unknown host.
    pub async fn run<R>(self, boot: impl FnOnce(Node) -> R) -> io::Result<Infallible> {
        let (failures, mut failure) = mpsc::unbounded_channel();
        let (to_itself, mut from_itself) = mpsc::unbounded_channel();
        let (syncs, wanted_syncs) = mpsc::unbounded_channel();
        let (host, entropy, runtime) = (self.host, getrandom::u64()?, Rc::new(self));
        let real = Real {
            runtime: runtime.clone(),
            entropy,
            failures: failures.clone(),
            to_itself,
            syncs,
            accepted: Default::default(),
        };
        let node = Node::new(host, real);
        let life = async move {
            drop(boot(node.clone()));
            // Tasks start in order, so the actors are listening before the first message is read.
            spawn_local(real::keep_syncing(runtime.clone(), wanted_syncs));
            let own = node.clone();
            spawn_local(async move {
                while let Some(message) = from_itself.recv().await {
                    envelope::deliver(&own, host, &message);
                }
            });
            spawn_local(async move {
                loop {
                    match runtime.transport.receive().await {
                        Ok((from, message)) => envelope::deliver(&node, from, &message),
                        Err(error) => break failures.send(explain(error, "cannot receive")),
                    }
                    // Actors handle each message before the next is read, so only an actor that
                    // is in `ctx.wait` can fill its inbox.
                    tokio::task::yield_now().await;
                }
            });
            Err(failure.recv().await.expect("the node holds a sender"))
        };
        fatal::exit_on_panic(LocalSet::new().run_until(life)).await
    }
}

fn explain(error: io::Error, what: impl std::fmt::Display) -> io::Error {
    io::Error::new(error.kind(), format!("{what}: {error}"))
}
