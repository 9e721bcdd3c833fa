//! Keeping a window of a run's events.

use super::{
    Event, EventKind, Record,
    tape::{Entry, Tape},
};

/// The events that begin something that lasts, each with the one that ends it.
const STRETCHES: [(&str, &str); 5] = [
    ("fault_started", "fault_ended"),
    ("crashed", "restarted"),
    ("paused", "resumed"),
    ("role_taken", "role_left"),
    ("link_down", "link_up"),
];

/// A run's events in memory, up to a limit. A longer run keeps the window around its first
/// violation, or else its end.
#[derive(Clone, Debug)]
pub struct Recording {
    tape: Tape,
    /// How many events came before those kept.
    pub dropped_before: u64,
    /// How many came after them.
    pub dropped_after: u64,
    /// Of the events before them, those whose effect still held: faults, crashes, pauses and roles.
    pub standing: Vec<Record>,
    /// This and the two below are in units of [`Entry::weight`].
    limit: usize,
    weight: usize,
    since_violation: Option<usize>,
}

impl Recording {
    pub(crate) fn new(limit: usize) -> Self {
        let (tape, standing) = Default::default();
        Self {
            tape,
            standing,
            dropped_before: 0,
            dropped_after: 0,
            limit,
            weight: 0,
            since_violation: None,
        }
    }

    /// The events kept, in order.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Record> {
        self.tape.records()
    }

    pub(super) fn push(&mut self, event: &Event<'_>) {
        if let EventKind::Violation { .. } = event.kind {
            self.since_violation.get_or_insert(0);
        }
        let entry = self.tape.draft(event);
        let weight = entry.weight();
        self.since_violation = self.since_violation.map(|since| since + weight);
        let is_late = self.since_violation.is_some_and(|since| since > self.limit / 5 + 1);
        if is_late && (self.dropped_after > 0 || self.weight + weight > self.limit) {
            self.dropped_after += 1;
            return;
        }
        self.weight += weight;
        while self.weight > self.limit
            && let Some(oldest) = self.tape.pop()
        {
            self.weight -= oldest.weight();
            self.dropped_before += 1;
            if let Entry::Whole(record) = oldest {
                self.retire(*record);
            }
        }
        self.tape.push(entry);
    }

    fn retire(&mut self, record: Record) {
        let subject = |record: &Record| (record.host, record.twin, record.to, record.number);
        if let Some((opening, _)) = STRETCHES.iter().find(|(_, closing)| *closing == record.event) {
            self.standing.retain(|open| {
                open.event != *opening
                    || subject(open) != subject(&record)
                    || (record.name.is_some() && open.name != record.name)
            });
        } else if STRETCHES.iter().any(|(opening, _)| *opening == record.event) {
            if record.event == "crashed" {
                self.standing.retain(|open| open.event != "role_taken" || open.host != record.host);
            }
            self.standing.push(record);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(events: &[(&'static str, usize)]) -> (u64, usize, u64) {
        let mut recording = Recording::new(20);
        for &(event, bytes) in events {
            let text = &"x".repeat(bytes);
            let kind = match event {
                "log" => EventKind::Log { level: tracing::Level::INFO, text },
                property => EventKind::Violation { property, detail: text },
            };
            recording.push(&Event { at: crate::Span::ZERO, host: None, twin: false, kind });
        }
        (recording.dropped_before, recording.records().len(), recording.dropped_after)
    }

    #[test]
    fn large_events_take_the_room_of_many() {
        assert_eq!(kept(&[("log", 10); 30]), (10, 20, 0));
        assert_eq!(kept(&[("log", 5000); 30]), (26, 4, 0));
    }

    #[test]
    fn a_large_event_pushes_out_no_violation_and_leaves_no_gap() {
        assert_eq!(kept(&[("violation", 10), ("log", 50_000), ("log", 10)]), (0, 1, 2));
    }
}
