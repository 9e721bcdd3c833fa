//! Declaring properties and metrics.

use std::{
    any::{TypeId, type_name},
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
};

use serde::Serialize;
use shakedown_node::backend::Data;

use super::{Sim, liveness};
use crate::{
    Evaluation, Event, Moment, Outcome, Power, View,
    property::{self, LivenessOutcome},
    stream::words,
    world::{World, ambient},
};

type Judge = Box<dyn FnMut(View<'_>) -> Result<(), String>>;
type Note = Box<dyn Fn(View<'_>) -> Option<String>>;
type Measure = Box<dyn Fn(View<'_>) -> f64>;

#[derive(Default)]
pub(super) struct Checks {
    /// Each property's name and kind, in the order of declaration.
    pub names: Vec<(String, &'static str)>,
    pub invariants: Vec<(String, Judge)>,
    pub at_end: Vec<(String, Judge)>,
    /// Each `always` property's name, with the id and the name of the type that it checks.
    checked_types: Vec<(String, TypeId, &'static str)>,
    /// The event types that may rightly never occur.
    declared_events: Vec<TypeId>,
    pub sometimes: Vec<(String, Rc<Cell<bool>>)>,
    pub metrics: Vec<(String, Measure)>,
    pub notes: Vec<Note>,
    pub remarks: Rc<RefCell<Remarks>>,
}

/// What judges have to say beside violations, as [`Report`](crate::Report) has it.
#[derive(Default)]
pub(crate) struct Remarks {
    pub undecided: BTreeMap<String, String>,
    pub over_budget: BTreeSet<String>,
    pub notes: Vec<String>,
}

/// Asks each judge, and records the violations.
pub(super) fn judge(judges: &mut [(String, Judge)], world: &World, at: u64) {
    for (name, judge) in judges {
        let (property, detail) = match catch_unwind(AssertUnwindSafe(|| judge(View::new(world)))) {
            Ok(Ok(())) => continue,
            Ok(Err(detail)) => (name.as_str(), detail),
            Err(_) => {
                let panic = ambient::take_panic().unwrap_or("panicked".into());
                (property::PANIC, format!("the property `{name}` {panic}"))
            }
        };
        let at = shakedown_faults::Span::from_millis(at);
        world.state.borrow_mut().stream.violate(property, at, None, detail);
    }
}

impl Checks {
    /// Marks as not evaluated each `always` property whose type is unknown to the simulation.
    pub fn find_unknown_types(&self, world: &World) {
        let (types, remarks) = (&world.state.borrow().types, &mut *self.remarks.borrow_mut());
        for (property, id, name) in &self.checked_types {
            let is_declared = *id == TypeId::of::<Power>() || self.declared_events.contains(id);
            if !is_declared && !types.is_known(*id) {
                let reason = format!(
                    "no host emitted, recorded, sent or accepted a `{name}`; correct the type, or \
                     call `Sim::declare_event` if it may never occur"
                );
                remarks.undecided.insert(property.clone(), reason);
            }
        }
    }
}

impl Sim {
    /// A safety property: `check` must hold for each `T` that an actor emits or a host receives.
    /// It may keep state of its own.
    ///
    /// It is not evaluated if no `T` occurs, no actor accepts `T`, and
    /// [`declare_event`](Self::declare_event) does not name `T`.
    pub fn always<T: Serialize + 'static, O: Outcome>(
        &mut self,
        name: &str,
        mut check: impl FnMut(&T, &Moment) -> O + 'static,
    ) {
        self.declare(name, "always");
        self.checks.checked_types.push((name.to_owned(), TypeId::of::<T>(), type_name::<T>()));
        self.follow(name, move |value: &T, moment| {
            let plain = || format!("not so for {} at {}", words(&value.name(), value), moment.host);
            check(value, moment).witness().map_err(|witness| witness.unwrap_or_else(plain))
        });
    }

    /// Declares that actors may emit or record a `T`, so that an [`always`](Self::always) property
    /// of `T` holds in a run where none does.
    pub fn declare_event<T: 'static>(&mut self) {
        self.checks.declared_events.push(TypeId::of::<T>());
    }

    /// A safety property of the whole cluster: `check` must hold after each millisecond in which
    /// anything happens.
    pub fn invariant<O: Outcome>(
        &mut self,
        name: &str,
        mut check: impl FnMut(View<'_>) -> O + 'static,
    ) {
        self.declare(name, "always");
        let judge: Judge = Box::new(move |view| {
            check(view).witness().map_err(|witness| witness.unwrap_or("it does not hold".into()))
        });
        self.checks.invariants.push((name.to_owned(), judge));
    }

    /// A liveness property: `check` must hold at the end of the run.
    ///
    /// To allow for recent faults, return [`View::evaluate_liveness`]. A `check` that returns a `bool`
    /// or a `Result`, and holds only because of what [`View::calm_for`] or [`View::under_faults`]
    /// returned, is not evaluated. To find that out, it is called up to three times.
    pub fn eventually<O: LivenessOutcome>(
        &mut self,
        name: &str,
        mut check: impl FnMut(View<'_>) -> O + 'static,
    ) {
        self.judge_at_end(name, "eventually", move |view| liveness::evaluate(&mut check, view));
    }

    pub(crate) fn judge_at_end(
        &mut self,
        name: &str,
        kind: &'static str,
        mut check: impl FnMut(View<'_>) -> Evaluation + 'static,
    ) {
        self.declare(name, kind);
        let (property, remarks) = (name.to_owned(), self.remarks());
        let judge: Judge = Box::new(move |view| match check(view) {
            Evaluation::Satisfied => Ok(()),
            Evaluation::Violated(witness) => Err(witness),
            Evaluation::NotEvaluated(reason) => {
                remarks.borrow_mut().undecided.insert(property.clone(), reason);
                Ok(())
            }
        });
        self.checks.at_end.push((name.to_owned(), judge));
    }

    pub(crate) fn remarks(&self) -> Rc<RefCell<Remarks>> {
        self.checks.remarks.clone()
    }

    /// Something that should happen in some run of a search, which shows that the search tests
    /// what it is meant to: `check` holds for some `T` that is emitted or received.
    pub fn sometimes<T: 'static>(
        &mut self,
        name: &str,
        mut check: impl FnMut(&T, &Moment) -> bool + 'static,
    ) {
        self.declare(name, "sometimes");
        let reached = Rc::new(Cell::new(false));
        self.checks.sometimes.push((name.to_owned(), reached.clone()));
        self.on(move |value: &T, moment| reached.set(check(value, moment) || reached.get()));
    }

    /// A number to report, measured at the end. One that is not finite is left out.
    pub fn metric(&mut self, name: &str, measure: impl Fn(View<'_>) -> f64 + 'static) {
        self.checks.metrics.push((name.to_owned(), Box::new(measure)));
    }

    /// Something that the report should say, if at the end there is reason to: that the run tested
    /// less than it seems to, for example. It does not change the verdict.
    pub fn note(&mut self, note: impl Fn(View<'_>) -> Option<String> + 'static) {
        self.checks.notes.push(Box::new(note));
    }

    /// Calls `observe` for each `T` that an actor emits or a host receives. Observers and
    /// properties of one type are called in the order in which they were added. With `T` as
    /// [`Kind`](crate::Kind), it is called at the start of each fault, once for each of its hosts.
    pub fn on<T: 'static>(&mut self, mut observe: impl FnMut(&T, &Moment) + 'static) {
        self.follow("", move |value: &T, moment| {
            observe(value, moment);
            Ok(())
        });
    }

    /// Calls `observe` for every event, crashes and lost messages included.
    pub fn on_event(&mut self, observe: impl FnMut(&Event<'_>) + 'static) {
        self.world.state.borrow_mut().stream.observe(Box::new(observe));
    }

    /// Each property's name and kind.
    pub(crate) fn properties(&self) -> &[(String, &'static str)] {
        &self.checks.names
    }

    pub(crate) fn judges_at_end(&self) -> bool {
        !self.checks.at_end.is_empty()
    }

    pub(crate) fn metric_names(&self) -> Vec<String> {
        self.checks.metrics.iter().map(|(name, _)| name.clone()).collect()
    }

    fn declare(&mut self, name: &str, kind: &'static str) {
        if self.checks.names.iter().all(|(known, _)| known != name) {
            self.checks.names.push((name.to_owned(), kind));
        }
    }

    fn follow<T: 'static>(
        &mut self,
        name: &str,
        mut check: impl FnMut(&T, &Moment) -> Result<(), String> + 'static,
    ) {
        let mut state = self.world.state.borrow_mut();
        let number = state.types.number(TypeId::of::<T>());
        let check = Box::new(move |value: &dyn std::any::Any, moment: &Moment| {
            check(value.downcast_ref().expect("followed by type"), moment)
        });
        state.stream.subscribe(number, name.to_owned(), check);
    }
}
