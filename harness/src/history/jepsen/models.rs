//! What the events of a history mean for each model.

use serde::Serialize;
use shakedown_faults::table;

use super::{
    edn,
    event::{Event, Value},
};
use crate::history::{
    KeyValue, KeyValueOperation, Model, Operation, Register, RegisterOperation, RegisterOutput,
    model::Output,
};

/// A model whose operations a file can state.
pub(crate) trait FileModel: Model {
    /// `value` is nil, an integer or a string, and applies to every key.
    fn from_initial_value(value: &Value) -> Self;

    fn parse_operation(event: &Event) -> Result<Self::Operation, String>;

    /// The output of `operation`, which the `:ok` event `event` completes.
    fn parse_output(operation: &Self::Operation, event: &Event) -> Result<Output<Self>, String>;
}

/// Parses the argument of `--initial-value`.
pub(crate) fn parse_initial_value(text: &str) -> Result<Value, String> {
    (edn::parse_value(text).ok())
        .filter(|(_, remainder)| remainder.trim().is_empty())
        .and_then(|(value, _)| parse_scalar(&value).ok())
        .ok_or_else(|| "expected nil, an integer, or a string in double quotes".into())
}

/// One register, or an independent register for each key of `[key value]` tuples.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct KeyedRegister(Register<Value>);

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct KeyedOperation {
    key: Option<String>,
    operation: RegisterOperation<Value>,
}

impl Operation for KeyedOperation {
    type Output = RegisterOutput<Value>;
}

impl Model for KeyedRegister {
    type Operation = KeyedOperation;

    fn apply(&mut self, keyed: &KeyedOperation) -> Output<Self> {
        self.0.apply(&keyed.operation)
    }

    fn is_read_only(keyed: &KeyedOperation, output: Option<&Output<Self>>) -> bool {
        Register::is_read_only(&keyed.operation, output)
    }

    fn key(keyed: &KeyedOperation) -> Option<String> {
        keyed.key.clone()
    }

    fn show_operation(keyed: &KeyedOperation) -> String {
        Register::show_operation(&keyed.operation)
    }

    fn show_output(output: &Output<Self>) -> String {
        Register::<Value>::show_output(output)
    }
}

impl FileModel for KeyedRegister {
    fn from_initial_value(value: &Value) -> Self {
        Self(Register(value.clone()))
    }

    fn parse_operation(event: &Event) -> Result<KeyedOperation, String> {
        if event.key.is_some() {
            return Err("a register has no `:key`; try `--model kv`".into());
        }
        let (key, value) = split_register_tuple(event);
        let operation = match (event.function.as_keyword(), value.as_pair()) {
            (Some("read"), _) => parse_scalar(value).map(|_| RegisterOperation::Read)?,
            (Some("write"), _) => RegisterOperation::Write(parse_scalar(value)?),
            (Some("cas"), Some([old, new])) => {
                RegisterOperation::CompareAndSet(parse_scalar(old)?, parse_scalar(new)?)
            }
            (Some("cas"), None) => return Err(format!("`:cas` takes `[old new]`, not {value}")),
            _ => return Err(format!("`{}` is not `:read`, `:write` or `:cas`", event.function)),
        };
        Ok(KeyedOperation { key: key.map(format_register_key).transpose()?, operation })
    }

    fn parse_output(keyed: &KeyedOperation, event: &Event) -> Result<Output<Self>, String> {
        Ok(match keyed.operation {
            RegisterOperation::Read => {
                RegisterOutput::Value(parse_scalar(split_register_tuple(event).1)?)
            }
            _ => RegisterOutput::Written,
        })
    }
}

/// A register holds only scalars, so a pair is a `[key value]` tuple, except the `[old new]` of
/// a `:cas`.
fn split_register_tuple(event: &Event) -> (Option<&Value>, &Value) {
    let is_cas = event.function.as_keyword() == Some("cas");
    match event.value.as_pair() {
        Some([key, value]) if !is_cas || matches!(value, Value::List(_)) => (Some(key), value),
        _ => (None, &event.value),
    }
}

/// Keys of different types are different registers, so a string keeps its quotes if it would
/// otherwise read as another value.
fn format_register_key(key: &Value) -> Result<String, String> {
    let name = parse_key(key)?;
    let is_plain = name.starts_with(char::is_alphabetic) && name != "nil";
    Ok(match key {
        Value::Nil => "nil".into(),
        Value::String(_) if !is_plain => format!("'{name}'"),
        _ => name,
    })
}

impl FileModel for KeyValue {
    fn from_initial_value(value: &Value) -> Self {
        let mut model = Self::default();
        model.apply(&KeyValueOperation::Put(String::new(), format_scalar(value)));
        model
    }

    fn parse_operation(event: &Event) -> Result<KeyValueOperation, String> {
        let (key, value) = split_key_value(event)?;
        let (key, text) = (parse_key(key)?, parse_text(value));
        match event.function.as_keyword() {
            Some("get") => Ok(KeyValueOperation::Get(key)),
            Some("put") => Ok(KeyValueOperation::Put(key, text?)),
            Some("append") => Ok(KeyValueOperation::Append(key, text?)),
            _ => Err(format!(
                "`{}` is not `:get`, `:put` or `:append`; try `--model cas-register`",
                event.function
            )),
        }
    }

    fn parse_output(operation: &KeyValueOperation, event: &Event) -> Result<Output<Self>, String> {
        let (_, value) = split_key_value(event)?;
        matches!(operation, KeyValueOperation::Get(_)).then(|| parse_text(value)).transpose()
    }
}

fn split_key_value(event: &Event) -> Result<(&Value, &Value), String> {
    match (&event.key, event.value.as_pair()) {
        (Some(key), _) => Ok((key, &event.value)),
        (None, Some([key, value])) => Ok((key, value)),
        (None, None) => Err("the event has no `:key` and no `[key value]` tuple; \
            try `--model cas-register`"
            .into()),
    }
}

fn parse_key(key: &Value) -> Result<String, String> {
    match key {
        Value::Token(token) => check_encoding(token).map(|()| token.clone()),
        Value::List(_) | Value::Unsupported(_) => {
            Err(format!("a key is an integer, a string or a keyword, not {key}"))
        }
        _ => parse_text(key),
    }
}

fn parse_scalar(value: &Value) -> Result<Value, String> {
    match value {
        Value::Nil | Value::Integer(_) => Ok(value.clone()),
        Value::String(text) => check_encoding(text).map(|()| value.clone()),
        _ => Err(format!("a value is nil, an integer or a string, not {value}")),
    }
}

fn parse_text(value: &Value) -> Result<String, String> {
    parse_scalar(value).map(|scalar| format_scalar(&scalar))
}

/// Nil is the empty string.
fn format_scalar(scalar: &Value) -> String {
    match scalar {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        _ => String::new(),
    }
}

fn check_encoding(text: &str) -> Result<(), String> {
    table::check_intact(text).map_err(|error| error.message)
}
