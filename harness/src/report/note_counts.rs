//! The notes of many runs, grouped and counted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::plural;

/// The most groups that are kept.
const MAX_GROUPS: usize = 50;

/// Groups notes that differ only in their numbers. The result does not depend on the order in
/// which runs are added or counts are merged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct NoteCounts(BTreeMap<String, NoteGroup>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct NoteGroup {
    /// The lexicographically least note of the group.
    example: String,
    run_count: u64,
    /// Whether the notes have different numbers.
    is_varied: bool,
}

impl NoteCounts {
    /// Adds the notes of one run.
    pub fn add_run(&mut self, notes: impl IntoIterator<Item = String>) {
        let groups = notes.into_iter().map(|example| {
            let words = example.split(' ').filter(|word| !word.contains(char::is_numeric));
            let key = words.collect::<Vec<_>>().join(" ");
            (key, NoteGroup { example, run_count: 1, is_varied: false })
        });
        self.merge(Self(groups.collect()));
    }

    pub fn merge(&mut self, other: Self) {
        for (key, mut group) in other.0 {
            if let Some(known) = self.0.remove(&key) {
                group.run_count += known.run_count;
                group.is_varied |= known.is_varied || known.example != group.example;
                group.example = group.example.min(known.example);
            }
            self.0.insert(key, group);
        }
        while self.0.len() > MAX_GROUPS {
            self.0.pop_last();
        }
    }

    /// Returns a line for each group, with how many of `total_runs` had it.
    pub fn describe(&self, total_runs: u64) -> Vec<String> {
        let describe = |NoteGroup { example, run_count, is_varied }: &NoteGroup| {
            let qualifier = if *is_varied { ", for example" } else { "" };
            format!("in {run_count} of {}{qualifier}: {example}", plural(total_runs, "run"))
        };
        self.0.values().map(describe).collect()
    }
}
