//! Starting a simulation and moving it on.

use shakedown_faults::{Chaos, InputError, Span, backend::Bounds};
use shakedown_node::Host;

use super::{FaultId, Sim, checks::judge};
use crate::{
    Engine, Recording, View,
    report::Evidence,
    stream::{Narrator, TraceFile},
    world::{Topology, Watch, ambient},
};

impl Sim {
    /// Runs for this much longer, and makes the run longer if need be.
    ///
    /// # Panics
    ///
    /// With a report, if a property fails.
    #[track_caller]
    pub fn run_for(&mut self, time: impl Into<Span>) {
        let until = Span::from_millis(self.now().millis() + time.into().millis());
        self.duration = self.duration.max(until);
        self.step(until, None);
    }

    /// Runs until `condition` holds. It is asked now, and after each millisecond in which anything
    /// happens.
    ///
    /// # Panics
    ///
    /// With a report, if a property fails or the run's [`duration`](Self::duration) ends first.
    #[track_caller]
    pub fn run_until(&mut self, mut condition: impl FnMut(View<'_>) -> bool) {
        self.start().expect("bad set-up");
        let mut held = condition(self.view());
        if !held {
            let mut ask = |view: View<'_>| {
                held = condition(view);
                held
            };
            self.step(self.duration, Some(&mut ask));
        }
        if !held {
            let caller = std::panic::Location::caller();
            let detail = format!("the condition at {}:{} never held", caller.file(), caller.line());
            self.world.state.borrow_mut().judge_strays();
            self.world.state.borrow_mut().stream.violate("run_until", self.duration, None, detail);
            self.fail_test();
        }
    }

    /// Ends a fault now, or calls it off if it has not begun.
    #[track_caller]
    pub fn heal(&mut self, fault: FaultId) {
        self.start().expect("bad set-up");
        self.world.state.borrow_mut().heal(fault.0);
    }

    /// Ends every fault now.
    #[track_caller]
    pub fn heal_all(&mut self) {
        self.start().expect("bad set-up");
        let mut state = self.world.state.borrow_mut();
        (0..state.faults.len()).for_each(|fault| state.heal(fault));
    }

    /// The cluster as it is now.
    pub fn view(&self) -> View<'_> {
        View::new(&self.world)
    }

    /// How much simulated time has run.
    pub fn now(&self) -> Span {
        self.view().now()
    }

    /// Calls `look` on the actor of type `A` on `host`, as [`View::inspect`] does.
    #[track_caller]
    pub fn inspect<A: 'static, R>(&self, host: impl Into<Host>, look: impl FnOnce(&A) -> R) -> R {
        self.view().inspect(host, look)
    }

    #[track_caller]
    fn step(&mut self, until: Span, stop: Option<&mut dyn FnMut(View<'_>) -> bool>) {
        self.advance(until, stop).expect("bad set-up");
        if !self.world.state.borrow().stream.violations.is_empty() && self.is_over() {
            self.fail_test();
        }
    }

    /// Whether the run has ended before its time.
    pub(crate) fn is_over(&self) -> bool {
        let state = self.world.state.borrow();
        state.halted || (self.options.stop_at_violation && !state.stream.violations.is_empty())
    }

    /// Runs until `until`, or until `stop` holds or the run is over.
    pub(crate) fn advance(
        &mut self,
        until: Span,
        mut stop: Option<&mut dyn FnMut(View<'_>) -> bool>,
    ) -> Result<(), InputError> {
        self.start()?;
        if self.is_over() || self.now() >= until {
            return Ok(());
        }
        let Self { world, driver, checks, evidence, options, .. } = self;
        let (_inside, _watch) = (ambient::enter(&world.state), Watch::start(&world.vigil));
        world.has_conditions.set(stop.is_some() || !checks.invariants.is_empty());
        let mut after_each = || {
            if !checks.invariants.is_empty() {
                let now = world.state.borrow().now;
                judge(&mut checks.invariants, world, now);
            }
            let violated = !world.state.borrow().stream.violations.is_empty();
            if violated && evidence.is_none() {
                *evidence = Evidence::gather(&world.state.borrow());
            }
            (violated && options.stop_at_violation)
                || stop.as_mut().is_some_and(|stop| stop(View::new(world)))
        };
        driver.as_mut().expect("started").run(until.millis(), &mut after_each);
        Ok(())
    }

    /// Runs to the end, unless `gives_up` says otherwise when it is told the [`work`](Self::work) so
    /// far. Gives whether it got there. If not, the run has no verdict and leaves no trace.
    pub(crate) fn advance_unless(
        &mut self,
        mut gives_up: impl FnMut(u64) -> bool,
    ) -> Result<bool, InputError> {
        let mut gave_up = false;
        let mut ask = |view: View<'_>| {
            gave_up = gives_up(work(view));
            gave_up
        };
        self.advance_to_end(Some(&mut ask))?;
        if gave_up {
            self.dismiss();
            self.world.state.borrow_mut().stream.trace = None;
        }
        Ok(!gave_up)
    }

    /// How many events the run has taken: messages sent, wakes of actors, and milliseconds in which
    /// anything was due. It stands for real time, but is the same on every machine.
    pub(crate) fn work(&self) -> u64 {
        work(self.view())
    }

    /// Checks the set-up and fixes it. Only the first call does anything.
    pub(crate) fn start(&mut self) -> Result<(), InputError> {
        if self.driver.is_some() {
            return Ok(());
        }
        // A simulation that cannot start has no verdict to give when it is dropped.
        self.settled = true;
        self.complete_roster()?;
        self.lay_out()?;
        self.world.state.borrow_mut().start_rate_limiter(self.message_rate_limit);
        self.schedule_faults()?;
        self.open_stream()?;
        self.driver = Some(self.engine().start(&self.world)?);
        self.settled = false;
        Ok(())
    }

    pub(super) fn engine(&self) -> Engine {
        let has_socket_hosts = self.world.state.borrow().has_socket_hosts;
        self.options.engine.unwrap_or(if has_socket_hosts { Engine::Turmoil } else { Engine::Fast })
    }

    /// The bounds that `chaos` sets to this run's random faults.
    pub(crate) fn bounds(&mut self, chaos: &Chaos) -> Result<Bounds, InputError> {
        self.complete_roster()?;
        let state = self.world.state.borrow();
        (chaos.bounds(&self.tolerated, &state.roster, self.duration, state.seed.named("chaos")))
            .map_err(|error| error.under("chaos"))
    }

    fn complete_roster(&mut self) -> Result<(), InputError> {
        self.mistake.clone().map_or(Ok(()), Err)?;
        let state = &mut *self.world.state.borrow_mut();
        if state.names.is_empty() {
            return Err(InputError::new("there are no hosts"));
        }
        if self.duration == Span::ZERO {
            return Err(InputError::new("a run lasts at least 1ms").under("duration"));
        }
        // Roles first, since a scenario's groups are declared before its system's roles.
        self.groups.sort_by_key(|(name, _)| !name.starts_with('@'));
        for (name, hosts) in &self.groups {
            state
                .roster
                .add_group(name, hosts)
                .map_err(|error| error.under(name).under("groups"))?;
        }
        Ok(())
    }

    fn lay_out(&mut self) -> Result<(), InputError> {
        let state = &mut *self.world.state.borrow_mut();
        state.topology = Topology::new(&self.network, &state.roster, &self.files)
            .map_err(|error| error.under("network"))?;
        Ok(())
    }

    fn schedule_faults(&mut self) -> Result<(), InputError> {
        let bounds = self.chaos.take().map(|chaos| self.bounds(&chaos)).transpose()?;
        let state = &mut *self.world.state.borrow_mut();
        for (index, (fault, forger)) in self.faults.drain(..).enumerate() {
            let added = state.inject(fault, forger, &self.files, self.duration);
            added.map_err(|error| error.under(index).under("fault"))?;
        }
        for fault in bounds.iter().flat_map(Bounds::draw_uniform) {
            let added = state.inject(fault, None, &self.files, self.duration);
            added.map_err(|error| error.under("chaos"))?;
        }
        Ok(())
    }

    fn open_stream(&mut self) -> Result<(), InputError> {
        let (state, options) = (&mut *self.world.state.borrow_mut(), &self.options);
        let trace = options.trace.as_ref();
        let trace =
            trace.map(|path| TraceFile::create(path, &self.system, options.seed, &state.names));
        state.stream.trace = trace.transpose()?;
        state.stream.narrator = options.story.then(Narrator::default);
        state.stream.recording = (options.record > 0).then(|| Recording::new(options.record));
        state.stream.open();
        self.world.vigil.identify(options.seed, &state.names);
        Ok(())
    }
}

fn work(View { world, .. }: View<'_>) -> u64 {
    let counts = &world.state.borrow().counts;
    world.vigil.beats() + counts.sent + counts.duplicated
}
