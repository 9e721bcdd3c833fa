//! The system's hosts, properties and metrics.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use shakedown::{
    Evaluation, EventKind, Host, InputError, Sim, Span, System, View, property::ensure,
};

use super::{Cluster, Cow, CowEvent, Plan, cuts::Cuts};
use crate::shared::{
    Docket, Meter, add_client, forbid_false_restarts, set_defaults, tolerate_benign_faults,
};

impl System for Cow {
    const NAME: &str = "cow";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        self.validate()?;
        let (jobs, centre) = (self.stream.for_run(sim)?, Host::new("centre"));
        let client = add_client(sim, &jobs, centre, self.round());
        let standby = self.standby.then(|| Host::new("standby"));
        let workstations = Host::numbered("ws", self.workstations);
        let cluster =
            Rc::new(Cluster { params: self.clone(), client, centre, standby, workstations });
        let (hosts, shared) = ([centre].into_iter().chain(standby), cluster.clone());
        sim.hosts(hosts.chain(cluster.workstations.clone()), move |node| shared.boot(&node));
        sim.role("workers", "ws-*");
        set_defaults(sim);
        tolerate_benign_faults(sim, "centre");

        let detection = self.round().millis() * (u64::from(self.missed_polls) + 2);
        let settling = Span::from_millis(2 * detection + 5000);
        Docket::<u64>::ledger(sim, jobs, centre).expect_progress(sim, move |job| {
            Span::from_millis(job.work.millis() + settling.millis())
        });
        observe(sim, &cluster, settling);
        forbid_false_restarts(sim, |event: &CowEvent| match *event {
            CowEvent::Restarted { workstation } => Some(workstation),
            _ => None,
        });
        sim.sometimes("takeover", |event: &CowEvent, _| {
            matches!(event, CowEvent::Moved { home: false, percent: Some(1..100), .. })
        });
        sim.sometimes("restart-noticed", |event, _| matches!(event, CowEvent::Restarted { .. }));
        Ok(())
    }
}

/// Who supervises with what plan, and who is really there.
#[derive(Default)]
struct Truth {
    plans: BTreeMap<Host, Vec<Host>>,
    crashed: BTreeSet<Host>,
    paused: BTreeSet<Host>,
    cuts: Cuts,
    can_advance: Meter,
    dual: Meter,
}

impl Truth {
    fn measure(&mut self, at: Span) {
        let runs = |host: &Host| !self.crashed.contains(host) && !self.paused.contains(host);
        let plans = || self.plans.iter().filter(|(host, _)| runs(host));
        let can_advance = plans().any(|(&supervisor, plan)| {
            plan.iter().all(|host| runs(host) && self.cuts.joins(supervisor, *host))
        });
        let mut busy = BTreeSet::new();
        let owners = plans().take(1).flat_map(|(_, plan)| plan).filter(|host| runs(host));
        let dual: BTreeSet<_> = owners.filter(|host| !busy.insert(*host)).collect();
        self.dual.set(dual.len() as f64, at);
        self.can_advance.set(can_advance.into(), at);
    }
}

fn observe(sim: &mut Sim, cluster: &Rc<Cluster>, settling: Span) {
    let truth = sim.tally(Truth::default(), |truth, Plan(plan): &Plan, moment| {
        match plan {
            Some(plan) => truth.plans.insert(moment.host, plan.clone()),
            None => truth.plans.remove(&moment.host),
        };
        truth.measure(moment.at);
    });
    let shared = truth.clone();
    sim.on_event(move |event| {
        let truth = &mut *shared.borrow_mut();
        if truth.cuts.follow(event) {
            truth.measure(event.at);
        }
        let Some(host) = event.host else { return };
        match event.kind {
            EventKind::Crashed { .. } => {
                truth.crashed.insert(host);
                truth.plans.remove(&host);
            }
            EventKind::Restarted { .. } => _ = truth.crashed.remove(&host),
            EventKind::Paused { paused: true } => _ = truth.paused.insert(host),
            EventKind::Paused { paused: false } => _ = truth.paused.remove(&host),
            _ => return,
        }
        truth.measure(event.at);
    });

    let count = cluster.workstations.len() as f64;
    let (shared, hosts) = (truth.clone(), cluster.clone());
    sim.eventually("subtasks-return", move |view| subtasks_return(view, &shared, &hosts, settling));
    let shared = truth.clone();
    let is_large = sim.host_names().len() > 64;
    sim.metric("job_availability", move |view| {
        if is_large && shared.borrow().cuts.unlisted {
            return f64::NAN;
        }
        shared.borrow().can_advance.until(view.now()) / view.now().seconds()
    });
    sim.metric("dual_share", move |view| {
        truth.borrow().dual.until(view.now()) / view.now().seconds() / count
    });
    let cluster = cluster.clone();
    sim.metric("node_availability", move |view| {
        let down: f64 = cluster.workstations.iter().map(|&ws| view.downtime(ws).seconds()).sum();
        1.0 - down / view.now().seconds() / count
    });
}

/// Once faults have been over for a while, the centre alone supervises, and each workstation has
/// its own subtask.
fn subtasks_return(
    view: View<'_>,
    truth: &RefCell<Truth>,
    cluster: &Cluster,
    settling: Span,
) -> Evaluation {
    let plans = &truth.borrow().plans;
    let settled = plans.iter().eq([(&cluster.centre, &cluster.workstations)]);
    // The centre presumes that a workstation is up until it has missed `missed_polls` polls.
    let params = &cluster.params;
    let detection_millis = params.round().millis() * (u64::from(params.missed_polls) + 1);
    if settled && view.now().millis() <= detection_millis {
        return Evaluation::NotEvaluated("the run ends before a workstation can time out".into());
    }
    view.evaluate_liveness(ensure(settled, || format!("the plans are {plans:?}")), settling)
}
