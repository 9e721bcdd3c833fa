//! The store that keeps a host's values in a directory.

mod database;
mod lock_file;
mod overlay;

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    fs, io,
    ops::Bound,
    path::Path,
    sync::Arc,
};

use redb::ReadableTable;

use self::{
    database::{DatabaseFile, convert_error},
    lock_file::LockFile,
};
use super::{Store, explain};

/// By key. A write without a value is a removal.
type Writes = BTreeMap<String, Arc<Option<Vec<u8>>>>;

/// A store in a directory, which one process uses at a time.
///
/// It behaves as the simulated disk does: writes wait in memory, and a crash keeps all of a sync's
/// writes or none. That takes transactions, so values are in one [redb](https://docs.rs/redb)
/// file, and no key ever becomes a file's name.
///
/// A write reserves disk space for its values, and fails with [`io::ErrorKind::StorageFull`] if
/// there is none. After a failed sync its writes stay readable, and the next sync retries them.
pub struct Folder {
    database: Arc<DatabaseFile>,
    unsynced: RefCell<Writes>,
    /// The sum of [`count_bytes`] over `unsynced`.
    unsynced_bytes: Cell<u64>,
    lock_file: LockFile,
}

impl Folder {
    /// Opens the store in `directory`, and creates both if they do not exist.
    ///
    /// # Errors
    ///
    /// If another process has it open, or it is damaged or in another format.
    pub fn open(directory: impl AsRef<Path>) -> io::Result<Self> {
        let directory = directory.as_ref();
        Self::open_in(directory).map_err(|error| {
            explain(error, format!("cannot open the store in {}", directory.display()))
        })
    }

    fn open_in(directory: &Path) -> io::Result<Self> {
        fs::create_dir_all(directory)?;
        let lock_file = LockFile::acquire(&directory.join("store.lock"))?;
        let database = Arc::new(DatabaseFile::open(&directory.join("store.redb"))?);
        Ok(Self { database, unsynced: RefCell::default(), unsynced_bytes: Cell::new(0), lock_file })
    }
}

impl Store for Folder {
    fn read(&self, key: &str) -> io::Result<Option<Vec<u8>>> {
        if let Some(value) = self.unsynced.borrow().get(key) {
            return Ok(Option::clone(value));
        }
        self.database.read_values(|values| Ok(values.get(key)?.map(|value| value.value().to_vec())))
    }

    fn write(&self, changes: &mut [(&str, Option<Vec<u8>>)]) -> io::Result<()> {
        let added_bytes: u64 = changes.iter().map(|(key, value)| count_bytes(key, value)).sum();
        let mut total_bytes = self.unsynced_bytes.get() + added_bytes;
        if added_bytes > 0 {
            self.lock_file.reserve_space(total_bytes).map_err(convert_error)?;
        }
        let mut unsynced = self.unsynced.borrow_mut();
        for (key, value) in changes {
            let replaced = unsynced.insert((*key).to_owned(), Arc::new(value.take()));
            total_bytes -= replaced.map_or(0, |value| count_bytes(key, &value));
        }
        self.unsynced_bytes.set(total_bytes);
        Ok(())
    }

    fn keys(&self, prefix: &str) -> io::Result<Vec<String>> {
        let mut keys = self.database.read_values(|values| {
            let mut keys = BTreeSet::new();
            for entry in values.range(prefix..)? {
                let key = entry?.0.value().to_owned();
                if !key.starts_with(prefix) {
                    break;
                }
                keys.insert(key);
            }
            Ok(keys)
        })?;
        let unsynced = self.unsynced.borrow();
        let from_prefix = unsynced.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        for (key, value) in from_prefix.take_while(|(key, _)| key.starts_with(prefix)) {
            _ = if value.is_some() { keys.insert(key.clone()) } else { keys.remove(key) };
        }
        Ok(keys.into_iter().collect())
    }

    async fn sync(&self) -> io::Result<()> {
        let (database, writes) = (self.database.clone(), self.unsynced.borrow().clone());
        if writes.is_empty() {
            return Ok(());
        }
        self.lock_file.release_space()?;
        let commit = move || database.commit_writes(&writes).map(|()| writes);
        let synced = tokio::task::spawn_blocking(commit).await??;
        // A key that was written again meanwhile waits for the next sync.
        let mut unsynced = self.unsynced.borrow_mut();
        unsynced.retain(|key, value| !synced.get(key).is_some_and(|old| Arc::ptr_eq(old, value)));
        self.unsynced_bytes.set(unsynced.iter().map(|(key, value)| count_bytes(key, value)).sum());
        Ok(())
    }
}

/// The space that a write reserves. A removal reserves none.
fn count_bytes(key: &str, value: &Option<Vec<u8>>) -> u64 {
    value.as_ref().map_or(0, |value| (key.len() + value.len()) as u64)
}
