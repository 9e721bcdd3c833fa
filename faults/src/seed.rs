//! Randomness keyed by purpose, so that an extra draw in one place shifts none in another.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// The generator behind every stream of draws. Its output is the same on every platform.
pub type Generator = Xoshiro256PlusPlus;

/// A point in a tree of independent random values, whose root is a run's seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(u64);

impl Seed {
    /// The root of a run's randomness.
    pub fn new(seed: u64) -> Self {
        Self(0).nth(seed)
    }

    /// The branch with this number.
    #[inline]
    #[must_use]
    pub fn nth(self, number: u64) -> Self {
        // That output of SplitMix64, spelt out since a call to seed the library's costs as much again.
        let state = self.0.wrapping_add(number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(mixed ^ mixed >> 31)
    }

    /// The numbered branches in turn.
    #[doc(hidden)]
    pub fn branches(self) -> Branches {
        Branches(SplitMix64::from_seed(self.0.to_le_bytes()))
    }

    /// The branch with this name.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        name.as_bytes().chunks(8).fold(self.nth(!(name.len() as u64)), |seed, chunk| {
            seed.nth(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
        })
    }

    /// This point's 64 random bits.
    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// A uniform draw from `0..bound`.
    #[inline]
    pub fn below(self, bound: u64) -> u64 {
        ((u128::from(self.0) * u128::from(bound)) >> 64) as u64
    }

    /// A uniform draw strictly between 0 and 1.
    #[inline]
    pub fn fraction(self) -> f64 {
        ((self.0 >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(self, probability: f64) -> bool {
        self.fraction() < probability
    }

    /// A stream of draws that starts here.
    pub fn generator(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }

    /// `items` in a random order. Appending an item keeps the order of the others.
    pub fn shuffled<T>(self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut ranked: Vec<(u64, T)> = (0..).map(|n| self.nth(n).0).zip(items).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, item)| item).collect()
    }
}

/// A seed's branches from number 0 on, which cost less so than one by one.
#[derive(Clone, Debug)]
pub struct Branches(SplitMix64);

impl Branches {
    /// The next branch.
    #[inline]
    pub fn take(&mut self) -> Seed {
        Seed(self.0.next_u64())
    }
}
