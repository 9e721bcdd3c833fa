//! The kernel, which chooses each job's technique, and chooses again after a violation.

use std::{
    collections::{BTreeMap, VecDeque},
    io,
    rc::Rc,
};

use actix::prelude::*;
use shakedown_faults::Span;
use shakedown_node::Time;

use super::{
    Breach, FtmEvent, Requirement, Technique,
    recovery::ToRecovery,
    replication::{Occasion, Plan},
    staff::Staff,
    technique::{Experience, millis_of},
};
use crate::shared::{Commit, Job, JobId, Outcome};

const KEY: &str = "experience";

#[derive(Message)]
#[rtype(result = "()")]
pub(super) enum ToKernel {
    Request {
        job: Job,
        requirement: Requirement,
    },
    /// A run has its VMs, and starts after this step.
    Launched {
        job: JobId,
        technique: Technique,
        step: u32,
    },
    /// A run has lost too many VMs to go on, and was last known at this step.
    Interrupted {
        job: JobId,
        step: u32,
    },
    /// A run has ended, with a value if one has passed the vote and the acceptance test.
    Ended {
        job: JobId,
        value: Option<u64>,
    },
    /// A vote has hidden a wrong value.
    Outvoted,
}

struct Case {
    job: Job,
    requirement: Requirement,
    /// Of its latest run.
    technique: Technique,
    wrong_runs: u32,
    interruption: Option<Interruption>,
}

struct Interruption {
    technique: Technique,
    step: u32,
    noticed: Time,
}

pub(super) struct Kernel {
    staff: Rc<Staff>,
    experience: Experience,
    probation: SpawnHandle,
    cases: BTreeMap<JobId, Case>,
    queue: VecDeque<JobId>,
    /// Only one new job waits for VMs, so that only one choice can go out of date.
    launching: Option<JobId>,
}

impl Kernel {
    pub fn read(staff: &Rc<Staff>) -> io::Result<Self> {
        Ok(Self {
            staff: staff.clone(),
            experience: staff.node.disk().read(KEY)?.unwrap_or_default(),
            probation: SpawnHandle::default(),
            cases: BTreeMap::new(),
            queue: VecDeque::new(),
            launching: None,
        })
    }

    fn case(&mut self, job: JobId) -> &mut Case {
        self.cases.get_mut(&job).expect("each run ends once, and only then can its job")
    }

    fn choose(&self, job: JobId) -> Technique {
        let Case { job, requirement, .. } = &self.cases[&job];
        self.experience.choose(job, *requirement, self.staff.params())
    }

    fn run(&self, job: JobId, occasion: Occasion) {
        let plan = Plan { job: self.cases[&job].job, technique: self.choose(job), occasion };
        self.staff.to().recovery.do_send(ToRecovery::Run(plan));
    }

    fn launch_next(&mut self) {
        if self.launching.is_none()
            && let Some(job) = self.queue.pop_front()
        {
            self.launching = Some(job);
            self.run(job, Occasion::New);
        }
    }

    /// Holds the recovery that has just ended against the requirement.
    fn review(&mut self, id: JobId, step: u32, ctx: &mut Context<Self>) {
        let Case { job, requirement, interruption, .. } = self.case(id);
        let (job, allowed) = (*job, requirement.allowed_millis(job));
        let Some(fault) = interruption.take() else { return };
        let waited = Span::from(self.staff.node.now() - fault.noticed).millis();
        let repeated = millis_of(fault.step.saturating_sub(step), &job);
        let measured = self.staff.params().detection_millis() + waited + repeated;
        if measured > allowed {
            self.experience.learn(&job, fault.technique, measured, self.staff.params());
            let [measured, allowed] = [measured, allowed].map(Span::from_millis);
            self.violated(id, fault.technique, Breach::Setback { measured, allowed }, ctx);
        }
    }

    fn reject(&mut self, job: JobId, ctx: &mut Context<Self>) {
        let case = self.case(job);
        case.wrong_runs += 1;
        let (technique, wrong_runs) = (case.technique, case.wrong_runs);
        self.experience.wrong_values = true;
        self.violated(job, technique, Breach::WrongValue, ctx);
        if wrong_runs < self.staff.params().attempts {
            self.run(job, Occasion::Recovery);
        } else {
            self.end(job, None);
        }
    }

    fn violated(
        &mut self,
        job: JobId,
        technique: Technique,
        breach: Breach,
        ctx: &mut Context<Self>,
    ) {
        let next = self.choose(job);
        self.staff.node.emit(FtmEvent::Violated { job, technique, breach, next });
        self.remember(ctx);
    }

    fn end(&mut self, job: JobId, value: Option<u64>) {
        self.cases.remove(&job);
        self.staff.to().interface.do_send(Outcome { job, value });
    }

    /// Stores the experience, applies it to the waiting job, and forgets it after a probation
    /// unless it is renewed.
    fn remember(&mut self, ctx: &mut Context<Self>) {
        Commit::on(&self.staff.node).put(KEY, &self.experience).then(ctx, |_, _| {});
        if let Some(job) = self.launching {
            self.run(job, Occasion::Revised);
        }
        ctx.cancel_future(self.probation);
        if self.experience != Experience::default() {
            let probation = self.staff.params().probation;
            self.probation = self.staff.node.after(ctx, probation, |kernel, ctx| {
                kernel.experience = Experience::default();
                kernel.staff.node.emit(FtmEvent::Relaxed);
                kernel.remember(ctx);
            });
        }
    }
}

impl Actor for Kernel {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.remember(ctx);
    }
}

impl Handler<ToKernel> for Kernel {
    type Result = ();

    fn handle(&mut self, message: ToKernel, ctx: &mut Context<Self>) {
        match message {
            // After disk damage a running job can be admitted again.
            ToKernel::Request { job, .. } if self.cases.contains_key(&job.id) => {}
            ToKernel::Request { job, requirement } => {
                let technique = Technique::Restart;
                let case = Case { job, requirement, technique, wrong_runs: 0, interruption: None };
                self.cases.insert(job.id, case);
                self.queue.push_back(job.id);
            }
            ToKernel::Launched { job, technique, step } => {
                self.case(job).technique = technique;
                self.launching.take_if(|launching| *launching == job);
                self.review(job, step, ctx);
            }
            ToKernel::Interrupted { job, step } => {
                let noticed = self.staff.node.now();
                let case = self.case(job);
                case.interruption = Some(Interruption { technique: case.technique, step, noticed });
                self.run(job, Occasion::Recovery);
            }
            ToKernel::Ended { job, value } => {
                // After a wrong value, the checkpoints may be wrong too.
                self.staff.to().recovery.do_send(ToRecovery::Forget(job));
                match value {
                    Some(_) => self.end(job, value),
                    None => self.reject(job, ctx),
                }
            }
            ToKernel::Outvoted => {
                self.experience.wrong_values = true;
                self.remember(ctx);
            }
        }
        self.launch_next();
    }
}
