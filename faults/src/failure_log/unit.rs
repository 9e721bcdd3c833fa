//! The unit of times that are plain numbers.

use serde::{Deserialize, Serialize};

use crate::{InputError, Span};

/// The unit of a log's times that are plain numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub enum TimeUnit {
    /// `"ns"`
    #[serde(rename = "ns")]
    Nanoseconds,
    /// `"us"`
    #[serde(rename = "us")]
    Microseconds,
    /// `"ms"`
    #[serde(rename = "ms")]
    Milliseconds,
    /// `"s"`
    #[serde(rename = "s")]
    Seconds,
    /// `"m"`
    #[serde(rename = "m")]
    Minutes,
    /// `"h"`
    #[serde(rename = "h")]
    Hours,
    /// `"d"`
    #[serde(rename = "d")]
    Days,
    /// `"w"`
    #[serde(rename = "w")]
    Weeks,
}

impl TryFrom<String> for TimeUnit {
    type Error = InputError;

    fn try_from(name: String) -> Result<Self, InputError> {
        Self::from_name(&name).ok_or_else(|| {
            InputError::new(format!("unknown unit `{name}`; expected ns, us, ms, s, m, h, d or w"))
        })
    }
}

impl TimeUnit {
    /// Parses a symbol or a name, in the singular or the plural.
    pub(super) fn from_name(name: &str) -> Option<Self> {
        Some(match (name, name.strip_suffix('s').unwrap_or(name)) {
            ("ns", _) | (_, "nsec" | "nano" | "nanosecond") => Self::Nanoseconds,
            ("us" | "\u{b5}s" | "\u{3bc}s", _) | (_, "usec" | "micro" | "microsecond") => {
                Self::Microseconds
            }
            ("ms", _) | (_, "msec" | "milli" | "millisec" | "millisecond") => Self::Milliseconds,
            ("s", _) | (_, "sec" | "second") => Self::Seconds,
            ("m", _) | (_, "min" | "minute") => Self::Minutes,
            ("h", _) | (_, "hr" | "hour") => Self::Hours,
            ("d", _) | (_, "day") => Self::Days,
            ("w", _) | (_, "week") => Self::Weeks,
            _ => return None,
        })
    }

    /// Rounds `value` to milliseconds, and refuses a result over [`Span::MAX`].
    pub(super) fn convert_to_millis(self, value: f64) -> Result<i64, InputError> {
        let (millis, name) = match self {
            Self::Nanoseconds => (value / 1e6, "nanoseconds"),
            Self::Microseconds => (value / 1e3, "microseconds"),
            Self::Milliseconds => (value, "milliseconds"),
            Self::Seconds => (value * 1e3, "seconds"),
            Self::Minutes => (value * 60e3, "minutes"),
            Self::Hours => (value * 3600e3, "hours"),
            Self::Days => (value * 86_400e3, "days"),
            Self::Weeks => (value * 604_800e3, "weeks"),
        };
        if millis.abs() > Span::MAX.millis() as f64 {
            return Err(InputError::new(format!(
                "{value} {name} is over 1,000 years; set the fault's `unit`, as in `unit = \"ms\"`, \
                 or its `dates` if this is a date without separators"
            )));
        }
        Ok(libm::round(millis) as i64)
    }
}
