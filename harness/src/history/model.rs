//! What a service would do if it ran one operation at a time.

use std::hash::Hash;

use serde::Serialize;
use shakedown_node::backend::Data;

use super::{KeyValueOperation, Operation, RegisterOperation, RegisterOutput, text::Text};
use crate::stream::words;

pub(super) type Output<M> = <<M as Model>::Operation as Operation>::Output;

/// A service's state, and what each operation does to it.
///
/// ```
/// use shakedown::history::{Model, Operation};
///
/// #[derive(Clone, PartialEq, Eq, Hash, serde::Serialize)]
/// struct TakeTicket;
///
/// impl Operation for TakeTicket {
///     type Output = u64;
/// }
///
/// #[derive(Clone, PartialEq, Eq, Hash)]
/// struct Dispenser(u64);
///
/// impl Model for Dispenser {
///     type Operation = TakeTicket;
///
///     fn apply(&mut self, _: &TakeTicket) -> u64 {
///         self.0 += 1;
///         self.0
///     }
/// }
/// ```
pub trait Model: Clone + Eq + Hash + 'static {
    /// What clients record.
    type Operation: Operation<Output: Clone + PartialEq> + Clone + Eq + Hash;

    /// Carries out `operation`.
    fn apply(&mut self, operation: &Self::Operation) -> Output<Self>;

    /// Whether `operation` changes no state in which it gives `output`, or no state at all if the
    /// output is unknown. Saying so makes checks much faster.
    fn is_read_only(_operation: &Self::Operation, _output: Option<&Output<Self>>) -> bool {
        false
    }

    /// The independent part of the service that `operation` concerns. Each key's operations are
    /// checked apart, on a copy of the model.
    fn key(_operation: &Self::Operation) -> Option<String> {
        None
    }

    /// The bytes that `operation` copies besides those that the state's hash takes in, which a
    /// budget counts too. Only a state that shares its parts with others has any.
    fn bytes_copied(&self, _operation: &Self::Operation) -> usize {
        0
    }

    /// `operation` as a report shows it.
    fn show_operation(operation: &Self::Operation) -> String {
        words(&operation.name(), operation)
    }

    /// `output` as a report shows it.
    fn show_output(output: &Output<Self>) -> String {
        show(output)
    }
}

fn show(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_else(|error| format!("({error})"))
}

/// One value, which starts as given, with [`RegisterOperation`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Register<V>(pub V);

impl<V: Clone + Eq + Hash + Serialize + 'static> Model for Register<V> {
    type Operation = RegisterOperation<V>;

    fn apply(&mut self, operation: &Self::Operation) -> RegisterOutput<V> {
        match operation {
            RegisterOperation::Read => RegisterOutput::Value(self.0.clone()),
            RegisterOperation::CompareAndSet(old, _) if *old != self.0 => RegisterOutput::Mismatch,
            RegisterOperation::Write(new) | RegisterOperation::CompareAndSet(_, new) => {
                self.0.clone_from(new);
                RegisterOutput::Written
            }
        }
    }

    fn is_read_only(operation: &Self::Operation, output: Option<&RegisterOutput<V>>) -> bool {
        *operation == RegisterOperation::Read || output == Some(&RegisterOutput::Mismatch)
    }

    fn show_operation(operation: &Self::Operation) -> String {
        match operation {
            RegisterOperation::Read => "read".into(),
            RegisterOperation::Write(new) => format!("write {}", show(new)),
            RegisterOperation::CompareAndSet(old, new) => {
                format!("cas {} to {}", show(old), show(new))
            }
        }
    }

    fn show_output(output: &RegisterOutput<V>) -> String {
        match output {
            RegisterOutput::Value(value) => show(value),
            RegisterOutput::Written => "ok".into(),
            RegisterOutput::Mismatch => "mismatch".into(),
        }
    }
}

/// Texts by key, which all start empty, with [`KeyValueOperation`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyValue {
    /// Keys are checked apart, so a copy of the model needs only one's text.
    text: Text,
}

impl Model for KeyValue {
    type Operation = KeyValueOperation;

    fn apply(&mut self, operation: &KeyValueOperation) -> Option<String> {
        match operation {
            KeyValueOperation::Get(_) => return Some(self.text.whole()),
            KeyValueOperation::Put(_, text) => {
                self.text = Text::default();
                self.text.push(text);
            }
            KeyValueOperation::Append(_, text) => self.text.push(text),
        }
        None
    }

    fn is_read_only(operation: &KeyValueOperation, _: Option<&Option<String>>) -> bool {
        matches!(operation, KeyValueOperation::Get(_))
    }

    fn key(operation: &KeyValueOperation) -> Option<String> {
        use KeyValueOperation::{Append, Get, Put};
        let (Get(key) | Put(key, _) | Append(key, _)) = operation;
        Some(key.clone())
    }

    fn bytes_copied(&self, operation: &KeyValueOperation) -> usize {
        match operation {
            KeyValueOperation::Get(_) => self.text.len(),
            KeyValueOperation::Put(_, text) | KeyValueOperation::Append(_, text) => text.len(),
        }
    }

    fn show_operation(operation: &KeyValueOperation) -> String {
        match operation {
            KeyValueOperation::Get(_) => "get".into(),
            KeyValueOperation::Put(_, text) => format!("put {}", show(text)),
            KeyValueOperation::Append(_, text) => format!("append {}", show(text)),
        }
    }

    fn show_output(output: &Option<String>) -> String {
        output.as_ref().map_or("ok".into(), show)
    }
}
