//! A volunteer's machine.

use std::collections::BTreeSet;

use actix::prelude::*;
use shakedown_node::{Node, Signed};

use super::{
    Config,
    messages::{Answer, Certificate, Claim, Confirmation, Order, Request, Suspicion, Working},
};
use crate::shared::{Executor, Job, Progress, Worker};

/// The role of the primary, while it computes the request that it passed on.
pub(super) const PRIMARY: &str = "primary";

/// Computes the module's latest request. It stores nothing, since a request can be computed again.
pub struct Replica {
    node: Node,
    config: Config,
    executor: Executor,
    ticket: Option<u64>,
    answer: Option<Signed<Claim>>,
}

impl Replica {
    /// Starts a replica.
    pub fn boot(node: &Node, config: Config) {
        let executor = Executor::new(node);
        let replica = Self { node: node.clone(), config, executor, ticket: None, answer: None };
        node.start(replica).accept::<Request>().accept::<Certificate>();
    }

    fn begin(&mut self, order: &Order, request: &Request, ctx: &mut Context<Self>) {
        let Some((&primary, replicas)) = order.group.split_first() else { return };
        (self.ticket, self.answer) = (Some(order.ticket), None);
        self.executor.start(ctx, order.job, order.job.start());
        let leads = primary == self.node.host();
        self.node.set_role(PRIMARY, leads);
        if leads {
            for replica in replicas.iter().filter(|replica| self.config.pool.contains(replica)) {
                self.node.send(replica, request.clone());
            }
        } else if self.node.sender() == self.config.module {
            self.node.send(self.config.module, Suspicion { job: order.job.id, primary });
        }
    }
}

impl Actor for Replica {
    type Context = Context<Self>;
}

impl Worker for Replica {
    fn executor(&mut self) -> &mut Executor {
        &mut self.executor
    }

    fn stepped(&mut self, job: Job, progress: Progress, _: &mut Context<Self>) {
        if job.is_done(progress) {
            let answer = self.node.sign(Claim { job: job.id, value: progress.value });
            self.node.send(self.config.module, Answer(answer.clone()));
            self.answer = Some(answer);
            self.node.set_role(PRIMARY, false);
        }
    }
}

impl Handler<Request> for Replica {
    type Result = ();

    fn handle(&mut self, request: Request, ctx: &mut Context<Self>) {
        let module = self.config.module;
        let order = self.node.verify(&request.0).filter(|_| request.0.signer() == module);
        // An old request is genuine too, and replaying it must not displace the present one.
        let Some(order) = order.filter(|order| Some(order.ticket) >= self.ticket) else { return };
        if Some(order.ticket) > self.ticket {
            self.begin(order, &request, ctx);
        }
        if self.node.sender() == module {
            match &self.answer {
                Some(answer) => self.node.send(module, Answer(answer.clone())),
                None => self.node.send(module, Working { job: order.job.id, resend: order.resend }),
            }
        }
    }
}

impl Handler<Certificate> for Replica {
    type Result = ();

    fn handle(&mut self, Certificate { answers }: Certificate, _: &mut Context<Self>) {
        let Some(claim) = answers.first().map(Signed::unverified) else { return };
        let valid = answers.iter().filter(|answer| self.node.verify(answer) == Some(claim));
        let signers = valid.map(Signed::signer).filter(|signer| self.config.pool.contains(signer));
        if BTreeSet::from_iter(signers).len() >= self.config.quorum() {
            self.node.send(self.config.module, Confirmation(*claim));
        }
    }
}
