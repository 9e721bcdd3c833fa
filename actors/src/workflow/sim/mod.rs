//! The system's parameters and hosts.

mod checks;

use std::{path::PathBuf, rc::Rc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown::{
    Fault, Host, InputError, Kind, Mode, Network, Prominence, Sim, Span, System,
    faults::{Bandwidth, Size},
};

use super::{
    Action, Application, Checkpoints, Defect, Diagnosis, ErrorHandler, ErrorKind, Level, Rank,
    Setup, Symptom,
    setup::{ENGINE, STORE, USER},
};
use crate::{
    parameter::{positive, within},
    shared::dag::{Dag, Loop, Step},
};

/// A workflow engine that traces late-noticed errors to their cause, and redoes just the tasks
/// that they affected.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Workflow {
    /// A WfFormat file. With neither this nor `steps`, a small wing design runs.
    pub file: Option<PathBuf>,
    /// A workflow of your own, as tables with `name`, `time`, `after`, `output` and `sweep`.
    pub steps: Vec<Step>,
    /// Those of the `steps` that repeat, as tables with `steps` and `times`.
    pub loops: Vec<Loop>,
    /// How many workers, named `worker-0` and so on. Each runs one task at a time.
    pub workers: usize,
    /// What each link carries. The default is unlimited.
    pub bandwidth: Option<Bandwidth>,
    /// Application errors, as tables with `task`, `kind`, `rank`, `noticed_after`, `persistent`
    /// and `worker`.
    pub errors: Vec<ErrorScript>,
    /// The chance of a transient error in each attempt.
    pub error_rate: f64,
    /// The most tasks that a random error passes through before it is noticed.
    pub max_lag: u32,
    /// When checkpoints are taken, or `cold-restart` for the baseline.
    pub checkpoints: Checkpoints,
    /// The time between periodic checkpoints.
    pub checkpoint_period: Span,
    /// The tasks for `checkpoints = "marked"`, by name or by a pattern with `*`.
    pub marked: Vec<String>,
    /// Where checkpoints are kept.
    pub levels: Vec<Level>,
    /// Whether a checkpoint leaves out data that an earlier one holds.
    pub incremental: bool,
    /// How many copies of the same data each level keeps, when checkpoints are whole.
    pub generations: usize,
    /// Whether outputs are validated before their release. The paper has no such step.
    pub validate: bool,
    /// The user's handlers, as tables with `action`, `from`, `task`, `kind` and `rank`.
    pub handlers: Vec<Rule>,
    /// Handlers written in Rust, each with the time at which the user installs it.
    #[serde(skip)]
    pub custom_handlers: Vec<(Span, ErrorHandler)>,
    /// How many errors one task may cause before the workflow is aborted.
    pub max_errors: u32,
    /// What it takes to audit one generation of an error's ancestors.
    pub audit_time: Span,
    /// What it takes the user to repair a suspended task.
    pub repair_time: Span,
    /// The time between polls of a host that has work or data.
    pub heartbeat: Span,
    /// The silence after which a host is given up.
    pub dead_time: Span,
}

/// An application error that is bound to happen.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ErrorScript {
    /// The task in which it begins.
    pub task: String,
    /// How it shows.
    #[serde(default)]
    pub kind: ErrorKind,
    /// How grave it is.
    #[serde(default)]
    pub rank: Rank,
    /// How many tasks later it shows. A warning or a time-out shows at once.
    #[serde(default)]
    pub noticed_after: u32,
    /// Whether it strikes each attempt until the task is repaired, or just the first.
    #[serde(default)]
    pub persistent: bool,
    /// The only worker on which it strikes.
    pub worker: Option<String>,
}

/// A user's handler, as data. It takes precedence over those installed before it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// What to do.
    pub action: Action,
    /// When the user installs it. The default is before the run.
    pub from: Option<Span>,
    /// Only for errors that began in this task.
    pub task: Option<String>,
    /// Only for errors of this kind.
    pub kind: Option<ErrorKind>,
    /// Only for errors of this rank.
    pub rank: Option<Rank>,
}

impl Rule {
    fn choose(&self, diagnosis: &Diagnosis) -> Option<Action> {
        let applies = self.task.as_ref().is_none_or(|task| diagnosis.root_tasks.contains(task))
            && self.kind.is_none_or(|kind| kind == diagnosis.symptom.kind)
            && self.rank.is_none_or(|rank| rank == diagnosis.symptom.rank);
        applies.then_some(self.action)
    }
}

impl Default for Workflow {
    fn default() -> Self {
        Self {
            file: None,
            steps: Vec::new(),
            loops: Vec::new(),
            workers: 4,
            bandwidth: None,
            errors: Vec::new(),
            error_rate: 0.0,
            max_lag: 3,
            checkpoints: Checkpoints::All,
            checkpoint_period: Span::from_secs(2),
            marked: Vec::new(),
            levels: vec![Level::Store],
            incremental: true,
            generations: 2,
            validate: true,
            handlers: Vec::new(),
            custom_handlers: Vec::new(),
            max_errors: 10,
            audit_time: Span::from_millis(50),
            repair_time: Span::from_secs(2),
            heartbeat: Span::from_millis(500),
            dead_time: Span::from_secs(2),
        }
    }
}

impl System for Workflow {
    const NAME: &str = "workflow";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        self.check_ranges()?;
        let setup = Rc::new(self.setup(sim)?);
        let with_setup = |boot: fn(&Rc<Setup>, &shakedown::Node)| {
            let setup = setup.clone();
            move |node| boot(&setup, &node)
        };
        sim.host(ENGINE, with_setup(Setup::boot_engine));
        sim.host(STORE, with_setup(Setup::boot_store));
        sim.host(USER, with_setup(Setup::boot_user));
        sim.hosts(&setup.workers, with_setup(Setup::boot_worker));
        sim.keep_tokio_clock(false);
        sim.role("workers", "worker-*");
        sim.network(Network { bandwidth: self.usual_bandwidth(sim), ..Network::default() });
        sim.tell_others(Prominence::Routine);

        use Kind::*;
        for kind in [Crash, Partition, Loss, Duplicate, Delay, Pause, Slow, Clock] {
            sim.tolerates(Fault::new(kind, "*"));
        }
        // Without checkpoints these hosts never use their disks, so no disk fault could act.
        if self.checkpoints.are_written() {
            for mode in [Mode::Rot, Mode::Error, Mode::Full, Mode::Torn, Mode::Wipe] {
                sim.tolerates(Fault::disk([STORE, "worker-*"], mode));
            }
        }
        let allowance = self.allowance(&setup);
        // Chaos takes the first half of a run. A real workflow gets room to be redone many times.
        let lengths = if self.file.is_some() || self.error_rate > 0.0 { 10 } else { 2 };
        sim.default_duration(|_| {
            Span::from_millis(allowance.millis().saturating_mul(lengths)).min(Span::MAX)
        });
        checks::declare(sim, &setup, allowance);
        Ok(())
    }
}

impl Workflow {
    fn check_ranges(&self) -> Result<(), InputError> {
        let day = Span::from_secs(86_400);
        within("workers", self.workers, 1..=20_000)?;
        within("error_rate", self.error_rate, 0.0..=1.0)?;
        within("generations", self.generations, 1..=100)?;
        within("max_errors", self.max_errors, 1..=10_000)?;
        within("audit_time", self.audit_time, Span::ZERO..=day)?;
        within("heartbeat", self.heartbeat, Span::from_millis(1)..=day)?;
        positive("checkpoint_period", self.checkpoint_period)?;
        let refuse = |key: &str, why: &str| Err(InputError::new(why).under(key));
        if self.dead_time.millis() < 2 * self.heartbeat.millis() {
            return refuse("dead_time", "must be at least twice `heartbeat`");
        }
        if self.levels.is_empty() {
            return refuse("levels", "list at least one, or set `checkpoints = \"none\"`");
        }
        if self.checkpoints == Checkpoints::Marked && self.marked.is_empty() {
            return refuse("checkpoints", "list the tasks in `marked`");
        }
        if self.file.is_some() && !self.steps.is_empty() {
            return refuse("steps", "give either `file` or `steps`");
        }
        if self.steps.is_empty() && !self.loops.is_empty() {
            return refuse("loops", "a loop repeats some of `steps`, and there are none");
        }
        Ok(())
    }

    fn setup(&self, sim: &Sim) -> Result<Setup, InputError> {
        let dag = match &self.file {
            Some(file) => sim.read(file, Dag::read).map_err(|error| error.under("file"))?,
            None if self.steps.is_empty() => wing_design(),
            None => Dag::unroll(&self.steps, &self.loops).map_err(|error| error.under("steps"))?,
        };
        let workers = Host::numbered("worker", self.workers);
        let defects = each("errors", &self.errors, |script| script.defect(&dag, &workers))?;
        let marked = each("marked", &self.marked, |pattern| {
            let glob = wildmatch::WildMatch::new(pattern);
            let tasks = (0..).zip(dag.tasks()).filter(|(_, task)| glob.matches(&task.name));
            let tasks: Vec<_> = tasks.map(|(id, _)| id).collect();
            if tasks.is_empty() { dag.find(pattern).map(|id| vec![id]) } else { Ok(tasks) }
        })?;
        let mut handlers = each("handlers", &self.handlers, |rule| {
            rule.task.iter().try_for_each(|task| dag.find(task).map(drop))?;
            let (from, rule) = (rule.from.unwrap_or(Span::ZERO), rule.clone());
            Ok((from, Rc::new(move |diagnosis: &Diagnosis| rule.choose(diagnosis)) as ErrorHandler))
        })?;
        handlers.extend(self.custom_handlers.iter().cloned());
        handlers.sort_by_key(|(from, _)| *from);
        let Self { error_rate, max_lag, .. } = *self;
        Ok(Setup {
            dag,
            application: Application { defects, error_rate, max_lag, seed: sim.seed_for("errors") },
            workers,
            checkpoints: self.checkpoints,
            checkpoint_period: self.checkpoint_period,
            marked: marked.concat(),
            levels: self.levels.clone(),
            incremental: self.incremental,
            generations: self.generations,
            validate: self.validate,
            handlers,
            max_errors: self.max_errors,
            audit_time: self.audit_time,
            repair_time: self.repair_time,
            heartbeat: self.heartbeat,
            dead_time: self.dead_time,
            bandwidth: self.least_bandwidth(sim),
        })
    }

    /// A scenario's `[network]` overrides the parameter.
    fn usual_bandwidth(&self, sim: &Sim) -> Option<Bandwidth> {
        sim.network_so_far().bandwidth.or(self.bandwidth)
    }

    fn least_bandwidth(&self, sim: &Sim) -> Option<Bandwidth> {
        let links = sim.network_so_far().links.iter().filter_map(|link| link.bandwidth);
        links.chain(self.usual_bandwidth(sim)).max_by_key(|rate| rate.micros_for(1_000_000_000))
    }

    /// A time in which the whole workflow can run once nothing more goes wrong. It rests on
    /// Graham's bound for list scheduling: the work per worker plus the longest chain.
    fn allowance(&self, Setup { dag, bandwidth, .. }: &Setup) -> Span {
        /// For a task's messages and syncs.
        const OVERHEAD_S: f64 = 0.1;
        let transfer = |bytes| bandwidth.map_or(0.0, |rate| rate.micros_for(bytes) as f64 / 1e6);
        let (mut work, mut chains) = (0.0, Vec::<f64>::new());
        for task in dag.tasks() {
            let transfers: f64 = task.inputs.iter().map(|input| transfer(input.bytes)).sum();
            let time = task.runtime.seconds() + transfers + OVERHEAD_S;
            let before = task.inputs.iter().map(|input| chains[input.parent]).fold(0.0, f64::max);
            work += time;
            chains.push(before + time + self.audit_time.seconds());
        }
        let run = work / self.workers as f64 + chains.into_iter().fold(0.0, f64::max);
        let waits = 2.0 * self.dead_time.seconds() + self.repair_time.seconds();
        Span::from_secs((1.5 * run + waits).min(Span::MAX.seconds()).ceil() as u64)
    }
}

impl Checkpoints {
    fn are_written(self) -> bool {
        !matches!(self, Self::None | Self::ColdRestart)
    }
}

impl ErrorScript {
    fn defect(&self, dag: &Dag, workers: &[Host]) -> Result<Defect, InputError> {
        let Self { kind, rank, noticed_after, persistent, .. } = *self;
        let worker = self.worker.as_ref().map(Host::new);
        if let Some(stranger) = worker.filter(|worker| !workers.contains(worker)) {
            let known = workers.iter().map(|worker| worker.name());
            return Err(InputError::unknown("worker", stranger.name(), known).under("worker"));
        }
        let task = dag.find(&self.task).map_err(|error| error.under("task"))?;
        Ok(Defect { task, symptom: Symptom { kind, rank }, noticed_after, persistent, worker })
    }
}

/// Reads each item of the list parameter `key`.
fn each<T, R>(
    key: &str,
    items: &[T],
    read: impl Fn(&T) -> Result<R, InputError>,
) -> Result<Vec<R>, InputError> {
    let placed = |(index, item)| read(item).map_err(|error| error.under(index).under(key));
    (0usize..).zip(items).map(placed).collect()
}

/// Flow at three angles and the structure, coupled in two rounds.
fn wing_design() -> Dag {
    let step = |name: &str, millis, after: &[&str]| Step {
        name: name.to_owned(),
        time: Span::from_millis(millis),
        after: after.iter().map(|&name| name.to_owned()).collect(),
        output: Some(Size(10_000_000)),
        sweep: None,
    };
    let steps = [
        step("geometry", 500, &[]),
        step("mesh", 1000, &["geometry"]),
        Step { sweep: Some(3), ..step("flow", 1000, &["mesh"]) },
        step("structure", 1500, &["geometry"]),
        step("loads", 500, &["structure"]),
        step("couple", 1000, &["flow", "structure"]),
        step("report", 500, &["couple"]),
    ];
    let rounds = Loop { steps: vec!["couple".to_owned()], times: 2 };
    Dag::unroll(&steps, &[rounds]).expect("the built-in workflow is sound")
}
