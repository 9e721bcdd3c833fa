//! What must hold of a deployment.

use std::rc::Rc;

use shakedown::{Evaluation, Sim, Span, property::ensure};

use crate::placement::{
    Deployment, availability,
    availability::reaches,
    deployment::{Leg, tour},
    events::{PlacementEvent, Planned, Round, Running},
    messages::{Answer, ServiceId},
};

pub(super) fn declare(sim: &mut Sim, deployment: &Rc<Deployment>) {
    sim.declare_event::<Planned>();
    sim.declare_event::<Running>();
    sim.declare_event::<Answer>();
    within_capacity(sim, deployment.clone());
    meets_required(sim, deployment.clone());
    right_answers(sim, deployment);
    all_served(sim, deployment.clone());
    sim.sometimes("recovers", |event: &PlacementEvent, _| {
        matches!(event, PlacementEvent::AnsweredAgain { .. })
    });
    if deployment.parameters.migration {
        sim.sometimes("migrates", |event: &PlacementEvent, _| {
            matches!(event, PlacementEvent::Migrated { .. })
        });
        sim.sometimes("finds-no-room", |event: &PlacementEvent, _| {
            matches!(event, PlacementEvent::Stranded { .. })
        });
    }
}

/// Every plan fits, and so does what each node runs while plans change.
fn within_capacity(sim: &mut Sim, deployment: Rc<Deployment>) {
    let planning = deployment.clone();
    sim.always("within-capacity", move |Planned(plan): &Planned, _| {
        ensure(planning.problem.fits(plan), || "the plan overloads a node or a link".into())
    });
    sim.always("within-capacity", move |Running(services): &Running, moment| {
        let (problem, node) = (&deployment.problem, deployment.numbers[&moment.host]);
        let known =
            |id: &ServiceId| problem.applications.get(id.application)?.services.get(id.service);
        let needs =
            services.iter().filter_map(known).flat_map(|each| problem.substrate.to_run(each, node));
        let fits = problem.substrate.room().take(&needs.collect::<Vec<_>>());
        ensure(fits, || format!("{} has no room for its {} services", moment.host, services.len()))
    });
}

/// In every plan, each admitted application has copies that reach its requirement.
fn meets_required(sim: &mut Sim, deployment: Rc<Deployment>) {
    let up = deployment.problem.substrate.availabilities();
    sim.always("meets-required", move |Planned(plan): &Planned, _| {
        admitted(&deployment).try_for_each(|application| {
            let required = deployment.problem.applications[application].required;
            let reached = availability(&plan[application], &up);
            let witness =
                || format!("app-{application} is available {reached:.4}, and needs {required}");
            ensure(reaches(reached, required), witness)
        })
    });
}

/// An answer has been through each of its application's services once.
fn right_answers(sim: &mut Sim, deployment: &Deployment) {
    let tours: Vec<Vec<Leg>> = deployment.problem.applications.iter().map(tour).collect();
    sim.always("right-answers", move |&Answer { application, asked, value }: &Answer, _| {
        let legs = tours.get(application).into_iter().flatten();
        let right = legs.fold(asked.millis(), |value, leg| match *leg {
            Leg::Serve(service) => ServiceId { application, service }.apply(value),
            Leg::Cross { .. } => value,
        });
        ensure(value == right, || format!("app-{application} gives a wrong answer"))
    });
}

/// Once nothing has been wrong for a while, every admitted application answers.
fn all_served(sim: &mut Sim, deployment: Rc<Deployment>) {
    let parameters = &deployment.parameters;
    let reaction = parameters.silence_allowed() + parameters.heartbeat.duration();
    let timeout = reaction + parameters.period.duration() * 2;
    let never = vec![None::<Span>; deployment.first_plan.len()];
    let last_answers = sim.tally(never, |last, round: &Round, moment| {
        for &application in &round.answered {
            last.get_mut(application).into_iter().for_each(|last| *last = Some(moment.at));
        }
    });
    sim.eventually("all-served", move |view| {
        if admitted(&deployment).next().is_none() {
            return Evaluation::NotEvaluated("no application was admitted".into());
        }
        let check_application = |application: usize| match last_answers.borrow()[application] {
            Some(at) => {
                // An answer from before the latest fault does not show that it is still served.
                let is_current = view.now().duration() - at.duration() <= timeout
                    && view.get_last_fault_start() <= Some(at);
                ensure(is_current, || format!("app-{application} has not answered since {at}"))
            }
            None => Err(format!("app-{application} has never answered")),
        };
        view.evaluate_liveness(admitted(&deployment).try_for_each(check_application), timeout * 2)
    });
}

fn admitted(deployment: &Deployment) -> impl Iterator<Item = usize> {
    (0..deployment.first_plan.len()).filter(|&each| !deployment.first_plan[each].is_empty())
}
