//! A scenario's `[expect]` table.

use shakedown_faults::InputError;
use toml::Value;

use crate::{Report, Sim, Verdict, Violation, property};

type Compare = fn(&f64, &f64) -> bool;

/// Longer signs first, since `>` starts `>=`.
const SIGNS: [(&str, Compare); 8] = [
    (">=", f64::ge),
    ("<=", f64::le),
    ("==", f64::eq),
    ("!=", f64::ne),
    (">", f64::gt),
    ("<", f64::lt),
    ("=", f64::eq),
    ("", f64::eq),
];

const VIOLATES: &str = "violates";
const NOT_EVALUATED: &str = "not_evaluated";
const DOWNTIME: &str = "host_downtime_s";

struct Bound {
    metric: String,
    text: String,
    compare: Compare,
    limit: f64,
}

#[derive(Default)]
pub(super) struct Expectations {
    bounds: Vec<Bound>,
    violates: Option<String>,
    /// The properties that the scenario cannot evaluate, such as liveness under a permanent fault.
    not_evaluated: Vec<String>,
}

impl Expectations {
    pub fn read(table: &toml::Table, sim: &Sim) -> Result<Self, InputError> {
        let mut expectations = Self::default();
        for (key, value) in table {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            expectations.add(key, value, text, sim).map_err(|error| error.under(key))?;
        }
        Ok(expectations)
    }

    fn add(&mut self, key: &str, value: &Value, text: String, sim: &Sim) -> Result<(), InputError> {
        let own = sim.properties().iter().filter(|(_, kind)| *kind != "sometimes");
        let own: Vec<&str> = own.map(|(name, _)| name.as_str()).collect();
        let check_name = |name: &str, known: &[&str]| match known.contains(&name) {
            true => Ok(name.to_owned()),
            false => Err(InputError::unknown("property", name, known)),
        };
        if key == VIOLATES {
            self.violates = Some(check_name(&text, &[&own[..], &property::BUILT_IN].concat())?);
            return Ok(());
        }
        if key == NOT_EVALUATED {
            for name in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                let name = name.as_str().map_or_else(|| name.to_string(), str::to_owned);
                self.not_evaluated.push(check_name(&name, &own)?);
            }
            return Ok(());
        }
        let mut known = sim.metric_names();
        known.extend([DOWNTIME, VIOLATES, NOT_EVALUATED].map(str::to_owned));
        if !known.iter().any(|name| name == key) {
            return Err(InputError::unknown("metric", key, known));
        }
        for part in text.split(" and ").map(str::trim) {
            let read = |&(sign, compare): &(&str, Compare)| {
                let limit: f64 = part.strip_prefix(sign)?.trim().parse().ok()?;
                limit.is_finite().then_some((compare, limit))
            };
            let (compare, limit) = SIGNS.iter().find_map(read).ok_or_else(|| {
                InputError::new(format!(
                    "{value} is not a number or a comparison, such as \">= 0.9\""
                ))
            })?;
            self.bounds.push(Bound { metric: key.to_owned(), text: text.clone(), compare, limit });
        }
        Ok(())
    }

    pub fn judge(&self, report: &mut Report) {
        let mut missed = Vec::new();
        if let Some(name) = &self.violates {
            match report.violations.iter().position(|violation| violation.property == *name) {
                // What fails afterwards may follow from it. A panic or an idle fault never does.
                Some(first) => (report.violations[first..].iter_mut())
                    .filter(|later| {
                        later.property == *name || !property::BUILT_IN.contains(&&*later.property)
                    })
                    .for_each(|later| later.expected = true),
                None if report.undecided.contains_key(name) => {}
                None => missed.push((VIOLATES, format!("`{name}` was to fail, but it held"))),
            }
        }
        for name in self.not_evaluated.iter().filter(|name| !report.undecided.contains_key(*name)) {
            missed.push((NOT_EVALUATED, format!("`{name}` was evaluated")));
        }
        for Bound { metric, text, compare, limit } in &self.bounds {
            let downtime = (metric == DOWNTIME).then(|| report.host_downtime.seconds());
            match downtime.or(report.metrics.get(metric).copied()) {
                Some(value) if compare(&value, limit) => {}
                Some(value) => missed.push((metric, format!("{metric} is {value}, not {text}"))),
                None => missed.push((metric, format!("{metric} has no value in this run"))),
            }
        }
        report.violations.extend(missed.into_iter().map(|(key, detail)| Violation {
            property: format!("expect.{key}"),
            at: report.sim_time,
            host: None,
            detail,
            expected: false,
        }));
        // The expected violation is the scenario's claim, and may leave other properties unevaluated.
        let is_undecided = report.violations.is_empty()
            && report.undecided.keys().any(|name| !self.not_evaluated.contains(name));
        report.verdict = Verdict::of(report.failure().is_some(), is_undecided);
    }
}
