//! A redb backend that reads a file and keeps all changes to it in memory.
//!
//! redb must repair a database after an I/O error before it reads it again, and repairing writes.
//! This backend lets it do so while the file cannot be written.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    sync::{Mutex, MutexGuard},
};

use redb::{BackendError, StorageBackend};

#[derive(Debug)]
pub(super) struct OverlayBackend(Mutex<Overlay>);

#[derive(Debug)]
struct Overlay {
    file: File,
    length: u64,
    /// The bytes of `file` that no truncation has hidden. Later bytes read as zero.
    visible_length: u64,
    /// Offsets and data, oldest first. A repair writes only a few pages.
    writes: Vec<(u64, Vec<u8>)>,
}

impl OverlayBackend {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        Ok(Self(Mutex::new(Overlay { file, length, visible_length: length, writes: Vec::new() })))
    }

    fn lock(&self) -> MutexGuard<'_, Overlay> {
        self.0.lock().expect("no method panics while it holds the lock")
    }
}

impl StorageBackend for OverlayBackend {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.lock().length)
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<(), BackendError> {
        let (mut overlay, end) = (self.lock(), offset + buffer.len() as u64);
        if end > overlay.length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        let file_byte_count = end.min(overlay.visible_length).saturating_sub(offset) as usize;
        overlay.file.seek(SeekFrom::Start(offset))?;
        overlay.file.read_exact(&mut buffer[..file_byte_count])?;
        buffer[file_byte_count..].fill(0);
        for (write_offset, data) in &overlay.writes {
            let (from, to) = (offset.max(*write_offset), end.min(write_offset + data.len() as u64));
            if from < to {
                let relative_to = |base| (from - base) as usize..(to - base) as usize;
                buffer[relative_to(offset)].copy_from_slice(&data[relative_to(*write_offset)]);
            }
        }
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        let mut overlay = self.lock();
        overlay.length = length;
        overlay.visible_length = overlay.visible_length.min(length);
        for (offset, data) in &mut overlay.writes {
            data.truncate(length.saturating_sub(*offset).try_into().unwrap_or(usize::MAX));
        }
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let mut overlay = self.lock();
        overlay.length = overlay.length.max(offset + data.len() as u64);
        overlay.writes.push((offset, data.to_vec()));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{OverlayBackend, Path, StorageBackend};

    #[test]
    fn reads_see_writes_and_truncation_but_the_file_does_not() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs");
        let (original, backend) =
            (std::fs::read(&path).unwrap(), OverlayBackend::open(&path).unwrap());
        backend.write(2, b"abcd").unwrap();
        backend.write(3, b"X").unwrap();
        backend.set_len(5).unwrap();
        assert!(backend.read(0, &mut [0; 6]).is_err());
        backend.set_len(8).unwrap();
        let mut buffer = [9; 7];
        backend.read(1, &mut buffer).unwrap();
        assert_eq!(buffer, [original[1], b'a', b'X', b'c', 0, 0, 0]);
        assert_eq!(std::fs::read(&path).unwrap(), original);
    }
}
