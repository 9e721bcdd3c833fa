//! The system's parameters and hosts.

use std::{collections::BTreeMap, rc::Rc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_faults::{InputError, Seed, Span};
use shakedown_node::Node;

use super::{
    Call, CallGraph, Failure, Strategy,
    design::{Ranker, Selector},
    invoker::Invoker,
};
use crate::{
    parameter::within,
    shared::{
        JobStream,
        crew::{Bugs, Crew},
    },
};

/// Components are ranked over the call graph, and the top ones get several versions.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FtCloud {
    /// How many VMs, named `vm-0` and so on. At least `versions`. Each can run any component.
    pub vms: usize,
    /// An application of your own, as tables with `from`, `to` and `frequency`.
    pub calls: Vec<Call>,
    /// Without `calls`, how many components the generated application has.
    pub components: usize,
    /// The share of the components that is protected, rounded to a whole number of them.
    pub protected: f64,
    /// Which components come first.
    pub ranking: Ranking,
    /// The share of its significance that a component passes on to those that it calls.
    pub damping: f64,
    /// How many versions a protected component has.
    pub versions: usize,
    /// The strategy of every protected component. Unset, each gets the safest within the limits.
    pub strategy: Option<Strategy>,
    /// The most versions that a selected strategy may run for a call, on average.
    pub max_cost: Option<f64>,
    /// The most that a selected strategy may multiply a call's time by, on average.
    pub max_time: Option<f64>,
    /// The share of calls in which a version meets one of its bugs.
    pub failure_rate: f64,
    /// Other failure rates, by the name of the component.
    pub failure_rates: BTreeMap<String, f64>,
    /// What a version does when it meets a bug.
    pub failure: Failure,
    /// A version has failed after this many times the call's length, and two timeouts.
    pub time_factor: f64,
    /// How long a message goes unanswered before it is repeated. It must exceed a round trip.
    pub timeout: Span,
    /// The jobs. Each step is one call.
    #[serde(flatten)]
    pub stream: JobStream,
}

/// The order in which components are protected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ranking {
    /// The most significant first.
    Significance,
    /// Drawn from the seed, as a baseline.
    Random,
}

impl Default for FtCloud {
    fn default() -> Self {
        Self {
            vms: 6,
            calls: Vec::new(),
            components: 20,
            protected: 0.2,
            ranking: Ranking::Significance,
            damping: 0.85,
            versions: 3,
            strategy: None,
            max_cost: None,
            max_time: None,
            failure_rate: 0.0,
            failure_rates: BTreeMap::new(),
            failure: Failure::Error,
            time_factor: 1.5,
            timeout: Span::from_millis(200),
            stream: JobStream::default(),
        }
    }
}

impl FtCloud {
    fn graph(&self, seed: Seed) -> Result<CallGraph, InputError> {
        if !self.calls.is_empty() {
            return CallGraph::new(&self.calls).map_err(|error| error.under("calls"));
        }
        within("components", self.components, 1..=10_000)?;
        Ok(CallGraph::generate(self.components, seed))
    }

    fn rates(&self, graph: &CallGraph) -> Result<Vec<f64>, InputError> {
        let mut rates = vec![self.failure_rate; graph.names().count()];
        let numbers: BTreeMap<&str, usize> = graph.names().zip(0..).collect();
        for (name, &rate) in &self.failure_rates {
            let unknown = || InputError::unknown("component", name, graph.names()).under(name);
            within(name, rate, 0.0..=1.0)?;
            rates[*numbers.get(&**name).ok_or_else(unknown)?] = rate;
        }
        Ok(rates)
    }
}

/// The configuration that the hosts `manager`, `vm-0` and so on are started with.
#[derive(Debug)]
pub struct Deployment {
    pub(super) params: FtCloud,
    pub(super) crew: Crew,
    pub(super) graph: CallGraph,
    pub(super) seed: Seed,
    pub(super) bugs: Rc<Bugs>,
}

impl Deployment {
    /// `seed` draws the application, its bugs and the walks. A parameter that is out of range is
    /// refused by its name.
    pub fn new(params: &FtCloud, seed: Seed) -> Result<Rc<Self>, InputError> {
        within("versions", params.versions, 1..=100)?;
        within("vms", params.vms, params.versions..=1000)?;
        within("protected", params.protected, 0.0..=1.0)?;
        within("damping", params.damping, 0.0..=0.99)?;
        within("failure_rate", params.failure_rate, 0.0..=1.0)?;
        for (name, limit) in [("max_cost", params.max_cost), ("max_time", params.max_time)] {
            within(name, limit.unwrap_or(1.0), 1.0..=1e6)?;
            if limit.is_some() && params.strategy.is_some() {
                let why = "it limits the selection of a strategy, so leave `strategy` unset";
                return Err(InputError::new(why).under(name));
            }
        }
        let crew = Crew::new("manager", params.vms, params.timeout, params.time_factor)?;
        let graph = params.graph(seed.named("graph"))?;
        let rates = params.rates(&graph).map_err(|error| error.under("failure_rates"))?;
        let bugs = Rc::new(Bugs { seed: seed.named("bugs"), rates, failure: params.failure });
        Ok(Rc::new(Self { params: params.clone(), crew, graph, seed, bugs }))
    }

    /// Starts the actors of whichever host `node` is: the manager or a VM.
    pub fn boot(self: &Rc<Self>, node: &Node) {
        let this = self.clone();
        self.crew.boot(node, Some(self.bugs.clone()), move |node, dispatcher| {
            let dispatcher = dispatcher.open();
            let invoker = node.start(Invoker::new(node, this.clone(), dispatcher)).addr();
            let (deployment, next) = (this.clone(), invoker.clone().recipient());
            let next = node.start(Selector { node: node.clone(), deployment, next }).addr();
            node.start(Ranker { deployment: this.clone(), next });
            Ok(invoker.recipient())
        });
    }
}
