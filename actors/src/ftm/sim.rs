//! The system's hosts, properties and metrics.

use std::collections::BTreeSet;

use shakedown::{Evaluation, Fault, InputError, Mode, Power, Sim, Span, System, property::ensure};

use super::{Breach, Cluster, Ftm, FtmEvent, Requirement, Technique};
use crate::shared::{Docket, count_events};

impl System for Ftm {
    const NAME: &str = "ftm";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        self.validate()?;
        let jobs = self.stream.for_run(sim)?;
        let cluster = Cluster::new(self.clone(), "manager", self.vms);
        let cluster = cluster.simulate(sim, &jobs, self.timeout, Cluster::boot);
        sim.default_duration(|_| Span::from_secs(40));
        if self.stream.acceptance_coverage == 1.0 || self.requirement.mask_wrong_values {
            sim.tolerates(Fault::byzantine("@workers", Mode::Lie).count(1));
        }

        // A run that a fault has spoilt may have to end before the next is made, and a poisoned
        // job takes all of its attempts.
        let runs = if self.stream.poisoned_jobs > 0.0 { u64::from(self.attempts) + 1 } else { 2 };
        let settling = 3 * self.detection_millis() + 2000;
        Docket::<Requirement>::ledger(sim, jobs, cluster.front).expect_progress(sim, move |job| {
            Span::from_millis(runs * job.work.millis() + settling)
        });
        sim.declare_event::<FtmEvent>();
        sim.always("chosen-again", |event: &FtmEvent, _| match *event {
            FtmEvent::Violated { job, technique, next, .. } => {
                ensure(next > technique || next == Technique::Active, || {
                    format!("{technique} has failed {job}, and such a job now gets {next}")
                })
            }
            _ => Ok(()),
        });
        let detection_time = Span::from_millis(self.detection_millis());
        expect_vms_to_return(sim, detection_time, Span::from_millis(settling));
        observe(sim);
        Ok(())
    }
}

fn expect_vms_to_return(sim: &mut Sim, detection_time: Span, settling: Span) {
    let down = sim.tally(BTreeSet::new(), |down, event: &FtmEvent, _| {
        if let FtmEvent::Marked { vm, up } = *event {
            _ = if up { down.remove(&vm) } else { down.insert(vm) };
        }
    });
    let shared = down.clone();
    sim.on(move |power: &Power, moment| {
        if *power == Power::Lost && moment.host == "manager" {
            shared.borrow_mut().clear();
        }
    });
    sim.eventually("vms-return", move |view| {
        let goal = match down.borrow().first() {
            Some(vm) => Err(format!("{vm} is still marked as down")),
            None => ensure(view.is_up("manager"), || "the manager is down".into()),
        };
        // The manager presumes that a VM is up until its first timeout.
        if goal.is_ok() && view.now() <= detection_time {
            return Evaluation::NotEvaluated(format!(
                "the run ends before the first timeout, at {detection_time}"
            ));
        }
        view.evaluate_liveness(goal, settling)
    });
}

fn observe(sim: &mut Sim) {
    use FtmEvent::{Launched, Masked, Predicted, Promoted, Relaxed, Violated};
    let names = ["runs_restart", "runs_checkpoint", "runs_passive", "runs_active"];
    for (name, counted) in names.into_iter().zip(Technique::ALL) {
        count_events(
            sim,
            name,
            move |event| matches!(event, Launched { technique, .. } if *technique == counted),
        );
    }
    count_events(sim, "violations", |event| matches!(event, Violated { .. }));
    count_events(sim, "faults_masked", |event| matches!(event, Masked { .. }));
    sim.sometimes("checkpoint-resumed", |event, _| matches!(event, Launched { percent: 1.., .. }));
    sim.sometimes("backup-promoted", |event, _| matches!(event, Promoted { .. }));
    sim.sometimes("wrong-value-masked", |event, _| {
        matches!(event, Masked { wrong_value: true, .. })
    });
    sim.sometimes("setback-too-long", |event, _| {
        matches!(event, Violated { breach: Breach::Setback { .. }, .. })
    });
    sim.sometimes("failure-predicted", |event, _| matches!(event, Predicted { .. }));
    sim.sometimes("kernel-relaxes", |event, _| matches!(event, Relaxed));
}
