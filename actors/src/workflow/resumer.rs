//! The resumer, which deploys tasks in dependency order, the first time and after each recovery.

use std::{collections::BTreeSet, mem, rc::Rc, time::Duration};

use actix::prelude::*;
use serde::Serialize;
use shakedown_node::{Host, Node};

use super::{
    Action, Checkpoints, Phase, Setup, Status, Version,
    history::{Decision, Entry, History, State},
    logger::{Append, Recall},
    messages::Duties,
    monitor::{Over, Settled},
    operator::Suspended,
    plan::{Briefing, Plan},
    setup::{ENGINE, USER},
};
use crate::shared::{DetectorEvent, dag::TaskId, handlers, messages};

messages! {
    /// A host's news, or with no status its silence.
    pub struct Observed {
        pub host: Host,
        pub status: Option<Status>,
    }

    /// Holds pending tasks back while the error in this attempt is looked into, so that nothing
    /// new consumes its cause.
    pub struct Pause(pub Version);

    pub struct Resume(pub Decision);

    pub struct Repaired(pub TaskId);

    pub struct TakeCheckpoint;
}

/// The event of a void attempt's output being thrown away before any more tasks read it.
#[derive(Serialize)]
pub struct Purged(pub Version);

pub struct Resumer {
    node: Node,
    setup: Rc<Setup>,
    plan: Plan,
    /// After a restart, nothing is decided until these hosts have reported or been given up.
    unheard: BTreeSet<Host>,
    paused: bool,
    reconciling: bool,
    reminding: bool,
}

impl Resumer {
    pub fn boot(node: &Node, setup: &Rc<Setup>, history: History, restarted: bool) {
        let done: Vec<Version> =
            (0..history.tasks.len()).filter_map(|id| history.done(id)).collect();
        if restarted {
            node.emit(format!("resumer: finds {} done in the log", setup.names(&done)));
        }
        let mut resumer = Self {
            node: node.clone(),
            setup: setup.clone(),
            plan: Plan::new(setup, history, restarted),
            unheard: setup.holders().filter(|_| restarted).collect(),
            paused: false,
            reconciling: false,
            reminding: false,
        };
        done.into_iter().for_each(|version| resumer.checkpoint_task(version, false));
        let listener = node.start(resumer).accept::<Observed>().accept::<Pause>();
        listener.accept::<Resume>().accept::<Repaired>().accept::<TakeCheckpoint>();
    }

    fn observe(&mut self, Observed { host, status }: Observed, ctx: &mut Context<Self>) {
        self.unheard.remove(&host);
        let site = self.plan.site(host);
        let ordered = site.duties.as_ref().and_then(|duties| Some(duties.run.as_ref()?.version));
        let attempt = status.as_ref().and_then(|status| status.attempt);
        let restarted = site.status.as_ref().zip(status.as_ref()).is_some_and(|(old, new)| {
            old.stamp.revision > 0 && old.stamp.incarnation != new.stamp.incarnation
        });
        if restarted {
            self.node.record(DetectorEvent::RestartDetected { vm: host });
        }
        self.plan.observe(host, status);
        let running = |version| self.plan.history.state(version) == State::Running;
        match (attempt, ordered) {
            _ if self.plan.history.over => {}
            (Some((version, Phase::Finished { output, symptom })), _) if running(version) => {
                self.plan.log(Entry::Finished { version, value: output.value, symptom });
                self.checkpoint_task(version, !self.setup.incremental);
            }
            (None, Some(version)) if restarted && running(version) => self.give_up(vec![version]),
            _ => {}
        }
        self.reconcile_soon(ctx);
    }

    /// Saves a sound attempt's output and inputs, if the policy asks for that.
    fn checkpoint_task(&mut self, version: Version, fresh: bool) {
        let chosen = match self.setup.checkpoints {
            Checkpoints::All => true,
            Checkpoints::Marked => self.setup.marked.contains(&version.task),
            Checkpoints::None | Checkpoints::Periodic | Checkpoints::ColdRestart => false,
        };
        if chosen && self.plan.history.state(version) == State::Done {
            let inputs = self.plan.history.attempt(version).inputs.clone();
            inputs.into_iter().chain([version]).for_each(|one| self.plan.checkpoint(one, fresh));
        }
    }

    fn checkpoint_live_data(&mut self, ctx: &mut Context<Self>) {
        self.plan.checkpoint_live_data(!self.setup.incremental);
        self.reconcile_soon(ctx);
    }

    fn pause(&mut self, noticed_in: Version) {
        match self.plan.history.state(noticed_in) {
            State::Held(symptom) if !self.plan.history.over => {
                let name = self.setup.name(noticed_in);
                self.node.emit(format!("monitor: {symptom} in {name}; pending tasks pause"));
                self.paused = true;
                self.flush(Vec::new());
                self.node.send(ENGINE, Recall { noticed_in, symptom });
            }
            _ => self.node.send(ENGINE, Settled),
        }
    }

    fn resume(&mut self, decision: Decision, ctx: &mut Context<Self>) {
        let (noticed_in, action) = (decision.noticed_in, decision.action);
        if !self.plan.history.over {
            self.plan.log(Entry::Decided(decision));
            self.checkpoint_task(noticed_in, !self.setup.incremental);
            if !matches!(action, Action::Ignore | Action::Abort) {
                self.restart_if_cold();
            }
        }
        self.paused = false;
        self.node.send(ENGINE, Settled);
        self.reconcile_soon(ctx);
    }

    fn repaired(&mut self, task: TaskId, ctx: &mut Context<Self>) {
        if self.plan.history.tasks.get(task).is_some_and(|record| record.suspended) {
            self.plan.log(Entry::Repaired(task));
            self.reconcile_soon(ctx);
        }
    }

    fn give_up(&mut self, lost: Vec<Version>) {
        if !lost.is_empty() {
            self.node.emit(format!("resumer: gives up {}", self.setup.names(&lost)));
            self.plan.log(Entry::Lost(lost));
            self.restart_if_cold();
        }
    }

    fn restart_if_cold(&mut self) {
        if self.setup.checkpoints == Checkpoints::ColdRestart {
            self.node.emit("resumer: cold restart");
            let all = self.plan.history.all_current().map(|(version, _)| version).collect();
            self.plan.log(Entry::Lost(all));
        }
    }

    /// All news of one millisecond is acted on together.
    fn reconcile_soon(&mut self, ctx: &mut Context<Self>) {
        if !mem::replace(&mut self.reconciling, true) {
            self.node.after(ctx, Duration::ZERO, |resumer, ctx| {
                resumer.reconciling = false;
                if resumer.unheard.is_empty() {
                    resumer.reconcile(ctx);
                }
            });
        }
    }

    fn reconcile(&mut self, ctx: &mut Context<Self>) {
        self.plan.settle();
        self.release_outputs();
        if !self.plan.history.over {
            self.deploy();
        }
        let mut changed = Vec::new();
        for Briefing { host, duties, freed } in self.plan.brief() {
            for version in freed {
                if self.plan.history.state(version) == State::Void {
                    let name = self.setup.name(version);
                    self.node.emit(format!("resumer: purges {name} from {host}"));
                    self.node.record(Purged(version));
                }
            }
            changed.push((host, duties));
        }
        self.flush(changed);
        if self.plan.history.over {
            self.node.send(ENGINE, Over);
        } else if !self.reminding {
            self.remind_user(ctx);
        }
    }

    /// Gives up what cannot finish and starts what can.
    fn deploy(&mut self) {
        self.give_up(self.plan.stranded());
        self.plan.settle();
        if !self.plan.gone.is_empty() {
            self.restart_if_cold();
            self.plan.settle();
        }
        if !self.paused {
            self.plan.assign();
        }
    }

    fn release_outputs(&mut self) {
        if self.plan.history.over {
            return;
        }
        for task in mem::take(&mut self.plan.releasable) {
            let history = &self.plan.history;
            if let Some(value) = history.done(task).and_then(|one| history.attempt(one).value) {
                self.plan.log(Entry::Released { task, value });
            }
        }
        if self.plan.outputs_lacking.is_empty() {
            self.plan.log(Entry::Completed);
        }
    }

    fn flush(&mut self, duties: Vec<(Host, Duties)>) {
        let entries = mem::take(&mut self.plan.unlogged);
        if !entries.is_empty() || !duties.is_empty() {
            self.node.send(ENGINE, Append { entries, duties });
        }
    }

    fn remind_user(&mut self, ctx: &mut Context<Self>) {
        self.reminding = false;
        let history = &self.plan.history;
        for &task in &self.plan.suspended {
            let record = &history.tasks[task];
            if record.suspended && !history.over {
                self.node.send(USER, Suspended { task, attempts: record.attempts.len() });
                self.reminding = true;
            }
        }
        if self.reminding {
            self.node.after(ctx, self.setup.heartbeat, Self::remind_user);
        }
    }
}

impl Actor for Resumer {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.reconcile_soon(ctx);
    }
}

handlers!(Resumer {
    |resumer, observed: Observed, ctx| resumer.observe(observed, ctx);
    |resumer, pause: Pause, _| resumer.pause(pause.0);
    |resumer, resume: Resume, ctx| resumer.resume(resume.0, ctx);
    |resumer, repaired: Repaired, ctx| resumer.repaired(repaired.0, ctx);
    |resumer, _: TakeCheckpoint, ctx| resumer.checkpoint_live_data(ctx);
});
