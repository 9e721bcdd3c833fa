//! The system's hosts, properties and metrics.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use shakedown::{InputError, Sim, Span, System};

use super::{
    Deployment, Ftws,
    FtwsEvent::{self, Recovered, Resubmitted, Scheduled, TimedOut},
};
use crate::shared::{
    Committed, JobId, JobSet, JobStep, StepEvent, count_events,
    dag::{Dag, TaskId},
    tolerate_benign_faults,
};

impl System for Ftws {
    const NAME: &str = "ftws";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        let read = |file: &_| sim.read(file, Dag::read);
        let deployment = Deployment::reading(self, sim.seed_for("workflow"), read)?;
        let (jobs, shared) = (deployment.stream().for_run(sim)?, deployment.clone());
        let ledger = deployment.crew.set_up(sim, jobs, move |node| shared.boot(node));
        let shared = deployment.clone();
        ledger.expect_progress(sim, move |job| shared.patience(job.work));
        if self.file.is_some() {
            // A real workflow may take hours. Chaos takes the first half of a run.
            let each = deployment.patience(deployment.template.work).seconds()
                + self.stream.job_interval.mean().seconds();
            let millis = 2000.0 * each * self.stream.jobs.max(1) as f64;
            sim.default_duration(|usual| Span::from_millis(millis as u64).clamp(usual, Span::MAX));
        }
        tolerate_benign_faults(sim, "manager");
        check_order(sim, deployment);

        let resubmits = |event: &FtwsEvent| matches!(event, Resubmitted { .. });
        count_events(sim, "tasks_scheduled", |event| matches!(event, Scheduled { .. }));
        count_events(sim, "tasks_replicated", |event| {
            matches!(event, Scheduled { copies: 2.., .. })
        });
        count_events(sim, "tasks_resubmitted", resubmits);
        count_events(sim, "copies_timed_out", |event| matches!(event, TimedOut { .. }));
        sim.sometimes("task-resubmitted", move |event, _| resubmits(event));
        sim.sometimes("outputs-recovered", |event, _| matches!(event, Recovered { .. }));
        Ok(())
    }
}

impl Deployment {
    /// Enough for every copy to run in turn, after one wait for another job's task on each level
    /// and one timer that a fault has left running.
    fn patience(&self, work: Span) -> Span {
        let lengths = self.template.lengths(work);
        let longest = lengths.iter().copied().max().unwrap_or_default();
        let timeout = self.crew.timeout.as_secs_f64();
        let tasks: f64 = lengths.iter().map(|length| length.seconds() + timeout).sum();
        let waits = f64::from(self.template.depth) * longest.seconds()
            + self.crew.limit(longest).as_secs_f64();
        let seconds = self.params.replication_factor as f64 * tasks + waits + 4.0 * timeout + 2.0;
        Span::from_millis((seconds * 1000.0) as u64)
    }
}

/// Goes by what the VMs have really computed, and not by what they report.
fn check_order(sim: &mut Sim, deployment: Rc<Deployment>) {
    let empty = (JobSet::default(), BTreeMap::<JobId, BTreeSet<TaskId>>::new());
    let truth = sim.tally(empty, |(ended, finished), event: &StepEvent, _| {
        if let StepEvent::Done(JobStep { job, part, .. }) = *event
            && !ended.contains(job)
        {
            finished.entry(job).or_default().insert(part);
        }
    });
    let shared = truth.clone();
    sim.on(move |Committed(outcome): &Committed, _| {
        let (ended, finished) = &mut *shared.borrow_mut();
        ended.insert(outcome.job);
        finished.remove(&outcome.job);
    });
    sim.declare_event::<StepEvent>();
    sim.always("parents-finish-first", move |event: &StepEvent, _| {
        let StepEvent::Begun(JobStep { job, part, .. }) = *event else { return Ok(()) };
        let ((ended, finished), template) = (&*truth.borrow(), &deployment.template);
        let is_open = |task: &TaskId| finished.get(&job).is_none_or(|set| !set.contains(task));
        // A corrupted order may name no task.
        let Some(task) = template.dag.tasks().get(part) else { return Ok(()) };
        let mut parents = task.inputs.iter().map(|input| input.parent);
        match parents.find(is_open).filter(|_| !ended.contains(job)) {
            Some(parent) => Err(format!(
                "{} of {job} begins before any VM has finished {}",
                template.name(part),
                template.name(parent)
            )),
            None => Ok(()),
        }
    });
}
