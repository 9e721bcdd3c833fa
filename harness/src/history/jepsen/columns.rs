//! Events as `PROCESS TYPE F VALUE [ERROR]`, the format of `history.txt` and of log messages.

use super::{
    edn,
    event::{Event, EventType, Fields},
};

pub(super) const EXPECTED_EVENT: &str = "expected one event, such as `0 :invoke :write 1` or \
    `{:process 0, :type :invoke, :f :write, :value 1}`";

pub(super) struct Row {
    /// `None` for an event of the nemesis.
    pub event: Option<Event>,
    /// Whether the row may end in free text, which can continue on the following lines.
    pub has_error_text: bool,
}

/// EDN treats commas as whitespace.
pub(super) fn is_separator(character: char) -> bool {
    character.is_whitespace() || character == ','
}

fn split_tokens(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_separator).filter(|token| !token.is_empty())
}

/// Whether `line` starts with a process and a keyword.
pub(super) fn starts_with_row(line: &str) -> bool {
    let mut tokens = split_tokens(line);
    tokens.next().is_some_and(|process| process == ":nemesis" || process.parse::<i64>().is_ok())
        && tokens.next().is_some_and(|event_type| event_type.starts_with(':'))
}

/// Whether `line` starts with a process and an event type, with or without its colon.
pub(super) fn starts_with_event_type(line: &str) -> bool {
    let mut tokens = split_tokens(line);
    tokens.next().is_some_and(|process| process == ":nemesis" || process.parse::<i64>().is_ok())
        && tokens
            .next()
            .and_then(|name| EventType::from_name(name.trim_start_matches(':')))
            .is_some()
}

/// Whether `text` contains the `TYPE F` columns of a client event, so that ignoring it is unsafe.
pub(super) fn contains_row(text: &str) -> bool {
    split_tokens(text).zip(split_tokens(text).skip(1)).any(|(event_type, function)| {
        event_type.strip_prefix(':').and_then(EventType::from_name).is_some()
            && [":read", ":write", ":cas", ":get", ":put", ":append"].contains(&function)
    })
}

pub(super) fn parse_row(line: &str) -> Result<Row, String> {
    if split_tokens(line).next() == Some(":nemesis") {
        let is_string_open = line.matches('"').count() % 2 == 1;
        let has_error_text = is_string_open || line.split('\t').count() > 4;
        return Ok(Row { event: None, has_error_text });
    }
    let is_blank = |text| split_tokens(text).next().is_none_or(|token| token.starts_with(';'));
    let mut remainder = line;
    let mut parse_column = || {
        if is_blank(remainder) {
            return Err(EXPECTED_EVENT.to_owned());
        }
        let value;
        (value, remainder) = edn::parse_value(remainder)?;
        Ok(Some(value))
    };
    let fields = Fields {
        process: parse_column()?,
        event_type: parse_column()?,
        function: parse_column()?,
        value: parse_column()?,
        key: None,
    };
    let (event, has_error_text) = (fields.into_event()?, !is_blank(remainder));
    let accepts_error_text = match event.as_ref().map(|event| event.event_type) {
        Some(EventType::Invoke) => false,
        // After any other separator, the text could be the rest of the value, as in `1,000`.
        Some(EventType::Ok) => remainder.starts_with('\t') || remainder.trim().starts_with(':'),
        _ => true,
    };
    if has_error_text && (!accepts_error_text || contains_row(remainder)) {
        return Err(format!("unexpected text after the value; {EXPECTED_EVENT}"));
    }
    Ok(Row { event, has_error_text })
}
