//! The fault detector: it sends every VM heartbeats, and reports each set as it changes.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Node, Time};

use super::{
    DetectorKind,
    deployment::{FIRST_TERM, Plan},
    events::AcftEvent,
    messages::{Alive, Health, HealthSeen, Heartbeat, Member, Role, SetId, Status, StatusSeen},
    outbox::Outbox,
};
use crate::shared::{Commit, Detection, Freshness, ReplyFilter, Watch, boot_from_disk};

const NAME: &str = "detector";

pub struct Detector {
    node: Node,
    plan: Arc<Plan>,
    detection: Detection,
    sets: Vec<Record>,
    probes: Vec<Probe>,
    /// Each VM's place in `probes`. It is never iterated.
    numbers: HashMap<Host, usize>,
    last_round: Time,
    outbox: Outbox<(SetId, Reader)>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u64,
    members: Vec<Member>,
    incidents: u64,
}

struct Probe {
    vm: Host,
    set: SetId,
    place: usize,
    watch: Watch,
    /// Whether a heartbeat is unanswered.
    awaited: bool,
    replies: ReplyFilter,
    /// The last heartbeat that had been sent when the VM's role was last changed. A reply to a later
    /// one cannot have an older role.
    role_barrier: u64,
}

impl Probe {
    fn send_heartbeat(&mut self, node: &Node) {
        node.send(self.vm, Heartbeat { probe: self.replies.next_probe() });
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Reader {
    Decider,
    Replication,
}

/// The members of a set as every manager presumes them at the start.
pub fn first_members(plan: &Plan, set: SetId) -> Vec<Member> {
    let mut members =
        vec![Member { answers: true, last_word: Role::default() }; plan.sets[set.0].len()];
    if plan.serves_first(set) {
        members[0].last_word = Role { term: FIRST_TERM, master: true };
    }
    members
}

impl Detector {
    pub fn boot(node: &Node, plan: Arc<Plan>) {
        boot_from_disk(node, move |node| {
            let first =
                |set| Record { version: 0, members: first_members(&plan, set), incidents: 0 };
            let (now, watch) = (node.now(), Watch::new(node.now(), plan.times.heartbeat));
            let probe = |(&vm, &(set, place))| Probe {
                vm,
                set,
                place,
                watch,
                awaited: false,
                replies: ReplyFilter::new(node),
                role_barrier: 0,
            };
            let probes: Vec<Probe> = plan.seats.iter().map(probe).collect();
            let sets = plan.recall(node, NAME, first)?;
            plan.validate_records(NAME, &sets, |record, _, size| record.members.len() == size)?;
            let detector = Self {
                node: node.clone(),
                detection: match plan.parameters.detector {
                    DetectorKind::Timeout => Detection::Timeout(plan.times.dead),
                    DetectorKind::Phi => Detection::Phi(plan.parameters.phi_threshold),
                },
                sets,
                numbers: probes.iter().map(|probe| probe.vm).zip(0..).collect(),
                probes,
                last_round: now,
                outbox: Outbox::new(node, plan.times.retry),
                plan: plan.clone(),
            };
            node.start(detector).accept::<Alive>().accept::<StatusSeen>().accept::<HealthSeen>();
            Ok(())
        });
    }

    fn round(&mut self, ctx: &mut Context<Self>) {
        let (now, period) = (self.node.now(), self.plan.times.heartbeat);
        // The detector's own pause, or a jump of its clock, says nothing of the VMs.
        if now < self.last_round || now - self.last_round > period * 2 {
            self.probes.iter_mut().for_each(|probe| probe.watch.excuse(now));
        }
        self.last_round = now;
        self.check(ctx);
        let has_timeout = matches!(self.detection, Detection::Timeout(_));
        for probe in &mut self.probes {
            // `dead_time` counts from the first heartbeat that goes unanswered.
            if !std::mem::replace(&mut probe.awaited, true) && has_timeout {
                probe.watch.excuse(now);
            }
            probe.send_heartbeat(&self.node);
        }
        let between_rounds = (self.plan.times.dead.as_millis() % period.as_millis()) as u64;
        if has_timeout && between_rounds > 0 {
            self.node.after(ctx, Duration::from_millis(between_rounds), |detector, ctx| {
                if detector.node.now() - detector.last_round <= detector.plan.times.heartbeat {
                    detector.check(ctx);
                }
            });
        }
    }

    fn check(&mut self, ctx: &mut Context<Self>) {
        let (now, mut changed) = (self.node.now(), BTreeSet::new());
        for probe in self.probes.iter().filter(|probe| probe.awaited) {
            let record = &mut self.sets[probe.set.0];
            if record.members[probe.place].answers && probe.watch.suspects(self.detection, now) {
                record.members[probe.place].answers = false;
                record.incidents += 1;
                changed.insert(probe.set);
                self.node.emit(AcftEvent::Suspected { vm: probe.vm });
            }
        }
        if !changed.is_empty() {
            self.store_and_report(changed, ctx);
        }
    }

    fn store_and_report(&mut self, changed: BTreeSet<SetId>, ctx: &mut Context<Self>) {
        let mut commit = Commit::on(&self.node);
        for set in &changed {
            self.sets[set.0].version += 1;
            commit = commit.put(set.key(NAME), &self.sets[set.0]);
        }
        commit.then(ctx, |detector, ctx| {
            changed.into_iter().for_each(|set| detector.report(set, ctx))
        });
    }

    fn report(&self, set: SetId, ctx: &mut Context<Self>) {
        let Record { version, ref members, incidents } = self.sets[set.0];
        let silent = members.iter().filter(|member| !member.answers).count();
        let status = Status { set, version, members: members.clone() };
        self.outbox.post(ctx, (set, Reader::Decider), self.plan.decider, status);
        let health = Health { set, version, silent, incidents };
        self.outbox.post(ctx, (set, Reader::Replication), self.plan.replication, health);
    }

    fn seen(&self, set: SetId, version: u64, reader: Reader) {
        if self.sets.get(set.0).is_some_and(|record| record.version == version) {
            self.outbox.settle((set, reader));
        }
    }
}

impl Actor for Detector {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        let changed = self.plan.set_ids().filter(|set| self.sets[set.0].version > 0);
        changed.for_each(|set| self.report(set, ctx));
        self.round(ctx);
        self.node.every(ctx, self.plan.times.heartbeat, Self::round);
    }
}

impl Handler<Alive> for Detector {
    type Result = ();

    fn handle(&mut self, Alive { role, echo }: Alive, ctx: &mut Context<Self>) {
        let Some(&number) = self.numbers.get(&self.node.sender()) else { return };
        let (probe, now) = (&mut self.probes[number], self.node.now());
        let record = &mut self.sets[probe.set.0];
        let (vm, before) = (probe.vm, record.members[probe.place]);
        let freshness = probe.replies.classify_reply(echo);
        match freshness {
            Freshness::Stale => {
                // A start-up announcement may be an old duplicate. A new heartbeat settles that.
                if echo.probe == 0 && probe.replies.has_accepted_reply() {
                    probe.send_heartbeat(&self.node);
                }
                return;
            }
            Freshness::Repeated if !before.answers => return,
            Freshness::Repeated => {}
            Freshness::Fresh | Freshness::Restarted => match std::mem::take(&mut probe.awaited) {
                true if before.answers => probe.watch.heard(now),
                _ if !before.answers => probe.watch.excuse(now),
                _ => {}
            },
        }
        let may_be_overtaken = freshness == Freshness::Repeated
            || freshness == Freshness::Fresh && echo.probe <= probe.role_barrier;
        let is_overtaken = may_be_overtaken && role.term < before.last_word.term;
        let role = if is_overtaken { before.last_word } else { role };
        if before.answers && role == before.last_word {
            return;
        }
        if !before.answers {
            self.node.emit(AcftEvent::HeardAgain { vm });
        } else if role.term < before.last_word.term {
            record.incidents += 1;
            self.node.emit(AcftEvent::RebootNoticed { vm });
        }
        probe.role_barrier = probe.replies.get_last_probe();
        record.members[probe.place] = Member { answers: true, last_word: role };
        let changed = BTreeSet::from([probe.set]);
        self.store_and_report(changed, ctx);
    }
}

impl Handler<StatusSeen> for Detector {
    type Result = ();

    fn handle(&mut self, StatusSeen { set, version }: StatusSeen, _: &mut Context<Self>) {
        self.seen(set, version, Reader::Decider);
    }
}

impl Handler<HealthSeen> for Detector {
    type Result = ();

    fn handle(&mut self, HealthSeen { set, version }: HealthSeen, _: &mut Context<Self>) {
        self.seen(set, version, Reader::Replication);
    }
}
