//! Times, sizes and rates as people write them: `"250ms"`, `"10MB"`, `"1GB/s"`.

use std::{fmt, str::FromStr, time::Duration};

use crate::InputError;

/// Something counted in whole units, which a [`Distribution`](crate::Distribution) can draw.
pub trait Quantity: Copy + Ord + fmt::Display + FromStr<Err = InputError> {
    /// The quantity with this many units.
    fn from_units(units: u64) -> Self;
    /// How many units this is.
    fn units(self) -> u64;
}

/// A length of simulated time in whole milliseconds, or a time counted from the start of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(u64);

impl Span {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// The longest time that input may name: 1,000 years.
    pub const MAX: Self = Self(1000 * 365 * 86_400_000);

    /// A span of this many milliseconds.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    /// A span of this many seconds.
    pub const fn from_secs(seconds: u64) -> Self {
        Self(seconds * 1000)
    }

    /// The length in milliseconds.
    pub const fn millis(self) -> u64 {
        self.0
    }

    /// The length in seconds.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// The same length as a standard [`Duration`].
    pub const fn duration(self) -> Duration {
        Duration::from_millis(self.0)
    }
}

impl Quantity for Span {
    #[inline]
    fn from_units(units: u64) -> Self {
        Self(units.min(Self::MAX.0))
    }

    #[inline]
    fn units(self) -> u64 {
        self.0
    }
}

impl FromStr for Span {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let bad =
            |why: &dyn fmt::Display| InputError::new(format!("`{text}` is not a time: {why}"));
        // humantime reads a capital M as months, which few who type "5M" intend.
        if text.trim_end().ends_with('M') {
            return Err(bad(&"write `m` for minutes or `d` for days"));
        }
        let too_long = || bad(&"the limit is 1,000 years");
        // humantime panics on some sums near its own limit.
        let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.');
        if numbers.any(|number| number.parse().is_ok_and(|number: f64| number > 1e18)) {
            return Err(too_long());
        }
        let duration = humantime::parse_duration(text.trim().to_lowercase().as_str())
            .map_err(|_| bad(&"write a number and a unit, as in \"250ms\", \"90s\" or \"2h\""))?;
        if duration > Self::MAX.duration() {
            Err(too_long())
        } else if !duration.subsec_nanos().is_multiple_of(1_000_000) {
            Err(bad(&"time moves in whole milliseconds"))
        } else {
            Ok(duration.into())
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m")]
            .into_iter()
            .find(|(unit, _)| self.0 >= 2 * unit && self.0.is_multiple_of(*unit));
        match whole {
            Some((unit, name)) => write!(f, "{}{name}", self.0 / unit),
            None if (1..1000).contains(&self.0) => write!(f, "{}ms", self.0),
            // Messages carry times as text, and a float takes several times as long to write.
            None => match (self.0 / 1000, self.0 % 1000) {
                (seconds, 0) => write!(f, "{seconds}s"),
                (seconds, millis) if millis % 100 == 0 => write!(f, "{seconds}.{}s", millis / 100),
                (seconds, millis) if millis % 10 == 0 => write!(f, "{seconds}.{:02}s", millis / 10),
                (seconds, millis) => write!(f, "{seconds}.{millis:03}s"),
            },
        }
    }
}

/// Rounds up to a whole millisecond.
impl From<Duration> for Span {
    #[inline]
    fn from(duration: Duration) -> Self {
        let millis = u64::from(duration.subsec_nanos().div_ceil(1_000_000));
        Self::from_units(duration.as_secs().saturating_mul(1000).saturating_add(millis))
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        span.duration()
    }
}

/// How far a clock is off, in milliseconds: `"2s"` ahead or `"-2s"` behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Offset(pub i64);

impl FromStr for Offset {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let text = text.trim();
        let sign = if text.starts_with('-') { -1 } else { 1 };
        let span: Span = text.strip_prefix(['-', '+']).unwrap_or(text).parse()?;
        Ok(Self(sign * span.0 as i64))
    }
}

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.0 < 0 { "-" } else { "" }, Span(self.0.unsigned_abs()))
    }
}

/// A number of bytes: `"512B"`, `"10MB"`, `"1GiB"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl Quantity for Size {
    #[inline]
    fn from_units(units: u64) -> Self {
        Self(units)
    }

    #[inline]
    fn units(self) -> u64 {
        self.0
    }
}

impl FromStr for Size {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let refuse = |why: &str| Err(InputError::new(format!("`{text}` is {why}")));
        match text.trim().parse() {
            // Sizes are read as floating-point numbers, which are exact up to here.
            Ok(bytesize::ByteSize(bytes)) if bytes <= 1 << 53 => Ok(Self(bytes)),
            Ok(_) => refuse("over the limit of 8 PiB"),
            Err(_) => refuse("not a size, such as \"512B\" or \"10MB\""),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, name) = [(1_000_000_000, "GB"), (1_000_000, "MB"), (1000, "kB")]
            .into_iter()
            .find(|(unit, _)| self.0 > 0 && self.0.is_multiple_of(*unit))
            .unwrap_or((1, "B"));
        write!(f, "{}{name}", self.0 / unit)
    }
}

/// Bytes per second, written `"10MB/s"` or, in bits, `"80Mbps"` or `"80Mbit/s"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bandwidth(u64);

impl Bandwidth {
    /// How long this many bytes take, in microseconds.
    pub fn micros_for(self, bytes: u64) -> u64 {
        let micros = (u128::from(bytes) * 1_000_000).div_ceil(u128::from(self.0));
        micros.min(u128::from(Span::MAX.0) * 1000) as u64
    }
}

impl FromStr for Bandwidth {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        [("bit/s", 8), ("bps", 8), ("b/s", 8), ("B/s", 1)]
            .into_iter()
            .find_map(|(unit, per_byte)| {
                let size: Size = format!("{}B", text.trim().strip_suffix(unit)?).parse().ok()?;
                (size.0 >= per_byte).then_some(Self(size.0 / per_byte))
            })
            .ok_or_else(|| {
                InputError::new(format!(
                    "`{text}` is not a bandwidth above zero, such as \"10MB/s\" or \"80Mbps\""
                ))
            })
    }
}

impl fmt::Display for Bandwidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/s", Size(self.0))
    }
}

/// Reads and writes a type as its text, in files and in Rust literals.
macro_rules! written_as_text {
    ($($type:ident: $expecting:literal),*) => {$(
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                use serde::de::Error;
                let text = String::deserialize(input).map_err(|_| Error::custom($expecting))?;
                text.parse().map_err(Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string" })
            }
        }

        /// For literals in tests. Panics on text that does not parse.
        impl From<&str> for $type {
            #[track_caller]
            fn from(text: &str) -> Self {
                text.parse().expect("bad literal")
            }
        }
    )*};
}

written_as_text!(
    Span: "expected a time with its unit, in quotes, such as \"30s\"",
    Offset: "expected a time with its unit, in quotes, such as \"-2s\"",
    Size: "expected a size with its unit, in quotes, such as \"10MB\"",
    Bandwidth: "expected a bandwidth with its unit, in quotes, such as \"10MB/s\""
);
