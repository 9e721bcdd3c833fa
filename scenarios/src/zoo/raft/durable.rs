//! What must be on a server's disk before any message that depends on it leaves.

use std::io;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{Host, Node};

use crate::zoo::{register::Request, stable};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    pub term: u64,
    pub request: Request,
}

#[derive(Default)]
pub struct Durable {
    pub term: u64,
    pub voted_for: Option<Host>,
    /// Shorten it only with [`truncate`](Self::truncate).
    pub log: Vec<Entry>,
    /// How much of the log is on the disk as it stands.
    saved: usize,
    changes: usize,
}

/// One write, which is kept whole or not at all. It leaves out the entries that were saved before.
#[derive(Serialize, Deserialize)]
struct Change {
    term: u64,
    voted_for: Option<Host>,
    after: usize,
    entries: Vec<Entry>,
}

impl Durable {
    pub fn load(node: &Node) -> io::Result<Self> {
        let mut durable = Self::default();
        while let Some(change) = node.disk().read(&durable.next_key())? {
            let Change { term, voted_for, after, entries } = change;
            if after > durable.log.len() {
                let (key, length) = (durable.next_key(), durable.log.len());
                let message = format!("`{key}` appends after entry {after} of a log of {length}");
                return Err(io::Error::new(io::ErrorKind::InvalidData, message));
            }
            durable.log.splice(after.., entries);
            (durable.term, durable.voted_for) = (term, voted_for);
            durable.note_saved();
        }
        Ok(durable)
    }

    pub fn truncate(&mut self, length: usize) {
        self.log.truncate(length);
        self.saved = self.saved.min(length);
    }

    /// Calls `then` once all is synced.
    pub fn save<A: Actor<Context = Context<A>>>(
        &mut self,
        node: &Node,
        ctx: &mut Context<A>,
        then: impl FnOnce(&mut A) + 'static,
    ) {
        let Self { term, voted_for, saved: after, .. } = *self;
        let change = Change { term, voted_for, after, entries: self.log[after..].to_vec() };
        stable::save(node, ctx, &self.next_key(), &change, then);
        self.note_saved();
    }

    fn next_key(&self) -> String {
        format!("raft/{}", self.changes)
    }

    fn note_saved(&mut self) {
        (self.saved, self.changes) = (self.log.len(), self.changes + 1);
    }
}
