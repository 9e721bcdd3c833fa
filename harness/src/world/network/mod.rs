//! The fate of each message, from its sending to its arrival.

mod arrival;
mod forge;
mod links;
mod rate_limit;
mod sending;
mod strays;
mod tamper;
mod topology;

use shakedown_node::backend::{Call, Payload};

pub use self::topology::{Link, Network};
pub(crate) use self::{
    forge::LiarsMemory,
    links::{LinkState, Links},
    rate_limit::RateLimiter,
    strays::Strays,
    topology::Topology,
};

/// A message on its way.
pub(crate) struct Parcel {
    pub to: u32,
    pub from: u32,
    /// How many the link carried before it.
    pub number: u64,
    pub sent_at: u64,
    /// A hash of its ends, number, type and content.
    pub mark: u64,
    pub type_number: u32,
    pub call: Call,
    pub payload: Box<dyn Payload>,
}
