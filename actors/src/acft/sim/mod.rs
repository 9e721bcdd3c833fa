//! The simulated hosts, with their properties and metrics.

mod metrics;
mod recoveries;

use serde::de::IgnoredAny;
use shakedown::{Fault, InputError, Kind, Prominence, Sim, Span, System};
use shakedown_node::Time;

use super::{
    Acft, Cause, Deployment, Step,
    deployment::Plan,
    events::AcftEvent,
    messages::{Alive, Heartbeat},
    outbox::EAGER_REPEATS,
    provider::job_key,
    vm::MASTER_ROLE,
};
use crate::shared::{ClientEvent, Job, JobId, Ledger, forbid_false_restarts, racks};

impl System for Acft {
    const NAME: &str = "acft";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        let jobs = self.stream.for_run(sim)?;
        let mut deployment = Deployment::new(self, jobs.clone(), &[])?;
        if self.spread {
            deployment = Deployment::new(self, jobs.clone(), &racks(sim, &deployment.hosts())?)?;
        }
        deployment.origin = Some(Time::SIMULATION_START);
        let plan = deployment.plan.clone();
        sim.keep_tokio_clock(false);
        sim.role("workers", "vm-*");
        sim.declare_role(MASTER_ROLE);
        sim.hosts(deployment.hosts(), move |node| deployment.boot(&node));
        sim.tell_others(Prominence::Routine);
        sim.tell::<Heartbeat>(Prominence::Routine);
        sim.tell::<Alive>(Prominence::Routine);
        for kind in
            [Kind::Crash, Kind::Partition, Kind::Loss, Kind::Duplicate, Kind::Delay, Kind::Pause]
        {
            sim.tolerates(Fault::new(kind, "*"));
        }
        sim.tolerates(Fault::new(Kind::Slow, "vm-*"));

        let (provider, most) = (plan.provider, self.stream.jobs);
        let ledger = Ledger::open(sim, jobs, move |view| {
            let submitted = (1..=most.min(view.count::<ClientEvent>())).map(JobId);
            let is_stored =
                |job: &JobId| view.stored::<IgnoredAny>(provider, &job_key(*job)).is_some();
            submitted.filter(is_stored).collect::<Vec<_>>()
        });
        metrics::declare_counters(sim);
        recoveries::declare_metrics(sim, &plan);
        recoveries::declare_property(sim);
        // The detector and the decider each report a restart once, and may share a host.
        forbid_false_restarts(sim, |event: &AcftEvent| match *event {
            AcftEvent::RebootNoticed { vm } => Some(vm),
            _ => None,
        });
        forbid_false_restarts(sim, |event: &AcftEvent| match *event {
            AcftEvent::MasterFailed { master, cause: Cause::Rebooted, .. } => Some(master),
            _ => None,
        });
        ledger.expect_progress(sim, move |job| patience(&plan, job));
        self.declare_sometimes(sim);
        Ok(())
    }
}

impl Acft {
    fn declare_sometimes(&self, sim: &mut Sim) {
        for step in
            [Step::Checkpoint, Step::Migration, Step::Restart].into_iter().filter(|_| self.reactive)
        {
            sim.sometimes(&format!("recovers-by-{step}"), move |event: &AcftEvent, _| {
                matches!(*event, AcftEvent::Serving { step: by, .. } if by == Some(step))
            });
        }
        sim.sometimes("replaces-a-set", |event: &AcftEvent, _| {
            matches!(event, AcftEvent::Provisioned { .. })
        });
        if self.fencing {
            sim.sometimes("fences-a-stale-master", |event: &AcftEvent, _| {
                matches!(
                    event,
                    AcftEvent::CheckpointRefused { .. } | AcftEvent::ResultRefused { .. }
                )
            });
        }
    }
}

/// The longest that a job can take once faults stop: a whole ladder, a set's repair and
/// provisioning, a few slow repeats, and a run that is lost before the one that counts.
fn patience(plan: &Plan, job: &Job) -> Span {
    let times = &plan.times;
    let recovery = times.heartbeat + times.dead + times.step * 4 + times.repair + times.provision;
    let attempt = recovery + times.retry * EAGER_REPEATS * 2 + job.work.duration() * 2;
    let attempts = if job.poisoned { plan.parameters.max_attempts } else { 1 };
    (attempt * attempts).min(Span::MAX.duration()).into()
}
