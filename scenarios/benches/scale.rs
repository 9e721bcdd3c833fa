//! Whether time and memory grow faster than events do: `cargo bench --bench scale [-- FILTER]`.
//!
//! Each system runs through each interface at two sizes, in a process of its own. A figure is the
//! growth in CPU time or peak memory over the growth in events, so that 1 is in proportion.
//! `SHAKEDOWN_PROGRAM` names another build of the command to measure.
//!
//! `cargo test --bench scale -- --tests-only` gives what an unoptimised test of each system costs.

use std::{
    env,
    fs::{self, File},
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use shakedown::{Options, Scenario};
use wait4::Wait4;

/// The smaller side of a pair gets enough length, or enough seeds, to have this many events.
const LEAST_EVENTS: u64 = 50_000;
const LEAST_SEEDS: u64 = 8;
/// A time that grows this much faster than the events is measured again, and marked if it stays.
const TOLERANCE: f64 = 1.5;
const ROUNDS: usize = 3;

/// What this takes is the program's start-up, which is left out of each time.
const NEXT_TO_NOTHING: &str = "system = 'heartbeat'\nduration = '10ms'";

const TRACE: &str = "run --json --trace=trace.jsonl";
/// Has this program, and not the command, run the scenario: in a `Sim` with a test's options.
const AS_TEST: &str = "--as-test";
const SINGLE_RUNS: [&str; 5] = [AS_TEST, "run", "run --json", TRACE, "run --json --html=run.html"];
/// These two draw the same faults from `[chaos]` as `run` does.
const BATCHES: [&str; 2] = ["search --jobs=1 --strategy=uniform", "sweep --jobs=1 --out=sweep"];

/// Multiples of a system's usual size.
#[derive(Clone, Copy)]
struct Size {
    hosts: u64,
    length: u64,
}

/// A system, its usual length in seconds, the two multiples of its hosts, and its parameters.
type System = (&'static str, u64, [u64; 2], fn(Size) -> String);

#[rustfmt::skip]
const SYSTEMS: [System; 23] = [
    ("acft", 30, [10, 100], |size| hosts("replica_sets", 2, size) + &hosts("spare_sets", 1, size) + &jobs(size)),
    ("aftrc", 60, [10, 100], |size| hosts("vms", 9, size) + &jobs(size)),
    ("bft", 60, [1, 10], |size| hosts("f", 1, size) + &hosts("spares", 4, size) + &joint_jobs(size)),
    ("cow", 30, [10, 100], |size| hosts("workstations", 4, size) + &joint_jobs(size)),
    ("ftcloud", 60, [10, 100], |size| hosts("vms", 6, size) + &jobs(size)),
    ("ftm", 40, [10, 100], |size| hosts("vms", 4, size) + &jobs(size)),
    ("ftws", 60, [10, 100], |size| hosts("vms", 6, size) + &jobs(size)),
    ("gossip", 60, [1, 10], |size| hosts("voters", 5, size) + &joint_jobs(size)),
    ("haproxy", 60, [10, 100], |size| hosts("vms", 4, size) + &jobs(size)),
    ("heartbeat", 30, [1, 10], |size| hosts("hosts", 5, size)),
    ("lease-lock", 3, [1, 5], |size| hosts("workers", 3, size)),
    ("llft", 30, [10, 100], |size| hosts("vms", 6, size) + &jobs(size)),
    ("magicube", 30, [10, 100], |size| hosts("vms", 9, size) + &format!("files = {}", 8 * size.length)),
    ("mapreduce", 30, [10, 100], |size| hosts("vms", 7, size) + &jobs(size)),
    ("mpi", 30, [10, 100], |size| hosts("vms", 7, size) + &jobs(size)),
    ("paxos", 3, [1, 5], |size| hosts("acceptors", 3, size)),
    ("placement", 30, [4, 40], |size| hosts("nodes", 5, size) + &hosts("applications", 10, size)),
    ("primary-backup", 4, [1, 5], |size| hosts("replicas", 3, size)),
    ("raft", 4, [1, 5], |size| hosts("servers", 3, size)),
    ("sla", 30, [10, 100], |size| hosts("vms", 6, size) + &jobs(size)),
    ("two-phase-commit", 3, [1, 5], |size| hosts("participants", 3, size)),
    ("vega-warden", 30, [3, 30], |size| hosts("vms", 6, size) + &hosts("tenants", 3, size)),
    ("workflow", 38, [10, 100], |size| hosts("workers", 4, size) + &tasks(size)),
];

fn hosts(parameter: &str, usual: u64, size: Size) -> String {
    format!("{parameter} = {}\n", usual * size.hosts)
}

/// More hosts get more jobs in the same time, so that each is as busy.
fn jobs(Size { hosts, length }: Size) -> String {
    format!("jobs = {}\njob_interval = '{}ms'\n", 8 * hosts * length, 1000 / hosts)
}

/// For a system that runs one job at a time, however many hosts it has.
fn joint_jobs(size: Size) -> String {
    jobs(Size { hosts: 1, ..size })
}

fn tasks(Size { hosts, length }: Size) -> String {
    let step = format!("time = '1s', sweep = {}", 5 * hosts * length);
    format!("steps = [{{ name = 'a', {step} }}, {{ name = 'b', after = ['a'], {step} }}]")
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
    /// The lines of a trace, and otherwise 0.
    events: u64,
}

fn main() {
    let (flags, filters): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|it| it.starts_with('-'));
    if flags.iter().any(|flag| flag == AS_TEST) {
        let catalog = shakedown_scenarios::catalog();
        let scenario = Scenario::load(&filters[0], &catalog, &[]).expect("a scenario");
        let report = scenario.run(&catalog, Options::default()).expect("a run");
        return assert!(report.failure().is_none(), "{report}");
    }
    let is_chosen = |label: &str| filters.iter().all(|filter| label.contains(filter));
    if flags.iter().any(|flag| flag == "--tests-only") {
        print_tests(is_chosen);
    } else {
        print_growth(is_chosen);
    }
}

fn print_growth(is_chosen: impl Fn(&str) -> bool) {
    println!(
        "| system | more | events | test | `run` | `--json` | `--trace` | `--html` \
         | events | `search` | `sweep` |"
    );
    println!("|---|---|{}", "--:|".repeat(9));
    for system @ (name, _, [few, many], _) in SYSTEMS {
        let ways = [("hosts", [(few, 1), (many, 1)]), ("length", [(1, 1), (1, 10)])];
        for (way, sizes) in ways {
            let label = format!("`{name}` | {way}");
            if !is_chosen(&label) {
                continue;
            }
            let pair = |times: u64| {
                sizes
                    .map(|(hosts, length)| scenario(system, Size { hosts, length: length * times }))
            };
            let times = LEAST_EVENTS.div_ceil(measure(TRACE, &pair(1)[0]).events);
            let single_runs = compare(&SINGLE_RUNS.map(String::from), &pair(times), 1);
            let seeds = times.max(LEAST_SEEDS);
            let batches = BATCHES.map(|words| format!("{words} --seeds={seeds}"));
            let batches = compare(&batches, &pair(1).map(|scenario| scenario + "\n[chaos]"), seeds);
            println!("| {label} | {single_runs} | {batches} |");
        }
    }
}

/// Each system at its usual size, with more hosts, and for ten times as long.
fn print_tests(is_chosen: impl Fn(&str) -> bool) {
    println!("| system | events | ms | MB | more hosts | ms | MB | longer | ms | MB |");
    println!("|---|{}", "--:|".repeat(9));
    for system @ (name, _, [_, many], _) in SYSTEMS.into_iter().filter(|it| is_chosen(it.0)) {
        let cells = [(1, 1), (many.min(10), 1), (1, 10)].map(|(hosts, length)| {
            let scenario = scenario(system, Size { hosts, length });
            let Cost { seconds, megabytes, .. } = measure(AS_TEST, &scenario);
            format!("{} | {:.0} | {megabytes:.0}", measure(TRACE, &scenario).events, seconds * 1e3)
        });
        println!("| `{name}` | {} |", cells.join(" | "));
    }
}

fn scenario((name, seconds, _, parameters): System, size: Size) -> String {
    let duration = seconds * size.length;
    format!("system = '{name}'\nduration = '{duration}s'\n[params]\n{}", parameters(size))
}

/// Cells with the growth in events from the smaller scenario to the larger, and then with each
/// command's growth in time and memory divided by it.
fn compare(commands: &[String], pair: &[String; 2], seeds: u64) -> String {
    let costs = commands.iter().map(|words| pair.each_ref().map(|side| measure(words, side)));
    let costs = Vec::from_iter(costs);
    let [fewer, more] = pair.each_ref().map(|side| {
        (0..seeds).map(|seed| measure(&format!("{TRACE} --seed={seed}"), side).events).sum::<u64>()
    });
    let events = more as f64 / fewer as f64;
    let cells = commands.iter().zip(&costs).map(|(words, [small, large])| {
        // Noise only ever adds time. Left in the smaller run or the start-up, it would hide growth.
        let best = |scenario, first: f64| {
            (1..ROUNDS).map(|_| measure(words, scenario).seconds).fold(first, f64::min)
        };
        let start_up = best(NEXT_TO_NOTHING, f64::INFINITY);
        let least = best(&pair[0], small.seconds) - start_up;
        let ratio = |seconds: f64| (seconds - start_up) / least;
        let mut time = ratio(large.seconds);
        if time > TOLERANCE * events {
            time = ratio(best(&pair[1], large.seconds));
        }
        let (time, memory) = (time / events, large.megabytes / small.megabytes / events);
        let mark = if time.max(memory) > TOLERANCE { "**" } else { "" };
        format!("{mark}{time:.1} / {memory:.1}{mark}")
    });
    format!("{events:.0}× | {}", Vec::from_iter(cells).join(" | "))
}

fn measure(words: &str, scenario: &str) -> Cost {
    let folder = tempfile::tempdir().expect("a temporary folder");
    fs::write(folder.path().join("scenario.toml"), scenario).expect("room for the scenario");
    let mut command = Command::new(match words {
        AS_TEST => env::current_exe().expect("this program's path").into(),
        _ => env::var_os("SHAKEDOWN_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_shakedown").into()),
    });
    command.args(words.split(' ')).arg("scenario.toml").current_dir(&folder);
    #[allow(clippy::zombie_processes, reason = "`wait4` waits")]
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("a program");
    let end = child.wait4().expect("the program ends");
    // A run that fails stops early, and would look cheap. Status 3, `unknown`, is a whole run.
    let is_whole_run = matches!(end.status.code(), Some(0 | 3));
    assert!(is_whole_run, "`{words}` ends with {} on:\n{scenario}", end.status);
    let trace = File::open(folder.path().join("trace.jsonl"));
    let lines = trace.map(|file| BufReader::new(file).split(b'\n').count() as u64);
    Cost {
        seconds: (end.rusage.utime + end.rusage.stime).as_secs_f64(),
        megabytes: end.rusage.maxrss as f64 / 1e6,
        events: lines.unwrap_or(0),
    }
}
