//! Ending a simulation with a verdict.

use shakedown_faults::InputError;

use super::{
    CUT_OFF_NOTE, Sim,
    checks::{Remarks, judge},
};
use crate::{
    FaultReport, Report, Verdict, View, property, report::Evidence, stream::Narrator, testing,
    world::ambient,
};

impl Sim {
    /// Runs to the end of the [`duration`](Self::duration), and gives the report of a run that passed.
    ///
    /// # Panics
    ///
    /// With a report that names the seed, if a property fails. With the cause, if the set-up is wrong.
    #[track_caller]
    pub fn run(mut self) -> Report {
        self.advance_to_end(None).expect("bad set-up");
        self.finish()
    }

    /// As [`run`](Self::run), but ends the run at the time that it has reached.
    #[track_caller]
    pub fn finish(mut self) -> Report {
        self.conclude_test()
    }

    /// As [`run`](Self::run), but a failure is a report, and a wrong set-up an error.
    pub fn try_run(mut self) -> Result<Report, InputError> {
        self.advance_to_end(None)?;
        self.conclude(|_| {})
    }

    /// Lets the simulation be dropped without a verdict.
    pub(crate) fn dismiss(&mut self) {
        self.settled = true;
    }

    #[track_caller]
    pub(super) fn fail_test(&mut self) {
        self.world.state.borrow_mut().halted = true;
        self.conclude_test();
    }

    #[track_caller]
    fn conclude_test(&mut self) -> Report {
        let report = self.conclude(|_| {}).expect("bad set-up");
        if report.verdict != Verdict::Pass {
            panic!("\n{}", testing::explain_failure(&report));
        }
        report
    }

    /// Judges the run where it stands. `amend` may change the report before the trace is closed.
    pub(crate) fn conclude(
        &mut self,
        amend: impl FnOnce(&mut Report),
    ) -> Result<Report, InputError> {
        self.start()?;
        self.settled = true;
        if !self.is_over() {
            let now = self.now().millis();
            self.world.state.borrow_mut().judge_strays();
            if !self.excuses_idle_faults {
                self.check_faults_acted()?;
            }
            let _inside = ambient::enter(&self.world.state);
            judge(&mut self.checks.at_end, &self.world, now);
            self.checks.find_unknown_types(&self.world);
            let notes = self.checks.notes.iter().filter_map(|note| note(self.view()));
            let notes: Vec<String> = self.describe_cutoffs().into_iter().chain(notes).collect();
            self.checks.remarks.borrow_mut().notes.extend(notes);
        } else if self.now() < self.duration && !self.options.stop_at_violation {
            let note = format!("{CUT_OFF_NOTE} at {} by a violation that halts it", self.now());
            self.checks.remarks.borrow_mut().notes.push(note);
        }
        let mut report = self.report();
        amend(&mut report);
        let trace = self.world.state.borrow_mut().stream.trace.take();
        trace.map(|trace| trace.finish(&report, 0)).transpose()?;
        Ok(report)
    }

    fn check_faults_acted(&mut self) -> Result<(), InputError> {
        let (now, state) = (self.now(), &mut *self.world.state.borrow_mut());
        for (index, fault) in state.faults.iter().enumerate() {
            state.check_names(fault).map_err(|error| error.under(index).under("fault"))?;
        }
        let idle =
            state.faults.iter().filter(|fault| fault.effects == 0 && !fault.spec.may_be_idle());
        let reasons: Vec<String> = idle.map(|fault| state.why_idle(fault)).collect();
        if !reasons.is_empty() {
            state.stream.violate(property::IDLE_FAULT, now, None, reasons.join("; also "));
        }
        Ok(())
    }

    fn report(&mut self) -> Report {
        let (view, sim_time, engine) = (View::new(&self.world), self.now(), self.engine());
        let metrics =
            self.checks.metrics.iter().map(|(name, measure)| (name.clone(), measure(view)));
        let metrics = metrics.filter(|(_, value)| value.is_finite()).collect();
        let state = &mut *self.world.state.borrow_mut();
        let violations = state.stream.violations.clone();
        let faults = state.faults.iter().map(|fault| FaultReport {
            kind: fault.spec.kind,
            name: fault.spec.name.clone(),
            effects: fault.effects,
            nodes_left_out: fault.nodes_left_out,
            rows_without_node: fault.rows_without_node,
            fault: fault.spec.clone(),
        });
        let Remarks { mut undecided, over_budget, notes } = self.checks.remarks.take();
        undecided.retain(|name, _| violations.iter().all(|violation| violation.property != *name));
        let properties = self.checks.names.iter().filter(|(_, kind)| *kind != "sometimes");
        Report {
            system: self.system.clone(),
            seed: self.options.seed,
            engine,
            verdict: Verdict::of(!violations.is_empty(), !undecided.is_empty()),
            digest: format!("{:016x}", state.stream.digest()),
            violations,
            undecided,
            notes,
            sim_time,
            host_downtime: state.downtime(sim_time),
            messages: state.counts,
            faults: faults.collect(),
            metrics,
            sometimes: self
                .checks
                .sometimes
                .iter()
                .map(|(name, seen)| (name.clone(), seen.get()))
                .collect(),
            properties: properties.map(|(name, _)| name.clone()).collect(),
            over_budget,
            hosts: state.names.clone(),
            claim: None,
            evidence: self.evidence.take().or_else(|| Evidence::gather(state)),
            story: state.stream.narrator.as_mut().map(Narrator::story),
            recording: state.stream.recording.take(),
        }
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        /// Actors must be dropped while their runtime lives, even if the verdict is a panic.
        struct ShutDown<'a>(&'a mut Sim);

        impl Drop for ShutDown<'_> {
            fn drop(&mut self) {
                let _inside = self.0.driver.is_some().then(|| ambient::enter(&self.0.world.state));
                self.0.world.shut_down();
            }
        }

        let ShutDown(sim) = &mut ShutDown(self);
        if sim.settled {
            return;
        }
        if std::thread::panicking() {
            eprintln!(
                "The simulation was at {}. {}",
                sim.now(),
                testing::replay_advice(sim.options.seed)
            );
        } else {
            assert!(sim.driver.is_some(), "the simulation was never run; call `run`");
            sim.conclude_test();
        }
    }
}
