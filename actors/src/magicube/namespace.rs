//! What the namenode knows: each file's pieces, and the health of each VM and block.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_node::Host;

use super::{
    FileId,
    messages::{Audit, Block, Piece, Record},
};
use crate::shared::{ProbeCounter, Watch};

pub(super) struct Held {
    pub file: FileId,
    checksum: u64,
    /// Only a reason to repair: the block stays on record until its successor is safe.
    pub damaged: bool,
}

pub(super) struct Vm {
    pub watch: Watch,
    pub dead: bool,
    pub probes: ProbeCounter,
    pub blocks: BTreeMap<Block, Held>,
    /// Where the next audit starts.
    cursor: Block,
}

impl Vm {
    pub fn next_audit(&mut self, size: usize) -> Audit {
        let mut rest =
            self.blocks.range(self.cursor..).map(|(&block, held)| (block, held.checksum));
        let audit =
            Audit { probe: self.probes.next_probe(), expected: rest.by_ref().take(size).collect() };
        self.cursor = rest.next().map_or(0, |(block, _)| block);
        audit
    }
}

pub(super) struct Namespace {
    pub files: BTreeMap<FileId, Record>,
    pub vms: BTreeMap<Host, Vm>,
}

impl Namespace {
    pub fn new(vms: &[Host], watch: Watch, probes: ProbeCounter) -> Self {
        let vm =
            |&host| (host, Vm { watch, dead: false, probes, blocks: BTreeMap::new(), cursor: 0 });
        Self { files: BTreeMap::new(), vms: vms.iter().map(vm).collect() }
    }

    /// Enters `record`'s pieces, each in the place of any that its slot had.
    pub fn enter(&mut self, Record { file, size, pieces }: Record) -> &Record {
        let record = self.files.entry(file).or_insert(Record { file, size, pieces: Vec::new() });
        for piece @ Piece { place, checksum } in pieces {
            match record.pieces.binary_search_by_key(&place.slot, |piece| piece.place.slot) {
                Ok(index) => {
                    let old = std::mem::replace(&mut record.pieces[index], piece).place;
                    self.vms.entry(old.vm).and_modify(|vm| _ = vm.blocks.remove(&old.block));
                }
                Err(index) => record.pieces.insert(index, piece),
            }
            let held = Held { file, checksum, damaged: false };
            self.vms.entry(place.vm).and_modify(|vm| _ = vm.blocks.insert(place.block, held));
        }
        record
    }

    /// Those of the file's first `slots` that have no sound piece on a live VM.
    pub fn wanting(&self, file: FileId, slots: usize) -> BTreeSet<usize> {
        let mut wanting = BTreeSet::from_iter(0..slots);
        for Piece { place, .. } in self.pieces(file) {
            let vm = self.vms.get(&place.vm).filter(|vm| !vm.dead);
            if vm.and_then(|vm| vm.blocks.get(&place.block)).is_some_and(|held| !held.damaged) {
                wanting.remove(&place.slot);
            }
        }
        wanting
    }

    /// The first live one of `candidates` for each slot, as far as they go. A VM is passed over if
    /// it is on record for another slot, even a damaged one, whose repair may yet fail.
    pub fn choose<'a>(
        &self,
        file: FileId,
        slots: BTreeSet<usize>,
        candidates: impl Iterator<Item = &'a Host>,
    ) -> BTreeMap<usize, Host> {
        let holders: BTreeMap<Host, usize> =
            self.pieces(file).iter().map(|piece| (piece.place.vm, piece.place.slot)).collect();
        let (mut open, mut chosen) = (slots, BTreeMap::new());
        for &vm in candidates.filter(|vm| !self.vms[vm].dead) {
            let Some(first) = open.first() else { break };
            let slot = *holders.get(&vm).unwrap_or(first);
            chosen.extend(open.take(&slot).map(|slot| (slot, vm)));
        }
        chosen
    }

    fn pieces(&self, file: FileId) -> &[Piece] {
        self.files.get(&file).map_or(&[], |record| &record.pieces)
    }
}
