//! Deterministic chaos tests for actix actors.
//!
//! A [`Sim`] runs your actors on simulated hosts, injects [`Fault`]s, and checks named properties.
//! One seed gives one trace, on either [`Engine`] and on any machine. A [`System`] is a cluster
//! with parameters, which a [`Scenario`] file can run.

mod batch;
#[cfg(feature = "cli")]
pub mod cli;
mod engine;
mod files;
pub mod history;
mod output;
pub mod property;
mod report;
mod scenario;
pub mod search;
mod sim;
mod stream;
pub mod sweep;
mod system;
mod testing;
mod view;
mod world;

pub use shakedown_faults::{
    self as faults, Chaos, Distribution, Fault, InputError, Kind, Mode, Per, Seed, Selector, Shape,
    Span, Trigger,
};
pub use shakedown_node::{Host, Node, Time};
/// The version of turmoil whose sockets a [`Sim::socket_host`] must use.
pub use turmoil;

#[doc(hidden)]
pub use crate::testing::macro_support;
pub use crate::{
    batch::{Interrupt, Shard},
    engine::Engine,
    property::{Evaluation, Moment, Outcome},
    report::{FaultReport, MessageCounts, Report, Verdict, Violation},
    scenario::{Disks, Scenario},
    search::{Search, search},
    sim::{FaultId, MAX_HOSTS, Options, Sim, Work},
    stream::{Event, EventKind, Message, Payload, Prominence, Record, Recording, Story},
    sweep::Sweep,
    system::{Catalog, Description, Parameter, System},
    testing::{Divergence, assert_deterministic, find_divergence},
    view::View,
    world::{Link, Network, Power},
};
