//! `sweep`.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use clap::Args;
use shakedown_faults::InputError;

use super::{
    ScenarioArgs,
    batch::BatchArgs,
    console::{self, Console},
    means::few_means,
    signals::{exit_interrupted, interrupt_on_signal},
};
use crate::{
    Catalog, Verdict,
    stream::one_line,
    sweep::{self, Results, split_values},
};

/// The most notes, and the most idle faults, that are printed.
const MAX_PRINTED_LINES: usize = 100;

const EXAMPLES: &str = "\
Examples:
  shakedown sweep heartbeat-crash --seeds 100 --vary params.hosts=5,10,20 --out results
  shakedown sweep mine.toml --seeds 100 --vary system=acft,cow --baseline system=cow \\
      --vary 'fault.churn.mtbf=10s,30s,90s' --out results

Run the same command again to resume. The exit status is 0 once every row is written, whatever
the runs' verdicts. If a scripted fault acts in no run of a cell, the cell's runs fail.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Sweep {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// How many seeds for each cell, counting up from the scenario's
    #[arg(long, value_name = "N")]
    seeds: u64,
    /// The folder for runs.csv, summary.csv and report.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Try each of these values for a key; several make a grid
    #[arg(long, value_name = "KEY=A,B,C")]
    vary: Vec<String>,
    /// Compare each cell with the one that has this value; the default is the first varied
    #[arg(long, value_name = "KEY=A")]
    baseline: Vec<String>,
    #[command(flatten)]
    batch: BatchArgs,
}

impl Sweep {
    pub fn execute(self, catalog: &Catalog, console: Console) -> Result<Verdict, InputError> {
        let mut sweep = sweep::Sweep::new(self.scenario.load(catalog)?, self.seeds)
            .jobs(self.batch.threads.jobs)
            .shard(self.batch.shard.unwrap_or_default());
        for setting in &self.vary {
            let at = |error: InputError| error.at(format!("--vary {setting}"));
            let halves = setting.split_once('=');
            let (key, values) = halves.ok_or_else(|| at(InputError::new("write KEY=A,B,C")))?;
            sweep = sweep.vary(key, split_values(values).map_err(at)?);
        }
        for setting in &self.baseline {
            let wrong = || InputError::new(format!("--baseline {setting}: write KEY=A"));
            let (key, value) = setting.split_once('=').ok_or_else(wrong)?;
            sweep = sweep.baseline(key, value);
        }

        carry_out(sweep, catalog, &self.out, console, few_means)
    }
}

/// Runs `sweep` as the command does, with a progress bar and a clean stop on Ctrl-C. `tables` gives
/// the text that a person sees of its results.
pub fn carry_out(
    sweep: sweep::Sweep,
    catalog: &Catalog,
    folder: &Path,
    console: Console,
    tables: fn(&Results) -> String,
) -> Result<Verdict, InputError> {
    let mut sweep = sweep.interrupted_by(interrupt_on_signal());
    sweep.program = console::program();
    let (bar, mut shown) = (console.progress(0), None::<Instant>);
    let results = sweep.run_watched(catalog, folder, |done, total| {
        if shown.is_none_or(|shown| shown.elapsed().as_millis() >= 50) || done == total {
            bar.set_length(total);
            bar.set_position(done);
            bar.set_message(format!("{done} of {total} runs"));
            // The runs of an earlier start say nothing of the pace.
            if shown.replace(Instant::now()).is_none() {
                bar.reset_eta();
            }
        }
    });
    bar.finish_and_clear();
    conclude(&results?, console, tables)
}

/// Prints what a sweep or a merge found.
pub(super) fn conclude(
    results: &Results,
    console: Console,
    tables: fn(&Results) -> String,
) -> Result<Verdict, InputError> {
    console.print(results, || tell(results, tables))?;
    if !results.finished {
        exit_interrupted();
    }
    Ok(Verdict::Pass)
}

fn tell(results: &Results, tables: fn(&Results) -> String) -> String {
    let Results { runs, planned, resumed, failed, unknown, .. } = results;
    if !results.finished && *planned == 0 {
        return "Stopped before the first run.\n".into();
    } else if !results.finished {
        return format!("Stopped after {runs} of {planned} runs. The same command resumes.\n");
    }
    let mut text = tables(results);
    for note in results.notes.iter().take(MAX_PRINTED_LINES) {
        text += &format!("Note:   {}\n", one_line(note.clone()));
    }
    if let omitted @ 1.. = results.notes.len().saturating_sub(MAX_PRINTED_LINES) {
        text += &format!("Note:   and {omitted} more in summary.csv\n");
    }
    text += &format!("Runs:   {runs}, of which {failed} failed");
    text.extend((*unknown > 0).then(|| format!(" and {unknown} are unknown")));
    text.extend((*resumed > 0).then(|| format!("; {resumed} were already done")));
    text += "\n";
    text.extend(results.files.iter().map(|file| format!("Wrote:  {}\n", file.display())));
    text.extend(
        results
            .describe_idle_faults()
            .take(MAX_PRINTED_LINES)
            .map(|line| format!("FAIL    {line}; change it, or mark it `optional = true`\n")),
    );
    text
}
