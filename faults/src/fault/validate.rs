//! Refusing faults that cannot mean what they say.

use std::ops::RangeInclusive;

use crate::{
    Distribution, Fault, InputError, Kind, Mode, Roster, Span, Trigger, failure_log::LogFormat,
};

const COMMON_KEYS: [&str; 8] =
    ["name", "hosts", "count", "at", "when", "lasting", "until", "optional"];

impl Fault {
    /// Checks the keys, their values, and that the hosts exist.
    pub fn validate(&self, roster: &Roster) -> Result<(), InputError> {
        self.validate_keys()?;
        self.validate_values()?;
        if let Some(trigger) = &self.when {
            trigger.validate().map_err(|error| error.under("when"))?;
        }
        self.validate_hosts(roster)
    }

    fn validate_keys(&self) -> Result<(), InputError> {
        let (kind, given) = (self.kind, self.keys_given());
        let own = match self.mode {
            Some(Mode::Twins | Mode::Wipe) => &["mode"],
            _ => kind.keys(),
        };
        if let Some(key) = given.iter().find(|key| !COMMON_KEYS.contains(key) && !own.contains(key))
        {
            let takes = [&["hosts", "at", "for"], own].concat().join(", ");
            return refuse(key, format!("this {kind} fault has no `{key}`; it takes {takes}"));
        }
        if let Some(key) = kind.required_keys().iter().find(|key| !given.contains(key)) {
            return Err(InputError::new(format!("a {kind} fault needs `{key}`")));
        }
        if kind == Kind::Clock && self.offset.is_none() && self.drift.is_none() {
            return Err(InputError::new("a clock fault needs `offset` or `drift`"));
        }
        if self.shape.is_some() && (self.from.is_some() || self.one_way == Some(true)) {
            return refuse("shape", "a shape divides `hosts`, without `from` or `one_way`");
        }
        match self.mode {
            Some(mode) if !kind.modes().contains(&mode) => {
                let modes = kind.modes().iter().map(Mode::to_string);
                let error = InputError::unknown(&format!("{kind} mode"), &mode.to_string(), modes);
                Err(error.under("mode"))
            }
            _ => Ok(()),
        }
    }

    fn validate_values(&self) -> Result<(), InputError> {
        within("rate", self.rate, 0.0..=1.0)?;
        within("factor", self.factor, 1.0..=1e6)?;
        within("drift", self.drift, -0.99..=100.0)?;
        within("speedup", self.speedup, 1e-6..=1e12)?;
        for (key, count) in
            [("count", self.count), ("max_down", self.max_down), ("nodes", self.nodes)]
        {
            within(key, count.map(|count| count as f64), 1.0..=1e7)?;
        }
        LogFormat::from(self).parse_time_zone()?;
        if self.nth.as_ref().is_some_and(|nth| nth.is_empty() || nth.contains(&0)) {
            return refuse("nth", "list at least one message, counted from 1");
        }
        if self.mtbf.as_ref().is_some_and(|mtbf| mtbf.mean() == Span::ZERO) {
            return refuse("mtbf", "the mean up time must be at least 1ms");
        }
        if let Some((at, until)) = self.at.as_ref().map(Distribution::least).zip(self.until)
            && until <= at
            && !self.may_be_idle()
        {
            return refuse(
                "until",
                format!("the fault starts at {at}, so it cannot end by {until}"),
            );
        }
        Ok(())
    }

    fn validate_hosts(&self, roster: &Roster) -> Result<(), InputError> {
        for (keys, selector) in self.selectors() {
            let under = |error: InputError| keys.iter().rfold(error, InputError::under);
            roster.select(selector, &|_| Vec::new()).map_err(under)?;
            let end = selector.roles().find(|role| Trigger::ENDS.contains(role));
            if let Some(end) = end.filter(|_| self.when.is_none() || keys[0] == "when") {
                let message = format!("`@{end}` has a meaning only once a `when` has fired");
                return Err(under(InputError::new(message)));
            }
        }
        let hosts = match &self.hosts {
            Some(hosts) => roster.select_if_fixed(hosts).map(|hosts| hosts.len()),
            None => Some(roster.names().len()),
        };
        match (self.count, hosts) {
            (Some(count), Some(hosts)) if count > hosts => {
                refuse("count", format!("{count} is more than the {hosts} hosts to choose from"))
            }
            _ => Ok(()),
        }
    }
}

fn within(key: &str, value: Option<f64>, range: RangeInclusive<f64>) -> Result<(), InputError> {
    match value {
        Some(value) if !range.contains(&value) => {
            refuse(key, format!("{value} is not from {} to {}", range.start(), range.end()))
        }
        _ => Ok(()),
    }
}

fn refuse(key: &str, why: impl std::fmt::Display) -> Result<(), InputError> {
    Err(InputError::new(why).under(key))
}
