//! An actor from `Node::start`, whose handlers may run without a poll, does what it would do
//! if actix ran it.

use std::{
    pin::Pin,
    task::{self, Poll},
};

use actix::prelude::*;
use rand::RngExt;
use shakedown::{Network, Node, Sim};

use crate::support::*;

/// Does one of several things to its context for a few of its pings, and nothing for the rest.
struct Fidget {
    node: Node,
    /// How many of the things it may do. The first four keep to the handle's timers.
    repertoire: u32,
    pings: u64,
    handles: Vec<SpawnHandle>,
}

#[derive(Message)]
#[rtype(result = "()")]
struct Say(String);

impl Actor for Fidget {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        self.node.emit("started");
    }

    fn stopping(&mut self, _: &mut Context<Self>) -> Running {
        self.node.emit("stopping");
        Running::Continue
    }

    fn stopped(&mut self, _: &mut Context<Self>) {
        self.node.emit("stopped");
    }
}

impl Handler<Say> for Fidget {
    type Result = ();

    fn handle(&mut self, Say(text): Say, ctx: &mut Context<Self>) {
        self.say(&text, ctx);
    }
}

impl Handler<Ping> for Fidget {
    type Result = ();

    fn handle(&mut self, Ping(number): Ping, ctx: &mut Context<Self>) {
        self.pings += 1;
        if self.pings == 70 {
            return ctx.terminate();
        }
        self.say(&format!("ping {number}"), ctx);
    }
}

impl Fidget {
    fn say(&mut self, text: &str, ctx: &mut Context<Self>) {
        self.node.emit(text.to_owned());
        if self.node.random_range(0..8) == 0 {
            self.fidget(ctx);
        }
    }

    fn fidget(&mut self, ctx: &mut Context<Self>) {
        let (node, mut random) = (self.node.clone(), self.node.rng("fidget"));
        let (name, delay) = (random.random::<u16>(), ms(random.random_range(0..60)));
        let said = move |what: &str| format!("{what} {name}");
        let handle = match random.random_range(0..self.repertoire) {
            0 => node.after(ctx, delay, move |actor, ctx| actor.say(&said("after"), ctx)),
            1 => node.every(ctx, delay + ms(40), move |actor, ctx| actor.say(&said("every"), ctx)),
            2 => {
                return self.handles.pop().into_iter().for_each(|last| _ = ctx.cancel_future(last));
            }
            3 => return ctx.address().do_send(Say(said("mailbox"))),
            4 => return ["a", "b", "c"].into_iter().for_each(|which| ctx.notify(Say(said(which)))),
            5 => ctx.spawn(Watcher(self.pings + random.random_range(1..20))),
            6 => {
                let farewell = Farewell(node.clone(), said("dropped"));
                node.after(ctx, delay, move |_, _| drop(farewell))
            }
            7 => ctx.run_later(delay, move |actor, ctx| actor.say(&said("later"), ctx)),
            8 => return ctx.wait(node.sleep(delay).into_actor(self)),
            9 => return ctx.wait(tokio::time::sleep(delay).into_actor(self)),
            10 => {
                ctx.spawn(Watcher(self.pings + 10));
                return ctx.stop();
            }
            _ => {
                ctx.spawn(Watcher(self.pings + 10));
                return ctx.wait(node.sleep(delay).into_actor(self));
            }
        };
        self.handles.push(handle);
    }
}

/// Ends at this many pings, and asks for no wake.
struct Watcher(u64);

impl ActorFuture<Fidget> for Watcher {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        actor: &mut Fidget,
        ctx: &mut Context<Fidget>,
        _: &mut task::Context<'_>,
    ) -> Poll<()> {
        if actor.pings < self.0 {
            return Poll::Pending;
        }
        actor.say(&format!("saw {}", self.0), ctx);
        Poll::Ready(())
    }
}

struct Farewell(Node, String);

impl Drop for Farewell {
    fn drop(&mut self) {
        self.0.emit(self.1.clone());
    }
}

fn story(seed: u64, start: fn(Fidget)) -> Vec<String> {
    let mut sim = Sim::with(options(seed));
    sim.duration("600ms");
    sim.network(Network::with_latency("1ms..30ms"));
    pinger(&mut sim, "a", vec!["b".into()], 7);
    let repertoire = 4 + (seed % 9) as u32;
    sim.host("b", move |node| start(Fidget { node, repertoire, pings: 0, handles: Vec::new() }));
    said(&sim.run())
}

fn compare(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let ours = story(seed, |fidget| _ = fidget.node.clone().start(fidget).accept::<Ping>());
        let actixs = story(seed, |fidget| {
            Fidget::create(|ctx| {
                fidget.node.listen(ctx).accept::<Ping>();
                fidget
            });
        });
        assert!(ours.len() > 40, "seed {seed}: {ours:?}");
        if let Some(line) = (0..=ours.len()).find(|&line| ours.get(line) != actixs.get(line)) {
            let near = |story: &[String]| Vec::from_iter(story.iter().skip(line).take(4).cloned());
            panic!("seed {seed}: {:?} against {:?}", near(&ours), near(&actixs));
        }
    }
}

#[test]
fn an_actor_does_what_it_would_on_actix() {
    compare(0..60);
}

#[test]
#[ignore = "many seeds"]
fn an_actor_does_what_it_would_on_actix_with_many_seeds() {
    compare(60..6000);
}
