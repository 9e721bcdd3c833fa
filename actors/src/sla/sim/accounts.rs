//! Violations, failures, waiting, turnaround and cost, by class.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use shakedown::{Host, Sim, Span};

use crate::{
    shared::{ClientEvent, JobId, JobSet, Meter, Outcome},
    sla::{BufferUse, Class, Sla, SlaEvent},
};

const SECONDS_PER_HOUR: f64 = 3600.0;
const BYTES_PER_GIGABYTE: f64 = 1e9;

#[derive(Clone, Copy, Default)]
struct Account {
    jobs: f64,
    violations: f64,
    failures: f64,
    dispatched: f64,
    waiting_s: f64,
    completed: f64,
    turnaround_s: f64,
    vms: Meter,
    bytes: Meter,
}

struct OpenJob {
    class: Class,
    arrival_s: f64,
    due_s: f64,
    correct_value: u64,
    dispatched: bool,
    over_budget: bool,
}

impl OpenJob {
    fn is_violated(&self, now: Span) -> bool {
        self.over_budget || self.due_s < now.seconds()
    }
}

struct Accounts {
    params: Sla,
    by_class: [Account; 3],
    seen: JobSet,
    open: BTreeMap<JobId, OpenJob>,
    billed: BTreeMap<Host, Option<Class>>,
}

/// Declares each metric for all jobs, and with a suffix for each class.
pub(super) fn declare_metrics(params: &Sla, sim: &mut Sim) {
    let accounts = Accounts {
        params: params.clone(),
        by_class: Default::default(),
        seen: JobSet::default(),
        open: BTreeMap::new(),
        billed: BTreeMap::new(),
    };
    let accounts = sim.tally(accounts, |accounts, event, moment| accounts.client(event, moment.at));
    let shared = accounts.clone();
    sim.on(move |event, moment| shared.borrow_mut().system(event, moment.at));
    let shared = accounts.clone();
    sim.on(move |BufferUse(used): &BufferUse, moment| {
        for (account, &bytes) in shared.borrow_mut().by_class.iter_mut().zip(used) {
            account.bytes.set(bytes as f64, moment.at);
        }
    });
    for class in Class::ALL {
        declare(sim, &accounts, Some(class));
    }
    declare(sim, &accounts, None);
    sim.note(move |view| accounts.borrow().describe_cut_off(view.now()));
}

fn declare(sim: &mut Sim, accounts: &Rc<RefCell<Accounts>>, class: Option<Class>) {
    type Figure = fn(&Accounts, Class, Span) -> f64;
    let mut metric = |name: &str, unit: &str, sum: Figure, per: Option<Figure>| {
        let (accounts, suffix) = (accounts.clone(), class.map(|class| format!("_{class}")));
        sim.metric(&format!("{name}{}{unit}", suffix.unwrap_or_default()), move |view| {
            let classes = Class::ALL.into_iter().filter(|&own| class.is_none_or(|it| it == own));
            let total = |figure: Figure| -> f64 {
                classes.clone().map(|class| figure(&accounts.borrow(), class, view.now())).sum()
            };
            total(sum) / per.map_or(1.0, total)
        });
    };
    let jobs: Figure = |all, class, _| all.of(class).jobs;
    metric("violations", "", Accounts::violations, None);
    metric("violation_rate", "", Accounts::violations, Some(Accounts::count_decided_jobs));
    metric("failures", "", |all, class, _| all.of(class).failures, None);
    let dispatched: Figure = |all, class, _| all.of(class).dispatched;
    metric("waiting", "_s", |all, class, _| all.of(class).waiting_s, Some(dispatched));
    metric("cost", "", Accounts::cost, None);
    // The ledger has these two for all jobs.
    if class.is_some() {
        metric("jobs", "", jobs, None);
        let completed: Figure = |all, class, _| all.of(class).completed;
        metric("turnaround", "_s", |all, class, _| all.of(class).turnaround_s, Some(completed));
    }
}

impl Accounts {
    fn of(&self, class: Class) -> &Account {
        &self.by_class[class as usize]
    }

    /// An open job counts once it can no longer meet its terms.
    fn violations(&self, class: Class, now: Span) -> f64 {
        let open = self.open.values().filter(|job| job.class == class);
        self.of(class).violations + open.filter(|job| job.is_violated(now)).count() as f64
    }

    /// All jobs but the open ones that may yet meet their terms.
    fn count_decided_jobs(&self, class: Class, now: Span) -> f64 {
        let open = self.open.values().filter(|job| job.class == class);
        self.of(class).jobs - open.filter(|job| !job.is_violated(now)).count() as f64
    }

    /// Says how many open jobs the means and rates omit.
    fn describe_cut_off(&self, now: Span) -> Option<String> {
        let open_count = self.open.len();
        let waiting_count = self.open.values().filter(|job| !job.dispatched).count();
        let undecided_count = self.open.values().filter(|job| !job.is_violated(now)).count();
        (open_count > 0).then(|| {
            format!(
                "the turnaround times omit {open_count} open jobs, the waiting times \
                 {waiting_count} that never got a VM, and the violation rates {undecided_count} \
                 that could still meet their terms"
            )
        })
    }

    fn cost(&self, class: Class, now: Span) -> f64 {
        let Account { vms, bytes, .. } = self.of(class);
        let buffer = bytes.until(now) / BYTES_PER_GIGABYTE * self.params.buffer_price;
        (vms.until(now) * self.params.vm_price + buffer) / SECONDS_PER_HOUR
    }

    fn client(&mut self, event: &ClientEvent, at: Span) {
        match *event {
            ClientEvent::Submitted(job) if self.seen.insert(job.id) => {
                // A client whose clock is ahead submits a job before its arrival time.
                let (profile, arrival_s) =
                    (self.params.profile(&job), job.arrival.min(at).seconds());
                let (class, service_s) =
                    (profile.class, profile.transfer.seconds() + profile.work.seconds());
                let allowed_s = service_s * self.params.deadline_factors[class as usize];
                let open = OpenJob {
                    class,
                    arrival_s,
                    due_s: arrival_s + allowed_s + self.params.deadline_grace.seconds(),
                    correct_value: job.correct_value(),
                    dispatched: false,
                    over_budget: false,
                };
                self.open.insert(job.id, open);
                self.by_class[class as usize].jobs += 1.0;
            }
            ClientEvent::Heard(Outcome { job, value }) => {
                let Some(job) = self.open.remove(&job) else { return };
                let account = &mut self.by_class[job.class as usize];
                let correct = value == Some(job.correct_value);
                account.violations += f64::from(!correct || job.is_violated(at));
                if value.is_some() {
                    account.completed += 1.0;
                    account.turnaround_s += at.seconds() - job.arrival_s;
                }
            }
            _ => {}
        }
    }

    fn system(&mut self, event: &SlaEvent, at: Span) {
        match *event {
            SlaEvent::Dispatched { job, .. } => {
                let Some(job) = self.open.get_mut(&job).filter(|job| !job.dispatched) else {
                    return;
                };
                job.dispatched = true;
                let account = &mut self.by_class[job.class as usize];
                account.dispatched += 1.0;
                account.waiting_s += at.seconds() - job.arrival_s;
            }
            SlaEvent::Failed { job, count, .. } => {
                let Some(job) = self.open.get_mut(&job) else { return };
                job.over_budget |= count > self.params.failure_budgets[job.class as usize];
                self.by_class[job.class as usize].failures += 1.0;
            }
            SlaEvent::Billed { vm, class } => {
                let before = self.billed.insert(vm, class).flatten();
                for (class, change) in [(before, -1.0), (class, 1.0)] {
                    if let Some(class) = class {
                        self.by_class[class as usize].vms.add(change, at);
                    }
                }
            }
            _ => {}
        }
    }
}
