//! What the proxy tells the story, the properties and the metrics.

use std::fmt;

use serde::Serialize;
use shakedown_node::Host;

use crate::shared::JobId;

/// Why an attempt has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Failure {
    /// The server refused the connection.
    Refused,
    /// It did not accept it within `timeout_connect`.
    Unanswered,
    /// It no longer knows the connection, as after a crash.
    Reset,
    /// It said nothing for `timeout_server`.
    Silent,
}

/// Something that the proxy has noticed or decided.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs, reason = "the variants' comments cover their fields")]
#[non_exhaustive]
pub enum HaproxyEvent {
    /// The proxy has started, and takes every server to be up.
    Started,
    /// Health checks have taken a server out, or put it back.
    Marked { server: Host, up: bool },
    /// A request has left the queue for a server.
    Dispatched { job: JobId, server: Host, backup: bool },
    /// That server is not the one on which the request's previous attempt failed.
    Redispatched { job: JobId, server: Host },
    /// An attempt has failed, and the request is tried again. If `elsewhere`, it returns to the
    /// queue and prefers another server.
    Retried { job: JobId, server: Host, failure: Failure, elsewhere: bool },
    /// An attempt has failed, and was the last.
    Dropped { job: JobId, server: Host, failure: Failure },
    /// A request has found no server up.
    Unavailable { job: JobId },
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "refuses",
            Self::Unanswered => "does not accept",
            Self::Reset => "resets",
            Self::Silent => "falls silent on",
        })
    }
}

impl fmt::Display for HaproxyEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started => write!(f, "starts with every server up"),
            Self::Marked { server, up } => {
                write!(f, "marks {server} {}", if *up { "up" } else { "down" })
            }
            Self::Dispatched { job, server, backup } => {
                write!(f, "sends {job} to {}{server}", if *backup { "the backup " } else { "" })
            }
            Self::Redispatched { job, server } => write!(f, "moves {job} to {server}"),
            Self::Retried { job, server, failure, elsewhere } => {
                let next = if *elsewhere { "redispatches" } else { "retries" };
                write!(f, "{server} {failure} {job}; {next}")
            }
            Self::Dropped { job, server, failure } => {
                write!(f, "{server} {failure} {job}; no retry")
            }
            Self::Unavailable { job } => write!(f, "has no server for {job}"),
        }
    }
}
