//! All that an actor sees of the world: a [`Node`] that sends, keeps time, draws random numbers,
//! stores, and tells the trace what happened.
//!
//! The same actors run in the `shakedown` simulator and as real processes. This crate links no
//! simulator.
//!
//! ```
//! use actix::prelude::*;
//! use serde::{Deserialize, Serialize};
//! use shakedown_node::Node;
//!
//! #[derive(Message, Serialize, Deserialize)]
//! #[rtype(result = "()")]
//! struct Ping;
//!
//! struct Echo(Node);
//!
//! impl Actor for Echo {
//!     type Context = Context<Self>;
//! }
//!
//! impl Handler<Ping> for Echo {
//!     type Result = ();
//!
//!     fn handle(&mut self, ping: Ping, _: &mut Context<Self>) {
//!         self.0.send(self.0.sender(), ping);
//!     }
//! }
//!
//! // What a host runs each time that it starts.
//! fn boot(node: Node) {
//!     node.start(Echo(node.clone())).accept::<Ping>();
//! }
//! ```

mod alarm;
pub mod backend;
mod channel;
mod disk;
mod fingerprint;
pub mod history;
mod host;
mod imprint;
mod listener;
mod node;
mod payload;
mod pump;
mod request;
mod router;
#[cfg(feature = "runtime")]
pub mod runtime;
mod shortcut;
mod signed;
mod spare;
mod task;
mod time;
mod timer;

pub use alarm::Sleep;
pub use channel::{Break, Broken, Channel};
pub use disk::Disk;
pub use host::Host;
pub use listener::Listener;
pub use node::Node;
pub use payload::Wire;
pub use request::{Ask, Peer, Timeout};
pub use signed::Signed;
pub use time::Time;
