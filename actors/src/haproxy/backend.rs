//! Choosing the server for a request.

use std::{collections::BTreeSet, ops::Range};

use super::Haproxy;

/// The servers by their index, with the backups last.
pub(super) struct Backend {
    backups: Range<usize>,
    allbackups: bool,
    up: BTreeSet<usize>,
    busy: Vec<bool>,
    /// Up, and not busy.
    free: BTreeSet<usize>,
    turn: usize,
}

impl Backend {
    pub fn new(params: &Haproxy) -> Self {
        let all = BTreeSet::from_iter(0..params.vms);
        Self {
            backups: params.vms - params.backups..params.vms,
            allbackups: params.allbackups,
            up: all.clone(),
            busy: vec![false; params.vms],
            free: all,
            turn: 0,
        }
    }

    pub fn is_up(&self, server: usize) -> bool {
        self.up.contains(&server)
    }

    pub fn is_backup(&self, server: usize) -> bool {
        self.backups.contains(&server)
    }

    pub fn is_down_entirely(&self) -> bool {
        self.up.is_empty()
    }

    /// Whether at least two servers that are not backups are up.
    pub fn has_several_active_servers(&self) -> bool {
        self.up.range(..self.backups.start).nth(1).is_some()
    }

    pub fn mark(&mut self, server: usize, up: bool) {
        _ = if up { self.up.insert(server) } else { self.up.remove(&server) };
        self.set_busy(server, self.busy[server]);
    }

    pub fn set_busy(&mut self, server: usize, busy: bool) {
        self.busy[server] = busy;
        let is_free = !busy && self.is_up(server);
        _ = if is_free { self.free.insert(server) } else { self.free.remove(&server) };
    }

    /// Takes the next free server in turn. It is `avoided` only if no other is free.
    pub fn take(&mut self, avoided: Option<usize>) -> Option<usize> {
        let Range { start, end } = self.in_service();
        let turn = self.turn.clamp(start, end);
        let mut in_turn = self.free.range(turn..end).chain(self.free.range(start..turn));
        let first = in_turn.next()?;
        let server = *if Some(*first) == avoided { in_turn.next().unwrap_or(first) } else { first };
        self.turn = server + 1;
        self.set_busy(server, true);
        Some(server)
    }

    /// The servers that may get requests, as far as they are up.
    fn in_service(&self) -> Range<usize> {
        match self.up.first() {
            Some(&first) if !self.is_backup(first) => 0..self.backups.start,
            Some(&first) if !self.allbackups => first..first + 1,
            _ => self.backups.clone(),
        }
    }
}
