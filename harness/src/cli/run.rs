//! `run`.

use std::path::{Path, PathBuf};

use clap::Args;
use shakedown_faults::{InputError, Span};

use super::{
    ScenarioArgs,
    console::{self, Console},
    signals::exit_on_signal,
};
use crate::{Catalog, Engine, Options, Report, Scenario, Sim, Verdict};

/// How many times a run stops to move the progress bar.
const PARTS: u64 = 500;

const EXAMPLES: &str = "\
Examples:
  shakedown run acft-migration
  shakedown run mine.toml --seed 3 --html run.html --trace run.jsonl
  shakedown run heartbeat --set params.hosts=1000 --json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Run {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Use this seed instead of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// fast or turmoil; both give the same trace [default: fast]
    #[arg(long)]
    engine: Option<Engine>,
    /// Write every event to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write a page that shows the run, to open in a browser
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Run {
    pub fn execute(self, catalog: &Catalog, console: Console) -> Result<Verdict, InputError> {
        let scenario = self.scenario.load(catalog)?;
        if self.trace.is_some() || self.html.is_some() {
            self.check_outputs(&scenario, catalog)?;
            exit_on_signal();
        }
        let options = Options {
            engine: self.engine,
            story: !console.json,
            trace: self.trace.clone(),
            record: if self.html.is_some() { Options::default().record } else { 0 },
            ..Options::bare(self.seed.unwrap_or(scenario.seed))
        };
        let bar = console.progress(PARTS);
        let report = scenario.run_watched(catalog, Sim::with(options), PARTS, |now, end| {
            // A quick run would only flicker.
            if bar.elapsed().as_millis() > 300 {
                bar.set_position(now.millis() * PARTS / end.millis());
                bar.set_message(format!("{} of {end}", roughly(now)));
            }
        });
        bar.finish_and_clear();
        let report = report?;
        self.html.iter().try_for_each(|path| report.write_html(path))?;
        console.print(&report, || self.tell(&report))?;
        Ok(report.verdict)
    }

    /// Refuses to write over a file that the run reads or writes.
    fn check_outputs(&self, scenario: &Scenario, catalog: &Catalog) -> Result<(), InputError> {
        let mut sim = Sim::with(Options::bare(scenario.seed));
        sim.dismiss();
        scenario.set_up(catalog, &mut sim).map_err(|error| scenario.locate(error))?;
        let inputs = sim.input_files().into_iter().map(|file| sim.files.folder.join(file));
        let identity =
            |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let mut taken: Vec<_> = inputs
            .chain([PathBuf::from(&self.scenario.scenario)])
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        for output in [&self.trace, &self.html].into_iter().flatten() {
            if identity(output).is_some_and(|output| taken.contains(&output)) {
                return Err(InputError::new(format!(
                    "{} is another of this run's files; choose a new name",
                    output.display()
                )));
            }
            taken.extend(identity(output));
        }
        Ok(())
    }

    fn tell(&self, report: &Report) -> String {
        let mut text = format!("{}\n\n{report}", report.snapshot().trim_end());
        if report.verdict == Verdict::Fail {
            let (program, scenario) = (console::program(), self.scenario.quoted());
            text += &format!("\nDigest: {}", report.digest);
            text += &format!("\nReplay: {program} run {scenario} --seed {}", report.seed);
            text += &if report.engine == Engine::Fast {
                "\n".into()
            } else {
                format!(" --engine {}\n", report.engine)
            };
            if self.trace.is_none() && self.html.is_none() {
                text += "Trace:  add --html run.html or --trace run.jsonl\n";
            }
        }
        let files = [("Trace:", &self.trace), ("View:", &self.html)];
        let written = files
            .into_iter()
            .filter_map(|(label, path)| Some(format!("{label:8}{}\n", path.as_ref()?.display())));
        text + &written.collect::<String>()
    }
}

/// `time` in its largest whole unit.
fn roughly(time: Span) -> Span {
    let unit = [86_400_000, 3_600_000, 60_000].into_iter().find(|unit| time.millis() >= 2 * unit);
    Span::from_millis(time.millis() - time.millis() % unit.unwrap_or(1000))
}
