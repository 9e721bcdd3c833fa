//! The `lab` commands.

mod class;
mod compiler;
mod grade;
mod grader;
mod process;
mod project;
mod source;

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::json;
use shakedown::{
    InputError, Interrupt, Verdict,
    cli::{Console, backend::interruptible},
};

use self::{
    grader::{Grader, Rules},
    project::{ACTOR, LABS, Lab, Marker},
    source::SourceArgs,
};

/// The version of the files and the JSON that these commands write.
const FORMAT: u32 = 1;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the labs, in the order in which they are taught
    List,
    /// Make a folder with a lab's page, starter and tests
    #[command(after_help = "Example:\n  shakedown lab start exactly-once my-lab")]
    Start {
        /// The lab's name
        name: String,
        /// A new or empty folder
        dir: PathBuf,
        #[command(flatten)]
        source: SourceArgs,
    },
    /// Score the actor in a lab's folder
    #[command(after_help = "Example:\n  shakedown lab grade my-lab --seed 4711")]
    Grade {
        /// The folder that `lab start` made
        #[arg(default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        rules: Rules,
    },
    /// Score a folder of submissions into a CSV file. This runs the students' code as you
    GradeAll(class::GradeAll),
}

impl Command {
    pub fn execute(self, console: Console) -> Result<Verdict, InputError> {
        let done = |()| Verdict::Pass;
        interruptible(|interrupt| match self {
            Self::List => list(console).map(done),
            // It takes only a moment, so it is left to finish.
            Self::Start { name, dir, source } => {
                start(Lab::named(&name)?, &dir, source, console).map(done)
            }
            Self::Grade { dir, rules } => grade(&dir, rules, interrupt, console),
            Self::GradeAll(class) => class.execute(interrupt, console).map(done),
        })
    }
}

fn list(console: Console) -> Result<(), InputError> {
    let labs = LABS.iter().map(|lab| json!({ "name": lab.name, "title": lab.title() }));
    console.print(&json!({ "labs": labs.collect::<Vec<_>>() }), || {
        LABS.iter().map(|lab| format!("{:18} {}\n", lab.name, lab.title())).collect()
    })
}

fn start(lab: &Lab, dir: &Path, source: SourceArgs, console: Console) -> Result<(), InputError> {
    let source = source.resolve()?;
    lab.start(dir, &source)?;
    console.print(
        &json!({ "lab": lab.name, "dir": dir.to_string_lossy(), "source": source }),
        || {
            format!(
                "Started {} in {}\nThere, read README.md, edit {ACTOR}, and run `cargo test`.\n\
             For a score, run `shakedown lab grade`.\n",
                lab.name,
                dir.display()
            )
        },
    )
}

fn grade(
    dir: &Path,
    rules: Rules,
    interrupt: &Interrupt,
    console: Console,
) -> Result<Verdict, InputError> {
    let Marker { lab, source, .. } = Marker::read(dir)?;
    let actor = dir.join(ACTOR);
    let code = std::fs::read(&actor).map_err(cannot("read", &actor))?;
    let lab = Lab::named(&lab)?;
    let grader = Grader::new(lab, &source, rules, &dir.join("target"), interrupt)?;
    let grade = grader.grade(&code)?;
    console.print(&grade, || {
        if lab.has_current_tests(dir) {
            return grade.to_string();
        }
        format!(
            "{grade}The tests in {} differ from the graded ones. To get those, run \
             `shakedown lab start {} DIR` and copy {ACTOR} there.\n",
            dir.display(),
            lab.name
        )
    })?;
    Ok(if grade.score == grade.out_of { Verdict::Pass } else { Verdict::Fail })
}

/// Puts an error of the file system into words.
fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> InputError + use<> {
    let what = format!("cannot {verb} {}", path.display());
    move |error| InputError::new(format!("{what}: {error}"))
}
