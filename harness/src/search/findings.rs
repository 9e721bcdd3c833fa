//! What a search found, as data and in words.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Strategy, Tally, tally::never};
use crate::{Report, Scenario, Verdict, Violation, report::plural, stream::one_line};

/// The outcome of a search. It serialises as what `shakedown search --json` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Findings {
    /// The system's name, or the test's.
    pub system: String,
    /// The first seed.
    pub seed: u64,
    /// How faults were drawn.
    pub strategy: Strategy,
    /// `Unknown` if nothing failed, but something is `untested`, a checker ran out of budget, a run
    /// was given up, or the search was interrupted.
    pub verdict: Verdict,
    /// Whether it was stopped before its budget was spent.
    pub interrupted: bool,
    /// What happened how often.
    #[serde(flatten)]
    pub tally: Tally,
    /// For each property that failed, its first failure, in the order in which they were found.
    pub failures: Vec<Failure>,
    /// The `sometimes` properties that no run reached.
    pub never_reached: Vec<String>,
    /// The scripted faults and the kinds of random fault that acted in no run.
    pub never_acted: Vec<String>,
    /// Each saved failure that can no longer be judged, and why.
    pub stale: Vec<String>,
    /// Why a search with no failure is not a pass: no run evaluated a property, no fault acted, or
    /// a declared fault cannot act.
    #[serde(default)]
    pub untested: Vec<String>,
    /// The runs' notes and the properties that they did not evaluate, each with its count of runs.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// A property that failed, and a scenario in which it does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// The scenario's seed.
    pub seed: u64,
    /// The property.
    pub property: String,
    /// The witness.
    pub detail: String,
    /// The seed that the search had come to, or nothing for a saved failure.
    pub found_at: Option<u64>,
    /// How many faults the run had when it was found.
    pub faults_before: usize,
    /// How many the scenario has.
    pub faults_after: usize,
    /// The scenario's file, if the search has a folder.
    pub file: Option<PathBuf>,
    /// The scenario. A merged search has only its file.
    #[serde(skip)]
    pub scenario: Option<Scenario>,
    /// The scenario's run. It passes only if the system is not deterministic.
    #[serde(skip)]
    pub report: Option<Report>,
}

impl Failure {
    pub(super) fn new(case: &Scenario, violation: &Violation) -> Self {
        Self {
            seed: case.seed,
            property: violation.property.clone(),
            detail: violation.detail.clone(),
            found_at: None,
            faults_before: case.faults.len(),
            faults_after: case.faults.len(),
            file: None,
            scenario: Some(case.clone()),
            report: None,
        }
    }

    /// Makes `case`, with the report of its run, the one that shows this failure.
    pub(super) fn show(&mut self, case: Scenario, report: Report) {
        (self.seed, self.faults_after) = (case.seed, case.faults.len());
        if let Some(violation) = report.failure() {
            self.detail.clone_from(&violation.detail);
        }
        (self.scenario, self.report) = (Some(case), Some(report));
    }
}

impl Findings {
    pub(super) fn new(system: &str, seed: u64, strategy: Strategy) -> Self {
        let (tally, failures, never_reached, never_acted, stale, untested, notes) =
            Default::default();
        let (system, verdict, interrupted) = (system.to_owned(), Verdict::Pass, false);
        Self {
            system,
            seed,
            strategy,
            verdict,
            interrupted,
            tally,
            failures,
            never_reached,
            never_acted,
            stale,
            untested,
            notes,
        }
    }

    /// Derives the verdict and the lists from the counts. One shard cannot know that a fault is idle.
    pub(super) fn conclude(&mut self, is_whole: bool) {
        let tally = &self.tally;
        self.failures.sort_by_key(|failure| failure.found_at);
        self.never_reached = never(&tally.sometimes).collect();
        self.never_acted = never(&tally.scripted).chain(never(&tally.acted)).collect();
        self.notes = tally.note_counts.describe(tally.runs);
        let has_failed = !self.failures.is_empty() || (is_whole && tally.has_idle_fault());
        self.untested = if has_failed { Vec::new() } else { tally.list_untested() };
        let is_incomplete = self.interrupted || tally.unknown > 0 || !tally.unfinished.is_empty();
        self.verdict = Verdict::of(has_failed, is_incomplete || !self.untested.is_empty());
    }

    /// Each failure with the command that `replay` gives for it, and then the summary.
    pub(crate) fn tell(&self, replay: impl Fn(&Failure) -> Option<String>) -> String {
        let mut text = String::new();
        for failure in &self.failures {
            text += &failure.to_string();
            text.extend(replay(failure).map(|command| format!("Replay: {command}\n")));
            let trace = failure.file.as_ref().map(|file| file.with_file_name(super::store::TRACE));
            text.extend(trace.map(|trace| match trace.exists() {
                true => crate::testing::trace_advice(near(&trace)),
                false => {
                    "Trace:  none was saved, since the run is long or was interrupted\n".into()
                }
            }));
            text += "\n";
        }
        text + &self.to_string()
    }

    /// What the search did not get to test.
    fn gaps(&self) -> impl Iterator<Item = String> {
        let reached = self.never_reached.iter().map(|name| format!("never reached: {name}"));
        reached.chain(self.never_acted.iter().map(|name| format!("never acted: {name}")))
    }
}

/// The summary.
impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verdict, runs) =
            (self.verdict.to_string().to_uppercase(), plural(self.tally.runs, "run"));
        let system =
            if self.system.is_empty() { String::new() } else { format!(" of {}", self.system) };
        let end = if self.interrupted { ", and then interrupted" } else { "" };
        writeln!(f, "{verdict}  {runs}{system} from seed {}{end}", self.seed)?;
        for (property, &runs) in &self.tally.failed {
            writeln!(f, "  {property} failed in {}", plural(runs, "run"))?;
        }
        if self.tally.unknown > 0 {
            writeln!(f, "  a checker ran out of budget in {}", plural(self.tally.unknown, "run"))?;
        }
        self.untested.iter().try_for_each(|reason| writeln!(f, "  {reason}"))?;
        for seed in &self.tally.unfinished {
            writeln!(f, "  seed {seed} was still running, and was given up")?;
        }
        self.gaps().try_for_each(|gap| writeln!(f, "  {gap}"))?;
        for note in &self.notes {
            writeln!(f, "  note: {}", one_line(note.clone()))?;
        }
        self.stale.iter().try_for_each(|stale| writeln!(f, "  stale: {stale}"))
    }
}

/// The evidence, and where the failure came from.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.report {
            Some(report) if report.verdict == Verdict::Fail => writeln!(f, "{report}")?,
            _ => writeln!(
                f,
                "FAIL  {} (seed {})\n  {}\n",
                self.property,
                self.seed,
                self.detail
                    .lines()
                    .map(|line| one_line(line.into()))
                    .collect::<Vec<_>>()
                    .join("\n  ")
            )?,
        }
        if self.report.as_ref().is_some_and(|report| report.verdict != Verdict::Fail) {
            writeln!(
                f,
                "It did not fail again: the system is not deterministic. `assert_deterministic` shows where."
            )?;
        }
        let faults = plural(self.faults_before as u64, "fault");
        match self.found_at {
            Some(seed) => writeln!(
                f,
                "Found:  at seed {seed} of the search, with {faults}; {} left",
                self.faults_after
            )?,
            None => writeln!(f, "Found:  by an earlier search, and it still fails")?,
        }
        self.file.iter().try_for_each(|file| writeln!(f, "Saved:  {}", near(file).display()))
    }
}

/// `path` from the current folder, if it lies within that.
pub(crate) fn near(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}
