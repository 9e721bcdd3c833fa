//! The simulation as a user's tests meet it: through the public API, and on both engines.

mod crashes;
mod determinism;
mod disks;
mod habits;
mod handlers;
mod heap;
mod hosts;
mod messages;
mod mistakes;
mod properties;
mod recording;
mod scale;
mod shortcut;
mod steps;
mod stories;
mod support;
mod triggers;
mod verdicts;
mod workloads;
