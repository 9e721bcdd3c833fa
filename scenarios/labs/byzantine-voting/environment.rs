//! The hosts around yours, and the properties. These rest on events that only this file can make.

use std::{collections::BTreeSet, fmt, time::Duration};

use actix::prelude::*;
use serde::Serialize;
use shakedown::{Network, Prominence, Seed, Sim, property::ensure};
use shakedown_node::Node;

use super::messages::{CLIENT, Decision, Question, Vote, replicas};

const QUESTIONS: u64 = 10;

/// Builds the cluster, with `boot` on your hosts.
pub fn set_up(sim: &mut Sim, boot: fn(Node)) {
    sim.network(Network::with_latency("5ms"));
    sim.duration("4s");
    sim.tell::<Question>(Prominence::Quiet);
    let answers = sim.seed_for("answers");
    sim.host("voter", boot);
    sim.host(CLIENT, |node| node.start(Client(node.clone())).accept::<Decision>());
    sim.hosts(replicas(), move |node| {
        node.start(Replica { node: node.clone(), answers }).accept::<Question>()
    });

    sim.always("right-answer", move |&Decided { question, value }: &Decided, _| {
        let truth = answer(answers, question);
        ensure(value == truth, || {
            format!("question {question} was decided as {value}, and honest replicas say {truth}")
        })
    });
    let decided =
        sim.tally(BTreeSet::new(), |all, seen: &Decided, _| _ = all.insert(seen.question));
    sim.eventually("all-decided", move |_| {
        let open: Vec<u64> =
            (1..=QUESTIONS).filter(|asked| !decided.borrow().contains(asked)).collect();
        ensure(open.is_empty(), || format!("the client has no decision on questions {open:?}"))
    });
}

fn answer(answers: Seed, question: u64) -> u64 {
    answers.nth(question).below(1000)
}

#[derive(Serialize)]
struct Decided {
    question: u64,
    value: u64,
}

impl fmt::Display for Decided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "takes {} as the answer to question {}", self.value, self.question)
    }
}

struct Client(Node);

impl Actor for Client {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        for question in 1..=QUESTIONS {
            // The last comes after an idle period, in which the voter may restart.
            let at = if question == QUESTIONS { 2500 } else { 150 * question };
            self.0.after(ctx, Duration::from_millis(at), move |Client(node), _| {
                node.send("voter", Question { question });
            });
        }
    }
}

impl Handler<Decision> for Client {
    type Result = ();

    fn handle(&mut self, Decision { question, value }: Decision, _: &mut Context<Self>) {
        self.0.emit(Decided { question, value });
    }
}

struct Replica {
    node: Node,
    answers: Seed,
}

impl Actor for Replica {
    type Context = Context<Self>;
}

impl Handler<Question> for Replica {
    type Result = ();

    fn handle(&mut self, Question { question }: Question, _: &mut Context<Self>) {
        let value = answer(self.answers, question);
        self.node.send(self.node.sender(), Vote { question, value });
    }
}
