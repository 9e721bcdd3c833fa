//! Wakers that only set flags, so that actors run in the simulation's order and not in tokio's.
//!
//! `Waker` demands thread safety, but a run has one thread: the atomics are plain loads and stores.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    task::{Wake, Waker},
};

use super::ready::Ready;

/// The place of a task that has none among its process's actors.
const NOWHERE: usize = usize::MAX;

pub(super) type ActorName = fn() -> String;

/// An address that differs between threads, and is cheaper to get than their ids.
#[inline]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

/// The hosts that tokio woke between their turns.
pub(crate) struct Woken {
    thread: usize,
    any: AtomicBool,
    from_outside: AtomicBool,
    details: Mutex<Details>,
}

#[derive(Default)]
struct Details {
    processes: Vec<Arc<Doorbell>>,
    outside: Option<(usize, ActorName)>,
    engine: Option<Waker>,
}

impl Woken {
    pub fn new() -> Self {
        let (any, from_outside, details) = Default::default();
        Self { thread: this_thread(), any, from_outside, details }
    }

    #[inline]
    pub fn any(&self) -> bool {
        self.any.load(Relaxed)
    }

    /// Has the engine woken along with the next host.
    pub fn notify(&self, engine: &Waker) {
        self.details().engine = Some(engine.clone());
    }

    pub fn drain(&self, call: impl FnMut(u32)) {
        if self.any() {
            // A wake from outside stays to be noticed.
            self.any.store(self.from_outside.load(Relaxed), Relaxed);
            let rung = std::mem::take(&mut self.details().processes);
            rung.iter().filter(|bell| bell.is_rung()).map(|bell| bell.host as u32).for_each(call);
        }
    }

    #[inline]
    pub fn woken_from_outside(&self) -> Option<(usize, String)> {
        let outside = self.from_outside.load(Relaxed).then(|| self.details().outside)?;
        outside.map(|(host, name)| (host, name()))
    }

    /// Lets go of the processes, which hold this in turn.
    pub fn clear(&self) {
        *self.details() = Details::default();
    }

    fn details(&self) -> std::sync::MutexGuard<'_, Details> {
        self.details.lock().expect("nothing panics under this lock")
    }

    #[cold]
    fn report(&self, note: impl FnOnce(&mut Details)) {
        let mut details = self.details();
        note(&mut details);
        self.any.store(true, Relaxed);
        details.engine.take().into_iter().for_each(Waker::wake);
    }
}

/// Says that some task of one process is ready.
pub(super) struct Doorbell {
    host: usize,
    rung: AtomicBool,
    pub ready: Ready,
    /// While its tasks are being polled, the engine need not hear of it.
    answering: AtomicBool,
    woken: Arc<Woken>,
}

impl Doorbell {
    pub fn new(host: usize, woken: Arc<Woken>) -> Arc<Self> {
        Arc::new(Self {
            host,
            rung: false.into(),
            ready: Ready::default(),
            answering: false.into(),
            woken,
        })
    }

    #[inline]
    pub fn is_rung(&self) -> bool {
        self.rung.load(Relaxed)
    }

    #[inline]
    pub fn take(&self) -> bool {
        take(&self.rung)
    }

    #[inline]
    pub fn set_answering(&self, answering: bool) {
        self.answering.store(answering, Relaxed);
    }
}

#[inline]
fn take(flag: &AtomicBool) -> bool {
    let set = flag.load(Relaxed);
    flag.store(false, Relaxed);
    set
}

struct Flag {
    ready: AtomicBool,
    /// Whether the actor's mailbox is known to hold a clone, which it gives up only by using it.
    is_in_mailbox: AtomicBool,
    place: AtomicUsize,
    name: ActorName,
    doorbell: Arc<Doorbell>,
}

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.is_in_mailbox.store(false, Relaxed);
        self.wake_by_ref();
    }

    #[inline]
    fn wake_by_ref(self: &Arc<Self>) {
        let doorbell = &self.doorbell;
        if this_thread() != doorbell.woken.thread {
            return doorbell.woken.report(|details| {
                details.outside.get_or_insert((doorbell.host, self.name));
                doorbell.woken.from_outside.store(true, Relaxed);
            });
        }
        self.ready.store(true, Relaxed);
        let place = self.place.load(Relaxed);
        if place != NOWHERE {
            doorbell.ready.insert(place);
        }
        if !doorbell.is_rung() {
            doorbell.rung.store(true, Relaxed);
            if !doorbell.answering.load(Relaxed) {
                doorbell.woken.report(|details| details.processes.push(doorbell.clone()));
            }
        }
    }
}

/// Wakes the same task, without counting among the clones of its waker.
struct Proxy(Arc<Flag>);

impl Wake for Proxy {
    fn wake(self: Arc<Self>) {
        self.0.wake_by_ref();
    }

    #[inline]
    fn wake_by_ref(self: &Arc<Self>) {
        self.0.wake_by_ref();
    }
}

/// One task's wakers. The node handle keeps only the proxy, so any clone of the task's own waker,
/// beyond its mailbox's, shows that it waits on something else: perhaps a tokio timer.
pub(super) struct Signal {
    flag: Arc<Flag>,
    pub waker: Waker,
    pub proxy: Waker,
}

impl Signal {
    pub fn new(doorbell: &Arc<Doorbell>, name: ActorName) -> Self {
        let flag = Arc::new(Flag {
            ready: false.into(),
            is_in_mailbox: false.into(),
            place: NOWHERE.into(),
            name,
            doorbell: doorbell.clone(),
        });
        Self { waker: flag.clone().into(), proxy: Arc::new(Proxy(flag.clone())).into(), flag }
    }

    #[inline]
    pub fn take(&self) -> bool {
        take(&self.flag.ready)
    }

    pub fn move_to(&self, place: usize) {
        self.flag.place.store(place, Relaxed);
        if self.is_set() {
            self.flag.doorbell.ready.insert(place);
        }
    }

    /// For a task that has stopped, whose wakers may live on.
    pub fn leave(&self) {
        self.flag.place.store(NOWHERE, Relaxed);
    }

    #[inline]
    pub fn is_set(&self) -> bool {
        self.flag.ready.load(Relaxed)
    }

    #[inline]
    pub fn clones_held(&self) -> usize {
        Arc::strong_count(&self.flag) - 3
    }

    /// Call when the actor is idle, and so has left a clone with its mailbox.
    #[inline]
    pub fn note_idle(&self) {
        self.flag.is_in_mailbox.store(!self.is_set(), Relaxed);
    }

    #[inline]
    pub fn is_in_mailbox(&self) -> bool {
        self.flag.is_in_mailbox.load(Relaxed)
    }

    pub fn name(&self) -> String {
        (self.flag.name)()
    }
}
