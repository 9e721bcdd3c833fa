//! `completions`.

use clap::{Command, builder::PossibleValuesParser};
use clap_complete::Shell;
use shakedown_faults::InputError;

use super::console::{self, Console};
use crate::Catalog;

pub(super) const EXAMPLES: &str = "\
Examples, each for its shell's start-up file:
  source <(shakedown completions bash)
  source <(shakedown completions zsh)
  shakedown completions fish | source
  shakedown completions powershell | Out-String | Invoke-Expression";

pub(super) fn print(
    mut command: Command,
    shell: Shell,
    catalog: &Catalog,
    console: Console,
) -> Result<(), InputError> {
    let systems: Vec<String> = catalog.systems().map(|(name, _)| name.to_owned()).collect();
    let scenarios: Vec<String> = catalog.scenarios().map(str::to_owned).collect();
    command = offer(command, "describe", "system", &systems);
    command = offer(command, "show", "scenario", &scenarios);
    // bash turns to files if no name fits. zsh would no longer offer any.
    if shell == Shell::Bash {
        let both = [systems, scenarios].concat();
        for subcommand in ["run", "search", "sweep"] {
            command = offer(command, subcommand, "scenario", &both);
        }
    }
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, console::program(), &mut script);
    let script = String::from_utf8_lossy(&script);
    console.print(&serde_json::json!({ "script": script }), || script.to_string())
}

fn offer(command: Command, subcommand: &str, argument: &str, names: &[String]) -> Command {
    // The script would run any other name as code.
    let names = names.iter().filter(|name| console::quote(name) == **name).cloned();
    let names = PossibleValuesParser::new(names);
    command.mut_subcommand(subcommand, |it| it.mut_arg(argument, |it| it.value_parser(names)))
}
