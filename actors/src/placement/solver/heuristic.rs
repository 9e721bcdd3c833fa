//! A quick answer for a network of any size.

use shakedown_faults::Seed;

use super::Placer;
use crate::placement::{Plan, Problem};

/// Repacking stops after this many rounds or this many steps, whichever comes first.
const ROUNDS: u64 = 120;
const STEPS: u64 = 300_000;
/// The most applications that a round takes out.
const MOST_EVICTED: u64 = 4;

/// Places the applications from the smallest up, each with as few copies as it can. While some are
/// rejected, it takes a few out and packs them back more tightly, together with one more.
pub fn heuristic(problem: &Problem) -> Plan {
    let mut by_size: Vec<usize> = (0..problem.applications.len()).collect();
    by_size.sort_by_key(|&application| problem.applications[application].cpu());
    let mut placer = Placer::new(problem, problem.substrate.room());
    let mut greedy = vec![Vec::new(); by_size.len()];
    for &application in &by_size {
        greedy[application] = placer.replace(application, &[], &[]).unwrap_or_default();
    }

    let (mut plan, last_step) = (greedy.clone(), placer.work + STEPS);
    let most = most_that_fit(problem, &by_size);
    for round in 0..ROUNDS {
        let (accepted, rejected): (Vec<usize>, Vec<usize>) =
            by_size.iter().partition(|&&application| !plan[application].is_empty());
        if accepted.is_empty() || accepted.len() >= most || placer.work > last_step {
            break;
        }
        repack(problem, &mut placer, &mut plan, &accepted, rejected[0], Seed::new(round));
    }
    if problem.score(&plan).rejected == problem.score(&greedy).rejected {
        return greedy;
    }
    save_bandwidth(problem, placer, &mut plan);
    plan
}

/// The baseline: the heuristic with one copy each, in the belief that nothing fails.
pub fn blind(problem: &Problem) -> Plan {
    let mut believed = Problem { duplicates: 1, ..problem.clone() };
    for component in 0..problem.substrate.availabilities().len() {
        believed.substrate.set_availability(component, 1.0);
    }
    heuristic(&believed)
}

/// How many of the smallest applications the whole network has the CPU for.
fn most_that_fit(problem: &Problem, by_size: &[usize]) -> usize {
    let total: u64 = problem.substrate.nodes.iter().map(|node| node.cpu).sum();
    let left = by_size.iter().scan(total, |left, &application| {
        *left = left.checked_sub(problem.applications[application].cpu())?;
        Some(())
    });
    left.count()
}

/// One round. It is undone if it leaves out more applications than before, or a smaller one.
fn repack(
    problem: &Problem,
    placer: &mut Placer<'_>,
    plan: &mut Plan,
    accepted: &[usize],
    newcomer: usize,
    seed: Seed,
) {
    let size = |application: usize| problem.applications[application].cpu();
    let mut moving = seed.named("evicted").shuffled(accepted.iter().copied());
    moving.truncate(1 + seed.named("count").below(MOST_EVICTED) as usize);
    moving.iter().for_each(|&application| placer.release(application, &plan[application]));
    moving.push(newcomer);

    let (mut placed, mut left_out) = (Vec::new(), Vec::new());
    for application in seed.named("order").shuffled(moving.iter().copied()) {
        placer.packing = Some(seed.nth(application as u64));
        let copies = placer.replace(application, &[], &[]);
        left_out.extend(copies.is_none().then_some(application));
        placed.push((application, copies.unwrap_or_default()));
        if left_out.len() > 1 || left_out.iter().any(|&other| size(other) < size(newcomer)) {
            placed.iter().for_each(|(application, copies)| placer.release(*application, copies));
            moving.iter().for_each(|&application| placer.occupy(application, &plan[application]));
            return;
        }
    }
    placed.into_iter().for_each(|(application, copies)| plan[application] = copies);
}

/// Tight packing is careless of bandwidth, so each application looks for a cheaper place.
fn save_bandwidth(problem: &Problem, mut placer: Placer<'_>, plan: &mut Plan) {
    placer.packing = None;
    for (application, copies) in plan.iter_mut().enumerate() {
        let Some(other) = placer.replace(application, copies, &[]) else { continue };
        if problem.demand(application, &other).score < problem.demand(application, copies).score {
            *copies = other;
        } else {
            placer.release(application, &other);
            placer.occupy(application, copies);
        }
    }
}
