//! The search for an order of operations that a model allows.
//!
//! It is Wing and Gong's depth-first search, with Lowe's memory of the positions already tried
//! ("Testing for Linearizability"). Four rules cut it down and lose no order that matters:
//!
//! - A read-only operation that fits is taken at once, with no alternative.
//! - An operation of unknown outcome is taken only if it changes the state,
//! - only if what comes next would not end in the same state without it,
//! - and only after any equal operation that was called before it.

use std::{
    hash::{Hash, Hasher},
    rc::Rc,
};

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_faults::Seed;

use super::{Conflict, Entry, Model};

/// Steps stand for time, of which a large state takes more.
const STATE_BYTES_PER_STEP: u64 = 32;
const STEPS_PER_POSITION: u64 = 8;
/// About what it takes to remember a position, and a state besides its contents, with the room
/// that their tables keep for growing. They are fixed, so that a verdict is the same anywhere.
const BYTES_PER_SEEN: u64 = 96;
const BYTES_PER_STATE: u64 = 192;
const BYTES_PER_POSITION: u64 = 192;

pub(super) enum Ending {
    Ordered,
    Stuck(Box<Conflict>),
}

/// Some operations in an order that the model allows. Operations are numbered by their calls.
#[derive(Clone)]
struct Position<M> {
    state: Rc<M>,
    /// The steps that it takes to try an operation on the state.
    cost: u64,
    /// A random 128-bit code for the set of operations taken.
    taken: u128,
    /// The completed operations that may come next, by their returns.
    open: Vec<usize>,
    /// How many operations were called before the first of those returns.
    called: usize,
    /// How many of the possible next operations have been tried.
    tried: usize,
    last: Option<usize>,
    /// The last two operations that changed the state.
    changes: [Option<usize>; 2],
}

impl<M> Position<M> {
    fn bytes(&self) -> u64 {
        BYTES_PER_POSITION + 16 * self.open.len() as u64
    }
}

pub(super) struct Search<'a, M: Model> {
    entries: &'a [&'a Entry<M::Operation>],
    /// The operations of unknown outcome, each with the last equal one before it.
    unknown: Vec<(usize, Option<usize>)>,
    is_taken: Vec<bool>,
    path: Vec<Position<M>>,
    /// The position that explains the most returns.
    furthest: Position<M>,
    states: FxHashMap<Rc<M>, u32>,
    seen: FxHashSet<(u128, u32)>,
    steps: u64,
    /// About how many bytes it has come to hold.
    pub memory: u64,
}

impl<'a, M: Model> Search<'a, M> {
    pub fn new(model: &M, entries: &'a [&'a Entry<M::Operation>]) -> Self {
        let mut latest = FxHashMap::default();
        let unknown = (entries.iter().enumerate())
            .filter(|(_, entry)| entry.returned.is_none())
            .filter(|(_, entry)| !M::is_read_only(&entry.operation, None))
            .map(|(number, entry)| (number, latest.insert(&entry.operation, number)));
        let mut start = Position {
            state: Rc::new(model.clone()),
            cost: cost(model),
            taken: 0,
            open: Vec::new(),
            called: 0,
            tried: 0,
            last: None,
            changes: [None; 2],
        };
        admit(entries, &mut start);
        Self {
            entries,
            unknown: unknown.collect(),
            is_taken: vec![false; entries.len()],
            furthest: start.clone(),
            memory: start.bytes(),
            path: vec![start],
            states: FxHashMap::default(),
            seen: FxHashSet::default(),
            steps: 0,
        }
    }

    /// Goes on for about this many steps, and gives those that it took.
    pub fn advance(&mut self, steps: u64) -> (Option<Ending>, u64) {
        self.steps = 0;
        loop {
            let ending = match self.path.last() {
                None => Some(Ending::Stuck(Box::new(self.conflict()))),
                Some(position) if position.open.is_empty() => Some(Ending::Ordered),
                Some(_) if self.steps >= steps => None,
                Some(_) => {
                    self.step();
                    continue;
                }
            };
            return (ending, self.steps);
        }
    }

    /// Tries the next operation at the end of the path, or goes back if none is left.
    fn step(&mut self) {
        self.steps += 1;
        let position = self.path.last_mut().expect("the search is not over");
        let (turn, open) = (position.tried, position.open.len());
        position.tried += 1;
        // First the read-only operations, then the other completed ones, then those unknown.
        if turn < 2 * open {
            let number = position.open[turn % open];
            let entry = self.entries[number];
            let read_only = M::is_read_only(&entry.operation, entry.output());
            if read_only == (turn < open) {
                self.try_next(number, read_only);
            }
            return;
        }
        match self.unknown.get(turn - 2 * open).filter(|(number, _)| *number < position.called) {
            Some(&(number, equal)) => {
                if !self.is_taken[number] && equal.is_none_or(|equal| self.is_taken[equal]) {
                    self.try_next(number, false);
                }
            }
            None => {
                self.memory -= position.bytes();
                if let Some(last) = self.path.pop().and_then(|position| position.last) {
                    self.is_taken[last] = false;
                }
            }
        }
    }

    fn try_next(&mut self, number: usize, read_only: bool) {
        let (entry, depth) = (self.entries[number], self.path.len() - 1);
        let from = &self.path[depth];
        let copied = from.state.bytes_copied(&entry.operation) as u64 / STATE_BYTES_PER_STEP;
        self.steps += from.cost + copied;
        let Some(state) = after(&*from.state, entry) else { return };
        let changed = state != *from.state;
        let follows_unknown = from.last.is_some_and(|last| self.entries[last].returned.is_none());
        if (entry.returned.is_none() && !changed)
            || follows_unknown
                && after(&*self.path[depth - 1].state, entry).as_ref() == Some(&state)
        {
            return;
        }
        let size = if changed { cost(&state) } else { from.cost };
        let (state, state_number) = match self.states.get_key_value(&state) {
            Some((known, &number)) => (known.clone(), number),
            None => {
                let (state, number) = (Rc::new(state), self.states.len() as u32);
                self.states.insert(state.clone(), number);
                self.memory += BYTES_PER_STATE + (size + copied) * STATE_BYTES_PER_STEP;
                (state, number)
            }
        };
        let taken = from.taken ^ code(number);
        if self.seen.insert((taken, state_number)) {
            let mut next = Position {
                cost: size,
                state,
                taken,
                open: from.open.iter().copied().filter(|&other| other != number).collect(),
                called: from.called,
                tried: 0,
                last: Some(number),
                changes: if changed { [from.changes[1], Some(number)] } else { from.changes },
            };
            admit(self.entries, &mut next);
            self.steps += STEPS_PER_POSITION + next.open.len() as u64;
            self.memory += BYTES_PER_SEEN + next.bytes();
            if deadline(self.entries, &next) > deadline(self.entries, &self.furthest) {
                self.furthest = next.clone();
            }
            self.is_taken[number] = true;
            self.path.push(next);
        }
        if read_only {
            self.path[depth].tried = usize::MAX / 2;
        }
    }

    fn conflict(&self) -> Conflict {
        let Position { state, open, called, last, changes, .. } = &self.furthest;
        let entry = |&number: &usize| self.entries[number];
        let mut before: Vec<usize> = changes.iter().chain([last]).flatten().copied().collect();
        before.dedup();
        let writes = |entry: &&Entry<_>| !M::is_read_only(&entry.operation, entry.output());
        let unknown = self.unknown.iter().filter(|(number, _)| number < called).count();
        let overlapping = open[1..].iter().map(entry).filter(writes);
        Conflict::new(&**state, before.iter().map(entry), entry(&open[0]), overlapping, unknown)
    }
}

/// The state that `entry` leads to, if the model agrees with its output.
fn after<M: Model>(state: &M, entry: &Entry<M::Operation>) -> Option<M> {
    let mut state = state.clone();
    let output = state.apply(&entry.operation);
    entry.output().is_none_or(|seen| *seen == output).then_some(state)
}

fn return_order<O: super::Operation>(entry: &Entry<O>) -> usize {
    entry.returned.as_ref().map_or(usize::MAX, |(stamp, _)| stamp.order)
}

/// The first return that `position` does not explain.
fn deadline<M: Model>(entries: &[&Entry<M::Operation>], position: &Position<M>) -> usize {
    position.open.first().map_or(usize::MAX, |&first| return_order(entries[first]))
}

/// Opens the operations that were called before the deadline.
fn admit<M: Model>(entries: &[&Entry<M::Operation>], position: &mut Position<M>) {
    while let Some(entry) = entries.get(position.called)
        && entry.called.order < deadline(entries, position)
    {
        if entry.returned.is_some() {
            let earlier = |&other: &usize| return_order(entries[other]) < return_order(entry);
            position.open.insert(position.open.partition_point(earlier), position.called);
        }
        position.called += 1;
    }
}

fn code(number: usize) -> u128 {
    let half = |half| u128::from(Seed::new(half).nth(number as u64).bits());
    half(0) << 64 | half(1)
}

/// A state's hash sees all that it holds, and so measures it.
fn cost(state: &impl Hash) -> u64 {
    struct Bytes(u64);

    impl Hasher for Bytes {
        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len() as u64;
        }

        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut bytes = Bytes(0);
    state.hash(&mut bytes);
    bytes.finish() / STATE_BYTES_PER_STEP
}
