//! The system's hosts, properties and metrics.

use shakedown::{Fault, Host, InputError, Mode, Sim, Span, System, property::ensure};

use super::{Cluster, Haproxy, HaproxyEvent, proxy::Proxy, server::Server};
use crate::shared::{Docket, count_events};

impl System for Haproxy {
    const NAME: &str = "haproxy";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        self.validate()?;
        let jobs = self.stream.for_run(sim)?;
        let cluster = Cluster::new(self.clone(), "proxy", self.vms);
        let cluster = cluster.simulate(sim, &jobs, self.timeout_connect, Cluster::boot);
        sim.default_duration(|_| Span::from_secs(60));
        sim.tolerates(Fault::disk("@workers", Mode::Error));

        // A check may fail just after a fault, and an attempt that it has doomed still later.
        let checks = self.inter.millis() * (u64::from(self.rise) + 2);
        let attempt = 2 * (self.timeout_server.millis() + self.timeout_connect.millis());
        let settling = Span::from_millis(checks + attempt);
        Docket::<()>::ledger(sim, jobs, cluster.front).expect_progress(sim, move |job| {
            Span::from_millis(job.work.millis() + settling.millis())
        });
        expect_recovery(sim, cluster.front, settling);

        use HaproxyEvent::{Dispatched, Dropped, Marked, Redispatched, Retried, Unavailable};
        count_events(sim, "retries", |event| matches!(event, Retried { .. }));
        count_events(sim, "redispatches", |event| matches!(event, Redispatched { .. }));
        count_events(sim, "marked_down", |event| matches!(event, Marked { up: false, .. }));
        count_events(sim, "sent_to_backups", |event| {
            matches!(event, Dispatched { backup: true, .. })
        });
        sim.sometimes("server-returns", |event, _| matches!(event, Marked { up: true, .. }));
        sim.sometimes("redispatch", |event, _| matches!(event, Redispatched { .. }));
        sim.sometimes("retries-run-out", |event, _| matches!(event, Dropped { .. }));
        sim.sometimes("no-server", |event, _| matches!(event, Unavailable { .. }));
        Ok(())
    }
}

/// Once faults have been over for `settling`, every server is up and no request is given up.
fn expect_recovery(sim: &mut Sim, proxy: Host, settling: Span) {
    sim.eventually("servers-return", move |view| {
        // A server that an active fault keeps crashed or refusing is correctly marked down.
        let can_serve = |&host: &Host| {
            !view.under_faults()
                || view.actor(host, |server: &Server| !server.is_refusing).unwrap_or(false)
        };
        let goal = match view.actor(proxy, Proxy::list_down_servers) {
            None => Err(format!("{proxy} is not running")),
            Some(down) => (down.into_iter().find(can_serve))
                .map_or(Ok(()), |server| Err(format!("{server} is still marked down"))),
        };
        view.evaluate_liveness(goal, settling)
    });
    let last_loss = sim.tally(None, |last_loss, event: &HaproxyEvent, moment| {
        if let HaproxyEvent::Dropped { job, .. } | HaproxyEvent::Unavailable { job } = *event {
            *last_loss = Some((job, moment.at));
        }
    });
    sim.invariant("calm-loses-nothing", move |view| {
        let Some((job, at)) = *last_loss.borrow() else { return Ok(()) };
        let calm = view.calm_for().millis().saturating_sub(view.now().millis() - at.millis());
        let calm = Span::from_millis(calm);
        ensure(calm < settling, || format!("{job} is given up after {calm} of calm"))
    });
}
