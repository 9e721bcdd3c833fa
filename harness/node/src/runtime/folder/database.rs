//! The redb file that holds the synced values, reopened after each error.
//!
//! After one I/O error, a redb handle refuses all writes and every read that misses its cache.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use redb::{Database, ReadOnlyTable, ReadableDatabase, ReadableTable, TableDefinition};

use super::{Writes, overlay::OverlayBackend};

const FORMAT: u64 = 1;
const VERSIONS: TableDefinition<&str, u64> = TableDefinition::new("versions");
const VALUES: TableDefinition<&str, &[u8]> = TableDefinition::new("values");

type ValueTable = ReadOnlyTable<&'static str, &'static [u8]>;

pub(super) struct DatabaseFile {
    path: PathBuf,
    /// Transactions hold the read lock, and reopening holds the write lock.
    handle: RwLock<Handle>,
}

enum Handle {
    Writable(Database),
    /// On an [`OverlayBackend`], between an error and the next commit.
    ReadOnly(Database),
    Closed,
}

impl DatabaseFile {
    /// Opens the file at `path`, and creates it if it does not exist.
    pub fn open(path: &Path) -> io::Result<Self> {
        if !path.try_exists()? {
            create_database(path).map_err(convert_error)?;
        }
        let handle = match Database::open(path).map_err(convert_error) {
            Ok(database) => Handle::Writable(database),
            Err(error) if error.kind() == ErrorKind::StorageFull => Handle::Closed,
            Err(error) => return Err(error),
        };
        // Reopening must not depend on the working directory.
        let file = Self { path: path.canonicalize()?, handle: RwLock::new(handle) };
        match file.read_database(read_format)? {
            FORMAT => Ok(file),
            other => Err(io::Error::new(
                ErrorKind::InvalidData,
                format!("it is in format {other}, and this program reads format {FORMAT}"),
            )),
        }
    }

    pub fn read_values<T>(
        &self,
        query: impl Fn(ValueTable) -> Result<T, redb::Error>,
    ) -> io::Result<T> {
        self.read_database(|database| query(database.begin_read()?.open_table(VALUES)?))
    }

    /// Makes all of `writes` durable, or none. Only one commit may run at a time.
    pub fn commit_writes(&self, writes: &Writes) -> io::Result<()> {
        let mut handle = self.lock_exclusive();
        if !matches!(*handle, Handle::Writable(_)) {
            *handle = Handle::Closed;
            *handle = Handle::Writable(Database::open(&self.path).map_err(convert_error)?);
        }
        let handle = RwLockWriteGuard::downgrade(handle);
        let Handle::Writable(database) = &*handle else { unreachable!("it was opened above") };
        let result = write_values(database, writes);
        drop(handle);
        result.map_err(convert_error).inspect_err(|_| *self.lock_exclusive() = Handle::Closed)
    }

    /// Runs `query`, and once more on a new handle if the current one is closed or fails.
    fn read_database<T>(
        &self,
        query: impl Fn(&Database) -> Result<T, redb::Error>,
    ) -> io::Result<T> {
        if let Handle::Writable(database) | Handle::ReadOnly(database) = &*self.lock_shared()
            && let Ok(result) = query(database)
        {
            return Ok(result);
        }
        let mut handle = self.lock_exclusive();
        *handle = Handle::Closed;
        let backend = OverlayBackend::open(&self.path)?;
        let database = Database::builder().create_with_backend(backend).map_err(convert_error)?;
        let result = query(&database).map_err(convert_error)?;
        *handle = Handle::ReadOnly(database);
        Ok(result)
    }

    fn lock_shared(&self) -> RwLockReadGuard<'_, Handle> {
        self.handle.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_exclusive(&self) -> RwLockWriteGuard<'_, Handle> {
        self.handle.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The file gets its name only when it is complete, so a crash cannot leave a partial one.
fn create_database(path: &Path) -> Result<(), redb::Error> {
    let temporary_path = path.with_extension("partial");
    File::create(&temporary_path)?;
    let database = Database::create(&temporary_path)?;
    let transaction = database.begin_write()?;
    transaction.open_table(VERSIONS)?.insert("format", FORMAT)?;
    transaction.open_table(VALUES)?;
    transaction.commit()?;
    drop(database);
    fs::rename(temporary_path, path)?;
    // The new directory entries must survive a power failure. Windows cannot sync directories.
    if cfg!(unix) {
        for directory in path.canonicalize()?.ancestors().skip(1).take(2) {
            File::open(directory)?.sync_all()?;
        }
    }
    Ok(())
}

fn read_format(database: &Database) -> Result<u64, redb::Error> {
    let versions = database.begin_read()?.open_table(VERSIONS)?;
    Ok(versions.get("format")?.map_or(0, |format| format.value()))
}

fn write_values(database: &Database, writes: &Writes) -> Result<(), redb::Error> {
    let mut transaction = database.begin_write()?;
    // After a failed fsync, the page cache can hold pages that never reach the disk. With a
    // one-phase commit, reopening would accept them, and later commits would refer to them.
    transaction.set_two_phase_commit(true);
    let mut values = transaction.open_table(VALUES)?;
    for (key, value) in writes {
        match value.as_deref() {
            Some(value) => values.insert(key.as_str(), value)?,
            None => values.remove(key.as_str())?,
        };
    }
    drop(values);
    Ok(transaction.commit()?)
}

/// Every lack of space becomes `StorageFull`, the kind that a simulated disk reports.
pub(super) fn convert_error(error: impl Into<redb::Error>) -> io::Error {
    match error.into() {
        redb::Error::Io(error) => match error.kind() {
            ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                io::Error::new(ErrorKind::StorageFull, error)
            }
            _ => error,
        },
        error => io::Error::other(error.to_string()),
    }
}
