//! One scenario with different settings.

use shakedown_faults::InputError;

use super::{Scenario, Source};
use crate::Catalog;

impl Scenario {
    /// The name that the scenario was loaded by, its text, and each `KEY=VALUE` set since.
    pub(crate) fn origin(&self) -> (&str, &str, Vec<String>) {
        (&self.source.name, &self.source.text, self.source.settings())
    }

    /// This scenario with an [`origin`](Self::origin) that states it, which is a new text if code
    /// has changed its fields.
    pub(crate) fn restated(&self) -> Result<Self, InputError> {
        let text = toml::to_string(self).map_err(InputError::new)?;
        if self.varied(&[]).is_ok_and(|read| toml::to_string(&read).as_ref() == Ok(&text)) {
            return Ok(self.clone());
        }
        Self::read(Source::new("scenario.toml", text, &self.source.folder), &[])
    }

    /// Reads the origin again, with more settings.
    pub(crate) fn varied(&self, settings: &[String]) -> Result<Self, InputError> {
        let (name, text, mut all) = self.origin();
        all.extend_from_slice(settings);
        // Where a parameter goes depends on the system.
        all.sort_by_key(|setting| setting.split('=').next().map(str::trim) != Some("system"));
        Self::read(Source::new(name, text.to_owned(), &self.source.folder), &all)
    }

    /// The key of a later setting that leaves nothing of `setting`, by whichever name.
    pub(crate) fn key_that_overrides(&self, setting: &str) -> Option<&str> {
        let mut since = self.source.overrides.iter().skip_while(|(_, made)| made != setting);
        let (keys, _) = since.next()?;
        // The parameters for this system alone hide those for all.
        let hides = |later: &[String]| match (keys.as_slice(), later) {
            ([params, name, ..], [also, system, ..]) if params == "params" && also == params => {
                let own = self.params.get(system).filter(|_| *system == self.system);
                name != system
                    && later.get(2).is_none_or(|later| later == name)
                    && own.is_some_and(|own| own.get(name).is_some())
            }
            _ => false,
        };
        let (_, later) = (since.filter(|(_, later)| later != setting))
            .find(|(later, _)| keys.starts_with(later) || hides(later))?;
        later.split('=').next()
    }

    /// The system or the profile that `setting` is for, in words, unless this scenario has it.
    pub(crate) fn absent_owner(&self, setting: &str, catalog: &Catalog) -> Option<String> {
        let (keys, _) = self.source.overrides.iter().rfind(|(_, made)| made == setting)?;
        let [table, name, ..] = keys.as_slice() else { return None };
        let is_system = || {
            catalog.entry(name).is_ok() && self.params.get(name).is_some_and(toml::Value::is_table)
        };
        let profile = self.source.profile.as_ref().map(|profile| &profile.name);
        match table.as_str() {
            "params" if *name != self.system && is_system() => Some(format!("the system `{name}`")),
            "profiles" if profile != Some(name) => Some(format!("the profile `{name}`")),
            _ => None,
        }
    }
}
