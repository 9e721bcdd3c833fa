//! Encoded values as a story shows them.

use std::fmt::Write;

use rmpv::Value;
use shakedown_node::backend::Data;

/// The most characters of a value that a story shows.
const WIDTH: usize = 110;

/// The tree of values in `bytes`, which is nil if they hold none.
pub(crate) fn tree(mut bytes: &[u8]) -> Value {
    rmpv::decode::read_value(&mut bytes).unwrap_or(Value::Nil)
}

/// A message or an event much as Rust would write it: `Vote { term: 2 }`.
pub(crate) fn words(type_name: &str, data: &dyn Data) -> String {
    encoded_in_words(type_name, data.fingerprint().variant, &data.encoded().unwrap_or_default())
}

pub(super) fn encoded_in_words(type_name: &str, variant: Option<&str>, bytes: &[u8]) -> String {
    let whole = tree(bytes);
    let variant = variant.filter(|_| !type_name.starts_with("Reply<"));
    let (name, content) = match (variant, &whole) {
        (Some(variant), Value::Map(entries)) if entries.len() == 1 => (variant, &entries[0].1),
        (Some(variant), Value::String(_)) => (variant, &Value::Nil),
        _ => (type_name, &whole),
    };
    let mut text = String::new();
    write_named(&mut text, name, content);
    match text.char_indices().nth(WIDTH) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}

/// What `told` stands in place of. If that is too long to show, the first value that differs.
pub(crate) fn truth_in_words(type_name: &str, truth: &dyn Data, told: &dyn Data) -> String {
    let whole = words(type_name, truth);
    let [truth, told] = [truth, told].map(|data| tree(&data.encoded().unwrap_or_default()));
    let difference = first_difference(&truth, &told, &Value::Nil).filter(|_| whole.ends_with('…'));
    let Some(values) = difference else { return whole };
    let [field, truth, told] = values.map(|value| {
        let mut text = String::new();
        write_value(&mut text, value);
        text
    });
    format!("{field}: {truth}, not {told}")
}

/// The first named field in which two plain values differ, and those values.
fn first_difference<'a>(a: &'a Value, b: &'a Value, field: &'a Value) -> Option<[&'a Value; 3]> {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.iter().zip(b).find_map(|(a, b)| first_difference(a, b, field))
        }
        (Value::Map(a), Value::Map(b)) => a.iter().find_map(|(key, a)| {
            first_difference(a, &b.iter().find(|(other, _)| other == key)?.1, key)
        }),
        (Value::Array(_) | Value::Map(_), _) | (_, Value::Array(_) | Value::Map(_)) => None,
        _ => (a != b && !field.is_nil()).then_some([field, a, b]),
    }
}

fn write_named(text: &mut String, name: &str, content: &Value) {
    text.push_str(name);
    match content {
        Value::Nil => {}
        Value::Array(items) if items.is_empty() => {}
        Value::Array(items) => write_list(text, "(", items, ")"),
        Value::Map(entries) if as_variant(entries).is_none() => {
            text.push(' ');
            write_value(text, content);
        }
        _ => write_list(text, "(", std::slice::from_ref(content), ")"),
    }
}

fn as_variant(entries: &[(Value, Value)]) -> Option<(&str, &Value)> {
    let [(key, content)] = entries else { return None };
    key.as_str().filter(|name| name.starts_with(char::is_uppercase)).zip(Some(content))
}

fn write_list(text: &mut String, open: &str, items: &[Value], close: &str) {
    text.push_str(open);
    for (index, item) in items.iter().enumerate().take(WIDTH) {
        text.push_str(if index == 0 { "" } else { ", " });
        write_value(text, item);
    }
    text.push_str(close);
}

fn write_value(text: &mut String, value: &Value) {
    match value {
        Value::Nil => text.push_str("none"),
        Value::Array(items) => write_list(text, "[", items, "]"),
        Value::Map(entries) if entries.is_empty() => text.push_str("{}"),
        Value::Map(entries) => {
            if let Some((variant, content)) = as_variant(entries) {
                return write_named(text, variant, content);
            }
            let shown = entries.iter().filter(|(key, _)| key.as_str() != Some("signature"));
            text.push('{');
            for (index, (key, value)) in shown.enumerate().take(WIDTH) {
                text.push_str(if index == 0 { " " } else { ", " });
                write_value(text, key);
                text.push_str(": ");
                write_value(text, value);
            }
            text.push_str(" }");
        }
        Value::String(string) => {
            let string = string.as_str().unwrap_or_default();
            let is_word = string.starts_with(char::is_alphabetic)
                && string.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
            _ = if is_word { write!(text, "{string}") } else { write!(text, "{string:?}") };
        }
        plain => _ = write!(text, "{plain}"),
    }
}

/// `text` on one line, with nothing that a terminal would act on.
pub(crate) fn one_line(text: String) -> String {
    if !text.contains(char::is_control) {
        return text;
    }
    let escape = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}
