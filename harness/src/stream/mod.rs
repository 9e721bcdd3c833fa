//! The one stream of events, which feeds the digest, the properties, the story and the trace.

mod causes;
mod digest;
mod event;
mod json;
mod logs;
mod record;
mod recording;
mod render;
mod story;
mod tape;
mod trace;
mod types;

use std::any::Any;

use shakedown_faults::Span;
use shakedown_node::backend::Mixer;

pub(crate) use self::{
    digest::Passage,
    logs::capture_logs,
    render::{one_line, tree, words},
    story::Narrator,
    trace::TraceFile,
    types::Types,
};
pub use self::{
    event::{Event, EventKind, Message, Prominence},
    record::{Payload, Record},
    recording::Recording,
    story::Story,
};
use crate::{Moment, Violation};

pub(crate) type Check = Box<dyn FnMut(&dyn Any, &Moment) -> Result<(), String>>;
type Observer = Box<dyn FnMut(&Event<'_>)>;

/// What follows one type of event or message.
#[derive(Default)]
struct Subscription {
    count: u64,
    /// Each with the name of its property.
    checks: Vec<(String, Check)>,
}

#[derive(Default)]
pub(crate) struct Stream {
    digest: Mixer,
    /// By the type's number.
    subscriptions: Vec<Subscription>,
    observers: Vec<Observer>,
    /// Whether anything wants every event.
    watched: bool,
    pub narrator: Option<Narrator>,
    pub recording: Option<Recording>,
    pub trace: Option<TraceFile>,
    /// The first violation of each property.
    pub violations: Vec<Violation>,
}

impl Stream {
    pub fn observe(&mut self, observer: Observer) {
        self.observers.push(observer);
        self.watched = true;
    }

    pub fn subscribe(&mut self, type_number: u32, property: String, check: Check) {
        self.subscription(type_number).checks.push((property, check));
    }

    /// Call once the narrator, the recording and the trace are chosen.
    pub fn open(&mut self) {
        self.watched |= self.keeps_logs();
    }

    pub fn keeps_logs(&self) -> bool {
        self.narrator.is_some() || self.recording.is_some() || self.trace.is_some()
    }

    pub fn digest(&self) -> u64 {
        self.digest.finish()
    }

    pub fn count(&self, type_number: u32) -> u64 {
        self.subscriptions.get(type_number as usize).map_or(0, |subscription| subscription.count)
    }

    #[inline]
    pub fn is_watched(&self) -> bool {
        self.watched
    }

    /// All that publishing comes to while nothing watches, without the event being made.
    #[inline(always)]
    pub fn digest_passage(&mut self, at: u64, passage: Passage, mark: u64) {
        digest::add_passage(&mut self.digest, at, passage, mark);
    }

    #[inline]
    pub fn publish(&mut self, event: &Event<'_>) {
        digest::add(&mut self.digest, event);
        if self.watched {
            self.show(event);
        }
    }

    #[inline(never)]
    fn show(&mut self, event: &Event<'_>) {
        self.observers.iter_mut().for_each(|observer| observer(event));
        if let Some(narrator) = &mut self.narrator {
            narrator.hear(event);
        }
        if let Some(trace) = &mut self.trace {
            trace.write(&Record::from(event));
        }
        if let Some(recording) = &mut self.recording {
            recording.push(event);
        }
    }

    /// Shows an emitted event or a delivered message to the properties that follow its type.
    #[inline(always)]
    pub fn check(&mut self, type_number: u32, value: &dyn Any, moment: impl FnOnce() -> Moment) {
        let subscription = match self.subscriptions.get_mut(type_number as usize) {
            Some(subscription) => subscription,
            None => self.subscription(type_number),
        };
        subscription.count += 1;
        if !subscription.checks.is_empty() {
            self.run_checks(type_number, value, moment());
        }
    }

    #[inline(never)]
    fn run_checks(&mut self, type_number: u32, value: &dyn Any, moment: Moment) {
        let failures: Vec<(String, String)> = (self.subscription(type_number).checks.iter_mut())
            .filter_map(|(name, check)| check(value, &moment).err().map(|why| (name.clone(), why)))
            .collect();
        for (property, detail) in failures {
            self.violate(&property, moment.at, Some(moment.host), detail);
        }
    }

    pub fn violate(
        &mut self,
        property: &str,
        at: Span,
        host: Option<shakedown_node::Host>,
        detail: String,
    ) {
        if self.violations.iter().all(|known| known.property != property) {
            let kind = EventKind::Violation { property, detail: &detail };
            self.publish(&Event { at, host, twin: false, kind });
            let property = property.to_owned();
            self.violations.push(Violation { property, at, host, detail, expected: false });
        }
    }

    #[inline(never)]
    fn subscription(&mut self, type_number: u32) -> &mut Subscription {
        let index = type_number as usize;
        if index >= self.subscriptions.len() {
            self.subscriptions.resize_with(index + 1, Subscription::default);
        }
        &mut self.subscriptions[index]
    }
}
