//! One host's part of a millisecond: its start, its timers, and then its arrivals.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
};

use shakedown_node::backend::RESTLESS;

use super::{Item, Parcel, Pile, Program, World, ambient, process::Process, waiting::Waiting};
use crate::property;

/// How many times in one turn a host may wait for no time at all.
const ZERO_WAITS: u32 = 100_000;

impl World {
    /// `arrivals` are the parcels that are due on `host`, in order.
    pub async fn turn(&self, host: usize, arrivals: &mut Pile) {
        let mut turn = Turn::new(self, host, true);
        if let Some(process) = turn.advance(arrivals) {
            turn.finish(process, arrivals).await;
        }
    }

    /// Calls `cause`, lets the process come to rest, and says whether tokio must have a look.
    #[inline(always)]
    fn stimulate(&self, process: &Process, cause: impl FnOnce()) -> bool {
        self.eventful.set(true);
        self.vigil.enter_host(process.host);
        self.state.borrow_mut().running = Some(process.machine);
        let settled = catch_unwind(AssertUnwindSafe(|| process.executor.settle(cause)));
        self.state.borrow_mut().running = None;
        match settled {
            Ok(Some(waiting))
                if !ambient::has_panic() && process.metrics.num_alive_tasks() == 0 =>
            {
                let waits = waiting.needs_tokio(&self.keeps_tokio_clock);
                if waits || process.waits_on_tokio.get() {
                    let still = process.executor.waiting.get().needs_tokio(&self.keeps_tokio_clock);
                    self.note_waiting(process, still);
                    if waiting == Waiting::Tokio && self.keeps_tokio_clock.get() {
                        self.has_used_tokio.set(true);
                    }
                }
                waits
            }
            settled => {
                self.fail(process, matches!(settled, Ok(None)));
                false
            }
        }
    }

    #[inline(always)]
    fn deliver(&self, process: &Process, mut item: Box<Item>) {
        let Some(parcel) = &item.parcel else { return };
        let mut state = self.state.borrow_mut();
        let (from, id) =
            (state.names[parcel.from as usize], state.types.get(parcel.type_number).id);
        let label = match process.node.label(from, parcel.call, id) {
            Ok(label) => label,
            Err(refusal) => return state.note_refusal(parcel, refusal),
        };
        state.note_delivery(parcel);
        let Some(Parcel { payload, .. }) = item.parcel.take() else { return };
        state.outbox.recycle(item);
        drop(state);
        process.executor.hand_over(&process.node, &label, payload);
    }

    /// Fails the run for what the process did, and stops the process.
    #[cold]
    fn fail(&self, process: &Process, restless: bool) {
        let actor = process.executor.culprit();
        let (property, detail) = match ambient::take_panic() {
            // A `notify` loop can only be left by a panic.
            Some(panic) if !panic.contains(RESTLESS) => {
                (property::PANIC, format!("{actor} {panic}"))
            }
            panic if restless || panic.is_some() => {
                (property::LIVELOCK, format!("{actor} {RESTLESS}"))
            }
            _ => (
                property::UNSUPPORTED,
                format!(
                    "{actor} called `tokio::spawn`, whose task would outlive a crash; \
                     use `tokio::task::spawn_local` or `actix::spawn`"
                ),
            ),
        };
        let mut state = self.state.borrow_mut();
        state.halt(property, Some(process.host), detail);
        state.machines[process.machine].cut_off();
        drop(state);
        self.kill(process.machine);
    }

    #[cold]
    fn start(&self, machine: usize) -> Option<(Rc<Process>, bool)> {
        let process = Rc::new(Process::new(self, machine));
        let Program::Actors(program) = self.programs.borrow()[process.host].clone() else {
            return None;
        };
        let mut processes = self.processes.borrow_mut();
        if processes.len() <= machine {
            processes.resize(machine + 1, None);
        }
        processes[machine] = Some(process.clone());
        drop(processes);
        let must_yield = self.stimulate(&process, || program(process.node.clone()));
        Some((process, must_yield))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Starts, whatever tokio woke, and the handle's timers.
    Waking,
    Arrivals,
    /// Timers of no length that the arrivals set.
    Closing,
}

/// Most turns never yield, so the first part of one is an ordinary call.
pub(crate) struct Turn<'a> {
    world: &'a World,
    host: usize,
    stage: Stage,
    zero_waits: u32,
}

/// A process that waits for tokio to have a look at it.
pub(crate) struct Yielded(Rc<Process>);

impl<'a> Turn<'a> {
    /// `is_called` says that something beside arrivals may be due.
    #[inline]
    pub fn new(world: &'a World, host: usize, is_called: bool) -> Self {
        let stage = if is_called { Stage::Waking } else { Stage::Arrivals };
        Self { world, host, stage, zero_waits: 0 }
    }

    pub fn host(&self) -> usize {
        self.host
    }

    /// Runs the turn until it is over, or until a process needs tokio to have a look.
    #[inline(always)]
    pub fn advance(&mut self, arrivals: &mut Pile) -> Option<Yielded> {
        if self.stage == Stage::Waking {
            if let Some(process) = self.wake() {
                return Some(Yielded(process));
            }
            self.stage = Stage::Arrivals;
        }
        if self.stage == Stage::Arrivals {
            if let Some(process) = self.take_arrivals(arrivals) {
                return Some(Yielded(process));
            }
            if !self.world.state.borrow().has_instant_timer {
                return None;
            }
            self.world.state.borrow_mut().has_instant_timer = false;
            self.stage = Stage::Closing;
        }
        self.wake().map(Yielded)
    }

    /// Yielding lets tokio fire the timers that are due already, and hand back deferred wakes.
    pub async fn finish(&mut self, first: Yielded, arrivals: &mut Pile) {
        let mut next = Some(first);
        while let Some(Yielded(process)) = next {
            tokio::task::yield_now().await;
            while process.executor.doorbell.is_rung() && self.repeat(&process) {
                self.world.stimulate(&process, || {});
                tokio::task::yield_now().await;
            }
            next = self.advance(arrivals);
        }
    }

    #[inline(never)]
    fn wake(&mut self) -> Option<Rc<Process>> {
        let state = self.world.state.borrow();
        let host = &state.hosts[self.host];
        let (stands_still, twin) = (host.paused || host.is_down(), host.twin());
        drop(state);
        if stands_still {
            return None;
        }
        self.wake_machine(self.host).or_else(|| self.wake_machine(twin?))
    }

    #[inline]
    fn wake_machine(&mut self, machine: usize) -> Option<Rc<Process>> {
        let world = self.world;
        if std::mem::take(&mut world.state.borrow_mut().machines[machine].must_start)
            && let (process, true) = world.start(machine)?
        {
            return Some(process);
        }
        let process = world.process(machine)?;
        if process.executor.doorbell.is_rung() && world.stimulate(&process, || {}) {
            return Some(process);
        }
        loop {
            let (alarm, outcome, is_instant) = world.state.borrow_mut().take_due_timer(machine)?;
            if is_instant && !self.repeat(&process) {
                return None;
            }
            if world.stimulate(&process, || alarm.ring(outcome)) {
                return Some(process);
            }
        }
    }

    /// Counts a wait that took no time, and says whether the process may go on.
    fn repeat(&mut self, process: &Process) -> bool {
        self.zero_waits += 1;
        let is_alive = self.world.process(process.machine).is_some();
        if is_alive && self.zero_waits > ZERO_WAITS {
            self.world.fail(process, true);
        }
        is_alive && self.zero_waits <= ZERO_WAITS
    }

    #[inline(always)]
    fn take_arrivals(&mut self, arrivals: &mut Pile) -> Option<Rc<Process>> {
        let world = self.world;
        let is_clear = world.state.borrow().is_clear(self.host);
        loop {
            let (item, machine) =
                if is_clear { (arrivals.pop()?, self.host) } else { self.next_admitted(arrivals)? };
            if let Some(process) = world.process(machine)
                && world.stimulate(&process, || world.deliver(&process, item))
            {
                return Some(process);
            }
        }
    }

    /// The next parcel that the host's faults let through, and the machine that takes it.
    #[inline(never)]
    fn next_admitted(&self, arrivals: &mut Pile) -> Option<(Box<Item>, usize)> {
        let state = &mut *self.world.state.borrow_mut();
        let host = &mut state.hosts[self.host];
        let held = if host.paused { None } else { host.backlog.pop_front() };
        let parcel = held.or_else(|| {
            loop {
                let due = state.outbox.unpack(arrivals.pop()?)?;
                if let admitted @ Some(_) = state.admit(due) {
                    break admitted;
                }
            }
        })?;
        let machine = state.receiving_machine(&parcel);
        Some((state.outbox.pack(parcel.to, || parcel), machine))
    }
}
