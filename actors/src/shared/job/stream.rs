//! The jobs of a run.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_faults::{Distribution, InputError, Seed, Span};

use super::{Job, JobId};
use crate::parameter::within;

/// The parameters of a workload. A system takes them in with `#[serde(flatten)]`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JobStream {
    /// How many jobs the client submits. A run that is given a `duration` may end sooner.
    pub jobs: u64,
    /// The time from one job's arrival to the next. The first arrives at the start.
    pub job_interval: Distribution,
    /// How long a job computes on a healthy VM.
    pub job_work: Distribution,
    /// How many steps a job has. It can be checkpointed after any of them.
    pub job_steps: u32,
    /// A job's deadline is this many times its work after its arrival.
    pub deadline_factor: f64,
    /// The share of jobs that have a bug, and give a wrong value each time.
    pub poisoned_jobs: f64,
    /// The share of wrong results that the acceptance test catches.
    pub acceptance_coverage: f64,
}

impl Default for JobStream {
    fn default() -> Self {
        Self {
            jobs: 8,
            job_interval: Span::from_secs(1).into(),
            job_work: Distribution::Uniform(Span::from_secs(1), Span::from_secs(3)),
            job_steps: 10,
            deadline_factor: 4.0,
            poisoned_jobs: 0.0,
            acceptance_coverage: 1.0,
        }
    }
}

impl JobStream {
    /// Refuses a parameter that is out of range, by its name.
    pub fn validate(&self) -> Result<(), InputError> {
        within("jobs", self.jobs, 0..=1_000_000)?;
        within("job_steps", self.job_steps, 1..=10_000)?;
        within("deadline_factor", self.deadline_factor, 1.0..=1e6)?;
        within("poisoned_jobs", self.poisoned_jobs, 0.0..=1.0)?;
        within("acceptance_coverage", self.acceptance_coverage, 0.0..=1.0)
    }

    /// The jobs that `seed` gives. Each is drawn only when it is needed.
    pub fn draw(&self, seed: Seed) -> Jobs {
        Jobs::from(Source::Drawn(Arc::new(self.clone()), seed))
    }

    /// The jobs of a simulated run, which are the same in every system.
    #[cfg(feature = "sim")]
    pub fn for_run(&self, sim: &shakedown::Sim) -> Result<Jobs, InputError> {
        self.validate()?;
        Ok(self.draw(sim.seed_for("jobs")))
    }

    fn job(&self, seed: Seed, previous: Position) -> Job {
        let number = previous.taken + 1;
        let draw = |purpose| seed.nth(number).named(purpose);
        let gap = if number == 1 { Span::ZERO } else { self.job_interval.draw(draw("interval")) };
        let arrival = later(previous.arrival, gap.millis());
        let work = self.job_work.draw(draw("work")).clamp(Span::from_millis(1), Span::MAX);
        self.job_with(seed, number, arrival, work)
    }

    /// The job with this number, whose arrival and work are given, as by a log.
    pub fn job_with(&self, seed: Seed, number: u64, arrival: Span, work: Span) -> Job {
        let draw = |purpose| seed.nth(number).named(purpose);
        Job {
            id: JobId(number),
            input: draw("input").bits() >> 16,
            arrival,
            deadline: later(arrival, (work.millis() as f64 * self.deadline_factor) as u64),
            work,
            steps: self.job_steps,
            poisoned: draw("poison").chance(self.poisoned_jobs),
        }
    }
}

fn later(time: Span, by_millis: u64) -> Span {
    Span::from_millis(time.millis().saturating_add(by_millis)).min(Span::MAX)
}

/// Jobs in order of arrival. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Jobs {
    source: Source,
    pub(in crate::shared) position: Position,
}

#[derive(Clone, Debug)]
enum Source {
    Drawn(Arc<JobStream>, Seed),
    Listed(Arc<[Job]>),
}

/// A place among the jobs, from which a client can go on after a crash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::shared) struct Position {
    taken: u64,
    /// Of the last job that was taken.
    pub arrival: Span,
}

impl Jobs {
    /// These jobs, such as those of a log. No two may have the same number.
    pub fn listed(jobs: impl IntoIterator<Item = Job>) -> Self {
        let mut jobs = Vec::from_iter(jobs);
        jobs.sort_by_key(|job| job.arrival);
        Self::from(Source::Listed(jobs.into()))
    }

    fn from(source: Source) -> Self {
        Self { source, position: Position::default() }
    }

    /// A drawn job once more, but for its arrival and deadline, which depend on all before it.
    #[cfg(feature = "sim")]
    pub(in crate::shared) fn redraw(&self, JobId(number): JobId) -> Option<Job> {
        let Source::Drawn(stream, seed) = &self.source else { return None };
        Some(stream.job(*seed, Position { taken: number.checked_sub(1)?, arrival: Span::ZERO }))
    }

    /// How many there are, with those that were taken.
    #[cfg(feature = "sim")]
    pub(in crate::shared) fn total(&self) -> u64 {
        match &self.source {
            Source::Drawn(stream, _) => stream.jobs,
            Source::Listed(jobs) => jobs.len() as u64,
        }
    }

    #[cfg(feature = "sim")]
    pub(in crate::shared) fn due_by(&self, time: Span) -> impl Iterator<Item = Job> {
        self.clone().take_while(move |job| job.arrival < time)
    }

    /// The next job, without taking it.
    pub fn peek(&self) -> Option<Job> {
        let taken = self.position.taken;
        match &self.source {
            Source::Drawn(stream, seed) => {
                (taken < stream.jobs).then(|| stream.job(*seed, self.position))
            }
            Source::Listed(jobs) => jobs.get(taken as usize).copied(),
        }
    }
}

impl Iterator for Jobs {
    type Item = Job;

    fn next(&mut self) -> Option<Job> {
        let job = self.peek()?;
        self.position = Position { taken: self.position.taken + 1, arrival: job.arrival };
        Some(job)
    }
}
