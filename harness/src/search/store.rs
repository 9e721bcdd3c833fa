//! Saved failures. Each is a folder with a scenario, its trace and page, and the files that it reads.

use std::{
    fs,
    io::{self, BufRead, BufReader},
    path::{self, Path, PathBuf},
};

use shakedown_faults::InputError;
use toml::Value;

use super::subject::Subject;
use crate::{
    Catalog, Scenario,
    output::{WholeFile, unreadable, unwritable},
    scenario::FORMAT,
    stream::one_line,
};

pub(super) const SCENARIO: &str = "scenario.toml";
pub(super) const TRACE: &str = "trace.jsonl";

/// One subject's failures, in a folder that may hold those of others too.
pub(super) struct Store {
    folder: PathBuf,
    identity: String,
    /// The scenario files of the subject's failures that were there before this search, in order.
    pub existing: Vec<PathBuf>,
}

impl Store {
    pub fn open(folder: &Path, subject: &Subject<'_>) -> Result<Self, InputError> {
        // A long search must not learn only at its first failure that it cannot save one.
        let folder = path::absolute(folder).map_err(|error| unwritable(folder, &error))?;
        let ancestor = folder.ancestors().find(|path| path.exists()).unwrap_or(&folder);
        tempfile::tempfile_in(ancestor).map_err(|error| unwritable(&folder, &error))?;
        let identity = subject.identity()?;
        let suffix = format!("-{identity}");
        let existing = (entries(&folder)?.into_iter())
            .filter(|directory| directory.to_string_lossy().ends_with(&suffix))
            .map(|directory| directory.join(SCENARIO))
            .filter(|file| file.is_file())
            .collect();
        Ok(Self { folder, identity, existing })
    }

    /// Creates a new directory for the failure of `property` that a search found at `seed`, and
    /// returns the path of its scenario file. No existing directory is reused.
    pub fn create_entry(&self, property: &str, seed: u64) -> Result<PathBuf, InputError> {
        let portable =
            |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
        let property: String = property.chars().take(40).map(portable).collect();
        fs::create_dir_all(&self.folder).map_err(|error| unwritable(&self.folder, &error))?;
        let mut copy_number = 1;
        loop {
            let infix = if copy_number == 1 { String::new() } else { format!("-{copy_number}") };
            let directory = self.folder.join(format!("{property}-{seed}{infix}-{}", self.identity));
            match fs::create_dir(&directory) {
                Ok(()) => return Ok(directory.join(SCENARIO)),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => copy_number += 1,
                Err(error) => return Err(unwritable(&directory, &error)),
            }
        }
    }
}

/// Returns the first of `candidates` that states the same scenario as `file`, apart from comments,
/// layout and the claim, and whose trace has the same last line, which holds the digest.
pub(super) fn find_duplicate<'a>(file: &Path, candidates: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let read = |file: &Path| {
        let mut scenario = load(file).ok()?;
        scenario.claim = None;
        serde_json::to_value(scenario).ok()
    };
    let read_trace_end = |file: &Path| {
        BufReader::new(fs::File::open(file.with_file_name(TRACE)).ok()?).lines().last()?.ok()
    };
    let scenario = read(file)?;
    candidates.iter().find(|candidate| {
        read(candidate).as_ref() == Some(&scenario)
            && read_trace_end(candidate) == read_trace_end(file)
    })
}

pub(super) fn load(file: &Path) -> Result<Scenario, InputError> {
    Scenario::load(&file.to_string_lossy(), &Catalog::new(), &[])
}

/// Removes the directory of the scenario `file`.
pub(super) fn remove_entry(file: &Path) -> Result<(), InputError> {
    let directory = file.with_file_name("");
    fs::remove_dir_all(&directory).map_err(|error| unwritable(&directory, &error))
}

/// Writes `case` to `file`, with a copy beside it of each file that it reads.
pub(super) fn save(
    subject: &Subject<'_>,
    case: &Scenario,
    claim: &str,
    file: &Path,
) -> Result<(), InputError> {
    let (mut case, located) = subject.settle(case.clone())?;
    let (source, mut inputs) = (case.folder().to_owned(), Vec::new());
    let mut bring = |path: &mut PathBuf| {
        let name = format!(
            "input-{}-{}",
            inputs.len() + 1,
            path.file_name().unwrap_or_default().display()
        );
        inputs.push((source.join(&*path), file.with_file_name(&name)));
        *path = name.into();
    };
    let matrix = case.network.as_mut().and_then(|network| network.matrix.as_mut());
    case.faults
        .iter_mut()
        .filter_map(|fault| fault.file.as_mut())
        .chain(matrix)
        .for_each(&mut bring);
    let mut values: Vec<&mut Value> = case.params.iter_mut().map(|(_, value)| value).collect();
    while let Some(value) = values.pop() {
        match value {
            Value::Table(table) => values.extend(table.iter_mut().map(|(_, value)| value)),
            Value::Array(items) => values.extend(items),
            Value::String(text) if located.iter().any(|path| path == Path::new(text)) => {
                let mut path = PathBuf::from(&*text);
                bring(&mut path);
                *text = path.display().to_string();
            }
            _ => {}
        }
    }
    inputs.iter().try_for_each(|(from, to)| copy(from, to))?;
    let heading = claim.lines().next().map(|line| one_line(line.to_owned()));
    (case.format, case.claim) = (Some(FORMAT), heading);
    WholeFile::write(file, |file| file.write_all(text(case).as_bytes()))
}

/// The scenario as a person would write it, with each fault's `when` on one line.
fn text(mut case: Scenario) -> String {
    let faults = std::mem::take(&mut case.faults);
    let mut text = toml::to_string(&case).expect("a scenario serialises");
    for fault in faults {
        text += "\n[[fault]]\n";
        let keys = toml::Table::try_from(fault).expect("a fault serialises");
        text.extend(keys.iter().map(|(key, value)| format!("{key} = {value}\n")));
    }
    text
}

pub(super) fn copy(from: &Path, to: &Path) -> Result<(), InputError> {
    let mut source = fs::File::open(from).map_err(|error| unreadable(from, &error))?;
    WholeFile::write(to, |file| io::copy(&mut source, file).map(drop))
}

/// What `folder` holds, in order, which is nothing if it does not exist.
pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let paths: io::Result<Vec<PathBuf>> = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()),
    };
    let mut paths = paths.map_err(|error| unreadable(folder, &error))?;
    paths.sort();
    Ok(paths)
}
