//! Splits a history file into events, and tracks the line on which each starts.

use super::{
    columns::{self, EXPECTED_EVENT, is_separator},
    edn,
    event::Event,
    json, log,
};

const MAX_LINE_BYTES: usize = 1 << 20;

pub(super) struct Parser<'a> {
    remainder: &'a str,
    /// The line on which the latest event or error starts, from 1.
    pub line_number: usize,
    /// The line on which `remainder` starts.
    next_line_number: usize,
    layout: Layout,
    /// Whether an event has been parsed, counting those of the nemesis.
    has_events: bool,
    /// Whether the latest row may end in free text that continues on the next line.
    in_error_text: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// Rows, maps and objects in sequence.
    Sequence,
    /// One vector, list or array, whose closing delimiter is still to come.
    Collection { closing_delimiter: char },
    /// Log messages, of which some are events.
    Log { has_other_messages: bool },
}

impl<'a> Parser<'a> {
    /// The lines of `text` must end in `\n`.
    pub fn new(text: &'a str) -> Self {
        let mut parser = Self {
            remainder: text,
            line_number: 1,
            next_line_number: 1,
            layout: Layout::Sequence,
            has_events: false,
            in_error_text: false,
        };
        parser.skip_separators();
        let mut characters = parser.remainder.chars();
        let closing_delimiter = characters.next().and_then(|first| match first {
            '[' => Some(']'),
            '(' => Some(')'),
            _ => None,
        });
        // A log line may also start with `[`, but a timestamp or a thread name follows it.
        let is_log_prefix = characters.as_str().starts_with(char::is_alphanumeric);
        if let Some(closing_delimiter) = closing_delimiter.filter(|_| !is_log_prefix) {
            parser.advance_to(characters.as_str());
            parser.layout = Layout::Collection { closing_delimiter };
        } else if text.lines().any(|line| log::find_logged_event(line).is_some()) {
            parser.layout = Layout::Log { has_other_messages: false };
        }
        parser
    }

    /// Returns the next client event, or `None` at the end of the history.
    pub fn parse_next_event(&mut self) -> Result<Option<Event>, String> {
        loop {
            self.skip_separators();
            let event = match self.layout {
                Layout::Collection { closing_delimiter } if self.remainder.is_empty() => {
                    return Err(format!("the file ends before the closing `{closing_delimiter}`"));
                }
                Layout::Collection { closing_delimiter }
                    if self.remainder.starts_with(closing_delimiter) =>
                {
                    self.advance_to(&self.remainder[1..]);
                    self.skip_separators();
                    return match self.remainder {
                        "" => Ok(None),
                        _ => {
                            Err(format!("unexpected text after the closing `{closing_delimiter}`"))
                        }
                    };
                }
                _ if self.remainder.is_empty() && self.has_events => return Ok(None),
                _ if self.remainder.is_empty() => return Err("the file has no operations".into()),
                Layout::Collection { .. } => self.parse_map()?,
                Layout::Sequence | Layout::Log { has_other_messages: false }
                    if self.starts_with_map() =>
                {
                    self.parse_map()?
                }
                Layout::Sequence | Layout::Log { .. } => self.parse_line()?,
            };
            if event.is_some() {
                return Ok(event);
            }
        }
    }

    /// Free text may contain maps too, but not the fields of an event.
    fn starts_with_map(&self) -> bool {
        self.remainder.starts_with(['{', '#'])
            && (!self.in_error_text || self.peek_line().contains("process"))
    }

    fn peek_line(&self) -> &'a str {
        self.remainder.lines().next().unwrap_or_default()
    }

    fn advance_to(&mut self, remainder: &'a str) {
        let consumed = &self.remainder[..self.remainder.len() - remainder.len()];
        self.next_line_number += consumed.matches('\n').count();
        self.remainder = remainder;
    }

    /// Skips whitespace, commas and comments.
    fn skip_separators(&mut self) {
        loop {
            self.advance_to(self.remainder.trim_start_matches(is_separator));
            if !self.remainder.starts_with(';') {
                break;
            }
            self.advance_to(&self.remainder[self.peek_line().len()..]);
        }
        self.line_number = self.next_line_number;
    }

    fn parse_map(&mut self) -> Result<Option<Event>, String> {
        if let Some(discarded) = self.remainder.strip_prefix("#_") {
            self.advance_to(edn::parse_value(discarded)?.1);
            return Ok(None);
        }
        let (fields, remainder) = if json::starts_with_object(self.remainder) {
            json::parse_fields(self.remainder)?
        } else {
            edn::parse_fields(self.remainder)?
        };
        self.advance_to(remainder);
        (self.has_events, self.in_error_text) = (true, false);
        fields.into_event()
    }

    fn parse_line(&mut self) -> Result<Option<Event>, String> {
        let line = self.peek_line();
        if line.len() > MAX_LINE_BYTES {
            return Err(format!("line {} is over the limit of 1 MiB", self.line_number));
        }
        let message = match log::find_logged_event(line) {
            Some(message) => Some(message),
            None if self.layout == (Layout::Log { has_other_messages: true }) => None,
            None => columns::starts_with_row(line).then_some(line),
        };
        if let Some(map) = message.filter(|message| message.starts_with(['{', '#'])) {
            self.advance_to(&self.remainder[line.len() - map.len()..]);
            return self.parse_map();
        }
        self.advance_to(&self.remainder[line.len()..]);
        let Some(message) = message else { return self.ignore_line(line).map(|()| None) };
        let row = columns::parse_row(message)?;
        self.has_events = true;
        self.in_error_text = row.has_error_text;
        Ok(row.event)
    }

    /// Accepts `line`, which is not an event, if it is a log message or continues an error.
    fn ignore_line(&mut self, line: &str) -> Result<(), String> {
        match &mut self.layout {
            Layout::Log { .. } if columns::contains_row(line) => {
                Err("ambiguous line: it contains \
                an event, but not after the prefix of the logger `jepsen.util` or `jepsen.print`; \
                delete the line, or check history.edn"
                    .into())
            }
            Layout::Log { .. } if self.has_events && log::is_test_start(line) => {
                Err("a second test starts here; check each test's history separately".into())
            }
            Layout::Log { has_other_messages } => {
                *has_other_messages = true;
                Ok(())
            }
            _ if columns::starts_with_event_type(line) => Err(EXPECTED_EVENT.into()),
            _ if self.in_error_text && !columns::contains_row(line) => Ok(()),
            _ => Err(EXPECTED_EVENT.into()),
        }
    }
}
