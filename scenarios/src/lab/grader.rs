//! Running the teacher's tests on an actor.

use std::{
    env,
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
    process::Command,
};

use shakedown::{InputError, Interrupt, Span};

use super::{
    cannot,
    compiler::{Compiler, PROGRAM},
    grade::{Grade, Outcome, Test},
    process::{self, Ended},
    project::Lab,
    source::Source,
};

/// A limit that suits tests may be too short for the compiler on a busy machine.
const LEAST_TIME_TO_COMPILE: Span = Span::from_secs(120);

#[derive(clap::Args)]
pub struct Rules {
    /// The seed of the scripted scenarios, and the first of the search
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The time limit for each test
    #[arg(long, default_value = "60s", value_name = "TIME")]
    time_limit: Span,
    /// Keep the shared build in this folder, for the next time [default: $CARGO_TARGET_DIR, if set]
    #[arg(long, value_name = "DIR")]
    build_dir: Option<PathBuf>,
}

pub struct Grader {
    lab: &'static Lab,
    rules: Rules,
    compiler: Compiler,
    interrupt: Interrupt,
    /// Each test's full path, with the scripted ones first.
    tests: Vec<String>,
}

impl Grader {
    /// Builds the starter, so that a broken toolchain is an error and not a student's zero.
    pub fn new(
        lab: &'static Lab,
        source: &Source,
        rules: Rules,
        default_build: &Path,
        interrupt: &Interrupt,
    ) -> Result<Self, InputError> {
        if rules.time_limit == Span::ZERO {
            return Err(InputError::new("--time-limit must be more than zero"));
        }
        let cargo_target = env::var_os("CARGO_TARGET_DIR").map(PathBuf::from);
        let build = rules.build_dir.as_deref().or(cargo_target.as_deref()).unwrap_or(default_build);
        let limit = rules.time_limit.max(LEAST_TIME_TO_COMPILE);
        let compiler = Compiler::new(lab, source, build, limit, interrupt)?;
        let starter = compiler
            .compile(lab.starter.as_bytes())?
            .map_err(|problem| InputError::new(problem).at("the starter"))?;
        let mut grader =
            Self { lab, rules, compiler, interrupt: interrupt.clone(), tests: Vec::new() };
        let listed = grader.run_program(starter.path(), &["--list"], "")?.output;
        let tests = listed.lines().filter_map(|line| line.strip_suffix(": test"));
        grader.tests = tests.map(str::to_owned).collect();
        if grader.tests.is_empty() {
            return Err(InputError::new(format!("the starter lists no tests: {listed}")));
        }
        Ok(grader)
    }

    pub fn test_names(&self) -> impl Iterator<Item = &str> {
        self.tests.iter().map(|path| path.rsplit("::").next().unwrap_or(path))
    }

    pub fn grade(&self, actor: &[u8]) -> Result<Grade, InputError> {
        let folder = match self.compiler.compile(actor)? {
            Ok(folder) => folder,
            Err(problem) => return Ok(self.zero(problem)),
        };
        let tests = self.tests.iter().zip(self.test_names()).map(|(path, name)| {
            let receipt = format!("receipt {:016x}", RandomState::new().hash_one(path));
            let arguments = [path, "--exact", "--nocapture"];
            let ended = self.run_program(folder.path(), &arguments, &receipt);
            match ended {
                Ok(ended) => Ok(Test::judge(name, &ended, &receipt)),
                Err(error) if self.interrupt.is_raised() => Err(error),
                // The starter's program ran, so one that does not is the submission's doing.
                Err(error) => Ok(Test {
                    name: name.to_owned(),
                    outcome: Outcome::NotRun,
                    reason: Some(error.to_string()),
                }),
            }
        });
        Ok(Grade::new(self.lab.name, self.rules.seed, tests.collect::<Result<_, _>>()?, None))
    }

    /// The grade of a submission that cannot be run.
    pub fn zero(&self, problem: String) -> Grade {
        let not_run =
            |name: &str| Test { name: name.into(), outcome: Outcome::NotRun, reason: None };
        let tests = self.test_names().map(not_run).collect();
        Grade::new(self.lab.name, self.rules.seed, tests, Some(problem))
    }

    fn run_program(
        &self,
        folder: &Path,
        arguments: &[&str],
        receipt: &str,
    ) -> Result<Ended, InputError> {
        let path = folder.join(PROGRAM);
        let mut program = Command::new(&path);
        // Settings in the grader's own shell must not change a score.
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().starts_with("SHAKEDOWN_") {
                program.env_remove(name);
            }
        }
        program
            .args(arguments)
            .env("SHAKEDOWN_SEED", self.rules.seed.to_string())
            .env("SHAKEDOWN_OUT", folder)
            .env("SHAKEDOWN_GRADING", "1")
            .current_dir(folder);
        process::run(program, receipt, self.rules.time_limit.into(), &self.interrupt)
            .map_err(cannot("run", &path))
    }
}
