//! The user, who installs handlers during the run and repairs suspended tasks.

use std::{collections::BTreeMap, rc::Rc};

use actix::prelude::*;
use shakedown_node::Node;

use super::{Setup, recovery::Install, resumer::Repaired, setup::ENGINE};
use crate::shared::{dag::TaskId, handlers, messages};

messages! {
    /// This many handlers are in force.
    pub struct Installed(pub usize);

    /// This attempt at a task waits for a repair.
    pub struct Suspended {
        pub task: TaskId,
        pub attempts: usize,
    }
}

pub struct Operator {
    node: Node,
    setup: Rc<Setup>,
    installed: usize,
    /// Whether each repair is finished.
    repairs: BTreeMap<(TaskId, usize), bool>,
}

impl Operator {
    pub fn boot(node: &Node, setup: &Rc<Setup>) {
        let (installed, repairs) = (setup.handlers_at_start(), BTreeMap::new());
        let operator = Self { node: node.clone(), setup: setup.clone(), installed, repairs };
        node.start(operator).accept::<Installed>().accept::<Suspended>();
    }

    fn install(&mut self, count: usize, ctx: &mut Context<Self>) {
        if self.installed < count {
            self.node.send(ENGINE, Install(count));
            self.node.after(ctx, self.setup.heartbeat, move |this, ctx| this.install(count, ctx));
        }
    }

    fn repair(&mut self, Suspended { task, attempts }: Suspended, ctx: &mut Context<Self>) {
        match self.repairs.get(&(task, attempts)) {
            Some(true) => self.node.send(ENGINE, Repaired(task)),
            Some(false) => {}
            None if task >= self.setup.dag.tasks().len() => {}
            None => {
                self.repairs.insert((task, attempts), false);
                self.node.after(ctx, self.setup.repair_time, move |operator, _| {
                    operator.node.emit(format!("repairs {}", operator.setup.task(task).name));
                    operator.repairs.insert((task, attempts), true);
                    operator.node.send(ENGINE, Repaired(task));
                });
            }
        }
    }
}

impl Actor for Operator {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        for (count, &(from, _)) in (1..).zip(&self.setup.handlers) {
            self.node.after(ctx, from, move |operator, ctx| operator.install(count, ctx));
        }
    }
}

handlers!(Operator {
    |operator, installed: Installed, _| operator.installed = operator.installed.max(installed.0);
    |operator, suspended: Suspended, ctx| operator.repair(suspended, ctx);
});
