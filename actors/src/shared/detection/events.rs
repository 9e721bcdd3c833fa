//! The events of the shared detectors.

use std::fmt;

use serde::Serialize;
use shakedown_node::Host;

/// A change in what a detector believes about a VM.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) enum DetectorEvent {
    TimedOut { vm: Host },
    Responsive { vm: Host },
    RestartDetected { vm: Host },
}

impl DetectorEvent {
    /// The VM that the event reports as restarted.
    #[cfg(feature = "sim")]
    pub fn get_restarted_host(&self) -> Option<Host> {
        match *self {
            Self::RestartDetected { vm } => Some(vm),
            _ => None,
        }
    }
}

impl fmt::Display for DetectorEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TimedOut { vm } => write!(f, "{vm} does not answer"),
            Self::Responsive { vm } => write!(f, "{vm} answers again"),
            Self::RestartDetected { vm } => write!(f, "{vm} has restarted"),
        }
    }
}
