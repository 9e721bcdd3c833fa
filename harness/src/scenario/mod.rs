//! Scenario files: a system, its parameters, its faults, and what to expect of it.

mod expect;
mod outline;
mod overrides;
mod profiles;
mod source;
mod variation;

use std::path::Path;

use serde::{Deserialize, Serialize};
use shakedown_faults::{Chaos, Distribution, Fault, InputError, Selector, Span, table};

use self::{expect::Expectations, profiles::Profile, source::Source};
pub(crate) use self::{
    outline::Inputs,
    source::{parse_value, read_value},
};
use crate::{Catalog, Network, Options, Report, Sim};

/// The newest version of the file's format.
pub(crate) const FORMAT: u32 = 1;
/// TOML takes up to a hundred times its size while it is parsed.
const MAX_FILE_SIZE: u64 = 8 << 20;
const MAX_FAULTS: usize = 20_000;

/// A scenario, as its TOML file states it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// The version of the file's format. Files that shakedown writes have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<u32>,
    /// What the scenario shows, in a sentence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    /// The system's name.
    pub system: String,
    /// The root of all randomness.
    #[serde(default)]
    pub seed: u64,
    /// The length of the run. The default is the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<Span>,
    /// The most messages per simulated second. See [`Sim::message_rate_limit`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_rate_limit: Option<u64>,
    /// The system's parameters. A table under a system's name applies to that system only.
    #[serde(default, skip_serializing_if = "toml::Table::is_empty")]
    pub params: toml::Table,
    /// Names for sets of hosts, such as racks.
    #[serde(default, skip_serializing_if = "toml::Table::is_empty")]
    pub groups: toml::Table,
    /// The healthy network.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    /// The healthy disks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disk: Option<Disks>,
    /// The scripted faults, and then those of the file's `profile`.
    #[serde(default, rename = "fault", skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// Faults drawn from the seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chaos: Option<Chaos>,
    /// Values for metrics, the property that the scenario `violates`, and those `not_evaluated`.
    #[serde(default, skip_serializing_if = "toml::Table::is_empty")]
    pub expect: toml::Table,
    /// Replaces the system's default duration.
    #[serde(skip)]
    pub(crate) default_duration: Option<Span>,
    #[serde(skip)]
    source: Source,
}

/// `[disk]` in a scenario file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disks {
    /// How long a sync takes.
    pub sync: Distribution,
}

impl Scenario {
    /// Reads a file, or else a built-in scenario, or else a system at its defaults. Each of
    /// `overrides` is a `KEY=VALUE`.
    pub fn load(name: &str, catalog: &Catalog, overrides: &[String]) -> Result<Self, InputError> {
        let path = Path::new(name);
        let folder = path.parent().unwrap_or(Path::new(""));
        let file =
            || table::read_once(path, MAX_FILE_SIZE).map(|text| Source::new(name, text, folder));
        let source = match catalog.scenarios.get(name) {
            _ if path.is_file() => file()?,
            Some(text) => Source::new(name, (*text).to_owned(), Path::new("")),
            None if catalog.entry(name).is_ok() => {
                Source::new(name, format!("system = {name:?}"), Path::new(""))
            }
            None if path.extension().is_some() || path.exists() || path.is_absolute() => file()?,
            None => {
                let known = catalog.scenarios().chain(catalog.systems().map(|(name, _)| name));
                return Err(InputError::unknown("file or built-in scenario", name, known));
            }
        };
        Self::read(source, overrides)
    }

    /// Reads the text of a file. Its paths are relative to the current folder.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        Self::from_text("scenario", text, &[])
    }

    /// As [`parse`](Self::parse), with a name for errors and reports, and `KEY=VALUE` overrides.
    pub fn from_text(name: &str, text: &str, overrides: &[String]) -> Result<Self, InputError> {
        Self::read(Source::new(name, text.to_owned(), Path::new("")), overrides)
    }

    fn read(mut source: Source, overrides: &[String]) -> Result<Self, InputError> {
        let mut table = source.parse()?;
        if let Some(format) =
            table.get("format").filter(|format| format.as_integer() != Some(FORMAT.into()))
        {
            let why = format!("this shakedown reads format {FORMAT}, not {format}");
            return Err(source.locate(InputError::new(why).under("format")));
        }
        for setting in overrides {
            let keys = overrides::apply(&mut table, setting)
                .map_err(|error| error.at(format!("--set {setting}")))?;
            source.note_override(keys, setting);
        }
        let mut table = source.compose_names(table);
        let profile = Profile::take(&mut table).map_err(|error| source.locate(error))?;
        let mut scenario: Self = read_value(table.into()).map_err(|error| source.locate(error))?;
        if let Some((profile, faults)) = profile {
            scenario.faults.extend(faults);
            source.profile = Some(profile);
        }
        if scenario.faults.len() > MAX_FAULTS {
            let error = InputError::new("a scenario is limited to 20,000 faults");
            return Err(source.locate(error.under("fault")));
        }
        Ok(Self { source, ..scenario })
    }

    /// Options with this scenario's seed, which tell the story and run to the end.
    pub fn options(&self) -> Options {
        Options { story: true, ..Options::bare(self.seed) }
    }

    /// Runs the scenario with the seed in `options`, and checks its expectations.
    pub fn run(&self, catalog: &Catalog, options: Options) -> Result<Report, InputError> {
        self.run_watched(catalog, Sim::with(options), 1, |_, _| {})
    }

    /// As [`run`](Self::run), on an empty `sim` and in `parts`. After each, `progress` gets the
    /// time run and the length.
    pub(crate) fn run_watched(
        &self,
        catalog: &Catalog,
        mut sim: Sim,
        parts: u64,
        mut progress: impl FnMut(Span, Span),
    ) -> Result<Report, InputError> {
        let mut run = move || {
            sim.dismiss();
            self.set_up(catalog, &mut sim)?;
            let expectations =
                Expectations::read(&self.expect, &sim).map_err(|error| error.under("expect"))?;
            let end = sim.end();
            for part in 1..=parts {
                sim.advance(Span::from_millis((end.millis() * part).div_ceil(parts)), None)?;
                progress(sim.now(), end);
            }
            sim.advance_to_end(None)?;
            sim.conclude(|report| {
                report.claim.clone_from(&self.claim);
                expectations.judge(report);
            })
        };
        run().map_err(|error| self.locate(error))
    }

    /// What the scenario's paths are relative to.
    pub(crate) fn folder(&self) -> &Path {
        &self.source.folder
    }

    /// Gives an error that lies under some keys of this scenario its file and line.
    pub(crate) fn locate(&self, mut error: InputError) -> InputError {
        if let [params, key, ..] = error.keys.as_slice()
            && params == "params"
            && self.params.get(&self.system).is_some_and(|own| own.get(key).is_some())
        {
            error.keys.insert(1, self.system.clone());
        }
        self.source.locate(error)
    }

    /// Adds the system, the network and the faults to `sim`.
    pub fn set_up(&self, catalog: &Catalog, sim: &mut Sim) -> Result<(), InputError> {
        self.set_up_cluster(catalog, sim)?;
        sim.script(&self.faults);
        Ok(())
    }

    /// As [`set_up`](Self::set_up), without the scripted faults.
    pub(crate) fn set_up_cluster(
        &self,
        catalog: &Catalog,
        sim: &mut Sim,
    ) -> Result<(), InputError> {
        let entry = catalog.entry(&self.system).map_err(|error| error.under("system"))?;
        (sim.system, sim.files.folder) = (self.system.clone(), self.source.folder.clone());
        for (name, hosts) in &self.groups {
            let hosts = read_value::<Selector>(hosts.clone());
            sim.group(name, hosts.map_err(|error| error.under(name).under("groups"))?);
        }
        // A system may plan by the duration and the network, and the file overrides its own.
        self.network.iter().for_each(|network| sim.network(network.clone()));
        self.duration.into_iter().for_each(|duration| sim.duration(duration));
        let parameters = self.parameters(catalog).map_err(|error| error.under("params"))?;
        (entry.build)(&parameters, sim).map_err(|error| error.under("params"))?;
        self.duration.into_iter().for_each(|duration| sim.duration(duration));
        self.default_duration.into_iter().for_each(|duration| sim.default_duration(|_| duration));
        if let Some(network) = &self.network {
            // The last link that matches counts, so the file's move behind the system's.
            sim.network.links.retain(|link| !network.links.contains(link));
            sim.network(network.clone());
        }
        self.message_rate_limit.into_iter().for_each(|limit| sim.message_rate_limit(limit));
        self.disk.iter().for_each(|disks| sim.sync_time(disks.sync.clone()));
        self.chaos.iter().for_each(|chaos| sim.chaos(chaos.clone()));
        Ok(())
    }

    /// Sets a parameter, in the table for this system alone if that has it.
    pub(crate) fn set_parameter(&mut self, name: &str, value: toml::Value) {
        match self.params.get_mut(&self.system).and_then(|own| own.get_mut(name)) {
            Some(own) => *own = value,
            None => _ = self.params.insert(name.to_owned(), value),
        }
    }

    /// The parameters for this scenario's system. Those for other systems are checked too.
    pub(crate) fn parameters(&self, catalog: &Catalog) -> Result<toml::Table, InputError> {
        let check = |system: &str, key: &String| {
            let known = &catalog.entry(system)?.parameters;
            let unknown = || {
                InputError::unknown(&format!("{system} parameter"), key, known.keys()).under(key)
            };
            known.get(key).map(drop).ok_or_else(unknown)
        };
        let (mut shared, mut own) = (toml::Table::new(), toml::Table::new());
        for (key, value) in &self.params {
            match value
                .as_table()
                .filter(|_| catalog.entry(key).is_ok() || check(&self.system, key).is_err())
            {
                Some(table) => {
                    catalog.entry(key).map_err(|error| error.under(key))?;
                    table
                        .keys()
                        .try_for_each(|name| check(key, name))
                        .map_err(|error| error.under(key))?;
                    if *key == self.system {
                        own.clone_from(table);
                    }
                }
                None => {
                    check(&self.system, key)?;
                    shared.insert(key.clone(), value.clone());
                }
            }
        }
        shared.extend(own);
        Ok(shared)
    }
}
