//! Whatever a handler does to its context takes effect at once, though most handlers run without
//! their actor being polled.

use std::task::Poll;

use actix::prelude::*;
use shakedown::{Engine, Fault, Mode, Network, Node, Options, Sim};
use tokio::time::{Instant, sleep};

use crate::support::*;

type OnPing = fn(&mut Script, u64, &mut Context<Script>);

/// `b` gets a ping at 110 ms, 210 ms and so on, and does `on_start` first.
fn story(on_start: fn(&mut Script, &mut Context<Script>), on_ping: OnPing) -> Vec<String> {
    said(&passes(|sim| pinged(sim, on_start, on_ping)))
}

fn pinged(sim: &mut Sim, on_start: fn(&mut Script, &mut Context<Script>), on_ping: OnPing) {
    sim.network(Network::with_latency("10ms"));
    pinger(sim, "a", vec!["b".into()], 100);
    script(sim, "b", move |actor, ctx| {
        actor.on_ping = on_ping;
        on_start(actor, ctx);
    });
}

/// The handle of the first future that an actor spawns, after its pump's.
fn first_handle() -> SpawnHandle {
    SpawnHandle::default().next().next()
}

struct Farewell(Node);

impl Drop for Farewell {
    fn drop(&mut self) {
        self.0.emit("dropped");
    }
}

#[test]
fn a_late_handler_can_notify_spawn_and_set_timers() {
    let told = story(
        |_, _| {},
        |actor, number, ctx| match number {
            2 => _ = actor.node.after(ctx, ms(5), |actor, _| actor.node.emit("own timer")),
            4 => ctx.address().do_send(Ping(100)),
            5 => {
                let node = actor.node.clone();
                actix::spawn(async move { node.emit("task") });
            }
            6 => ctx.notify(Ping(200)),
            7 => _ = ctx.run_later(ms(5), |actor, _| actor.node.emit("actix's timer")),
            100.. => actor.node.emit(number),
            _ => {}
        },
    );
    assert_eq!(told, ["215 own timer", "410 100", "510 task", "610 200", "715 actix's timer"]);
}

#[test]
fn a_handler_that_waits_holds_back_the_next_message() {
    let told = story(
        |_, _| {},
        |actor, number, ctx| match number {
            3 => ctx.wait(actor.node.sleep(ms(150)).into_actor(actor)),
            4 | 5 => actor.node.emit(number),
            _ => {}
        },
    );
    assert_eq!(told, ["460 4", "510 5"]);
}

#[test]
fn a_wait_on_tokio_ends_whoever_began_it() {
    fn pause(actor: &mut Script, ctx: &mut Context<Script>) {
        ctx.wait(sleep(ms(30)).into_actor(actor).map(|(), actor, _| actor.node.emit("over")));
    }
    let story = |on_ping: OnPing| {
        said(&passes(|sim| {
            sim.keep_tokio_clock(false);
            pinged(sim, |_, _| {}, on_ping);
        }))
    };
    let from_the_network = story(|actor, number, ctx| _ = (number == 2).then(|| pause(actor, ctx)));
    let from_the_mailbox = story(|actor, number, ctx| match number {
        2 => ctx.address().do_send(Ping(100)),
        100 => pause(actor, ctx),
        _ => {}
    });
    assert_eq!([from_the_network, from_the_mailbox], [["240 over"]; 2]);
}

#[test]
fn a_timer_that_waits_holds_back_the_next_message() {
    let told = story(
        |actor, ctx| {
            actor.node.after(ctx, ms(250), |actor, ctx| {
                ctx.wait(actor.node.sleep(ms(100)).into_actor(actor))
            });
        },
        |actor, number, _| _ = (number == 3).then(|| actor.node.emit(number)),
    );
    assert_eq!(told, ["350 3"]);
}

#[test]
fn a_handler_that_stops_its_actor_stops_it_then() {
    let report = passes(|sim| {
        pinged(sim, |_, _| {}, |_, number, ctx| _ = (number == 3).then(|| ctx.stop()));
    });
    assert_eq!(delivered(&report), [1, 2, 3]);
}

#[test]
fn a_timer_that_a_handler_cancels_never_fires() {
    let told = story(
        |actor, ctx| _ = actor.node.every(ctx, ms(250), |actor, _| actor.node.emit("tick")),
        |_, number, ctx| _ = (number == 4).then(|| ctx.cancel_future(first_handle())),
    );
    assert_eq!(told, ["250 tick"]);
}

#[test]
fn what_a_cancelled_future_owns_is_dropped_at_once() {
    let cancel: OnPing =
        |_, number, ctx| _ = (number == 3).then(|| ctx.cancel_future(first_handle()));
    let in_a_timer = |actor: &mut Script, ctx: &mut _| {
        let farewell = Farewell(actor.node.clone());
        actor.node.after(ctx, ms(900), move |_: &mut Script, _| drop(farewell));
    };
    let in_a_future = |actor: &mut Script, ctx: &mut Context<_>| {
        let farewell = Farewell(actor.node.clone());
        ctx.spawn(std::future::pending().into_actor(actor).map(move |(), _, _| drop(farewell)));
    };
    assert_eq!(story(in_a_timer, cancel), ["310 dropped"]);
    assert_eq!(story(in_a_future, cancel), ["310 dropped"]);
}

#[test]
fn a_future_that_watches_its_actor_is_polled_after_each_message() {
    struct ThirdPing;

    impl ActorFuture<Script> for ThirdPing {
        type Output = ();

        fn poll(
            self: std::pin::Pin<&mut Self>,
            actor: &mut Script,
            _: &mut Context<Script>,
            _: &mut std::task::Context<'_>,
        ) -> Poll<()> {
            if actor.pings.len() < 3 {
                Poll::Pending
            } else {
                actor.node.emit("third");
                Poll::Ready(())
            }
        }
    }

    assert_eq!(story(|_, ctx| _ = ctx.spawn(ThirdPing), |_, _, _| {}), ["310 third"]);
}

#[test]
fn each_host_keeps_the_tasks_that_it_spawned() {
    let report = passes(|sim| {
        for host in ["a", "b", "c"] {
            script(sim, host, |actor, _| {
                let node = actor.node.clone();
                actix::spawn(async move {
                    sleep(ms(500)).await;
                    node.emit(node.host());
                });
            });
        }
        sim.inject(Fault::crash("b").at("100ms"));
    });
    assert_eq!(said(&report), ["500 a", "500 c"]);
}

#[test]
fn timers_keep_their_length_when_tokios_clock_is_left_behind() {
    let late_timer: OnPing = |_, number, ctx| {
        if number == 7 {
            let began = Instant::now();
            ctx.run_later(ms(150), move |actor, _| {
                actor.node.emit(format!("{:?}", began.elapsed()))
            });
        }
    };
    let report = passes(|sim| {
        sim.keep_tokio_clock(false);
        pinged(sim, |_, _| {}, late_timer);
    });
    assert_eq!(said(&report), ["860 150ms"]);
}

#[test]
fn a_host_with_many_peers_numbers_each_link_apart() {
    let report = passes(|sim| {
        sim.duration("250ms");
        mesh(sim, 11, 100);
        sim.on_event(|event| {
            if let shakedown::EventKind::Sent(message) = event.kind {
                assert_eq!(message.number() + 1, message.downcast::<Ping>().unwrap().0);
            }
        });
    });
    assert_eq!(report.messages.delivered, 2 * 11 * 10);
}

#[test]
fn no_timer_fires_once_a_handler_waits() {
    let report = passes(|sim| {
        script(sim, "a", |actor, ctx| {
            actor.on_ping = |actor, _, ctx| ctx.wait(actor.node.sleep(ms(50)).into_actor(actor));
            // The first wait moves the timer to the head of the actor's futures.
            actor.node.every(ctx, ms(600), |actor, _| actor.node.emit("tick"));
            ctx.address().do_send(Ping(0));
            // This wait is over when the timer has rung, with a second ping in the mailbox.
            let (node, addr) = (actor.node.clone(), ctx.address());
            actix::spawn(async move {
                node.sleep(ms(580)).await;
                [1, 2].into_iter().for_each(|number| addr.do_send(Ping(number)));
            });
        });
    });
    assert_eq!(said(&report), ["680 tick"]);
}

#[test]
fn two_futures_run_in_the_order_in_which_they_were_spawned() {
    fn notify_twice(_: &mut Script, ctx: &mut Context<Script>) {
        ctx.notify(Ping(100));
        ctx.notify(Ping(200));
    }
    let from_a_handler = story(
        |_, _| {},
        |actor, number, ctx| match number {
            3 => notify_twice(actor, ctx),
            100.. => actor.node.emit(number),
            _ => {}
        },
    );
    let from_a_timer = story(
        |actor, ctx| _ = actor.node.after(ctx, ms(310), notify_twice),
        |actor, number, _| _ = (number >= 100).then(|| actor.node.emit(number)),
    );
    let after_a_while = story(
        |_, _| {},
        |_, number, ctx| {
            for name in [100, 200].into_iter().filter(|_| number == 2) {
                ctx.run_later(ms(100), move |actor, _| actor.node.emit(name));
            }
        },
    );
    let after_a_wait = story(
        |_, _| {},
        |actor, number, ctx| match number {
            2 => {
                let pause = actor.node.sleep(ms(100)).into_actor(actor);
                ctx.wait(pause.map(|(), actor, ctx| notify_twice(actor, ctx)));
            }
            100.. => actor.node.emit(number),
            _ => {}
        },
    );
    let told = [from_a_handler, from_a_timer, after_a_while, after_a_wait];
    assert_eq!(told, [["310 100", "310 200"]; 4]);
}

#[test]
fn an_actor_that_declines_to_stop_goes_on_waiting() {
    struct Stubborn(Node);

    impl Actor for Stubborn {
        type Context = Context<Self>;

        fn stopping(&mut self, _: &mut Context<Self>) -> Running {
            Running::Continue
        }
    }

    impl Handler<Ping> for Stubborn {
        type Result = ();

        fn handle(&mut self, Ping(number): Ping, _: &mut Context<Self>) {
            self.0.emit(number);
        }
    }

    let waits: [fn(&mut Stubborn, &mut Context<Stubborn>); 3] = [
        |actor, ctx| ctx.wait(actor.0.sleep(ms(100)).into_actor(actor)),
        |actor, ctx| ctx.wait(sleep(ms(100)).into_actor(actor)),
        |actor, ctx| {
            let unanswered = actor.0.ask(actor.0.host(), Ping(0), ms(100));
            ctx.wait(async { _ = unanswered.await }.into_actor(actor));
        },
    ];
    for wait in waits {
        let report = passes(|sim| {
            sim.duration("190ms");
            sim.network(Network::with_latency("10ms"));
            pinger(sim, "a", vec!["b".into()], 100);
            sim.host("b", move |node| {
                let make = |ctx: &mut _| {
                    node.after(ctx, ms(50), move |actor, ctx| {
                        wait(actor, ctx);
                        ctx.stop();
                    });
                    Stubborn(node.clone())
                };
                node.create(make).accept::<Ping>()
            });
        });
        let told = said(&report);
        assert!(told.iter().all(|line| line.starts_with("150 ")), "{told:?}");
        assert_eq!(told.last().unwrap(), "150 1");
    }
}

#[test]
fn a_longer_run_holds_no_more_memory() {
    for engine in Engine::ALL {
        let mut sim = Sim::with(Options::bare(0).on(engine));
        sim.network(Network::with_latency("1ms"));
        pinger(&mut sim, "a", vec!["b".into()], 1);
        script(&mut sim, "b", |actor, _| actor.on_ping = |actor, _, _| actor.pings.clear());
        let [early, late] = ["500ms", "2s"].map(|time| {
            sim.run_for(time);
            crate::heap::in_use()
        });
        assert!(late - early < 10_000, "{engine} grew from {early} to {late} bytes");
    }
}

#[test]
fn each_twin_gets_what_it_sends_to_its_own_host() {
    let report = passes(|sim| {
        script(sim, "a", |actor, ctx| {
            let own = actor.node.random();
            actor.pings.push(own);
            actor.node.after(ctx, ms(200), move |actor, _| actor.node.send("a", Ping(own)));
            actor.on_ping = |actor, number, _| actor.node.emit(actor.pings == [number; 2]);
        });
        sim.inject(Fault::byzantine("a", Mode::Twins).at("100ms"));
    });
    assert_eq!(said(&report), ["201 true", "301 true"]);
}

#[test]
fn the_many_actors_of_a_host_run_in_the_order_of_their_starts() {
    let report = passes(|sim| {
        script(sim, "a", |actor, ctx| {
            let start = |_| {
                let mut child = Script::new(&actor.node, |_, _| {});
                child.on_ping = |child, number, ctx| {
                    child.node.emit(number);
                    ctx.stop();
                };
                actor.node.start(child).addr()
            };
            let children: Vec<_> = (0..150).map(start).collect();
            // Between the two, those that have stopped give up their places.
            for (parity, time) in [(0, 10), (1, 20)] {
                let children = children.clone();
                actor.node.after(ctx, ms(time), move |actor, _| {
                    actor.node.start(Script::new(&actor.node, |_, _| {}));
                    let numbers = (0..150).rev().filter(|number| number % 2 == parity);
                    numbers.for_each(|number| children[number].do_send(Ping(number as u64)));
                });
            }
        });
    });
    let at = |time, first| (first..150).step_by(2).map(move |number| format!("{time} {number}"));
    assert_eq!(said(&report), Vec::from_iter(at(10, 0).chain(at(20, 1))));
}
