//! Job logs in the Standard Workload Format of the Parallel Workloads Archive.
//!
//! A log has `;` comments, and then a line of 18 numbers for each job, where -1 is unknown. A
//! preempted job has a line for each partial execution, and may also have a summary line.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use shakedown_faults::{InputError, Span, table};

const FIELDS: usize = 18;
const MAX_JOBS: usize = 1_000_000;
const UNKNOWN: f64 = -1.0;
/// A partial execution is continued (2), or is the last of a job that completed (3) or failed (4).
const PARTIAL_STATUSES: [f64; 3] = [2.0, 3.0, 4.0];

/// A job that a log records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// When it was submitted, by the log's clock.
    pub submitted: Span,
    /// How long it ran.
    pub run_time: Span,
    /// The processors that it had or, if that is unknown, asked for.
    pub processors: u64,
}

/// The jobs of a log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Log {
    /// The usable records, in the order of submission. There is at least one.
    pub records: Vec<Record>,
    /// How many jobs have no submit time, or no positive run time or processor count.
    pub skipped: u64,
}

impl Log {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::parse(&table::read_text(path)?).map_err(|error| error.at(path.display()))
    }

    /// Reads a log's text. Partial executions count only for a job with no summary line.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        table::check_lines(text)?;
        let mut jobs: Vec<Line> = Vec::new();
        let mut partial_indices = BTreeMap::new();
        for (index, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
            let data = line.split(';').next().unwrap_or_default();
            let fields: Vec<&str> = data.split_whitespace().collect();
            if fields.is_empty() {
                continue;
            }
            let line =
                Line::parse(&fields).map_err(|error| error.at(format!("line {}", index + 1)))?;
            let job_index = match line.is_partial {
                true => *partial_indices.entry(line.job_number).or_insert(jobs.len()),
                false => jobs.len(),
            };
            match jobs.get_mut(job_index) {
                Some(job) => job.add_execution(&line),
                None => jobs.push(line),
            }
            if jobs.len() - partial_indices.len() > MAX_JOBS || partial_indices.len() > MAX_JOBS {
                return Err(build_limit_error());
            }
        }
        let summarized: BTreeSet<&str> =
            jobs.iter().filter(|job| !job.is_partial).map(|job| job.job_number).collect();
        jobs.retain(|job| !job.is_partial || !summarized.contains(job.job_number));
        if jobs.len() > MAX_JOBS {
            return Err(build_limit_error());
        }
        let mut records: Vec<Record> = jobs.iter().filter_map(Line::to_record).collect();
        if records.is_empty() {
            return Err(InputError::new(
                "no record has a submit time, and a positive run time and processor count",
            ));
        }
        records.sort_by_key(|record| record.submitted);
        Ok(Self { skipped: (jobs.len() - records.len()) as u64, records })
    }
}

fn build_limit_error() -> InputError {
    InputError::new("a log is limited to 1,000,000 jobs")
}

/// The fields that are read from a line, or their sum over a job's partial executions. `None` is
/// unknown.
struct Line<'a> {
    job_number: &'a str,
    is_partial: bool,
    submitted: Option<Span>,
    run_time: Option<Span>,
    processors: Option<u64>,
}

impl<'a> Line<'a> {
    fn parse(fields: &[&'a str]) -> Result<Self, InputError> {
        if fields.len() != FIELDS {
            return Err(InputError::new(format!(
                "a record has {FIELDS} numbers with spaces between them, and this has {}; a \
                 comment starts with `;`, and a .gz file must be unpacked",
                fields.len()
            )));
        }
        let parse_field = |number: usize| {
            table::number(fields[number - 1]).map_err(|error| error.at(format!("field {number}")))
        };
        let is_partial = parse_field(11).is_ok_and(|status| PARTIAL_STATUSES.contains(&status));
        if is_partial && parse_field(1) == Ok(UNKNOWN) {
            return Err(InputError::new("a partial execution needs its job's number in field 1"));
        }
        let (submitted, run_time) = (parse_field(2)?, parse_field(4)?);
        let processors = [parse_field(5)?, parse_field(8)?].into_iter().find(|count| *count > 0.0);
        // A positive run time must not round to 0.
        let run_time = if run_time > 0.0 { run_time.max(0.001) } else { run_time };
        Ok(Self {
            job_number: fields[0],
            is_partial,
            submitted: (submitted != UNKNOWN)
                .then(|| convert_time("submit time", submitted))
                .transpose()?,
            run_time: (run_time >= 0.0).then(|| convert_time("run time", run_time)).transpose()?,
            processors: processors.map(|count| count.ceil() as u64),
        })
    }

    /// Only a job's first partial execution needs a submit time.
    fn add_execution(&mut self, other: &Self) {
        self.submitted = self.submitted.into_iter().chain(other.submitted).min();
        self.run_time = (self.run_time.zip(other.run_time))
            .map(|(sum, part)| Span::from_millis(sum.millis() + part.millis()).min(Span::MAX));
        self.processors = self.processors.max(other.processors);
    }

    fn to_record(&self) -> Option<Record> {
        Some(Record {
            submitted: self.submitted?,
            run_time: self.run_time.filter(|run_time| *run_time > Span::ZERO)?,
            processors: self.processors?,
        })
    }
}

fn convert_time(name: &str, seconds: f64) -> Result<Span, InputError> {
    if (0.0..=Span::MAX.seconds()).contains(&seconds) {
        Ok(Span::from_millis((seconds * 1000.0).round() as u64))
    } else {
        Err(InputError::new(format!("a {name} of {seconds} s is not from 0 to 1,000 years")))
    }
}
