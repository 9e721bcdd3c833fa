//! The system's parameters and hosts.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_faults::{InputError, Seed, Span};
use shakedown_node::{Node, Time};

use super::{
    assessor::Assessor,
    checks::{AcceptanceTest, TimeChecker},
    decider::{DecisionMaker, FirstCheck},
};
use crate::{
    parameter::within,
    shared::{
        JobStream,
        crew::{Bugs, Crew, Failure},
    },
};

/// Diverse variants compute each cycle of a real-time job, and the most reliable timely VM wins.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Aftrc {
    /// How many VMs, named `vm-0` and so on. At least `variants`.
    pub vms: usize,
    /// How many variants of the program compute each cycle, each on a VM of its own.
    pub variants: usize,
    /// The share of cycles in which a variant meets one of its bugs, and gives a wrong value.
    pub failure_rate: f64,
    /// How many of a job's steps make a cycle.
    pub cycle_steps: u32,
    /// A result is late after this many times the cycle's length, and two timeouts.
    pub time_factor: f64,
    /// How long a message goes unanswered before it is repeated. It must exceed a round trip.
    pub timeout: Span,
    /// How often one cycle is run again before its job is given up.
    pub rollbacks: u32,
    /// The share by which a pass or a first fail changes a VM's reliability.
    pub reliability_factor: f64,
    /// The reliability that a VM needs for its result to be used.
    pub required_reliability: f64,
    /// The reliability below which a VM is replaced.
    pub min_reliability: f64,
    /// The most reliability that a VM can earn.
    pub max_reliability: f64,
    /// How long a VM is out of service while it is replaced.
    pub provision_time: Span,
    /// The jobs.
    #[serde(flatten)]
    pub stream: JobStream,
}

impl Default for Aftrc {
    fn default() -> Self {
        Self {
            vms: 9,
            variants: 3,
            failure_rate: 0.0,
            cycle_steps: 2,
            time_factor: 1.5,
            timeout: Span::from_millis(200),
            rollbacks: 3,
            reliability_factor: 0.03,
            required_reliability: 0.5,
            min_reliability: 0.4,
            max_reliability: 1.2,
            provision_time: Span::from_secs(5),
            stream: JobStream::default(),
        }
    }
}

/// The configuration that the hosts `adjudicator`, `vm-0` and so on are started with.
#[derive(Debug)]
pub struct Deployment {
    pub(super) params: Aftrc,
    pub(super) crew: Crew,
    pub(super) origin: Time,
    bugs: Rc<Bugs>,
}

impl Deployment {
    /// Deadlines count from `origin`, and `seed` places the variants' bugs. A parameter that is out
    /// of range is refused by its name.
    pub fn new(params: &Aftrc, origin: Time, seed: Seed) -> Result<Rc<Self>, InputError> {
        within("variants", params.variants, 1..=100)?;
        within("vms", params.vms, params.variants..=1000)?;
        within("failure_rate", params.failure_rate, 0.0..=1.0)?;
        within("cycle_steps", params.cycle_steps, 1..=10_000)?;
        within("rollbacks", params.rollbacks, 0..=1000)?;
        within("reliability_factor", params.reliability_factor, 0.0..=1.0)?;
        within("min_reliability", params.min_reliability, 0.0..=1.0)?;
        within("max_reliability", params.max_reliability, 1.0..=1e6)?;
        within("required_reliability", params.required_reliability, 0.0..=params.max_reliability)?;
        let crew = Crew::new("adjudicator", params.vms, params.timeout, params.time_factor)?;
        let bugs = Bugs { seed, rates: vec![params.failure_rate], failure: Failure::WrongValue };
        Ok(Rc::new(Self { params: params.clone(), crew, origin, bugs: Rc::new(bugs) }))
    }

    /// Starts the actors of whichever host `node` is: the adjudicator or a VM.
    pub fn boot(self: &Rc<Self>, node: &Node) {
        let this = self.clone();
        self.crew.boot(node, Some(self.bugs.clone()), move |node, dispatcher| {
            let ratings = Assessor::read_ratings(node)?;
            let dispatcher = dispatcher.open();
            let decider = DecisionMaker::new(node, this.clone(), dispatcher.clone());
            let decider = node.start(decider).addr();
            let (deployment, next) = (this.clone(), decider.clone());
            let assessor = Assessor { node: node.clone(), deployment, ratings, dispatcher, next };
            let next = node.start(assessor).addr();
            let next = node.start(TimeChecker { deployment: this.clone(), next }).addr();
            let test = AcceptanceTest { coverage: this.params.stream.acceptance_coverage, next };
            decider.do_send(FirstCheck(node.start(test).addr().recipient()));
            // The keeper, with its checkpoint of each job, is the recovery cache.
            Ok(decider.recipient())
        });
    }
}
