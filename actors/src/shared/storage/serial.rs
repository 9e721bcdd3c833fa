//! Numbers that rise across crashes.

use std::io;

use shakedown_node::Node;

use super::Commit;

const KEY: &str = "serial";
/// How many numbers one start of the host may use.
const BLOCK: u64 = 1 << 32;

/// Gives rising numbers for one write to the disk at each start, so that a receiver can tell a
/// stale order from a new one. A host has at most one.
pub(crate) struct Serial {
    last: u64,
}

impl Serial {
    pub fn read(node: &Node) -> io::Result<Self> {
        Ok(Self { last: node.disk().read(KEY)?.unwrap_or(0) })
    }

    /// Must be safe before the first number is used.
    pub fn reserve(&self, node: &Node) -> Commit {
        Commit::on(node).put(KEY, &self.last.saturating_add(BLOCK))
    }

    /// Never 0.
    pub fn take(&mut self) -> u64 {
        self.last = self.last.saturating_add(1);
        self.last
    }
}
