//! `merge`.

use std::path::PathBuf;

use clap::Args;
use shakedown_faults::InputError;

use super::{console::Console, means::few_means, search, signals::exit_on_signal, sweep};
use crate::{
    Verdict,
    batch::{Work, gather},
};

const EXAMPLES: &str = "\
Example:
  shakedown merge shards/* --out results";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Merge {
    /// The folder of each shard, in any order
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The folder for the whole
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Merge {
    pub fn execute(self, console: Console) -> Result<Verdict, InputError> {
        exit_on_signal();
        match gather(&self.shards)?[0].1.work {
            Work::Search => {
                search::report(&crate::search::merge(&self.shards, &self.out)?, console)
            }
            Work::Sweep => {
                sweep::conclude(&crate::sweep::merge(&self.shards, &self.out)?, console, few_means)
            }
        }
    }
}
