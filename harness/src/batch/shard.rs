//! One machine's part of numbered work.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use shakedown_faults::InputError;

const MAX_SHARDS: u64 = 100_000;

/// Part `I` of `N`, written `I/N` and counted from 0. It takes every `N`th run, from the `I`th.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// All of the work.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Part `index` of `count`.
    pub fn new(index: u64, count: u64) -> Result<Self, InputError> {
        if !(1..=MAX_SHARDS).contains(&count) {
            return Err(InputError::new(format!("there are 1 to 100,000 shards, not {count}")));
        }
        if index >= count {
            let last = count - 1;
            let why = format!("shards count from 0, so the last of {count} is {last}/{count}");
            return Err(InputError::new(why));
        }
        Ok(Self { index, count })
    }

    /// Which part this is, from 0.
    pub(crate) fn index(self) -> u64 {
        self.index
    }

    /// How many parts there are.
    pub(crate) fn count(self) -> u64 {
        self.count
    }

    /// How many of the numbers below `total` are this shard's.
    pub(crate) fn size(self, total: u64) -> u64 {
        total.saturating_sub(self.index).div_ceil(self.count)
    }

    /// This shard's number at `position`, from 0.
    pub(crate) fn nth(self, position: u64) -> u64 {
        self.index + position * self.count
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl FromStr for Shard {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some((index.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        let wrong = || InputError::new(format!("`{text}` is not a shard; write I/N, as in 0/4"));
        numbers.ok_or_else(wrong).and_then(|(index, count)| Self::new(index, count))
    }
}

impl TryFrom<String> for Shard {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self, InputError> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
