//! Making a failure as small as it can be while the same property still fails first.

use shakedown_faults::{
    Fault, InputError, Seed, Span,
    backend::{
        Bounds, nearest,
        shrink::{self, Conduct, Step},
    },
};

use super::{
    subject::Subject,
    trials::{Trial, Trials},
};
use crate::{Host, Scenario, Verdict};

/// How many other timings are tried for a schedule that lacks one fault.
const RETIMINGS: usize = 250;
/// A smaller cluster has other timing, so it gets this many seeds in which to fail.
const SEEDS_FOR_A_SMALLER_CLUSTER: u64 = 12;

pub(super) struct Shrinker<'a> {
    subject: &'a Subject<'a>,
    property: String,
    case: Scenario,
    trial: Trial,
    bounds: Bounds,
    trials: Trials<'a>,
}

impl<'a> Shrinker<'a> {
    /// Gives nothing if `case` does not fail that way again.
    pub fn new(
        subject: &'a Subject<'a>,
        case: Scenario,
        property: &str,
        mut trials: Trials<'a>,
    ) -> Result<Option<Self>, InputError> {
        let Some(trial) = trials.run(&case) else { return Ok(None) };
        let bounds = subject.bounds(&mut subject.prepare(&case, subject.options(case.seed))?)?;
        let shrinker = Self { subject, property: property.to_owned(), case, trial, bounds, trials };
        Ok(shrinker.fails(&shrinker.trial).then_some(shrinker))
    }

    pub fn shrink(&mut self) {
        // Retiming works best on faults that are still broad, so it also comes first.
        self.drop_faults();
        while self.drop_and_retime() {
            self.drop_faults();
        }
        loop {
            let before = self.case.clone();
            self.drop_faults();
            self.lower_parameters();
            self.move_earlier();
            for step in shrink::STEPS {
                (0..self.case.faults.len()).for_each(|index| self.simplify(index, step));
            }
            let is_stuck =
                (&before.faults, &before.params) == (&self.case.faults, &self.case.params);
            if is_stuck && !self.drop_and_retime() {
                break;
            }
        }
        self.trials.close();
        self.shorten();
    }

    /// The case with nothing in it that makes no difference, and with each fault bound to act, so
    /// that a replay says so if one no longer does. Its run comes with it.
    pub fn finish(mut self) -> (Scenario, Trial) {
        self.tidy(self.acting_faults());
        let plainer: [fn(&mut Fault); 2] = [|fault| fault.name = None, |fault| fault.until = None];
        for change in plainer {
            for index in 0..self.case.faults.len() {
                let mut faults = self.case.faults.clone();
                change(&mut faults[index]);
                // A name may key the fault's draws, and an end may cut it short.
                let conduct = self.trial.conduct[index].end;
                if faults[index].until.is_some() || self.ends_by_itself(index, conduct) {
                    self.tidy(faults);
                }
            }
        }
        for (fault, conduct) in self.case.faults.iter_mut().zip(&self.trial.conduct) {
            fault.optional = (conduct.effects == 0).then_some(true);
        }
        (self.case, self.trial)
    }

    fn ends_by_itself(&self, index: usize, end: Option<u64>) -> bool {
        let Fault { until, lasting, .. } = &self.case.faults[index];
        let start = self.trial.conduct[index].start;
        let end = end.or(lasting.as_ref().map(|lasting| start + lasting.mean().millis()));
        until.is_none_or(|until| end.is_some_and(|end| end < until.millis()))
    }

    /// Takes `faults` if the same happens under them.
    fn tidy(&mut self, faults: Vec<Fault>) {
        let is_same_run = faults.len() == self.case.faults.len();
        let mut case = self.case.clone();
        case.faults = faults;
        if case.faults != self.case.faults
            && let Some(trial) = self.trials.run(&case)
            && self.fails(&trial)
            && (!is_same_run || trial.report.digest == self.trial.report.digest)
        {
            (self.case, self.trial) = (case, trial);
        }
    }

    fn acting_faults(&self) -> Vec<Fault> {
        self.faults()
            .filter(|(_, conduct)| conduct.effects > 0)
            .map(|(fault, _)| fault.clone())
            .collect()
    }

    fn faults(&self) -> impl Iterator<Item = (&Fault, &Conduct)> {
        self.case.faults.iter().zip(&self.trial.conduct)
    }

    fn drop_faults(&mut self) {
        'again: loop {
            self.try_faults(self.acting_faults());
            // Without one fault, the others' triggers may fire elsewhere, for better or worse.
            let pinned = self.faults().map(|(fault, conduct)| shrink::pinned(fault, conduct));
            for faults in [self.case.faults.clone(), pinned.collect()] {
                for gap in shrink::stretches(faults.len()) {
                    if self.try_faults([&faults[..gap.start], &faults[gap.end..]].concat()) {
                        continue 'again;
                    }
                }
            }
            return;
        }
    }

    /// A fault may only serve to bring the system to the right state at the right time. It can go
    /// if the others come at other times.
    fn drop_and_retime(&mut self) -> bool {
        let (count, root) = (self.case.faults.len(), Seed::new(self.trials.count() as u64));
        count > 1
            && (0..RETIMINGS).any(|attempt| {
                let mut rest: Vec<_> = self.faults().collect();
                _ = rest.remove(attempt % count);
                self.try_faults(shrink::retimed(&rest, root.nth(attempt as u64)))
            })
    }

    fn simplify(&mut self, index: usize, step: Step) {
        let mut is_simpler = true;
        while is_simpler {
            let candidates = step(&self.case.faults[index], &self.trial.conduct[index]);
            is_simpler = candidates.into_iter().any(|candidate| {
                let mut faults = self.case.faults.clone();
                faults[index] = candidate;
                self.try_faults(faults)
            });
        }
    }

    /// Moves all faults together towards the start.
    fn move_earlier(&mut self) {
        let first = self.faults().map(|(_, conduct)| conduct.start).min().unwrap_or(0);
        let mut shifts = [0, 500, 1000, 2000, first / 2].into_iter().filter(|&start| start < first);
        shifts.any(|start| {
            let earlier =
                self.case.faults.iter().map(|fault| shrink::earlier(fault, first - start));
            self.try_faults(earlier.collect())
        });
    }

    fn lower_parameters(&mut self) {
        for (name, least, value) in self.subject.shrinkable(&self.case) {
            let values = [least, least + 1, least + 2, least.midpoint(value), value - 1];
            _ = values
                .into_iter()
                .filter(|&lower| lower < value)
                .any(|lower| self.try_parameter(&name, lower));
        }
    }

    fn try_parameter(&mut self, name: &str, value: i64) -> bool {
        let mut case = self.case.clone();
        case.set_parameter(name, value.into());
        let Ok(mut prepared) = self.subject.prepare(&case, self.subject.options(case.seed)) else {
            return false;
        };
        let Ok(bounds) = self.subject.bounds(&mut prepared) else { return false };
        case.faults = self.on_remaining_hosts(&prepared.sim.host_names());
        if !bounds.allow(&self.drawn(&case.faults)) || !self.needs_its_faults(&case) {
            return false;
        }
        let first = case.seed;
        let is_smaller = (0..SEEDS_FOR_A_SMALLER_CLUSTER).any(|step| {
            case.seed = first.checked_sub(step).unwrap_or(step);
            self.try_case(case.clone())
        });
        if is_smaller {
            self.bounds = bounds;
        }
        is_smaller
    }

    /// The faults, with each host that is gone replaced by one that remains and that none names.
    fn on_remaining_hosts(&self, remaining: &[Host]) -> Vec<Fault> {
        let selectors = self.case.faults.iter().flat_map(Fault::selectors);
        let named: Vec<&String> = selectors.flat_map(|(_, selector)| selector.terms()).collect();
        let is_named = |host: &Host| named.iter().any(|name| *name == host.name());
        let gone = self
            .trial
            .report
            .hosts
            .iter()
            .filter(|host| is_named(host) && !remaining.contains(host));
        let mut free: Vec<&str> =
            remaining.iter().filter(|host| !is_named(host)).map(|host| host.name()).collect();
        let heirs: Vec<(&str, &'static str)> = (gone.map(|host| host.name()))
            .filter_map(|host| {
                let heir = nearest(host, &free);
                let heir =
                    heir.or_else(|| nearest(host, remaining.iter().map(|host| host.name())))?;
                free.retain(|name| *name != heir);
                Some((host, Host::new(&heir).name()))
            })
            .collect();
        let heir = |name: &str| heirs.iter().find(|(gone, _)| *gone == name).map(|(_, heir)| *heir);
        self.case.faults.iter().map(|fault| shrink::renamed(fault, heir)).collect()
    }

    /// Ends the run sooner. This comes last, so the failure is known to be there at full length.
    fn shorten(&mut self) {
        let (full, storm) = (self.trial.duration.millis(), self.bounds.storm().millis());
        let failed_at = self.trial.report.failure().map_or(full, |failure| failure.at.millis());
        let mut end = if failed_at < full { failed_at + 1 } else { 0 };
        if self.subject.is_judged_at_end(&self.case) {
            // The healed phase keeps its length, also for the day when the file is meant to pass.
            let last = |(fault, conduct): (&Fault, &Conduct)| {
                let planned =
                    fault.lasting.as_ref().map(|lasting| conduct.start + lasting.mean().millis());
                conduct.end.or(planned).unwrap_or(full)
            };
            end = end.max(self.faults().map(last).max().unwrap_or(full) + full - storm);
        }
        let ends = [100, 1000, 5000].map(|unit| end.max(1).next_multiple_of(unit));
        _ = ends.into_iter().filter(|&end| end < full).any(|end| {
            let mut case = self.case.clone();
            case.duration = Some(Span::from_millis(end));
            self.needs_its_faults(&case) && self.try_case(case)
        });
    }

    /// Whether `case` is not simply too small or too short to pass.
    fn needs_its_faults(&mut self, case: &Scenario) -> bool {
        let mut calm = case.clone();
        calm.faults.clear();
        let failure = self.trial.report.failure();
        match case.faults.is_empty() {
            true => failure.is_some_and(|failure| failure.at < self.trial.duration),
            false => self
                .trials
                .try_once(&calm)
                .is_some_and(|trial| trial.report.verdict != Verdict::Fail),
        }
    }

    /// Those of `faults` that the scenario did not script.
    fn drawn(&self, faults: &[Fault]) -> Vec<Fault> {
        let scripted = &self.subject.scenario.faults;
        let is_drawn = |fault: &&Fault| scripted.iter().all(|scripted| scripted.name != fault.name);
        faults.iter().filter(is_drawn).cloned().collect()
    }

    fn try_faults(&mut self, faults: Vec<Fault>) -> bool {
        let is_subset = faults.iter().all(|fault| self.case.faults.contains(fault));
        if faults == self.case.faults || !(is_subset || self.bounds.allow(&self.drawn(&faults))) {
            return false;
        }
        let mut case = self.case.clone();
        case.faults = faults;
        self.try_case(case)
    }

    /// Takes `case` if it fails in the same way.
    fn try_case(&mut self, case: Scenario) -> bool {
        let Some(trial) = self.trials.try_once(&case).filter(|trial| self.fails(trial)) else {
            return false;
        };
        (self.case, self.trial) = (case, trial);
        true
    }

    fn fails(&self, trial: &Trial) -> bool {
        trial.report.failure().is_some_and(|failure| failure.property == self.property)
    }
}
