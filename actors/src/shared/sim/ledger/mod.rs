//! The metrics and properties of every system that executes jobs.

mod books;
mod endings;

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use shakedown::{Evaluation, Power, Sim, Span, View, Work, property::ensure};

use self::{books::Books, endings::Endings};
use crate::shared::{ClientEvent, Committed, Job, JobId, JobSet, Jobs, Outcome, StepEvent};

/// Follows each job from its submission to the outcome that the client hears.
///
/// It declares the metrics `jobs_submitted`, `jobs_completed`, `jobs_failed`, `jobs_unfinished`,
/// `jobs_lost`, `wrong_results`, `availability`, `turnaround_s`, `vm_seconds` and `work_lost_s`,
/// and the properties `one-result-per-job`, `no-wrong-result` and `no-job-lost`.
#[derive(Clone)]
pub struct Ledger {
    books: Rc<RefCell<Books>>,
    holds: Holds,
    jobs: Jobs,
}

type Holds = Rc<dyn Fn(View<'_>) -> BTreeSet<JobId>>;

impl Ledger {
    /// Declares the metrics and properties for the client's `jobs`. `holds` lists those that the
    /// system still holds at the end, those with an unheard outcome included. Read them from disks
    /// with [`View::stored`], since a host may be down. Any other job that was accepted and has not
    /// ended is lost. A run with no duration of its own lasts until the jobs have ended.
    pub fn open<I: IntoIterator<Item = JobId>>(
        sim: &mut Sim,
        jobs: Jobs,
        holds: impl Fn(View<'_>) -> I + 'static,
    ) -> Self {
        let books = Rc::new(RefCell::new(Books::new(Endings::of(jobs.clone()))));
        let holds: Holds = Rc::new(move |view| holds(view).into_iter().collect());
        let ledger = Self { books, holds, jobs: jobs.clone() };
        make_time_for(sim, &jobs);
        ledger.follow_work(sim);
        ledger.add_notes(sim);
        ledger.declare_properties(sim);
        ledger.declare_metrics(sim, jobs);
        ledger
    }

    /// For a system whose jobs are a computation of its own: results are held to `correct_value`
    /// in place of [`Job::correct_value`].
    #[must_use]
    pub fn judging_by(self, correct_value: impl Fn(&Job) -> u64 + 'static) -> Self {
        self.books.borrow_mut().endings.correct_value = Box::new(correct_value);
        self
    }

    /// Declares `every-job-ends`: without faults, while jobs are open, one must end within the
    /// longest `timeout` of any of them. So a queue may be long, but must move.
    pub fn expect_progress(&self, sim: &mut Sim, timeout: impl Fn(&Job) -> Span + 'static) {
        self.expect_progress_during(sim, |view| view.calm_for(), timeout);
    }

    /// As [`expect_progress`](Self::expect_progress), for a system that must move under some
    /// faults. `calm` says how long there has been no other fault.
    pub fn expect_progress_during(
        &self,
        sim: &mut Sim,
        calm: impl Fn(View<'_>) -> Span + 'static,
        timeout: impl Fn(&Job) -> Span + 'static,
    ) {
        let ledger = self.clone();
        sim.eventually("every-job-ends", move |view| {
            let books = ledger.books.borrow();
            let has_any_ended = books.completed + books.failed > 0;
            let Some(oldest) = books.open.values().min_by_key(|entry| entry.submitted) else {
                let due_count = ledger.jobs.clone().due_by(view.now()).count() as u64;
                return match due_count.saturating_sub(books.completed + books.failed) {
                    0 if has_any_ended || ledger.jobs.total() == 0 => Evaluation::Satisfied,
                    0 => Evaluation::NotEvaluated("no job has come due".into()),
                    count => Evaluation::NotEvaluated(format!(
                        "the client has not submitted {count} of the jobs that have come due"
                    )),
                };
            };
            let since = oldest.submitted.max(books.last_ending);
            let stalled = Span::from_millis(view.now().millis().saturating_sub(since.millis()));
            let timeouts = books.open.values().map(|entry| timeout(&entry.job));
            let (timeout, job) = (timeouts.max().unwrap_or_default(), oldest.job.id);
            // A job that ended before the latest fault does not show that the queue still moves.
            let is_moving = view.get_last_fault_start() < Some(books.last_ending)
                || (!view.under_faults()
                    && books.open.values().all(|entry| stalled <= entry.job.work));
            match calm(view).min(stalled) {
                calm if calm > timeout => Evaluation::Violated(format!(
                    "{job} is open, and no job has ended in {calm} of calm"
                )),
                _ if has_any_ended && is_moving && stalled <= timeout => Evaluation::Satisfied,
                calm => Evaluation::NotEvaluated(format!(
                    "{job} is open and no job has ended in {stalled}, but only {calm} of that was \
                     free of faults, and a job may take {timeout}"
                )),
            }
        });
    }

    fn follow_work(&self, sim: &mut Sim) {
        let books = self.books.clone();
        sim.on(move |event: &StepEvent, moment| books.borrow_mut().enter_step(*event, moment));
        let books = self.books.clone();
        sim.on(move |power: &Power, moment| {
            if *power == Power::Lost {
                books.borrow_mut().cut_short(moment, JobId(0)..=JobId(u64::MAX));
            }
        });
    }

    fn declare_properties(&self, sim: &mut Sim) {
        sim.declare_event::<Committed>();
        sim.declare_event::<ClientEvent>();
        let mut committed = JobSet::default();
        sim.always("one-result-per-job", move |Committed(outcome): &Committed, _| {
            ensure(committed.insert(outcome.job), || format!("{} is committed twice", outcome.job))
        });
        let books = self.books.clone();
        sim.always("one-result-per-job", move |event: &ClientEvent, _| {
            let ClientEvent::Heard(outcome) = *event else { return Ok(()) };
            ensure(!books.borrow().endings.contradict(outcome), || {
                format!("the client hears two different outcomes of {}", outcome.job)
            })
        });
        let books = self.books.clone();
        sim.always("no-wrong-result", move |event: &ClientEvent, moment| {
            books.borrow_mut().enter(event, moment.at)
        });
        let ledger = self.clone();
        sim.eventually("no-job-lost", move |view| match ledger.lost(view).first() {
            Some(job) => Err(format!("{job} was accepted, has not ended, and is held nowhere")),
            None => Ok(()),
        });
    }

    fn declare_metrics(&self, sim: &mut Sim, jobs: Jobs) {
        let mut metric = |name, measure: fn(&Books) -> f64| {
            let books = self.books.clone();
            sim.metric(name, move |_| measure(&books.borrow()));
        };
        metric("jobs_submitted", Books::submitted);
        metric("jobs_completed", |books| books.completed as f64);
        metric("jobs_failed", |books| books.failed as f64);
        metric("wrong_results", |books| books.wrong as f64);
        metric("turnaround_s", |books| books.turnaround_s / books.completed as f64);
        let ledger = self.clone();
        sim.metric("availability", move |view| ledger.availability(view, jobs.clone()));
        let books = self.books.clone();
        sim.metric("vm_seconds", move |view| {
            books.borrow().work_until(view.now()).0 as f64 / 1000.0
        });
        let books = self.books.clone();
        sim.metric("work_lost_s", move |view| {
            books.borrow().work_until(view.now()).1 as f64 / 1000.0
        });
        let ledger = self.clone();
        sim.metric("jobs_unfinished", move |view| {
            (ledger.books.borrow().open.len() - ledger.lost(view).len()) as f64
        });
        let ledger = self.clone();
        sim.metric("jobs_lost", move |view| ledger.lost(view).len() as f64);
    }

    fn add_notes(&self, sim: &mut Sim) {
        sim.sometimes("job-completed", |event: &ClientEvent, _| {
            matches!(event, ClientEvent::Heard(Outcome { value: Some(_), .. }))
        });
        let books = self.books.clone();
        sim.note(move |_| {
            let books = books.borrow();
            match (books.completed, books.failed) {
                (0, _) => (books.submitted() > 0.0).then(|| "no job was completed".into()),
                (_, 0) => None,
                (completed, failed) => Some(format!(
                    "`turnaround_s` covers the completed jobs ({completed}), and not those that \
                     were given up ({failed})"
                )),
            }
        });
        let (books, total) = (self.books.clone(), self.jobs.total());
        sim.track_work("jobs", move |_| {
            let books = books.borrow();
            Work { finished: books.completed + books.failed, total }
        });
    }

    /// A job that may yet meet its deadline is left out. If all are, the result is NaN.
    fn availability(&self, view: View<'_>, jobs: Jobs) -> f64 {
        let (lost, books) = (self.lost(view), self.books.borrow());
        let (mut due, mut undecided) = (0, 0);
        for job in jobs.due_by(view.now()) {
            due += 1;
            let is_over = books.endings.contain(job.id) || lost.binary_search(&job.id).is_ok();
            undecided += u64::from(!is_over && job.deadline >= view.now());
        }
        // A client whose clock is ahead submits jobs before they are due.
        let early = books.open.values().filter(|entry| entry.job.arrival >= view.now()).count();
        let counted = (books.submitted() - early as f64).max(due as f64);
        books.on_time as f64 / (counted - undecided as f64)
    }

    fn lost(&self, view: View<'_>) -> Vec<JobId> {
        let (held, books) = ((self.holds)(view), self.books.borrow());
        let handed_over = books.open.iter().filter(|(_, entry)| entry.handed_over);
        handed_over.map(|(job, _)| *job).filter(|job| !held.contains(job)).collect()
    }
}

fn make_time_for(sim: &mut Sim, jobs: &Jobs) {
    /// How many times its work a job is given. Its deadline may be set far off to mean none.
    const ROOM: u64 = 4;
    let end =
        |job: Job| job.arrival.millis().saturating_add(job.work.millis().saturating_mul(ROOM));
    sim.default_duration(|usual: Span| {
        let last = jobs.clone().map(end).max().unwrap_or(0);
        usual.max(Span::from_millis(last).min(Span::MAX))
    });
}
