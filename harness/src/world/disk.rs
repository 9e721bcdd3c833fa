//! A machine's disk, which keeps what was synced and misbehaves on request.

use std::{
    collections::{BTreeMap, VecDeque},
    io::{self, ErrorKind},
    ops::Bound,
};

use shakedown_faults::{Mode, Seed, Trigger};

use super::State;
use crate::EventKind;

type Value = Option<Vec<u8>>;

/// A write that no sync has covered yet.
#[derive(Clone)]
struct Write {
    key: String,
    /// What the key held before, which a crash brings back.
    old: Value,
}

#[derive(Default)]
pub(crate) struct Disk {
    /// What reads see.
    values: BTreeMap<String, Vec<u8>>,
    unsynced: VecDeque<Write>,
    writes: u64,
    syncs: u64,
    /// Keys the draws of disk faults.
    operations: u64,
}

impl Disk {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.unsynced.is_empty()
    }

    /// The writes that a new sync covers, and its number.
    pub fn start_sync(&mut self) -> (u64, u64) {
        self.syncs += 1;
        (self.writes, self.syncs)
    }

    pub fn peek(&self, key: &str) -> Option<&[u8]> {
        self.values.get(key).map(Vec::as_slice)
    }

    pub fn synced_copy(&self) -> Self {
        let mut copy = Self {
            values: self.values.clone(),
            unsynced: self.unsynced.clone(),
            ..Self::default()
        };
        copy.undo_unsynced();
        copy
    }

    fn set(&mut self, key: &str, value: Value) -> Value {
        match (self.values.get_mut(key), value) {
            (Some(stored), Some(value)) => Some(std::mem::replace(stored, value)),
            (None, Some(value)) => self.values.insert(key.to_owned(), value),
            (_, None) => self.values.remove(key),
        }
    }

    /// Gives the last unsynced value of each key.
    fn undo_unsynced(&mut self) -> BTreeMap<String, Value> {
        let mut undone = BTreeMap::new();
        while let Some(Write { key, old }) = self.unsynced.pop_back() {
            let new = self.set(&key, old);
            undone.entry(key).or_insert(new);
        }
        undone
    }
}

impl State {
    pub fn read(&mut self, machine: usize, key: &str) -> io::Result<Value> {
        self.refuse(machine, key, Mode::Error, ErrorKind::Other)?;
        let size = self.machines[machine].disk.values.get(key).map_or(0, Vec::len);
        if size > 0
            && let Some(draw) = self.disk_fault(machine, key, Mode::Rot)
            && let Some(stored) = self.machines[machine].disk.values.get_mut(key)
        {
            let bit = draw.below(size as u64 * 8) as usize;
            stored[bit / 8] ^= 1 << (bit % 8);
        }
        Ok(self.machines[machine].disk.values.get(key).cloned())
    }

    pub fn write(&mut self, machine: usize, changes: &mut [(&str, Value)]) -> io::Result<()> {
        for (key, value) in &*changes {
            self.refuse(machine, key, Mode::Error, ErrorKind::Other)?;
            if value.is_some() {
                self.refuse(machine, key, Mode::Full, ErrorKind::StorageFull)?;
            }
        }
        changes.iter_mut().for_each(|(key, value)| self.change(machine, key, value.take()));
        Ok(())
    }

    fn change(&mut self, machine: usize, key: &str, value: Value) {
        self.publish_on(machine, EventKind::DiskWrite { key, size: value.as_ref().map(Vec::len) });
        let disk = &mut self.machines[machine].disk;
        let old = disk.set(key, value);
        disk.unsynced.push_back(Write { key: key.to_owned(), old });
        disk.writes += 1;
        self.trigger_on_event(Trigger::DISK_WRITE, None, self.machines[machine].host);
    }

    pub fn keys(&mut self, machine: usize, prefix: &str) -> io::Result<Vec<String>> {
        self.refuse(machine, prefix, Mode::Error, ErrorKind::Other)?;
        let values = &self.machines[machine].disk.values;
        let from_prefix = values.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        Ok(from_prefix
            .map(|(key, _)| key)
            .take_while(|key| key.starts_with(prefix))
            .cloned()
            .collect())
    }

    pub fn finish_sync(&mut self, machine: usize, covered: u64) -> Result<(), ErrorKind> {
        self.refuse(machine, "", Mode::Error, ErrorKind::Other)?;
        let disk = &self.machines[machine].disk;
        let write_count = disk.unsynced.len().saturating_sub((disk.writes - covered) as usize);
        // A real commit allocates space too, even if it only removes keys.
        if write_count > 0 {
            self.refuse(machine, "", Mode::Full, ErrorKind::StorageFull)?;
        }
        self.machines[machine].disk.unsynced.drain(..write_count);
        self.publish_on(machine, EventKind::DiskSync);
        self.trigger_on_event(Trigger::DISK_SYNC, None, self.machines[machine].host);
        Ok(())
    }

    pub fn lose_unsynced_writes(&mut self, machine: usize) {
        for (key, value) in self.machines[machine].disk.undo_unsynced() {
            if let Some(mut part) = value
                && let Some(draw) = self.disk_fault(machine, &key, Mode::Torn)
            {
                part.truncate(draw.below(part.len() as u64) as usize);
                self.machines[machine].disk.set(&key, Some(part));
            }
        }
    }

    pub fn wipe(&mut self, host: usize, fault: usize) {
        let disk = &mut self.machines[host].disk;
        (disk.values, disk.unsynced) = Default::default();
        let cause = self.faults[fault].label.clone();
        self.publish(Some(host), EventKind::DiskFault { key: "", mode: Mode::Wipe, cause: &cause });
    }

    fn refuse(
        &mut self,
        machine: usize,
        key: &str,
        mode: Mode,
        why: ErrorKind,
    ) -> Result<(), ErrorKind> {
        self.disk_fault(machine, key, mode).map_or(Ok(()), |_| Err(why))
    }

    /// A draw for the damage, if a fault of this mode strikes the operation.
    fn disk_fault(&mut self, machine: usize, key: &str, mode: Mode) -> Option<Seed> {
        let own = &mut self.machines[machine];
        let mut struck = None;
        for &number in &self.hosts[own.host].under {
            let fault = &mut self.faults[number];
            if fault.spec.mode == Some(mode) {
                own.disk.operations += 1;
                let draw = fault.seed.nth(own.seed.bits()).nth(own.disk.operations);
                if draw.chance(fault.rate) {
                    fault.effects += 1;
                    struck.get_or_insert((fault.label.clone(), draw.nth(0)));
                }
            }
        }
        let (cause, draw) = struck?;
        self.publish_on(machine, EventKind::DiskFault { key, mode, cause: &cause });
        Some(draw)
    }
}
