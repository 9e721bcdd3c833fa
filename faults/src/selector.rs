//! Choosing hosts by name, glob, group or role.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::InputError;

/// Each is tried on every host.
const MAX_GLOBS: usize = 1000;

/// Some hosts: a name, a glob (`vm-0-*`), a group, a role (`@master`), or a list of these.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub struct Selector(Vec<String>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a host, a glob, a group or a role, or a list of them")]
enum Written {
    One(String),
    Many(Vec<String>),
}

impl Selector {
    /// Every host.
    pub fn all() -> Self {
        "*".into()
    }

    /// The names, globs, groups and roles, as written.
    pub fn terms(&self) -> &[String] {
        &self.0
    }

    /// The roles that it names, without their `@`.
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|term| term.strip_prefix('@'))
    }
}

impl From<Written> for Selector {
    fn from(written: Written) -> Self {
        match written {
            Written::One(term) => Self(vec![term]),
            Written::Many(terms) => Self(terms),
        }
    }
}

impl From<Selector> for Written {
    fn from(Selector(mut terms): Selector) -> Self {
        if terms.len() == 1 { Self::One(terms.remove(0)) } else { Self::Many(terms) }
    }
}

impl From<&str> for Selector {
    fn from(term: &str) -> Self {
        Self(vec![term.to_owned()])
    }
}

impl From<String> for Selector {
    fn from(term: String) -> Self {
        Self(vec![term])
    }
}

impl<T: ToString, const N: usize> From<[T; N]> for Selector {
    fn from(terms: [T; N]) -> Self {
        terms.into_iter().collect()
    }
}

impl<T: ToString> From<Vec<T>> for Selector {
    fn from(terms: Vec<T>) -> Self {
        terms.into_iter().collect()
    }
}

impl<T: ToString> FromIterator<T> for Selector {
    fn from_iter<I: IntoIterator<Item = T>>(terms: I) -> Self {
        Self(terms.into_iter().map(|term| term.to_string()).collect())
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(", "))
    }
}

/// Says who holds a role that changes hands during a run.
pub type Cast<'a> = &'a dyn Fn(&str) -> Vec<usize>;

/// The hosts of a run, numbered in order, with their groups and the roles that never change.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    names: Vec<&'static str>,
    numbers: BTreeMap<&'static str, usize>,
    groups: BTreeMap<String, Vec<usize>>,
}

impl Roster {
    /// Adds a host.
    pub fn add_host(&mut self, name: &'static str) -> Result<(), InputError> {
        if name.is_empty() || name.starts_with('@') || name.contains(['*', '?']) {
            return Err(InputError::new(format!(
                "`{name}` cannot name a host: names are not empty, and `@`, `*` and `?` belong to selectors"
            )));
        }
        if self.numbers.insert(name, self.names.len()).is_some() {
            return Err(InputError::new(format!("two hosts are named `{name}`")));
        }
        self.names.push(name);
        Ok(())
    }

    /// Adds a group, or with a leading `@` a role that never changes hands.
    pub fn add_group(&mut self, name: &str, members: &Selector) -> Result<(), InputError> {
        if self.numbers.contains_key(name) {
            return Err(InputError::new(format!("`{name}` already names a host")));
        }
        let members = self.select_fixed(members)?;
        self.groups.insert(name.to_owned(), members);
        Ok(())
    }

    /// The hosts' names, in order.
    pub fn names(&self) -> &[&'static str] {
        &self.names
    }

    /// The groups and their members, by name. Fixed roles are among them, with their `@`.
    pub fn groups(&self) -> &BTreeMap<String, Vec<usize>> {
        &self.groups
    }

    /// The hosts that `selector` names, each once, in the order in which it names them.
    pub fn select(&self, selector: &Selector, cast: Cast<'_>) -> Result<Vec<usize>, InputError> {
        if selector.0.is_empty() {
            return Err(InputError::new("the list of hosts is empty"));
        }
        if selector.0.iter().filter(|term| term.contains(['*', '?'])).count() > MAX_GLOBS {
            return Err(InputError::new("a list of hosts is limited to 1,000 globs"));
        }
        let (mut chosen, mut seen) = (Vec::new(), vec![false; self.names.len()]);
        let mut choose = |hosts: &[usize]| {
            chosen.extend(hosts.iter().filter(|&&host| !std::mem::replace(&mut seen[host], true)));
        };
        for term in &selector.0 {
            if let Some(&host) = self.numbers.get(term.as_str()) {
                choose(&[host]);
            } else if let Some(members) = self.groups.get(term) {
                choose(members);
            } else if let Some(role) = term.strip_prefix('@') {
                choose(&cast(role));
            } else {
                let (glob, all) = (WildMatch::new(term), 0..self.names.len());
                let matching: Vec<usize> =
                    all.filter(|&host| glob.matches(self.names[host])).collect();
                if matching.is_empty() {
                    return Err(self.unknown("host or group", term));
                }
                choose(&matching);
            }
        }
        Ok(chosen)
    }

    /// As [`select`](Self::select), where a role that changes hands has no meaning.
    pub fn select_fixed(&self, selector: &Selector) -> Result<Vec<usize>, InputError> {
        match self.changing_role(selector) {
            Some(role) => Err(self.unknown("host, group or fixed role", role)),
            None => self.select(selector, &|_| Vec::new()),
        }
    }

    /// As [`select_fixed`](Self::select_fixed), without the cost of a suggestion for the error.
    pub(crate) fn select_if_fixed(&self, selector: &Selector) -> Option<Vec<usize>> {
        self.changing_role(selector).is_none().then(|| self.select_fixed(selector).ok())?
    }

    fn changing_role<'a>(&self, selector: &'a Selector) -> Option<&'a String> {
        selector.0.iter().find(|term| term.starts_with('@') && !self.groups.contains_key(*term))
    }

    fn unknown(&self, what: &str, term: &str) -> InputError {
        let known = self.names.iter().copied().chain(self.groups.keys().map(String::as_str));
        InputError::unknown(what, term, known)
    }
}
