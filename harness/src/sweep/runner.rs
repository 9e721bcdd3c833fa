//! Checking every cell, and turning a run's number into its row.

use std::{
    collections::{BTreeMap, BTreeSet},
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    time::{Duration, Instant},
};

use shakedown_faults::{Fault, InputError};

use super::{
    Sweep,
    grid::Grid,
    journal::{Failure, Row, Rows},
    plan::{Experiment, Notes, Plan, check_size},
};
use crate::{
    Catalog, Options, Report, Scenario, Shard, Sim, Verdict, batch::Manifest, files::Parsed,
    property, scenario::Inputs,
};

type Measure = fn(&Report) -> f64;

/// What every system has. A system's own metric of the same name takes the place of one.
const COMMON_METRICS: [(&str, Measure); 3] = [
    ("host_downtime_s", |report| report.host_downtime.seconds()),
    ("messages_sent", |report| report.messages.sent as f64),
    ("messages_dropped", |report| report.messages.dropped as f64),
];

/// A resumed sweep repeats at most this many of its runs, and starts none after this long.
const REPLAYS: u64 = 64;
const REPLAY_TIME: Duration = Duration::from_secs(2);

struct PreparedCell {
    /// With every fault optional, since a fault need only act in some run.
    scenario: Scenario,
    /// The faults that were not optional.
    required: Vec<usize>,
}

pub(super) struct Runner<'a> {
    pub plan: Plan,
    catalog: &'a Catalog,
    cells: Vec<PreparedCell>,
    parsed: Parsed,
}

impl<'a> Runner<'a> {
    /// Refuses a sweep if any of its cells is bad input. It gives nothing if it is interrupted.
    pub fn prepare(sweep: &Sweep, catalog: &'a Catalog) -> Result<Option<Self>, InputError> {
        let grid = Grid::new(sweep.axes.clone())?;
        check_size(&grid, sweep.seeds)?;
        let baseline = grid.baseline(&sweep.baseline)?;
        let base = sweep.scenario.restated()?;
        let (mut cells, mut metrics) = (Vec::new(), Vec::new());
        let (mut inputs, mut required_faults) = (Inputs::new(), BTreeMap::new());
        let mut cell_faults = BTreeMap::<usize, BTreeMap<usize, String>>::new();
        let (mut longest, parsed) = (None, Parsed::default());
        for cell in 0..grid.cells() {
            if sweep.interrupt.is_raised() {
                return Ok(None);
            }
            let blame = |error| in_cell(error, &grid, cell);
            let mut scenario = base.varied(&grid.settings(cell)).map_err(blame)?;
            let outline = scenario.outline(catalog, &mut inputs, &parsed).map_err(blame)?;
            longest = longest.max(Some(outline.duration));
            for metric in outline.metrics {
                if !metrics.contains(&metric) {
                    metrics.push(metric);
                }
            }
            if scenario.seed.checked_add(sweep.seeds).is_none() {
                return Err(InputError::new("the seeds count past the largest there is"));
            }
            let mut required = Vec::new();
            for (number, fault) in scenario.faults.iter_mut().enumerate() {
                if !fault.may_be_idle() {
                    required.push(number);
                    let name = describe(number, fault);
                    if *required_faults.entry(number).or_insert_with(|| name.clone()) != name {
                        cell_faults.entry(cell).or_default().insert(number, name);
                    }
                }
                fault.optional = Some(true);
            }
            cells.push(PreparedCell { scenario, required });
        }
        check_keys_count(&grid, &cells, catalog)?;
        // Random faults are spread over the run, whose default length can depend on the parameters.
        for cell in cells.iter_mut().filter(|cell| cell.scenario.chaos.is_some()) {
            cell.scenario.default_duration = longest;
        }
        let common = COMMON_METRICS.map(|(name, _)| name.to_owned());
        metrics.retain(|metric| !common.contains(metric));
        metrics.extend(common);

        let (name, text, settings) = base.origin();
        let notes = Notes {
            program: sweep.program.clone(),
            scenario_name: name.to_owned(),
            scenario_text: text.to_owned(),
            settings,
            baseline,
            required_faults,
            cell_faults,
        };
        let scenario = serde_json::to_value(&base).map_err(InputError::new)?;
        let experiment = Experiment { scenario, seeds: sweep.seeds, grid, inputs, metrics };
        let runner = Self { plan: Plan { experiment, notes }, catalog, cells, parsed };
        runner.try_names().map(|()| Some(runner))
    }

    /// Only a run can show that a message, event, field or role is misspelt, so each system has one
    /// run with each set of such names.
    fn try_names(&self) -> Result<(), InputError> {
        let mut tried = BTreeSet::new();
        for (cell, PreparedCell { scenario, .. }) in self.cells.iter().enumerate() {
            let names: Vec<&str> = scenario.faults.iter().flat_map(names_in).collect();
            if !names.is_empty() && tried.insert((&scenario.system, names)) {
                self.run(cell as u64 * self.plan.experiment.seeds)?;
            }
        }
        Ok(())
    }

    pub fn run(&self, run: u64) -> Result<Row, InputError> {
        let (cell, nth_seed) = self.plan.locate(run);
        let PreparedCell { scenario, required } = &self.cells[cell];
        let (seed, metrics) = (scenario.seed + nth_seed, &self.plan.experiment.metrics);
        let blame = |error: InputError| {
            in_cell(InputError::new(format!("{error} (seed {seed})")), self.plan.grid(), cell)
        };
        // The simulation catches its actors' panics, but not one in a metric or the set-up.
        let simulate = AssertUnwindSafe(|| {
            let sim = Sim::with(Options::bare(seed)).sharing(&self.parsed);
            scenario.run_watched(self.catalog, sim, 1, |_, _| {})
        });
        let report = match catch_unwind(simulate) {
            Ok(report) => report.map_err(blame)?,
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied());
                let (property, detail) = (property::PANIC.into(), text.unwrap_or_default().into());
                return Ok(Row {
                    format: Manifest::FORMAT,
                    run,
                    seed,
                    verdict: Verdict::Fail,
                    digest: String::new(),
                    values: vec![None; metrics.len()],
                    acted: Vec::new(),
                    failure: Some(Failure { property, detail }),
                    notes: Vec::new(),
                });
            }
        };
        if let Some(metric) = report.metrics.keys().find(|metric| !metrics.contains(metric)) {
            let why = format!("the metric `{metric}` must be declared for every seed or for none");
            return Err(blame(InputError::new(why)));
        }
        let value = |name: &String| {
            let common = COMMON_METRICS.iter().find(|(common, _)| common == name);
            report.metrics.get(name).copied().or(common.map(|(_, measure)| measure(&report)))
        };
        Ok(Row {
            format: Manifest::FORMAT,
            run,
            seed,
            verdict: report.verdict,
            values: metrics.iter().map(value).collect(),
            acted: required
                .iter()
                .map(|&fault| (fault, report.faults[fault].effects > 0))
                .collect(),
            failure: report.failure().map(|violation| Failure {
                property: violation.property.clone(),
                detail: violation.detail.clone(),
            }),
            notes: report.list_caveats().collect(),
            digest: report.digest,
        })
    }

    /// Repeats a spread of the `done` runs in `folder`. No manifest can tell that a system's code
    /// has changed since, and its old rows would pass for new ones.
    pub fn replay_some(&self, folder: &Path, shard: Shard, done: u64) -> Result<(), InputError> {
        let rows = Rows::new(folder, &self.plan, shard).take(done as usize);
        let sample = rows.step_by(done.div_ceil(REPLAYS).max(1) as usize);
        let mut sample: Vec<(usize, Row)> =
            sample.collect::<Result<Vec<_>, _>>()?.into_iter().enumerate().collect();
        // In this order any first few are far apart.
        sample.sort_by_key(|(index, _)| index.reverse_bits());
        let start = Instant::now();
        for (_, row) in sample.iter().take_while(|_| start.elapsed() < REPLAY_TIME) {
            if !row.is_reproduced_by(self.run(row.run)?) {
                let why = format!(
                    "{} holds a different experiment: seed {} now gives another result, so the \
                     system has changed or is not deterministic; choose another folder",
                    folder.display(),
                    row.seed
                );
                let (cell, _) = self.plan.locate(row.run);
                return Err(in_cell(InputError::new(why), self.plan.grid(), cell));
            }
        }
        Ok(())
    }
}

/// Refuses a varied key that would label rows with values that no run had. A key of one system or
/// profile need only count in the cells that have it.
fn check_keys_count(
    grid: &Grid,
    cells: &[PreparedCell],
    catalog: &Catalog,
) -> Result<(), InputError> {
    for (number, axis) in grid.axes.iter().enumerate() {
        let refuse = |why: String| Err(InputError::new(format!("--vary {}: {why}", axis.key)));
        let mut absent = Vec::new();
        for (cell, PreparedCell { scenario, .. }) in cells.iter().enumerate() {
            let setting = &grid.settings(cell)[number];
            if let Some(other) = scenario.key_that_overrides(setting) {
                return refuse(format!("`{other}` takes its place; vary only one of them"));
            }
            absent.extend(scenario.absent_owner(setting, catalog));
        }
        if absent.len() == cells.len() {
            return refuse(format!("it changes nothing, since no cell has {}", absent[0]));
        }
    }
    Ok(())
}

fn names_in(fault: &Fault) -> impl Iterator<Item = &str> {
    let trigger = fault.when.iter().flat_map(|when| [&when.message, &when.event]);
    let names = [&fault.message, &fault.field].into_iter().chain(trigger).flatten();
    names.map(String::as_str).chain(fault.selectors().flat_map(|(_, hosts)| hosts.roles()))
}

fn describe(number: usize, fault: &Fault) -> String {
    format!("fault.{} ({})", fault.name.clone().unwrap_or(number.to_string()), fault.kind)
}

fn in_cell(error: InputError, grid: &Grid, cell: usize) -> InputError {
    let settings = grid.settings(cell);
    let message = settings.iter().fold(error.to_string(), |message, setting| {
        message.replace(&format!("--set {setting}:"), &format!("--vary {setting}:"))
    });
    match settings.is_empty() {
        true => error,
        false => InputError::new(format!("{message}\n  in the cell {}", settings.join(", "))),
    }
}
