//! Finds the events among the messages of `jepsen.log` or of console output.

use super::columns::{is_separator, starts_with_event_type, starts_with_row};

/// The namespaces from which Jepsen logs events, depending on its version.
const EVENT_LOGGERS: [&str; 2] = ["jepsen.util", "jepsen.print"];

/// Returns the message of `line` if it is an event after a logger's prefix.
///
/// The prefix ends with the name of an event logger, or with ` - ` for any logger.
pub(super) fn find_logged_event(line: &str) -> Option<&str> {
    if starts_with_row(line) {
        return None;
    }
    EVENT_LOGGERS.into_iter().chain([" - "]).find_map(|marker| {
        let (prefix, message) = line.split_once(marker)?;
        let message = message.strip_prefix(": ").unwrap_or(message);
        let message = message.trim_start_matches(is_separator);
        let message = message.strip_prefix("- ").unwrap_or(message).trim_start();
        let is_prefix = !prefix.replace("{GMT}", "").contains(['{', ';', '"'])
            && !prefix.trim_start().starts_with(':');
        // Any logger's message can start with a number and a keyword.
        let is_row =
            starts_with_row(message) && (marker != " - " || starts_with_event_type(message));
        (is_prefix && (is_row || is_event_map(message))).then_some(message)
    })
}

/// An analysis result is also a map, and quotes events.
fn is_event_map(message: &str) -> bool {
    message.starts_with(['{', '#'])
        && message.contains(":process")
        && message.contains(":type")
        && !message.contains(":valid?")
}

/// Whether `line` is the message that Jepsen logs before the first event of each test.
pub(super) fn is_test_start(line: &str) -> bool {
    line.trim_end().ends_with("Relative time begins now")
}
