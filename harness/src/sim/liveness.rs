//! Checking a property at the end of a run, and telling a reached goal from an excused one.

use shakedown_faults::Span;

use crate::{Evaluation, View, property::LivenessOutcome, view::CalmProbe, world::ambient};

/// Calls `check`. A two-valued `check` that reads [`View::calm_for`] or [`View::under_faults`] may
/// hold only because a fault excuses it. It is therefore called again as if no fault had been
/// active, and is satisfied only if it then still holds.
pub(super) fn evaluate<O: LivenessOutcome>(
    check: &mut impl FnMut(View<'_>) -> O,
    view: View<'_>,
) -> Evaluation {
    let probe = CalmProbe::default();
    let evaluation = check(view.with_probe(&probe)).into_evaluation();
    if O::IS_THREE_VALUED || evaluation != Evaluation::Satisfied || !probe.was_read.get() {
        return evaluation;
    }
    // Returns `None` if `check` panics, as `View::inspect` does for a host that is still down.
    let mut holds_after = |calm: Span| {
        let probe = CalmProbe { assumed_calm: Some(calm), ..CalmProbe::default() };
        let outcome = ambient::ignore_panic(|| check(view.with_probe(&probe)))?;
        Some(outcome.into_evaluation() == Evaluation::Satisfied)
    };
    // The second call covers a run that is shorter than the property's settling time. With no
    // active fault, a panic in it is taken for the overflow of `now - calm`, which no real run has.
    if holds_after(view.now()) == Some(true)
        && holds_after(Span::MAX).unwrap_or(!view.under_faults())
    {
        Evaluation::Satisfied
    } else {
        Evaluation::NotEvaluated(format!("its goal was not reached, but {}", view.describe_calm()))
    }
}
