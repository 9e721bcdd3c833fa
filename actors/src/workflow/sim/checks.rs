//! Properties and metrics, from the events of the workers, the vaults and the log.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use shakedown::{Evaluation, Sim, Span, Work, property::ensure};

use crate::{
    shared::{DetectorEvent, dag::TaskId, forbid_false_restarts},
    workflow::{
        Action, Began, CheckpointEvent, Setup, Version, application::correct_value, history::Entry,
        resumer::Purged,
    },
};

#[derive(Default)]
struct Account {
    runs: u64,
    tasks_run: BTreeSet<TaskId>,
    tasks_finished: BTreeSet<TaskId>,
    /// The attempts in which an error began, and those that were given their data.
    tainted: BTreeSet<Version>,
    errors: u64,
    last_error: Span,
    errors_noticed: u64,
    /// Whether each released output is right.
    released: BTreeMap<TaskId, bool>,
    completed_at: Option<Span>,
    aborted: bool,
    checkpoint_bytes: u64,
    restores: u64,
    corrupt: u64,
}

impl Account {
    /// A finished task may have to run again, so the last counts only once the workflow is over.
    fn measure_work(&self, total: u64) -> Work {
        let is_over = self.completed_at.is_some() || self.aborted;
        let finished =
            if is_over { total } else { (self.tasks_finished.len() as u64).min(total - 1) };
        Work { finished, total }
    }

    fn spread(&mut self, version: Version, inputs: &[Version]) {
        if inputs.iter().any(|input| self.tainted.contains(input)) {
            self.tainted.insert(version);
        }
    }
}

/// `allowance` is the time that the workflow may take once nothing more goes wrong.
pub fn declare(sim: &mut Sim, setup: &Rc<Setup>, allowance: Span) {
    let account = keep_account(sim, setup);
    properties(sim, setup, &account, allowance);
    let (tasks, critical_path) = (setup.dag.tasks().len(), setup.dag.critical_path());
    let shared = account.clone();
    sim.track_work("tasks", move |_| shared.borrow().measure_work(tasks as u64));
    let shared = account.clone();
    sim.note(move |_| {
        shared
            .borrow()
            .aborted
            .then(|| "the workflow was aborted, so it has no `makespan_s`".into())
    });
    sim.metric("tasks", move |_| tasks as f64);
    sim.metric("critical_path_s", move |_| critical_path.seconds());
    sim.metric("outputs_purged", |view| view.count::<Purged>() as f64);
    let mut metric = |name, measure: fn(&Account) -> f64| {
        let account = account.clone();
        sim.metric(name, move |_| measure(&account.borrow()));
    };
    metric("makespan_s", |it| it.completed_at.map_or(f64::NAN, Span::seconds));
    metric("completed", |it| f64::from(it.completed_at.is_some()));
    metric("aborted", |it| f64::from(it.aborted));
    metric("tasks_rerun", |it| it.runs as f64 - it.tasks_run.len() as f64);
    metric("outputs_released", |it| it.released.len() as f64);
    metric("wrong_results", |it| it.released.values().filter(|right| !**right).count() as f64);
    metric("errors", |it| it.errors as f64);
    metric("errors_noticed", |it| it.errors_noticed as f64);
    metric("checkpoint_bytes", |it| it.checkpoint_bytes as f64);
    metric("checkpoints_restored", |it| it.restores as f64);
    metric("checkpoints_corrupt", |it| it.corrupt as f64);
}

fn keep_account(sim: &mut Sim, setup: &Rc<Setup>) -> Rc<RefCell<Account>> {
    let account = sim.tally(Account::default(), |account, began: &Began, moment| {
        account.runs += 1;
        account.tasks_run.insert(began.version.task);
        if began.struck {
            account.errors += 1;
            account.last_error = moment.at;
            account.tainted.insert(began.version);
        }
    });

    let mut fault_free: Vec<u64> = Vec::new();
    for task in setup.dag.tasks() {
        let inputs = task.inputs.iter().map(|input| fault_free[input.parent]);
        fault_free.push(correct_value(task, inputs));
    }
    let shared = account.clone();
    sim.on(move |entry: &Entry, moment| {
        let account = &mut *shared.borrow_mut();
        match entry {
            Entry::Assigned { version, inputs, .. } => account.spread(*version, inputs),
            Entry::Decided(decision) => {
                account.errors_noticed += u64::from(!account.aborted);
                account.last_error = moment.at;
                account.aborted |= decision.action == Action::Abort;
            }
            Entry::Released { task, value } => {
                *account.released.entry(*task).or_insert(true) &= *value == fault_free[*task];
            }
            Entry::Completed => _ = account.completed_at.get_or_insert(moment.at),
            Entry::Finished { version, .. } => _ = account.tasks_finished.insert(version.task),
            Entry::Lost(_) | Entry::Repaired(_) => {}
        }
    });

    let (shared, setup) = (account.clone(), setup.clone());
    sim.on(move |event: &CheckpointEvent, _| {
        let account = &mut *shared.borrow_mut();
        match event {
            CheckpointEvent::Saved(version) => {
                let bytes = setup.task(version.task).output_bytes;
                account.checkpoint_bytes = account.checkpoint_bytes.saturating_add(bytes);
            }
            CheckpointEvent::Restored(_) => account.restores += 1,
            CheckpointEvent::Corrupt(_) => account.corrupt += 1,
        }
    });
    account
}

fn properties(sim: &mut Sim, setup: &Rc<Setup>, account: &Rc<RefCell<Account>>, allowance: Span) {
    let (shared, names) = (account.clone(), setup.clone());
    sim.always("outputs-correct", move |entry: &Entry, _| match entry {
        Entry::Released { task, .. } if !shared.borrow().released[task] => {
            Err(format!("{} was released with a wrong value", names.task(*task).name))
        }
        _ => Ok(()),
    });

    let (shared, names) = (account.clone(), setup.clone());
    sim.always("only-affected-voided", move |entry: &Entry, _| {
        let Entry::Decided(decision) = entry else { return Ok(()) };
        match decision.voided.iter().find(|one| !shared.borrow().tainted.contains(one)) {
            Some(&sound) => Err(format!("no error touched {}, yet it is void", names.name(sound))),
            None => Ok(()),
        }
    });

    let shared = account.clone();
    let outputs = setup.dag.tasks().iter().filter(|task| task.children.is_empty()).count();
    sim.eventually("workflow-ends", move |view| {
        let account = shared.borrow();
        let since_error = Span::from_millis(view.now().millis() - account.last_error.millis());
        let released = account.released.len();
        let complete = account.completed_at.is_some() && released == outputs;
        let goal = ensure(complete || account.aborted, || {
            format!("the workflow has not ended, with {released} of {outputs} outputs released")
        });
        match view.evaluate_liveness(goal, allowance) {
            Evaluation::Violated(witness) if since_error < allowance => Evaluation::NotEvaluated(format!(
                "{witness}, but the last application error was only {since_error} before the end \
                 of the run, and the workflow may take {allowance}"
            )),
            evaluation => evaluation,
        }
    });

    forbid_false_restarts(sim, DetectorEvent::get_restarted_host);

    sim.sometimes("attempt-lost", |entry: &Entry, _| matches!(entry, Entry::Lost(_)));
    sim.sometimes("task-rerun", |began: &Began, _| began.version.attempt > 1);
    if setup.checkpoints.are_written() {
        let restored = |event: &CheckpointEvent| matches!(event, CheckpointEvent::Restored(_));
        sim.sometimes("checkpoint-restored", move |event, _| restored(event));
    }
    if setup.application.error_rate > 0.0 && setup.application.max_lag > 0 {
        sim.sometimes("error-traced-back", |entry: &Entry, _| {
            matches!(entry, Entry::Decided(decision) if decision.roots != [decision.noticed_in])
        });
    }
}
