//! No system panics, livelocks or hangs under any fault, including those that it does not tolerate.
//!
//! Each system is a test case: `cargo test --test untolerated -- --ignored raft`. `SHAKEDOWN_SEEDS`
//! overrides the number of fault schedules in the ignored ones.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    process::ExitCode,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use libtest_mimic::{Arguments, Failed, Trial};
use rand::{RngExt, seq::IndexedRandom};
use shakedown::{
    Catalog, Distribution, EventKind, Fault, Host, Kind, Mode, Options, Scenario, Seed, Selector,
    Sim, Span, Trigger,
    faults::{Generator, Offset},
    property::{LIVELOCK, MESSAGE_STORM, PANIC},
};
use shakedown_scenarios::catalog;

const FEW_SEEDS: u64 = 12;
const MANY_SEEDS: u64 = 1000;
/// A run that takes longer than this in real time counts as a hang.
const RUN_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_DURATION: Span = Span::from_secs(30);
/// Catalog scenarios with more hosts, or more messages without faults, are too slow to repeat.
const MAX_HOSTS: usize = 40;
const MAX_MESSAGES: u64 = 20_000;

/// The kinds that alter data are listed more than once, since they cause most panics.
const KINDS: [Kind; 18] = {
    use Kind::*;
    [
        Byzantine, Byzantine, Byzantine, Byzantine, Corrupt, Corrupt, Disk, Disk, Disk, Disk,
        Crash, Churn, Partition, Loss, Duplicate, Delay, Pause, Slow,
    ]
};

fn main() -> ExitCode {
    let many_seeds = env::var("SHAKEDOWN_SEEDS")
        .map_or(MANY_SEEDS, |text| text.parse().expect("SHAKEDOWN_SEEDS is a whole number"));
    let create_trials = |(system, _): (&str, _)| {
        [("few", FEW_SEEDS, false), ("many", many_seeds, true)].map(
            |(size, seed_count, is_ignored)| {
                let name = format!("{system}_never_panics_under_{size}_schedules");
                let system = system.to_owned();
                Trial::test(name, move || check_system(system, seed_count))
                    .with_ignored_flag(is_ignored)
            },
        )
    };
    let trials = catalog().systems().flat_map(create_trials).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Runs the schedules on another thread, so that a hang is reported with its scenario.
fn check_system(system: String, seed_count: u64) -> Result<(), Failed> {
    let (sender, receiver) = mpsc::channel();
    let runner = thread::spawn(move || {
        let catalog = catalog();
        let configurations = list_configurations(&system, &catalog);
        let mut failures = BTreeMap::new();
        for seed in 0..seed_count {
            let scenario = generate_scenario(&configurations, seed);
            let text = toml::to_string(&scenario).expect("a scenario serialises");
            _ = sender.send(text.clone());
            let report = match scenario.run(&catalog, Options::bare(seed)) {
                // The faults kept the targeted type from being used, and a similar name was used.
                Err(error) if error.to_string().contains("unknown message") => continue,
                result => result.expect("the faults are valid"),
            };
            for violation in report.violations {
                if [PANIC, LIVELOCK, MESSAGE_STORM].contains(&violation.property.as_str()) {
                    let cause = violation.detail.replace(char::is_numeric, "");
                    failures.entry(cause).or_insert(format!("# {}\n{text}", violation.detail));
                }
            }
        }
        Vec::from_iter(failures.into_values())
    });
    let mut current_scenario = String::new();
    loop {
        match receiver.recv_timeout(RUN_TIMEOUT) {
            Ok(text) => current_scenario = text,
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {
                return Err(format!("# no result in {RUN_TIMEOUT:?}\n{current_scenario}").into());
            }
        }
    }
    let failures = runner.join().map_err(|_| format!("# the run panicked\n{current_scenario}"))?;
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

/// A system with one set of parameters, and what its fault-free run shows.
struct Configuration {
    scenario: Scenario,
    hosts: Vec<Host>,
    /// Each sender, with a type of message that it sends.
    senders: Vec<(Host, String)>,
    disk_writers: Vec<Host>,
    /// When the last application event occurred. Most faults start before that.
    active_millis: u64,
}

/// The system's defaults, and then the other parameters that its catalog scenarios have.
fn list_configurations(system: &str, catalog: &Catalog) -> Vec<Configuration> {
    let mut known_parameters = BTreeSet::new();
    let names = [system].into_iter().chain(catalog.scenarios());
    let configurations: Vec<_> = names
        .map(|name| Scenario::load(name, catalog, &[]).expect("the scenario is built in"))
        .filter(|scenario| scenario.system == system)
        .filter(|scenario| known_parameters.insert(scenario.params.to_string()))
        .filter_map(|scenario| profile_scenario(scenario, catalog))
        .collect();
    assert!(configurations[0].scenario.params.is_empty(), "the defaults exceed the size limits");
    configurations
}

fn profile_scenario(mut scenario: Scenario, catalog: &Catalog) -> Option<Configuration> {
    (scenario.claim, scenario.chaos, scenario.faults, scenario.expect) = Default::default();
    scenario.duration = Some(scenario.duration.unwrap_or(MAX_DURATION).min(MAX_DURATION));
    let mut sim = Sim::with(Options::bare(0));
    scenario.set_up(catalog, &mut sim).expect("the scenario is valid");
    let (sender, observations) = mpsc::channel();
    sim.on_event(move |event| {
        let Some(host) = event.host else { return };
        _ = match event.kind {
            EventKind::Sent(message) if message.to() != host => {
                sender.send(Observation::Sent(host, message.name().to_string()))
            }
            EventKind::DiskWrite { .. } => sender.send(Observation::DiskWrite(host)),
            EventKind::Emitted { .. } => sender.send(Observation::Emitted(event.at)),
            _ => Ok(()),
        };
    });
    let report = sim.try_run().expect("the scenario is valid");
    let (mut senders, mut disk_writers, mut active_millis) =
        (BTreeSet::new(), BTreeSet::new(), 1000);
    for observation in observations.try_iter() {
        match observation {
            Observation::Sent(host, message) => _ = senders.insert((host, message)),
            Observation::DiskWrite(host) => _ = disk_writers.insert(host),
            Observation::Emitted(at) => active_millis = at.millis().max(active_millis),
        }
    }
    (report.hosts.len() <= MAX_HOSTS && report.messages.sent <= MAX_MESSAGES).then(|| {
        Configuration {
            scenario,
            hosts: report.hosts,
            senders: Vec::from_iter(senders),
            disk_writers: Vec::from_iter(disk_writers),
            active_millis,
        }
    })
}

enum Observation {
    Sent(Host, String),
    DiskWrite(Host),
    Emitted(Span),
}

fn generate_scenario(configurations: &[Configuration], seed: u64) -> Scenario {
    let mut rng = Seed::new(seed).named("untolerated").generator();
    let index = if rng.random_ratio(1, 4) { 0 } else { rng.random_range(0..configurations.len()) };
    let mut generator = FaultGenerator { configuration: &configurations[index], rng };
    let mut scenario = configurations[index].scenario.clone();
    scenario.seed = seed;
    for _ in 0..generator.choose(&[1, 1, 2, 3, 5]) {
        scenario.faults.extend(generator.generate_faults().into_iter().map(Fault::optional));
    }
    scenario
}

struct FaultGenerator<'a> {
    configuration: &'a Configuration,
    rng: Generator,
}

impl FaultGenerator<'_> {
    /// One fault, with the crashes that make a host read its disk or lose its memory.
    fn generate_faults(&mut self) -> Vec<Fault> {
        let kind = if self.rng.random_ratio(1, 12) { Kind::Clock } else { self.choose(&KINDS) };
        let Configuration { hosts, senders, disk_writers, active_millis, .. } = self.configuration;
        let (sender, message) = self.choose(senders);
        let host = match kind {
            Kind::Disk if !disk_writers.is_empty() => self.choose(disk_writers),
            Kind::Byzantine | Kind::Corrupt => sender,
            _ => self.choose(hosts),
        };
        let start =
            self.rng.random_range(0..*active_millis) * u64::from(self.rng.random_ratio(3, 4));
        let mut fault = self.generate_fault(kind, host).at(Span::from_millis(start));
        let length = self.choose(&[1, 100, 1000, 3000, 10_000, 60_000]);
        fault = fault.lasting(Span::from_millis(length));
        if fault.acts_on_messages() && kind != Kind::Partition && fault.mode != Some(Mode::Twins) {
            fault = fault.rate(self.choose(&[0.03, 0.1, 0.3, 1.0]));
            if self.rng.random() {
                fault = fault.message(message);
            }
        }
        let crash_count = match kind {
            Kind::Disk => self.rng.random_range(1..=4),
            _ => self.rng.random_range(0..=2),
        };
        let crashes = (0..crash_count).map(|_| self.generate_crash(&fault, host, start, length));
        crashes.chain([fault.clone()]).collect()
    }

    fn generate_fault(&mut self, kind: Kind, host: Host) -> Fault {
        let hosts = match self.rng.random_range(0..6) {
            0 => Selector::all(),
            1 => {
                let other = self.choose(&self.configuration.hosts);
                BTreeSet::from([host.name(), other.name()]).into_iter().collect()
            }
            _ => host.name().into(),
        };
        let longest_delay = Span::from_millis(self.choose(&[20, 500, 5000]));
        let delay = Distribution::Uniform(Span::ZERO, longest_delay);
        let mode = match kind {
            // Few flipped bits leave a value that still decodes, so rot needs many tries.
            Kind::Disk if self.rng.random() => Some(Mode::Rot),
            _ => kind.modes().choose(&mut self.rng).copied(),
        };
        let fault = Fault { mode, ..Fault::new(kind, hosts) };
        match kind {
            Kind::Disk if mode != Some(Mode::Wipe) => {
                fault.rate(self.choose(&[0.02, 0.1, 0.3, 1.0]))
            }
            Kind::Partition => {
                Fault { one_way: Some(self.rng.random()), ..Fault::partition(host.name()) }
            }
            Kind::Delay | Kind::Duplicate => fault.by(delay),
            Kind::Slow => Fault { factor: Some(self.choose(&[2.0, 10.0, 1e6])), ..fault },
            Kind::Clock => {
                let offset = self.choose(&[0, 300, 5000, 86_400_000]) * self.choose(&[-1, 1]);
                fault.offset(Offset(offset)).drift(self.choose(&[-0.99, -0.5, 0.0, 0.1, 3.0]))
            }
            Kind::Churn => Fault { hosts: fault.hosts, ..Fault::churn("*", "3s", "300ms") },
            _ => fault,
        }
    }

    /// A crash during `fault`, or soon after it.
    fn generate_crash(&mut self, fault: &Fault, host: Host, start: u64, length: u64) -> Fault {
        let is_unrelated = fault.kind != Kind::Disk && self.rng.random();
        let host = if is_unrelated { self.choose(&self.configuration.hosts) } else { host };
        let window = length.min(self.configuration.active_millis) + self.choose(&[1, 2000]);
        let at = Span::from_millis(start + self.rng.random_range(0..window));
        let downtime = Span::from_millis(self.choose(&[1, 50, 1000, 4000]));
        let crash = Fault::crash(host.name()).at(at).lasting(downtime);
        if fault.mode == Some(Mode::Torn) {
            // Only a write that is not yet synced can be torn.
            crash.when(Trigger::event(Trigger::DISK_WRITE).by(host.name()))
        } else {
            crash
        }
    }

    fn choose<T: Clone>(&mut self, items: &[T]) -> T {
        items.choose(&mut self.rng).expect("there is an item to choose").clone()
    }
}
