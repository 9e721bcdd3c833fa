//! The files that a run reads, which the runs of a sweep or a search parse only once.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use shakedown_faults::InputError;

/// A sweep may vary over any number of files, so they are forgotten past this many bytes of text.
const MOST_KEPT: u64 = 512 << 20;

/// What one sweep or search has read so far. Clones share it, and it ends with them.
#[derive(Clone, Default)]
pub(crate) struct Parsed(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    values: BTreeMap<(PathBuf, TypeId, String), Arc<dyn Any + Send + Sync>>,
    bytes: u64,
}

/// Where one run finds its files.
#[derive(Default)]
pub(crate) struct Files {
    /// What paths are relative to.
    pub folder: PathBuf,
    /// A run on its own reads a file each time that it is named.
    pub parsed: Option<Parsed>,
}

impl Files {
    /// What `read` makes of `file`. `manner` tells apart the ways to make a `T` of one file.
    pub fn read<T: Any + Send + Sync>(
        &self,
        file: &Path,
        manner: String,
        read: impl FnOnce(&Path) -> Result<T, InputError>,
    ) -> Result<Arc<T>, InputError> {
        let path = self.folder.join(file);
        let Some(Parsed(kept)) = &self.parsed else { return read(&path).map(Arc::new) };
        let lock = || kept.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (path.clone(), TypeId::of::<T>(), manner);
        if let Some(value) = lock().values.get(&key) {
            return Ok(value.clone().downcast().expect("the key has its type"));
        }
        let value = Arc::new(read(&path)?);
        let (bytes, mut kept) = (path.metadata().map_or(0, |about| about.len()), lock());
        if kept.bytes + bytes > MOST_KEPT {
            *kept = Kept::default();
        }
        kept.bytes += bytes;
        kept.values.insert(key, value.clone());
        Ok(value)
    }
}
