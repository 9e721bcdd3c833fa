//! A workflow engine that survives errors in its tasks, after Nguyên and Désidéri, "Resilience
//! for Collaborative Applications on Clouds".
//!
//! A task that goes wrong seldom says so. Its output flows on, and a check fails several tasks
//! later. To rerun the task that noticed is useless, and to rerun everything is dear. So each
//! attempt at a task makes a new [`Version`] of its data, a log says which versions each attempt
//! read, and an error takes this way through the actors of the host `engine`:
//!
//! ```text
//! error detector   hears the workers, validates outputs, and raises an exception
//! monitor          takes one exception at a time, and has pending tasks paused
//! message logger   recalls which attempt read which version
//! provenance       audits the versions behind the error, and finds its root cause
//! impact assessor  finds the attempts that consumed the root's data
//! recovery         chooses an action, or lets a user's handler choose
//! resumer          voids those attempts, and restarts their tasks in dependency order
//! ```
//!
//! A worker holds an output in memory until its readers have finished. Later only a checkpoint
//! has it, on that worker's disk or with the checkpointer on the host `store`. Without one, the
//! resumer goes further back and computes it again, as it does for data lost in a crash.
//!
//! Nothing rests on a single message. The resumer compares what each host reports with what the
//! workflow needs, and gives it standing orders. The logger makes each decision safe before it
//! sends them, and repeats them until they are obeyed. A restarted engine reads the log, asks
//! each host what it holds, and goes on.

mod application;
mod checkpointer;
mod detector;
mod diagnosis;
mod freshness;
mod history;
mod holder;
mod inventory;
mod logger;
mod messages;
mod monitor;
mod operator;
mod plan;
mod reach;
mod recovery;
mod resumer;
mod setup;
#[cfg(feature = "sim")]
mod sim;
mod vault;
mod worker;

#[cfg(feature = "sim")]
pub use self::sim::{ErrorScript, Rule, Workflow};
pub use self::{
    application::{Application, Datum, Defect, ErrorKind, Rank, Symptom, Version},
    diagnosis::Diagnosis,
    messages::{Phase, Status},
    recovery::{Action, ErrorHandler},
    setup::{Checkpoints, Level, Setup},
    vault::CheckpointEvent,
    worker::Began,
};
