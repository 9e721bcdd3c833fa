//! The fault decision maker: it alone says who is master of a set, and in which term.

mod case;

use std::sync::Arc;

use actix::prelude::*;
use shakedown_node::Node;

use self::case::{Case, Phase};
use super::{
    Cause, Step,
    deployment::{FIRST_TERM, Plan},
    events::AcftEvent,
    messages::{
        Appoint, ChosenStep, FaultNotice, Lead, LeadSeen, MigrateJob, Order, Overdue, ReplaceSet,
        RestartJob, RestoreJob, SetId, StandDown, Standing, StandingSeen, Status, StatusSeen,
    },
    outbox::Outbox,
};
use crate::shared::{Commit, boot_from_disk};

const NAME: &str = "decider";

pub struct Decider {
    node: Node,
    plan: Arc<Plan>,
    cases: Vec<Case>,
    outbox: Outbox<(SetId, Topic)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Phase,
    Replacement,
    FormerMaster(usize),
}

impl Decider {
    pub fn boot(node: &Node, plan: Arc<Plan>) {
        boot_from_disk(node, move |node| {
            let cases = plan.recall(node, NAME, |set| Case::first(&plan, set))?;
            plan.validate_records(NAME, &cases, Case::is_valid)?;
            let decider = Self {
                node: node.clone(),
                cases,
                outbox: Outbox::new(node, plan.times.retry),
                plan: plan.clone(),
            };
            (node.start(decider).accept::<Status>().accept::<Standing>())
                .accept::<ChosenStep>()
                .accept::<Overdue>()
                .accept::<LeadSeen>();
            Ok(())
        });
    }

    /// Changes a case and stores it. Then acts on it, and calls `acknowledge`.
    fn update(
        &mut self,
        set: SetId,
        ctx: &mut Context<Self>,
        change: impl FnOnce(&mut Case, &Plan),
        acknowledge: impl FnOnce(&Node) + 'static,
    ) {
        let Some(case) = self.cases.get_mut(set.0) else { return };
        let before = (case.term, case.phase);
        change(case, &self.plan);
        Commit::on(&self.node).put(set.key(NAME), case).then(ctx, move |decider, ctx| {
            let case = &mut decider.cases[set.0];
            for event in case.events.drain(..) {
                decider.node.emit(event);
                if let AcftEvent::MasterFailed { cause, .. } = event {
                    let notice = FaultNotice { set, term: case.term, cause };
                    decider.node.send(decider.plan.provider, notice);
                }
            }
            if before != (case.term, case.phase) {
                decider.pursue(set, ctx);
            }
            decider.depose(set, ctx);
            acknowledge(&decider.node);
        });
    }

    /// Says what the set's phase calls for, until the phase is over.
    fn pursue(&self, set: SetId, ctx: &mut Context<Self>) {
        let Case { term, phase, master, generation, .. } = self.cases[set.0];
        let (plan, outbox, topic) = (&*self.plan, &self.outbox, (set, Topic::Phase));
        let vms = &plan.sets[set.0];
        if phase == Phase::GivenUp {
            let request = ReplaceSet { set, generation };
            outbox.post(ctx, (set, Topic::Replacement), plan.replication, request);
        } else {
            outbox.settle((set, Topic::Replacement));
        }
        match phase {
            Phase::Serving | Phase::GivenUp | Phase::Out => {
                let master = (phase == Phase::Serving).then_some(vms[master]);
                return outbox.post(ctx, topic, plan.provider, Lead { set, term, master });
            }
            Phase::Starting => outbox.post(ctx, topic, vms[master], Appoint { term, work: None }),
            Phase::AskingClient { cause } => {
                outbox.post(ctx, topic, plan.provider, FaultNotice { set, term, cause });
            }
            Phase::Trying { step, candidate, .. } => {
                let order = Order { set, term, vm: vms[candidate] };
                match step {
                    Step::Checkpoint => {
                        outbox.post(ctx, topic, plan.checkpointer, RestoreJob { order })
                    }
                    Step::Migration => outbox.post(ctx, topic, plan.migrator, MigrateJob { order }),
                    _ => outbox.post(ctx, topic, plan.restarter, RestartJob { order }),
                }
            }
        }
        self.node.after(ctx, plan.times.step, move |decider, ctx| {
            let case = &decider.cases[set.0];
            if (case.term, case.phase) == (term, phase) {
                decider.update(set, ctx, Case::time_out, |_| ());
            }
        });
    }

    /// Once a set has settled, tells each VM that wrongly thinks itself master.
    fn depose(&self, set: SetId, ctx: &mut Context<Self>) {
        let case = &self.cases[set.0];
        for (place, member) in case.members.iter().enumerate() {
            let is_deposed = match case.phase {
                Phase::Serving => place != case.master,
                phase => matches!(phase, Phase::GivenUp | Phase::Out),
            };
            let topic = (set, Topic::FormerMaster(place));
            if is_deposed && member.answers && member.last_word.master {
                let vm = self.plan.sets[set.0][place];
                self.outbox.post(ctx, topic, vm, StandDown { term: case.term });
            } else {
                self.outbox.settle(topic);
            }
        }
    }
}

impl Actor for Decider {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        for case in self.cases.iter().filter(|case| case.term > FIRST_TERM) {
            self.pursue(case.set, ctx);
            self.depose(case.set, ctx);
        }
    }
}

impl Handler<Status> for Decider {
    type Result = ();

    fn handle(&mut self, Status { set, version, members }: Status, ctx: &mut Context<Self>) {
        let detector = self.plan.detector;
        let change = |case: &mut Case, plan: &Plan| {
            if version > case.version && members.len() == case.members.len() {
                (case.version, case.members) = (version, members);
                case.review(plan);
            }
        };
        self.update(set, ctx, change, move |node| node.send(detector, StatusSeen { set, version }));
    }
}

impl Handler<Standing> for Decider {
    type Result = ();

    fn handle(&mut self, Standing { set, generation, serves }: Standing, ctx: &mut Context<Self>) {
        let (replication, seen) = (self.plan.replication, StandingSeen { set, generation });
        let change = |case: &mut Case, _: &Plan| {
            if generation > case.generation {
                case.change_standing(generation, serves);
            }
        };
        self.update(set, ctx, change, move |node| node.send(replication, seen));
    }
}

impl Handler<ChosenStep> for Decider {
    type Result = ();

    fn handle(&mut self, ChosenStep { set, term, step }: ChosenStep, ctx: &mut Context<Self>) {
        if self.cases.get(set.0).is_some_and(|case| case.term == term) {
            self.update(set, ctx, |case, plan| case.follow_client(plan, step), |_| ());
        }
    }
}

impl Handler<Overdue> for Decider {
    type Result = ();

    fn handle(&mut self, Overdue { set, term }: Overdue, ctx: &mut Context<Self>) {
        // In any other term or phase, a recovery is moving the job already.
        let is_current = |case: &Case| (case.term, case.phase) == (term, Phase::Serving);
        if self.cases.get(set.0).is_some_and(is_current) {
            self.update(set, ctx, |case, plan| case.fail(plan, Cause::Overdue), |_| ());
        }
    }
}

impl Handler<LeadSeen> for Decider {
    type Result = ();

    fn handle(&mut self, LeadSeen { set, term }: LeadSeen, _: &mut Context<Self>) {
        if self.cases.get(set.0).is_some_and(|case| case.term == term) {
            self.outbox.settle((set, Topic::Phase));
        }
    }
}
