//! The `sla` system and its reader of job logs.
#![cfg(feature = "sim")]

use std::path::PathBuf;

use shakedown::{Catalog, Chaos, Engine, Fault, Options, Report, Scenario, Sim, Span, System};
use shakedown_actors::{
    shared::JobId,
    sla::{swf::Log, *},
};

/// Runs a scenario that has these lines under `[params]`.
fn try_run(params: &str, options: Options) -> Result<Report, shakedown::InputError> {
    let scenario = Scenario::parse(&format!("system = 'sla'\n[params]\n{params}"))?;
    scenario.run(&Catalog::new().system::<Sla>(), options)
}

fn run(params: &str) -> Report {
    let report = try_run(params, Options::bare(0)).unwrap();
    assert_eq!(report.failure(), None, "{params}");
    report
}

const ONE_JOB: &str = "jobs = 1\njob_work = '2s'\n";
const CRASH: &str = "\n[[fault]]\nkind = 'crash'\nhosts = 'vm-0'\nat = '1500ms'\n";

#[test]
fn the_paper_s_policy_protects_by_class_and_nature() {
    let mut sim = Sim::new();
    let mut sla = Sla { vms: 60, ..Sla::default() };
    (sla.stream.jobs, sla.stream.job_interval) = (60, "10ms".into());
    sla.build(&mut sim).unwrap();
    let seen = sim.tally(std::collections::BTreeMap::new(), |seen, event, _| {
        if let SlaEvent::Admitted { profile, protection, .. } = *event {
            seen.insert((profile.class, profile.is_data_intensive()), protection);
        }
    });
    sim.duration("1s");
    assert_eq!(sim.try_run().unwrap().failure(), None);
    let (replicated, buffered) = (Protection::REPLICATED, Protection::BUFFERED);
    let expected = [replicated, replicated, replicated, buffered, buffered, buffered];
    assert_eq!(Vec::from_iter(seen.borrow().values().copied()), expected);
}

#[test]
fn each_baseline_saves_what_it_keeps() {
    let after_crash =
        |policy| run(&format!("{ONE_JOB}input_size = '80MB'\npolicy = '{policy}'{CRASH}"));
    let [replicate, buffer, checkpoint, none] =
        ["replicate", "buffer", "checkpoint", "none"].map(after_crash);
    assert_eq!((replicate.metric("failures"), buffer.metric("failures")), (0.0, 1.0));
    assert!(replicate.metric("turnaround_s") < 2.9);
    assert!((4.0..4.4).contains(&buffer.metric("turnaround_s")));
    assert_eq!((buffer.metric("work_lost_s"), checkpoint.metric("work_lost_s")), (0.673, 0.053));
    assert_eq!((none.metric("jobs_failed"), none.metric("violations")), (1.0, 1.0));
}

#[test]
fn cost_is_vm_time_and_buffer_space() {
    let cost = |more| run(&format!("{ONE_JOB}input_size = '1GB'\n{more}")).metric("cost");
    let near = |cost: f64, expected: f64| (cost / expected - 1.0).abs() < 0.01;
    assert!(near(cost("policy = 'none'\nvm_price = 3600"), 12.0));
    assert!(near(cost("policy = 'replicate'\nvm_price = 3600"), 24.0));
    assert!(near(cost("policy = 'buffer'\nvm_price = 0\nbuffer_price = 7200"), 24.0));
}

#[test]
fn a_job_violates_its_terms_by_lateness_or_by_failures() {
    let bronze = format!("{ONE_JOB}input_size = '1MB'\nclass_shares = [0, 0, 1]\n");
    let violations = |more| run(&format!("{bronze}{more}{CRASH}")).metric("violations_bronze");
    assert_eq!(violations(""), 0.0);
    assert_eq!(violations("failure_budgets = [0, 0, 0]"), 1.0);
    assert_eq!(violations("deadline_factors = [1, 1, 1]"), 1.0);
    assert_eq!(violations("vms = 1"), 1.0, "an overdue job counts although it has not ended");
}

#[test]
fn a_full_buffer_saves_nothing() {
    let job = format!("{ONE_JOB}policy = 'buffer'\ninput_size = '100MB'\n");
    let time =
        |room| run(&format!("{job}buffer_capacity = '{room}'{CRASH}")).metric("turnaround_s");
    assert!((time("99MB") - time("100MB") - 0.9).abs() < 0.05);
}

#[test]
fn without_spread_one_rack_takes_both_copies() {
    let failures = |spread| {
        let racks =
            "[groups]\na = ['vm-0', 'vm-1']\n[[fault]]\nkind = 'crash'\nhosts = 'a'\nat = '1s'";
        run(&format!("{ONE_JOB}policy = 'replicate'\nspread = {spread}\n{racks}"))
            .metric("failures")
    };
    assert_eq!((failures(false), failures(true)), (1.0, 0.0));
}

#[test]
fn rejuvenation_and_load_balancing_each_counter_aging() {
    let aging = "policy = 'none'\njobs = 6\njob_interval = '4s'\njob_work = '1s'\naging = 0.2\n";
    let time = |more| run(&format!("{aging}input_size = '1kB'\n{more}")).metric("turnaround_s");
    assert!((1.5..1.6).contains(&time("")));
    assert!(time("rejuvenate_after = 1") < 1.1 && time("load_balancing = true") < 1.1);
}

#[test]
fn a_job_that_always_fails_is_given_up() {
    let report =
        run(&format!("{ONE_JOB}poisoned_jobs = 1\nmax_failures = 3\npolicy = 'checkpoint'"));
    assert_eq!((report.metric("failures"), report.metric("jobs_failed")), (3.0, 1.0));
}

#[test]
fn a_user_s_policy_protects_and_recovers() {
    struct Stubborn;
    impl Policy for Stubborn {
        fn protect(&self, _: &Profile) -> Protection {
            Protection { copies: 3, ..Protection::NONE }
        }
        fn recover(&self, failure: &Failure) -> Recovery {
            if failure.count < 2 { Recovery::Migrate } else { Recovery::GiveUp }
        }
    }
    register_policy("stubborn", Stubborn);
    let report = run(&format!("{ONE_JOB}poisoned_jobs = 1\npolicy = 'stubborn'"));
    assert_eq!((report.metric("failures"), report.metric("vm_seconds")), (2.0, 12.0));
}

#[test]
fn the_properties_fail_on_a_manager_that_breaks_them() {
    let failure = |misbehave: fn(shakedown::Node)| {
        let mut sim = Sim::with(Options::bare(0));
        Sla::default().build(&mut sim).unwrap();
        sim.host("rogue", misbehave);
        sim.try_run().unwrap().failure().unwrap().property.clone()
    };
    let overtake = |node: shakedown::Node| {
        node.record(SlaEvent::Queued { job: JobId(90), class: Class::Gold });
        node.record(SlaEvent::Dispatched { job: JobId(91), class: Class::Silver, vms: Vec::new() });
    };
    assert_eq!(failure(overtake), "higher-class-first");
    assert_eq!(failure(|node| node.record(BufferUse([1 << 39; 3]))), "buffer-within-capacity");
}

#[test]
fn a_manager_that_loses_its_disk_loses_jobs() {
    let mut sim = Sim::with(Options::bare(0));
    Sla::default().build(&mut sim).unwrap();
    sim.inject(Fault::crash("manager").at("2500ms").lasting("1s"));
    sim.inject(Fault::disk("manager", shakedown::Mode::Wipe).at("3s").lasting("1ms"));
    assert!(sim.try_run().unwrap().metric("jobs_lost") > 0.0);
}

#[test]
fn bad_parameters_are_refused_by_name() {
    for (params, cause) in [
        ("vms = 0", "vms"),
        ("policy = 'bufer'", "did you mean `buffer`"),
        ("class_shares = [0, 0, 0]", "class_shares"),
        ("class_shares = [1, 1]", "class_shares"),
        ("dead_time = '100ms'", "dead_time"),
        ("spread = true", "[groups]"),
        ("workload = 'missing.swf'", "missing.swf"),
    ] {
        let error = try_run(params, Options::bare(0)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

const VARIANTS: [&str; 6] = [
    "",
    "vms = 2\njob_interval = '300ms'\nbuffer_capacity = '200MB'",
    "policy = 'checkpoint'\nrecovery = 'migrate'\nvms = 3",
    "buffer_state = true\nrecovery = 'retry'\npoisoned_jobs = 0.1\nmax_failures = 2",
    "policy = 'none'\nrejuvenate_after = 2\nload_balancing = true\naging = 0.01",
    "policy = 'replicate'\nspread = true\n[groups]\na = 'vm-0'\nb = ['vm-1', 'vm-2']",
];

fn survive_chaos(seeds: u64) {
    for (seed, variant) in (0..seeds).zip(VARIANTS.iter().cycle()) {
        let report = try_run(&format!("{variant}\n[chaos]"), Options::bare(seed)).unwrap();
        assert_eq!(report.failure(), None, "seed {seed} of:\n{variant}");
    }
}

#[test]
fn survives_chaos() {
    survive_chaos(24);
}

#[test]
#[ignore = "many seeds"]
fn survives_chaos_over_many_seeds() {
    survive_chaos(9000);
}

#[test]
#[ignore = "turmoil is slow"]
fn the_engines_agree_under_chaos() {
    for seed in 0..10 {
        let [fast, turmoil] = Engine::ALL.map(|engine| {
            let mut sim = Sim::with(Options::bare(seed).on(engine));
            Sla { vms: 3, ..Sla::default() }.build(&mut sim).unwrap();
            sim.duration("12s");
            sim.chaos(Chaos::default());
            let report = sim.try_run().unwrap();
            assert_eq!(report.failure(), None);
            report.digest
        });
        assert_eq!(fast, turmoil, "seed {seed}");
    }
}

const LOG: &str = "\
; Three jobs over two months, out of order, and two records to skip.
1     500 -1 600    4 -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1
2 5000000 -1 7200  -1 -1 -1  8 -1 -1 1 1 1 -1 -1 -1 -1 -1
3     900 -1 30.5   1 -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1
4     950 -1 0      1 -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1
5     990 -1 60    -1 -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1
";

#[test]
fn a_log_is_read_as_people_save_it() {
    let log = Log::parse(LOG).unwrap();
    let records = log.records.iter().map(|record| (record.run_time.seconds(), record.processors));
    assert_eq!((records.collect(), log.skipped), (vec![(600.0, 4), (30.5, 1), (7200.0, 8)], 2));
    for (from, to) in [("\n", "\r\n"), ("\n", "\r"), ("\n", "\n\n"), (" ", "\t"), (".5", ",5")] {
        assert_eq!(Log::parse(&LOG.replace(from, to)).unwrap(), log);
    }
    for (from, to, cause) in [
        ("7200", "", "line 3: a record has 18 numbers"),
        ("7200", "2h", "line 3: field 4: `2h` is not a number"),
        ("7200", "1e99", "line 3: a run time"),
        (" 500 ", " -2 ", "line 2: a submit time"),
        ("\n", ";", "no record"),
    ] {
        let error = Log::parse(&LOG.replace(from, to)).unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
}

#[test]
fn partial_executions_form_one_job_and_unknown_fields_skip_it() {
    // Each line is a job number, a submit time, a run time, a processor count and a status.
    let parse = |lines: &[[i32; 5]]| {
        let format_line = |[job, submitted, run_time, processors, status]: &[i32; 5]| {
            format!(
                "{job} {submitted} 0 {run_time} {processors} -1 -1 -1 -1 -1 {status} 1 1 1 1 1 -1 -1\n"
            )
        };
        Log::parse(&lines.iter().map(format_line).collect::<String>())
    };
    let other_job = [9, 50, 7, 1, -1];
    let [summary, first, last] = [[1, 5, 100, 4, 1], [1, 5, 60, 4, 2], [1, -1, 40, 2, 3]];
    let expected = parse(&[summary, other_job]).unwrap();
    assert_eq!((expected.records.len(), expected.skipped), (2, 0));
    for lines in [
        &[summary, first, last, other_job][..],
        &[first, last, summary, other_job],
        &[first, other_job, last],
        &[first, [1, 70, 0, -1, 2], [1, 90, 40, 4, 4], other_job],
    ] {
        assert_eq!(parse(lines).unwrap(), expected, "{lines:?}");
    }
    for lines in [
        &[[1, -1, 100, 4, 1], other_job][..],
        &[first, [1, -1, -1, 4, 3], other_job],
        &[[1, 5, 60, -1, 2], [1, -1, 40, -1, 3], other_job],
    ] {
        let log = parse(lines).unwrap();
        assert_eq!((&log.records[..], log.skipped), (&expected.records[1..], 1), "{lines:?}");
    }
    assert!(parse(&[[-1, 5, 60, 4, 2]]).unwrap_err().message.contains("job's number"));
}

#[test]
fn a_run_covers_its_whole_log_and_is_silent_between_jobs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("jobs.swf");
    std::fs::write(&path, LOG).unwrap();
    let report = run(&format!("workload = '{}'", path.display()));
    assert_eq!((report.metric("jobs_completed"), report.metric("jobs_skipped")), (3.0, 2.0));
    assert!(report.sim_time > Span::from_secs(5_000_000) && report.messages.sent < 2000);
}

#[test]
#[ignore = "needs the public data"]
fn the_public_logs_match_their_facts_and_run_to_their_end() {
    let folder = PathBuf::from(std::env::var_os("SHAKEDOWN_DATA").unwrap()).join("swf");
    let facts = std::fs::read_to_string(folder.join("facts.tsv")).unwrap();
    let rows: Vec<_> = shakedown::faults::table::Table::new(&facts).unwrap().rows().collect();
    assert_eq!(rows.len(), 4);
    for row in &rows[1..] {
        let column = |name| rows[0].cells.iter().position(|cell| cell == name).unwrap();
        let fact = |name| row.cell(column(name)).parse::<f64>().unwrap();
        let path = folder.join(row.cell(0));
        let Log { records, skipped } = Log::read(&path).unwrap();
        let total = |of: fn(&swf::Record) -> f64| records.iter().map(of).sum::<f64>();
        assert_eq!((records.len() as f64, skipped as f64), (fact("usable_jobs"), fact("skipped")));
        assert_eq!(total(|job| job.run_time.seconds()), fact("total_runtime_s"));
        let processor_time = total(|job| job.run_time.seconds() * job.processors as f64);
        assert_eq!(processor_time, fact("total_proc_seconds"));

        let report = run(&format!("workload = '{}'\npolicy = 'buffer'", path.display()));
        let measured =
            ["jobs_completed", "jobs_skipped", "vm_seconds"].map(|name| report.metric(name));
        assert_eq!(measured, ["usable_jobs", "skipped", "total_runtime_s"].map(fact));
    }
}

#[test]
fn a_manager_that_cannot_read_its_disk_stays_away_until_it_can() {
    let [fast, turmoil] = Engine::ALL.map(|engine| {
        let mut sim = Sim::with(Options::bare(0).on(engine));
        Sla { vms: 2, ..Sla::default() }.build(&mut sim).unwrap();
        sim.inject(Fault::disk("manager", shakedown::Mode::Error).lasting("500ms"));
        sim.duration("1s");
        sim.try_run().unwrap()
    });
    assert_eq!(fast.failure(), None);
    assert!(fast.messages.dropped > 0 && fast.metric("waiting_s") > 0.5);
    assert_eq!(fast.digest, turmoil.digest);
}

#[test]
fn a_crash_is_noticed_in_time_with_a_log_of_short_jobs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("jobs.swf");
    std::fs::write(&path, "1 0 0 10 1 -1 -1 1 -1 -1 1 1 1 -1 -1 -1 -1 -1").unwrap();
    let report = run(&format!("workload = '{}'\npolicy = 'buffer'{CRASH}", path.display()));
    assert_eq!((report.metric("jobs_completed"), report.metric("failures")), (1.0, 1.0));
    assert!(report.metric("turnaround_s") < 30.0, "{report}");
}
