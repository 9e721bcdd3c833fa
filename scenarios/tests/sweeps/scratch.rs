//! A scratch folder in which to run the binary.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

pub const CHURN: &str = r#"
system = "heartbeat"
seed = 7
duration = "20s"
params = { hosts = 2, period = "10s" }

[[fault]]
name = "churn"
kind = "churn"
mtbf = "4s"
mttr = "1s"
"#;

/// 30 runs.
pub const GRID: &str =
    "sweep churn.toml --seeds 5 --vary params.hosts=2,3 --vary fault.churn.mtbf=2s,4s,8s";

pub type Record = BTreeMap<String, String>;

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    /// With `churn.toml` in it.
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("churn.toml", CHURN);
        scratch
    }

    /// With a copy of the files under `tests/sweeps/{directory}` in it.
    pub fn with_fixtures(directory: &str) -> Self {
        let scratch = Self::new();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sweeps").join(directory);
        for (path, text) in scratch.files(source.to_str().unwrap()) {
            scratch.write(path.to_str().unwrap(), text);
        }
        scratch
    }

    /// What a command prints with `--json`. It must exit with `status`.
    #[track_caller]
    pub fn run_json(&self, status: i32, words: &str) -> serde_json::Value {
        let output = self.command(words).arg("--json").output().unwrap();
        let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(status), "{words}\n{json:#}");
        json
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn table(&self, name: &str) -> Vec<Record> {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    /// Every file under `name`, with its text.
    pub fn files(&self, name: &str) -> BTreeMap<PathBuf, String> {
        fn walk(folder: &Path) -> Vec<PathBuf> {
            let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
            paths.flat_map(|path| if path.is_dir() { walk(&path) } else { vec![path] }).collect()
        }
        let root = self.path(name);
        let entry = |path: &PathBuf| {
            (path.strip_prefix(&root).unwrap().to_owned(), fs::read_to_string(path).unwrap())
        };
        walk(&root).iter().map(entry).collect()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shakedown"));
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// All that a command prints. It must exit with `status`.
    #[track_caller]
    pub fn run(&self, status: i32, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{words}\n{text}");
        text
    }

    /// Runs a shell's script, in which `$0` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> std::process::Output {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_shakedown")]).current_dir(self.0.path());
        shell.output().unwrap()
    }

    /// The error of a command whose files may take only this many blocks each, which makes writes
    /// fail as they do on a full disk.
    #[cfg(unix)]
    #[track_caller]
    pub fn run_on_small_disk(&self, blocks: u32, words: &str) -> String {
        let output = self.shell(&format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {words}"));
        let text = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{words}\n{text}");
        text
    }

    #[track_caller]
    pub fn refuses(&self, words: &str, cause: &str) {
        let text = self.run(2, words);
        assert!(text.contains(cause), "{words}\n{text}");
    }
}

pub fn number(record: &Record, column: &str) -> f64 {
    record[column].parse().unwrap()
}
