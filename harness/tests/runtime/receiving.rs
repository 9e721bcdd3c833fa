//! Receiving after an ICMP error, and while an actor is in `ctx.wait`.

use actix::{fut::wrap_future, prelude::*};
use serde::{Deserialize, Serialize};
use shakedown_node::Node;
use tokio::sync::mpsc;

use super::{Add, Cluster, TIMEOUT, counter};

#[cfg(target_os = "linux")]
#[tokio::test]
async fn receiving_continues_after_port_unreachable() {
    use shakedown_node::runtime::Transport;

    let cluster = Cluster::new();
    let (a, b) = (cluster.udp("a"), cluster.udp("b"));
    // Linux reports ICMP errors to a connected socket, and rejects datagrams for a socket that is
    // connected to another address.
    cluster.sockets[0].connect(cluster.address("b")).unwrap();
    cluster.sockets[1].connect(cluster.address("b")).unwrap();
    a.send("b".into(), b"rejected").unwrap();
    assert!(cluster.sockets[0].take_error().unwrap().is_some());
    a.send("b".into(), b"rejected").unwrap();
    cluster.sockets[1].connect(cluster.address("a")).unwrap();
    b.send("a".into(), b"delivered").unwrap();
    assert_eq!(a.receive().await.unwrap(), ("b".into(), b"delivered".to_vec()));
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
struct Numbered(u64);

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "u64")]
struct SendBurst(u64);

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
struct Report;

struct Sender(Node);

impl Actor for Sender {
    type Context = Context<Self>;
}

impl Handler<SendBurst> for Sender {
    type Result = ResponseFuture<u64>;

    fn handle(&mut self, SendBurst(count): SendBurst, _: &mut Context<Self>) -> Self::Result {
        let node = self.0.clone();
        Box::pin(async move {
            for number in 0..count {
                node.send("a", Numbered(number));
                // A round trip to another actor on `a` keeps the socket's buffer from overflowing.
                if number % 100 == 99 {
                    node.ask("a", Add(0), TIMEOUT).await.unwrap();
                }
            }
            count
        })
    }
}

/// Blocks its inbox until `b` has sent a burst, and then reports what it received.
struct Receiver {
    node: Node,
    numbers: Vec<u64>,
}

impl Actor for Receiver {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        let reply = wrap_future(self.node.ask("b", SendBurst(1500), TIMEOUT));
        ctx.wait(reply.map(|reply, receiver: &mut Self, _| {
            assert_eq!(reply, Ok(1500));
            receiver.node.send("a", Report);
        }));
    }
}

impl Handler<Numbered> for Receiver {
    type Result = ();

    fn handle(&mut self, Numbered(number): Numbered, _: &mut Context<Self>) {
        self.numbers.push(number);
    }
}

impl Handler<Report> for Receiver {
    type Result = ();

    fn handle(&mut self, _: Report, _: &mut Context<Self>) {
        self.node.record(self.numbers.clone());
    }
}

#[tokio::test]
async fn a_full_inbox_drops_messages_but_not_replies_or_those_for_other_actors() {
    let (cluster, (sender, mut reports)) = (Cluster::new(), mpsc::unbounded_channel());
    let a = cluster.host("a").on(move |numbers: &Vec<u64>| sender.send(numbers.clone()).unwrap());
    let a = a.run(|node| {
        counter(node.clone());
        let receiver = Receiver { node: node.clone(), numbers: Vec::new() };
        node.start(receiver).accept::<Numbered>().accept::<Report>();
    });
    let b =
        cluster.host("b").run(|node| _ = node.start(Sender(node.clone())).accept::<SendBurst>());
    tokio::select! {
        Err(error) = a => panic!("{error}"),
        Err(error) = b => panic!("{error}"),
        numbers = reports.recv() => assert_eq!(numbers.unwrap(), Vec::from_iter(0..1024)),
    }
}
