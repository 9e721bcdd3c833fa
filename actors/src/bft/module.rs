//! The trusted module, which counts the answers.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use actix::prelude::*;
use shakedown_node::{Host, Node, Signed, Time, backend::decode};

use super::{
    Config, ModuleEvent, Reason,
    group::Group,
    messages::{Answer, Certificate, Claim, Confirmation, Order, Request, Suspicion, Working},
};
use crate::shared::{JobId, JobQueue, Outcome, Turn, boot_from_disk};

const KEY: &str = "group";

/// Has the group compute one request at a time, and replaces the members that fail.
pub struct Module {
    node: Node,
    config: Config,
    group: Group,
    poll: Option<Poll>,
    timer: Option<SpawnHandle>,
}

/// The request in hand.
struct Poll {
    turn: Turn,
    began: Time,
    /// Each member's latest answer, with the time of its first. No member counts twice.
    answers: BTreeMap<Host, (Signed<Claim>, Time)>,
    certificate: Option<Certificate>,
    confirmed: BTreeSet<Host>,
    suspicious: BTreeSet<Host>,
    /// Those who have said since the last resend that they are at work.
    working: BTreeSet<Host>,
    /// The latest resend that each member has answered with [`Working`].
    acknowledged_resends: BTreeMap<Host, u64>,
    /// How often the request, or since then the certificate, has been resent.
    resends: u64,
}

impl Poll {
    /// The largest set of answers that match.
    fn matching(&self) -> Vec<Signed<Claim>> {
        let mut by_value = BTreeMap::<u64, Vec<_>>::new();
        for (answer, _) in self.answers.values() {
            by_value.entry(answer.unverified().value).or_default().push(answer);
        }
        by_value.into_values().max_by_key(Vec::len).into_iter().flatten().cloned().collect()
    }

    fn has_heard(&self, member: &Host) -> bool {
        match self.certificate {
            Some(_) => self.confirmed.contains(member),
            None => self.answers.contains_key(member) || self.working.contains(member),
        }
    }
}

impl Module {
    /// Starts a module that takes the jobs of `client`. `ratings` has the quality of service of
    /// each volunteer, from 0 to 1, until the module has measured it.
    pub fn boot(node: &Node, config: Config, client: Host, ratings: Vec<f64>) {
        boot_from_disk(node, move |node| {
            let pool = config.pool.iter().copied().zip(ratings.iter().copied());
            // Any group is safe, so a damaged one is replaced by the initial one.
            let stored =
                node.disk().read_bytes(KEY)?.and_then(|bytes| decode::<Group>(&bytes).ok());
            let stored = stored.filter(|group| group.is_valid(&config.pool, config.group_size()));
            let group = stored.unwrap_or_else(|| Group::choose(pool, config.group_size()));
            let module =
                Self { node: node.clone(), config: config.clone(), group, poll: None, timer: None };
            let module = node.start(module).accept::<Answer>().accept::<Working>();
            let module = module.accept::<Suspicion>().accept::<Confirmation>();
            JobQueue::boot(node, client, config.timeout, module.addr().recipient());
            Ok(())
        });
    }

    /// The poll, if it is about `job` and the message in hand comes from a member.
    fn poll_on(&mut self, job: JobId) -> Option<&mut Poll> {
        let is_member = self.group.members().contains(&self.node.sender());
        self.poll.as_mut().filter(|poll| is_member && poll.turn.job.id == job)
    }

    /// Sends the request, or the certificate once there is one.
    fn ask(&self, members: &[Host]) {
        let Some(Poll { turn, certificate, resends, .. }) = &self.poll else { return };
        if let Some(certificate) = certificate {
            return members.iter().for_each(|member| self.node.send(member, certificate.clone()));
        }
        let group = self.group.members().to_vec();
        let (ticket, job, resend) = (turn.ticket, turn.job, *resends);
        let order = self.node.sign(Order { ticket, job, group, resend });
        members.iter().for_each(|member| self.node.send(member, Request(order.clone())));
    }

    fn wait(&mut self, work: Duration, ctx: &mut Context<Self>) {
        let timer = self.node.after(ctx, work + self.config.timeout, Self::time_out);
        self.timer.replace(timer).map(|earlier| ctx.cancel_future(earlier));
    }

    fn time_out(&mut self, ctx: &mut Context<Self>) {
        self.timer = None;
        let Some(poll) = &mut self.poll else { return };
        let (job, matching) = (poll.turn.job.id, poll.matching().len());
        if poll.certificate.is_none() && matching >= self.config.quorum() {
            return self.certify(ctx);
        }
        let members = self.group.members().to_vec();
        let silent = members.iter().copied().filter(|member| !poll.has_heard(member)).collect();
        let is_split = poll.certificate.is_none() && poll.answers.len() == members.len();
        poll.working.clear();
        poll.resends += 1;
        match poll.resends {
            1 if poll.certificate.is_some() => {}
            1 => self.node.emit(ModuleEvent::Stalled { job, matching }),
            _ if is_split => _ = self.replace(members, Reason::Split),
            _ => _ = self.replace(silent, Reason::Silent),
        }
        self.ask(self.group.members());
        self.wait(Duration::ZERO, ctx);
    }

    fn certify(&mut self, ctx: &mut Context<Self>) {
        let Some(poll) = &mut self.poll else { return };
        let answers = poll.matching();
        let Claim { job, value } = *answers[0].unverified();
        self.node.emit(ModuleEvent::Certifying { job, value, matching: answers.len() });
        (poll.certificate, poll.resends) = (Some(Certificate { answers }), 0);
        self.ask(self.group.members());
        self.wait(Duration::ZERO, ctx);
    }

    fn commit(&mut self, Claim { job, value }: Claim, ctx: &mut Context<Self>) {
        let Some(poll) = self.poll.take() else { return };
        self.timer.take().map(|timer| ctx.cancel_future(timer));
        let (work, mut outvoted) = (poll.turn.job.work.duration(), Vec::new());
        for member in self.group.members().to_vec() {
            match poll.answers.get(&member) {
                Some((answer, at)) if answer.unverified().value == value => {
                    self.group.rate(member, work.div_duration_f64(*at - poll.began).min(1.0));
                }
                _ => outvoted.push(member),
            }
        }
        self.replace(outvoted, Reason::Outvoted);
        poll.turn.queue.do_send(Outcome { job, value: Some(value) });
    }

    /// Gives the new members.
    fn replace(&mut self, failed: Vec<Host>, reason: Reason) -> Vec<Host> {
        let primary = self.group.primary();
        let swaps = self.group.replace(failed);
        for &(member, by) in &swaps {
            self.node.emit(ModuleEvent::Replaced { member, by, reason });
            if let Some(poll) = &mut self.poll {
                poll.answers.remove(&member);
            }
        }
        if self.group.primary() != primary {
            self.node.emit(ModuleEvent::NewPrimary { primary: self.group.primary() });
        }
        // The queue's next commit makes this safe. An older group is as safe to go on with.
        _ = self.node.disk().write(KEY, &self.group);
        swaps.into_iter().map(|(_, successor)| successor).collect()
    }
}

impl Actor for Module {
    type Context = Context<Self>;
}

impl Handler<Turn> for Module {
    type Result = ();

    fn handle(&mut self, turn: Turn, ctx: &mut Context<Self>) {
        let (job, primary) = (turn.job, self.group.primary());
        let (answers, confirmed, suspicious, working) = Default::default();
        let (began, certificate) = (self.node.now(), None);
        self.poll = Some(Poll {
            turn,
            began,
            answers,
            certificate,
            confirmed,
            suspicious,
            working,
            acknowledged_resends: BTreeMap::new(),
            resends: 0,
        });
        self.node.emit(ModuleEvent::Requested { job: job.id, primary });
        self.ask(&[primary]);
        self.wait(job.work.into(), ctx);
    }
}

impl Handler<Answer> for Module {
    type Result = ();

    fn handle(&mut self, Answer(answer): Answer, ctx: &mut Context<Self>) {
        let (member, now) = (self.node.sender(), self.node.now());
        let (quorum, everyone) = (self.config.quorum(), self.config.group_size());
        let Some(&claim) = self.node.verify(&answer).filter(|_| answer.signer() == member) else {
            return;
        };
        let Some(poll) = self.poll_on(claim.job) else { return };
        let had_quorum = poll.matching().len() >= quorum;
        let first_at = poll.answers.get(&member).map_or(now, |(_, at)| *at);
        poll.answers.insert(member, (answer, first_at));
        let matching = poll.matching().len();
        if matching == everyone {
            self.node.emit(ModuleEvent::Unanimous { job: claim.job, value: claim.value });
            self.commit(claim, ctx);
        } else if matching >= quorum && poll.certificate.is_none() {
            if poll.answers.len() == everyone {
                self.certify(ctx);
            } else if !had_quorum {
                self.wait(Duration::ZERO, ctx);
            }
        }
    }
}

impl Handler<Working> for Module {
    type Result = ();

    fn handle(&mut self, Working { job, resend }: Working, _: &mut Context<Self>) {
        let member = self.node.sender();
        // A duplicated or reordered reply does not show that its sender is still alive.
        if let Some(poll) = self.poll_on(job)
            && resend <= poll.resends
            && poll.acknowledged_resends.get(&member) < Some(&resend)
        {
            poll.acknowledged_resends.insert(member, resend);
            poll.working.insert(member);
        }
    }
}

impl Handler<Suspicion> for Module {
    type Result = ();

    fn handle(&mut self, Suspicion { job, primary }: Suspicion, _: &mut Context<Self>) {
        let (member, quorum) = (self.node.sender(), self.config.quorum());
        let leads = primary == self.group.primary();
        // After the first resend come new members, whom the primary was never asked to tell.
        let Some(poll) = self.poll_on(job).filter(|poll| leads && poll.resends == 1) else {
            return;
        };
        poll.suspicious.insert(member);
        if poll.suspicious.len() >= quorum {
            poll.suspicious.clear();
            let successors = self.replace(vec![primary], Reason::Suspected);
            self.ask(&successors);
        }
    }
}

impl Handler<Confirmation> for Module {
    type Result = ();

    fn handle(&mut self, Confirmation(claim): Confirmation, ctx: &mut Context<Self>) {
        let (member, quorum) = (self.node.sender(), self.config.quorum());
        let Some(poll) = self.poll_on(claim.job) else { return };
        let certified = poll.certificate.as_ref().map(|sent| sent.answers[0].unverified());
        if certified == Some(&claim)
            && poll.confirmed.insert(member)
            && poll.confirmed.len() >= quorum
        {
            self.node.emit(ModuleEvent::Certified { job: claim.job });
            self.commit(claim, ctx);
        }
    }
}
