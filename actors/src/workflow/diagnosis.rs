//! Provenance, which looks back from an error, and impact assessment, which looks forward from
//! its cause. Both follow the versions that attempts really read, in the logger's history.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown_faults::Span;
use shakedown_node::Node;

use super::{
    Setup, Symptom, Version,
    application::correct_value,
    history::{History, State},
    logger::Recall,
    recovery::Recover,
    setup::ENGINE,
};
use crate::shared::{dag::Dag, handlers, messages};

/// What is known of an error when an action is chosen.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// What the check found.
    pub symptom: Symptom,
    /// The attempt whose check failed.
    pub noticed_in: Version,
    /// The attempts in which it began.
    pub roots: Vec<Version>,
    /// The names of the roots' tasks.
    pub root_tasks: Vec<String>,
    /// The roots, and each attempt that has consumed their data, at any remove.
    pub impacted: Vec<Version>,
    /// The most errors that were traced to a root's task before. With any, it counts as persistent.
    pub earlier_errors: u32,
}

messages! {
    pub struct Trace(pub Recall);

    pub struct Assess {
        pub error: Recall,
        pub roots: Vec<Version>,
    }
}

pub fn boot(node: &Node, setup: &Rc<Setup>, log: &Rc<RefCell<History>>) {
    let provenance = Provenance {
        node: node.clone(),
        setup: setup.clone(),
        log: log.clone(),
        generations: generations(&setup.dag),
        cleared: BTreeSet::new(),
    };
    node.start(provenance).accept::<Trace>();
    let assessor = ImpactAssessor { node: node.clone(), setup: setup.clone(), log: log.clone() };
    node.start(assessor).accept::<Assess>();
}

/// For each task, how many tasks the longest chain that ends with it has.
fn generations(dag: &Dag) -> Vec<u64> {
    let mut generations = Vec::<u64>::new();
    for task in dag.tasks() {
        let before = task.inputs.iter().map(|input| generations[input.parent]).max();
        generations.push(before.unwrap_or(0) + 1);
    }
    generations
}

struct Provenance {
    node: Node,
    setup: Rc<Setup>,
    log: Rc<RefCell<History>>,
    generations: Vec<u64>,
    /// The attempts that have passed an audit with all their ancestors. That cannot change.
    cleared: BTreeSet<Version>,
}

impl Provenance {
    fn trace(&mut self, Trace(error): Trace, ctx: &mut Context<Self>) {
        let mut roots = self.audit(error.noticed_in);
        if roots.is_empty() {
            roots.push(error.noticed_in);
        }
        let generations = self.generations[error.noticed_in.task];
        let time = Span::from_millis(self.setup.audit_time.millis() * generations);
        self.node.after_computing(ctx, time, |Self { node, setup, .. }, _| {
            node.emit(format!("provenance: it began in {}", setup.names(&roots)));
            node.send(ENGINE, Assess { error, roots });
        });
    }

    /// Those of `noticed_in` and its ancestors that fail.
    fn audit(&mut self, noticed_in: Version) -> Vec<Version> {
        let history = &*self.log.borrow();
        let (mut suspects, mut behind) = (BTreeSet::new(), vec![noticed_in]);
        while let Some(version) = behind.pop() {
            if !self.cleared.contains(&version) && suspects.insert(version) {
                behind.extend(&history.attempt(version).inputs);
            }
        }
        let mut failed = Vec::new();
        // In the order of the tasks, each comes after all that it has read.
        for version in suspects {
            if self.fails_audit(history, version) {
                failed.push(version);
            } else if history.attempt(version).inputs.iter().all(|one| self.cleared.contains(one)) {
                self.cleared.insert(version);
            }
        }
        failed
    }

    /// Whether the attempt's output does not follow from its inputs, be they right or wrong.
    fn fails_audit(&self, history: &History, version: Version) -> bool {
        let attempt = history.attempt(version);
        let inputs = attempt.inputs.iter().filter_map(|&input| history.attempt(input).value);
        attempt.value != Some(correct_value(self.setup.task(version.task), inputs))
    }
}

struct ImpactAssessor {
    node: Node,
    setup: Rc<Setup>,
    log: Rc<RefCell<History>>,
}

impl ImpactAssessor {
    fn assess(&self, Assess { error, roots }: Assess) {
        let history = self.log.borrow();
        let mut tainted: BTreeSet<Version> = roots.iter().copied().collect();
        let readers = |version: &Version| &self.setup.task(version.task).children;
        // In the order of the tasks, each comes after all that it can have read.
        let mut suspects: BTreeSet<_> = roots.iter().flat_map(readers).collect();
        while let Some(&task) = suspects.pop_first() {
            for (version, attempt) in history.attempts(task) {
                if attempt.inputs.iter().any(|input| tainted.contains(input)) {
                    tainted.insert(version);
                    suspects.extend(readers(&version));
                }
            }
        }
        tainted.retain(|&version| history.attempt(version).state != State::Void);
        let impacted = Vec::from_iter(tainted);
        self.node.emit(format!("impact: {}", self.setup.names(&impacted)));
        let diagnosis = Diagnosis {
            symptom: error.symptom,
            noticed_in: error.noticed_in,
            root_tasks: roots.iter().map(|root| self.setup.task(root.task).name.clone()).collect(),
            earlier_errors: roots
                .iter()
                .map(|root| history.tasks[root.task].errors)
                .fold(0, u32::max),
            roots,
            impacted,
        };
        self.node.send(ENGINE, Recover(diagnosis));
    }
}

impl Actor for Provenance {
    type Context = Context<Self>;
}

impl Actor for ImpactAssessor {
    type Context = Context<Self>;
}

handlers!(Provenance {
    |provenance, trace: Trace, ctx| provenance.trace(trace, ctx);
});

handlers!(ImpactAssessor {
    |assessor, assess: Assess, _| assessor.assess(assess);
});
