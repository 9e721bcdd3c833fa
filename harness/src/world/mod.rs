//! The simulated cluster, above both engines: its hosts, each message's fate, and the faults.
//!
//! An engine moves time and carries parcels. For each millisecond in which anything is due, it
//! calls [`World::begin`], then [`World::turn`] for the hosts in order, and then [`World::end`].

pub(crate) mod ambient;
mod backend;
mod calendar;
mod disk;
mod executor;
mod faults;
mod host;
mod network;
mod nursery;
mod pile;
mod process;
mod ready;
mod signature;
mod sockets;
mod state;
mod timers;
mod turn;
mod waiting;
mod wake;
mod watchdog;

use std::{
    any::Any,
    cell::{Cell, RefCell},
    pin::Pin,
    rc::Rc,
    sync::Arc,
};

use shakedown_node::Node;

pub(crate) use self::{
    faults::{Forger, Phase},
    host::Change,
    network::{Parcel, Topology},
    pile::{Item, Pile},
    state::State,
    turn::{Turn, Yielded},
    watchdog::{Vigil, Watch},
};
pub use self::{
    host::Power,
    network::{Link, Network},
};
use self::{nursery::Nursery, process::Process, wake::Woken};
use crate::property;

pub(crate) type SocketFuture = Pin<Box<dyn Future<Output = turmoil::Result>>>;

/// What a host runs each time that it starts.
#[derive(Clone)]
pub(crate) enum Program {
    Actors(Rc<dyn Fn(Node)>),
    Sockets(Rc<dyn Fn(Node) -> SocketFuture>),
}

pub(crate) struct World {
    /// Never borrowed while an actor runs.
    pub state: Rc<RefCell<State>>,
    pub programs: RefCell<Vec<Program>>,
    /// By machine.
    processes: RefCell<Vec<Option<Rc<Process>>>>,
    pub nursery: Rc<Nursery>,
    pub woken: Arc<Woken>,
    pub vigil: Arc<Vigil>,
    /// How many processes may be waiting on something of tokio's.
    waiting_on_tokio: Cell<usize>,
    /// tokio's timers are then driven for good, so that one that is overdue ends at its first poll.
    has_used_tokio: Cell<bool>,
    pub keeps_tokio_clock: Cell<bool>,
    /// Whether the test has anything to check after each millisecond.
    pub has_conditions: Cell<bool>,
    /// Whether an actor ran or a fault changed in this millisecond.
    eventful: Cell<bool>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let state = State::new(seed);
        Self {
            vigil: state.vigil.clone(),
            state: Rc::new(RefCell::new(state)),
            programs: RefCell::default(),
            processes: RefCell::default(),
            nursery: Rc::new(Nursery::new()),
            woken: Arc::new(Woken::new()),
            waiting_on_tokio: Cell::new(0),
            has_used_tokio: Cell::new(false),
            keeps_tokio_clock: Cell::new(true),
            has_conditions: Cell::new(false),
            eventful: Cell::new(false),
        }
    }

    /// Starts the millisecond `now` with its faults. Names to `call` the hosts that need a turn,
    /// beside those with a timer or an arrival, and tells `changed` of crashes and restarts.
    #[inline(always)]
    pub fn begin(&self, now: u64, call: impl FnMut(u32), changed: impl FnMut(usize, Change)) {
        self.vigil.beat();
        self.eventful.set(false);
        let mut state = self.state.borrow_mut();
        state.now = now;
        if self.next_stir(&state) <= now || !state.changes.is_empty() {
            drop(state);
            self.stir(call, changed);
        }
    }

    /// The next millisecond that must run for the sake of a fault, a start or a wake.
    #[inline(always)]
    pub fn next_stir(&self, state: &State) -> u64 {
        if state.stirred.is_empty() && !self.woken.any() {
            state.faults.next_due().unwrap_or(u64::MAX)
        } else {
            state.floor
        }
    }

    #[inline(never)]
    fn stir(&self, mut call: impl FnMut(u32), mut changed: impl FnMut(usize, Change)) {
        let mut state = self.state.borrow_mut();
        self.eventful.set(state.apply_faults());
        state.stirred.drain(..).for_each(&mut call);
        let changes = std::mem::take(&mut state.changes);
        drop(state);
        for (machine, change) in changes {
            if change == Change::Off {
                self.kill(machine);
            }
            changed(machine, change);
        }
        self.woken.drain(call);
    }

    /// Ends the millisecond, and says whether the test must have a look at what happened in it.
    #[inline]
    pub fn end(&self) -> bool {
        self.check_threads();
        let mut state = self.state.borrow_mut();
        state.floor = state.now + 1;
        self.eventful.get() && (self.has_conditions.get() || !state.stream.violations.is_empty())
    }

    /// Whether tokio's timers must be driven, because an actor may be waiting on one.
    #[inline]
    pub fn needs_tokio(&self) -> bool {
        self.has_used_tokio.get() || self.waiting_on_tokio.get() > 0
    }

    /// Fails the run if another thread has woken an actor, which no seed can repeat.
    #[inline(always)]
    pub fn check_threads(&self) {
        if self.woken.any() {
            self.blame_threads();
        }
    }

    fn blame_threads(&self) {
        if let Some((host, actor)) = self.woken.woken_from_outside() {
            let detail = format!(
                "{actor} waits on another thread, which cannot be simulated; do the work in place, \
                 and let it take time with `Node::compute` instead of `spawn_blocking`"
            );
            self.state.borrow_mut().halt(property::UNSUPPORTED, Some(host), detail);
        }
    }

    /// Calls `look` on the first actor of type `A` on `host`.
    pub fn inspect<A: Any, R>(&self, host: usize, look: impl FnOnce(&A) -> R) -> Option<R> {
        self.process(host)?.executor.inspect(look)
    }

    /// Cuts every host off and drops its actors.
    pub fn shut_down(&self) {
        let machines = self.processes.borrow().len();
        self.state.borrow_mut().machines.iter_mut().for_each(|machine| machine.cut_off());
        (0..machines).for_each(|machine| self.kill(machine));
        self.woken.clear();
    }

    #[inline]
    fn process(&self, machine: usize) -> Option<Rc<Process>> {
        self.processes.borrow().get(machine)?.clone()
    }

    fn kill(&self, machine: usize) {
        let process = self.processes.borrow_mut().get_mut(machine).and_then(Option::take);
        if let Some(process) = process {
            self.note_waiting(&process, false);
            process.kill();
        }
    }

    #[inline]
    fn note_waiting(&self, process: &Process, waiting: bool) {
        if process.waits_on_tokio.replace(waiting) != waiting {
            self.waiting_on_tokio.update(|count| if waiting { count + 1 } else { count - 1 });
        }
    }
}
