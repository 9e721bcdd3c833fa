//! The options that the commands with many runs share.

use clap::Args;

use crate::{Shard, batch::all_cores};

/// The option `--jobs`.
#[derive(Args)]
pub struct Jobs {
    /// How many runs at once; the default is one for each core
    #[arg(long, value_name = "N", default_value_t = all_cores(), hide_default_value = true,
          value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=4096))]
    pub jobs: usize,
}

#[derive(Args)]
pub(super) struct BatchArgs {
    #[command(flatten)]
    pub threads: Jobs,
    /// Do only part I of N, counting from 0, for `merge` to join
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}
