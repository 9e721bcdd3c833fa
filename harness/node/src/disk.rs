//! The host's durable store.

use std::io;

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Node, Sleep,
    backend::{Wait, decode, encode},
};

/// Values by key that outlive a crash once they are synced. A read sees earlier writes at once.
///
/// On a full disk, writing a value fails with [`io::ErrorKind::StorageFull`], and so does a sync
/// that has a write or a removal to persist. No error is permanent: retry once its cause has ended.
#[derive(Clone)]
pub struct Disk(pub(crate) Node);

impl Disk {
    /// The value under `key`, if there is one.
    pub fn read<T: DeserializeOwned>(&self, key: &str) -> io::Result<Option<T>> {
        self.read_bytes(key)?.map(|bytes| decode(&bytes)).transpose()
    }

    /// Replaces the value under `key`.
    pub fn write<T: Serialize + ?Sized>(&self, key: &str, value: &T) -> io::Result<()> {
        self.write_bytes(key, encode(value)?)
    }

    /// The bytes under `key`, for a format of your own.
    pub fn read_bytes(&self, key: &str) -> io::Result<Option<Vec<u8>>> {
        self.0.backend().read(key)
    }

    /// Replaces the bytes under `key`.
    pub fn write_bytes(&self, key: &str, bytes: impl Into<Vec<u8>>) -> io::Result<()> {
        self.0.backend().write(&mut [(key, Some(bytes.into()))])
    }

    /// Removes the value under `key`, if there is one.
    pub fn remove(&self, key: &str) -> io::Result<()> {
        self.0.backend().write(&mut [(key, None)])
    }

    /// Writes these bytes, and removes each key that has none. After an error none of the changes is
    /// made, and a sync covers all of them or none.
    pub fn write_all<'a>(
        &self,
        changes: impl IntoIterator<Item = (&'a str, Option<Vec<u8>>)>,
    ) -> io::Result<()> {
        self.0.backend().write(&mut Vec::from_iter(changes))
    }

    /// The keys that start with `prefix`, in order.
    pub fn keys(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.0.backend().keys(prefix)
    }

    /// Starts to make every earlier write and removal safe. The future ends when they are, and
    /// dropping it does not stop the sync. See also [`Node::after_sync`].
    ///
    /// After an error the writes stay readable, and the next sync covers them again.
    pub fn sync(&self) -> impl Future<Output = io::Result<()>> + use<> {
        let mut sync = Sleep::start(&self.0, Wait::Sync);
        std::future::poll_fn(move |cx| sync.poll_outcome(cx))
    }
}
