//! Extending a run that has no `duration` until its work and its failure logs have ended.

use shakedown_faults::{InputError, Span};

use super::Sim;
use crate::View;

/// The start of each note that says that the metrics cover only a part of the work or the faults.
pub(crate) const CUT_OFF_NOTE: &str = "the run is cut off";

/// A run is cut off if no work finishes for this many times its default duration.
const STALL_TIMEOUT_FACTOR: u64 = 4;
/// The extension looks at the work this many times per default duration.
const STEPS_PER_DURATION: u64 = 30;
/// A run does not wait for the end of a fault or a failure log that is more events away than this.
const MAX_WAITING_EVENTS: u64 = 50_000_000;

/// The progress of a finite workload, for [`Sim::track_work`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    /// How many units have ended, successfully or not.
    pub finished: u64,
    /// How many units there are, those that have not started included.
    pub total: u64,
}

type WorkMeter = Box<dyn Fn(View<'_>) -> Work>;

#[derive(Default)]
pub(super) struct Extension {
    /// Each workload, with the name of its units.
    workloads: Vec<(String, WorkMeter)>,
    /// Present once the run has reached its default duration.
    progress: Option<Progress>,
}

/// Times are in milliseconds.
#[derive(Clone, Copy)]
struct Progress {
    default_duration: u64,
    /// The latest time that the run can reach within `MAX_WAITING_EVENTS`, at its event rate.
    horizon: u64,
    finished: u64,
    /// When work last finished, or when the faults that may block it end.
    stall_start: u64,
}

impl Sim {
    /// Declares a finite workload, whose `units` are a plural noun such as `"jobs"`. A run with no
    /// [`duration`](Self::duration) goes on after its default one until the work has finished, or
    /// has stalled for four times that default. The report of a run that ends with unfinished work
    /// has a note that says so.
    pub fn track_work(&mut self, units: &str, measure: impl Fn(View<'_>) -> Work + 'static) {
        self.extension.workloads.push((units.to_owned(), Box::new(measure)));
    }

    /// Runs to the end of the duration and of each extension, or until `stop` holds.
    pub(crate) fn advance_to_end(
        &mut self,
        mut stop: Option<&mut dyn FnMut(View<'_>) -> bool>,
    ) -> Result<(), InputError> {
        loop {
            let mut is_stopped = false;
            match &mut stop {
                Some(stop) => {
                    let mut check = |view: View<'_>| {
                        is_stopped = stop(view);
                        is_stopped
                    };
                    self.advance(self.duration, Some(&mut check))?;
                }
                None => self.advance(self.duration, None)?,
            }
            match (!is_stopped && !self.is_over()).then(|| self.find_next_end()).flatten() {
                Some(end) => self.duration = end,
                None => return Ok(()),
            }
        }
    }

    /// Returns the next time to run to, or `None` if the run has ended.
    fn find_next_end(&mut self) -> Option<Span> {
        if self.is_duration_set {
            return None;
        }
        let (now, events) = (self.now().millis(), self.work());
        let workloads = self.extension.workloads.iter().map(|(_, measure)| measure(self.view()));
        let (finished, total) =
            workloads.fold((0, 0), |sum, work| (sum.0 + work.finished, sum.1 + work.total));
        let progress = self.extension.progress.get_or_insert(Progress {
            default_duration: now,
            horizon: now.saturating_mul(1 + MAX_WAITING_EVENTS / events.max(1)),
            finished,
            stall_start: now,
        });
        let Progress { default_duration, horizon, .. } = *progress;
        let faults = &self.world.state.borrow().faults;
        // The system gets its default duration to recover from a log's last outage.
        let log_ends = faults.list_replays().map(|replay| replay.end);
        let log_end = log_ends.filter(|end| (default_duration..=horizon).contains(end)).max();
        let mut end = log_end.map(|end| end + default_duration).filter(|&end| end > now);
        if end.is_none() && finished < total {
            let has_progressed = std::mem::replace(&mut progress.finished, finished) < finished;
            let fault_ends = faults.list_scheduled_ends().filter(|&end| end <= horizon);
            let restarts = fault_ends.chain(has_progressed.then_some(now));
            progress.stall_start = restarts.fold(progress.stall_start, u64::max);
            let timeout = progress.stall_start + default_duration * STALL_TIMEOUT_FACTOR;
            end = Some(timeout.min(now + default_duration.div_ceil(STEPS_PER_DURATION)));
        }
        end.map(|end| Span::from_millis(end).min(Span::MAX)).filter(|end| end.millis() > now)
    }

    /// Returns a note for each workload and each failure log that outlasts the run.
    pub(super) fn describe_cutoffs(&self) -> Vec<String> {
        let (now, mut notes) = (self.now(), Vec::new());
        for (units, measure) in &self.extension.workloads {
            let Work { finished, total } = measure(self.view());
            if finished < total {
                notes.push(format!(
                    "{CUT_OFF_NOTE} at {now} with {finished} of its {total} {units} finished; \
                     the metrics omit the others"
                ));
            }
        }
        let faults = &self.world.state.borrow().faults;
        for replay in faults.list_replays().filter(|replay| replay.end > now.millis()) {
            notes.push(format!(
                "{CUT_OFF_NOTE} at {now}, but the failure log `{}` lasts until {}; {} of its {} \
                 outages began",
                replay.file.display(),
                Span::from_millis(replay.end),
                replay.started_outages,
                replay.total_outages,
            ));
        }
        notes
    }
}
