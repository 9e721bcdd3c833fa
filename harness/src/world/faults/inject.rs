//! Adding a fault to a run, and choosing its hosts.

use shakedown_faults::{Fault, InputError, Kind, Per, Seed, Selector, Span};

use super::{Forger, Injected, Phase, Step, outages::Outages};
use crate::{files::Files, world::State};

impl State {
    /// Checks `spec` and schedules it. `end` is when the run ends.
    pub fn inject(
        &mut self,
        spec: Fault,
        forger: Option<Forger>,
        files: &Files,
        end: Span,
    ) -> Result<usize, InputError> {
        spec.validate(&self.roster)?;
        let seed = self.fault_seed(&spec)?;
        let at = spec.at.as_ref().map(|at| (at.least(), at.draw(seed.named("at")).millis()));
        let from = match at {
            Some((earliest, _)) if earliest >= end && !spec.may_be_idle() => {
                let why = format!("the fault starts at {earliest}, but the run ends at {end}");
                return Err(InputError::new(why).under("at"));
            }
            Some((_, drawn)) if drawn < self.floor => {
                let why =
                    format!("that is past, since the run is at {}", Span::from_millis(self.floor));
                return Err(InputError::new(why).under("at"));
            }
            Some((_, drawn)) => drawn,
            None => self.floor,
        };
        let mut fault = Injected {
            label: spec.label().into(),
            rate: if spec.is_inert() { 0.0 } else { spec.rate.unwrap_or(1.0) },
            spec,
            seed,
            phase: Phase::Waiting,
            from,
            started_at: 0,
            ended_at: None,
            scheduled_end: None,
            last_due: 0,
            is_expired: false,
            hosts: Vec::new(),
            words: String::new(),
            effects: 0,
            nodes_left_out: None,
            rows_without_node: None,
            forger,
            liars_memory: Default::default(),
            harms: 0,
            senders: Vec::new(),
            receivers: None,
            matched: 0,
            struck: Vec::new(),
            fields_met: Default::default(),
            cut: None,
            outages: None,
            triggered: 0,
            trigger_ends: None,
        };
        self.prepare(&mut fault, files)?;

        let number = self.faults.all.len();
        match fault.spec.when {
            Some(_) => self.faults.arm(number),
            None => self.faults.schedule(from, Step::Start, number),
        }
        if let Some(until) = self.faults.all.push_mut(fault).spec.until {
            self.faults.schedule(until.millis().max(self.floor), Step::End, number);
        }
        Ok(number)
    }

    /// Ends a fault at the next millisecond to run, or calls it off if it has not begun.
    pub fn heal(&mut self, number: usize) {
        self.faults.schedule(self.floor, Step::End, number);
    }

    /// A fault's draws are keyed by its name, or else by its place among those of its kind, so
    /// that adding or removing another fault seldom shifts them.
    fn fault_seed(&self, spec: &Fault) -> Result<Seed, InputError> {
        let root = self.seed.named("fault");
        let namesakes = self.faults.iter().filter(|other| other.spec.name == spec.name);
        match &spec.name {
            Some(name) if namesakes.clone().next().is_some() => {
                Err(InputError::new(format!("two faults are named `{name}`")).under("name"))
            }
            Some(name) => Ok(root.named(name)),
            None => {
                let earlier = namesakes.filter(|other| other.spec.kind == spec.kind).count();
                Ok(root.named(&spec.kind.to_string()).nth(earlier as u64))
            }
        }
    }

    /// Does now whatever could turn out to be bad input.
    fn prepare(&self, fault: &mut Injected, files: &Files) -> Result<(), InputError> {
        if let Some(hosts) = fault.spec.hosts.as_ref().filter(|_| fault.spec.kind == Kind::Trace) {
            self.roster.select_fixed(hosts).map_err(|error| error.under("hosts"))?;
        }
        if fault.spec.kind == Kind::Trace {
            let hosts = self.victims(fault);
            let (outages, left_out, row_count) =
                Outages::replay(&fault.spec, &hosts, &self.roster, files, fault.seed)?;
            (fault.outages, fault.nodes_left_out) = (Some(outages), Some(left_out));
            fault.rows_without_node = (row_count > 0).then_some(row_count);
        }
        let has_groups = self.roster.groups().keys().any(|group| !group.starts_with('@'));
        match fault.spec.per {
            Some(Per::Group) if !has_groups => {
                Err(InputError::new("there are no groups; add a `[groups]` table").under("per"))
            }
            Some(Per::Link) if self.victims(fault).len() > 2000 => {
                Err(InputError::new("churn per link is limited to 2,000 hosts").under("per"))
            }
            _ => Ok(()),
        }
    }

    /// The hosts that `selector` names at this moment.
    pub(super) fn resolve(&self, selector: &Selector, fault: &Injected) -> Vec<usize> {
        let cast = |role: &str| match (role, fault.trigger_ends) {
            ("sender", Some([sender, _])) => vec![sender],
            ("receiver", Some([_, receiver])) => vec![receiver],
            _ => self.holders(role),
        };
        self.roster.select(selector, &cast).expect("validated")
    }

    pub(super) fn victims(&self, fault: &Injected) -> Vec<usize> {
        let mut hosts = match &fault.spec.hosts {
            Some(hosts) => self.resolve(hosts, fault),
            None => (0..self.hosts.len()).collect(),
        };
        if let Some(count) = fault.spec.count {
            hosts = fault.seed.named("count").shuffled(hosts);
            hosts.truncate(count);
            hosts.sort_unstable();
        }
        hosts
    }
}
