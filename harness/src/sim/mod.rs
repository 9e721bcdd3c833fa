//! A simulation: its hosts, faults and properties, and the running of it.

mod checks;
mod extension;
mod finish;
mod liveness;
mod options;
mod queries;
mod steps;

use std::{
    any::TypeId,
    cell::RefCell,
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use shakedown_faults::{Chaos, Distribution, Fault, InputError, Seed, Selector, Span};
use shakedown_node::{Host, Node, Wire};

pub(crate) use self::extension::CUT_OFF_NOTE;
use self::{checks::Checks, extension::Extension};
pub use self::{extension::Work, options::Options};
use crate::{
    Network, Prominence,
    engine::Driver,
    files::{Files, Parsed},
    report::Evidence,
    testing::SeedReport,
    world::{Forger, Program, World},
};

/// The most hosts in a run.
pub const MAX_HOSTS: usize = 1_000_000;

/// A simulated cluster. Add hosts, faults and properties, and then [`run`](Self::run) it, or drive
/// it step by step with [`run_for`](Self::run_for) and [`run_until`](Self::run_until).
///
/// A test that drops it without calling `run` still has its properties judged.
pub struct Sim {
    world: Rc<World>,
    driver: Option<Box<dyn Driver>>,
    options: Options,
    duration: Span,
    is_duration_set: bool,
    extension: Extension,
    message_rate_limit: Option<u64>,
    pub(crate) network: Network,
    groups: Vec<(String, Selector)>,
    /// Until the start, when all hosts are known.
    faults: Vec<(Fault, Option<Forger>)>,
    tolerated: Vec<Fault>,
    pub(crate) chaos: Option<Chaos>,
    /// The parameters that shrinking may lower, each with its least value.
    pub(crate) shrinkable: Vec<(String, u32)>,
    /// Set where many runs together judge whether a fault acts.
    pub(crate) excuses_idle_faults: bool,
    checks: Checks,
    /// The first mistake in the set-up, which the start reports.
    mistake: Option<InputError>,
    evidence: Option<Evidence>,
    seed_report: Option<SeedReport>,
    /// Whether someone has seen the verdict, or has no use for one.
    settled: bool,
    pub(crate) system: String,
    pub(crate) files: Files,
    /// The paths that the system has asked for.
    located: RefCell<Vec<PathBuf>>,
}

/// A fault that has been injected, for [`Sim::heal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FaultId(usize);

impl Default for Sim {
    fn default() -> Self {
        Self::new()
    }
}

impl Sim {
    /// A simulation for a test, with seed 0. `SHAKEDOWN_SEED` and `SHAKEDOWN_ENGINE` override the
    /// seed and the engine.
    #[track_caller]
    pub fn new() -> Self {
        Self::seeded(0)
    }

    /// As [`new`](Self::new), with this seed.
    #[track_caller]
    pub fn seeded(seed: u64) -> Self {
        let mut sim =
            Self::with(Options { seed, ..Options::default() }.overridden_by_environment());
        sim.seed_report = Some(SeedReport::schedule(sim.options.seed));
        sim
    }

    /// A simulation with exactly these options.
    pub fn with(options: Options) -> Self {
        Self {
            world: Rc::new(World::new(options.seed)),
            driver: None,
            options,
            duration: Span::from_secs(30),
            is_duration_set: false,
            extension: Extension::default(),
            message_rate_limit: None,
            network: Network::default(),
            groups: Vec::new(),
            faults: Vec::new(),
            tolerated: Vec::new(),
            chaos: None,
            shrinkable: Vec::new(),
            excuses_idle_faults: false,
            checks: Checks::default(),
            mistake: None,
            evidence: None,
            seed_report: None,
            settled: false,
            system: String::new(),
            files: Files::default(),
            located: RefCell::default(),
        }
    }

    /// Adds a host. `boot` starts its actors at the start of the run and after each crash, and
    /// what it returns is dropped.
    #[track_caller]
    pub fn host<R>(&mut self, name: impl Into<Host>, boot: impl Fn(Node) -> R + 'static) {
        self.add_host(name.into(), Program::Actors(Rc::new(move |node| drop(boot(node)))));
    }

    /// Adds several hosts that run the same code.
    #[track_caller]
    pub fn hosts<R>(
        &mut self,
        names: impl IntoIterator<Item: Into<Host>>,
        boot: impl Fn(Node) -> R + 'static,
    ) {
        let program = Program::Actors(Rc::new(move |node| drop(boot(node))));
        names.into_iter().for_each(|name| self.add_host(name.into(), program.clone()));
    }

    /// Adds a host that runs plain tokio code on [`turmoil::net`] sockets, and so selects the
    /// turmoil engine. `main` runs at the start and after each crash. The run fails if it returns
    /// an error or any task on the host panics, and the host's tasks go on if it returns `Ok`.
    ///
    /// Its node has a clock, timers, randomness, a disk and events, but no actors or messages.
    #[track_caller]
    pub fn socket_host<F: Future<Output = turmoil::Result> + 'static>(
        &mut self,
        name: impl Into<Host>,
        main: impl Fn(Node) -> F + 'static,
    ) {
        self.add_host(name.into(), Program::Sockets(Rc::new(move |node| Box::pin(main(node)))));
    }

    /// Names some hosts, such as a rack, for use in selectors.
    pub fn group(&mut self, name: &str, hosts: impl Into<Selector>) {
        self.before_start().groups.push((name.to_owned(), hosts.into()));
    }

    /// Gives `hosts` a role for the whole run, which selectors write as `@role`.
    pub fn role(&mut self, role: &str, hosts: impl Into<Selector>) {
        self.group(&format!("@{role}"), hosts);
    }

    /// Says that actors may take `role` with [`Node::set_role`], so that a fault may name it even
    /// in a run where none does.
    pub fn declare_role(&mut self, role: &str) {
        self.world.state.borrow_mut().roles_met.push(role.to_owned());
    }

    /// Sets the keys that `network` has.
    pub fn network(&mut self, network: Network) {
        self.before_start().network.overlay(network);
    }

    /// Sets how long a disk's sync takes. The default is `"1ms..5ms"`, and the least is 1 ms.
    #[track_caller]
    pub fn sync_time(&mut self, time: impl Into<Distribution>) {
        self.world.state.borrow_mut().sync_time = time.into();
    }

    /// Says whether the fast engine moves tokio's clock at every event, which it does by default.
    /// `false` saves up to a third of a run's time. It is for actors that take all times from
    /// the node handle: `tokio::time::Instant::now` then falls behind, and a timer of tokio's or
    /// actix's may count only from its first poll.
    pub fn keep_tokio_clock(&mut self, keep: bool) {
        self.world.keeps_tokio_clock.set(keep);
    }

    /// Sets the most messages that all hosts together may send within one simulated second. The
    /// rate is checked after every that many messages, and a higher one is a `message-storm` violation.
    ///
    /// The default is 2,000,000 plus 10,000 for each host, and at most 50,000,000. With the default,
    /// it is also a violation to send ten times that many in excess of 1,000 per host and second.
    #[track_caller]
    pub fn message_rate_limit(&mut self, messages_per_second: u64) {
        self.before_start().message_rate_limit = Some(messages_per_second);
    }

    /// Sets the length of the run. The default is 30 s, extended until failure logs and
    /// [tracked work](Self::track_work) have ended.
    #[track_caller]
    pub fn duration(&mut self, duration: impl Into<Span>) {
        (self.duration, self.is_duration_set) = (duration.into(), true);
    }

    /// For a [`System`](crate::System): sets the length of a run whose test or scenario sets none.
    /// `choose` is given the default so far.
    pub fn default_duration(&mut self, choose: impl FnOnce(Span) -> Span) {
        if !self.is_duration_set {
            self.duration = choose(self.duration);
        }
    }

    /// Injects a fault. Without `at` or `when` it starts at once.
    #[track_caller]
    pub fn inject(&mut self, fault: Fault) -> FaultId {
        self.add_fault(fault, None)
    }

    /// Injects a byzantine fault whose lie is your own. `change` gets each message of type `M`
    /// that the fault strikes, and its receiver. The liar signs the result as itself.
    #[track_caller]
    pub fn inject_lie<M: Wire>(
        &mut self,
        fault: Fault,
        mut change: impl FnMut(&mut M, Host) + 'static,
    ) -> FaultId {
        use shakedown_faults::Mode::{Collude, Equivocate, Lie};
        assert!(
            matches!(fault.mode, Some(Lie | Equivocate | Collude)),
            "`inject_lie` takes a byzantine fault that lies, equivocates or colludes, not `{fault}`"
        );
        let change = Box::new(move |message: &mut dyn std::any::Any, to| {
            change(message.downcast_mut().expect("matched by type"), to);
        });
        self.add_fault(fault, Some(Forger { message: TypeId::of::<M>(), change }))
    }

    /// Declares a kind of fault that the system is meant to survive, as a pattern for random
    /// faults. Its `count` is the most of its hosts that are struck in a run, `at` is the earliest
    /// start, a crash's `max_down` is the most hosts down at once, and its other keys are kept.
    pub fn tolerates(&mut self, pattern: Fault) {
        self.before_start().tolerated.push(pattern);
    }

    /// Lets a search lower a whole-number parameter, such as the number of hosts, as far as `least`
    /// when it shrinks a failure.
    pub fn shrinkable(&mut self, parameter: &str, least: u32) {
        self.shrinkable.push((parameter.to_owned(), least));
    }

    /// Adds random faults, drawn from the seed.
    pub fn chaos(&mut self, chaos: Chaos) {
        self.before_start().chaos = Some(chaos);
    }

    /// Sets how much the story tells of messages of type `M`.
    pub fn tell<M: 'static>(&mut self, prominence: Prominence) {
        self.world.state.borrow_mut().types.set_prominence(TypeId::of::<M>(), prominence);
    }

    /// Sets how much the story tells of all other messages.
    pub fn tell_others(&mut self, prominence: Prominence) {
        self.world.state.borrow_mut().types.default_prominence = prominence;
    }

    /// Randomness for the set-up, such as a workload. It depends on the seed and `purpose` alone,
    /// so that different systems can meet the same jobs.
    pub fn seed_for(&self, purpose: &str) -> Seed {
        self.world.state.borrow().seed.named("setup").named(purpose)
    }

    /// Where a path from a parameter leads: it is relative to the scenario's file. The file's
    /// contents then count as part of a sweep's or a search's experiment.
    pub fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        self.located.borrow_mut().push(path.as_ref().to_owned());
        self.files.folder.join(path)
    }

    /// What `read` makes of the file that [`locate`](Self::locate) finds. A sweep or a search of a
    /// scenario calls `read` once, and gives each run a copy.
    pub fn read<T: Clone + Send + Sync + 'static>(
        &self,
        path: impl AsRef<Path>,
        read: fn(&Path) -> Result<T, InputError>,
    ) -> Result<T, InputError> {
        self.locate(&path);
        self.files.read(path.as_ref(), format!("{read:p}"), read).map(Arc::unwrap_or_clone)
    }

    /// Makes this one of the runs that share what is `parsed`.
    pub(crate) fn sharing(mut self, parsed: &Parsed) -> Self {
        self.files.parsed = Some(parsed.clone());
        self
    }

    /// A value that the run's events build up, for properties and metrics to share. `update` is
    /// called as for [`on`](Self::on).
    pub fn tally<S: 'static, T: 'static>(
        &mut self,
        initial: S,
        mut update: impl FnMut(&mut S, &T, &crate::Moment) + 'static,
    ) -> Rc<RefCell<S>> {
        let tally = Rc::new(RefCell::new(initial));
        let shared = tally.clone();
        self.on(move |value: &T, moment| update(&mut shared.borrow_mut(), value, moment));
        tally
    }

    /// Puts a file's faults before any of the system's own, so that their numbers are the file's.
    pub(crate) fn script(&mut self, faults: &[Fault]) {
        self.faults.splice(0..0, faults.iter().map(|fault| (fault.clone(), None)));
    }

    #[track_caller]
    fn add_host(&mut self, name: Host, program: Program) {
        let uses_sockets = matches!(program, Program::Sockets(_));
        let world = self.before_start().world.clone();
        let mut programs = world.programs.borrow_mut();
        let added = match programs.len() {
            MAX_HOSTS => Err(InputError::new("a run is limited to 1,000,000 hosts")),
            _ => world.state.borrow_mut().add_host(name, uses_sockets),
        };
        match added {
            Ok(()) => programs.push(program),
            Err(mistake) => _ = self.mistake.get_or_insert(mistake),
        }
    }

    #[track_caller]
    fn add_fault(&mut self, fault: Fault, forger: Option<Forger>) -> FaultId {
        if self.driver.is_none() {
            self.faults.push((fault, forger));
            return FaultId(self.faults.len() - 1);
        }
        let added = self.world.state.borrow_mut().inject(fault, forger, &self.files, self.duration);
        FaultId(added.expect("bad fault"))
    }

    #[track_caller]
    fn before_start(&mut self) -> &mut Self {
        assert!(self.driver.is_none(), "set the cluster up before the simulation starts to run");
        self
    }
}
