//! Grading a folder of submissions.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use shakedown::{
    InputError, Interrupt,
    cli::{Console, backend::Sheet},
};

use super::{
    FORMAT, cannot,
    grade::Grade,
    grader::{Grader, Rules},
    project::{ACTOR, Lab},
    source::SourceArgs,
};

const MOST_BYTES: u64 = 1 << 20;

const EXAMPLE: &str = "\
Example:
  shakedown lab grade-all exactly-once submissions --out grades.csv --seed 4711";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct GradeAll {
    /// The lab's name
    name: String,
    /// Holds a folder, or a file STUDENT.rs, for each student
    submissions: PathBuf,
    /// The CSV file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Serialize)]
struct Row {
    student: String,
    #[serde(flatten)]
    grade: Grade,
}

impl GradeAll {
    pub fn execute(self, interrupt: &Interrupt, console: Console) -> Result<(), InputError> {
        let (lab, source) = (Lab::named(&self.name)?, self.source.resolve()?);
        let submissions = submissions(&self.submissions, &self.out)?;
        let build = tempfile::tempdir().map_err(cannot("write in", &std::env::temp_dir()))?;
        let seed = self.rules.seed.to_string();
        let grader = Grader::new(lab, &source, self.rules, build.path(), interrupt)?;

        let mut headings = vec!["student", "score", "out_of"];
        headings.extend(grader.test_names().chain(["reason", "lab", "seed", "format"]));
        let (mut sheet, mut rows) = (Sheet::create(&self.out, &headings)?, Vec::new());
        for (student, path) in submissions {
            let grade = match read_actor(&path) {
                Ok(actor) => grader.grade(&actor)?,
                Err(problem) => grader.zero(problem.to_string()),
            };
            _ = writeln!(io::stderr(), "{student}: {} of {}", grade.score, grade.out_of);
            sheet
                .texts([&student])
                .numbers([grade.score as f64, grade.out_of as f64])
                .texts(grade.tests.iter().map(|test| test.outcome.to_string()))
                .texts([grade.first_reason(), lab.name, &seed, &FORMAT.to_string()])
                .end_row();
            rows.push(Row { student, grade });
        }
        sheet.finish()?;
        let out = self.out.to_string_lossy();
        console.print(&serde_json::json!({ "out": out, "submissions": rows }), || {
            let full = rows.iter().filter(|row| row.grade.score == row.grade.out_of).count();
            format!("Graded {}, of which {full} with full marks: {out}\n", rows.len())
        })
    }
}

/// Each student's name and what they handed in, in order. Nothing but litter goes without a row.
fn submissions(folder: &Path, out: &Path) -> Result<Vec<(String, PathBuf)>, InputError> {
    if folder.join(ACTOR).exists() {
        let why = "is one submission; give the folder that holds them all, or use `lab grade`";
        return Err(InputError::new(format!("{} {why}", folder.display())));
    }
    let (mut found, out) = (Vec::new(), out.canonicalize().ok());
    for entry in fs::read_dir(folder).map_err(cannot("read", folder))? {
        let entry = entry.map_err(cannot("read", folder))?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let is_litter =
            name.starts_with('.') || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&&*name);
        if !is_litter && (out.is_none() || path.canonicalize().ok() != out) {
            found.push((name.strip_suffix(".rs").unwrap_or(&name).to_owned(), path));
        }
    }
    if found.is_empty() {
        return Err(InputError::new(format!("{} holds no submissions", folder.display())));
    }
    found.sort();
    Ok(found)
}

fn read_actor(submission: &Path) -> Result<Vec<u8>, InputError> {
    let file = if submission.is_dir() {
        actor_in(submission)?
    } else if submission.extension() == Some("rs".as_ref()) {
        submission.to_owned()
    } else {
        return Err(InputError::new("neither a folder nor a .rs file; unpack an archive first"));
    };
    // A link could lead to another student's work.
    let about = fs::symlink_metadata(&file).map_err(cannot("read", &file))?;
    if !about.is_file() || about.len() > MOST_BYTES {
        return Err(InputError::new("the actor is not a plain file of at most 1 MiB"));
    }
    fs::read(&file).map_err(cannot("read", &file))
}

/// The actor in a student's folder, or in a folder within it, as unpacking an archive leaves it.
fn actor_in(folder: &Path) -> Result<PathBuf, InputError> {
    let directly_in = |folder: &Path| {
        [ACTOR, "actor.rs"].into_iter().map(|name| folder.join(name)).find(|file| file.exists())
    };
    if let Some(file) = directly_in(folder) {
        return Ok(file);
    }
    let entries = fs::read_dir(folder).map_err(cannot("read", folder))?.flatten();
    let mut nested = entries.filter_map(|entry| directly_in(&entry.path()));
    match (nested.next(), nested.next()) {
        (Some(file), None) => Ok(file),
        (Some(_), Some(_)) => Err(InputError::new(format!("more than one {ACTOR}"))),
        (None, _) => Err(InputError::new(format!("no {ACTOR}"))),
    }
}
