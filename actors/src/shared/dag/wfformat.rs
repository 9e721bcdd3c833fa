//! WfFormat, in which the WfCommons project publishes runs of real workflows.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::Deserialize;
use serde_json::Value;
use shakedown_faults::{InputError, Span, table};

use super::{Dag, Draft, check_size, missing};

/// Version 1.6 adds summary metrics, which are not read.
const SCHEMA_VERSIONS: [&str; 2] = ["1.5", "1.6"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a WfFormat object")]
struct Header {
    schema_version: Value,
}

#[derive(Deserialize)]
struct Instance {
    workflow: Workflow,
}

#[derive(Deserialize)]
struct Workflow {
    specification: Specification,
    execution: Execution,
}

#[derive(Deserialize)]
struct Specification {
    tasks: Vec<Definition>,
    #[serde(default)]
    files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Definition {
    id: String,
    parents: Vec<String>,
    #[serde(default)]
    children: Vec<String>,
    #[serde(default)]
    input_files: BTreeSet<String>,
    #[serde(default)]
    output_files: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    id: String,
    /// JSON's integers may be written as `5.0`.
    size_in_bytes: f64,
}

#[derive(Deserialize)]
struct Execution {
    tasks: Vec<Run>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    id: String,
    runtime_in_seconds: f64,
}

impl Dag {
    /// Reads a WfFormat 1.5 or 1.6 file. Tasks are named by their `id`.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::parse(&table::read_text(path)?).map_err(|error| error.at(path.display()))
    }

    /// Reads the text of a WfFormat 1.5 or 1.6 file.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let malformed = |error| InputError::new(format!("not WfFormat: {error}"));
        // The version comes first, since other versions differ in all the rest.
        let version = serde_json::from_str::<Header>(text).map_err(malformed)?.schema_version;
        if !SCHEMA_VERSIONS.contains(&version.to_string().trim_matches('"')) {
            let expected = SCHEMA_VERSIONS.join(" or ");
            let cause = format!("unknown schema version {version}; expected {expected}");
            return Err(InputError::new(cause));
        }
        let Instance { workflow } = serde_json::from_str(text).map_err(malformed)?;
        Self::from_drafts(&drafts(&workflow)?)
    }
}

fn drafts(Workflow { specification, execution }: &Workflow) -> Result<Vec<Draft>, InputError> {
    let Specification { tasks, files } = specification;
    check_size(tasks.len(), 0)?;
    if let Some(File { id, .. }) = files.iter().find(|file| file.size_in_bytes < 0.0) {
        return Err(InputError::new(format!("the file `{id}` has a negative size")));
    }
    let sizes: BTreeMap<_, _> = files.iter().map(|file| (&file.id, file.size_in_bytes)).collect();
    let by_id: BTreeMap<_, _> = tasks.iter().map(|task| (&task.id, task)).collect();
    let runtimes = runtimes(execution)?;
    // A dependency counts if either of its ends states it.
    let mut claimed: BTreeMap<&String, Vec<&String>> = BTreeMap::new();
    let mut writers: BTreeMap<&String, Vec<&String>> = BTreeMap::new();
    for task in tasks {
        task.output_files.iter().for_each(|file| writers.entry(file).or_default().push(&task.id));
        for child in &task.children {
            by_id.get(child).ok_or_else(|| missing("child", child, &task.id))?;
            claimed.entry(child).or_default().push(&task.id);
        }
        if let Some(file) = task.output_files.iter().find(|file| !sizes.contains_key(file)) {
            return Err(missing("size of the output", file, &task.id));
        }
    }
    let add = |sum: u64, file: &String| sum.saturating_add(sizes[file] as u64);
    let draft = |task: &Definition| {
        let no_runtime = || InputError::new(format!("task `{}` has no run time", task.id));
        let stated =
            task.parents.iter().chain(claimed.get(&task.id).into_iter().flatten().copied());
        let parents = with_writers(task, stated.collect(), &writers)?.into_iter();
        let read_from =
            |parent: &&Definition| parent.output_files.intersection(&task.input_files).fold(0, add);
        Ok(Draft {
            name: task.id.clone(),
            runtime: *runtimes.get(&task.id).ok_or_else(no_runtime)?,
            output_bytes: task.output_files.iter().fold(0, add),
            parents: parents.map(|id| (id.clone(), by_id.get(id).map_or(0, read_from))).collect(),
        })
    };
    tasks.iter().map(draft).collect()
}

/// `parents`, and the writer of each file that `task` reads and none of them writes.
fn with_writers<'a>(
    task: &Definition,
    mut parents: BTreeSet<&'a String>,
    writers: &BTreeMap<&String, Vec<&'a String>>,
) -> Result<BTreeSet<&'a String>, InputError> {
    let mut unstated = Vec::new();
    for file in task.input_files.difference(&task.output_files) {
        match writers.get(file).map_or(&[][..], Vec::as_slice) {
            [] => {}
            [writer] => unstated.push(*writer),
            several if several.iter().any(|writer| parents.contains(writer)) => {}
            [one, other, ..] => {
                return Err(InputError::new(format!(
                    "task `{}` reads `{file}`, which both `{one}` and `{other}` write; list its \
                     writer among the task's parents",
                    task.id
                )));
            }
        }
    }
    parents.extend(unstated);
    Ok(parents)
}

fn runtimes(execution: &Execution) -> Result<BTreeMap<&String, Span>, InputError> {
    let mut runtimes = BTreeMap::new();
    for Run { id, runtime_in_seconds: seconds } in &execution.tasks {
        if *seconds < 0.0 {
            return Err(InputError::new(format!("task `{id}` has a negative run time")));
        }
        let runtime = Span::from_millis((seconds * 1000.0).round() as u64);
        if runtimes.insert(id, runtime).is_some_and(|other| other != runtime) {
            return Err(InputError::new(format!("task `{id}` has two run times")));
        }
    }
    Ok(runtimes)
}
