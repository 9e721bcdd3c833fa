//! The system's hosts, properties and metrics.

use shakedown::{InputError, Sim, Span, System, property::ensure};

use super::{
    Deployment, FtCloud,
    FtCloudEvent::{self, CallFailed, Returned},
    invoker::CallEnded,
};
use crate::shared::{count_events, tolerate_benign_faults};

impl System for FtCloud {
    const NAME: &str = "ftcloud";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        let deployment = Deployment::new(self, sim.seed_for("application"))?;
        let (jobs, shared) = (self.stream.for_run(sim)?, deployment.clone());
        let ledger = deployment.crew.set_up(sim, jobs, move |node| shared.boot(node));
        // Each version of each call may have to wait for another job's, and takes a round trip.
        let (runs, timeout) = (self.versions as u64, self.timeout.millis());
        ledger.expect_progress(sim, move |job| {
            let messages = (u64::from(job.steps) + 2) * timeout;
            Span::from_millis(runs * (2 * job.work.millis() + messages) + 2000)
        });
        tolerate_benign_faults(sim, "manager");

        sim.declare_event::<CallEnded>();
        sim.always("protected-calls-are-right", move |call: &CallEnded, _| {
            ensure(!call.protected || call.value.is_none() || !call.went_wrong(), || {
                let component = deployment.graph.name(call.piece.program);
                format!("{component} is protected, and gives {} a wrong value", call.piece.job.id)
            })
        });
        let masks = |event: &FtCloudEvent| matches!(event, Returned { masked: 1.., .. });
        count_events(sim, "calls", |_: &CallEnded| true);
        count_events(sim, "calls_protected", |call: &CallEnded| call.protected);
        count_events(sim, "calls_failed", CallEnded::went_wrong);
        count_events(sim, "calls_rescued", masks);
        sim.sometimes("failure-masked", move |event, _| masks(event));
        sim.sometimes("unprotected-call-fails", |event, _| {
            matches!(event, CallFailed { strategy: None, .. })
        });
        Ok(())
    }
}

impl CallEnded {
    fn went_wrong(&self) -> bool {
        self.value != Some(self.piece.correct_value())
    }
}
