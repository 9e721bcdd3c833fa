//! Actors on the real runtime, over loopback sockets that these tests bind.

mod folder;
#[cfg(unix)]
mod full_disk;
mod receiving;

use std::{
    convert::Infallible,
    env,
    ffi::OsStr,
    io,
    net::{SocketAddr, UdpSocket},
    process::Command,
    time::Duration,
};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{
    Host, Node, Signed,
    runtime::{Ed25519, Folder, Keys, Runtime, Transport, Udp, ed25519_dalek::SigningKey},
};
use tempfile::TempDir;
use tokio::{sync::mpsc, task::spawn_local};

const TIMEOUT: Duration = Duration::from_secs(30);

/// A process that runs only the calling test, with `CHILD` set.
fn this_test_as_a_child(value: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args([std::thread::current().name().unwrap(), "--exact", "--nocapture"])
        .env("CHILD", value);
    command
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "Signed<u64>")]
struct Add(u64);

/// Keeps a sum on its disk, and signs it once it is safe.
struct Counter(Node);

impl Actor for Counter {
    type Context = Context<Self>;
}

impl Handler<Add> for Counter {
    type Result = ResponseFuture<Signed<u64>>;

    fn handle(&mut self, Add(more): Add, _: &mut Context<Self>) -> Self::Result {
        let node = self.0.clone();
        let sum = node.disk().read("sum").unwrap().unwrap_or(0_u64) + more;
        node.disk().write("sum", &sum).unwrap();
        Box::pin(async move {
            node.disk().sync().await.unwrap();
            node.sign(sum)
        })
    }
}

fn counter(node: Node) {
    node.start(Counter(node.clone())).accept::<Add>();
}

fn keys_of(host: &str) -> Ed25519 {
    let secret = |host: &str| SigningKey::from_bytes(&[host.as_bytes()[0]; 32]);
    Ed25519::new(secret(host), ["a", "b"].map(|host| (host, secret(host).verifying_key())))
}

/// The hosts `a` and `b`.
struct Cluster {
    sockets: [UdpSocket; 2],
    folder: TempDir,
}

impl Cluster {
    fn new() -> Self {
        let sockets = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        Self { sockets, folder: tempfile::tempdir().unwrap() }
    }

    fn address(&self, host: &str) -> SocketAddr {
        self.sockets[usize::from(host == "b")].local_addr().unwrap()
    }

    fn udp(&self, host: &str) -> Udp {
        let socket = self.sockets[usize::from(host == "b")].try_clone().unwrap();
        Udp::from_socket(socket, ["a", "b"].map(|host| (host, self.address(host)))).unwrap()
    }

    fn host(&self, host: &str) -> Runtime<Udp, Folder> {
        self.host_on(host, self.udp(host))
    }

    fn host_on<T: Transport>(&self, host: &str, transport: T) -> Runtime<T, Folder> {
        let store = Folder::open(self.folder.path().join(host)).unwrap();
        Runtime::new(host, transport, store).keys(keys_of(host))
    }
}

/// Has `client` add 2 on host `to`, and gives the sum if its signature holds.
async fn add_two(
    client: Runtime<impl Transport, Folder>,
    to: &'static str,
    server: impl Future<Output = io::Result<Infallible>>,
) -> Option<u64> {
    let (tell, mut told) = mpsc::unbounded_channel();
    let client = client.on(move |sum: &Option<u64>| tell.send(*sum).unwrap()).run(|node| {
        counter(node.clone());
        spawn_local(async move {
            node.sleep(Duration::from_millis(1)).await;
            let signed = node.ask(to, Add(2), TIMEOUT).await.ok();
            node.record(signed.and_then(|signed| node.verify(&signed).copied()));
        })
    });
    tokio::select! {
        Err(error) = client => panic!("{error}"),
        Err(error) = server => panic!("{error}"),
        sum = told.recv() => sum.unwrap(),
    }
}

#[tokio::test]
async fn a_host_answers_signs_and_remembers_across_a_restart() {
    let cluster = Cluster::new();
    for sum in [2, 4] {
        assert_eq!(
            add_two(cluster.host("a"), "b", cluster.host("b").run(counter)).await,
            Some(sum)
        );
    }
}

#[tokio::test]
async fn a_host_reaches_itself() {
    assert_eq!(add_two(Cluster::new().host("a"), "a", std::future::pending()).await, Some(2));
}

#[test]
fn a_signature_holds_only_for_its_signer_and_bytes() {
    let (keys, signature) = (keys_of("b"), keys_of("a").sign(b"yes"));
    let holds = |signer, bytes: &[u8], signature| keys.verify(Host::new(signer), bytes, signature);
    assert!(holds("a", b"yes", &signature));
    assert!(!holds("b", b"yes", &signature) && !holds("c", b"yes", &signature));
    assert!(!holds("a", b"no", &signature) && !holds("a", b"yes", "é"));
}

/// A user's own transport, which sends every cut-off copy of a message before the whole.
struct Stutter(Udp);

impl Transport for Stutter {
    fn send(&self, to: Host, message: &[u8]) -> io::Result<()> {
        (0..=message.len()).try_for_each(|length| self.0.send(to, &message[..length]))
    }

    async fn receive(&self) -> io::Result<(Host, Vec<u8>)> {
        self.0.receive().await
    }
}

#[tokio::test]
async fn damaged_messages_are_dropped() {
    let cluster = Cluster::new();
    let client = cluster.host_on("a", Stutter(cluster.udp("a")));
    assert_eq!(add_two(client, "b", cluster.host("b").run(counter)).await, Some(2));
}

#[tokio::test]
async fn only_peers_are_heard_and_the_longest_datagram_is_whole() {
    let cluster = Cluster::new();
    let (a, b, longest) = (cluster.udp("a"), cluster.udp("b"), vec![7; 65_507]);
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(b"stranger", cluster.address("b")).unwrap();
    a.send("b".into(), &longest).unwrap();
    assert!(b.receive().await.unwrap() == ("a".into(), longest));
}

#[tokio::test]
async fn what_can_never_work_ends_the_run_with_its_cause() {
    #[derive(Message, Serialize, Deserialize)]
    #[rtype(result = "()")]
    struct Add;

    impl Handler<Add> for Counter {
        type Result = ();

        fn handle(&mut self, _: Add, _: &mut Context<Self>) {}
    }

    let cluster = Cluster::new();
    let failure = async |boot: fn(Node)| cluster.host("a").run(boot).await.unwrap_err().to_string();
    assert_eq!(
        failure(|node| node.send("b", "x".repeat(70_000))).await,
        "cannot send String to b: it takes 70026 bytes, and UDP carries 65507"
    );
    assert_eq!(
        failure(|node| node.send("c", Add)).await,
        "cannot send Add to c: no address is known for c"
    );
    let namesakes = |node: Node| {
        node.start(Counter(node.clone())).accept::<Add>().accept::<crate::Add>();
    };
    assert!(failure(namesakes).await.starts_with("two types of message are named Add"));
}

#[tokio::test]
async fn a_bad_list_of_addresses_is_refused() {
    let cluster = Cluster::new();
    let (own, other) = (cluster.address("a"), cluster.address("b"));
    let refusal = |list: [(&str, SocketAddr); 2]| Udp::bind("a", list).err().unwrap().to_string();
    assert!(refusal([("a", own), ("b", other)]).starts_with("cannot bind"));
    assert!(refusal([("a", own), ("b", own)]).starts_with("a and b both have"));
    assert_eq!(refusal([("a", own), ("a", other)]), "a is listed twice");
    assert_eq!(refusal([("b", own), ("c", other)]), "no address is known for a");
    assert!(refusal([("a", own), ("b", "0.0.0.0:0".parse().unwrap())]).starts_with("b needs an"));
}

#[tokio::test]
async fn a_panic_in_a_task_ends_the_process() {
    if env::var_os("CHILD").is_some() {
        let cluster = Cluster::new();
        let host = cluster.host("a");
        drop(cluster);
        let run = host.run(|_| spawn_local(async { panic!("out of tea") }));
        _ = tokio::time::timeout(TIMEOUT, run).await;
        return;
    }
    let output = this_test_as_a_child("yes").output().unwrap();
    assert_eq!(output.status.code(), Some(101));
    assert!(String::from_utf8_lossy(&output.stderr).contains("out of tea"));
}
