//! What an output folder holds, and how that differs from what is wanted.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shakedown_faults::{InputError, table};

use super::Shard;
use crate::output::WholeFile;

/// The command that fills a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Work {
    Sweep,
    Search,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    pub work: Work,
    /// The version of shakedown that made the runs.
    pub version: String,
    pub shard: Shard,
    /// Whether all of the shard's work is in the folder.
    pub finished: bool,
    /// All that the results depend on. Folders belong together only if theirs are equal.
    pub experiment: Value,
    /// Anything else that a merge needs, which is not compared.
    pub notes: Value,
}

impl Manifest {
    pub const FILE: &str = "manifest.json";
    /// The version of an output folder's layout and files.
    pub const FORMAT: u32 = 1;

    /// The manifest of work that has yet to start.
    pub fn new(work: Work, experiment: &impl Serialize, shard: Shard) -> Self {
        Self {
            format: Self::FORMAT,
            work,
            version: env!("CARGO_PKG_VERSION").into(),
            shard,
            finished: false,
            experiment: serde_json::to_value(experiment).expect("an experiment serialises"),
            notes: Value::Null,
        }
    }

    /// The manifest in `folder`, if it has one.
    pub fn find(folder: &Path) -> Result<Option<Self>, InputError> {
        let path = folder.join(Self::FILE);
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Ok(None);
        }
        let text = table::read_once(&path, table::MAX_FILE_SIZE)?;
        let not_ours = |error| {
            InputError::new(format!("not a shakedown manifest: {error}")).at(path.display())
        };
        let value: Value = serde_json::from_str(&text).map_err(not_ours)?;
        value.get("format").map(|format| Self::check_format(format, &path)).transpose()?;
        serde_json::from_value(value).map(Some).map_err(not_ours)
    }

    /// Refuses the `file` of an output folder unless it is in the format that we write.
    pub fn check_format(format: &Value, file: &Path) -> Result<(), InputError> {
        if *format == Self::FORMAT {
            return Ok(());
        }
        let why = format!("this shakedown reads format {}, not {format}", Self::FORMAT);
        Err(InputError::new(why).at(file.display()))
    }

    /// The manifest that `folder` must have.
    pub fn read(folder: &Path) -> Result<Self, InputError> {
        let why = if folder.is_dir() { "holds no sweep or search" } else { "is not a folder" };
        Self::find(folder)?.ok_or_else(|| InputError::new(format!("{} {why}", folder.display())))
    }

    pub fn write(&self, folder: &Path) -> Result<(), InputError> {
        WholeFile::write(&folder.join(Self::FILE), |file| {
            serde_json::to_writer_pretty(&mut *file, self)?;
            writeln!(file)
        })
    }

    /// The first way in which this experiment is not the `wanted` one. Shards are not compared.
    pub fn difference(&self, wanted: &Self) -> Option<String> {
        let view = |of: &Self| serde_json::json!({ "command": of.work, "version": of.version });
        difference("", &view(self), &view(wanted))
            .or_else(|| difference("", &self.experiment, &wanted.experiment))
    }
}

fn difference(path: &str, found: &Value, wanted: &Value) -> Option<String> {
    let inside = |key: &str, found, wanted| {
        difference(format!("{path}.{key}").trim_start_matches('.'), found, wanted)
    };
    let brief = |value: &Value| match value.to_string() {
        _ if value.is_null() => "absent".into(),
        text if text.chars().count() > 70 => text.chars().take(70).chain(['…']).collect(),
        text => text,
    };
    match (found, wanted) {
        _ if found == wanted => None,
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.keys().chain(theirs.keys()).find_map(|key| inside(key, &found[key], &wanted[key]))
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => (0..ours.len())
            .find_map(|index| inside(&index.to_string(), &ours[index], &theirs[index])),
        _ => Some(format!("its `{path}` is {}, not {}", brief(found), brief(wanted))),
    }
}
