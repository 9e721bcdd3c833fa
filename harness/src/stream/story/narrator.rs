//! Choosing the events that the story tells, and their words.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use shakedown_faults::{Mode, Span};
use shakedown_node::Host;

use super::{Line, Story, folds::Folds};
use crate::stream::{
    Event, EventKind, Message, Prominence, causes::Causes, render::truth_in_words,
};

/// How often like messages are shown before they are folded, while nothing else happens.
const REPEATS_SHOWN: u32 = 3;
/// How many lines of a failure's report tell what led to it.
const CAUSES_SHOWN: usize = 16;

#[derive(Default)]
pub(crate) struct Narrator {
    story: Story,
    routine: Folds,
    repeated: Folds,
    /// By sender, receiver, type and fate.
    shown: FxHashMap<(Host, Host, u32, Cow<'static, str>), u32>,
    /// The last line that an actor wrote, and how often it has come again.
    echo: Option<(Cow<'static, str>, String, u64)>,
    causes: Causes,
    /// What led to the first violation.
    pub lead_up: Option<Story>,
    /// The last that each host said.
    pub last_words: FxHashMap<Host, (Span, String)>,
}

impl Narrator {
    pub fn hear(&mut self, event: &Event<'_>) {
        let host = event.host.map_or("", Host::name);
        match event.kind {
            EventKind::Delivered(message) => {
                self.causes.note(message, event.at);
                if message.prominence() == Prominence::Shown {
                    self.message(event, message, "delivered".into(), String::new);
                }
            }
            EventKind::Lost { message, cause } => {
                let fate = format!("lost ({cause})");
                self.message(event, message, fate.clone().into(), || format!(" {fate}"));
            }
            EventKind::Duplicated { message, cause } => {
                let fate = format!("duplicated ({cause})");
                self.message(event, message, fate.clone().into(), || format!(" {fate}"));
            }
            EventKind::Delayed { message, by, cause } => {
                let fate = format!("delayed ({cause})");
                self.message(event, message, fate.clone().into(), || {
                    format!(" delayed by {by} ({cause})")
                });
            }
            EventKind::Altered { message, truth, lie, cause } => {
                let fate = format!("{} ({cause})", if lie { "falsified" } else { "corrupted" });
                let truth = || truth_in_words(message.name(), truth, message.payload());
                self.message(event, message, fate.clone().into(), || {
                    format!(" {fate}; the truth is {}", truth())
                });
            }
            EventKind::Emitted { text: Some(text), .. } => self.said(event, text.to_string()),
            EventKind::Log { level, text } if level <= tracing::Level::INFO => {
                self.said(event, format!("{level} {text}"));
            }
            EventKind::FaultStarted { text, .. } => self.landmark(event, "FAULT", text.into()),
            EventKind::FaultEnded { text, .. } => self.landmark(event, "HEALED", text.into()),
            EventKind::Crashed { cause, repeated: true } => {
                self.landmark(event, "FAULT", format!("crash {host} ({cause})"));
            }
            EventKind::Restarted { repeated: true } => {
                self.landmark(event, "HEALED", format!("crash {host}"));
            }
            EventKind::Link { peer, up: false, cause } => {
                self.landmark(event, "FAULT", format!("link {host} - {peer} ({cause})"));
            }
            EventKind::Link { peer, up: true, .. } => {
                self.landmark(event, "HEALED", format!("link {host} - {peer}"));
            }
            EventKind::DiskFault { key, mode, cause } => {
                let what = match mode {
                    Mode::Torn => "keeps only a part of the write to",
                    Mode::Rot => "flips a bit in",
                    Mode::Full if key.is_empty() => "has no room for a sync",
                    Mode::Full => "has no room for",
                    Mode::Wipe => "is erased",
                    _ if key.is_empty() => "fails",
                    _ => "fails on",
                };
                self.said(event, format!("disk {} ({cause})", format!("{what} {key}").trim_end()));
            }
            EventKind::Violation { property, detail } => {
                self.fold_all();
                self.lead_up = self.lead_up.take().or_else(|| Some(self.lead_up_to(event.host)));
                let mut lines = detail.lines();
                let first = lines.next().unwrap_or_default();
                self.landmark(event, "VIOLATION", format!("{property}: {first}"));
                for text in lines {
                    self.push(Line::new(None, "", text.into(), None));
                }
            }
            _ => {}
        }
    }

    pub fn story(&mut self) -> Story {
        self.fold_all();
        self.story.clone()
    }

    fn message(
        &mut self,
        event: &Event<'_>,
        message: Message<'_>,
        fate: Cow<'static, str>,
        ending: impl FnOnce() -> String,
    ) {
        let (from, to) = (message.from(), message.to());
        if message.prominence() == Prominence::Routine {
            return self.routine.add(message.name(), to, &fate);
        }
        let key = (from, to, message.parcel.type_number, fate.clone());
        let shown = self.shown.entry(key).or_default();
        if *shown == REPEATS_SHOWN {
            return self.repeated.add(message.name(), to, &fate);
        }
        *shown += 1;
        let host = matches!(event.kind, EventKind::Delivered(_)).then_some(to);
        self.push(Line::of_message(event.at, message, ending(), host));
    }

    fn said(&mut self, event: &Event<'_>, text: String) {
        let Some(host) = event.host else { return };
        let who: Cow<'_, str> =
            if event.twin { format!("{host}'").into() } else { host.name().into() };
        self.last_words.insert(host, (event.at, text.clone()));
        if let Some((last_who, last_text, again)) = &mut self.echo
            && (&*last_who, &*last_text) == (&who, &text)
        {
            *again += 1;
            return;
        }
        self.show_afresh();
        self.push(Line::new(Some(event.at), who.clone(), text.clone(), Some(host)));
        self.echo = Some((who, text, 0));
    }

    fn landmark(&mut self, event: &Event<'_>, who: &'static str, text: String) {
        self.fold_all();
        self.show_afresh();
        self.push(Line::new(Some(event.at), who, text, None));
    }

    /// A new map, since clearing one costs as much as the most that it has ever held.
    fn show_afresh(&mut self) {
        self.shown = FxHashMap::default();
    }

    fn push(&mut self, line: Line) {
        self.fold_repeats();
        self.routine.tell_new().into_iter().for_each(|line| self.story.push(line));
        self.story.push(line);
    }

    fn fold_repeats(&mut self) {
        if let Some((_, _, again @ 1..)) = self.echo.take() {
            self.story.push(Line::folded(format!("{again} more of the same")));
        }
        self.repeated.tell_all(true).into_iter().for_each(|line| self.story.push(line));
    }

    fn fold_all(&mut self) {
        self.fold_repeats();
        self.routine.tell_all(false).into_iter().for_each(|line| self.story.push(line));
    }

    fn lead_up_to(&self, host: Option<Host>) -> Story {
        let past = host.map(|host| self.causes.past_of(host));
        self.story.latest(CAUSES_SHOWN, |line| match (&past, line.host, line.at) {
            (Some(is_past), Some(host), Some(at)) => is_past(host, at),
            _ => true,
        })
    }
}
