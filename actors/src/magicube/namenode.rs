//! Keeps the files' records, audits the VMs, and tells the coder what to make.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    time::Duration,
};

use actix::prelude::*;
use shakedown_node::{Host, Node, Timeout};

use super::{
    Cluster, FileId, MagicubeEvent,
    messages::{Allocate, Audited, Block, Complete, Delete, Locate, Mend, Piece, Place, Record},
    namespace::Namespace,
};
use crate::shared::{Commit, Detection, ProbeCounter, Watch, boot_from_disk, read_all};

const STARTS: &str = "starts";
const RECORDS: &str = "record/";
/// A block's number has the count of starts above this many bits, and so is never given twice.
const SERIAL_BITS: u32 = 40;

pub(super) fn record_key(file: FileId) -> String {
    format!("{RECORDS}{}", file.0)
}

/// The most extra audits of one VM between two heartbeats. Without a limit, a disk that fails now and
/// then and a network that repeats messages would multiply them without end.
const FOLLOW_UPS: u32 = 32;

/// A file that waits for the coder, or is with it.
#[derive(Default)]
struct Case {
    failures: u32,
    unreadable: bool,
}

pub(super) struct Namenode {
    node: Node,
    cluster: Rc<Cluster>,
    namespace: Namespace,
    /// Heartbeats since the start, which measure waits whatever the clock does.
    round: u64,
    next_block: Block,
    /// Blocks that may yet enter a record, and until which round. Any other that is not on record
    /// never will be, and is safe to delete.
    promised: BTreeMap<Block, u64>,
    cases: BTreeMap<FileId, Case>,
    /// The cases that wait, by the round in which they are due.
    queue: BTreeSet<(u64, FileId)>,
    /// The extra audits since the last heartbeat.
    follow_ups: BTreeMap<Host, u32>,
}

impl Namenode {
    pub fn boot(node: &Node, cluster: Rc<Cluster>) {
        boot_from_disk(node, move |node| {
            let starts = node.disk().read(STARTS)?.unwrap_or(0_u64) + 1;
            let watch = Watch::new(node.now(), cluster.params.heartbeat.into());
            let mut namenode = Self {
                node: node.clone(),
                cluster: cluster.clone(),
                namespace: Namespace::new(&cluster.vms, watch, ProbeCounter::new(node)),
                round: 0,
                next_block: starts << SERIAL_BITS,
                promised: BTreeMap::new(),
                cases: BTreeMap::new(),
                queue: BTreeSet::new(),
                follow_ups: BTreeMap::new(),
            };
            for record in read_all(node, RECORDS)? {
                let file = namenode.namespace.enter(record).file;
                namenode.open_case(file, Duration::ZERO);
            }
            let listener = node.start(namenode);
            listener
                .accept::<Allocate>()
                .accept::<Complete>()
                .accept::<Locate>()
                .accept::<Audited>();
            Ok(())
        });
    }

    /// The first round that is surely `wait` away.
    fn round_after(&self, wait: Duration) -> u64 {
        let rounds = (wait.as_millis() as u64).div_ceil(self.cluster.params.heartbeat.millis());
        self.round + rounds + u64::from(rounds > 0)
    }

    fn open_case(&mut self, file: FileId, wait: Duration) {
        if !self.cases.contains_key(&file) {
            self.queue.insert((self.round_after(wait), file));
        }
        self.cases.entry(file).or_default();
    }

    fn beat(&mut self, ctx: &mut Context<Self>) {
        self.round += 1;
        self.follow_ups.clear();
        while let Some(oldest) = self.promised.first_entry()
            && *oldest.get() <= self.round
        {
            oldest.remove();
        }
        let (params, mut exposed) = (&self.cluster.params, Vec::new());
        let (detection, now) = (Detection::Timeout(params.dead_time.into()), self.node.now());
        for (&host, vm) in &mut self.namespace.vms {
            if !vm.dead && vm.watch.suspects(detection, now) {
                vm.dead = true;
                self.node.emit(MagicubeEvent::Marked { vm: host, dead: true });
                exposed.extend(vm.blocks.values().map(|held| held.file));
            }
            self.node.send(host, vm.next_audit(params.audit_blocks));
        }
        exposed.into_iter().for_each(|file| self.open_case(file, Duration::ZERO));
        self.dispatch(ctx);
    }

    /// Places for as many of `slots` as have a VM to go to. Each file, and each new try, starts at
    /// another VM.
    fn allocate(&mut self, file: FileId, slots: BTreeSet<usize>, failures: u32) -> Vec<Place> {
        let vms = &self.cluster.vms;
        let (before, after) = vms.split_at(file.0.wrapping_add(failures) as usize % vms.len());
        let until = self.round_after(self.cluster.params.task_time());
        let chosen = self.namespace.choose(file, slots, after.iter().chain(before));
        let place = |(slot, vm)| {
            self.next_block += 1;
            self.promised.insert(self.next_block, until);
            Place { slot, vm, block: self.next_block }
        };
        chosen.into_iter().map(place).collect()
    }

    fn dispatch(&mut self, ctx: &mut Context<Self>) {
        let cluster = self.cluster.clone();
        while self.cases.len() - self.queue.len() < cluster.params.coding_tasks
            && self.queue.first().is_some_and(|&(due, _)| due <= self.round)
            && let Some((_, file)) = self.queue.pop_first()
        {
            let slots = self.namespace.wanting(file, cluster.params.code().slots());
            let places = self.allocate(file, slots, self.cases[&file].failures);
            if places.is_empty() {
                self.review(file);
                continue;
            }
            let mend = Mend { record: self.namespace.files[&file].clone(), places };
            let answer = self.node.ask(cluster.coder, mend, cluster.params.task_time());
            let answer = answer.into_actor(self);
            ctx.spawn(answer.map(move |answer, namenode, ctx| namenode.mended(file, answer, ctx)));
        }
    }

    /// Closes the case, or has it tried again later.
    fn review(&mut self, file: FileId) {
        let params = &self.cluster.params;
        if self.namespace.wanting(file, params.code().slots()).is_empty() {
            self.cases.remove(&file);
        } else {
            self.cases.entry(file).or_default().failures += 1;
            self.queue.insert((self.round_after(params.heartbeat.into()), file));
        }
    }

    fn mended(
        &mut self,
        file: FileId,
        answer: Result<Option<Vec<Piece>>, Timeout>,
        ctx: &mut Context<Self>,
    ) {
        if let Ok(stored) = &answer {
            let case = self.cases.entry(file).or_default();
            if !std::mem::replace(&mut case.unreadable, stored.is_none()) && stored.is_none() {
                self.node.emit(MagicubeEvent::Unreadable { file });
            }
        }
        let mut pieces = answer.ok().flatten().unwrap_or_default();
        pieces.retain(|piece| self.promised.remove(&piece.place.block).is_some());
        if pieces.is_empty() {
            self.review(file);
            return self.dispatch(ctx);
        }
        let hosts = |pieces: &[Piece]| pieces.iter().map(|piece| piece.place.vm).collect();
        let (slots, before) = (self.cluster.params.code().slots(), &self.namespace.files[&file]);
        let (was_whole, size, vms) = (before.pieces.len() == slots, before.size, hosts(&pieces));
        let record = self.namespace.enter(Record { file, size, pieces });
        let event = match was_whole {
            true => Some(MagicubeEvent::Repaired { file, vms }),
            false => (record.pieces.len() == slots)
                .then(|| MagicubeEvent::Encoded { file, vms: hosts(&record.pieces) }),
        };
        Commit::on(&self.node).put(record_key(file), record).then(ctx, move |namenode, ctx| {
            event.into_iter().for_each(|event| namenode.node.emit(event));
            namenode.review(file);
            namenode.dispatch(ctx);
        });
    }
}

impl Actor for Namenode {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        let starts = self.next_block >> SERIAL_BITS;
        Commit::on(&self.node).put(STARTS, &starts).then(ctx, |namenode, ctx| {
            namenode.node.every(ctx, namenode.cluster.params.heartbeat, Self::beat);
        });
    }
}

impl Handler<Allocate> for Namenode {
    type Result = Vec<Place>;

    fn handle(
        &mut self,
        Allocate { file, failures }: Allocate,
        _: &mut Context<Self>,
    ) -> Vec<Place> {
        // A client that missed its answer writes the file again, and the spare blocks are deleted.
        let slots = self.cluster.params.replicas;
        self.allocate(file, (0..slots).collect(), failures)
    }
}

impl Handler<Complete> for Namenode {
    type Result = ResponseActFuture<Self, bool>;

    fn handle(&mut self, Complete(record): Complete, ctx: &mut Context<Self>) -> Self::Result {
        let file = record.file;
        if !self.namespace.files.contains_key(&file)
            && record.pieces.iter().all(|piece| self.promised.remove(&piece.place.block).is_some())
        {
            Commit::on(&self.node).put(record_key(file), &record).then(ctx, move |namenode, _| {
                namenode.namespace.enter(record);
                namenode.open_case(file, namenode.cluster.params.encode_delay.into());
            });
        }
        // Like all of the actor's futures, this waits for the commit.
        let exists =
            move |(), namenode: &mut Self, _: &mut _| namenode.namespace.files.contains_key(&file);
        Box::pin(fut::ready(()).map(exists))
    }
}

impl Handler<Locate> for Namenode {
    type Result = Option<Record>;

    fn handle(&mut self, Locate(file): Locate, _: &mut Context<Self>) -> Option<Record> {
        self.namespace.files.get(&file).cloned()
    }
}

impl Handler<Audited> for Namenode {
    type Result = ();

    fn handle(&mut self, audited: Audited, ctx: &mut Context<Self>) {
        let (host, Audited { probe, checked, mut held }) = (self.node.sender(), audited);
        let Some(vm) = self.namespace.vms.get_mut(&host) else { return };
        if !vm.probes.record_reply(probe) {
            return;
        }
        vm.watch.heard(self.node.now());
        if std::mem::take(&mut vm.dead) {
            self.node.emit(MagicubeEvent::Marked { vm: host, dead: false });
        }
        held.retain(|block| !vm.blocks.contains_key(block) && !self.promised.contains_key(block));
        if !held.is_empty() {
            self.node.send(host, Delete(held));
        }
        let mut damaged = Vec::new();
        for (block, sound) in checked {
            let Some(held) = vm.blocks.get_mut(&block) else { continue };
            if !std::mem::replace(&mut held.damaged, !sound) && !sound {
                damaged.push(held.file);
            }
        }
        // Damage seldom comes alone, so the audit goes on at once.
        let follow_ups = self.follow_ups.entry(host).or_default();
        if !damaged.is_empty() && *follow_ups < FOLLOW_UPS {
            *follow_ups += 1;
            self.node.send(host, vm.next_audit(self.cluster.params.audit_blocks));
        }
        for file in damaged {
            self.node.emit(MagicubeEvent::Damaged { file, vm: host });
            self.open_case(file, Duration::ZERO);
        }
        self.dispatch(ctx);
    }
}
