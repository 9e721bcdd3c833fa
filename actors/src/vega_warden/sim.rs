//! The system's hosts, properties and metrics.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use shakedown::{
    Evaluation, Fault, Host, InputError, Kind, Mode, Selector, Sim, Span, System, View,
    property::ensure,
};

use super::{
    Access, Cloud, Reason, Tenant, VegaWarden, WardenEvent,
    messages::{Answer, Refusal},
};
use crate::shared::{set_defaults, tolerate_benign_faults};

impl System for VegaWarden {
    const NAME: &str = "vega-warden";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        let cloud = Rc::new(Cloud::new(self.clone())?);
        let shared = cloud.clone();
        sim.hosts(cloud.hosts(), move |node| shared.boot(&node));
        sim.role("workers", "vm-*");
        sim.role("controllers", "controller-*");
        sim.role("users", cloud.accounts.keys().map(|user| user.name()).collect::<Selector>());
        set_defaults(sim);
        tolerate(sim);

        let ledger = sim.tally(Ledger::default(), |ledger, event, moment| {
            ledger.follow(*event, moment.host, moment.at);
        });
        judge(sim, &cloud, &ledger);
        measure(sim, &ledger, self.request_interval);
        Ok(())
    }
}

/// Every fault on every host, except that the two services do not lie, and that a VM neither has a
/// twin nor repeats an answer. `docs/systems/vega-warden.md` says what each of those would do.
fn tolerate(sim: &mut Sim) {
    use Mode::{Collude, Equivocate, Lie, Replay, Rot, Silent, Torn, Twins, Wipe};
    let disks = ["naming", "vm-*"];
    tolerate_benign_faults(sim, disks);
    [Torn, Rot, Wipe].into_iter().for_each(|mode| sim.tolerates(Fault::disk(disks, mode)));
    sim.tolerates(Fault::new(Kind::Corrupt, "*"));
    sim.tolerates(Fault::new(Kind::Byzantine, ["@users", "@controllers"]));
    for (hosts, modes) in [
        ("vm-*", &[Lie, Equivocate, Collude, Silent][..]),
        ("user-service", &[Replay, Silent, Twins][..]),
        ("naming", &[Replay, Silent][..]),
    ] {
        modes.iter().for_each(|&mode| sim.tolerates(Fault::byzantine(hosts, mode)));
    }
    for message in ["Enquiry", "Refusal"] {
        sim.tolerates(Fault::byzantine("vm-*", Replay).message(message));
    }
}

#[derive(Default)]
struct Ledger {
    /// Who may use each VM, by the naming service's decisions and not by the VM's own belief: its
    /// tenant, and during a move the next one too.
    owners: BTreeMap<Host, BTreeSet<Tenant>>,
    last_served: BTreeMap<Host, Span>,
    /// When each user sent the request that has no answer yet.
    pending: BTreeMap<Host, Span>,
    requests: u64,
    served: u64,
    intrusions: u64,
    refusals: u64,
    moves: u64,
    breaches: u64,
    leaks: u64,
}

type Shared = Rc<RefCell<Ledger>>;

impl Ledger {
    fn follow(&mut self, event: WardenEvent, host: Host, at: Span) {
        match event {
            WardenEvent::Offered { vm, tenant } => {
                _ = self.owners.entry(vm).or_default().insert(tenant)
            }
            WardenEvent::Joined { vm, tenant } => {
                let before = self.owners.insert(vm, BTreeSet::from([tenant]));
                self.moves += u64::from(before.is_some_and(|owners| owners.len() > 1));
            }
            WardenEvent::Requested => {
                self.requests += 1;
                self.pending.insert(host, at);
            }
            WardenEvent::Served => {
                self.served += 1;
                self.pending.remove(&host);
                self.last_served.insert(host, at);
            }
            WardenEvent::Intruded => self.intrusions += 1,
            WardenEvent::Refused { .. } => self.refusals += 1,
            WardenEvent::Service { .. } => {}
        }
    }

    /// The share of requests that were served. One that may yet be answered in time is left out.
    fn compute_availability(&self, now: Span, timeout: Span) -> f64 {
        let is_undecided = |sent: &&Span| now.millis() - sent.millis() < timeout.millis();
        let undecided = self.pending.values().filter(is_undecided).count() as u64;
        self.served as f64 / (self.requests - undecided) as f64
    }

    fn evaluate_service(&self, view: View<'_>, cloud: &Cloud) -> Evaluation {
        let params = &cloud.params;
        let settling = params.name_life.millis()
            + 4 * params.heartbeat.millis()
            + 12 * params.request_interval.millis();
        // Until the system has settled, only a recent answer shows that it still works.
        let is_settled = view.calm_for().millis() >= settling;
        let max_age = if is_settled { settling } else { 6 * params.request_interval.millis() };
        let goal = cloud.accounts.keys().try_for_each(|user| {
            let last =
                self.last_served.get(user).ok_or_else(|| format!("{user} was never served"))?;
            ensure(view.now().millis() - last.millis() < max_age, || {
                format!("{user} has not been served since {last}")
            })
        });
        let least_recent = self.last_served.values().min().copied();
        if goal.is_ok() && least_recent <= view.get_last_fault_start() {
            let reason = "not every user has been served since the last fault began";
            return Evaluation::NotEvaluated(reason.into());
        }
        view.evaluate_liveness(goal, Span::from_millis(settling))
    }
}

fn judge(sim: &mut Sim, cloud: &Rc<Cloud>, ledger: &Shared) {
    let (shared, directory) = (ledger.clone(), cloud.clone());
    sim.always("tenants-isolated", move |Access(user): &Access, moment| {
        let (ledger, vm) = (&mut *shared.borrow_mut(), moment.host);
        let Some(tenant) = directory.accounts.get(user).map(|account| account.tenant) else {
            ledger.breaches += 1;
            return Err(format!("{vm} admitted {user}, which has no account"));
        };
        let is_owner = ledger.owners.get(&vm).is_some_and(|owners| owners.contains(&tenant));
        ledger.breaches += u64::from(!is_owner);
        ensure(is_owner, || format!("{vm} admitted {user}, though it is not a VM of {tenant}"))
    });
    let (shared, directory) = (ledger.clone(), cloud.clone());
    sim.always("no-data-leaks", move |answer: &Answer, moment| {
        let tenant_of = |host| directory.accounts.get(&host).map(|account| account.tenant);
        let Some(author) = answer.note.as_ref().map(|note| note.signer()) else { return Ok(()) };
        let is_own = tenant_of(author).is_none_or(|tenant| {
            tenant_of(moment.host) == Some(tenant)
                || directory.controller(tenant) == Some(moment.host)
        });
        shared.borrow_mut().leaks += u64::from(!is_own);
        ensure(is_own, || format!("{} received a note that {author} wrote", moment.host))
    });
    let (shared, directory) = (ledger.clone(), cloud.clone());
    sim.eventually("users-served", move |view| shared.borrow().evaluate_service(view, &directory));

    for (name, expected) in [
        ("forgery-refused", Reason::Forged),
        ("stolen-ticket-refused", Reason::Stolen),
        ("foreign-ticket-refused", Reason::Foreign),
        ("expired-ticket-refused", Reason::Expired),
        ("bypass-refused", Reason::Bypass),
    ] {
        sim.sometimes(name, move |event, _| {
            matches!(event, WardenEvent::Refused { reason, .. } if *reason == expected)
        });
    }
    // Only a stale name makes a controller send its own member's request to another's VM.
    let directory = cloud.clone();
    sim.sometimes("stale-name-refused", move |refusal: &Refusal, moment| {
        refusal.reason == Reason::Foreign && directory.controllers.contains(&moment.host)
    });
}

fn measure(sim: &mut Sim, ledger: &Shared, request_timeout: Span) {
    let shared = ledger.clone();
    sim.metric("availability", move |view| {
        shared.borrow().compute_availability(view.now(), request_timeout)
    });
    let mut metric = |name, measure: fn(&Ledger) -> f64| {
        let ledger = ledger.clone();
        sim.metric(name, move |_| measure(&ledger.borrow()));
    };
    metric("requests", |ledger| ledger.requests as f64);
    metric("requests_served", |ledger| ledger.served as f64);
    metric("intrusions", |ledger| ledger.intrusions as f64);
    metric("refusals", |ledger| ledger.refusals as f64);
    metric("moves", |ledger| ledger.moves as f64);
    metric("breaches", |ledger| ledger.breaches as f64);
    metric("leaks", |ledger| ledger.leaks as f64);
}

#[cfg(test)]
mod tests {
    use shakedown::Options;

    use super::*;
    use crate::vega_warden::messages::{Grant, Issued};

    /// The first violation, when all that `service` signs is for tenant 0.
    fn lying<M: shakedown_node::Wire>(service: &str, tenant: fn(&mut M) -> &mut Tenant) -> String {
        let mut sim = Sim::with(Options::bare(0));
        sim.default_duration(|_| Span::from_secs(5));
        VegaWarden::default().build(&mut sim).unwrap();
        let lie = move |message: &mut M, _| *tenant(message) = Tenant(0);
        sim.inject_lie(Fault::byzantine(service, Mode::Lie), lie);
        sim.try_run().unwrap().violations.remove(0).property
    }

    #[test]
    fn either_service_can_break_isolation_by_lying() {
        let by_ticket = lying::<Issued>("user-service", |Issued(ticket)| {
            &mut ticket.unverified_mut().account.tenant
        });
        let by_lease =
            lying::<Grant>("naming", |Grant(offer)| &mut offer.unverified_mut().lease.tenant);
        assert_eq!([by_ticket, by_lease], ["tenants-isolated"; 2]);
    }
}
