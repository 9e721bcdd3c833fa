//! ACFT under random faults, on real failure logs, and with a policy from outside.

use std::{collections::BTreeMap, env, fs, path::PathBuf};

use shakedown::{Engine, InputError, Options, Report, Scenario, Verdict};
use shakedown_actors::acft::{Incident, Policy, Step, register_policy};
use shakedown_scenarios::catalog;

fn try_run(text: &str, options: Options) -> Result<Report, InputError> {
    Scenario::parse(&format!("system = 'acft'\n{text}"))?.run(&catalog(), options)
}

#[track_caller]
fn pass(text: &str, options: Options) -> Report {
    let report = try_run(text, options).unwrap();
    assert_eq!(report.verdict, Verdict::Pass, "{text}\n{report}");
    report
}

/// For a run that may end under a fault, so that `every-job-ends` is not evaluated.
#[track_caller]
fn run_without_violation(text: &str, options: Options) -> Report {
    let report = try_run(text, options).unwrap();
    assert!(report.violations.is_empty(), "{text}\n{report}");
    report
}

/// Each has a storm of ten seconds, and then calm enough for every job to end.
const VARIANTS: [&str; 7] = [
    "",
    "two_servers = true",
    "policy = 'direct', detector = 'phi'",
    "replica_sets = 1, spare_sets = 0, backups = 1",
    "reactive = false",
    "client_choice = 'migration', proactive = false, dead_time = '100ms'",
    "reliability_factor = 0.3, poisoned_jobs = 0.2, backups = 0",
];

fn survive_chaos(seeds: u64) -> BTreeMap<String, bool> {
    let (catalog, mut reached) = (catalog(), BTreeMap::new());
    for variant in VARIANTS {
        let text = format!(
            "system = 'acft'\nduration = '90s'\nparams = {{ {variant} }}
            chaos = {{ faults = 40, storm = '10s' }}
            expect = {{ jobs_submitted = 8, jobs_unfinished = 0 }}"
        );
        let scenario = Scenario::parse(&text).unwrap();
        for seed in 0..seeds {
            let report = scenario.run(&catalog, Options::bare(seed)).unwrap();
            assert_eq!(report.verdict, Verdict::Pass, "{text}\n{report}");
            for (name, seen) in report.sometimes {
                *reached.entry(name).or_default() |= seen;
            }
        }
    }
    reached
}

#[test]
fn every_variant_survives_some_chaos() {
    assert!(survive_chaos(2).values().any(|&seen| seen));
}

#[test]
#[ignore = "thousands of runs"]
fn every_variant_survives_much_chaos_and_uses_every_step() {
    let reached = survive_chaos(500);
    assert!(reached.values().all(|&seen| seen), "{reached:?}");
}

#[test]
fn the_defaults_survive_the_crash_of_any_host() {
    let hosts = catalog().describe("acft").unwrap().hosts;
    for host in hosts.iter().map(|host| host.name()).take(10).chain(["@master"]) {
        let crash = format!("kind = 'crash', hosts = '{host}', at = '2s'");
        let report = pass(&format!("fault = [{{ {crash}, for = '3s' }}]"), Options::bare(0));
        assert_eq!(report.metric("jobs_completed"), 8.0, "{host}");
        let text = format!("duration = '10s'\nfault = [{{ {crash} }}]");
        let report = run_without_violation(&text, Options::bare(0));
        let is_vm = host.starts_with("vm-") || host == "@master";
        assert!(!is_vm || report.verdict == Verdict::Pass, "{report}");
    }
}

#[test]
fn a_job_leaves_a_master_that_answers_heartbeats_but_delivers_nothing() {
    for (fault, params, recovery) in [
        ("kind = 'slow', factor = 1000", "", "recoveries_migration"),
        ("kind = 'partition', from = 'provider'", "policy = 'direct'", "recoveries_migration"),
        ("kind = 'byzantine', mode = 'replay'", "ladder = ['restart']", "recoveries_restart"),
        (
            "kind = 'byzantine', mode = 'silent', message = 'Finished'",
            "backups = 0",
            "sets_replaced",
        ),
    ] {
        let text = format!(
            "duration = '40s'\nparams = {{ {params} }}
            fault = [{{ {fault}, hosts = 'vm-0-0', at = '500ms' }}]
            expect = {{ jobs_completed = 8, results_overdue = 1, {recovery} = 1 }}"
        );
        pass(&text, Options::bare(0));
    }
}

#[test]
fn without_the_reactive_half_a_job_stays_with_such_a_master() {
    let text = "duration = '40s'\nparams.reactive = false
        fault = [{ kind = 'slow', factor = 1000, hosts = 'vm-0-0', at = '500ms' }]
        expect = { jobs_unfinished = 1, results_overdue = 0, not_evaluated = ['every-job-ends'] }";
    pass(text, Options::bare(0));
}

#[test]
fn a_job_ends_where_every_vm_is_slow_and_no_checkpoint_helps() {
    let text = "duration = '80s'
        params = { replica_sets = 1, spare_sets = 0, jobs = 1, job_work = '1s', job_steps = 1 }
        fault = [{ kind = 'slow', factor = 30, hosts = '@workers' }]
        expect = { jobs_completed = 1, results_overdue = 3 }";
    pass(text, Options::bare(0));
}

#[test]
fn timeouts_follow_the_heartbeat_and_an_idle_system_sends_nothing_else() {
    let run = |days| {
        let text = format!(
            "duration = '{days}d'\nparams = {{ heartbeat = '10m', job_work = '2h' }}
            fault = [{{ kind = 'crash', hosts = 'vm-0-0', at = '1h', for = '5h' }}]
            expect = {{ jobs_completed = 8, recoveries_migration = 1, false_suspicions = 0 }}"
        );
        pass(&text, Options::bare(0)).messages.sent
    };
    assert_eq!(run(2) - run(1), 144 * 12 * 2);
}

#[test]
fn a_provider_that_loses_its_disk_loses_jobs() {
    let text = "fault = [
        { kind = 'crash', hosts = 'provider', at = '2500ms', for = '1s' },
        { kind = 'disk', mode = 'wipe', hosts = 'provider', at = '3s', for = '1ms' }]
        expect = { violates = 'no-job-lost', jobs_lost = '>= 1' }";
    pass(text, Options::bare(0));
}

#[test]
fn a_policy_from_outside_is_listed_and_cannot_retry_for_ever() {
    struct Stubborn;

    impl Policy for Stubborn {
        fn next_step(&self, _: &Incident<'_>) -> Step {
            Step::Checkpoint
        }
    }

    register_policy("stubborn", Stubborn);
    assert!(
        catalog().describe("acft").unwrap().params["policy"].choices.contains(&"stubborn".into())
    );
    let text = "params = { policy = 'stubborn' }
        fault = [{ kind = 'crash', hosts = 'vm-0-0', at = '500ms' }]
        expect = { jobs_completed = 8, recoveries_migration = 0, sets_replaced = 1, mttr_s = '> 12' }";
    pass(text, Options::bare(0));
}

#[test]
fn the_proactive_half_can_be_switched_off() {
    for (proactive, replaced) in [(true, 1), (false, 0)] {
        let text = format!(
            "params = {{ proactive = {proactive}, reliability_factor = 0.5, jobs = 0 }}
            fault = [{{ kind = 'crash', hosts = ['vm-0-1', 'vm-0-2'] }}]
            expect = {{ sets_replaced = {replaced} }}"
        );
        pass(&text, Options::bare(0));
    }
}

#[test]
fn a_bad_parameter_is_refused_by_name() {
    for (parameter, value) in [
        ("replica_sets", "0"),
        ("backups", "1000000"),
        ("heartbeat", "'0s'"),
        ("dead_time", "'0s'"),
        ("policy", "'direkt'"),
        ("ladder", "['restart', 'restart']"),
        ("reliability_factor", "nan"),
        ("spread", "true"),
        ("job_steps", "0"),
        ("job_work", "3"),
    ] {
        let error =
            try_run(&format!("params.{parameter} = {value}"), Options::bare(0)).unwrap_err();
        assert!(error.to_string().contains(parameter), "{error}");
    }
}

#[test]
#[ignore = "100 runs on turmoil"]
fn the_engines_agree_under_random_crashes_and_partitions() {
    let text = "duration = '3s'
        params = { replica_sets = 1, backups = 1, heartbeat = '100ms', job_work = '200ms..800ms', job_interval = '300ms' }
        chaos = { kinds = ['crash', 'partition'], storm = '2s' }";
    for seed in 0..100 {
        let [fast, reference] =
            Engine::ALL.map(|engine| run_without_violation(text, Options::bare(seed).on(engine)));
        assert_eq!(fast.digest, reference.digest, "seed {seed}");
    }
}

#[test]
#[ignore = "needs the failure logs in SHAKEDOWN_DATA"]
fn each_failure_log_is_replayed_with_no_job_lost_and_its_whole_downtime() {
    let folder =
        PathBuf::from(env::var("SHAKEDOWN_DATA").expect("SHAKEDOWN_DATA")).join("failures");
    let facts = fs::read_to_string(folder.join("facts.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = facts.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows.len(), 4);
    for row in &rows[1..] {
        let fact = |name| {
            row[rows[0].iter().position(|column| *column == name).unwrap()].parse::<f64>().unwrap()
        };
        let (nodes, span) = (fact("cluster_nodes") as u64, fact("span_s").ceil() as u64);
        let (sets, spares) = (nodes / 4, nodes.div_ceil(40));
        // Some five million heartbeats in each log, and jobs that keep half of the sets busy.
        let heartbeat = span * nodes / 5_000_000;
        let (work, interval) = (heartbeat * 40, heartbeat * 80 / sets);
        let text = format!(
            "duration = '{span}s'
            fault = [{{ kind = 'trace', hosts = '@workers', file = '{}', nodes = {nodes} }}]
            expect = {{ jobs_lost = 0, wrong_results = 0, jobs_completed = '> 1000', recoveries_migration = '> 0' }}
            [params]\nreplica_sets = {}\nspare_sets = {spares}\nheartbeat = '{heartbeat}s'
            jobs = 1000000\njob_work = '{work}s'\njob_interval = '{interval}s'",
            folder.join(row[0]).display(),
            sets - spares,
        );
        let downtime = run_without_violation(&text, Options::bare(0)).host_downtime.seconds();
        assert!((downtime - fact("union_downtime_s")).abs() < 0.005, "{}: {downtime}", row[0]);
    }
}
