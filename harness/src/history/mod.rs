//! Linearizability: whether each operation seems to take effect at one moment between its call
//! and its return (Herlihy and Wing, "Linearizability: A Correctness Condition for Concurrent
//! Objects").
//!
//! Clients record their operations with [`Node::invoke`](crate::Node::invoke), and
//! [`Sim::linearizable`](crate::Sim::linearizable) checks them against a [`Model`].

mod conflict;
#[cfg(feature = "cli")]
pub(crate) mod jepsen;
mod model;
mod order;
mod property;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;

use serde::Serialize;
use shakedown_faults::Span;
pub use shakedown_node::history::{
    KeyValueOperation, Operation, Pending, RegisterOperation, RegisterOutput,
};

pub(crate) use self::conflict::Conflict;
use self::order::Ending;
pub use self::{
    model::{KeyValue, Model, Register},
    property::Linearizable,
};

/// The steps that a check may take, unless it is given a budget.
pub const DEFAULT_BUDGET: u64 = 50_000_000;
/// The bytes that a check may hold, whatever its budget.
const MOST_MEMORY: u64 = 1 << 30;
/// Why a check has no verdict, if it is not for want of steps.
pub(crate) const OUT_OF_MEMORY: &str = "the check reached its limit of 1 GiB of memory";

/// Where a call or a return stands, for a person to find it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    Line(usize),
    Time(Span),
}

/// A call or a return.
#[derive(Clone, Copy)]
struct Stamp {
    /// Its rank among them all, which is the only clock.
    order: usize,
    place: Place,
}

struct Entry<O: Operation> {
    client: String,
    operation: O,
    called: Stamp,
    /// Nothing, if the outcome is unknown.
    returned: Option<(Stamp, O::Output)>,
    failed: bool,
}

impl<O: Operation> Entry<O> {
    fn output(&self) -> Option<&O::Output> {
        self.returned.as_ref().map(|(_, output)| output)
    }
}

/// Operations in the order of their calls.
pub(crate) struct History<O: Operation> {
    entries: Vec<Entry<O>>,
    stamps: usize,
}

pub(crate) enum Finding {
    Linearizable,
    Conflict(Box<Conflict>),
    OutOfBudget,
    OutOfMemory,
}

impl<O: Operation> History<O> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), stamps: 0 }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The number of operations that returned an output. Without one, any history is linearizable.
    pub fn count_completed(&self) -> usize {
        self.entries.iter().filter(|entry| entry.returned.is_some()).count()
    }

    /// Gives the operation's number.
    pub fn invoke(&mut self, client: String, operation: O, place: Place) -> usize {
        let called = self.stamp(place);
        self.entries.push(Entry { client, operation, called, returned: None, failed: false });
        self.entries.len() - 1
    }

    pub fn complete(&mut self, number: usize, output: O::Output, place: Place) {
        self.entries[number].returned = Some((self.stamp(place), output));
    }

    pub fn fail(&mut self, number: usize) {
        self.entries[number].failed = true;
    }

    fn stamp(&mut self, place: Place) -> Stamp {
        self.stamps += 1;
        Stamp { order: self.stamps, place }
    }

    /// Looks for an order that `model` allows, and gives the steps taken as well.
    pub fn check<M: Model<Operation = O>>(&self, model: &M, budget: u64) -> (Finding, u64)
    where
        O: Eq + std::hash::Hash,
        O::Output: PartialEq,
    {
        self.check_within(model, budget, MOST_MEMORY)
    }

    fn check_within<M: Model<Operation = O>>(
        &self,
        model: &M,
        budget: u64,
        memory: u64,
    ) -> (Finding, u64)
    where
        O: Eq + std::hash::Hash,
        O::Output: PartialEq,
    {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        for entry in self.entries.iter().filter(|entry| !entry.failed) {
            by_key.entry(M::key(&entry.operation)).or_default().push(entry);
        }
        let mut searches: Vec<_> =
            by_key.values().map(|entries| order::Search::new(model, entries)).collect();
        // Keys take turns, so that one that is hard to decide does not hide a conflict in another.
        const TURN: u64 = 100_000;
        let (mut steps, mut finding) = (0, Finding::Linearizable);
        let mut held: u64 = searches.iter().map(|search| search.memory).sum();
        while !searches.is_empty() {
            let mut undecided = Vec::new();
            for mut search in searches {
                if steps >= budget {
                    return (Finding::OutOfBudget, steps);
                }
                held -= search.memory;
                let (ending, taken) = search.advance(TURN.min(budget - steps));
                steps += taken;
                match ending {
                    Some(Ending::Ordered) => {}
                    Some(Ending::Stuck(conflict)) => return (Finding::Conflict(conflict), steps),
                    // This key is given up, and another may still show a conflict.
                    None if held + search.memory > memory => finding = Finding::OutOfMemory,
                    None => {
                        held += search.memory;
                        undecided.push(search);
                    }
                }
            }
            searches = undecided;
        }
        (finding, steps)
    }
}
