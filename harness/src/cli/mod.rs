//! The command line, for any [`Catalog`] of systems.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     shakedown::cli::main(&shakedown::Catalog::new()) // add `.system::<YourSystem>()`
//! }
//! ```

mod batch;
mod browse;
mod check;
mod completions;
mod console;
mod means;
mod merge;
mod run;
mod search;
mod signals;
mod sweep;

use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use shakedown_faults::InputError;

pub use self::console::Console;
use crate::{Catalog, Scenario, Verdict};

/// What only the `shakedown` program's own commands need. Any release may change it.
#[doc(hidden)]
pub mod backend {
    pub use super::{batch::Jobs, signals::interruptible, sweep::carry_out};
    pub use crate::sweep::sheet::Sheet;
}

/// Chaos tests for actors in a simulated cluster.
#[derive(Parser)]
#[command(name = "shakedown", version, after_help = AFTER_HELP)]
struct Cli<Own: Subcommand> {
    #[command(subcommand)]
    command: AnyCommand<Own>,
    /// Print one JSON object, and nothing else, on stdout
    #[arg(long, global = true)]
    json: bool,
}

const AFTER_HELP: &str = "\
Examples:
  shakedown list
  shakedown describe acft
  shakedown run acft-migration

Exit status: 0 pass, 1 fail, 2 bad input, 3 unknown (a checker had no verdict).";

#[derive(Subcommand)]
enum AnyCommand<Own: Subcommand> {
    #[command(flatten)]
    BuiltIn(Box<Command>),
    #[command(flatten)]
    Own(Own),
}

#[derive(Subcommand)]
enum NoCommand {}

#[derive(Subcommand)]
enum Command {
    /// List the systems and the built-in scenarios
    List,
    /// Show a system's parameters, hosts, properties and metrics
    #[command(after_help = "Example:\n  shakedown describe acft")]
    Describe {
        /// The system's name
        system: String,
    },
    /// Print a built-in scenario's file, to start your own from
    #[command(after_help = "Example:\n  shakedown show acft-migration > mine.toml")]
    Show {
        /// The scenario's name
        scenario: String,
    },
    /// Run a scenario once, and tell its story
    Run(run::Run),
    /// Look for failures under random faults, and shrink each to a small scenario
    Search(search::Search),
    /// Run a grid of settings over many seeds, for tables and plots with error bars
    Sweep(sweep::Sweep),
    /// Join the shards of a sweep or a search
    Merge(merge::Merge),
    /// Check that a recorded history of operations is linearizable
    Check(check::Check),
    /// Print a script that completes commands in your shell
    #[command(after_help = completions::EXAMPLES)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The scenario that a command works on.
#[derive(Args)]
struct ScenarioArgs {
    /// A TOML file, a built-in scenario, or a system to run at its defaults
    scenario: String,
    /// Change a key of the scenario, as in params.hosts=9 or fault.NAME.rate=0.1
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl ScenarioArgs {
    fn load(&self, catalog: &Catalog) -> Result<Scenario, InputError> {
        Scenario::load(&self.scenario, catalog, &self.set)
    }

    /// The arguments as a shell takes them.
    fn quoted(&self) -> String {
        let settings = self.set.iter().map(|setting| format!(" --set {}", console::quote(setting)));
        console::quote(&self.scenario) + &settings.collect::<String>()
    }
}

/// Reads the process's arguments, runs the command, and gives the exit status.
pub fn main(catalog: &Catalog) -> ExitCode {
    main_with(catalog, |none: NoCommand, _| match none {})
}

/// As [`main`], with subcommands of your own, which `execute` runs. They share `--json`, the
/// completions and the exit status.
pub fn main_with<Own: Subcommand>(
    catalog: &Catalog,
    execute: impl FnOnce(Own, Console) -> Result<Verdict, InputError>,
) -> ExitCode {
    let (console, outcome) = match Cli::try_parse() {
        Ok(Cli { command: AnyCommand::BuiltIn(command), json }) => {
            (Console { json }, command.execute::<Own>(catalog, Console { json }))
        }
        Ok(Cli { command: AnyCommand::Own(command), json }) => {
            (Console { json }, execute(command, Console { json }))
        }
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|word| word == "--json") => (
            Console { json: true },
            Err(InputError::new(usage.to_string().trim_start_matches("error: "))),
        ),
        Err(usage) => usage.exit(),
    };
    ExitCode::from(match outcome {
        Ok(Verdict::Pass) => 0,
        Ok(Verdict::Fail) => 1,
        Ok(Verdict::Unknown) => 3,
        Err(error) => {
            console.refuse(&error);
            2
        }
    })
}

impl Command {
    fn execute<Own: Subcommand>(
        self,
        catalog: &Catalog,
        console: Console,
    ) -> Result<Verdict, InputError> {
        let done = |()| Verdict::Pass;
        match self {
            Self::List => browse::list(catalog, console).map(done),
            Self::Describe { system } => browse::describe(catalog, &system, console).map(done),
            Self::Show { scenario } => browse::show(catalog, &scenario, console).map(done),
            Self::Run(run) => run.execute(catalog, console),
            Self::Search(search) => search.execute(catalog, console),
            Self::Sweep(sweep) => sweep.execute(catalog, console),
            Self::Merge(merge) => merge.execute(console),
            Self::Check(check) => check.execute(console),
            Self::Completions { shell } => {
                completions::print(Cli::<Own>::command(), shell, catalog, console).map(done)
            }
        }
    }
}
