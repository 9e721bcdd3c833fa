//! The claims of `docs/systems/placement.md`, which take many runs.

use shakedown::{Options, Seed};
use shakedown_actors::placement::{Placement, exact, heuristic};

use crate::{deployments::run_without_violation, graphml::public_topology};

#[test]
#[ignore = "many instances"]
fn the_heuristic_accepts_98_percent_of_what_the_exact_solver_does() {
    let (mut quick, mut best, mut bound, mut proven) = (0, 0, 0, [0; 5]);
    for (required, duplicates) in
        [0.0, 0.9, 0.99].into_iter().flat_map(|each| [1, 2, 3].map(|most| (each, most)))
    {
        for (load, seed) in [0.2, 0.4, 0.6, 0.8, 1.0]
            .into_iter()
            .flat_map(|load| (0..5).map(move |seed| (load, seed)))
        {
            let parameters = Placement { required, duplicates, load, ..Placement::default() };
            let problem = parameters.problem(None, Seed::new(seed)).unwrap();
            let solution = exact(&problem, parameters.budget).unwrap();
            quick += problem.satisfied(&heuristic(&problem));
            best += problem.satisfied(&solution.plan);
            bound += solution.most_accepted;
            proven[solution.proven] += 1;
        }
    }
    println!("heuristic {quick}, exact {best}, bound {bound}; by objectives proven {proven:?}");
    assert!(quick * 100 >= best * 98);
}

/// The mean over seeds of measured less predicted availability, and its standard error.
fn excess(text: &str, seeds: u64) -> (f64, f64) {
    let reports = (0..seeds).map(|seed| run_without_violation(text, Options::bare(seed)));
    let excesses: Vec<f64> = reports
        .map(|report| {
            report.metric("availability_measured") - report.metric("availability_predicted")
        })
        .collect();
    let mean = excesses.iter().sum::<f64>() / seeds as f64;
    let squares: f64 = excesses.iter().map(|each| (each - mean).powi(2)).sum();
    let error = (squares / (seeds * (seeds - 1)) as f64).sqrt();
    println!("measured less predicted: {mean:.5}, with a standard error of {error:.5}");
    (mean, error)
}

#[test]
#[ignore = "public data"]
fn on_cogentco_measured_availability_is_as_predicted_and_migration_raises_it() {
    let text = |rest: &str| {
        format!(
            "params.topology = '{}'\nparams.applications = 100\nparams.colocate = false
            params.load = 0.15\nparams.required = 0.95\nparams.mttr = '30s'\n{rest}
            expect = {{ nodes = 197, links = 243, placement_ratio = '> 0.95' }}",
            public_topology("Cogentco.graphml").display()
        )
    };
    let (mean, error) =
        excess(&text("duration = '4h'\nparams.period = '30s'\nparams.migration = false"), 10);
    assert!(mean.abs() < 3.0 * error && error < 0.001);
    let (mean, error) = excess(&text("duration = '4m'\nparams.period = '3s'"), 4);
    assert!(mean > 3.0 * error);
}
