//! The nodes around which to look for room, the best first.

use std::{cmp::Reverse, collections::BTreeSet, ops::Bound};

use crate::placement::model::Room;

/// The bits of a node's availability, which sort as it does, its free CPU, and its number.
type Rank = (Reverse<u64>, Reverse<u64>, usize);

/// The most available nodes come first, and among equals those with the most CPU free.
pub(super) struct Centres {
    /// By node.
    ranks: Vec<Rank>,
    order: BTreeSet<Rank>,
}

impl Centres {
    /// `up` has each node's availability.
    pub fn new(up: &[f64], room: &Room) -> Self {
        let rank = |node: usize| (Reverse(up[node].to_bits()), Reverse(room.0[node]), node);
        let ranks = Vec::from_iter((0..up.len()).map(rank));
        Self { order: ranks.iter().copied().collect(), ranks }
    }

    /// Call when `amounts` have been taken from `room` or given back.
    pub fn update(&mut self, amounts: &[(usize, u64)], room: &Room) {
        for &(resource, _) in amounts {
            if let Some(rank) = self.ranks.get_mut(resource) {
                self.order.remove(rank);
                rank.1 = Reverse(room.0[resource]);
                self.order.insert(*rank);
            }
        }
    }

    /// The first node that `suits`. None with less than `least_cpu` free can.
    pub fn first(&self, least_cpu: u64, suits: impl Fn(usize) -> bool) -> Option<usize> {
        let mut passed = Bound::Unbounded;
        loop {
            let rank @ (up, Reverse(cpu), node) =
                *self.order.range((passed, Bound::Unbounded)).next()?;
            if suits(node) {
                return Some(node);
            }
            let last_of_equals = (up, Reverse(0), usize::MAX);
            passed = Bound::Excluded(if cpu < least_cpu { last_of_equals } else { rank });
        }
    }
}
