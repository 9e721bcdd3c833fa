//! Messages per second beside madsim and bare turmoil. `cargo bench --bench speed [-- FILTER]`
//!
//! Each measurement is a process of its own, timed by its CPU use. The two sides take turns, and
//! each keeps its best, since noise only ever adds time.

mod bare_turmoil;
mod workloads;

use std::{
    env,
    io::read_to_string,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use wait4::Wait4;

const ROUNDS: usize = 5;

/// What runs a workload.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Madsim,
    /// This program, with the name of an engine or of a variation.
    Own(&'static str),
}

/// The workload, its hosts, and each side with its size in simulated seconds or in runs.
type Case = (&'static str, u32, [(Side, u64); 2]);

const FAST: Side = Side::Own("fast");
/// `heartbeat` does without tokio's clock. This keeps that in step, as it is for a user's actors.
const TOKIO_CLOCK: Side = Side::Own("tokio-clock");
/// With the story and the recording that `Sim::new` keeps.
const TEST: Side = Side::Own("test");
const CASES: [Case; 15] = [
    ("heartbeat", 5, [(FAST, 12_000), (Side::Madsim, 1200)]),
    ("heartbeat", 25, [(FAST, 2400), (Side::Madsim, 240)]),
    ("heartbeat", 100, [(FAST, 600), (Side::Madsim, 60)]),
    ("heartbeat", 1000, [(FAST, 60), (Side::Madsim, 6)]),
    ("heartbeat", 5, [(TOKIO_CLOCK, 12_000), (Side::Madsim, 1200)]),
    ("heartbeat", 100, [(TOKIO_CLOCK, 600), (Side::Madsim, 60)]),
    ("request", 10, [(FAST, 500), (Side::Madsim, 100)]),
    ("short", 5, [(FAST, 4000), (Side::Madsim, 800)]),
    ("heartbeat", 25, [(TEST, 1200), (Side::Madsim, 240)]),
    ("request", 10, [(TEST, 300), (Side::Madsim, 100)]),
    ("short", 5, [(TEST, 1600), (Side::Madsim, 800)]),
    ("heartbeat", 5, [(Side::Own("lossy"), 6000), (FAST, 6000)]),
    ("heartbeat", 100, [(Side::Own("lossy"), 300), (FAST, 300)]),
    ("heartbeat", 5, [(Side::Own("turmoil"), 30), (Side::Own("bare-turmoil"), 30)]),
    ("heartbeat", 25, [(Side::Own("turmoil"), 4), (Side::Own("bare-turmoil"), 4)]),
];

#[derive(Clone, Copy)]
struct Cost {
    nanos_per_message: f64,
    peak_megabytes: f64,
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [side, workload, hosts, size] = arguments.as_slice() {
        let (hosts, size) = (hosts.parse().unwrap(), size.parse().unwrap());
        let delivered = match side.as_str() {
            "bare-turmoil" => bare_turmoil::heartbeat(hosts, size),
            _ => workloads::run(side, workload, hosts, size),
        };
        return println!("{delivered}");
    }

    let madsim = build_madsim();
    println!(
        "| workload | hosts | A | B | A, ns/message | B, ns/message | A's speed over B's | A, MB | B, MB |"
    );
    println!("|---|--:|---|---|--:|--:|--:|--:|--:|");
    for (workload, hosts, sides) in CASES {
        let [a, b] =
            sides.map(|(side, _)| if let Side::Own(name) = side { name } else { "madsim" });
        let label = format!("{workload} | {hosts} | {a} | {b}");
        if !arguments.iter().all(|filter| label.contains(filter)) {
            continue;
        }
        let rounds = [(); ROUNDS]
            .map(|()| sides.map(|(side, size)| measure(side, &madsim, workload, hosts, size)));
        let [a, b] = [0, 1].map(|side| {
            let costs = rounds.iter().map(|round| round[side]);
            costs.min_by(|a, b| a.nanos_per_message.total_cmp(&b.nanos_per_message)).unwrap()
        });
        println!(
            "| {label} | {:.0} | {:.0} | {:.2} | {:.0} | {:.0} |",
            a.nanos_per_message,
            b.nanos_per_message,
            b.nanos_per_message / a.nanos_per_message,
            a.peak_megabytes,
            b.peak_megabytes,
        );
    }
}

fn build_madsim() -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/madsim");
    let built = Command::new(env!("CARGO"))
        .args(["build", "--release", "--quiet", "--target-dir", "target"])
        .current_dir(&folder)
        .status();
    assert!(built.unwrap().success(), "the madsim side does not build");
    folder.join("target/release/madsim-workloads")
}

fn measure(side: Side, madsim: &Path, workload: &str, hosts: u32, size: u64) -> Cost {
    let mut command = match side {
        Side::Madsim => Command::new(madsim),
        Side::Own(_) => Command::new(env::current_exe().unwrap()),
    };
    if let Side::Own(name) = side {
        command.arg(name);
    }
    command.args([workload, &hosts.to_string(), &size.to_string()]).stdout(Stdio::piped());
    #[allow(clippy::zombie_processes, reason = "`wait4` waits")]
    let mut child = command.spawn().unwrap();
    let delivered: f64 =
        read_to_string(child.stdout.take().unwrap()).unwrap().trim().parse().unwrap();
    let usage = child.wait4().unwrap().rusage;
    Cost {
        nanos_per_message: (usage.utime + usage.stime).as_nanos() as f64 / delivered,
        peak_megabytes: usage.maxrss as f64 / 1e6,
    }
}
