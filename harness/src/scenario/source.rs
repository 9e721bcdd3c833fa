//! A scenario's text, and the place in it of each error.

use std::path::{Path, PathBuf};

use serde::{Deserialize, de::DeserializeOwned};
use serde_path_to_error::Segment;
use shakedown_faults::{InputError, table::composed};
use toml::de::{DeTable, DeValue, Deserializer, ValueDeserializer};

use super::Profile;

/// The parser limits brackets and dotted keys apart, and both together would overflow the stack.
pub(super) const MAX_NESTING: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Source {
    pub name: String,
    pub text: String,
    /// What paths are relative to.
    pub folder: PathBuf,
    pub profile: Option<Profile>,
    /// The keys that each `--set` changed.
    pub overrides: Vec<(Vec<String>, String)>,
}

impl Source {
    pub fn new(name: &str, text: String, folder: &Path) -> Self {
        Self {
            name: name.to_owned(),
            text,
            folder: folder.to_owned(),
            profile: None,
            overrides: Vec::new(),
        }
    }

    pub fn parse(&self) -> Result<toml::Table, InputError> {
        let malformed = |error: toml::de::Error| {
            InputError::new(error.message()).at(self.place(error.span().map(|span| span.start)))
        };
        let root = DeTable::parse(&self.text).map_err(malformed)?;
        match root.get_ref().values().find(|value| !fits(value.get_ref(), MAX_NESTING)) {
            Some(deep) => Err(too_deep().at(self.place(Some(deep.span().start)))),
            None => toml::Table::deserialize(Deserializer::from(root)).map_err(malformed),
        }
    }

    /// Spells names as they are in any file that is read, so that the two match.
    pub fn compose_names(&self, table: toml::Table) -> toml::Table {
        table.into_iter().map(|(key, value)| (composed(key), self.compose(value))).collect()
    }

    fn compose(&self, value: toml::Value) -> toml::Value {
        use toml::Value::{Array, String, Table};
        match value {
            Table(table) => Table(self.compose_names(table)),
            Array(items) => Array(items.into_iter().map(|item| self.compose(item)).collect()),
            // Most file systems tell the spellings of a path apart.
            String(text) if !text.is_ascii() && !self.folder.join(&text).is_file() => {
                String(composed(text))
            }
            other => other,
        }
    }

    pub fn note_override(&mut self, keys: Vec<String>, setting: &str) {
        self.overrides.push((keys, setting.to_owned()));
    }

    pub fn settings(&self) -> Vec<String> {
        self.overrides.iter().map(|(_, setting)| setting.clone()).collect()
    }

    /// Places `error` at the deepest of its keys that the text has, or at the `--set` that gave it.
    pub fn locate(&self, mut error: InputError) -> InputError {
        self.profile.iter().for_each(|profile| profile.restore(&mut error.keys));
        let (found, offset) = self.find(&error.keys);
        let set_it = |(keys, _): &&(Vec<String>, String)| {
            error.keys.starts_with(keys)
                || (found < error.keys.len() && keys.starts_with(&error.keys))
        };
        let place = match self.overrides.iter().rfind(set_it) {
            Some((_, setting)) => format!("{}: --set {setting}", self.name),
            None => {
                error.message.extend(misplaced(&error));
                self.place(offset)
            }
        };
        error.at(place)
    }

    /// How many of `keys` the text has, and where the last of those is.
    fn find(&self, keys: &[String]) -> (usize, Option<usize>) {
        let Ok(root) = DeTable::parse(&self.text) else { return (0, None) };
        let root = DeValue::Table(root.into_inner());
        let (mut value, mut offset) = (&root, None);
        for (depth, key) in keys.iter().enumerate() {
            let next = match value {
                DeValue::Table(table) => (table.iter())
                    .find(|(name, _)| name.get_ref() == key)
                    .map(|(name, inner)| (name.span().start, inner)),
                DeValue::Array(items) => (key.parse().ok())
                    .and_then(|index: usize| items.get(index))
                    .map(|inner| (inner.span().start, inner)),
                _ => None,
            };
            let Some((start, inner)) = next else { return (depth, offset) };
            (value, offset) = (inner.get_ref(), Some(start));
        }
        (keys.len(), offset)
    }

    fn place(&self, offset: Option<usize>) -> String {
        let Some(before) = offset.and_then(|offset| self.text.get(..offset)) else {
            return self.name.clone();
        };
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        format!("{}:{}:{column}", self.name, before.matches('\n').count() + 1)
    }
}

/// Advice for a key of the whole scenario that TOML has given to the table above it.
fn misplaced(error: &InputError) -> Option<String> {
    let [_, .., key] = error.keys.as_slice() else { return None };
    let is_own = ["format", "claim", "system", "seed", "duration", "profile"].contains(&&**key);
    let is_unknown =
        error.message.starts_with("unknown ") && error.message.contains(&format!("`{key}`;"));
    (is_own && is_unknown)
        .then(|| format!("\n  the scenario's own `{key}` goes above the first heading in brackets"))
}

/// Whether `value` has at most this many levels, with its own.
fn fits(value: &DeValue<'_>, levels: usize) -> bool {
    let Some(below) = levels.checked_sub(1) else { return false };
    match value {
        DeValue::Table(table) => table.values().all(|inner| fits(inner.get_ref(), below)),
        DeValue::Array(items) => items.iter().all(|inner| fits(inner.get_ref(), below)),
        _ => true,
    }
}

pub(super) fn too_deep() -> InputError {
    InputError::new(format!("tables and lists are nested more than {MAX_NESTING} deep"))
}

/// The value of a setting. A shell strips the quotes from a string, so what is not TOML is one.
pub(crate) fn parse_value(text: &str) -> Result<toml::Value, InputError> {
    let value = match DeValue::parse(text) {
        Ok(value) if !fits(value.get_ref(), MAX_NESTING) => return Err(too_deep()),
        Ok(value) => toml::Value::deserialize(ValueDeserializer::from(value)).ok(),
        Err(_) => None,
    };
    Ok(value.filter(|value| !value.is_datetime()).unwrap_or_else(|| text.into()))
}

/// serde's message, with words in the place of Rust's names for numbers.
fn in_plain_words(message: &str) -> String {
    let Some((found, wanted)) = message.rsplit_once(", expected ") else { return message.into() };
    let wanted = match wanted {
        "u8" | "u16" | "u32" | "u64" | "usize" if found.starts_with("invalid type") => {
            "a whole number"
        }
        "f32" | "f64" => "a number",
        _ => return message.into(),
    };
    format!("{found}, expected {wanted}")
}

/// Deserialises `value`. An error has its keys, and for an unknown name the nearest valid one.
pub(crate) fn read_value<T: DeserializeOwned>(value: toml::Value) -> Result<T, InputError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let keys = error.path().iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } => Some(key.clone()),
            _ => None,
        });
        let keys: Vec<String> = keys.collect();
        let message = error.inner().message();
        // serde writes "unknown field `a`, expected one of `b`, `c`".
        let mut names = message.split('`').skip(1).step_by(2);
        let error = match (message.split('`').next(), names.next()) {
            (Some("unknown field "), Some(name)) => InputError::unknown("key", name, names),
            (Some("unknown variant "), Some(name)) => {
                let what = keys.iter().rfind(|key| key.parse::<usize>().is_err());
                InputError::unknown(what.map_or("value", String::as_str), name, names)
            }
            (Some("missing field "), Some(name)) => {
                InputError::new(format!("the key `{name}` is missing"))
            }
            _ => InputError::new(in_plain_words(message)),
        };
        InputError { keys, ..error }
    })
}
