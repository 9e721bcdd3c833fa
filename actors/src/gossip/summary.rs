//! Naming votes without carrying them.

use serde::{Deserialize, Serialize};

use crate::shared::JobId;

/// Some voters, with a bit for each by its place among all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Origins(Vec<u64>);

impl Origins {
    pub fn contains(&self, place: usize) -> bool {
        self.word(place / 64) >> (place % 64) & 1 == 1
    }

    pub fn insert(&mut self, place: usize) {
        self.0.resize(self.0.len().max(place / 64 + 1), 0);
        self.0[place / 64] |= 1 << (place % 64);
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        let words = self.0.iter().enumerate().filter(|(_, word)| **word != 0);
        words.flat_map(|(index, _)| index * 64..(index + 1) * 64).filter(|&it| self.contains(it))
    }

    fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().enumerate().map(|(index, word)| word & !other.word(index)).collect())
    }

    fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }
}

/// Some votes on one job: each value, with those who signed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Summary {
    pub job: JobId,
    pub support: Vec<(u64, Origins)>,
}

impl Summary {
    /// Those of these votes that `other` lacks, if there are any.
    pub fn without(&self, other: &Self) -> Option<Self> {
        let rest = |(value, origins): &(u64, Origins)| {
            let theirs = other.support.iter().find(|(same, _)| same == value);
            let rest =
                theirs.map_or_else(|| origins.clone(), |(_, theirs)| origins.without(theirs));
            (rest.len() > 0).then_some((*value, rest))
        };
        let support = Vec::from_iter(self.support.iter().filter_map(rest));
        (!support.is_empty()).then_some(Self { job: self.job, support })
    }
}
