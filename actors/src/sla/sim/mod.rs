//! The system's hosts, workload and properties.

mod accounts;

use std::{collections::BTreeSet, rc::Rc};

use shakedown::{Host, InputError, Prominence, Sim, Span, System, property::ensure};
use shakedown_node::Time;

use super::{
    BufferUse, Cause, Cluster, Sla, SlaEvent, params::scaled, scheduler::Ticket, swf::Log,
};
use crate::shared::{
    Client, Docket, Job, Jobs, forbid_false_restarts, racks, tolerate_benign_faults,
};

impl System for Sla {
    const NAME: &str = "sla";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        self.validate()?;
        let log = self.workload.as_ref().map(|path| sim.read(path, Log::read));
        let log = log.transpose().map_err(|error| error.under("workload"))?;
        let heartbeat = self.heartbeat.or_else(|| log.as_ref().map(heartbeat_for));
        let params = Self { heartbeat, ..self.clone() };
        params.validate()?;
        params.set_up(sim, log)
    }
}

/// Often enough to notice a crash within a usual job's time, and seldom enough for a log of months.
fn heartbeat_for(Log { records, .. }: &Log) -> Span {
    let total: f64 = records.iter().map(|record| record.run_time.seconds()).sum();
    let quarter = scaled(Span::from_secs(1), total / records.len() as f64 / 4.0);
    quarter.clamp(Sla::HEARTBEAT, Span::from_secs(120))
}

impl Sla {
    fn set_up(&self, sim: &mut Sim, log: Option<Log>) -> Result<(), InputError> {
        let [client, manager, buffer] = ["client", "manager", "buffer"].map(Host::new);
        let (jobs, vms) = (self.jobs(sim, log)?, Host::numbered("vm", self.vms));
        let hosts = [&[client, manager, buffer], vms.as_slice()].concat();
        let groups = if self.spread { racks(sim, &hosts)? } else { Vec::new() };
        let rack_of = |(index, &vm): (usize, &Host)| {
            let group = groups.iter().position(|group| group.contains(&vm));
            (vm, group.unwrap_or(groups.len() + index))
        };
        let racks = vms.iter().enumerate().map(rack_of).collect();
        let (params, policy, retry) = (self.clone(), self.policy.find()?, self.heartbeat().into());
        let cluster = Rc::new(Cluster { params, policy, client, manager, buffer, vms, racks });
        let arrivals = jobs.clone();
        sim.host(client, move |node| {
            Client::boot(&node, arrivals.clone(), manager, retry, Some(Time::SIMULATION_START));
        });
        sim.hosts(&hosts[1..], move |node| cluster.boot(&node));
        sim.keep_tokio_clock(false);
        sim.role("workers", "vm-*");
        sim.tell_others(Prominence::Routine);
        tolerate_benign_faults(sim, ["manager", "buffer"]);

        let params = self.clone();
        Docket::<Ticket>::ledger(sim, jobs, manager)
            .expect_progress(sim, move |job| params.patience(job));
        self.declare_properties(sim);
        accounts::declare_metrics(self, sim);
        Ok(())
    }

    /// The jobs of the run. A log also sets the run's default length.
    fn jobs(&self, sim: &mut Sim, log: Option<Log>) -> Result<Jobs, InputError> {
        let Some(Log { records, skipped }) = log else {
            sim.metric("jobs_skipped", |_| 0.0);
            return self.stream.for_run(sim);
        };
        sim.metric("jobs_skipped", move |_| skipped as f64);
        let (seed, first) = (sim.seed_for("jobs"), records[0].submitted.millis());
        let jobs = (1..).zip(&records).map(|(number, record)| {
            let arrival = Span::from_millis(record.submitted.millis() - first);
            self.stream.job_with(seed, number, arrival, record.run_time)
        });
        let jobs = Jobs::listed(jobs);
        // Time without jobs costs next to nothing, so there is room to run each job twice more.
        let times = || jobs.clone().map(|job| self.patience(&job).seconds());
        let backlog = 4.0 * times().sum::<f64>() / self.vms as f64;
        let last = jobs.clone().last().map_or(0.0, |job| job.arrival.seconds());
        let end = last + backlog + 3.0 * times().fold(0.0, f64::max);
        sim.default_duration(|_| scaled(Span::from_secs(1), end));
        Ok(jobs)
    }

    /// How long a job can take to end once it is at the head of the queue and faults are over.
    fn patience(&self, job: &Job) -> Span {
        // No VM has run more than every attempt of the jobs so far.
        let aged_by = job.id.0.max(self.stream.jobs) * u64::from(self.max_failures);
        let attempt = self.profile(job).transfer.seconds()
            + job.work.seconds() * (1.0 + self.aging * aged_by as f64)
            + self.checkpoint_time.seconds() * f64::from(job.steps)
            + self.retry_delay.seconds()
            + self.rejuvenation_time.seconds()
            + 3.0 * self.dead_time().seconds();
        let attempts = if job.poisoned { self.max_failures } else { 1 };
        scaled(Span::from_secs(1), attempt * f64::from(attempts) + 5.0)
    }

    fn declare_properties(&self, sim: &mut Sim) {
        sim.declare_event::<SlaEvent>();
        sim.declare_event::<BufferUse>();
        forbid_false_restarts(sim, |event: &SlaEvent| match *event {
            SlaEvent::CopyLost { vm, cause: Cause::Reboot, .. } => Some(vm),
            _ => None,
        });
        let mut queue = BTreeSet::new();
        sim.always("higher-class-first", move |event: &SlaEvent, _| {
            match *event {
                SlaEvent::QueueEmptied => queue.clear(),
                SlaEvent::Queued { job, class } => _ = queue.insert((class, job)),
                SlaEvent::Dispatched { job, class, .. } => {
                    queue.remove(&(class, job));
                    if let Some((higher, other)) = queue.first().filter(|first| first.0 < class) {
                        return Err(format!("{class} {job} goes while {higher} {other} waits"));
                    }
                }
                _ => {}
            }
            Ok(())
        });
        let capacity = self.buffer_capacity;
        sim.always("buffer-within-capacity", move |BufferUse(used): &BufferUse, _| {
            let used: u64 = used.iter().sum();
            ensure(used <= capacity.0, || format!("a buffer of {capacity} holds {used} bytes"))
        });
        sim.sometimes("replica-survives", |event: &SlaEvent, _| {
            matches!(event, SlaEvent::CopyLost { left: 1.., .. })
        });
        sim.sometimes("restart-from-buffer", |event: &SlaEvent, _| {
            matches!(event, SlaEvent::Computing { from_buffer: true, .. })
        });
        sim.sometimes("reboot-noticed", |event: &SlaEvent, _| {
            matches!(event, SlaEvent::CopyLost { cause: Cause::Reboot, .. })
        });
    }
}
