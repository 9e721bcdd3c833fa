//! The workloads on shakedown, through its public API and with the digest on, as it always is.

use std::time::Duration;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{Engine, Fault, Host, Node, Options, Prominence, Sim, Span, System, Verdict};
use shakedown_actors::heartbeat::Heartbeat;

/// Gives the number of messages delivered.
pub fn run(side: &str, workload: &str, hosts: usize, size: u64) -> u64 {
    let simulate = |seed: u64, seconds: u64| {
        let options = match side {
            "test" => Options { seed, ..Options::default() },
            _ => Options::bare(seed).on(side.parse().unwrap_or(Engine::Fast)),
        };
        let mut sim = Sim::with(options);
        sim.duration(Span::from_secs(seconds));
        match workload {
            "request" => requests(&mut sim, hosts),
            _ => Heartbeat { hosts, ..Heartbeat::default() }.build(&mut sim).unwrap(),
        }
        if workload == "short" {
            let millis = Span::from_millis;
            sim.inject(Fault::crash("node-1").at(millis(200)).lasting(millis(200)));
            sim.inject(Fault::partition("node-2").at(millis(600)).lasting(millis(200)));
        }
        // Only the `heartbeat` workload keeps that system's choice.
        if side == "tokio-clock" || side == "test" || workload == "short" {
            sim.keep_tokio_clock(true);
        }
        if side == "test" {
            sim.tell_others(Prominence::default());
        }
        if side == "lossy" {
            sim.inject(Fault::loss("*", 0.01));
            sim.inject(Fault::duplicate("*", 0.01));
        }
        let report = sim.try_run().unwrap();
        assert_eq!(report.verdict, Verdict::Pass, "{report}");
        report.messages.delivered
    };
    if workload == "short" {
        (0..size).map(|seed| simulate(seed, 1)).sum()
    } else {
        simulate(0, size)
    }
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "String")]
struct Echo(String);

/// Asks the next host again and again, with a timeout, and echoes what it is asked.
struct Caller {
    node: Node,
    peer: Host,
}

impl Actor for Caller {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        let (node, peer) = (self.node.clone(), self.peer);
        let calls = async move {
            loop {
                _ = node.ask(peer, Echo("x".repeat(1024)), Duration::from_millis(100)).await;
            }
        };
        ctx.spawn(calls.into_actor(self));
    }
}

impl Handler<Echo> for Caller {
    type Result = String;

    fn handle(&mut self, Echo(body): Echo, _: &mut Context<Self>) -> String {
        body
    }
}

fn requests(sim: &mut Sim, hosts: usize) {
    let names = Host::numbered("node", hosts);
    for (index, &name) in names.iter().enumerate() {
        let peer = names[(index + 1) % hosts];
        sim.host(name, move |node| {
            node.start(Caller { node: node.clone(), peer }).accept::<Echo>()
        });
    }
}
