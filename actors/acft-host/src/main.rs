//! One host of a small ACFT cluster, as a real process. Its client submits one job.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    env,
    error::Error,
    io,
    net::{SocketAddr, UdpSocket},
    process::ExitCode,
};

use shakedown_actors::{
    acft::{Acft, Deployment},
    shared::{ClientEvent, Job, Jobs, Outcome},
};
use shakedown_faults::Span;
use shakedown_node::{
    Host,
    runtime::{Folder, Runtime, Udp},
};

const USAGE: &str = "usage: acft-host HOST ADDRESS FOLDER < cluster.toml
The input has a line such as `client = \"127.0.0.1:7000\"` for each host.";

#[actix::main]
async fn main() -> ExitCode {
    tracing_subscriber::fmt().with_ansi(false).with_target(false).init();
    let Err(error) = run().await;
    eprintln!("{error}");
    ExitCode::from(2)
}

async fn run() -> Result<Infallible, Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [host, address, folder] = &arguments[..] else { return Err(USAGE.into()) };
    let acft = Acft { replica_sets: 1, backups: 1, two_servers: true, ..Acft::default() };
    let job = Job::new(0, Span::ZERO, Span::from_secs(1));
    let deployment = Deployment::new(&acft, Jobs::listed([job]), &[])?;
    let (host, hosts) = (Host::new(host), deployment.hosts());
    if !hosts.contains(&host) {
        return Err(format!("{host} is not among the hosts {hosts:?}").into());
    }

    // The addresses are read last, so that whoever starts the hosts may let them choose ports.
    let store = Folder::open(folder)?;
    let socket = UdpSocket::bind(address).map_err(|why| format!("cannot bind {address}: {why}"))?;
    println!("{host} = \"{}\"", socket.local_addr()?);
    let cluster: BTreeMap<Host, SocketAddr> = toml::from_str(&io::read_to_string(io::stdin())?)?;
    if let Some(missing) = hosts.iter().find(|host| !cluster.contains_key(host)) {
        return Err(format!("the input has no address for {missing}").into());
    }

    let runtime = Runtime::new(host, Udp::from_socket(socket, cluster)?, store).on(move |event| {
        if let ClientEvent::Heard(Outcome { value, .. }) = *event {
            let is_correct = value == Some(job.correct_value());
            tracing::info!(%host, is_correct, "hears how {} ended", job.id);
        }
    });
    runtime.run(|node| deployment.boot(&node)).await.map_err(Box::from)
}
