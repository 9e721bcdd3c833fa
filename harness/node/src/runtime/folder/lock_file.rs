//! The file that excludes other processes from a store, and reserves space for unsynced writes.

use std::{
    cell::Cell,
    fs::{File, TryLockError},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

pub(super) struct LockFile {
    file: File,
    reserved_bytes: Cell<u64>,
}

impl LockFile {
    pub fn acquire(path: &Path) -> io::Result<Self> {
        // Truncating before the lock is held would release another process's reservation.
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::new(io::ErrorKind::ResourceBusy, "it is in use"),
            TryLockError::Error(error) => error,
        })?;
        file.set_len(0)?;
        Ok(Self { file, reserved_bytes: Cell::new(0) })
    }

    /// Grows the reservation to `total_bytes`. It writes the bytes, because a sparse file occupies
    /// no space. After an error the reservation is unchanged.
    pub fn reserve_space(&self, total_bytes: u64) -> io::Result<()> {
        let (mut file, reserved_bytes) = (&self.file, self.reserved_bytes.get());
        if total_bytes > reserved_bytes {
            file.seek(SeekFrom::Start(reserved_bytes))?;
            io::copy(&mut io::repeat(0).take(total_bytes - reserved_bytes), &mut file)
                .inspect_err(|_| _ = self.file.set_len(reserved_bytes))?;
            self.reserved_bytes.set(total_bytes);
        }
        Ok(())
    }

    pub fn release_space(&self) -> io::Result<()> {
        self.file.set_len(0).inspect(|()| self.reserved_bytes.set(0))
    }
}

impl Drop for LockFile {
    /// Closing is not enough on Unix: a child process that another thread is starting shares the
    /// lock until its `exec`.
    fn drop(&mut self) {
        _ = self.file.unlock();
    }
}
