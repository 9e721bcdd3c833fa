//! The recovery metrics and their property, which separate a master's real crashes from false suspicions.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use shakedown::{Host, Kind, Moment, Power, Sim, Span};

use crate::acft::{Cause, deployment::Plan, events::AcftEvent, messages::SetId};

#[derive(Clone, Copy)]
struct Crash {
    at: Span,
    /// When the detector first reported it.
    detected_at: Option<Span>,
}

#[derive(Default)]
struct VmHistory {
    /// The first crash since the VM last became master.
    first_crash: Option<Crash>,
    last_crash_at: Option<Span>,
    /// `None` before the first restart, and while the VM is down.
    restarted_at: Option<Span>,
}

/// Why a set stopped serving.
#[derive(Clone, Copy)]
enum Outage {
    Crash {
        at: Span,
    },
    FalseSuspicion,
    /// The master had not crashed, but its result was overdue or its set was unreliable.
    Other,
}

#[derive(Clone, Copy)]
enum SetState {
    Serving { master: Host, since: Span },
    Recovering(Outage),
    OutOfService,
}

#[derive(Default)]
struct RecoveryLog {
    /// How long after a restart a timeout can still be due to the crash.
    detection_window: Duration,
    vms: BTreeMap<Host, VmHistory>,
    /// By set.
    sets: Vec<SetState>,
    /// The outages of the withdrawn sets that have no replacement yet, oldest first.
    awaiting_replacement: VecDeque<Outage>,
    false_suspicion_count: u64,
    false_recovery_count: u64,
    detection_count: u64,
    detection_seconds: f64,
    repair_count: u64,
    repair_seconds: f64,
}

pub fn declare_metrics(sim: &mut Sim, plan: &Plan) {
    let initial_state = |set: SetId| match plan.serves_first(set) {
        true => SetState::Serving { master: plan.sets[set.0][0], since: Span::ZERO },
        false => SetState::OutOfService,
    };
    let log = RecoveryLog {
        detection_window: plan.times.dead + plan.times.heartbeat,
        sets: plan.set_ids().map(initial_state).collect(),
        ..RecoveryLog::default()
    };
    let log = sim.tally(log, |log, event: &AcftEvent, moment| log.record_event(*event, moment));
    let shared_log = log.clone();
    sim.on(move |power: &Power, moment| shared_log.borrow_mut().record_power(*power, moment));
    let mut declare_metric = |name, measure: fn(&RecoveryLog) -> f64| {
        let log = log.clone();
        sim.metric(name, move |_| measure(&log.borrow()));
    };
    declare_metric("false_suspicions", |log| log.false_suspicion_count as f64);
    declare_metric("false_recoveries", |log| log.false_recovery_count as f64);
    declare_metric("crash_recoveries", |log| log.repair_count as f64);
    // A mean of no samples is NaN, which the report omits.
    declare_metric("detection_s", |log| log.detection_seconds / log.detection_count as f64);
    declare_metric("mttr_s", |log| log.repair_seconds / log.repair_count as f64);
    sim.note(move |_| log.borrow().describe_cut_off());
}

/// Declares `no-needless-recovery`: no master is taken for failed before the run's first fault. A
/// fault on any host can cause a false suspicion of another, so only earlier recoveries count.
pub fn declare_property(sim: &mut Sim) {
    let has_fault_started = sim.tally(false, |has_started, _: &Kind, _| *has_started = true);
    sim.always("no-needless-recovery", move |event: &AcftEvent, _| match event {
        AcftEvent::MasterFailed { set, cause: Cause::Silent | Cause::Rebooted, .. }
            if !*has_fault_started.borrow() =>
        {
            Err(format!("the master of {set} is taken for failed, but no fault has started"))
        }
        _ => Ok(()),
    });
}

impl RecoveryLog {
    fn record_power(&mut self, power: Power, &Moment { host, at, .. }: &Moment) {
        let history = self.vms.entry(host).or_default();
        history.restarted_at = (power == Power::Restored).then_some(at);
        if power == Power::Lost {
            history.first_crash.get_or_insert(Crash { at, detected_at: None });
            history.last_crash_at = Some(at);
        }
    }

    fn record_event(&mut self, event: AcftEvent, &Moment { host, at: now, .. }: &Moment) {
        match event {
            AcftEvent::Appointed { .. } => self.vms.entry(host).or_default().first_crash = None,
            AcftEvent::Suspected { vm } => {
                self.false_suspicion_count += u64::from(!self.was_recently_down(vm, now));
                self.record_detection(vm, now);
            }
            AcftEvent::RebootNoticed { vm } => self.record_detection(vm, now),
            AcftEvent::MasterFailed { set, cause, .. } => {
                self.sets[set.0] = self.begin_outage(self.sets[set.0], Some(cause), now);
            }
            AcftEvent::Withdrawn { set } => {
                let state = std::mem::replace(&mut self.sets[set.0], SetState::OutOfService);
                if let SetState::Recovering(outage) = self.begin_outage(state, None, now) {
                    self.awaiting_replacement.push_back(outage);
                }
            }
            AcftEvent::Serving { set, master, .. } => {
                let serving = SetState::Serving { master, since: now };
                let outage = match std::mem::replace(&mut self.sets[set.0], serving) {
                    SetState::Recovering(outage) => Some(outage),
                    SetState::OutOfService => self.awaiting_replacement.pop_front(),
                    SetState::Serving { .. } => None,
                };
                match outage {
                    Some(Outage::Crash { at }) => {
                        self.repair_count += 1;
                        self.repair_seconds += now.seconds() - at.seconds();
                    }
                    Some(Outage::FalseSuspicion) => self.false_recovery_count += 1,
                    Some(Outage::Other) | None => {}
                }
            }
            _ => {}
        }
    }

    fn record_detection(&mut self, vm: Host, now: Span) {
        if let Some(crash) = self.vms.get_mut(&vm).and_then(|vm| vm.first_crash.as_mut()) {
            crash.detected_at.get_or_insert(now);
        }
    }

    /// The state of a set after its master has failed for `cause`, or without one was withdrawn.
    fn begin_outage(&mut self, state: SetState, cause: Option<Cause>, now: Span) -> SetState {
        let SetState::Serving { master, since } = state else { return state };
        let history = self.vms.entry(master).or_default();
        // A late duplicate of its appointment can make a VM master again after its crash.
        let masked_crash = (history.last_crash_at)
            .filter(|&at| cause == Some(Cause::Rebooted) && at >= since)
            .map(|at| Crash { at, detected_at: None });
        SetState::Recovering(match (history.first_crash.or(masked_crash), cause) {
            (Some(Crash { at, detected_at }), _) => {
                self.detection_count += 1;
                self.detection_seconds += detected_at.unwrap_or(now).seconds() - at.seconds();
                Outage::Crash { at }
            }
            (None, Some(Cause::Silent | Cause::Rebooted)) => Outage::FalseSuspicion,
            (None, Some(Cause::Overdue) | None) => Outage::Other,
        })
    }

    fn was_recently_down(&self, vm: Host, now: Span) -> bool {
        let is_recent = |at: Span| now.duration() <= at.duration() + self.detection_window;
        self.vms.get(&vm).is_some_and(|history| {
            history.last_crash_at.is_some() && history.restarted_at.is_none_or(is_recent)
        })
    }

    /// Says how many crashes of masters the means omit because the run ended.
    fn describe_cut_off(&self) -> Option<String> {
        let has_crashed =
            |master: &Host| self.vms.get(master).is_some_and(|vm| vm.first_crash.is_some());
        let is_unhandled = |state: &&SetState| matches!(state, SetState::Serving { master, .. } if has_crashed(master));
        let unhandled_count = self.sets.iter().filter(is_unhandled).count() as u64;
        let unrecovered_count = unhandled_count + self.detection_count - self.repair_count;
        let crash_count = unrecovered_count + self.repair_count;
        (unrecovered_count > 0).then(|| {
            format!(
                "of {crash_count} crashes of masters, `mttr_s` omits {unrecovered_count} whose \
                 recovery had not ended, and `detection_s` omits {unhandled_count} whose recovery \
                 had not begun"
            )
        })
    }
}
