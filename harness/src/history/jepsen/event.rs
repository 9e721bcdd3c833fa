//! An invocation or a completion, independent of the syntax of its file.

use std::fmt;

use serde::Serialize;

/// The part of EDN and JSON that the fields of an event use.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub(crate) enum Value {
    Nil,
    Integer(i64),
    String(String),
    /// A keyword with its colon, a symbol, a boolean or a floating-point number.
    Token(String),
    /// A vector, a list or an array.
    List(Vec<Value>),
    /// A value that no model accepts, described for error messages.
    Unsupported(&'static str),
}

impl Value {
    /// The name of a keyword. JSON writes keywords as strings, with or without the colon.
    pub fn as_keyword(&self) -> Option<&str> {
        match self {
            Self::Token(token) => token.strip_prefix(':'),
            Self::String(text) => Some(text.strip_prefix(':').unwrap_or(text)),
            _ => None,
        }
    }

    pub fn as_pair(&self) -> Option<&[Self; 2]> {
        if let Self::List(items) = self { items.as_array() } else { None }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => write!(f, "nil"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::String(text) => write!(f, "\"{:.40}\"", text.escape_debug().to_string()),
            Self::Token(token) => write!(f, "{:.40}", token.escape_debug().to_string()),
            Self::List(items) => write!(f, "a list of {}", items.len()),
            Self::Unsupported(description) => write!(f, "{description}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EventType {
    Invoke,
    Ok,
    Fail,
    Info,
}

impl EventType {
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "invoke" => Some(Self::Invoke),
            "ok" => Some(Self::Ok),
            "fail" => Some(Self::Fail),
            "info" => Some(Self::Info),
            _ => None,
        }
    }
}

/// An event of a client process.
pub(crate) struct Event {
    pub(super) process: i64,
    pub(super) event_type: EventType,
    pub(super) function: Value,
    pub(super) key: Option<Value>,
    pub(super) value: Value,
}

/// The fields of an event before validation. `None` is an absent field.
pub(super) struct Fields {
    pub process: Option<Value>,
    pub event_type: Option<Value>,
    pub function: Option<Value>,
    pub key: Option<Value>,
    pub value: Option<Value>,
}

impl Fields {
    /// Returns `None` for an event of the nemesis, the process that injects faults.
    pub fn into_event(self) -> Result<Option<Event>, String> {
        let require = |field: Option<Value>, name| {
            field.ok_or_else(|| format!("the event has no `{name}` field"))
        };
        let process = match require(self.process, ":process")? {
            Value::Integer(process) => process,
            process if process.as_keyword() == Some("nemesis") => return Ok(None),
            other => return Err(format!("a process is an integer or `:nemesis`, not {other}")),
        };
        let name = require(self.event_type, ":type")?;
        let event_type = (name.as_keyword().and_then(EventType::from_name))
            .ok_or_else(|| format!("`{name}` is not `:invoke`, `:ok`, `:fail` or `:info`"))?;
        let function = require(self.function, ":f")?;
        // A value that was read or written has no default.
        let is_value_required = match event_type {
            EventType::Invoke => !matches!(function.as_keyword(), Some("read" | "get")),
            EventType::Ok => true,
            EventType::Fail | EventType::Info => false,
        };
        let value = require(self.value.or((!is_value_required).then_some(Value::Nil)), ":value")?;
        Ok(Some(Event { process, event_type, function, key: self.key, value }))
    }
}
