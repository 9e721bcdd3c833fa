//! What the decision maker decides about one set. Nothing here sends or waits.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::acft::{
    Cause, Incident, Step,
    deployment::{FIRST_TERM, Plan},
    detector::first_members,
    events::AcftEvent,
    messages::{Member, SetId},
};

/// Ends a recovery whose policy never gives up.
const MOST_STEPS: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Case {
    pub set: SetId,
    pub generation: u64,
    pub term: u64,
    pub phase: Phase,
    /// The place of the last VM that was seen to be master.
    pub master: usize,
    /// Of the detector's report from which `members` come.
    pub version: u64,
    pub members: Vec<Member>,
    former_masters: BTreeSet<usize>,
    tried: Vec<Step>,
    /// To be told once the case is stored.
    #[serde(skip)]
    pub events: Vec<AcftEvent>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    Serving,
    /// `master` is being appointed, with no job in hand.
    Starting,
    AskingClient {
        cause: Cause,
    },
    Trying {
        cause: Cause,
        step: Step,
        candidate: usize,
    },
    /// Out of service, which the replication manager has yet to confirm.
    GivenUp,
    Out,
}

impl Case {
    pub fn first(plan: &Plan, set: SetId) -> Self {
        Self {
            set,
            generation: 0,
            term: FIRST_TERM,
            phase: if plan.serves_first(set) { Phase::Serving } else { Phase::Out },
            master: 0,
            version: 0,
            members: first_members(plan, set),
            former_masters: BTreeSet::new(),
            tried: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Whether this is a case of `set`, whose indices lie within its `size` VMs.
    pub fn is_valid(&self, set: SetId, size: usize) -> bool {
        let has_valid_candidate =
            !matches!(self.phase, Phase::Trying { candidate, .. } if candidate >= size);
        self.set == set && self.members.len() == size && self.master < size && has_valid_candidate
    }

    /// Acts on what `members` show. A step has worked when the detector hears the new master.
    pub fn review(&mut self, plan: &Plan) {
        match self.phase {
            Phase::Serving if !self.members[self.master].is_master_in(self.term) => {
                let answers = self.members[self.master].answers;
                self.fail(plan, if answers { Cause::Rebooted } else { Cause::Silent });
            }
            Phase::Starting => self.confirm(plan, self.master, None),
            Phase::Trying { step, candidate, .. } => self.confirm(plan, candidate, Some(step)),
            _ => {}
        }
    }

    pub fn time_out(&mut self, plan: &Plan) {
        match self.phase {
            Phase::Starting => self.withdraw(Phase::GivenUp),
            Phase::AskingClient { cause } => self.climb(plan, cause, None, None),
            Phase::Trying { cause, step, .. } => self.climb(plan, cause, None, Some(step)),
            _ => {}
        }
    }

    pub fn follow_client(&mut self, plan: &Plan, step: Step) {
        if let Phase::AskingClient { cause } = self.phase {
            self.climb(plan, cause, Some(step), None);
        }
    }

    pub fn change_standing(&mut self, generation: u64, serves: bool) {
        self.generation = generation;
        if serves {
            self.former_masters.clear();
            self.master = self.members.iter().position(|member| member.answers).unwrap_or(0);
            self.begin(Phase::Starting);
        } else if matches!(self.phase, Phase::GivenUp | Phase::Out) {
            self.phase = Phase::Out;
        } else {
            self.withdraw(Phase::Out);
        }
    }

    fn begin(&mut self, phase: Phase) {
        self.term += 1;
        self.phase = phase;
    }

    fn withdraw(&mut self, phase: Phase) {
        self.events.push(AcftEvent::Withdrawn { set: self.set });
        self.begin(phase);
    }

    pub fn fail(&mut self, plan: &Plan, cause: Cause) {
        if !plan.parameters.reactive && cause == Cause::Silent {
            return;
        }
        let master = plan.sets[self.set.0][self.master];
        self.events.push(AcftEvent::MasterFailed { set: self.set, master, cause });
        self.tried.clear();
        if cause == Cause::Overdue {
            // Its heartbeats cannot show that it is repaired, so it never rejoins.
            self.former_masters.insert(self.master);
        }
        if !plan.parameters.reactive {
            self.begin(Phase::Starting);
        } else if plan.parameters.client_choice.is_some() {
            self.begin(Phase::AskingClient { cause });
        } else {
            self.climb(plan, cause, None, None);
        }
    }

    fn confirm(&mut self, plan: &Plan, candidate: usize, step: Option<Step>) {
        if !self.members[candidate].is_master_in(self.term) {
            return;
        }
        if candidate != self.master && !plan.parameters.rejoin.unwrap_or(plan.policy.lets_rejoin())
        {
            self.former_masters.insert(self.master);
        }
        (self.master, self.phase) = (candidate, Phase::Serving);
        let master = plan.sets[self.set.0][candidate];
        self.events.push(AcftEvent::Serving { set: self.set, master, step });
    }

    fn climb(&mut self, plan: &Plan, cause: Cause, chosen: Option<Step>, timed_out: Option<Step>) {
        let (set, master_answers) = (self.set, self.members[self.master].answers);
        let is_backup = |place: &usize| {
            *place != self.master
                && self.members[*place].answers
                && !self.former_masters.contains(place)
        };
        let backups: Vec<usize> = (0..self.members.len()).filter(is_backup).collect();
        let (tried, ladder) = (&self.tried, &plan.parameters.ladder);
        let incident = Incident { cause, tried, master_answers, backups: backups.len(), ladder };
        let step = match chosen {
            Some(step) => step,
            None if tried.len() >= MOST_STEPS => Step::Replace,
            None => plan.policy.next_step(&incident),
        };
        self.tried.push(step);
        let stays = step == Step::Checkpoint || (step == Step::Restart && backups.is_empty());
        if cause == Cause::Overdue && stays {
            return self.climb(plan, cause, None, timed_out);
        }
        self.events.push(AcftEvent::StepTried { set, step, timed_out });
        let candidate = match (step, backups.first()) {
            (Step::Replace, _) => return self.withdraw(Phase::GivenUp),
            (Step::Migration, None) => {
                self.events.push(AcftEvent::NoBackup { set });
                return self.climb(plan, cause, None, None);
            }
            (Step::Migration, Some(&backup)) => backup,
            (Step::Restart, Some(&backup)) if !master_answers || cause == Cause::Overdue => backup,
            _ => self.master,
        };
        self.begin(Phase::Trying { cause, step, candidate });
    }
}
