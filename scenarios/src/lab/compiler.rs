//! Building an actor with the teacher's tests.
//!
//! cargo builds the dependencies once. Each actor is then compiled by rustc alone, in a fresh
//! folder: no manifest or build script of a student's is read, no stale program can be run in
//! another's place, and there is one process to kill when the time is up.

use std::{
    collections::BTreeSet,
    env,
    ffi::OsString,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use serde::Deserialize;
use shakedown::{InputError, Interrupt, Span};
use tempfile::TempDir;

use super::{cannot, process, project::Lab, source::Source};

const DEPENDENCIES: [&str; 4] = ["actix", "serde", "shakedown", "shakedown_node"];
pub const PROGRAM: &str = "lab.exe";

pub struct Compiler {
    lab: &'static Lab,
    build: PathBuf,
    /// What tells rustc where the dependencies are.
    libraries: BTreeSet<String>,
    /// How long rustc gets for an actor.
    limit: Span,
    interrupt: Interrupt,
}

/// A line of cargo's `--message-format=json`.
#[derive(Deserialize)]
struct Built {
    target: Option<Target>,
    #[serde(default)]
    filenames: Vec<PathBuf>,
    #[serde(default)]
    linked_paths: Vec<String>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

impl Compiler {
    /// Builds the dependencies in the folder `build`.
    pub fn new(
        lab: &'static Lab,
        source: &Source,
        build: &Path,
        limit: Span,
        interrupt: &Interrupt,
    ) -> Result<Self, InputError> {
        let build = std::path::absolute(build).map_err(cannot("find", build))?;
        let mut compiler =
            Self { lab, build, libraries: BTreeSet::new(), limit, interrupt: interrupt.clone() };
        let messages = compiler.build_dependencies(source)?;
        messages
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .for_each(|built| compiler.link(built));
        Ok(compiler)
    }

    /// Gives cargo's messages.
    fn build_dependencies(&self, source: &Source) -> Result<String, InputError> {
        let project = self.scratch()?;
        // Under the lab's name, a student's `cargo test` could take this build for their own.
        self.lab.write_crate(project.path(), "grading", source)?;
        let messages = project.path().join("messages.jsonl");
        let status = Command::new(tool("CARGO", "cargo"))
            // The harness is a dev-dependency, which a plain `build` skips.
            .args(["build", "--tests", "--message-format=json-render-diagnostics", "--target-dir"])
            .arg(&self.build)
            .current_dir(project.path())
            .stdout(File::create(&messages).map_err(cannot("write", &messages))?)
            .spawn()
            .and_then(|cargo| process::wait(cargo, Duration::MAX, &self.interrupt))
            .map_err(cannot("run", Path::new("cargo")))?;
        if !status.is_some_and(|status| status.success()) {
            return Err(InputError::new("cargo could not build the harness, and has said why"));
        }
        fs::read_to_string(&messages).map_err(cannot("read", &messages))
    }

    fn link(&mut self, built: Built) {
        self.libraries.extend(built.linked_paths.iter().map(|path| format!("-L{path}")));
        let Some(Target { name }) = built.target.filter(|target| !target.name.contains('-')) else {
            return;
        };
        for file in &built.filenames {
            self.libraries
                .extend(file.parent().map(|folder| format!("-Ldependency={}", folder.display())));
            if DEPENDENCIES.contains(&&*name) && file.extension() == Some("rlib".as_ref()) {
                self.libraries.insert(format!("--extern={name}={}", file.display()));
            }
        }
    }

    fn scratch(&self) -> Result<TempDir, InputError> {
        fs::create_dir_all(&self.build)
            .and_then(|()| TempDir::with_prefix_in("grading-", &self.build))
            .map_err(cannot("write in", &self.build))
    }

    /// A folder with the program in it, or the compiler's complaint.
    pub fn compile(&self, actor: &[u8]) -> Result<Result<TempDir, String>, InputError> {
        let folder = self.scratch()?;
        self.lab.write_sources(folder.path(), actor)?;
        let mut rustc = Command::new(tool("RUSTC", "rustc"));
        rustc
            .args(["src/lib.rs", "--test", "--edition=2024", "--crate-name=lab", "-o", PROGRAM])
            .args(["--cap-lints=allow", "--error-format=short"])
            .args(&self.libraries)
            .current_dir(folder.path());
        let limit = self.limit;
        let ended = process::run(rustc, "", limit.into(), &self.interrupt)
            .map_err(cannot("run", "rustc".as_ref()))?;
        Ok(match ended.status {
            Some(status) if status.success() => Ok(folder),
            Some(_) => Err(format!("does not compile: {}", ended.output)),
            None => Err(format!("does not compile within {limit}")),
        })
    }
}

fn tool(variable: &str, default: &str) -> OsString {
    env::var_os(variable).unwrap_or_else(|| default.into())
}
