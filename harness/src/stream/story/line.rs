//! One line of a story. Most never reach a reader, so a message gets its words only when it does.

use std::{borrow::Cow, sync::Arc};

use shakedown_faults::Span;
use shakedown_node::Host;

use crate::stream::{
    Message,
    render::{encoded_in_words, one_line},
};

/// A larger message gets its words at once, since they take less room.
const MOST_BYTES: usize = 4096;

#[derive(Clone, Debug)]
pub(super) struct Line {
    /// A count of folded lines has no time.
    pub at: Option<Span>,
    who: Cow<'static, str>,
    /// It goes before `text`.
    message: Option<Unworded>,
    text: String,
    /// The host whose state the line bears on. A fault or a lost message bears on all.
    pub host: Option<Host>,
}

#[derive(Clone, Debug)]
struct Unworded {
    to: Host,
    name: Arc<str>,
    variant: Option<&'static str>,
    bytes: Vec<u8>,
}

impl Line {
    pub fn new(
        at: Option<Span>,
        who: impl Into<Cow<'static, str>>,
        text: String,
        host: Option<Host>,
    ) -> Self {
        Self { at, who: who.into(), message: None, text, host }
    }

    pub fn folded(text: String) -> Self {
        Self::new(None, "...", text, None)
    }

    pub fn of_message(at: Span, message: Message<'_>, ending: String, host: Option<Host>) -> Self {
        let bytes = message.payload().encoded().unwrap_or_default();
        let is_large = bytes.len() > MOST_BYTES;
        let (to, name, variant) = (message.to(), message.name().clone(), message.variant());
        let line = Self {
            message: Some(Unworded { to, name, variant, bytes }),
            ..Self::new(Some(at), message.from().name(), ending, host)
        };
        if is_large { Self { text: line.text(), message: None, ..line } } else { line }
    }

    pub fn who(&self) -> String {
        one_line(self.who.to_string())
    }

    pub fn text(&self) -> String {
        let message = self.message.as_ref().map(|Unworded { to, name, variant, bytes }| {
            format!("-> {to} {}", encoded_in_words(name, *variant, bytes))
        });
        one_line(message.unwrap_or_default() + &self.text)
    }
}

impl PartialEq for Line {
    fn eq(&self, other: &Self) -> bool {
        let told = |line: &Self| (line.at, line.who(), line.text(), line.host);
        told(self) == told(other)
    }
}
