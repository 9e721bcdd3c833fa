//! The first failure of each property, kept on disk from the moment that it is found.

use std::sync::{Mutex, MutexGuard, PoisonError};

use shakedown_faults::InputError;

use super::{
    Failure, Progress, Search,
    progress::Watch,
    shrinker::Shrinker,
    store::{self, Store},
    subject::Subject,
    trials::{MOST_GROWTH, Trials},
};
use crate::{Scenario, Violation};

/// The trace of a longer run could fill the disk, so it is left to `run --trace`.
const MOST_EVENTS_TRACED: u64 = 1_000_000;

pub(super) struct Ledger<'a> {
    search: &'a Search,
    subject: &'a Subject<'a>,
    store: Option<Store>,
    watch: Watch<'a>,
    entries: Mutex<Vec<Failure>>,
}

impl<'a> Ledger<'a> {
    pub fn new(
        search: &'a Search,
        subject: &'a Subject<'a>,
        store: Option<Store>,
        watch: Watch<'a>,
    ) -> Self {
        Self { search, subject, store, watch, entries: Mutex::default() }
    }

    /// Whether the search is to stop at a failure, and one came before `seed`.
    pub fn is_settled_before(&self, seed: u64) -> bool {
        self.search.stops_at_failure
            && self.entries().iter().any(|entry| entry.found_at < Some(seed))
    }

    /// Saves and shrinks a failure, unless its property has failed at a lower seed. Its run took
    /// this many `events`.
    pub fn enter(
        &self,
        seed: u64,
        case: Scenario,
        violation: &Violation,
        events: u64,
    ) -> Result<(), InputError> {
        let Some(mut failure) = self.open(seed, &case, violation)? else { return Ok(()) };
        (self.watch)(Progress::Found(&failure));

        let is_this = |entry: &Failure| entry.found_at == Some(seed);
        let (interrupt, is_wanted) =
            (&self.search.interrupt, || self.entries().iter().any(is_this));
        let trials = Trials::new(self.subject, events, interrupt, &is_wanted);
        let shrinker = Shrinker::new(self.subject, case.clone(), &violation.property, trials)?;
        let shrunk = shrinker.map(|mut shrinker| {
            if self.search.shrinks {
                shrinker.shrink();
            }
            shrinker.finish()
        });
        // Under the lock, no rival removes the folder.
        let mut entries = self.entries();
        let Some(entry) = entries.iter_mut().find(|entry| is_this(entry)) else { return Ok(()) };
        let (case, events) = match shrunk {
            Some((case, trial)) => {
                failure.show(case.clone(), trial.report);
                self.save(&failure)?;
                (case, trial.events)
            }
            None => (case, events),
        };
        let gives_up = |taken| interrupt.is_raised() || taken / MOST_GROWTH > events;
        if let Some(report) = self.subject.replay(&case, None, &gives_up)? {
            failure.show(case, report);
        }
        self.complete_entry(&mut failure, events)?;
        *entry = failure;
        Ok(())
    }

    /// Adds the trace to the directory of `failure`, whose run takes `events` up to its violation.
    /// If an earlier search saved the same failure, removes the directory and refers to that one.
    fn complete_entry(&self, failure: &mut Failure, events: u64) -> Result<(), InputError> {
        let (Some(store), Some(file)) = (&self.store, &failure.file) else { return Ok(()) };
        if events <= MOST_EVENTS_TRACED {
            // The trace is that of the file, in which the paths of input files differ.
            let gives_up = |taken| self.search.interrupt.is_raised() || taken > MOST_EVENTS_TRACED;
            let trace = file.with_file_name(store::TRACE);
            self.subject.replay(&store::load(file)?, Some(trace), &gives_up)?;
        }
        if let Some(existing) = store::find_duplicate(file, &store.existing) {
            store::remove_entry(file)?;
            failure.file = Some(existing.clone());
        }
        Ok(())
    }

    /// Puts the failure in the place of any that came at a higher seed.
    fn open(
        &self,
        seed: u64,
        case: &Scenario,
        violation: &Violation,
    ) -> Result<Option<Failure>, InputError> {
        let mut entries = self.entries();
        let rival = entries
            .iter()
            .position(|entry| self.search.stops_at_failure || entry.property == violation.property);
        if rival.is_some_and(|rival| entries[rival].found_at < Some(seed)) {
            return Ok(None);
        }
        let file = self.store.as_ref().map(|store| store.create_entry(&violation.property, seed));
        let file = file.transpose()?;
        let failure = Failure { found_at: Some(seed), file, ..Failure::new(case, violation) };
        self.save(&failure)?;
        if let Some(file) = rival.and_then(|rival| entries.swap_remove(rival).file)
            && self.store.as_ref().is_some_and(|store| !store.existing.contains(&file))
        {
            store::remove_entry(&file)?;
        }
        entries.push(failure.clone());
        Ok(Some(failure))
    }

    fn save(&self, failure: &Failure) -> Result<(), InputError> {
        let (Some(file), Some(case)) = (&failure.file, &failure.scenario) else { return Ok(()) };
        store::save(
            self.subject,
            case,
            &format!("`{}` fails: {}", failure.property, failure.detail),
            file,
        )
    }

    pub fn into_failures(self) -> Vec<Failure> {
        std::mem::take(&mut self.entries())
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Failure>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
