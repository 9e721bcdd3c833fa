//! The shared parts, on a one-host system that can be given a flaw.
#![cfg(feature = "sim")]

use actix::prelude::*;
use shakedown::{Fault, Mode, Node, Options, Report, Scenario, Seed, Sim, Span};
use shakedown_actors::shared::*;
use shakedown_node::Time;

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    Forgets,
    Stalls,
    SkipsAStep,
    CommitsTwice,
    ChangesItsMind,
    GivesUp,
}

struct Server {
    node: Node,
    flaw: Flaw,
    executor: Executor,
    seen: JobSet,
    held: Vec<JobId>,
}

impl Actor for Server {
    type Context = Context<Self>;
}

impl Handler<Submit> for Server {
    type Result = ();

    fn handle(&mut self, Submit { job }: Submit, ctx: &mut Context<Self>) {
        self.node.send("client", Accepted { job: job.id });
        if !self.seen.insert(job.id) || self.flaw == Flaw::Forgets {
            return;
        }
        self.held.push(job.id);
        let step = u32::from(self.flaw == Flaw::SkipsAStep);
        if self.flaw != Flaw::Stalls {
            self.executor.start(ctx, job, Progress { step, ..job.start() });
        }
    }
}

impl Handler<OutcomeHeard> for Server {
    type Result = ();

    fn handle(&mut self, OutcomeHeard { job }: OutcomeHeard, _: &mut Context<Self>) {
        self.held.retain(|held| *held != job);
    }
}

impl Worker for Server {
    fn executor(&mut self) -> &mut Executor {
        &mut self.executor
    }

    fn stepped(&mut self, job: Job, progress: Progress, _: &mut Context<Self>) {
        if !job.is_done(progress) {
            return;
        }
        let value = (self.flaw != Flaw::GivesUp).then_some(progress.value);
        let outcome = Outcome { job: job.id, value };
        self.node.emit(Committed(outcome));
        self.node.send("client", outcome);
        match self.flaw {
            Flaw::CommitsTwice => self.node.emit(Committed(outcome)),
            Flaw::ChangesItsMind => self.node.send("client", Outcome { value: None, ..outcome }),
            _ => {}
        }
    }
}

/// Three jobs of a second each, five seconds apart.
fn run(flaw: Flaw, faults: impl IntoIterator<Item = Fault>) -> Report {
    arrange(flaw, faults).try_run().unwrap()
}

fn arrange(flaw: Flaw, faults: impl IntoIterator<Item = Fault>) -> Sim {
    let mut sim = Sim::with(Options::bare(0));
    let stream = JobStream {
        jobs: 3,
        job_interval: "5s".into(),
        job_work: "1s".into(),
        deadline_factor: 2.0,
        ..JobStream::default()
    };
    let (jobs, retry) = (stream.for_run(&sim).unwrap(), Span::from_millis(100).into());
    let arrivals = jobs.clone();
    sim.host("client", move |node| {
        Client::boot(&node, arrivals.clone(), "server".into(), retry, Some(Time::SIMULATION_START));
    });
    sim.host("server", move |node| {
        let (executor, seen) = (Executor::new(&node), JobSet::default());
        let server = Server { node: node.clone(), flaw, executor, seen, held: Vec::new() };
        node.start(server).accept::<Submit>().accept::<OutcomeHeard>();
    });
    let ledger = Ledger::open(&mut sim, jobs, |view| {
        view.actor("server", |server: &Server| server.held.clone()).unwrap_or_default()
    });
    ledger.expect_progress(&mut sim, |_| Span::from_secs(5));
    faults.into_iter().for_each(|fault| _ = sim.inject(fault));
    sim
}

fn run_for(duration: &str, faults: impl IntoIterator<Item = Fault>) -> Report {
    let mut sim = arrange(Flaw::None, faults);
    sim.duration(duration);
    sim.try_run().unwrap()
}

fn outcomes(report: &Report) -> [f64; 4] {
    assert_eq!(report.metric("jobs_submitted"), 3.0);
    ["completed", "failed", "unfinished", "lost"].map(|name| report.metric(&format!("jobs_{name}")))
}

#[test]
fn each_flaw_fails_its_property_and_the_outcomes_add_up() {
    for (flaw, property, expected) in [
        (Flaw::None, None, [3.0, 0.0, 0.0, 0.0]),
        (Flaw::GivesUp, None, [0.0, 3.0, 0.0, 0.0]),
        (Flaw::Stalls, Some("every-job-ends"), [0.0, 0.0, 3.0, 0.0]),
        (Flaw::Forgets, Some("no-job-lost"), [0.0, 0.0, 0.0, 3.0]),
        (Flaw::SkipsAStep, Some("no-wrong-result"), [3.0, 0.0, 0.0, 0.0]),
        (Flaw::CommitsTwice, Some("one-result-per-job"), [3.0, 0.0, 0.0, 0.0]),
    ] {
        let report = run(flaw, []);
        assert_eq!(report.failure().map(|failure| failure.property.as_str()), property);
        assert_eq!(outcomes(&report), expected, "{property:?}");
    }
    let fickle = run(Flaw::ChangesItsMind, []);
    assert_eq!(fickle.failure().unwrap().property, "one-result-per-job");
}

#[test]
fn a_wrong_or_late_result_is_not_available() {
    let wrong = run(Flaw::SkipsAStep, []);
    assert_eq!((wrong.metric("wrong_results"), wrong.metric("availability")), (3.0, 0.0));
    let late = run(Flaw::None, [Fault::crash("server").lasting("2s")]);
    assert_eq!((late.metric("availability"), late.metric("vm_seconds")), (2.0 / 3.0, 3.0));
    assert!((1.6..1.8).contains(&late.metric("turnaround_s")));
}

#[test]
fn the_client_goes_on_after_its_crash_and_a_failing_disk() {
    let crash = Fault::crash("client").at("3s").lasting("3s");
    let report = run(Flaw::None, [crash, Fault::disk("client", Mode::Error).lasting("1s")]);
    assert_eq!((report.failure(), outcomes(&report)), (None, [3.0, 0.0, 0.0, 0.0]));
}

fn fault(text: &str) -> Fault {
    Scenario::parse(&format!("system = 'any'\nfault = [{{ {text} }}]")).unwrap().faults.remove(0)
}

#[test]
fn a_clock_that_is_set_back_does_not_hold_up_the_client() {
    for when in ["at = '1s', for = '5s'", "at = '1s'", "at = '0s'"] {
        let clock = fault(&format!("kind = 'clock', offset = '-1h', hosts = 'client', {when}"));
        let report = run_for("12s", [clock]);
        assert_eq!((outcomes(&report)[0], report.metric("availability")), (3.0, 1.0), "{when}");
    }
}

#[test]
fn a_job_that_is_submitted_early_gets_no_more_time() {
    let clock = fault("kind = 'clock', offset = '5s', hosts = 'client', at = '1s'");
    let slow = fault("kind = 'slow', factor = 3, hosts = 'server'");
    let report = run_for("20s", [clock, slow]);
    assert_eq!((report.metric("jobs_completed"), report.metric("availability")), (2.0, 0.0));
}

#[test]
fn a_job_that_was_due_and_never_submitted_is_not_available() {
    let report = run_for("8s", [Fault::crash("client").at("3s")]);
    let metrics = ["jobs_submitted", "jobs_completed", "availability"];
    assert_eq!(metrics.map(|name| report.metric(name)), [1.0, 1.0, 0.5]);
}

#[test]
fn a_job_that_may_yet_meet_its_deadline_is_left_out() {
    let stuck = || [Fault::pause("server").at("3s")];
    assert_eq!(run_for("6s", stuck()).metric("availability"), 1.0);
    assert_eq!(run_for("8s", stuck()).metric("availability"), 0.5);
    assert_eq!(run_for("500ms", []).metrics.get("availability"), None);
}

#[test]
fn notes_state_a_cutoff_and_that_no_job_was_completed() {
    let describe_cutoff = |time, count| {
        format!(
            "the run is cut off at {time} with {count} of its 3 jobs finished; the metrics omit \
             the others"
        )
    };
    assert_eq!(run_for("500ms", []).notes, [&describe_cutoff("500ms", 0), "no job was completed"]);
    assert_eq!(run_for("3s", []).notes, [describe_cutoff("3s", 1)]);
    assert_eq!(run_for("12s", []).notes, [""; 0]);
}

#[test]
fn a_run_is_long_enough_for_its_jobs_unless_it_has_a_duration() {
    let end = |duration: Option<&str>| {
        let mut sim = Sim::with(Options::bare(0));
        duration.into_iter().for_each(|duration| sim.duration(duration));
        let stream = JobStream { jobs: 100, job_work: "2s".into(), ..JobStream::default() };
        let jobs = stream.for_run(&sim).unwrap();
        Ledger::open(&mut sim, jobs, |_| []);
        sim.host("idle", |_| {});
        sim.try_run().unwrap().sim_time
    };
    // The default duration is 107 s, and the run then stalls for four times that.
    assert_eq!([end(None), end(Some("10s"))], [535, 10].map(Span::from_secs));
}

#[test]
fn a_step_that_is_cut_short_counts_as_far_as_it_came() {
    let work = |report: Report| (report.metric("vm_seconds"), report.metric("work_lost_s"));
    // The first job starts within a few hundredths of a second, and a step takes a tenth.
    let (all, lost) = work(run_for("290ms", []));
    assert!((0.25..0.29).contains(&all) && lost == 0.0, "{all}, {lost}");
    let crashed = work(run_for("1s", [Fault::crash("server").at("290ms")]));
    assert!((crashed.0 - all).abs() < 0.002 && (crashed.0 - crashed.1 - 0.2).abs() < 1e-9);
    // The second job displaces the first, in a step that has taken longer than a healthy one.
    let slow = fault("kind = 'slow', factor = 100, hosts = 'server'");
    assert_eq!(work(run_for("6s", [slow])), (0.2, 0.1));
}

#[test]
fn a_longer_stream_starts_with_the_same_jobs() {
    let draw = |jobs| JobStream { jobs, ..JobStream::default() }.draw(Seed::new(1));
    assert!(draw(5).eq(draw(1_000_000).take(5)));
    assert!(Jobs::listed(draw(5).collect::<Vec<_>>().into_iter().rev()).eq(draw(5)));
}

#[test]
fn the_store_refuses_a_replaced_worker_only_with_fencing() {
    for fencing in [true, false] {
        let mut sim = Sim::new();
        sim.host("store", move |node| {
            let (mut store, job) = (CheckpointStore::open(&node, fencing).unwrap(), JobId(1));
            let at = |epoch, step| Checkpoint { job, epoch, progress: Progress { step, value: 0 } };
            assert!(store.save(at(1, 4)).is_ok() && store.save(at(1, 2)).is_ok());
            assert!(store.fence(job, 2).is_ok());
            assert_eq!(store.save(at(1, 6)).err(), fencing.then_some(Fenced { epoch: 2 }));
            assert_eq!(store.latest(job).unwrap().step, if fencing { 4 } else { 6 });
            assert!(store.discard(job, 3).is_ok());
            assert_eq!(store.latest(job), None);
        });
        sim.run();
    }
}
