//! The system's hosts, properties and metrics.

use std::{collections::BTreeMap, rc::Rc};

use shakedown::{Fault, Host, InputError, Kind, Mode, Sim, Span, System, property::ensure};
use shakedown_node::Time;

use super::{
    Aftrc,
    AftrcEvent::{self, Decided, OutOfTime, Rejected, Replaced, RolledBack},
    Deployment, Flaw,
};
use crate::shared::{
    Job, JobId, count_events,
    crew::{Collected, Ordered},
};

impl System for Aftrc {
    const NAME: &str = "aftrc";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        let deployment = Deployment::new(self, Time::SIMULATION_START, sim.seed_for("bugs"))?;
        let (jobs, shared) = (self.stream.for_run(sim)?, deployment.clone());
        let ledger = deployment.crew.set_up(sim, jobs, move |node| shared.boot(node));
        let slack = 4 * self.timeout.millis() + self.provision_time.millis() + 2000;
        ledger.expect_progress(sim, move |job| {
            Span::from_millis(job.deadline.millis() - job.arrival.millis() + slack)
        });
        forbid_late_results(sim, deployment);
        self.declare_tolerance(sim);

        let forward = |event: &AftrcEvent| matches!(event, Decided { failed: 1.., .. });
        let backward = |event: &AftrcEvent| matches!(event, RolledBack { .. });
        let late = |event: &AftrcEvent| matches!(event, Rejected { flaw: Flaw::Late, .. });
        let replaced = |event: &AftrcEvent| matches!(event, Replaced { .. });
        count_events(sim, "recoveries_forward", forward);
        count_events(sim, "recoveries_backward", backward);
        count_events(sim, "results_late", late);
        count_events(sim, "results_invalid", |event| {
            matches!(event, Rejected { flaw: Flaw::Invalid, .. })
        });
        count_events(sim, "vms_replaced", replaced);
        count_events(sim, "jobs_out_of_time", |event| matches!(event, OutOfTime { .. }));
        sim.sometimes("forward-recovery", move |event, _| forward(event));
        sim.sometimes("backward-recovery", move |event, _| backward(event));
        sim.sometimes("late-result", move |event, _| late(event));
        sim.sometimes("vm-replaced", move |event, _| replaced(event));
        Ok(())
    }
}

impl Aftrc {
    fn declare_tolerance(&self, sim: &mut Sim) {
        use Kind::{Byzantine, Corrupt, Crash, Delay, Duplicate, Loss, Partition, Pause, Slow};
        for kind in [Crash, Partition, Loss, Duplicate, Delay, Pause, Slow] {
            sim.tolerates(Fault::new(kind, "*"));
        }
        // The adjudicator's clock says what is late, so it must be true.
        sim.tolerates(Fault::clock(["client", "@workers"]));
        for mode in [Mode::Error, Mode::Full] {
            sim.tolerates(Fault::disk("adjudicator", mode));
        }
        if self.stream.acceptance_coverage == 1.0 {
            sim.tolerates(Fault::new(Byzantine, "@workers"));
            sim.tolerates(Fault::new(Corrupt, "@workers"));
        }
    }
}

/// Times each result by true time, and not by the adjudicator's clock.
fn forbid_late_results(sim: &mut Sim, deployment: Rc<Deployment>) {
    /// For each VM in a job's cycle: when it was ordered, and how long its result took.
    type Timings = BTreeMap<Host, (Ordered, Span, Option<Span>)>;
    let cycles = sim.tally(BTreeMap::<JobId, Timings>::new(), |cycles, order: &Ordered, moment| {
        cycles.entry(order.job.id).or_default().insert(order.vm, (*order, moment.at, None));
    });
    let shared = cycles.clone();
    sim.on(move |Collected { job, vm }: &Collected, moment| {
        let mut cycles = shared.borrow_mut();
        if let Some((_, since, took)) = cycles.get_mut(job).and_then(|cycle| cycle.get_mut(vm)) {
            *took = Some(Span::from_millis(moment.at.millis() - since.millis()));
        }
    });
    sim.declare_event::<AftrcEvent>();
    sim.always("no-late-result", move |event: &AftrcEvent, moment| {
        let (job, vm) = match *event {
            Decided { job, vm, .. } => (job, vm),
            OutOfTime { job } | AftrcEvent::Exhausted { job } => {
                cycles.borrow_mut().remove(&job);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let timing = cycles.borrow_mut().remove(&job).and_then(|mut cycle| cycle.remove(&vm));
        let Some((Ordered { job: Job { deadline, .. }, length, .. }, _, Some(took))) = timing
        else {
            return Err(format!("{job} uses a result that {vm} never gave"));
        };
        let limit = deployment.crew.limit(length);
        ensure(took.duration() <= limit, || {
            format!("{job} uses a result that took {vm} {took}, and the limit is {limit:?}")
        })?;
        ensure(moment.at <= deadline, || {
            format!("{job} uses a result after its deadline, {deadline}")
        })
    });
}
