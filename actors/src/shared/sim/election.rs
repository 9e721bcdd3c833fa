//! The set-up that the systems which vote on results have in common.

use std::rc::Rc;

use shakedown::{Fault, Host, InputError, Kind, Sim, Span, View};

use super::{add_client, set_defaults};
use crate::{
    parameter::positive,
    shared::{Docket, Front, Job, JobQueue, JobStream},
};

/// A client, a [`JobQueue`] on a trusted host, and workers of which some may be byzantine.
pub(crate) struct Election<'a> {
    pub stream: &'a JobStream,
    pub front: Host,
    pub workers: Rc<[Host]>,
    /// How many workers may be byzantine.
    pub bound: usize,
    /// How long a message goes unanswered before it is repeated.
    pub timeout: Span,
    /// How long the vote on one job may take without faults, beside computing and timeouts.
    pub voting_time: Span,
}

impl Election<'_> {
    /// Adds the client, `@workers`, the ledger and the faults that are tolerated. Gives the
    /// client's host.
    pub fn set_up(self, sim: &mut Sim) -> Result<Host, InputError> {
        let Self { stream, front, workers, bound, timeout, voting_time } = self;
        positive("timeout", timeout)?;
        let jobs = stream.for_run(sim)?;
        sim.default_duration(|_| Span::from_secs(60));
        let client = add_client(sim, &jobs, front, timeout);
        let names = workers.iter().map(|worker| worker.name());
        sim.role("workers", names.collect::<shakedown::Selector>());
        set_defaults(sim);

        // After a fault, the wait for one computation may have to pass before another is made.
        let job_timeout = move |job: &Job| {
            Span::from_millis(2 * job.work.millis() + 8 * timeout.millis() + voting_time.millis())
        };
        // Hosts may stay byzantine for ever, and jobs must end all the same.
        let calm = |view: View<'_>| view.calm_for_except(Kind::Byzantine);
        let ledger = Docket::<<JobQueue as Front>::Notes>::ledger(sim, jobs, front);
        ledger.expect_progress_during(sim, calm, job_timeout);

        use Kind::{Crash, Delay, Duplicate, Loss, Partition, Pause, Slow};
        for kind in [Crash, Partition, Loss, Duplicate, Delay, Pause] {
            sim.tolerates(Fault::new(kind, "*"));
        }
        sim.tolerates(Fault::new(Slow, "@workers"));
        if bound > 0 {
            sim.tolerates(Fault::new(Kind::Byzantine, "@workers").count(bound));
        }
        Ok(client)
    }
}
