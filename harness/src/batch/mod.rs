//! What sweeps and searches share: many numbered runs, on several threads and several machines.

mod folder;
mod gather;
mod manifest;
mod shard;
mod workers;

pub(crate) use self::{
    folder::Folder,
    gather::gather,
    manifest::{Manifest, Work},
    workers::{all_cores, run_in_order},
};
pub use self::{shard::Shard, workers::Interrupt};
