//! The many crashes and cut links of a churn or a trace.

use std::{iter::Peekable, path::Path};

use rustc_hash::FxHashSet;
use shakedown_faults::{
    Fault, InputError, Per, Roster, Seed, Transition,
    backend::Churn,
    failure_log::{FailureLog, LogFormat},
};

use super::{Faults, Phase, Step};
use crate::{EventKind, files::Files, world::State};

pub(super) struct Outages {
    schedule: Peekable<Box<dyn Iterator<Item = Transition>>>,
    /// The hosts that fail together, or a link's two ends.
    units: Vec<Vec<usize>>,
    /// For a failure log: the milliseconds to its last transition, and its number of outages.
    log_extent: Option<(u64, u64)>,
}

/// How far the replay of a failure log has come.
pub(crate) struct ReplayProgress<'a> {
    pub file: &'a Path,
    /// The millisecond of the last transition, or of the fault's end if that is earlier.
    pub end: u64,
    pub started_outages: u64,
    pub total_outages: u64,
}

impl Faults {
    /// The failure logs whose replay has started.
    pub fn list_replays(&self) -> impl Iterator<Item = ReplayProgress<'_>> {
        self.iter().filter(|fault| fault.phase != Phase::Waiting).filter_map(|fault| {
            let (length, total_outages) = fault.outages.as_ref()?.log_extent?;
            let fault_end = fault.ended_at.or(fault.scheduled_end).unwrap_or(u64::MAX);
            Some(ReplayProgress {
                file: fault.spec.file.as_deref()?,
                end: (fault.started_at + length).min(fault_end),
                started_outages: fault.effects,
                total_outages,
            })
        })
    }
}

impl Outages {
    fn new(schedule: impl Iterator<Item = Transition> + 'static, units: Vec<Vec<usize>>) -> Self {
        let schedule: Box<dyn Iterator<Item = Transition>> = Box::new(schedule);
        Self { schedule: schedule.peekable(), units, log_extent: None }
    }

    pub fn churn(spec: &Fault, hosts: &[usize], roster: &Roster, seed: Seed) -> Self {
        let units: Vec<Vec<usize>> = match spec.per.unwrap_or_default() {
            Per::Host => hosts.iter().map(|&host| vec![host]).collect(),
            Per::Group => groups_among(spec, hosts, roster),
            Per::Link => (0..hosts.len())
                .flat_map(|later| hosts[..later].iter().map(move |&host| vec![host, hosts[later]]))
                .collect(),
        };
        let (mtbf, mttr) = spec.mtbf.as_ref().zip(spec.mttr.as_ref()).expect("validated");
        Self::new(Churn::new(units.len(), mtbf, mttr, spec.max_down, seed), units)
    }

    /// Also gives the number of the log's nodes that have no host, and of its rows with no node.
    pub fn replay(
        spec: &Fault,
        hosts: &[usize],
        roster: &Roster,
        files: &Files,
        seed: Seed,
    ) -> Result<(Self, usize, usize), InputError> {
        let (file, format) = (spec.file.as_ref().expect("validated"), LogFormat::from(spec));
        let read = |path: &Path| FailureLog::read(path, &format);
        let log =
            files.read(file, format!("{format:?}"), read).map_err(|error| error.under("file"))?;
        let names: Vec<&str> = hosts.iter().map(|&host| roster.names()[host]).collect();
        let replay = log.replay(spec, &names, roster.names(), seed)?;
        let units = hosts.iter().map(|&host| vec![host]).collect();
        let outage_count = replay.transitions.iter().filter(|transition| transition.down).count();
        let log_extent =
            replay.transitions.last().map(|last| (last.after.millis(), outage_count as u64));
        let outages = Self { log_extent, ..Self::new(replay.transitions.into_iter(), units) };
        Ok((outages, replay.nodes_left_out, log.rows_without_node))
    }
}

/// The groups that the fault names, or else all, each with its members among `hosts`.
fn groups_among(spec: &Fault, hosts: &[usize], roster: &Roster) -> Vec<Vec<usize>> {
    let groups = || roster.groups().iter().filter(|(name, _)| !name.starts_with('@'));
    let is_named = |name: &String| spec.hosts.iter().any(|hosts| hosts.terms().contains(name));
    let names_some = groups().any(|(name, _)| is_named(name));
    let hosts: FxHashSet<usize> = hosts.iter().copied().collect();
    groups()
        .filter(|(name, _)| !names_some || is_named(name))
        .map(|(_, members)| members.iter().copied().filter(|host| hosts.contains(host)).collect())
        .filter(|members: &Vec<usize>| !members.is_empty())
        .collect()
}

impl State {
    pub(super) fn schedule_outage(&mut self, number: usize) {
        let fault = &mut self.faults[number];
        if let Some(next) = fault.outages.as_mut().and_then(|outages| outages.schedule.peek()) {
            let due = fault.started_at + next.after.millis();
            self.faults.schedule(due, Step::Outage, number);
        }
    }

    #[cold]
    pub(super) fn next_outage(&mut self, number: usize) {
        let fault = &mut self.faults[number];
        let outages = fault.outages.as_mut().expect("scheduled from them");
        let Transition { down, unit, .. } = outages.schedule.next().expect("scheduled from it");
        let hosts = outages.units[unit].clone();
        let harms = if down { fault.harms + 1 } else { fault.harms - 1 };
        fault.effects += u64::from(down);
        if fault.spec.per == Some(Per::Link) {
            let link = (hosts[0].min(hosts[1]), hosts[0].max(hosts[1]));
            let (peer, cause) = (self.names[link.1], fault.label.clone());
            let causes = self.faults.links_down.entry(link).or_default();
            causes.retain(|&other| other != number);
            causes.extend(down.then_some(number));
            if causes.is_empty() {
                self.faults.links_down.remove(&link);
            }
            self.publish(Some(link.0), EventKind::Link { peer, up: !down, cause: &cause });
        } else {
            for host in hosts {
                let under = &mut self.hosts[host].under;
                match under.iter().position(|&other| other == number) {
                    // Groups may overlap, so a repair lifts only one of the host's outages.
                    Some(place) if !down => _ = under.remove(place),
                    _ => under.push(number),
                }
                self.refresh(host, number);
            }
        }
        self.faults.set_harms(number, harms, self.now);
        self.schedule_outage(number);
    }
}
