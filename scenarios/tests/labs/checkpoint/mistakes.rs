//! A checkpointing worker with one selectable mistake.

use actix::prelude::*;
use shakedown_node::Node;

use self::Mistake::*;
use super::messages::{Fetch, ITEMS, Item, SOURCE, Total};

const SLOTS: [&str; 2] = ["slot-0", "slot-1"];

#[derive(Clone, Copy, PartialEq)]
pub enum Mistake {
    /// Writes checkpoints, and never syncs them.
    NeverSyncs,
    /// Stores the position without the sum.
    OmitsSum,
    /// Stores the index of an item that is already in the sum.
    RepeatsLastItem,
    /// Each checkpoint overwrites the previous one.
    UsesOneSlot,
    /// Assumes that a checkpoint is never damaged.
    UnwrapsRead,
    /// Writes a checkpoint after this many items.
    UsesInterval(u64),
    /// Writes a checkpoint after 20 items, and fetches more during the sync.
    RunsAheadOfSync,
    /// Does not check the index of an item.
    AcceptsAnyItem,
    /// Alternates the slots by a counter that a crash resets.
    SlotFromCounter,
    /// Removes the checkpoints once it has sent the total.
    DeletesWhenDone,
}

pub fn boot(node: Node, mistake: Option<Mistake>) {
    let checkpoints = SLOTS.iter().filter_map(|slot| match node.disk().read(slot) {
        Err(error) if mistake == Some(UnwrapsRead) => panic!("cannot read {slot}: {error}"),
        result => result.ok().flatten(),
    });
    let (next_index, sum) = checkpoints.max().unwrap_or((0, 0));
    let worker = Worker { node: node.clone(), mistake, next_index, sum, write_count: 0 };
    node.start(worker).accept::<Item>();
}

struct Worker {
    node: Node,
    mistake: Option<Mistake>,
    next_index: u64,
    sum: u64,
    write_count: u64,
}

impl Worker {
    fn continue_job(&self) {
        if self.next_index < ITEMS {
            return self.node.send(SOURCE, Fetch { index: self.next_index });
        }
        self.node.send(SOURCE, Total { sum: self.sum });
        if self.mistake == Some(DeletesWhenDone) {
            self.node.disk().write_all(SLOTS.map(|slot| (slot, None))).unwrap();
            drop(self.node.disk().sync());
        }
    }

    fn write_checkpoint(&mut self, interval: u64, ctx: &mut Context<Self>) {
        let slot_index = match self.mistake {
            Some(UsesOneSlot) => 0,
            Some(SlotFromCounter) => self.write_count % 2,
            _ => self.next_index / interval % 2,
        };
        let checkpoint = match self.mistake {
            Some(OmitsSum) => (self.next_index, 0),
            Some(RepeatsLastItem) => (self.next_index - 1, self.sum),
            _ => (self.next_index, self.sum),
        };
        self.write_count += 1;
        self.node.disk().write(SLOTS[slot_index as usize], &checkpoint).unwrap();
        match self.mistake {
            Some(NeverSyncs) => self.continue_job(),
            Some(RunsAheadOfSync) => {
                drop(self.node.disk().sync());
                self.continue_job();
            }
            _ => _ = self.node.after_sync(ctx, |worker, _, _| worker.continue_job()),
        }
    }
}

impl Actor for Worker {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        self.continue_job();
    }
}

impl Handler<Item> for Worker {
    type Result = ();

    fn handle(&mut self, item: Item, ctx: &mut Context<Self>) {
        if item.index != self.next_index && self.mistake != Some(AcceptsAnyItem) {
            return;
        }
        self.next_index = item.index + 1;
        self.sum += item.value;
        let interval = match self.mistake {
            Some(UsesInterval(interval)) => interval,
            Some(RunsAheadOfSync) => 20,
            _ => 10,
        };
        if self.next_index.is_multiple_of(interval) {
            self.write_checkpoint(interval, ctx);
        } else {
            self.continue_job();
        }
    }
}
