//! `compare`: every system that executes jobs, under the same faults.

use std::path::{Path, PathBuf};

use clap::Args;
use shakedown::{
    Catalog, InputError, Scenario, Sweep, Verdict,
    cli::{
        Console,
        backend::{Jobs, carry_out},
    },
    sweep::{Cell, Results},
};

const SCENARIO: &str = include_str!("../experiments/comparison.toml");
/// The first is the baseline.
const SYSTEMS: [&str; 13] = [
    "acft",
    "aftrc",
    "bft",
    "cow",
    "ftcloud",
    "ftm",
    "ftws",
    "gossip",
    "haproxy",
    "llft",
    "mapreduce",
    "mpi",
    "sla",
];
const PROFILES: [&str; 5] = ["none", "crashes", "partitions", "lies", "log"];
const METRICS: [&str; 5] =
    ["availability", "wrong_results", "turnaround_s", "messages_sent", "vm_seconds"];

const EXAMPLES: &str = "\
Examples:
  shakedown compare --log infinitehbd_fault_trace.json --out comparison
  shakedown compare --systems acft,ftm --set params.job_interval=30s --out light-load";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
    /// A failure log to replay, beside the other sets of faults
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The folder for the tables and plots
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many seeds for each system and profile
    #[arg(long, value_name = "N", default_value_t = 50)]
    seeds: u64,
    /// The systems, with the baseline first
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', default_values = SYSTEMS, value_parser = SYSTEMS, hide_default_value = true)]
    systems: Vec<String>,
    /// Change a key of the scenario, which report.html shows
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    threads: Jobs,
}

impl Compare {
    pub fn execute(self, catalog: &Catalog, console: Console) -> Result<Verdict, InputError> {
        let mut keys = self.set.iter().filter_map(|setting| setting.split('=').next());
        if let Some(key) = keys.find(|key| ["system", "profile"].contains(&key.trim())) {
            return Err(InputError::new(format!("--set {key}: `compare` varies that key itself")));
        }
        let settings: Vec<String> =
            self.log.as_deref().map(log_setting).into_iter().chain(self.set).collect();
        let profiles =
            PROFILES.into_iter().filter(|&profile| profile != "log" || self.log.is_some());
        let scenario = Scenario::from_text("comparison.toml", SCENARIO, &settings)?;
        let sweep = Sweep::new(scenario, self.seeds)
            .vary("system", &self.systems)
            .vary("profile", profiles)
            .jobs(self.threads.jobs);
        carry_out(sweep, catalog, &self.out, console, tables)
    }
}

fn log_setting(file: &Path) -> String {
    format!("profiles.log.0.file={}", toml::Value::from(file.to_string_lossy().as_ref()))
}

/// One table for each profile, with a row for each system.
fn tables(results: &Results) -> String {
    let mut text = String::from("Means ± 95% confidence\n\n");
    for profile in PROFILES {
        let cells: Vec<&Cell> =
            results.cells.iter().filter(|cell| cell.settings[1].1 == profile).collect();
        if cells.is_empty() {
            text += "No failure log was replayed. Name one with --log.\n\n";
            continue;
        }
        text += &line(&profile.to_uppercase(), METRICS.map(String::from));
        for cell in cells {
            let mean =
                |metric| cell.metrics.get(metric).map_or("-".into(), |of| of.estimate.to_string());
            text += &line(&cell.settings[0].1, METRICS.map(mean));
        }
        text += "\n";
    }
    text
}

fn line(name: &str, columns: [String; 5]) -> String {
    let text =
        columns.iter().fold(format!("{name:12}"), |text, column| format!("{text}{column:17} "));
    format!("{}\n", text.trim_end())
}
