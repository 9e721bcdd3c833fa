//! The run that this thread is in, for what cannot be handed it: the panic hook and `tracing`.

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe, PanicHookInfo},
    rc::Rc,
    sync::Once,
};

use super::State;

thread_local! {
    static RUN: RefCell<Option<Rc<RefCell<State>>>> = const { RefCell::new(None) };
    static HAS_PANIC: Cell<bool> = const { Cell::new(false) };
    static IS_PANIC_IGNORED: Cell<bool> = const { Cell::new(false) };
    static PANIC: Cell<String> = const { Cell::new(String::new()) };
}

/// Marks this thread as inside a run until it is dropped.
pub(crate) struct Inside {
    _logs: tracing::dispatcher::DefaultGuard,
}

pub(crate) fn enter(state: &Rc<RefCell<State>>) -> Inside {
    static HOOK: Once = Once::new();
    // tokio swallows a task's panic, so only a hook sees them all. No hook can be set while
    // unwinding, and by then an earlier call has set it.
    HOOK.call_once(|| {
        let outer = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let inside = RUN.try_with(|run| run.borrow().is_some()).unwrap_or(false);
            if inside { note_panic(info) } else { outer(info) }
        }));
    });
    RUN.set(Some(state.clone()));
    Inside { _logs: crate::stream::capture_logs() }
}

impl Drop for Inside {
    fn drop(&mut self) {
        RUN.set(None);
        // A panic outside any actor, as in a test's condition, is on its way up.
        if let Some(panic) = take_panic().filter(|_| std::thread::panicking()) {
            eprintln!("{panic}");
        }
    }
}

/// Calls `act` on this thread's run, unless there is none or it is busy publishing an event.
pub(crate) fn with_state<R>(act: impl FnOnce(&mut State) -> R) -> Option<R> {
    RUN.with_borrow(|run| Some(act(&mut *run.as_ref()?.try_borrow_mut().ok()?)))
}

#[inline]
pub(crate) fn has_panic() -> bool {
    HAS_PANIC.get()
}

/// The first panic since the last call, as `panicked at FILE:LINE: TEXT`.
pub(crate) fn take_panic() -> Option<String> {
    HAS_PANIC.replace(false).then(|| PANIC.take())
}

/// Calls `function` within a run. If it panics, returns `None`, and neither records nor prints that.
pub(crate) fn ignore_panic<R>(function: impl FnOnce() -> R) -> Option<R> {
    IS_PANIC_IGNORED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(function));
    IS_PANIC_IGNORED.set(false);
    result.ok()
}

fn note_panic(info: &PanicHookInfo<'_>) {
    if IS_PANIC_IGNORED.get() || HAS_PANIC.replace(true) {
        return;
    }
    let text = info.payload_as_str().unwrap_or("a value that is not text");
    let place =
        info.location().map_or(String::new(), |at| format!(" at {}:{}", at.file(), at.line()));
    let needs_system =
        text.contains("System is not running") || text.contains("Arbiter is not running");
    let advice = if needs_system {
        "; actix's `System`, arbiters and registries cannot be simulated, so start the actor with \
         `Node::start` and pass its `Addr` to those that need it"
    } else {
        ""
    };
    PANIC.set(format!("panicked{place}: {text}{advice}"));
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        eprintln!("panicked{place}: {text}\n{backtrace}");
    }
}
