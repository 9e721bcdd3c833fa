//! One life of a machine: its node handle and its actors, from a start to a crash.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
    sync::LazyLock,
};

use shakedown_node::Node;
use tokio::runtime::{Builder, Handle, RuntimeMetrics};

use super::{World, ambient, backend::Simulated, executor::Executor, wake::Doorbell};

/// A runtime that has shut down, and so drops each task that is spawned on it without polling it.
static STOPPED_RUNTIME: LazyLock<Handle> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_time().build();
    let runtime = runtime.expect("a runtime without I/O needs nothing of the system");
    let handle = runtime.handle().clone();
    runtime.shutdown_background();
    handle
});

pub(super) struct Process {
    pub machine: usize,
    pub host: usize,
    pub node: Node,
    pub executor: Rc<Executor>,
    pub waits_on_tokio: Cell<bool>,
    pub metrics: RuntimeMetrics,
}

impl Process {
    /// Call within the runtime that the process will run on.
    pub fn new(world: &World, machine: usize) -> Self {
        let host = world.state.borrow().machines[machine].host;
        let doorbell = Doorbell::new(host, world.woken.clone());
        let executor = Rc::new(Executor::new(doorbell, world.vigil.clone(), world.nursery.clone()));
        let node = Simulated::node(world, machine, Some(executor.clone()));
        let metrics = Handle::current().metrics();
        Self { machine, host, node, executor, waits_on_tokio: Cell::new(false), metrics }
    }

    /// Drops the actors of a machine that is cut off already. Their `stopping`, `stopped` and
    /// `Drop` would not run in a power cut, so neither a panic nor a spawned task counts.
    pub fn kill(&self) {
        let _inside = STOPPED_RUNTIME.enter();
        self.executor.clear(|drop| _ = catch_unwind(AssertUnwindSafe(drop)));
        ambient::take_panic();
    }
}
