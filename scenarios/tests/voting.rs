//! `bft` and `gossip` within their bounds and past them.
//!
//! The ignored tests repeat the others over many seeds:
//! `cargo test --release --test voting -- --ignored --nocapture`.

use std::{cell::Cell, collections::BTreeSet, rc::Rc};

use shakedown::{
    Chaos, Engine, EventKind, Fault, Kind, Mode, Options, Report, Scenario, Seed, Selector, Sim,
    Span, System, Verdict,
};
use shakedown_actors::{
    bft::Bft,
    gossip::{Exchange, Gossiping},
    shared::JobStream,
};
use shakedown_scenarios::catalog;

const JOBS: u64 = 3;

/// What a liar can aim at in one system: each message that a worker sends, with its fields.
type Targets = &'static [(&'static str, &'static [&'static str])];

const VOTE: &[&str] = &["job", "value", "signer", "signature"];
const ORDER: &[&str] =
    &["ticket", "id", "input", "work", "steps", "poisoned", "group", "signer", "signature"];
const BFT_TARGETS: Targets = &[
    ("Answer", VOTE),
    ("Request", ORDER),
    ("Working", &["job"]),
    ("Suspicion", &["job", "primary"]),
    ("Confirmation", &["job", "value"]),
];
const GOSSIP_TARGETS: Targets =
    &[("Gossip", VOTE), ("GossipBack", VOTE), ("Decision", &["job", "value"])];

const SUMMARY: &[&str] = &["job", "support"];
const LARGE_GOSSIP_TARGETS: Targets =
    &[("Offer", SUMMARY), ("Wanted", SUMMARY), ("GossipBack", VOTE)];

fn stream(jobs: u64) -> JobStream {
    JobStream { jobs, job_work: "200ms..400ms".into(), job_steps: 2, ..JobStream::default() }
}

fn bft(f: usize) -> Bft {
    Bft { f, stream: stream(JOBS), ..Bft::default() }
}

fn gossip(f: usize) -> Gossiping {
    Gossiping { voters: 2 * f + 1, quiet_rounds: 4, stream: stream(JOBS), ..Gossiping::default() }
}

/// Too many voters for whole vectors.
fn large_gossip(f: usize) -> Gossiping {
    gossip(f + 8)
}

fn run(system: &impl System, options: Options, arrange: impl FnOnce(&mut Sim)) -> Report {
    let mut sim = Sim::with(options);
    system.build(&mut sim).unwrap();
    arrange(&mut sim);
    sim.try_run().unwrap()
}

fn under(system: &impl System, seed: u64, fault: Fault) -> Report {
    run(system, Options::bare(seed), |sim| _ = sim.inject(fault))
}

fn first(prefix: &str, count: usize) -> Selector {
    (0..count).map(|number| format!("{prefix}-{number}")).collect()
}

fn group(f: usize) -> Selector {
    first("replica", 3 * f + 1)
}

/// Only the primary passes requests on, so most attacks should be able to use it.
fn mostly_with_the_primary(f: usize, seed: u64) -> Selector {
    if seed.is_multiple_of(3) { group(f) } else { first("replica", f) }
}

fn violated(report: &Report) -> BTreeSet<&str> {
    report.violations.iter().map(|violation| violation.property.as_str()).collect()
}

#[track_caller]
fn assert_sound(report: &Report) {
    let faults = Vec::from_iter(report.faults.iter().map(|fault| fault.fault.to_string()));
    assert_eq!(report.verdict, Verdict::Pass, "{faults:?}\n{report}");
    let outcomes = ["jobs_completed", "wrong_results"].map(|metric| report.metric(metric));
    assert_eq!(outcomes, [report.metric("jobs_submitted"), 0.0], "{faults:?}\n{report}");
    assert!(outcomes[0] > 0.0);
}

/// Up to `f` of `hosts` misbehave for the whole run. The seed decides how many, and whether they
/// aim at a message, at a field, at both or at neither.
fn attack(hosts: Selector, f: usize, mode: Mode, targets: Targets, seed: u64) -> Fault {
    let draw = |purpose, bound: usize| Seed::new(seed).named(purpose).below(bound as u64) as usize;
    let (message, fields) = targets[draw("message", targets.len())];
    let field = fields[draw("field", fields.len())];
    let count = f.min(1 + draw("count", 2 * f));
    let fault = Fault::byzantine(hosts, mode).count(count).optional();
    match seed % 4 {
        0 => fault,
        _ if mode == Mode::Twins => fault,
        1 => fault.message(message),
        2 => fault.field(field),
        _ => fault.message(message).field(field),
    }
}

fn holds_within_the_bound<S: System>(
    system: fn(usize) -> S,
    hosts: fn(usize, u64) -> Selector,
    targets: Targets,
    seeds: u64,
) {
    for &mode in Kind::Byzantine.modes() {
        let mut acted = 0;
        for (f, seed) in (1..=3).flat_map(|f| (0..seeds).map(move |seed| (f, seed))) {
            let report = run(&system(f), Options::bare(seed), |sim| {
                sim.inject(attack(hosts(f, seed), f, mode, targets, seed));
                // Some messages are sent only in trouble, so an aimed lie needs some.
                if !seed.is_multiple_of(4) {
                    sim.inject(Fault::loss("@workers", 0.3).lasting("3s").optional());
                }
            });
            assert_sound(&report);
            assert_eq!(report.metrics.get("honest_accused").unwrap_or(&0.0), &0.0);
            acted += u64::from(report.faults[0].effects > 0);
        }
        println!("{} {mode}: {} runs, and the fault acted in {acted}", S::NAME, 3 * seeds);
        assert!(acted >= seeds, "{mode} acted in only {acted} runs");
    }
}

#[test]
fn bft_holds_within_the_bound() {
    holds_within_the_bound(bft, mostly_with_the_primary, BFT_TARGETS, 8);
}

#[test]
fn gossip_holds_within_the_bound() {
    holds_within_the_bound(gossip, |_, _| "@workers".into(), GOSSIP_TARGETS, 4);
}

#[test]
#[ignore = "many seeds"]
fn bft_holds_within_the_bound_on_1000_seeds() {
    holds_within_the_bound(bft, mostly_with_the_primary, BFT_TARGETS, 1000);
}

#[test]
#[ignore = "many seeds"]
fn gossip_holds_within_the_bound_on_1000_seeds() {
    holds_within_the_bound(gossip, |_, _| "@workers".into(), GOSSIP_TARGETS, 1000);
}

#[test]
fn gossip_by_summary_holds_within_the_bound() {
    holds_within_the_bound(large_gossip, |_, _| "@workers".into(), LARGE_GOSSIP_TARGETS, 1);
}

#[test]
#[ignore = "many seeds"]
fn gossip_by_summary_holds_within_the_bound_and_under_chaos_on_many_seeds() {
    holds_within_the_bound(large_gossip, |_, _| "@workers".into(), LARGE_GOSSIP_TARGETS, 100);
    assert_eq!(survives_chaos(large_gossip, 500), [""; 0]);
}

/// Gives the `sometimes` properties that no run reached.
fn survives_chaos<S: System>(system: fn(usize) -> S, seeds: u64) -> Vec<String> {
    let (mut declared, mut reached) = (BTreeSet::new(), BTreeSet::new());
    for seed in 0..seeds {
        let report = run(&system(1 + seed as usize % 3), Options::bare(seed), |sim| {
            // A short storm falls on the jobs, and not on the idle time after them.
            sim.chaos(Chaos {
                storm: Some(Span::from_secs(4)),
                faults: Some(16),
                ..Chaos::default()
            });
        });
        assert_sound(&report);
        declared.extend(report.sometimes.keys().cloned());
        reached
            .extend(report.sometimes.into_iter().filter_map(|(name, seen)| seen.then_some(name)));
    }
    declared.difference(&reached).cloned().collect()
}

#[test]
fn both_survive_the_chaos_that_they_tolerate() {
    survives_chaos(bft, 40);
    survives_chaos(gossip, 15);
}

#[test]
#[ignore = "many seeds"]
fn both_survive_the_chaos_that_they_tolerate_on_5000_seeds() {
    assert_eq!([survives_chaos(bft, 5000), survives_chaos(gossip, 5000)], [[""; 0]; 2]);
}

fn engines_agree(seeds: u64) {
    fn compare(system: &impl System, seed: u64, fault: Fault) {
        let [fast, reference] = Engine::ALL.map(|engine| {
            let report = run(system, Options::bare(seed).on(engine), |sim| {
                sim.duration("1500ms");
                sim.inject(fault.clone());
                sim.chaos(Chaos::of([Kind::Crash, Kind::Partition, Kind::Duplicate, Kind::Delay]));
            });
            report.digest
        });
        assert_eq!(fast, reference, "seed {seed}, {fault}");
    }
    for (seed, &mode) in (0..seeds).zip(Kind::Byzantine.modes().iter().cycle()) {
        compare(&Bft { spares: 1, ..bft(1) }, seed, attack(group(1), 1, mode, BFT_TARGETS, seed));
        compare(&gossip(1), seed, attack("@workers".into(), 1, mode, GOSSIP_TARGETS, seed));
    }
}

#[test]
fn the_engines_agree() {
    engines_agree(3);
}

#[test]
#[ignore = "many seeds"]
fn the_engines_agree_on_60_seeds() {
    engines_agree(60);
}

#[test]
fn silent_members_past_the_bound_stall_a_request_until_they_are_replaced() {
    for f in 1..=3 {
        let silent = || Fault::byzantine(group(f), Mode::Silent).count(f + 1);
        let replaced = under(&bft(f), 0, silent());
        assert_sound(&replaced);
        assert_eq!(replaced.metric("requests_stalled"), 1.0);
        assert_eq!(replaced.metric("members_replaced"), (f + 1) as f64);

        let stuck = under(&Bft { spares: 0, ..bft(f) }, 0, silent());
        assert_eq!(violated(&stuck), ["every-job-ends"].into());
        assert_eq!(stuck.metric("jobs_unfinished"), JOBS as f64);
    }
}

#[test]
fn bft_commits_a_wrong_result_with_2f_plus_1_colluders_and_no_fewer() {
    for (f, seed) in (1..=3).flat_map(|f| (0..3).map(move |seed| (f, seed))) {
        let colluders = |count| {
            Fault::byzantine(group(f), Mode::Collude).count(count).message("Answer").field("value")
        };
        assert_eq!(under(&bft(f), seed, colluders(2 * f)).metric("wrong_results"), 0.0);
        let report = under(&bft(f), seed, colluders(2 * f + 1));
        assert_eq!(violated(&report), ["no-wrong-result"].into(), "f = {f}, seed {seed}");
    }
}

#[test]
fn colluders_past_the_bound_need_no_aim() {
    for seed in 0..12 {
        let replicas = under(&bft(1), seed, Fault::byzantine(first("replica", 3), Mode::Collude));
        let voters = under(&gossip(2), seed, Fault::byzantine(first("voter", 3), Mode::Collude));
        for report in [replicas, voters] {
            assert!(violated(&report).contains("no-wrong-result"), "seed {seed}\n{report}");
        }
    }
}

#[test]
fn the_group_is_chosen_by_quality_of_service() {
    let system = Bft { qos: vec![0.1, 0.9, 0.8, 0.7, 0.2, 0.3, 0.6, 1.0], ..bft(1) };
    let options = Options { story: true, ..Options::bare(0) };
    let report = run(&system, options, |sim| _ = sim.inject(Fault::crash("replica-3")));
    let story = report.story.unwrap().to_string();
    assert!(story.contains("sends job-1 to the primary, replica-7"), "{story}");
    assert!(story.contains("replica-3 gave no matching answer; replica-6 takes its"), "{story}");
}

#[test]
fn gossip_finds_every_liar_within_the_bound() {
    for f in [1, 2, 3, 9] {
        for mode in [Mode::Lie, Mode::Equivocate, Mode::Collude] {
            let liars = Fault::byzantine("@workers", mode).count(f).field("value");
            let report = under(&gossip(f), 0, liars);
            assert_sound(&report);
            assert_eq!(report.metric("faulty_detected"), f as f64, "{mode}");
        }
    }
}

#[test]
fn gossip_fails_past_the_bound_without_signatures_and_with_unequal_results() {
    for f in 1..=3 {
        let liars = |mode, count| Fault::byzantine("@workers", mode).count(count).field("value");
        let outvoted = under(&gossip(f), 0, liars(Mode::Collude, f + 1));
        assert_eq!(violated(&outvoted), ["no-honest-accused", "no-wrong-result"].into());

        let silent = Fault::byzantine("@workers", Mode::Silent).count(f + 1);
        assert_eq!(violated(&under(&gossip(f), 0, silent)), ["every-job-ends"].into());

        let unsigned = under(&Gossiping { signatures: false, ..gossip(f) }, 0, liars(Mode::Lie, 1));
        assert!(violated(&unsigned).contains("no-honest-accused"));

        let unequal = run(&Gossiping { unequal_voters: f, ..gossip(f) }, Options::bare(0), |_| {});
        assert_eq!(violated(&unequal), ["no-honest-accused"].into());
        assert_eq!(unequal.metric("honest_accused"), f as f64);
    }
}

#[test]
fn a_voter_among_many_is_sent_each_vote_only_a_few_times() {
    const VOTERS: usize = 70;
    let carried = Rc::new(Cell::new(0));
    let system = Gossiping { voters: VOTERS, stream: stream(1), ..Gossiping::default() };
    let report = run(&system, Options::bare(0), |sim| {
        let carried = carried.clone();
        sim.on_event(move |event| {
            if let EventKind::Sent(message) = event.kind {
                let bytes = message.payload().encoded().unwrap();
                let votes = bytes.windows(6).filter(|key| key == b"signer").count();
                carried.update(|carried| carried + votes);
            }
        });
    });
    assert_sound(&report);
    let least = VOTERS * (VOTERS - 1);
    assert!((least..3 * least).contains(&carried.get()), "{}", carried.get());
}

/// Each run gives one sample, since the votes of a run share their rounds' choices of neighbour.
fn push_takes_the_expected_rounds(voters: usize, expected: f64, seeds: u64) {
    let (exchange, stream) = (Exchange::Push, stream(1));
    let system = Gossiping { voters, exchange, quiet_rounds: 12, stream, ..Gossiping::default() };
    let rounds = |seed| run(&system, Options::bare(seed), |_| {}).metric("rounds_to_spread");
    let (samples, count) = (Vec::from_iter((0..seeds).map(rounds)), seeds as f64);
    let mean = samples.iter().sum::<f64>() / count;
    let squares = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>();
    let error = (squares / (count - 1.0) / count).sqrt();
    println!("{voters} voters, {seeds} seeds: {mean:.3} ± {error:.3} rounds, against {expected}");
    assert!((mean - expected).abs() < 3.0 * error && error < 0.15, "{mean} ± {error}");
}

#[test]
fn push_gossip_takes_the_expected_rounds() {
    push_takes_the_expected_rounds(8, 5.378, 100);
}

#[test]
#[ignore = "many seeds"]
fn push_gossip_takes_the_expected_rounds_at_each_size() {
    push_takes_the_expected_rounds(8, 5.378, 5000);
    push_takes_the_expected_rounds(16, 7.414, 2000);
    push_takes_the_expected_rounds(64, 11.158, 300);
}

#[test]
fn a_bad_parameter_is_refused_by_name() {
    let bft = ["f = 0", "spares = 1001", "qos = [2.0]", "timeout = '0s'", "job_steps = 0"];
    let gossip = ["voters = 0", "unequal_voters = 6", "round = '0s'", "quiet_rounds = 0"];
    for (system, settings) in [("bft", bft.as_slice()), ("gossip", &gossip)] {
        for setting in settings {
            let scenario = Scenario::parse(&format!("system = '{system}'\n[params]\n{setting}"));
            let error = scenario.unwrap().run(&catalog(), Options::bare(0)).unwrap_err();
            let name = setting.split(' ').next().unwrap();
            assert!(error.to_string().contains(&format!("params.{name}: ")), "{error}");
        }
    }
}
