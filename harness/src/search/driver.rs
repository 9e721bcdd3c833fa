//! The course of a search: saved failures, then blocks of seeds on all threads, then the verdict.

use std::{ops::ControlFlow, path::Path};

use serde_json::json;
use shakedown_faults::{
    Fault, InputError,
    backend::explore::{Cue, name_all},
};

use super::{
    DEFAULT_SEEDS, Failure, Findings, Progress, Search, Strategy, Tally,
    ledger::Ledger,
    observer::observe,
    patience::Patience,
    progress::Watch,
    store::{self, Store},
    subject::{GivesUp, Subject},
};
use crate::{
    Interrupt, Report, Shard, Verdict,
    batch::{Folder, Manifest, Work, run_in_order},
    property::IDLE_FAULT,
};

/// How many seeds share what their runs show. One thread runs a block, so what it learns depends
/// on no other. Shards are dealt whole blocks.
const BLOCK: u64 = 64;
/// How many of a block's runs are watched for cues.
const RUNS_OBSERVED: usize = 16;
/// The largest whole number that a scenario file can hold.
const LAST_SEED: u64 = i64::MAX as u64;

pub(super) fn run(
    search: &Search,
    subject: &Subject<'_>,
    watch: Watch<'_>,
) -> Result<Findings, InputError> {
    let first = search.first_seed.unwrap_or(subject.scenario.seed);
    let seeds = budget(search, first)?;
    let patience = Patience::new(search);
    let gives_up = |events| patience.gives_up(events);
    check_input(subject, first, &patience)?;
    let mut folder = claim(search, subject, first)?;
    let store = search.out.as_ref().map(|out| Store::open(out, subject)).transpose()?;
    let shard = search.shard.unwrap_or_default();
    let blocks = shard.size(seeds.div_ceil(BLOCK));
    let runs = blocks
        .checked_sub(1)
        .map_or(0, |last| last * BLOCK + BLOCK.min(seeds - shard.nth(last) * BLOCK));
    watch(Progress::Started { seed: first, runs: search.time.is_none().then_some(runs) });

    let mut findings = Findings::new(&subject.scenario.system, first, search.strategy);
    let (mut saved, mut passing) = (Vec::new(), 0);
    for file in store.iter().flat_map(|store| &store.existing) {
        match retry(subject, file, &gives_up) {
            Ok(Some(failure)) => {
                watch(Progress::Found(&failure));
                saved.push(failure);
            }
            Ok(None) => passing += 1,
            Err(_) if search.interrupt.is_raised() => break,
            Err(why) => {
                let stale = format!(
                    "{why}; delete {} if its bug is fixed",
                    file.parent().unwrap_or(file).display()
                );
                watch(Progress::Stale(&stale));
                findings.stale.push(stale);
            }
        }
    }
    if passing > 0 {
        watch(Progress::Passing(passing));
    }

    let ledger = Ledger::new(search, subject, store, watch);
    let worker = Worker {
        search,
        subject,
        ledger: &ledger,
        watch,
        patience: &patience,
        stop: Interrupt::default(),
    };
    let work = |position| {
        let start = shard.nth(position) * BLOCK;
        worker.run_block(first + start..first + seeds.min(start + BLOCK))
    };
    let take = |_, tally: Tally| {
        let stops = search.stops_at_failure && !tally.failed.is_empty();
        findings.tally.absorb(tally);
        Ok(if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    };
    if saved.is_empty() || !search.stops_at_failure {
        run_in_order(0..blocks, search.jobs, &worker.stop, work, take)?;
    }
    findings.interrupted = search.interrupt.is_raised();

    let is_cut_short = findings.interrupted || !findings.tally.failed.is_empty();
    let is_whole = shard == Shard::WHOLE && !is_cut_short;
    if is_whole && findings.tally.has_idle_fault() {
        // A single run says why the fault is idle, or that a name in it is misspelt.
        let case = subject.case(first, subject.scenario.faults.clone());
        let report = subject.replay(&case, None, &gives_up)?;
        if let Some(violation) = report.as_ref().and_then(Report::failure) {
            ledger.enter(first, case, violation, patience.longest_pass())?;
        }
    }
    findings.failures = ledger.into_failures();
    for failure in saved {
        if findings.failures.iter().all(|found| found.property != failure.property) {
            findings.failures.push(failure);
        }
    }
    findings.conclude(is_whole);
    if let Some(folder) = folder.as_mut().filter(|_| !findings.interrupted) {
        folder.manifest.notes = serde_json::to_value(&findings).map_err(InputError::new)?;
        folder.finish()?;
    }
    Ok(findings)
}

/// How many seeds there are in all shards.
fn budget(search: &Search, first: u64) -> Result<u64, InputError> {
    let room = (LAST_SEED + 1).saturating_sub(first);
    let seeds =
        search.seeds.unwrap_or(if search.time.is_some() { room.max(1) } else { DEFAULT_SEEDS });
    if seeds == 0 || search.time.is_some_and(|time| time.is_zero()) {
        Err(InputError::new("a search needs a budget of at least one seed or 1ms"))
    } else if seeds > room {
        Err(InputError::new(format!(
            "{seeds} seeds from {first} go past the last, which is {LAST_SEED}"
        )))
    } else {
        Ok(seeds)
    }
}

/// Refuses a wrong set-up or a misspelt name before any time is spent or any file is written.
fn check_input(
    subject: &Subject<'_>,
    seed: u64,
    patience: &Patience<'_>,
) -> Result<(), InputError> {
    let gives_up = &|events| patience.gives_up(events);
    let mut case = subject.case(seed, subject.scenario.faults.clone());
    let mut prepared = subject.prepare(&case, subject.options(seed))?;
    subject.bounds(&mut prepared)?;
    let ended = subject.finish(&mut prepared.sim, &case, gives_up)?.is_some();
    // This shows how long a run usually is, before the time can be up.
    if ended {
        patience.note_pass(prepared.sim.work());
    }
    if ended && !case.faults.is_empty() {
        case.faults = case.faults.into_iter().map(Fault::optional).collect();
        subject.replay(&case, None, gives_up)?;
    }
    Ok(())
}

/// The folder of a shard, which holds nothing else.
fn claim(search: &Search, subject: &Subject<'_>, seed: u64) -> Result<Option<Folder>, InputError> {
    let Some((shard, out)) = search.shard.zip(search.out.as_ref()) else { return Ok(None) };
    let experiment = json!({
        "scenario": subject.case(seed, subject.scenario.faults.clone()),
        "inputs": subject.inputs()?,
        "seeds": search.seeds,
        "time_s": search.time.map(|time| time.as_secs_f64()),
        "strategy": search.strategy,
        "stop_at_failure": search.stops_at_failure,
    });
    Folder::claim(out, Manifest::new(Work::Search, &experiment, shard)).map(Some)
}

/// Runs a saved failure. The error says why it no longer tests what it did.
fn retry(
    subject: &Subject<'_>,
    file: &Path,
    gives_up: GivesUp<'_>,
) -> Result<Option<Failure>, InputError> {
    let case = store::load(file)?;
    let report = subject.replay(&case, None, gives_up)?;
    let report = report.ok_or_else(|| InputError::new("its run outlasted the search's time"))?;
    match report.violations.iter().find(|violation| violation.property != IDLE_FAULT) {
        Some(violation) => {
            let mut failure =
                Failure { file: Some(file.to_owned()), ..Failure::new(&case, violation) };
            failure.show(case, report);
            Ok(Some(failure))
        }
        None if report.verdict == Verdict::Pass => Ok(None),
        None => {
            let idle_fault = report.failure().map(|idle| idle.detail.clone());
            Err(InputError::new(idle_fault.or(report.list_caveats().next()).unwrap_or_default()))
        }
    }
}

struct Worker<'a> {
    search: &'a Search,
    subject: &'a Subject<'a>,
    ledger: &'a Ledger<'a>,
    watch: Watch<'a>,
    patience: &'a Patience<'a>,
    /// Raised when no more blocks are to start.
    stop: Interrupt,
}

impl Worker<'_> {
    fn run_block(&self, seeds: std::ops::Range<u64>) -> Result<Tally, InputError> {
        let (mut cues, mut tally) = (Vec::new(), Tally::default());
        for seed in seeds {
            // Even the shortest time begins one run, so that no search passes without any.
            if (tally.runs > 0 && self.patience.is_late())
                || !tally.unfinished.is_empty()
                || self.search.interrupt.is_raised()
                || self.ledger.is_settled_before(seed)
            {
                self.stop.raise();
                break;
            }
            self.run_seed(seed, &mut cues, &mut tally).inspect_err(|_| self.stop.raise())?;
        }
        Ok(tally)
    }

    fn run_seed(
        &self,
        seed: u64,
        cues: &mut Vec<Vec<Cue>>,
        tally: &mut Tally,
    ) -> Result<(), InputError> {
        let (subject, scripted) = (self.subject, &self.subject.scenario.faults);
        let mut case = subject.case(seed, scripted.clone());
        let mut prepared = subject.prepare(&case, subject.options(seed))?;
        let bounds = subject.bounds(&mut prepared)?;
        let (mut drawn, observes) = match self.search.strategy {
            Strategy::Guided => (bounds.draw_guided(cues), cues.len() < RUNS_OBSERVED),
            Strategy::Uniform => (bounds.draw_uniform(), false),
        };
        name_all(&mut drawn, &[scripted.clone(), prepared.sim.own_faults()].concat());
        case.faults.append(&mut drawn);
        let observed = observes.then(|| observe(&mut prepared.sim, bounds.storm()));
        let gives_up =
            |events| self.patience.gives_up(events) || self.ledger.is_settled_before(seed);
        let Some(report) = subject.finish(&mut prepared.sim, &case, &gives_up)? else {
            tally.unfinished.push(seed);
            self.stop.raise();
            return Ok(());
        };
        let events = prepared.sim.work();
        drop(prepared);
        cues.extend(observed.map(|observed| observed.take()));
        tally.count(&report, scripted.len(), &case.faults[scripted.len()..], &bounds);
        (self.watch)(Progress::Ran);
        match report.failure() {
            Some(violation) => self.ledger.enter(seed, case, violation, events),
            None => {
                self.patience.note_pass(events);
                Ok(())
            }
        }
    }
}
