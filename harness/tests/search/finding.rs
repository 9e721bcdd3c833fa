use std::sync::Mutex;

use shakedown::{
    Chaos, EventKind, Fault, Interrupt, Kind, Search, Shard, Sim, Span, Trigger, Verdict,
    search::{Findings, Strategy},
};

use crate::store::{Bug, Put, store};

fn crashing(bug: Bug) -> impl Fn(&mut Sim) + Sync + Copy {
    move |sim| {
        store(sim, bug);
        sim.tolerates(Fault::crash("server"));
    }
}

fn search(seeds: u64, set_up: impl Fn(&mut Sim) + Sync) -> Findings {
    Search::new().seeds(seeds).run_with(set_up).unwrap()
}

#[test]
fn what_was_never_tested_is_named() {
    let findings = search(30, |sim| {
        crashing(Bug::None)(sim);
        sim.tolerates(Fault::duplicate("client", 0.5).message("Stored"));
        sim.sometimes("tenth", |Put(entry): &Put, _| *entry == 10);
        sim.sometimes("thousandth", |Put(entry): &Put, _| *entry == 1000);
    });
    assert_eq!((findings.verdict, findings.tally.runs), (Verdict::Unknown, 30));
    assert_eq!(findings.never_reached, ["thousandth"]);
    assert_eq!(findings.never_acted, ["random duplicate"]);
}

#[test]
fn aiming_finds_a_narrow_window_much_sooner_than_uniform_faults() {
    let runs = |strategy| -> u64 {
        let from = |seed| {
            let search = Search::new().seeds(150).first_seed(seed).strategy(strategy).jobs(1);
            search.stop_at_failure().without_shrinking().run_with(crashing(Bug::HastyAck))
        };
        (0..5).map(|start| from(start * 1000).unwrap().tally.runs).sum()
    };
    let (guided, uniform) = (runs(Strategy::Guided), runs(Strategy::Uniform));
    assert!(2 * guided < uniform, "{guided} runs against {uniform}");
}

#[test]
fn results_depend_on_neither_jobs_nor_shards() {
    let run = |search: Search| search.seeds(150).run_with(crashing(Bug::HastyAck)).unwrap();
    let json = |findings: &Findings| serde_json::to_value(findings).unwrap();
    let (whole, threaded) = (run(Search::new().jobs(1)), run(Search::new().jobs(3)));
    assert_eq!(json(&whole), json(&threaded));
    let parts = [0, 1].map(|index| run(Search::new().shard(Shard::new(index, 2).unwrap())));
    let failed = |findings: &Findings| findings.tally.failed.get("durable").copied().unwrap_or(0);
    assert_eq!(parts.iter().map(|part| part.tally.runs).sum::<u64>(), 150);
    assert_eq!(parts.iter().map(failed).sum::<u64>(), failed(&whole));
    assert!(parts.iter().any(|part| json(part)["failures"] == json(&whole)["failures"]));
}

#[test]
fn failures_are_grouped_by_property() {
    let findings = search(100, |sim| {
        crashing(Bug::NoRetry)(sim);
        sim.tolerates(Fault::duplicate("client", 0.2));
        let mut last = 0;
        sim.always("once", move |Put(entry): &Put, _| {
            std::mem::replace(&mut last, *entry) != 3 || *entry != 3
        });
    });
    let mut properties: Vec<_> =
        findings.failures.iter().map(|failure| &failure.property).collect();
    properties.sort();
    assert_eq!(properties, ["once", "progress"]);
    assert!(findings.tally.failed.values().all(|&runs| runs > 1), "{findings}");
}

#[test]
fn faults_keep_to_their_bounds_and_end_with_the_storm() {
    for strategy in [Strategy::Guided, Strategy::Uniform] {
        let findings = Search::new().seeds(60).strategy(strategy).run_with(|sim| {
            store(sim, Bug::None);
            sim.hosts(["spare-0", "spare-1", "spare-2"], |_| {});
            sim.tolerates(Fault::crash(["server", "spare-*"]).max_down(2));
            sim.tolerates(Fault::pause("spare-*").count(1).at("300ms").lasting("20ms..40ms"));
            let mut paused = Vec::new();
            sim.on_event(move |event| match event.kind {
                EventKind::Paused { paused: true } => {
                    paused.push(event.host);
                    assert!(paused[0] == event.host && event.at >= Span::from_millis(300));
                }
                EventKind::FaultStarted { text, .. } => assert!(!text.contains("client"), "{text}"),
                _ => {}
            });
            let hosts = sim.host_names();
            sim.invariant("two-down", move |view| {
                hosts.iter().filter(|&&host| !view.is_up(host)).count() <= 2
            });
            sim.eventually("healed", |view| view.calm_for() >= Span::from_secs(1));
        });
        let findings = findings.unwrap();
        assert_eq!(findings.verdict, Verdict::Pass, "{}", findings.failures[0]);
        assert!(findings.tally.acted.keys().eq(["random crash", "random pause"]));
    }
}

#[test]
fn faults_do_not_stack_beyond_a_stated_size() {
    for strategy in [Strategy::Guided, Strategy::Uniform] {
        let findings = Search::new().seeds(40).strategy(strategy).run_with(|sim| {
            store(sim, Bug::None);
            sim.tolerates(Fault::delay("*", "30ms"));
            sim.on_event(|event| {
                if let EventKind::Delivered(message) = event.kind {
                    assert!(event.at.millis() - message.sent_at().millis() <= 30 + 10);
                }
            });
        });
        let tally = findings.unwrap().tally;
        assert!(tally.failed.is_empty() && tally.acted["random delay"] > 20, "{tally:?}");
    }
}

#[test]
fn byzantine_and_disk_faults_are_off_unless_declared() {
    let kinds = |chaos: Chaos| {
        let findings = search(40, |sim| {
            sim.hosts(["a", "b"], |_| {});
            sim.chaos(chaos.clone());
        });
        findings.tally.acted.into_keys().collect::<Vec<_>>().join(" ").replace("random ", "")
    };
    assert_eq!(kinds(Chaos::default()), "crash delay duplicate loss partition pause");
    assert_eq!(kinds(Chaos::of([Kind::Disk, Kind::Byzantine])), "byzantine disk");
}

#[test]
fn a_scripted_fault_must_act_in_at_least_one_run() {
    let after = |event: &'static str| {
        search(20, move |sim| {
            crashing(Bug::None)(sim);
            sim.inject(Fault::pause("client").when(Trigger::event(event)).lasting("1ms"));
        })
    };
    let sometimes = after("Restart");
    assert_eq!(sometimes.verdict, Verdict::Pass);
    let never = after("RoleTaken");
    assert_eq!((never.verdict, &*never.failures[0].property), (Verdict::Fail, "idle-fault"));
    assert_eq!(never.never_acted, ["pause client after RoleTaken #1 for 1ms"]);
}

#[test]
fn an_interrupt_ends_the_search_with_no_pass() {
    let (interrupt, runs) = (Interrupt::default(), Mutex::new(0));
    let search = Search::new().seeds(1_000_000).interrupted_by(interrupt.clone());
    let findings = search.run_with(|sim| {
        crashing(Bug::None)(sim);
        let mut runs = runs.lock().unwrap();
        *runs += 1;
        (*runs > 10).then(|| interrupt.raise());
    });
    let findings = findings.unwrap();
    assert!(findings.interrupted && findings.tally.runs < 100, "{findings}");
    assert_eq!(findings.verdict, Verdict::Unknown);
}

#[test]
fn a_property_that_panics_is_a_failure_with_a_seed() {
    let findings = search(20, |sim| {
        crashing(Bug::None)(sim);
        sim.eventually("whole", |view| {
            assert_eq!(view.downtime("server"), Span::ZERO);
            true
        });
    });
    let failure = &findings.failures[0];
    assert_eq!((&*failure.property, failure.faults_after), ("panic", 1));
    assert!(failure.detail.starts_with("the property `whole` panicked at"), "{failure}");
}

#[test]
fn a_wrong_set_up_is_refused() {
    let refusal = |search: Search, set_up: fn(&mut Sim)| {
        let error = search.run_with(|sim| {
            store(sim, Bug::None);
            set_up(sim);
        });
        error.unwrap_err().to_string()
    };
    assert!(
        refusal(Search::new(), |sim| sim.tolerates(Fault::crash("sever"))).contains("`server`")
    );
    assert!(refusal(Search::new(), |sim| sim.run_for("1s")).contains("without `run_for`"));
    assert!(refusal(Search::new().seeds(0), |_| {}).contains("at least one seed"));
    assert!(refusal(Search::new().first_seed(u64::MAX), |_| {}).contains("past the last"));
}
