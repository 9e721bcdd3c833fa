//! `search`.

use std::{
    io::{self, Write},
    path::PathBuf,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use clap::{ArgGroup, Args};
use shakedown_faults::{InputError, Span};

use super::{
    ScenarioArgs,
    batch::BatchArgs,
    console::{self, Console},
    signals::{exit_interrupted, interrupt_on_signal},
};
use crate::{
    Catalog, Verdict,
    search::{self, Findings, Progress, Strategy},
};

const EXAMPLES: &str = "\
Examples:
  shakedown search raft --seeds 10000
  shakedown search mine.toml --time 10m --out failures
  shakedown search raft --seeds 1000000 --shard 0/8 --out shard-0";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("budget").required(true))]
pub(super) struct Search {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Make this many runs, counting up from the scenario's seed
    #[arg(long, value_name = "N", group = "budget")]
    seeds: Option<u64>,
    /// Search for this long, as in 90s or 10m
    #[arg(long, value_name = "TIME", group = "budget")]
    time: Option<Span>,
    /// Save failures here, and first try those that are here already
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    batch: BatchArgs,
    /// Stop at the first failure
    #[arg(long)]
    first: bool,
    /// Leave failures as they were found
    #[arg(long)]
    no_shrink: bool,
    /// How faults are drawn
    #[arg(long, value_enum, default_value_t)]
    strategy: Strategy,
}

impl Search {
    pub fn execute(self, catalog: &Catalog, console: Console) -> Result<Verdict, InputError> {
        let scenario = self.scenario.load(catalog)?;
        let (bar, runs) = (console.progress(self.time.map_or(0, Span::millis)), AtomicU64::new(0));
        let findings = self.settings().run_watched(&scenario, catalog, |progress| {
            match progress {
                Progress::Started { runs: Some(runs), .. } => bar.set_length(runs),
                Progress::Ran => {
                    let runs = runs.fetch_add(1, Relaxed) + 1;
                    bar.set_message(format!("{runs} runs"));
                    bar.set_position(self.time.map_or(runs, |_| bar.elapsed().as_millis() as u64));
                }
                _ => {}
            }
            if let Some(line) = progress.line() {
                bar.suspend(|| _ = writeln!(io::stderr(), "search: {line}"));
            }
        });
        bar.finish_and_clear();
        report(&findings?, console)
    }

    fn settings(&self) -> crate::Search {
        let search = crate::Search::new().jobs(self.batch.threads.jobs).strategy(self.strategy);
        let mut search = search.interrupted_by(interrupt_on_signal());
        let mut out = "shakedown-failures".to_owned();
        if let Some(shard) = self.batch.shard {
            search = search.shard(shard);
            out = format!("shakedown-shard-{}-of-{}", shard.index(), shard.count());
        }
        search = search.out(self.out.clone().unwrap_or(out.into()));
        search = self.seeds.into_iter().fold(search, crate::Search::seeds);
        search = self.time.into_iter().fold(search, crate::Search::time);
        search = if self.first { search.stop_at_failure() } else { search };
        if self.no_shrink { search.without_shrinking() } else { search }
    }
}

/// Prints what a search, or a merge of its shards, found.
pub(super) fn report(findings: &Findings, console: Console) -> Result<Verdict, InputError> {
    let replay = |failure: &search::Failure| {
        let file = console::quote(&search::near(failure.file.as_ref()?).to_string_lossy());
        Some(format!("{} run {file}", console::program()))
    };
    console.print(findings, || findings.tell(replay))?;
    if findings.interrupted && findings.verdict != Verdict::Fail {
        exit_interrupted();
    }
    Ok(findings.verdict)
}
