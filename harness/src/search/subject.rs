//! What is searched, and single runs of it.

use std::path::PathBuf;

use shakedown_faults::{Chaos, Fault, InputError, backend::Bounds};
use shakedown_node::backend::Fingerprint;

use crate::{
    Catalog, Engine, Options, Report, Scenario, Sim, files::Parsed, scenario::Inputs, testing,
};

/// A run of fewer events than this is never given up, so an interrupt spares what is quick.
const SHORT_RUN: u64 = 200_000;
/// How many events pass before a longer run is asked about again.
const EVENTS_PER_LOOK: u64 = 4096;

/// Whether to abandon a run that has taken this many events.
pub(super) type GivesUp<'a> = &'a dyn Fn(u64) -> bool;

#[derive(Clone, Copy)]
enum Builder<'a> {
    System(&'a Catalog),
    Closure(&'a (dyn Fn(&mut Sim) + Sync)),
}

/// A scenario, or a test's closure with an empty scenario. A *case* is a copy of that scenario with
/// one run's seed and faults.
pub(super) struct Subject<'a> {
    pub scenario: Scenario,
    builder: Builder<'a>,
    engine: Option<Engine>,
    /// A closure has no use for it, since it may write its files anew for each run.
    parsed: Parsed,
}

/// A simulation that is set up, but for its case's faults.
pub(super) struct Prepared {
    pub sim: Sim,
    chaos: Option<Chaos>,
}

impl<'a> Subject<'a> {
    pub fn of_scenario(scenario: &Scenario, catalog: &'a Catalog, engine: Option<Engine>) -> Self {
        let mut scenario = scenario.clone();
        (scenario.format, scenario.claim, scenario.expect) = Default::default();
        Self { scenario, builder: Builder::System(catalog), engine, parsed: Parsed::default() }
    }

    pub fn of_closure(set_up: &'a (dyn Fn(&mut Sim) + Sync), engine: Option<Engine>) -> Self {
        let mut scenario = Scenario::default();
        scenario.system = testing::test_name().unwrap_or_default();
        Self { scenario, builder: Builder::Closure(set_up), engine, parsed: Parsed::default() }
    }

    /// Tells this subject's saved failures from those of others in the same folder.
    pub fn identity(&self) -> Result<String, InputError> {
        let text = serde_json::to_string(&self.case(0, self.scenario.faults.clone()));
        let whole = (text.expect("a scenario serialises"), self.inputs()?);
        Ok(format!("{:08x}", Fingerprint::of(&whole).hash >> 32))
    }

    /// A hash of each file that the scenario reads.
    pub fn inputs(&self) -> Result<Inputs, InputError> {
        let mut inputs = Inputs::new();
        if let Builder::System(catalog) = self.builder {
            self.scenario.outline(catalog, &mut inputs, &self.parsed)?;
        }
        Ok(inputs)
    }

    pub fn case(&self, seed: u64, faults: Vec<Fault>) -> Scenario {
        let mut case = self.scenario.clone();
        (case.seed, case.faults) = (seed, faults);
        case
    }

    /// The options of the fastest run.
    pub fn options(&self, seed: u64) -> Options {
        Options { stop_at_violation: true, engine: self.engine, ..Options::bare(seed) }
    }

    pub fn prepare(&self, case: &Scenario, options: Options) -> Result<Prepared, InputError> {
        let mut sim = Sim::with(options);
        sim.dismiss();
        sim.excuses_idle_faults = true;
        match self.builder {
            Builder::System(catalog) => {
                sim = sim.sharing(&self.parsed);
                case.set_up_cluster(catalog, &mut sim).map_err(|error| case.locate(error))?
            }
            Builder::Closure(set_up) => {
                case.duration.into_iter().for_each(|duration| sim.duration(duration));
                set_up(&mut sim);
                case.duration.into_iter().for_each(|duration| sim.duration(duration));
            }
        }
        if sim.has_started() {
            sim.dismiss();
            let why =
                "a search runs the simulation itself: set it up, without `run_for` or `run_until`";
            return Err(InputError::new(why));
        }
        let chaos = sim.chaos.take();
        Ok(Prepared { sim, chaos })
    }

    pub fn bounds(&self, prepared: &mut Prepared) -> Result<Bounds, InputError> {
        let chaos = prepared.chaos.clone().unwrap_or_default();
        prepared.sim.bounds(&chaos).map_err(|error| self.locate(&self.scenario, error))
    }

    /// Runs `sim` under the faults of `case`. Gives nothing if the run is given up.
    pub fn finish(
        &self,
        sim: &mut Sim,
        case: &Scenario,
        gives_up: GivesUp<'_>,
    ) -> Result<Option<Report>, InputError> {
        sim.script(&case.faults);
        let mut next_look = SHORT_RUN;
        let ended = sim.advance_unless(|events| {
            events >= next_look && {
                next_look = events + EVENTS_PER_LOOK;
                gives_up(events)
            }
        });
        let report = ended.and_then(|ended| ended.then(|| sim.conclude(|_| {})).transpose());
        report.map_err(|error| self.locate(case, error))
    }

    /// Runs `case` as a saved failure is run: with its story, and each fault must act. A
    /// `trace` gets the viewer's page beside it. A traced scenario runs to its end, as under
    /// `shakedown run`, so that both have one digest.
    pub fn replay(
        &self,
        case: &Scenario,
        trace: Option<PathBuf>,
        gives_up: GivesUp<'_>,
    ) -> Result<Option<Report>, InputError> {
        let page = trace.as_ref().map(|trace| trace.with_extension("html"));
        let record = if page.is_some() { Options::default().record } else { 0 };
        let stop_at_violation = trace.is_none() || matches!(self.builder, Builder::Closure(_));
        let options =
            Options { story: true, record, trace, stop_at_violation, ..self.options(case.seed) };
        let Prepared { mut sim, .. } = self.prepare(case, options)?;
        sim.excuses_idle_faults = false;
        let Some(report) = self.finish(&mut sim, case, gives_up)? else { return Ok(None) };
        page.iter().try_for_each(|page| report.write_html(page))?;
        Ok(Some(Report { recording: None, ..report }))
    }

    /// `case` with no random faults left in it, and the files that its parameters name.
    pub fn settle(&self, mut case: Scenario) -> Result<(Scenario, Vec<PathBuf>), InputError> {
        case.chaos = None;
        let prepared = self.prepare(&case, self.options(case.seed))?;
        if prepared.chaos.is_some() {
            case.chaos = Some(Chaos { faults: Some(0), ..Chaos::default() });
        }
        Ok((case, prepared.sim.input_files()))
    }

    /// The parameters that the system lets shrinking lower: each name, least value and value.
    pub fn shrinkable(&self, case: &Scenario) -> Vec<(String, i64, i64)> {
        let (Builder::System(catalog), Ok(prepared)) =
            (self.builder, self.prepare(case, self.options(case.seed)))
        else {
            return Vec::new();
        };
        let given = case.parameters(catalog).unwrap_or_default();
        let value = |name: &String| match given.get(name) {
            Some(value) => value.as_integer(),
            None => catalog.entry(&case.system).ok()?.parameters.get(name)?.default.as_i64(),
        };
        (prepared.sim.shrinkable.iter())
            .filter_map(|(name, least)| Some((name.clone(), i64::from(*least), value(name)?)))
            .collect()
    }

    /// Whether any property is judged at the end of the run.
    pub fn is_judged_at_end(&self, case: &Scenario) -> bool {
        self.prepare(case, self.options(case.seed))
            .is_ok_and(|prepared| prepared.sim.judges_at_end())
    }

    fn locate(&self, case: &Scenario, error: InputError) -> InputError {
        match self.builder {
            Builder::System(_) => case.locate(error),
            Builder::Closure(_) => error,
        }
    }
}
