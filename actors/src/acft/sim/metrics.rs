//! The metrics that count events.

use shakedown::Sim;

use crate::{
    acft::{
        Step,
        events::AcftEvent::{
            self, CheckpointRefused, Provisioned, ResultLate, ResultOverdue, ResultRefused,
            ResultRejected, Retired, Serving,
        },
    },
    shared::count_events,
};

pub fn declare_counters(sim: &mut Sim) {
    for counted_step in [Step::Checkpoint, Step::Migration, Step::Restart] {
        count_events(
            sim,
            &format!("recoveries_{counted_step}"),
            move |event: &AcftEvent| matches!(*event, Serving { step, .. } if step == Some(counted_step)),
        );
    }
    count_events(sim, "sets_replaced", |event| matches!(event, Provisioned { .. }));
    count_events(sim, "sets_distrusted", |event| matches!(event, Retired { unreliable: true, .. }));
    count_events(sim, "results_rejected", |event| matches!(event, ResultRejected { .. }));
    count_events(sim, "results_late", |event| matches!(event, ResultLate { .. }));
    count_events(sim, "results_overdue", |event| matches!(event, ResultOverdue { .. }));
    count_events(sim, "writes_fenced", |event| {
        matches!(event, CheckpointRefused { .. } | ResultRefused { .. })
    });
}
