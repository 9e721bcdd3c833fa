//! The labs, and the crate that a student gets.

use std::{fs, io, path::Path};

use serde::{Deserialize, Serialize};
use shakedown::InputError;

use super::{
    FORMAT, cannot,
    source::{Source, checkout},
};

/// The one file that a student edits.
pub const ACTOR: &str = "src/actor.rs";
const MARKER: &str = "lab.toml";

pub struct Lab {
    pub name: &'static str,
    page: &'static str,
    pub starter: &'static str,
    /// The sources that are the teacher's, each with its path.
    given: [(&'static str, &'static str); 4],
}

macro_rules! text {
    ($folder:literal, $file:literal) => {
        include_str!(concat!("../../labs/", $folder, "/", $file))
    };
}

macro_rules! labs {
    ($($name:literal),* $(,)?) => {
        [$(Lab {
            name: $name,
            page: text!($name, "README.md"),
            starter: text!($name, "actor.rs"),
            given: [
                ("src/lib.rs", text!("common", "lib.rs")),
                ("src/messages.rs", text!($name, "messages.rs")),
                ("src/environment.rs", text!($name, "environment.rs")),
                ("src/tests.rs", text!($name, "tests.rs")),
            ],
        }),*]
    };
}

pub static LABS: &[Lab] = &labs![
    "failure-detection",
    "exactly-once",
    "checkpoint",
    "failover",
    "byzantine-voting",
    "gossip",
];

/// What `lab start` leaves for `lab grade`.
#[derive(Serialize, Deserialize)]
pub struct Marker {
    format: u32,
    pub lab: String,
    pub source: Source,
}

impl Marker {
    pub fn read(dir: &Path) -> Result<Self, InputError> {
        let path = dir.join(MARKER);
        let text = fs::read_to_string(&path).map_err(|error| {
            cannot("read", &path)(error).at("this is not a folder that `lab start` made")
        })?;
        // The format comes first, since another may have other keys.
        let read = |table: toml::Table| match table.get("format") {
            Some(format) if format.as_integer() != Some(FORMAT.into()) => {
                Err(InputError::new(format!("format {format} needs another version of shakedown")))
            }
            _ => table.try_into().map_err(InputError::new),
        };
        text.parse()
            .map_err(InputError::new)
            .and_then(read)
            .map_err(|error| error.at(path.display()))
    }
}

impl Lab {
    pub fn named(name: &str) -> Result<&'static Self, InputError> {
        let unknown = || InputError::unknown("lab", name, LABS.iter().map(|lab| lab.name));
        LABS.iter().find(|lab| lab.name == name).ok_or_else(unknown)
    }

    pub fn title(&self) -> &'static str {
        self.page.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    /// Whether the lab in `dir` has the tests and the environment that this program grades with.
    pub fn has_current_tests(&self, dir: &Path) -> bool {
        self.given.iter().all(|(path, expected)| {
            fs::read_to_string(dir.join(path)).is_ok_and(|text| text.lines().eq(expected.lines()))
        })
    }

    /// Makes a student's folder. Its files appear only once all are written.
    pub fn start(&self, dir: &Path, source: &Source) -> Result<(), InputError> {
        let refuse = |why: &str| Err(InputError::new(format!("{} {why}", dir.display())));
        let whole = std::path::absolute(dir).map_err(cannot("find", dir))?;
        let real = whole.ancestors().find_map(|folder| folder.canonicalize().ok());
        let root = checkout().and_then(|root| root.canonicalize().ok());
        if real.zip(root).is_some_and(|(real, root)| real.starts_with(root)) {
            return refuse("is inside shakedown's checkout; choose a folder outside it");
        }
        if dir.exists() {
            if fs::read_dir(dir).map_err(cannot("use", dir))?.next().is_some() {
                return refuse("is not empty, and a lab never overwrites work");
            }
            // A rename would pull the folder from under a shell that stands in it.
            let draft = tempfile::tempdir_in(dir).map_err(cannot("write in", dir))?;
            self.write_crate(draft.path(), self.name, source)?;
            return move_contents(draft.path(), dir).map_err(cannot("write in", dir));
        }
        let parent = whole.parent().unwrap_or(&whole);
        fs::create_dir_all(parent).map_err(cannot("create", parent))?;
        let holder = tempfile::tempdir_in(parent).map_err(cannot("write in", parent))?;
        let draft = holder.path().join("lab");
        self.write_crate(&draft, self.name, source)?;
        fs::rename(draft, dir).map_err(cannot("create", dir))
    }

    /// Writes the starter as the package `name`.
    pub fn write_crate(&self, dir: &Path, name: &str, source: &Source) -> Result<(), InputError> {
        let manifest = format!(
            include_str!("../../labs/common/manifest.toml"),
            name = name,
            harness = source.dependency("harness"),
            node = source.dependency("harness/node"),
        );
        let marker = Marker { format: FORMAT, lab: self.name.into(), source: source.clone() };
        self.write_sources(dir, self.starter.as_bytes())?;
        let files = [
            ("README.md", &*format!("{}\n{}", self.page, text!("common", "README.md"))),
            ("Cargo.toml", &manifest),
            // cargo keeps the versions that the lab needs, and drops the rest.
            ("Cargo.lock", include_str!(concat!(env!("OUT_DIR"), "/Cargo.lock"))),
            (".gitignore", "/target\n"),
            ("rustfmt.toml", "use_small_heuristics = \"Max\"\n"),
            (MARKER, &toml::to_string(&marker).expect("a marker is a table")),
        ];
        files.iter().try_for_each(|(path, text)| write(&dir.join(path), text.as_bytes()))
    }

    /// Writes the teacher's sources, with `actor` among them.
    pub fn write_sources(&self, dir: &Path, actor: &[u8]) -> Result<(), InputError> {
        fs::create_dir_all(dir.join("src")).map_err(cannot("create", dir))?;
        self.given.iter().try_for_each(|(path, text)| write(&dir.join(path), text.as_bytes()))?;
        write(&dir.join(ACTOR), actor)
    }
}

fn move_contents(from: &Path, to: &Path) -> io::Result<()> {
    let entries: Vec<_> = fs::read_dir(from)?.collect::<io::Result<_>>()?;
    entries.iter().try_for_each(|entry| fs::rename(entry.path(), to.join(entry.file_name())))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), InputError> {
    fs::write(path, bytes).map_err(cannot("write", path))
}
