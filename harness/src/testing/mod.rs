//! What a `#[test]` needs beside the simulation: snapshots, replay, and a check of determinism.

mod determinism;
mod seed_reporter;
mod snapshot;

use std::{env, fmt::Display, path::PathBuf, str::FromStr};

use shakedown_faults::InputError;

pub(crate) use self::seed_reporter::SeedReport;
pub use self::{
    determinism::{Divergence, assert_deterministic, find_divergence},
    snapshot::macro_support,
};
use crate::{Report, output::quote, stream::TraceFile};

/// The value of an environment variable, unless it is unset or empty.
#[track_caller]
pub(crate) fn variable<T: FromStr<Err: Display>>(name: &str) -> Option<T> {
    let text = env::var(name).ok().filter(|text| !text.trim().is_empty())?;
    match text.trim().parse() {
        Ok(value) => Some(value),
        Err(error) => panic!("{name} cannot be `{text}`: {error}"),
    }
}

/// The running test's path, such as `leases::expire`. The test runner names its thread so.
pub(crate) fn test_name() -> Option<String> {
    std::thread::current().name().filter(|name| *name != "main").map(str::to_owned)
}

/// The running test's path as a file's name.
pub(crate) fn test_file_name() -> Option<String> {
    test_name().map(|name| name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_"))
}

/// Where the running test's failures go: `SHAKEDOWN_OUT`, or else cargo's build folder.
pub(crate) fn output_folder() -> PathBuf {
    let program = env::current_exe().unwrap_or_default();
    let root = env::var_os("SHAKEDOWN_OUT").map(PathBuf::from).unwrap_or_else(|| {
        let target = program.ancestors().find(|folder| folder.join("CACHEDIR.TAG").is_file());
        target.map_or_else(env::temp_dir, PathBuf::from).join("shakedown")
    });
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    let binary = stem.rsplit_once('-').map_or(&*stem, |(name, _hash)| name);
    root.join(format!("{binary}-{}", test_file_name().unwrap_or_else(|| "main".into())))
}

/// The command that runs this test again with one more environment variable.
pub(crate) fn rerun_command(variable: &str, value: &str) -> String {
    let test = test_name().map_or(String::new(), |name| format!(" {name} -- --exact"));
    let package = env::var("CARGO_PKG_NAME").map_or(String::new(), |name| format!(" -p {name}"));
    if cfg!(windows) {
        format!("$env:{variable}='{}'; cargo test{package}{test}", value.replace('\'', "''"))
    } else {
        format!("{variable}={} cargo test{package}{test}", quote(value))
    }
}

pub(crate) fn replay_advice(seed: u64) -> String {
    format!("Replay: {}", rerun_command("SHAKEDOWN_SEED", &seed.to_string()))
}

/// Where a trace is, and the page beside it.
pub(crate) fn trace_advice(trace: &std::path::Path) -> String {
    format!("Trace:  {}\nView:   {}\n", trace.display(), trace.with_extension("html").display())
}

/// The message of a failed test. It saves the trace.
pub(crate) fn explain_failure(report: &Report) -> String {
    let trace = match save_trace(report) {
        Ok(Some(path)) => trace_advice(&path),
        Ok(None) => String::new(),
        Err(error) => format!("Trace:  {error}\n"),
    };
    format!("{report}\n{}\n{trace}", replay_advice(report.seed))
}

fn save_trace(report: &Report) -> Result<Option<PathBuf>, InputError> {
    let Some(recording) = &report.recording else { return Ok(None) };
    let path = output_folder().join("trace.jsonl");
    report.write_html(path.with_extension("html"))?;
    let mut trace = TraceFile::create(&path, &report.system, report.seed, &report.hosts)?;
    recording.records().for_each(|record| trace.write(&record));
    trace.finish(report, recording.dropped_before + recording.dropped_after).map(|()| Some(path))
}
