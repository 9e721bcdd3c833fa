//! What a search says while it runs.

use super::Failure;
use crate::report::plural;

pub(super) type Watch<'a> = &'a (dyn Fn(Progress<'_>) + Sync);

/// What a search says while it runs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// The input is good, and the runs are about to start.
    Started {
        /// The first seed.
        seed: u64,
        /// How many runs there will be, if the budget is not a time.
        runs: Option<u64>,
    },
    /// One more run has ended.
    Ran,
    /// A property failed. The failure is on disk, and is about to be shrunk.
    Found(&'a Failure),
    /// A saved failure can no longer be judged, for this reason.
    Stale(&'a str),
    /// This many saved failures now pass. A fix does that, but so can a change of timing.
    Passing(u64),
}

impl Progress<'_> {
    /// What a person should see at once, since the search may never get to its summary.
    pub(crate) fn line(self) -> Option<String> {
        Some(match self {
            Self::Ran => return None,
            Self::Started { seed, runs: Some(runs) } => {
                format!("{} from seed {seed}", plural(runs, "run"))
            }
            Self::Started { seed, runs: None } => format!("from seed {seed}"),
            Self::Stale(why) => format!("a saved failure is stale: {why}"),
            Self::Passing(saved) => format!(
                "{} passed: fixed, or hidden by a change of timing",
                plural(saved, "saved failure")
            ),
            Self::Found(Failure { property, seed, file, .. }) => {
                let saved =
                    file.as_ref().map(|file| format!("; saved as {}", super::near(file).display()));
                format!("`{property}` fails with seed {seed}{}", saved.unwrap_or_default())
            }
        })
    }
}
