//! What a property sees and answers, and the names of those that every run has.

use std::fmt::Display;

use shakedown_faults::Span;
use shakedown_node::Host;

/// An actor, a task or a property's own code panicked.
pub const PANIC: &str = "panic";
/// An actor kept itself busy without letting time pass.
pub const LIVELOCK: &str = "livelock";
/// A message went to an unknown host, or to one where no actor accepts it.
pub const MISROUTED: &str = "misrouted";
/// An actor used something that cannot be simulated, such as a thread.
pub const UNSUPPORTED: &str = "unsupported";
/// A fault that is not optional never acted.
pub const IDLE_FAULT: &str = "idle-fault";
/// The hosts exceeded the [message rate limit](crate::Sim::message_rate_limit).
pub const MESSAGE_STORM: &str = "message-storm";

pub(crate) const BUILT_IN: [&str; 6] =
    [PANIC, LIVELOCK, MISROUTED, UNSUPPORTED, IDLE_FAULT, MESSAGE_STORM];

/// When and where an event was emitted or a message delivered.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Moment {
    /// True time since the start of the run.
    pub at: Span,
    /// The host that emitted the event, or received the message.
    pub host: Host,
    /// The message's sender.
    pub from: Option<Host>,
    /// Whether any fault is active.
    pub under_faults: bool,
}

/// A property's answer: `true`, or a `Result` whose error is the witness in the system's words.
pub trait Outcome {
    /// `Ok` if the property holds, and otherwise the witness, if one is given.
    fn witness(self) -> Result<(), Option<String>>;
}

impl Outcome for bool {
    fn witness(self) -> Result<(), Option<String>> {
        if self { Ok(()) } else { Err(None) }
    }
}

impl<E: Display> Outcome for Result<(), E> {
    fn witness(self) -> Result<(), Option<String>> {
        self.map_err(|witness| Some(witness.to_string()))
    }
}

/// `Ok` if `holds`, and otherwise the witness. It saves a property from spelling out its error type.
pub fn ensure(holds: bool, witness: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(witness()) }
}

/// The result of a property that is checked at the end of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evaluation {
    /// The property was checked, and holds.
    Satisfied,
    /// The property does not hold. The text is the witness.
    Violated(String),
    /// The run does not show whether the property holds, for this reason. The verdict is
    /// [`Unknown`](crate::Verdict::Unknown).
    NotEvaluated(String),
}

/// What the closure of [`Sim::eventually`](crate::Sim::eventually) returns: an [`Outcome`] or an
/// [`Evaluation`].
pub trait LivenessOutcome {
    /// Whether this type distinguishes a goal that was reached from one that was excused.
    const IS_THREE_VALUED: bool;

    /// Converts the value to an evaluation.
    fn into_evaluation(self) -> Evaluation;
}

impl<O: Outcome> LivenessOutcome for O {
    const IS_THREE_VALUED: bool = false;

    fn into_evaluation(self) -> Evaluation {
        match self.witness() {
            Ok(()) => Evaluation::Satisfied,
            Err(witness) => {
                Evaluation::Violated(witness.unwrap_or("not so at the end of the run".into()))
            }
        }
    }
}

impl LivenessOutcome for Evaluation {
    const IS_THREE_VALUED: bool = true;

    fn into_evaluation(self) -> Evaluation {
        self
    }
}
