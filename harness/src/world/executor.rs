//! Polling one process's actors and tasks until none can go on.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    pin::Pin,
    rc::Rc,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use shakedown_node::{
    Node,
    backend::{Label, Progress, Task},
};
use tokio::task::{LocalEnterGuard, LocalSet, coop};

use super::{
    Vigil,
    nursery::Nursery,
    waiting::{Waiters, Waiting},
    wake::{Doorbell, Signal},
};

/// How many rounds of polls one message or timer may set off.
const ROUNDS: u32 = 200_000;
/// A task that wakes itself has worked through a whole batch, which counts as this many rounds.
const BATCH: u32 = 50;
/// What a report calls anything that was spawned locally.
const CHILD: &str = "a child actor or task";

struct Slot {
    task: RefCell<Option<Box<dyn Task>>>,
    signal: Signal,
    name_number: usize,
    waiting: Cell<Waiting>,
}

pub(super) struct Executor {
    pub doorbell: Arc<Doorbell>,
    vigil: Arc<Vigil>,
    slots: RefCell<Vec<Slot>>,
    newcomers: RefCell<Vec<Slot>>,
    has_newcomers: Cell<bool>,
    /// Runs whatever actix or the user spawns locally, from the first such task on.
    children: RefCell<Option<(LocalSet, Signal)>>,
    has_own_set: Cell<bool>,
    nursery: Rc<Nursery>,
    has_children: Cell<bool>,
    waiters: Waiters,
    /// The most that any task waits on now.
    pub waiting: Cell<Waiting>,
    rounds: Cell<u32>,
    /// The slot that was polled last. The children come after all slots.
    last_polled: Cell<usize>,
}

impl Executor {
    pub fn new(doorbell: Arc<Doorbell>, vigil: Arc<Vigil>, nursery: Rc<Nursery>) -> Self {
        Self {
            doorbell,
            vigil,
            slots: RefCell::default(),
            newcomers: RefCell::default(),
            has_newcomers: Cell::new(false),
            children: RefCell::default(),
            has_own_set: Cell::new(false),
            nursery,
            has_children: Cell::new(false),
            waiters: Waiters::default(),
            waiting: Cell::default(),
            rounds: Cell::new(0),
            last_polled: Cell::new(usize::MAX),
        }
    }

    pub fn spawn(&self, task: Box<dyn Task>) {
        let signal = Signal::new(&self.doorbell, task.name());
        signal.waker.wake_by_ref();
        let name_number = self.vigil.number_of(task.name());
        let (task, waiting) = (RefCell::new(Some(task)), Cell::default());
        self.newcomers.borrow_mut().push(Slot { task, signal, name_number, waiting });
        self.has_newcomers.set(true);
    }

    pub fn keep(&self, waker: &Waker) -> Waker {
        let slots = self.slots.borrow();
        let polled = slots.get(self.last_polled.get()).map(|slot| &slot.signal);
        polled
            .filter(|own| own.waker.data() == waker.data())
            .map_or(waker, |own| &own.proxy)
            .clone()
    }

    /// Gives a message to its actor, which handles it at once if it can do without a poll.
    #[inline(always)]
    pub fn hand_over(&self, node: &Node, label: &Label, payload: Box<dyn Any>) {
        let slots = self.slots.borrow();

        // Whatever else holds its waker may be the future of a `ctx.wait`.
        let is_free = |&index: &usize| slots[index].waiting.get() == Waiting::Nothing;
        let Some(index) = label.direct_to().filter(is_free) else {
            return node.post(label, payload);
        };
        let needs_poll = self.run(index, &slots[index], |task, _| task.handle(label, payload));
        if needs_poll == Some(true) || self.is_stirring() {
            self.finish_round(index, needs_poll == Some(true));
        }
    }

    /// Goes on as if the actor at `index` had been polled for its message, so that the others
    /// run in the same order either way.
    #[inline(never)]
    fn finish_round(&self, index: usize, needs_poll: bool) {
        if needs_poll {
            self.poll_slot(index, &self.slots.borrow()[index]);
        }
        self.waiting.set(self.poll_round(index + 1));
    }

    /// Calls `cause`, and then polls all that becomes ready. Gives the most that any task waited
    /// on meanwhile, or nothing if the tasks never come to rest.
    #[inline(always)]
    pub fn settle(&self, cause: impl FnOnce()) -> Option<Waiting> {
        self.doorbell.set_answering(true);
        let inside = self.enter();
        cause();
        drop(inside);
        let most = if self.is_stirring() { self.poll_to_rest() } else { Some(self.waiting.get()) };
        self.doorbell.set_answering(false);
        most
    }

    #[inline(always)]
    fn is_stirring(&self) -> bool {
        self.doorbell.is_rung() || self.nursery.is_used()
    }

    /// Makes `spawn_local` work.
    #[inline(always)]
    fn enter(&self) -> Option<LocalEnterGuard> {
        if self.nursery.is_held() && !self.has_own_set.get() { None } else { self.enter_anew() }
    }

    #[inline(never)]
    fn enter_anew(&self) -> Option<LocalEnterGuard> {
        match &*self.children.borrow() {
            Some((set, _)) => Some(set.enter()),
            None => self.nursery.enter(),
        }
    }

    fn poll_to_rest(&self) -> Option<Waiting> {
        let mut most = self.waiting.get();
        self.rounds.set(0);
        while self.rounds.replace(self.rounds.get() + 1) < ROUNDS {
            self.adopt_children();
            if !self.doorbell.take() {
                return Some(most);
            }
            self.admit_newcomers();
            self.waiting.set(self.poll_round(0));
            most = most.max(self.waiting.get());
        }
        None
    }

    #[inline(always)]
    fn adopt_children(&self) {
        if self.nursery.is_used() {
            self.adopt(self.nursery.give_away());
        }
    }

    #[cold]
    fn adopt(&self, children: LocalSet) {
        let signal = Signal::new(&self.doorbell, || CHILD.into());
        signal.waker.wake_by_ref();
        self.children.replace(Some((children, signal)));
        self.has_own_set.set(true);
    }

    #[inline]
    fn admit_newcomers(&self) {
        if self.has_newcomers.replace(false) {
            let mut slots = self.slots.borrow_mut();
            slots.retain(|slot| slot.task.borrow().is_some());
            slots.append(&mut self.newcomers.take());
            self.doorbell.ready.clear();
            for (place, slot) in slots.iter().enumerate() {
                slot.signal.move_to(place);
                slot.task.borrow().iter().for_each(|task| task.move_to(place));
            }
        }
    }

    #[inline(always)]
    fn poll_slot(&self, index: usize, slot: &Slot) {
        let progress = self.run(index, slot, |task, cx| task.poll(cx)).unwrap_or(Progress::Stopped);
        if progress == Progress::Stopped {
            slot.task.take();
            slot.signal.leave();
        }
        let waiting = Waiting::after(progress, &slot.signal);
        self.waiters.change(slot.waiting.replace(waiting), waiting);
        self.count_batch(&slot.signal);
    }

    /// Polls those that are ready from the slot `first` on, and then the children.
    #[inline(always)]
    fn poll_round(&self, mut first: usize) -> Waiting {
        let (slots, inside) = (self.slots.borrow(), self.enter());
        while let Some(index) = self.doorbell.ready.take(first, slots.len()) {
            if slots[index].signal.take() {
                self.poll_slot(index, &slots[index]);
            }
            first = index + 1;
        }
        drop(inside);
        self.adopt_children();
        if let Some((set, signal)) = &mut *self.children.borrow_mut()
            && signal.take()
        {
            self.last_polled.set(usize::MAX);
            self.vigil.enter_actor(usize::MAX);
            let (_inside, cx) = (set.enter(), &mut Context::from_waker(&signal.waker));
            self.has_children.set(Pin::new(set).poll(cx).is_pending());
            self.count_batch(signal);
        }
        if self.has_children.get() { Waiting::Tokio } else { self.waiters.most() }
    }

    /// Calls `act` on the slot's task, unless that has stopped.
    #[inline(always)]
    fn run<R>(
        &self,
        index: usize,
        slot: &Slot,
        act: impl FnOnce(&mut dyn Task, &mut Context<'_>) -> R,
    ) -> Option<R> {
        self.last_polled.set(index);
        self.vigil.enter_actor(slot.name_number);
        let cx = &mut Context::from_waker(&slot.signal.waker);
        // Dropping this gives back whatever the task spent of tokio's budget, so that it always
        // has the same budget on both engines.
        let _budget: Poll<_> = coop::poll_proceed(cx);
        Some(act(slot.task.borrow_mut().as_deref_mut()?, cx))
    }

    #[inline]
    fn count_batch(&self, signal: &Signal) {
        if signal.is_set() {
            self.rounds.set(self.rounds.get() + BATCH);
        }
    }

    /// The actor that ran last.
    pub fn culprit(&self) -> String {
        let slots = self.slots.borrow();
        match slots.get(self.last_polled.get()) {
            Some(slot) => slot.signal.name(),
            None if slots.is_empty() && !self.has_children.get() => "the host's code".into(),
            None => CHILD.into(),
        }
    }

    pub fn inspect<A: Any, R>(&self, look: impl FnOnce(&A) -> R) -> Option<R> {
        let slots = self.slots.borrow();
        let tasks = slots.iter().map(|slot| slot.task.borrow());
        let task = tasks.into_iter().find(|task| actor_in::<A>(task).is_some())?;
        actor_in(&task).map(look)
    }

    /// Drops every task. Dropping an actor runs its code, which may start others.
    pub fn clear(&self, guarded: impl Fn(&mut dyn FnMut())) {
        self.doorbell.set_answering(true);
        loop {
            self.adopt_children();
            let inside = self.enter();
            for slot in self.slots.take().into_iter().chain(self.newcomers.take()) {
                guarded(&mut || drop(slot.task.take()));
            }
            drop(inside);
            self.adopt_children();
            let mut children = self.children.take();
            guarded(&mut || drop(children.take()));
            if self.newcomers.borrow().is_empty() && !self.nursery.is_used() {
                break;
            }
        }
    }
}

fn actor_in<A: Any>(task: &Option<Box<dyn Task>>) -> Option<&A> {
    task.as_ref()?.actor()?.downcast_ref()
}
