//! The rows of a sweep so far, one JSON line each, in the order of their runs.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use shakedown_faults::InputError;

use super::plan::Plan;
use crate::{
    Shard, Verdict,
    batch::Manifest,
    output::{unreadable, unwritable},
    property,
};

const FILE: &str = "journal.jsonl";
/// Rows that come faster than this share a write. It is the most work that a kill takes from it.
const FLUSH_AFTER: Duration = Duration::from_millis(50);
const READ_AHEAD: usize = 32;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    /// In each row, so that any part of a journal states it.
    pub format: u32,
    pub run: u64,
    pub seed: u64,
    pub verdict: Verdict,
    pub digest: String,
    /// One for each of the plan's metrics.
    pub values: Vec<Option<f64>>,
    /// Whether each fault that must act did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub acted: Vec<(usize, bool)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// The run's notes, and the properties that it did not evaluate.
    #[serde(default = "describe_missing_notes")]
    pub notes: Vec<String>,
}

fn describe_missing_notes() -> Vec<String> {
    vec![
        "the run was stored by an earlier shakedown, which recorded neither cut-offs nor properties \
         that were not evaluated; repeat the sweep in a new directory"
            .into(),
    ]
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Failure {
    pub property: String,
    pub detail: String,
}

impl Row {
    /// Whether `repeated`, a new result of the same run, agrees with this stored one. A row that
    /// was stored without notes also has `pass` where a property was not evaluated, and says so.
    pub fn is_reproduced_by(&self, mut repeated: Self) -> bool {
        if self.notes == describe_missing_notes() {
            repeated.notes.clone_from(&self.notes);
            if (self.verdict, repeated.verdict) == (Verdict::Pass, Verdict::Unknown) {
                repeated.verdict = Verdict::Pass;
            }
        }
        *self == repeated
    }

    /// Fails the run, as `run` would, if its cell has `idle_faults`, which acted in none of its runs.
    pub fn judged(mut self, idle_faults: &[String]) -> Self {
        if let Some(fault) = idle_faults.first().filter(|_| self.failure.is_none()) {
            let detail = format!("{fault} acted in no run of its cell");
            self.failure = Some(Failure { property: property::IDLE_FAULT.into(), detail });
            self.verdict = Verdict::Fail;
        }
        self
    }
}

pub(super) struct Journal {
    path: PathBuf,
    writer: BufWriter<File>,
    rows: u64,
    /// Its size when it was opened.
    old_size: u64,
    flushed: Instant,
}

impl Journal {
    /// Keeps the sound rows at the start of the journal, and cuts off what a kill left after them.
    pub fn open(folder: &Path, plan: &Plan, shard: Shard) -> Result<Self, InputError> {
        let path = folder.join(FILE);
        let unwritable = |error| unwritable(&path, &error);
        let mut file = (File::options().write(true).create(true).truncate(false).open(&path))
            .map_err(unwritable)?;
        let mut sound = Rows::new(folder, plan, shard);
        while sound.next_sound()?.is_some() {}
        if file.seek(SeekFrom::End(0)).map_err(unwritable)? > sound.mark.offset {
            file.set_len(sound.mark.offset)
                .and_then(|()| file.seek(SeekFrom::End(0)))
                .map_err(unwritable)?;
        }
        let (writer, rows) = (BufWriter::with_capacity(1 << 16, file), sound.mark.position);
        Ok(Self { path, writer, rows, old_size: sound.mark.offset, flushed: Instant::now() })
    }

    pub fn len(&self) -> u64 {
        self.rows
    }

    pub fn append(&mut self, row: &Row) -> Result<(), InputError> {
        let mut write = || {
            serde_json::to_writer(&mut self.writer, row)?;
            self.writer.write_all(b"\n")?;
            if self.flushed.elapsed() >= FLUSH_AFTER {
                self.flushed = Instant::now();
                self.writer.flush()?;
            }
            Ok(())
        };
        write().map(|()| self.rows += 1).map_err(|error| unwritable(&self.path, &error))
    }

    pub fn discard_new_rows(self) -> Result<(), InputError> {
        let (file, _unwritten) = self.writer.into_parts();
        file.set_len(self.old_size).map_err(|error| unwritable(&self.path, &error))
    }

    /// Gives the number of rows, once they are on the disk.
    pub fn close(mut self) -> Result<u64, InputError> {
        let synced = self.writer.flush().and_then(|()| self.writer.get_ref().sync_data());
        synced.map(|()| self.rows).map_err(|error| unwritable(&self.path, &error))
    }
}

/// A place between two rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    offset: u64,
    /// How many rows come before it.
    pub position: u64,
}

/// Reads a journal. As an iterator it gives every row of the shard, or an error at the first that
/// is missing. It holds no file open, since a merge reads more journals than a process may have.
#[derive(Clone)]
pub(super) struct Rows {
    path: PathBuf,
    shard: Shard,
    total: u64,
    metrics: usize,
    lines: VecDeque<Vec<u8>>,
    /// Where the next row starts.
    pub mark: Mark,
}

impl Rows {
    pub fn new(folder: &Path, plan: &Plan, shard: Shard) -> Self {
        Self {
            path: folder.join(FILE),
            shard,
            total: shard.size(plan.runs()),
            metrics: plan.experiment.metrics.len(),
            lines: VecDeque::new(),
            mark: Mark::default(),
        }
    }

    /// The rows from `start` up to `end`.
    pub fn between(&self, start: Mark, end: Mark) -> Self {
        Self { mark: start, total: end.position, lines: VecDeque::new(), ..self.clone() }
    }

    /// The next row, if it is whole and is the one that belongs there.
    fn next_sound(&mut self) -> Result<Option<Row>, InputError> {
        if self.lines.is_empty() {
            self.read_ahead().map_err(|error| unreadable(&self.path, &error))?;
        }
        let line = self.lines.pop_front().unwrap_or_default();
        let belongs = |row: &Row| {
            line.ends_with(b"\n")
                && self.mark.position < self.total
                && row.run == self.shard.nth(self.mark.position)
                && row.values.len() == self.metrics
        };
        let row = serde_json::from_slice::<Row>(&line).ok();
        if let Some(Row { format, .. }) = row {
            Manifest::check_format(&format.into(), &self.path)?;
        }
        let row = row.filter(belongs);
        if row.is_some() {
            self.mark.offset += line.len() as u64;
            self.mark.position += 1;
        }
        Ok(row)
    }

    fn read_ahead(&mut self) -> io::Result<()> {
        let mut file = BufReader::new(File::open(&self.path)?);
        file.seek(SeekFrom::Start(self.mark.offset))?;
        for _ in 0..READ_AHEAD {
            let mut line = Vec::new();
            file.read_until(b'\n', &mut line)?;
            self.lines.push_back(line);
        }
        Ok(())
    }
}

impl Iterator for Rows {
    type Item = Result<Row, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        let line = self.mark.position + 1;
        (line <= self.total).then(|| {
            self.next_sound()?.ok_or_else(|| {
                let why = "the row is missing or damaged; run that sweep again to mend it";
                InputError::new(why).at(format!("{}:{line}", self.path.display()))
            })
        })
    }
}
