//! A VM that stores blocks, and knows nothing of files.

use std::collections::BTreeSet;

use actix::prelude::*;
use serde_bytes::ByteBuf;
use shakedown_node::Node;

use super::{
    code::checksum,
    messages::{Audit, Audited, Block, Delete, Get, Put},
};
use crate::shared::boot_from_disk;

const PREFIX: &str = "block/";

pub(super) fn block_key(block: Block) -> String {
    format!("{PREFIX}{block}")
}

pub(super) struct Datanode {
    node: Node,
    blocks: BTreeSet<Block>,
    /// Where the next report of held blocks starts.
    cursor: Block,
    report_size: usize,
}

impl Datanode {
    pub fn boot(node: &Node, report_size: usize) {
        boot_from_disk(node, move |node| {
            let keys = node.disk().keys(PREFIX)?;
            let blocks = keys.iter().filter_map(|key| key[PREFIX.len()..].parse().ok()).collect();
            node.start(Self { node: node.clone(), blocks, cursor: 0, report_size })
                .accept::<Put>()
                .accept::<Get>()
                .accept::<Audit>()
                .accept::<Delete>();
            Ok(())
        });
    }

    fn read(&self, block: Block) -> Option<ByteBuf> {
        self.node.disk().read(&block_key(block)).ok()?
    }

    fn keep(&mut self, put: &Put) -> bool {
        if !put.is_intact() {
            return false;
        }
        let (disk, key) = (self.node.disk(), block_key(put.block));
        // To write a block again would let a crash tear one that is already counted on.
        if self.blocks.contains(&put.block) {
            return self.read(put.block).as_ref() == Some(&put.bytes);
        }
        disk.write(&key, &put.bytes).is_ok() && self.blocks.insert(put.block)
    }
}

impl Actor for Datanode {
    type Context = Context<Self>;
}

impl Handler<Put> for Datanode {
    type Result = ResponseActFuture<Self, bool>;

    // No `Commit`: a VM with a full disk should refuse the block, and go on serving reads.
    fn handle(&mut self, put: Put, _: &mut Context<Self>) -> Self::Result {
        if !self.keep(&put) {
            return Box::pin(fut::ready(false));
        }
        Box::pin(fut::wrap_future(self.node.disk().sync()).map(|synced, _, _| synced.is_ok()))
    }
}

impl Handler<Get> for Datanode {
    type Result = Option<ByteBuf>;

    fn handle(&mut self, Get(block): Get, _: &mut Context<Self>) -> Self::Result {
        self.read(block)
    }
}

impl Handler<Audit> for Datanode {
    type Result = ();

    fn handle(&mut self, Audit { probe, expected }: Audit, _: &mut Context<Self>) {
        let check = |(block, expected)| {
            (block, self.read(block).is_some_and(|bytes| checksum(&bytes) == expected))
        };
        let checked = expected.into_iter().map(check).collect();
        let mut rest = self.blocks.range(self.cursor..).copied();
        let held = rest.by_ref().take(self.report_size).collect();
        self.cursor = rest.next().unwrap_or(0);
        self.node.send(self.node.sender(), Audited { probe, checked, held });
    }
}

impl Handler<Delete> for Datanode {
    type Result = ();

    // No sync: a block that a crash brings back is reported and deleted again.
    fn handle(&mut self, Delete(blocks): Delete, _: &mut Context<Self>) {
        for block in blocks {
            if self.node.disk().remove(&block_key(block)).is_ok() {
                self.blocks.remove(&block);
            }
        }
    }
}
