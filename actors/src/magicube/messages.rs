//! What the hosts say to each other.

use std::fmt;

use actix::Message;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use shakedown_node::Host;

use super::code::checksum;

/// A file. The client numbers them from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId(pub u32);

impl fmt::Display for FileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "file-{}", self.0)
    }
}

/// Names one placing of one piece, and is never used again.
pub(super) type Block = u64;

/// Where the piece in `slot` is to be, or is.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Place {
    pub slot: usize,
    pub vm: Host,
    pub block: Block,
}

/// A replica or a split that has been stored.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Piece {
    pub place: Place,
    pub checksum: u64,
}

/// The namenode's record of a file.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub file: FileId,
    pub size: usize,
    /// In the order of their slots, each on a VM of its own.
    pub pieces: Vec<Piece>,
}

/// Asks where a new file's replicas should go.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "Vec<Place>")]
pub(super) struct Allocate {
    pub file: FileId,
    pub failures: u32,
}

/// The replicas are stored. The answer says whether the file now exists.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "bool")]
pub(super) struct Complete(pub Record);

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "Option<Record>")]
pub(super) struct Locate(pub FileId);

/// Has the coder fill `places`. It answers with what it stored, or nothing if it cannot read.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "Option<Vec<Piece>>")]
pub(super) struct Mend {
    pub record: Record,
    pub places: Vec<Place>,
}

/// The answer says whether the block is safe on the disk.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "bool")]
pub(super) struct Put {
    pub block: Block,
    pub bytes: ByteBuf,
    /// Covers the block's number too, or the right bytes could be stored under a wrong one.
    seal: u64,
}

/// A hash of both, since damage to the number could cancel damage to a sum.
fn seal(block: Block, bytes: &[u8]) -> u64 {
    checksum([block, checksum(bytes)].map(u64::to_le_bytes).as_flattened())
}

impl Put {
    pub fn new(block: Block, bytes: ByteBuf) -> Self {
        Self { block, seal: seal(block, &bytes), bytes }
    }

    pub fn is_intact(&self) -> bool {
        self.seal == seal(self.block, &self.bytes)
    }
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "Option<ByteBuf>")]
pub(super) struct Get(pub Block);

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Audit {
    /// Rises with each audit of one VM.
    pub probe: u64,
    /// Some blocks that the VM should have, with their checksums.
    pub expected: Vec<(Block, u64)>,
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Audited {
    /// That of the [`Audit`] which this answers.
    pub probe: u64,
    /// Whether each block of the audit is sound.
    pub checked: Vec<(Block, bool)>,
    /// Some blocks that the VM has, so that the namenode finds those that no file needs.
    pub held: Vec<Block>,
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Delete(pub Vec<Block>);
