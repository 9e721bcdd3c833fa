//! Choosing which applications to admit, and where their copies go.

mod centres;
mod choices;
mod copies;
mod exact;
mod heuristic;
mod placer;

pub(super) use self::placer::Placer;
pub use self::{
    exact::{Solution, exact},
    heuristic::{blind, heuristic},
};

/// Steps of work that may still be done. It counts no seconds, so that runs repeat.
struct Budget {
    left: u64,
    /// Whether a step has been refused, so that the work is incomplete.
    ran_out: bool,
}

impl Budget {
    fn of(steps: u64) -> Self {
        Self { left: steps, ran_out: false }
    }

    /// Takes a step, if there is one.
    fn spend(&mut self) -> bool {
        self.ran_out |= self.left == 0;
        self.left = self.left.saturating_sub(1);
        !self.ran_out
    }
}
