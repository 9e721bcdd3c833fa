//! The simulated hosts, their failures, and the metrics.

mod properties;

use std::rc::Rc;

use shakedown::{Fault, InputError, Kind, Per, Prominence, Sim, Span, System};

use super::{
    Deployment, Placement, Solver, Topology, availability, blind,
    events::{PlacementEvent, Round},
    exact,
    generate::UNIT,
    heuristic,
};

impl System for Placement {
    const NAME: &str = "placement";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        let topology = self.topology.as_ref().map(|file| sim.read(file, Topology::read));
        let topology = topology.transpose().map_err(|error| error.under("topology"))?;
        let problem = self.problem(topology, sim.seed_for("placement"))?;
        let (plan, proven, bound) = match self.solver {
            Solver::Exact => {
                let found = exact(&problem, self.budget).map_err(|error| error.under("solver"))?;
                (found.plan, found.proven as f64, found.most_accepted as f64)
            }
            Solver::Heuristic => (heuristic(&problem), f64::NAN, f64::NAN),
            Solver::Blind => (blind(&problem), f64::NAN, f64::NAN),
        };
        let deployment = Deployment::new(self.clone(), problem, plan);
        let booting = deployment.clone();
        sim.hosts(deployment.hosts(), move |node| booting.boot(&node));
        sim.keep_tokio_clock(false);
        sim.role("workers", "node-*");
        sim.shrinkable("applications", 1);
        sim.tell_others(Prominence::Routine);
        for kind in
            [Kind::Crash, Kind::Partition, Kind::Loss, Kind::Duplicate, Kind::Delay, Kind::Pause]
        {
            sim.tolerates(Fault::new(kind, "*"));
        }
        if self.churn {
            churn(&deployment).for_each(|fault| _ = sim.inject(fault));
        }
        properties::declare(sim, &deployment);
        measure_plan(sim, &deployment);
        sim.metric("objectives_proven", move |_| proven);
        sim.metric("accepted_bound", move |_| bound);
        measure_run(sim);
        Ok(())
    }
}

/// A fault for each component that can fail, which keeps it up for its share of the time.
fn churn(deployment: &Deployment) -> impl Iterator<Item = Fault> {
    let (substrate, mttr) = (&deployment.problem.substrate, deployment.parameters.mttr);
    let fallible = substrate.availabilities().into_iter().enumerate().filter(|(_, up)| *up < 1.0);
    fallible.map(move |(component, up)| {
        let mtbf = (mttr.millis() as f64 * up / (1.0 - up)).round() as u64;
        let mtbf = Span::from_millis(mtbf.clamp(1, Span::MAX.millis()));
        let fault = match component.checked_sub(substrate.nodes.len()) {
            Some(link) => {
                let ends = substrate.links[link].ends.map(|end| deployment.nodes[end]);
                Fault::churn(ends, mtbf, mttr).per(Per::Link)
            }
            None => Fault::churn(deployment.nodes[component].name(), mtbf, mttr),
        };
        fault.named(deployment.component_name(component)).optional()
    })
}

fn measure_plan(sim: &mut Sim, deployment: &Rc<Deployment>) {
    let Deployment { problem, first_plan: plan, .. } = &**deployment;
    let (score, up) = (problem.score(plan), problem.substrate.availabilities());
    let accepted = plan.len() as f64 - score.rejected as f64;
    let predicted: f64 = plan.iter().map(|copies| availability(copies, &up)).sum();
    for (name, value) in [
        ("nodes", problem.substrate.nodes.len() as f64),
        ("links", problem.substrate.links.len() as f64),
        ("accepted", accepted),
        ("placement_ratio", problem.satisfied(plan) as f64 / plan.len() as f64),
        ("bandwidth_used", score.bandwidth as f64 / UNIT),
        ("cpu_used", score.cpu as f64 / UNIT),
        ("duplicates_used", score.duplicates as f64),
        ("availability_predicted", predicted / accepted),
    ] {
        sim.metric(name, move |_| value);
    }
}

fn measure_run(sim: &mut Sim) {
    let asked = sim.tally(0.0, |sum, round: &Round, _| *sum += round.asked as f64);
    let answered = sim.tally(0.0, |sum, round: &Round, _| *sum += round.answered.len() as f64);
    let migrations = sim.tally(0u32, |count, event: &PlacementEvent, _| {
        *count += u32::from(matches!(event, PlacementEvent::Migrated { .. }));
    });
    let requests = asked.clone();
    sim.metric("requests", move |_| *requests.borrow());
    sim.metric("availability_measured", move |_| *answered.borrow() / *asked.borrow());
    sim.metric("migrations", move |_| f64::from(*migrations.borrow()));
}
