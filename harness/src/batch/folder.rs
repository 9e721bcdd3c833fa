//! An output folder, which holds one experiment and has one writer at a time.

use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use shakedown_faults::InputError;

use super::Manifest;
use crate::output::{is_draft, unreadable, unwritable};

/// The operating system releases its lock however the process ends, so it is never stale.
const LOCK: &str = ".lock";
/// What file managers leave in a folder that they have shown.
const LITTER: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

/// A folder that this process may write until the value is dropped.
pub(crate) struct Folder {
    pub path: PathBuf,
    /// As it is on disk.
    pub manifest: Manifest,
    lock: File,
}

impl Drop for Folder {
    /// Closing is not enough on Unix: a child process that another thread is starting shares the
    /// lock until its `exec`.
    fn drop(&mut self) {
        _ = self.lock.unlock();
    }
}

impl Folder {
    /// Takes a folder that is new, empty, or holds this same shard of this same experiment. Any
    /// other is refused, and left as it is.
    pub fn claim(path: &Path, wanted: Manifest) -> Result<Self, InputError> {
        existing(path, &wanted)?;
        let open =
            |()| File::options().write(true).create(true).truncate(false).open(path.join(LOCK));
        let lock =
            fs::create_dir_all(path).and_then(open).map_err(|error| unwritable(path, &error))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                InputError::new(format!("another shakedown is writing {}", path.display()))
            }
            TryLockError::Error(error) => unwritable(&path.join(LOCK), &error),
        })?;
        // Another process may have come and gone since the first look.
        let manifest = match existing(path, &wanted)? {
            Some(manifest) => manifest,
            None => wanted.write(path).map(|()| wanted)?,
        };
        let folder = Self { path: path.to_owned(), manifest, lock };
        folder.remove_drafts("").map(|()| folder)
    }

    /// Removes the unfinished files that a killed process left in the subfolder `within`.
    pub fn remove_drafts(&self, within: &str) -> Result<(), InputError> {
        let folder = self.path.join(within);
        let drafts = names(&folder)?.into_iter().filter(|name| is_draft(name));
        drafts.map(|name| folder.join(name)).try_for_each(|draft| {
            fs::remove_file(&draft).map_err(|error| unwritable(&draft, &error))
        })
    }

    /// Records that all of the shard's work is in the folder, with any change to the notes.
    pub fn finish(&mut self) -> Result<(), InputError> {
        self.manifest.finished = true;
        self.manifest.write(&self.path)
    }
}

fn existing(path: &Path, wanted: &Manifest) -> Result<Option<Manifest>, InputError> {
    let refuse = |what: String| {
        Err(InputError::new(format!("{} {what}; choose another folder", path.display())))
    };
    if path.is_file() {
        return refuse("is a file".into());
    }
    let Some(found) = Manifest::find(path)? else {
        let is_harmless = |name: &OsString| {
            name == LOCK || is_draft(name) || LITTER.iter().any(|litter| name == litter)
        };
        return match names(path)?.iter().filter(|name| !is_harmless(name)).min() {
            Some(name) => refuse(format!("holds other files, such as {}", name.display())),
            None => Ok(None),
        };
    };
    match found.difference(wanted) {
        Some(why) => refuse(format!("holds a different experiment: {why}")),
        None if found.shard != wanted.shard => {
            refuse(format!("holds shard {}, not {}", found.shard, wanted.shard))
        }
        None => Ok(Some(found)),
    }
}

fn names(folder: &Path) -> Result<Vec<OsString>, InputError> {
    // An empty path means the current folder to everything but `read_dir`.
    match fs::read_dir(Path::new(".").join(folder)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect())
            .map_err(|error| unreadable(folder, &error)),
    }
}
