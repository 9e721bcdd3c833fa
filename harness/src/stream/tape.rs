//! A queue of records that keeps most of them in brief.
//!
//! Most events are a message's sending or delivery, and most recordings are never read. So those
//! two are kept as a few numbers and their bytes, and become records only when they are asked for.

use std::collections::VecDeque;

use shakedown_node::Host;

use super::{Event, EventKind, Message, Payload, Prominence, Record};

/// What many passages have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Shape {
    is_delivery: bool,
    type_number: u32,
    variant: Option<&'static str>,
    prominence: Option<Prominence>,
}

#[derive(Clone, Debug)]
pub(super) struct Passage {
    at_ms: u64,
    sent_at_ms: u64,
    number: u64,
    from: Host,
    to: Host,
    shape: u32,
    size: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Entry {
    Brief(Passage),
    Whole(Box<Record>),
}

impl Entry {
    /// How many events it counts as: one for each KiB that it holds.
    pub fn weight(&self) -> usize {
        let size = match self {
            Self::Brief(passage) => passage.size,
            Self::Whole(record) => record.size(),
        };
        size.div_ceil(1024).max(1)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tape {
    entries: VecDeque<Entry>,
    /// The payloads of the passages, in order.
    bytes: VecDeque<u8>,
    /// Each with the first record that had it.
    shapes: Vec<(Shape, Record)>,
    /// The payload of the passage that was drafted last.
    draft: Vec<u8>,
}

impl Tape {
    /// An entry that may be pushed next.
    #[inline]
    pub fn draft(&mut self, event: &Event<'_>) -> Entry {
        self.draft.clear();
        match event.kind {
            EventKind::Sent(message) | EventKind::Delivered(message)
                if message.payload().encode_into(&mut self.draft).is_ok() =>
            {
                Entry::Brief(Passage {
                    at_ms: event.at.millis(),
                    sent_at_ms: message.parcel.sent_at,
                    number: message.number(),
                    from: message.from(),
                    to: message.to(),
                    shape: self.shape_of(event, message),
                    size: self.draft.len(),
                })
            }
            _ => Entry::Whole(Box::new(event.into())),
        }
    }

    fn shape_of(&mut self, event: &Event<'_>, message: Message<'_>) -> u32 {
        let shape = Shape {
            is_delivery: matches!(event.kind, EventKind::Delivered(_)),
            type_number: message.parcel.type_number,
            variant: message.variant(),
            prominence: message.own_prominence(),
        };
        let known = self.shapes.iter().position(|(known, _)| *known == shape);
        known.unwrap_or_else(|| {
            self.shapes.push((shape, Record { payload: None, ..event.into() }));
            self.shapes.len() - 1
        }) as u32
    }

    #[inline]
    pub fn push(&mut self, drafted: Entry) {
        if let Entry::Brief(_) = drafted {
            self.bytes.extend(&self.draft);
        }
        self.entries.push_back(drafted);
    }

    /// Takes the oldest.
    #[inline]
    pub fn pop(&mut self) -> Option<Entry> {
        let oldest = self.entries.pop_front()?;
        if let Entry::Brief(passage) = &oldest {
            self.bytes.drain(..passage.size);
        }
        Some(oldest)
    }

    pub fn records(&self) -> impl ExactSizeIterator<Item = Record> {
        let mut start = 0;
        self.entries.iter().map(move |entry| match *entry {
            Entry::Whole(ref record) => Record::clone(record),
            Entry::Brief(Passage { at_ms, sent_at_ms, number, from, to, shape, size }) => {
                let (shape, first) = &self.shapes[shape as usize];
                let bytes = self.bytes.range(start..start + size).copied().collect();
                start += size;
                Record {
                    at_ms,
                    host: Some(if shape.is_delivery { to } else { from }),
                    from: Some(from),
                    to: Some(to),
                    number: Some(number),
                    sent_at_ms: Some(sent_at_ms),
                    payload: Some(Payload(bytes)),
                    ..first.clone()
                }
            }
        })
    }
}
