//! Linearizability as a property of a run.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use shakedown_node::{Host, history::Step};

use super::{DEFAULT_BUDGET, Finding, History, Model, OUT_OF_MEMORY, Place};
use crate::{Evaluation, Moment, Sim, View, property::ensure};

const NONE_UNDER_FAULTS: &str = "no operation succeeded while faults were active";

/// A property that [`Sim::linearizable`] has added, which can be adjusted.
pub struct Linearizable<'a> {
    sim: &'a mut Sim,
    budget: Rc<Cell<u64>>,
    /// How many operations were both called and completed under faults.
    under_faults: Rc<Cell<u64>>,
}

impl Linearizable<'_> {
    /// Sets the most steps that the check may take, in place of [`DEFAULT_BUDGET`].
    pub fn budget(self, steps: u64) -> Self {
        self.budget.set(steps);
        self
    }

    /// Adds the property `name`: if the run has faults, some operation succeeds while they are
    /// active. A service that answers nothing is linearizable too.
    pub fn available_under_faults(self, name: &str) -> Self {
        let under_faults = self.under_faults.clone();
        self.sim.eventually(name, move |view| {
            ensure(!was_unavailable(view, &under_faults), || NONE_UNDER_FAULTS.into())
        });
        self
    }
}

fn was_unavailable(view: View<'_>, under_faults: &Cell<u64>) -> bool {
    view.world.state.borrow().faults.calm_since() != Some(0) && under_faults.get() == 0
}

impl Sim {
    /// A safety property, judged at the end of the run: the operations that clients record with
    /// [`Node::invoke`](crate::Node::invoke) are linearizable, for a service that starts as `model`.
    ///
    /// If the check runs out of budget or memory, or no operation of the model's type completes, the
    /// verdict is [`Unknown`](crate::Verdict::Unknown), which fails a test.
    pub fn linearizable<M: Model>(&mut self, name: &str, model: M) -> Linearizable<'_> {
        let (budget, under_faults) = (Rc::new(Cell::new(DEFAULT_BUDGET)), Rc::new(Cell::new(0)));
        let history = self.record_history::<M>(under_faults.clone());
        let (property, remarks) = (name.to_owned(), self.remarks());
        let (steps, succeeded) = (budget.clone(), under_faults.clone());
        self.judge_at_end(name, "always", move |view| {
            let (history, remarks) = (history.borrow(), &mut *remarks.borrow_mut());
            if was_unavailable(view, &succeeded) {
                remarks.notes.push(format!("{property}: {NONE_UNDER_FAULTS}"));
            }
            let reason = match (history.check(&model, steps.get()).0, history.len()) {
                (_, 0) => {
                    let operation = std::any::type_name::<M::Operation>();
                    return Evaluation::NotEvaluated(format!("no client invoked a {operation}"));
                }
                (_, count) if history.count_completed() == 0 => {
                    return Evaluation::NotEvaluated(format!(
                        "none of {count} operations completed"
                    ));
                }
                (Finding::Linearizable, _) => return Evaluation::Satisfied,
                (Finding::Conflict(conflict), _) => {
                    return Evaluation::Violated(conflict.to_string());
                }
                (Finding::OutOfMemory, _) => OUT_OF_MEMORY.into(),
                (Finding::OutOfBudget, operations) => {
                    format!("{} steps were too few for {operations} operations", steps.get())
                }
            };
            remarks.over_budget.insert(property.clone());
            Evaluation::NotEvaluated(reason)
        });
        Linearizable { sim: self, budget, under_faults }
    }

    fn record_history<M: Model>(
        &mut self,
        under_faults: Rc<Cell<u64>>,
    ) -> Rc<RefCell<History<M::Operation>>> {
        // Each operation's number, and whether it was called under faults.
        let mut open = BTreeMap::<(Host, u64), (usize, bool)>::new();
        self.tally(History::new(), move |history, step: &Step<M::Operation>, moment: &Moment| {
            let (host, place) = (moment.host, Place::Time(moment.at));
            match step {
                Step::Invoked { id, operation } => {
                    let number = history.invoke(host.to_string(), operation.clone(), place);
                    open.insert((host, *id), (number, moment.under_faults));
                }
                Step::Completed { id, output } => {
                    let (number, began) = open.remove(&(host, *id)).expect("it was invoked");
                    history.complete(number, output.clone(), place);
                    under_faults.set(under_faults.get() + u64::from(began && moment.under_faults));
                }
                Step::Failed { id } => {
                    history.fail(open.remove(&(host, *id)).expect("it was invoked").0);
                }
            }
        })
    }
}
