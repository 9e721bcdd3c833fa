//! Time zones, from the bundled IANA database, so that no machine's settings change a trace.

use jiff::{
    civil::DateTime,
    fmt::temporal::DateTimeParser,
    tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase},
};

use crate::InputError;

/// Parses an IANA name or an offset.
pub(super) fn parse_time_zone(name: &str) -> Result<TimeZone, InputError> {
    let database = TimeZoneDatabase::bundled();
    DateTimeParser::new().parse_time_zone_with(&database, name).map_err(|_| {
        InputError::new(format!(
            "unknown time zone `{name}`; expected an IANA name such as `Europe/Berlin`, or an \
             offset such as `+01:00`"
        ))
    })
}

/// What a cell states about its time zone.
pub(super) enum StatedZone {
    Absent,
    Explicit(TimeZone),
    /// Such as `CST`, which several time zones use for different offsets.
    Abbreviation(String),
}

impl StatedZone {
    /// Parses the text after a time of day.
    pub(super) fn parse(suffix: &str) -> Option<Self> {
        match suffix {
            "" => Some(Self::Absent),
            "Z" | "UTC" | "GMT" => Some(Self::Explicit(TimeZone::UTC)),
            "AM" | "PM" => None,
            _ if suffix.contains('/') || suffix.starts_with(['+', '-']) => {
                parse_time_zone(suffix).ok().map(Self::Explicit)
            }
            _ => (suffix.bytes().all(|byte| byte.is_ascii_uppercase()))
                .then(|| Self::Abbreviation(suffix.to_owned())),
        }
    }

    /// Whether the cell states a time zone other than UTC.
    pub(super) fn is_local(&self) -> bool {
        matches!(self, Self::Explicit(zone) if zone.to_fixed_offset().ok() != Some(Offset::UTC))
    }

    /// The Unix times of `local`, in milliseconds: the earlier and the later, which differ only in
    /// the hour that repeats when daylight saving time ends. `default` is the fault's `time_zone`.
    pub(super) fn resolve_time(
        &self,
        local: DateTime,
        default: Option<&TimeZone>,
    ) -> Result<[i64; 2], InputError> {
        let utc = TimeZone::UTC;
        let zone = if let Self::Explicit(zone) = self { zone } else { default.unwrap_or(&utc) };
        let name = zone.iana_name().unwrap_or("the fault's time zone");
        let ambiguous = zone.to_ambiguous_timestamp(local);
        if let AmbiguousOffset::Gap { .. } = ambiguous.offset() {
            return Err(InputError::new(format!(
                "{local} does not exist in {name}, whose clocks skip it; correct the time or the \
                 fault's `time_zone`"
            )));
        }
        let earlier = ambiguous.earlier().map_err(InputError::new)?;
        let candidates = [earlier, ambiguous.later().map_err(InputError::new)?];
        let Self::Abbreviation(abbreviation) = self else {
            return Ok(candidates.map(|time| time.as_millisecond()));
        };
        let time = (candidates.into_iter())
            .find(|time| zone.to_offset_info(*time).abbreviation() == abbreviation);
        time.map(|time| [time.as_millisecond(); 2]).ok_or_else(|| {
            InputError::new(format!(
                "`{abbreviation}` is not the abbreviation of {name} at {local}; set the fault's \
                 `time_zone` to the log's, as in `time_zone = \"America/Chicago\"`"
            ))
        })
    }
}
