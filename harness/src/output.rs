//! Files that appear whole or not at all, and commands that can be pasted.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use shakedown_faults::InputError;

const DRAFT_PREFIX: &str = ".shakedown-";
const DRAFT_SUFFIX: &str = ".partial";

/// The drafts that are open in this process, which an interrupt must remove.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn open_drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process, and leaves no draft behind.
pub(crate) fn exit_without_drafts(status: i32) -> ! {
    // The lock is never released, so no other thread starts a draft.
    let drafts = open_drafts();
    drafts.iter().for_each(|draft| _ = fs::remove_file(draft));
    std::process::exit(status)
}

/// An unfinished file, which is removed when this is dropped.
struct Draft {
    path: PathBuf,
    /// The file that it replaces.
    target: PathBuf,
}

impl Draft {
    fn create(target: PathBuf) -> io::Result<(File, Self)> {
        let folder = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut drafts = open_drafts();
        let (file, path) = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .suffix(DRAFT_SUFFIX)
            .make_in(folder, |draft| File::create_new(draft))?
            .keep()?;
        drafts.push(path.clone());
        Ok((file, Self { path, target }))
    }

    fn persist(self) -> io::Result<()> {
        let _not_exiting = open_drafts();
        fs::rename(&self.path, &self.target)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
        open_drafts().retain(|draft| *draft != self.path);
    }
}

/// A file that is written under another name, and takes its own when it is finished.
pub(crate) struct WholeFile {
    path: PathBuf,
    writer: io::Result<BufWriter<File>>,
    /// A device or a pipe is written in place, since a rename would replace it.
    draft: Option<Draft>,
}

impl WholeFile {
    pub fn create(path: &Path) -> Result<Self, InputError> {
        let open = || -> io::Result<(File, Option<Draft>)> {
            let target = match fs::symlink_metadata(path) {
                // A link stays, and its file is replaced. `/dev/stdout` leads to one that is open.
                Ok(about) if about.is_symlink() && path.is_file() && !path.starts_with("/dev") => {
                    path.canonicalize()?
                }
                Ok(about) if !about.is_file() => return Ok((File::create(path)?, None)),
                _ => path.to_owned(),
            };
            Draft::create(target).map(|(file, draft)| (file, Some(draft)))
        };
        let (file, draft) = open().map_err(|error| unwritable(path, &error))?;
        Ok(Self {
            path: path.to_owned(),
            writer: Ok(BufWriter::with_capacity(1 << 16, file)),
            draft,
        })
    }

    /// Writes a file in one go.
    pub fn write(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), InputError> {
        let mut file = Self::create(path)?;
        file.write_with(write);
        file.finish()
    }

    /// Writes, and keeps any error for [`finish`](Self::finish).
    pub fn write_with(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        if let Ok(writer) = &mut self.writer
            && let Err(error) = write(writer)
        {
            self.writer = Err(error);
        }
    }

    pub fn finish(self) -> Result<(), InputError> {
        let Self { path, draft, writer } = self;
        let finish = || {
            let file = writer?.into_inner()?;
            let Some(draft) = draft else { return Ok(()) };
            // A network file system may report a full disk only here.
            file.sync_data()?;
            drop(file);
            draft.persist()
        };
        finish().map_err(|error: io::Error| unwritable(&path, &error))
    }
}

/// Whether a file of this name is one that was never finished.
pub(crate) fn is_draft(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| name.starts_with(DRAFT_PREFIX) && name.ends_with(DRAFT_SUFFIX))
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> InputError {
    InputError::new(format!("cannot read {}: {error}", path.display()))
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> InputError {
    InputError::new(format!("cannot write {}: {error}", path.display()))
}

/// `word` as one argument of a command, in PowerShell on Windows and a POSIX shell elsewhere.
pub(crate) fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:+".contains(c))
    {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', if cfg!(windows) { "''" } else { r"'\''" }))
}
