//! Named sets of faults, of which a scenario uses one.

use std::collections::BTreeMap;

use serde::Deserialize;
use shakedown_faults::{Fault, InputError};
use toml::Table;

use super::read_value;

#[derive(Deserialize)]
struct Choice {
    profile: Option<String>,
    #[serde(default)]
    profiles: BTreeMap<String, Vec<Fault>>,
}

/// The profile that a scenario's file has chosen.
#[derive(Clone, Debug)]
pub(super) struct Profile {
    pub name: String,
    /// How many of the scenario's faults come before its own.
    pub first: usize,
}

impl Profile {
    /// Takes `profile` and `profiles` out of `table`, and gives the chosen one with its faults.
    pub fn take(table: &mut Table) -> Result<Option<(Self, Vec<Fault>)>, InputError> {
        let own = ["profile", "profiles"].into_iter().filter_map(|key| table.remove_entry(key));
        let Choice { profile, mut profiles } = read_value(Table::from_iter(own).into())?;
        let Some(name) = profile else {
            let why = "say which to use, as in `profile = \"NAME\"`";
            return if profiles.is_empty() {
                Ok(None)
            } else {
                Err(InputError::new(why).under("profiles"))
            };
        };
        let unknown = InputError::unknown("profile", &name, profiles.keys()).under("profile");
        let faults = profiles.remove(&name).ok_or(unknown)?;
        let first = table.get("fault").and_then(toml::Value::as_array).map_or(0, Vec::len);
        Ok(Some((Self { name, first }, faults)))
    }

    /// Turns the keys of one of the scenario's faults into those that it has in the file.
    pub fn restore(&self, keys: &mut Vec<String>) {
        if let [fault, index, ..] = keys.as_slice()
            && fault == "fault"
            && let Some(index) =
                index.parse().ok().and_then(|index: usize| index.checked_sub(self.first))
        {
            keys.splice(..2, ["profiles".into(), self.name.clone(), index.to_string()]);
        }
    }
}
