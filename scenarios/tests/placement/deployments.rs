//! Plans that run under faults.

use std::collections::BTreeSet;

use shakedown::{Engine, InputError, Options, Report, Scenario, Seed, Sim, System, Verdict};
use shakedown_actors::placement::{
    Placement,
    messages::{Assign, ServiceId},
};
use shakedown_scenarios::catalog;

pub fn try_run(text: &str, options: Options) -> Result<Report, InputError> {
    Scenario::parse(&format!("system = 'placement'\n{text}"))?.run(&catalog(), options)
}

#[track_caller]
pub fn pass(text: &str, options: Options) -> Report {
    let report = try_run(text, options).unwrap();
    assert_eq!(report.verdict, Verdict::Pass, "{text}\n{report}");
    report
}

/// For a run that may end while a component is down, so that `all-served` is not evaluated.
#[track_caller]
pub fn run_without_violation(text: &str, options: Options) -> Report {
    let report = try_run(text, options).unwrap();
    assert!(report.violations.is_empty(), "{text}\n{report}");
    report
}

const VARIANTS: [&str; 4] = [
    "churn = false",
    "migration = false, applications = 4",
    "colocate = false, required = 0.8, shape = 'mesh', applications = 4, churn = false",
    "colocate = false, required = 0.9, shape = 'star', nodes = 8, applications = 3, duplicates = 3",
];

fn chaos(variant: &str) -> String {
    format!("duration = '20s'\nparams = {{ {variant} }}\nchaos = {{ faults = 20, storm = '6s' }}")
}

fn survive_chaos(seeds: u64) -> BTreeSet<String> {
    let runs = VARIANTS.iter().flat_map(|variant| (0..seeds).map(move |seed| (variant, seed)));
    let reached = runs.flat_map(|(variant, seed)| {
        run_without_violation(&chaos(variant), Options::bare(seed)).sometimes
    });
    reached.filter_map(|(name, seen)| seen.then_some(name)).collect()
}

#[test]
fn every_variant_survives_some_chaos() {
    assert!(survive_chaos(2).contains("recovers"));
}

#[test]
#[ignore = "many seeds"]
fn every_variant_survives_much_chaos_with_equal_digests_on_both_engines() {
    assert_eq!(survive_chaos(200).len(), 3);
    for (seed, variant) in (0..20).zip(VARIANTS.iter().cycle()) {
        let [fast, reference] = Engine::ALL.map(|engine| {
            run_without_violation(&chaos(variant), Options::bare(seed).on(engine)).digest
        });
        assert_eq!(fast, reference, "seed {seed}");
    }
}

#[test]
fn a_request_needs_every_link_of_its_copy() {
    let measured = |faults: &str| {
        let text = format!(
            "duration = '3s'\nfault = [{faults}]\n[params]\nnodes = 3\napplications = 1\nrequired = 0
            shape = 'mesh'\ncolocate = false\nchurn = false\nmigration = false"
        );
        run_without_violation(&text, Options::bare(0)).metric("availability_measured")
    };
    assert_eq!(measured(""), 1.0);
    for (one, other) in [(0, 1), (0, 2), (1, 2)] {
        let cut = format!("{{ kind = 'partition', hosts = 'node-{one}', from = 'node-{other}' }}");
        assert_eq!(measured(&cut), 0.0, "{cut}");
    }
}

#[test]
fn a_lying_node_breaks_right_answers() {
    let text = "duration = '2s'\nexpect.violates = 'right-answers'
        fault = [{ kind = 'byzantine', mode = 'lie', message = 'Answer', field = 'value' }]";
    pass(text, Options::bare(0));
}

/// The first violation when every node gets an assignment that no manager made.
fn obey_impostor(services: BTreeSet<ServiceId>) -> Option<String> {
    let parameters = Placement {
        load: 0.7,
        required: 0.0,
        churn: false,
        migration: false,
        ..Placement::default()
    };
    let mut sim = Sim::with(Options::bare(0));
    parameters.build(&mut sim).unwrap();
    sim.host("impostor", move |node| {
        for number in 0..5 {
            node.send(format!("node-{number}"), Assign { version: 1, services: services.clone() });
        }
    });
    sim.try_run().unwrap().failure().map(|violation| violation.property.clone())
}

#[test]
fn wrong_assignments_break_within_capacity_and_all_served() {
    let all = (0..30).map(|number| ServiceId { application: number / 3, service: number % 3 });
    assert_eq!(obey_impostor(all.collect()).as_deref(), Some("within-capacity"));
    assert_eq!(obey_impostor(BTreeSet::new()).as_deref(), Some("all-served"));
}

#[test]
fn bad_parameters_are_refused_by_name() {
    for (setting, name) in [
        ("nodes = 0", "nodes"),
        ("links = 3", "links"),
        ("links = 11", "links"),
        ("required = 99", "required"),
        ("load = nan", "load"),
        ("duplicates = 0", "duplicates"),
        ("node_failure = []", "node_failure"),
        ("link_failure = [5]", "link_failure"),
        ("dead_time = '100ms'", "dead_time"),
        ("topology = 'missing.graphml'", "topology"),
        ("solver = 'exact', nodes = 40", "solver"),
    ] {
        let error = try_run(&format!("params = {{ {setting} }}"), Options::bare(0)).unwrap_err();
        assert!(error.to_string().contains(&format!("{name}: ")), "{setting}: {error}");
    }
}

#[test]
fn a_generated_problem_has_the_load_that_was_asked_for() {
    let problem =
        Placement { load: 0.8, ..Placement::default() }.problem(None, Seed::new(3)).unwrap();
    let needed: u64 = problem.applications.iter().map(|application| application.cpu()).sum();
    let offered: u64 = problem.substrate.nodes.iter().map(|node| node.cpu).sum();
    assert!((needed as f64 / offered as f64 - 0.8).abs() < 0.001);
    assert_eq!((problem.substrate.nodes.len(), problem.substrate.links.len()), (5, 8));
}
