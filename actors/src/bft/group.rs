//! Choosing a group from the pool by quality of service.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use shakedown_node::Host;

/// The members, the volunteers on the bench, and a rating from 0 to 1 for each.
#[derive(Serialize, Deserialize)]
pub(super) struct Group {
    /// The first is the primary.
    members: Vec<Host>,
    /// Those who have waited longest come first, and win ties.
    bench: Vec<Host>,
    ratings: BTreeMap<Host, f64>,
}

impl Group {
    /// The `size` best of `pool`, led by the best of all.
    pub fn choose(pool: impl Iterator<Item = (Host, f64)>, size: usize) -> Self {
        let (bench, ratings) = pool.map(|(host, rating)| (host, (host, rating))).unzip();
        let mut group = Self { members: Vec::new(), bench, ratings };
        group.members = group.call_up(size);
        group
    }

    /// Whether it has `size` members, and lists and rates each host of `pool` exactly once. One
    /// that was read from a damaged disk may not.
    pub fn is_valid(&self, pool: &[Host], size: usize) -> bool {
        let pool = BTreeSet::from_iter(pool);
        self.members.len() == size
            && self.members.len() + self.bench.len() == pool.len()
            && BTreeSet::from_iter(self.members.iter().chain(&self.bench)) == pool
            && self.ratings.keys().eq(pool)
            && self.ratings.values().all(|rating| (0.0..=1.0).contains(rating))
    }

    pub fn members(&self) -> &[Host] {
        &self.members
    }

    pub fn primary(&self) -> Host {
        self.members[0]
    }

    /// Moves a rating halfway to the `quality` of the latest service.
    pub fn rate(&mut self, host: Host, quality: f64) {
        self.ratings.entry(host).and_modify(|rating| *rating = rating.midpoint(quality));
    }

    /// Rates `failed` down and swaps them for the best on the bench, the worst first if the bench
    /// is short. Gives each with its successor. A failed primary loses the lead in any case.
    pub fn replace(&mut self, mut failed: Vec<Host>) -> Vec<(Host, Host)> {
        let deposed = Some(self.primary()).filter(|primary| failed.contains(primary));
        failed.iter().for_each(|&host| self.rate(host, 0.0));
        failed.sort_by(|a, b| self.ratings[a].total_cmp(&self.ratings[b]));
        let successors = self.call_up(failed.len());
        let swaps = Vec::from_iter(failed.into_iter().zip(successors));
        for &(member, successor) in &swaps {
            self.members.retain(|&other| other != member);
            self.members.push(successor);
            self.bench.push(member);
        }
        if let Some(deposed) = deposed {
            let rank = |host: &Host| if *host == deposed { -1.0 } else { self.ratings[host] };
            self.members.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        }
        swaps
    }

    fn call_up(&mut self, count: usize) -> Vec<Host> {
        self.bench.sort_by(|a, b| self.ratings[b].total_cmp(&self.ratings[a]));
        self.bench.drain(..count.min(self.bench.len())).collect()
    }
}
