//! The ready tasks that a worker with sources out of its reach can still run.

use std::collections::BTreeSet;

use super::{Ranked, include};

/// Remembers which tasks the worker cannot fetch the inputs of, so that it does not try them again
/// each time that it becomes idle. It holds until the worker's reach changes.
#[derive(Default)]
pub struct Shortlist {
    /// The ready tasks before this one have been looked at.
    sifted_until: Ranked,
    /// Those of them that have not been found out of reach.
    hopeful: BTreeSet<Ranked>,
}

impl Shortlist {
    /// Call when a task's readiness, or a source of its inputs, has changed.
    pub fn revise(&mut self, task: Ranked, is_ready: bool) {
        if task < self.sifted_until {
            include(&mut self.hopeful, task, is_ready);
        }
    }

    /// The first of the `ready` tasks, from `start` on, that the worker `can_fetch` for.
    pub fn first(
        &mut self,
        start: Ranked,
        ready: &BTreeSet<Ranked>,
        mut can_fetch: impl FnMut(Ranked) -> bool,
    ) -> Option<Ranked> {
        loop {
            match self.hopeful.range(start..).next().copied() {
                Some(task) if can_fetch(task) => return Some(task),
                Some(task) => _ = self.hopeful.remove(&task),
                None => {
                    let task @ (rank, _) = *ready.range(self.sifted_until..).next()?;
                    self.sifted_until = (rank + 1, 0);
                    self.hopeful.insert(task);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_out_of_reach_is_tried_again_only_once_it_is_revised() {
        let ready = (0..100).map(|rank| (rank, 0)).collect();
        let first = |shortlist: &mut Shortlist, least_in_reach| {
            let mut tries = 0;
            let found = shortlist.first((0, 0), &ready, |(rank, _)| {
                tries += 1;
                rank >= least_in_reach
            });
            (found.map(|(rank, _)| rank), tries)
        };
        let mut shortlist = Shortlist::default();

        assert_eq!(first(&mut shortlist, 90), (Some(90), 91));
        assert_eq!(first(&mut shortlist, 90), (Some(90), 1));
        shortlist.revise((7, 0), true);
        assert_eq!(first(&mut shortlist, 7), (Some(7), 1));
        shortlist.revise((7, 0), false);
        assert_eq!(first(&mut shortlist, 100), (None, 10));
    }
}
