//! Telling from the clones of their wakers whether actors need tokio's timers to be driven.

use std::cell::Cell;

use shakedown_node::backend::Progress;

use super::wake::Signal;

/// What a task may be waiting on, beside the node handle and its mailbox.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Waiting {
    #[default]
    Nothing,
    /// Nothing yet, but a `ctx.wait` may be keeping a timer of tokio's from its first poll.
    HeldBack,
    /// Its waker has one clone, which may or may not be the mailbox's.
    Perhaps,
    Tokio,
}

impl Waiting {
    /// Of a task that has just been polled.
    #[inline]
    pub fn after(progress: Progress, signal: &Signal) -> Self {
        match progress {
            Progress::Idle => signal.note_idle(),
            Progress::Blocked => {}
            Progress::Stopped => return Self::Nothing,
        }
        match (progress, signal.clones_held()) {
            (_, 0) | (Progress::Idle, 1) => Self::Nothing,
            (_, 1) if signal.is_in_mailbox() => Self::HeldBack,
            (_, 1) => Self::Perhaps,
            _ => Self::Tokio,
        }
    }

    #[inline(always)]
    pub fn needs_tokio(self, keeps_tokio_clock: &Cell<bool>) -> bool {
        self != Self::Nothing && (self != Self::HeldBack || keeps_tokio_clock.get())
    }
}

/// How many of a process's tasks wait in each way. Those that wait on nothing are not counted.
#[derive(Default)]
pub(super) struct Waiters([Cell<usize>; 4]);

impl Waiters {
    #[inline]
    pub fn change(&self, before: Waiting, after: Waiting) {
        if before != after {
            self.0[before as usize].update(|count| count.wrapping_sub(1));
            self.0[after as usize].update(|count| count.wrapping_add(1));
        }
    }

    #[inline]
    pub fn most(&self) -> Waiting {
        let mut kinds = [Waiting::Tokio, Waiting::Perhaps, Waiting::HeldBack].into_iter();
        kinds.find(|&kind| self.0[kind as usize].get() > 0).unwrap_or_default()
    }
}
