//! The system's hosts, properties and metrics.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown::{
    EventKind, Host, InputError, Kind, Moment, Prominence, Sim, Span, System, property::ensure,
};

use super::{
    Config, Dispatcher, Exchange, Finding, Spread, Voter,
    messages::{Decision, Gossip, GossipBack, Offer, Wanted},
};
use crate::{
    parameter::{positive, within},
    shared::{Election, JobId, JobStream},
};

/// More rounds than a vote needs to reach every voter, but for a chance too small to meet.
const ROUNDS_ALLOWED: u64 = 60;
/// How many of the latest jobs' votes are followed as they spread.
const JOBS_FOLLOWED: usize = 1000;

/// Voters compute the same job, gossip their signed results, and accuse those who differ.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Gossiping {
    /// How many voters, named `voter-0` and so on. 2f+1 of them tolerate f byzantine ones.
    pub voters: usize,
    /// The length of a round.
    pub round: Span,
    /// How many rounds a voter goes on after its last news of a job.
    pub quiet_rounds: u32,
    /// Which way vectors travel between a voter and the neighbour that it picks.
    pub exchange: Exchange,
    /// Whether voters check the signature on each vote. Without that, a liar can frame others.
    pub signatures: bool,
    /// How many of the last voters are correct but get a result that is off by one.
    pub unequal_voters: usize,
    /// How long the dispatcher waits for decisions, beside a job's work, before it asks again.
    pub timeout: Span,
    /// The workload.
    #[serde(flatten)]
    pub stream: JobStream,
}

impl Default for Gossiping {
    fn default() -> Self {
        Self {
            voters: 5,
            round: Span::from_millis(100),
            quiet_rounds: 10,
            exchange: Exchange::PushPull,
            signatures: true,
            unequal_voters: 0,
            timeout: Span::from_secs(1),
            stream: JobStream::default(),
        }
    }
}

impl System for Gossiping {
    const NAME: &str = "gossip";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        within("voters", self.voters, 1..=256)?;
        within("unequal_voters", self.unequal_voters, 0..=self.voters)?;
        within("quiet_rounds", self.quiet_rounds, 1..=1000)?;
        positive("round", self.round)?;
        let config = Config {
            dispatcher: Host::new("dispatcher"),
            voters: Host::numbered("voter", self.voters).into(),
            round: self.round.into(),
            quiet_rounds: self.quiet_rounds,
            exchange: self.exchange,
            signatures: self.signatures,
            timeout: self.timeout.into(),
        };
        // A voter that has gone quiet takes up gossip again only after each timeout.
        let revivals = ROUNDS_ALLOWED.div_ceil(self.quiet_rounds.into()) * self.timeout.millis();
        let election = Election {
            stream: &self.stream,
            front: config.dispatcher,
            workers: config.voters.clone(),
            bound: (self.voters - 1) / 2,
            timeout: self.timeout,
            voting_time: Span::from_millis(revivals.max(ROUNDS_ALLOWED * self.round.millis())),
        };
        let client = election.set_up(sim)?;
        let shared = config.clone();
        sim.host(config.dispatcher, move |node| {
            Dispatcher::boot(&node, shared.clone(), client);
        });
        for (index, &voter) in config.voters.iter().enumerate() {
            let (config, is_unequal) = (config.clone(), index + self.unequal_voters >= self.voters);
            sim.host(voter, move |node| Voter::boot(&node, config.clone(), is_unequal.into()));
        }
        sim.tell::<Gossip>(Prominence::Quiet);
        sim.tell::<GossipBack>(Prominence::Quiet);
        sim.tell::<Offer>(Prominence::Quiet);
        sim.tell::<Wanted>(Prominence::Quiet);
        sim.tell::<Decision>(Prominence::Quiet);
        judge_accusations(sim);
        measure_spread(sim, self.voters, self.round);
        Ok(())
    }
}

#[derive(Default)]
struct Accusations {
    /// The hosts that a byzantine fault has struck so far.
    byzantine: BTreeSet<Host>,
    /// By an honest voter. What a liar knows of itself is no detection.
    rightly: BTreeSet<Host>,
    wrongly: BTreeSet<Host>,
}

fn judge_accusations(sim: &mut Sim) {
    let accusations = Rc::new(RefCell::new(Accusations::default()));
    let shared = accusations.clone();
    sim.on_event(move |event| {
        if let EventKind::FaultStarted { kind: Kind::Byzantine, hosts, .. } = event.kind {
            shared.borrow_mut().byzantine.extend(hosts);
        }
    });
    let shared = accusations.clone();
    sim.declare_event::<Finding>();
    sim.always("no-honest-accused", move |finding: &Finding, moment| {
        let Some(accused) = finding.accused() else { return Ok(()) };
        let Accusations { byzantine, rightly, wrongly } = &mut *shared.borrow_mut();
        let is_faulty = byzantine.contains(&accused);
        if !is_faulty {
            wrongly.insert(accused);
        } else if !byzantine.contains(&moment.host) {
            rightly.insert(accused);
        }
        ensure(is_faulty, || format!("{} accuses {accused}, which is honest", moment.host))
    });
    let shared = accusations.clone();
    sim.metric("faulty_detected", move |_| shared.borrow().rightly.len() as f64);
    sim.metric("honest_accused", move |_| accusations.borrow().wrongly.len() as f64);
    sim.sometimes("differing-vote", |finding, _| matches!(finding, Finding::Differs { .. }));
    sim.sometimes("double-vote", |finding, _| matches!(finding, Finding::SignedTwice { .. }));
}

/// When a vote was first sent, and the voters that it has reached.
type Recipients = (Span, FxHashSet<Host>);

#[derive(Default)]
struct Spreading {
    /// By job and origin. A vote that has reached every voter is `None`.
    under_way: BTreeMap<JobId, FxHashMap<Host, Option<Recipients>>>,
    started: u64,
    finished: u64,
    rounds: u64,
}

/// Measures the mean number of rounds in which a vote reaches every voter, over those that do.
fn measure_spread(sim: &mut Sim, voters: usize, round: Span) {
    let follow = move |all: &mut Spreading, event: &Spread, moment: &Moment| match *event {
        Spread::Began { job } => {
            let votes = all.under_way.entry(job).or_default();
            votes.entry(moment.host).or_insert_with(|| {
                all.started += 1;
                Some((moment.at, FxHashSet::default()))
            });
            if all.under_way.len() > JOBS_FOLLOWED {
                all.under_way.pop_first();
            }
        }
        Spread::Reached { job, origin } => {
            let Some(votes) = all.under_way.get_mut(&job) else { return };
            let Some(Some((began, reached))) = votes.get_mut(&origin) else { return };
            if reached.insert(moment.host) && reached.len() == voters - 1 {
                all.rounds += (moment.at.millis() - began.millis()) / round.millis() + 1;
                all.finished += 1;
                votes.insert(origin, None);
            }
        }
    };
    let all = sim.tally(Spreading::default(), follow);
    let shared = all.clone();
    sim.note(move |_| {
        let Spreading { started, finished, .. } = *shared.borrow();
        (voters > 1 && finished < started).then(|| format!(
            "`rounds_to_spread` covers only the {finished} of {started} votes that reached every voter"
        ))
    });
    sim.metric("rounds_to_spread", move |_| {
        all.borrow().rounds as f64 / all.borrow().finished as f64
    });
}
