//! The system's hosts, properties and metrics.

use std::collections::{BTreeMap, BTreeSet};

use shakedown::{Evaluation, InputError, Sim, Span, System, property::ensure};

use super::{
    Image, JobComputed, Mpi,
    MpiEvent::{self, Checkpointed, Hung, Launched, Migrated},
};
use crate::shared::{
    Cluster, Committed, DetectorEvent, Docket, JobId, count_events, forbid_false_restarts,
};

impl System for Mpi {
    const NAME: &str = "mpi";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        self.validate()?;
        let jobs = self.stream.for_run(sim)?;
        let cluster = Cluster::new(self.clone(), "launcher", self.staffing.vms);
        let cluster = cluster.simulate(sim, &jobs, self.staffing.heartbeat, Cluster::<Self>::boot);

        let (oracle, params) = (self.clone(), self.clone());
        Docket::<Option<Vec<Image>>>::ledger(sim, jobs, cluster.front)
            .judging_by(move |job| oracle.run_serially(job))
            .expect_progress(sim, move |job| {
                let rounds = job.steps.div_ceil(params.checkpoint_steps);
                Span::from_millis((f64::from(rounds + 1) * params.allowance(job)) as u64)
            });
        let params = self.clone();
        sim.declare_event::<JobComputed>();
        sim.declare_event::<MpiEvent>();
        // Unlike `no-wrong-result`, this sees a result that the acceptance test goes on to catch.
        sim.always("equals-serial-run", move |JobComputed { job, value }: &JobComputed, _| {
            let right = params.run_serially(job);
            ensure(job.poisoned || *value == right, || {
                format!("the ranks of {} compute {value}, and a serial run {right}", job.id)
            })
        });
        sim.always("consistent-restart", |event, _| match event {
            Launched { job, images, .. } => is_consistent(*job, images),
            _ => Ok(()),
        });
        forbid_deadlock(sim, self.stream.jobs);
        forbid_false_restarts(sim, DetectorEvent::get_restarted_host);

        sim.sometimes("restart-with-messages-in-flight", |event, _| {
            matches!(event, Launched { images, .. } if images.iter().any(|it| !it.in_flight.is_empty()))
        });
        if self.ranks > 1 {
            sim.sometimes("hang", |event, _| matches!(event, Hung { .. }));
        }
        if self.migration && self.staffing.vms > self.ranks {
            sim.sometimes("migration", |event, _| matches!(event, Migrated { .. }));
        }
        count_events(sim, "checkpoints", |event| matches!(event, Checkpointed { .. }));
        count_events(sim, "migrations", |event| matches!(event, Migrated { .. }));
        count_events(sim, "restarts", |event| matches!(event, Launched { is_restart: true, .. }));
        Ok(())
    }
}

/// Each message that a rank has sent is either used by its right or in that one's image, and no
/// rank has used a message that was not sent.
fn is_consistent(job: JobId, images: &[Image]) -> Result<(), String> {
    let lefts = images.iter().cycle().skip(images.len() - 1);
    for (rank, (image, left)) in images.iter().zip(lefts).enumerate() {
        let (used, sent) = (image.state.step.saturating_sub(1), left.state.step);
        let saved = image.in_flight.iter().map(|halo| halo.step);
        ensure(used <= sent && saved.clone().eq(used + 1..=sent), || {
            let saved = saved.len();
            format!(
                "rank {rank} of {job} restarts with {used} messages used and {saved} saved, \
                 but {sent} were sent to it"
            )
        })?;
    }
    Ok(())
}

/// The launcher cures a hang or gives the job up, so `every-job-ends` cannot see a deadlock.
fn forbid_deadlock(sim: &mut Sim, job_count: u64) {
    #[derive(Default)]
    struct Stalls {
        last_moved: BTreeMap<JobId, Span>,
        /// The start of the latest stall that ended as a hang.
        latest: Option<(Span, JobId)>,
        /// The open jobs that have reached no checkpoint since a hang.
        hung_jobs: BTreeSet<JobId>,
        has_checkpointed: bool,
    }
    let stalls = sim.tally(Stalls::default(), |stalls, event: &MpiEvent, moment| match *event {
        Launched { job, .. } => _ = stalls.last_moved.insert(job, moment.at),
        Checkpointed { job, .. } => {
            stalls.last_moved.insert(job, moment.at);
            stalls.hung_jobs.remove(&job);
            stalls.has_checkpointed = true;
        }
        Hung { job } => {
            let stall = stalls.last_moved.get(&job).map(|&since| (since, job));
            stalls.latest = stalls.latest.max(stall);
            stalls.hung_jobs.insert(job);
        }
        _ => {}
    });
    let shared = stalls.clone();
    sim.on(move |_: &JobComputed, _| shared.borrow_mut().has_checkpointed = true);
    let shared = stalls.clone();
    sim.on(move |Committed(outcome), _| {
        let stalls = &mut *shared.borrow_mut();
        stalls.last_moved.remove(&outcome.job);
        stalls.hung_jobs.remove(&outcome.job);
    });
    sim.eventually("no-deadlock", move |view| {
        let stalls = stalls.borrow();
        if let Some((since, job)) = stalls.latest
            && view.now().millis() - since.millis() <= view.calm_for().millis()
        {
            return Evaluation::Violated(format!(
                "{job} hangs from {since} on, with no fault active"
            ));
        }
        match stalls.hung_jobs.first() {
            Some(job) => Evaluation::NotEvaluated(format!(
                "{job} has reached no checkpoint since it hung under a fault"
            )),
            None if stalls.has_checkpointed || job_count == 0 => Evaluation::Satisfied,
            None => Evaluation::NotEvaluated("no job has reached a checkpoint".into()),
        }
    });
}
