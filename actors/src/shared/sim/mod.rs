//! What the systems share in setting up a simulation and measuring it.

mod election;
mod false_restarts;
mod ledger;
mod meter;
mod setup;

pub use self::ledger::Ledger;
pub(super) use self::setup::add_front_and_vms;
pub(crate) use self::{
    election::Election,
    false_restarts::forbid_false_restarts,
    meter::Meter,
    setup::{add_client, count_events, racks, set_defaults, tolerate_benign_faults},
};
