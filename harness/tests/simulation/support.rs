use std::time::Duration;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{Engine, Host, Network, Node, Options, Record, Report, Sim, Verdict, Violation};

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn options(seed: u64) -> Options {
    Options { seed, stop_at_violation: false, ..Options::default() }
}

/// Runs for a second, unless the set-up says otherwise, and checks that the engines agree.
#[track_caller]
pub fn on_both(set_up: impl Fn(&mut Sim)) -> Report {
    on_both_with_seed(0, set_up)
}

#[track_caller]
pub fn on_both_with_seed(seed: u64, set_up: impl Fn(&mut Sim)) -> Report {
    let [fast, reference] = Engine::ALL.map(|engine| {
        let mut sim = Sim::with(options(seed).on(engine));
        sim.duration("1s");
        set_up(&mut sim);
        sim.try_run().unwrap()
    });
    let events = |report: &Report| Vec::from_iter(report.recording.as_ref().unwrap().records());
    let (ours, theirs) = (events(&fast), events(&reference));
    for (index, event) in ours.iter().enumerate() {
        assert_eq!(Some(event), theirs.get(index), "seed {seed}, event {index}");
    }
    assert_eq!(ours.len(), theirs.len());
    assert_eq!((&fast.digest, fast.sim_time), (&reference.digest, reference.sim_time));
    fast
}

#[track_caller]
pub fn passes(set_up: impl Fn(&mut Sim)) -> Report {
    let report = on_both(set_up);
    assert_eq!(report.verdict, Verdict::Pass, "{report}");
    report
}

#[track_caller]
pub fn fails(property: &str, set_up: impl Fn(&mut Sim)) -> Violation {
    let report = on_both(set_up);
    let failure = report.failure().unwrap_or_else(|| panic!("it passed:\n{}", report.snapshot()));
    assert_eq!(failure.property, property, "{report}");
    failure.clone()
}

#[track_caller]
pub fn refusal(set_up: impl Fn(&mut Sim)) -> String {
    let mut sim = Sim::with(options(0));
    sim.duration("1s");
    set_up(&mut sim);
    sim.try_run().unwrap_err().to_string()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}

pub fn events<'a>(report: &'a Report, event: &'a str) -> impl Iterator<Item = Record> {
    report.recording.as_ref().unwrap().records().filter(move |record| record.event == event)
}

/// What the actors emitted, as `TIME TEXT`.
pub fn said(report: &Report) -> Vec<String> {
    events(report, "emitted")
        .map(|record| format!("{} {}", record.at_ms, record.text.as_ref().unwrap()))
        .collect()
}

#[derive(Message, Serialize, Deserialize, Clone, Copy)]
#[rtype(result = "()")]
pub struct Ping(pub u64);

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "u64")]
pub struct Double(pub u64);

type Hook = Box<dyn FnOnce(&mut Script, &mut Context<Script>)>;

/// An actor that does what a test tells it when it starts.
pub struct Script {
    pub node: Node,
    pub pings: Vec<u64>,
    pub on_ping: fn(&mut Script, u64, &mut Context<Script>),
    on_start: Option<Hook>,
}

impl Script {
    pub fn new(
        node: &Node,
        on_start: impl FnOnce(&mut Self, &mut Context<Self>) + 'static,
    ) -> Self {
        Self {
            node: node.clone(),
            pings: Vec::new(),
            on_ping: |_, _, _| {},
            on_start: Some(Box::new(on_start)),
        }
    }
}

impl Actor for Script {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        if let Some(hook) = self.on_start.take() {
            hook(self, ctx);
        }
    }
}

impl Handler<Ping> for Script {
    type Result = ();

    fn handle(&mut self, Ping(number): Ping, ctx: &mut Context<Self>) {
        self.pings.push(number);
        (self.on_ping)(self, number, ctx);
    }
}

impl Handler<Double> for Script {
    type Result = u64;

    fn handle(&mut self, Double(number): Double, _: &mut Context<Self>) -> u64 {
        2 * number
    }
}

pub fn script(
    sim: &mut Sim,
    host: &str,
    on_start: impl Fn(&mut Script, &mut Context<Script>) + Clone + 'static,
) {
    sim.host(host, move |node| {
        node.start(Script::new(&node, on_start.clone())).accept::<Ping>().accept::<Double>()
    });
}

pub fn idle(sim: &mut Sim, host: &str) {
    script(sim, host, |_, _| {});
}

/// A host that sends `to` a numbered ping after each `period`, counting from 1.
pub fn pinger(sim: &mut Sim, host: &str, to: Vec<Host>, period: u64) {
    script(sim, host, move |actor, ctx| {
        let (to, mut number) = (to.clone(), 0);
        actor.node.every(ctx, ms(period), move |actor, _| {
            number += 1;
            to.iter().for_each(|peer| actor.node.send(peer, Ping(number)));
        });
    });
}

/// `a` pings `b` every 100 ms, and each ping takes 10 ms.
pub fn pair(sim: &mut Sim) {
    sim.network(Network::with_latency("10ms"));
    pinger(sim, "a", vec!["b".into()], 100);
    idle(sim, "b");
}

/// Hosts `n-0` and so on, each of which pings all others.
pub fn mesh(sim: &mut Sim, size: usize, period: u64) {
    let hosts = Host::numbered("n", size);
    for host in &hosts {
        pinger(
            sim,
            host.name(),
            hosts.iter().copied().filter(|other| other != host).collect(),
            period,
        );
    }
}

pub fn delivered(report: &Report) -> Vec<u64> {
    events(report, "delivered")
        .map(|record| record.payload.as_ref().unwrap().json().as_u64().unwrap())
        .collect()
}
