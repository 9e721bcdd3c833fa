//! Converts the EDN that `clojure_reader` parses to values and fields.

use clojure_reader::{
    edn::{self, Edn},
    error::Code,
};

use super::{
    event::{Fields, Value},
    form::extract_form,
};

/// Parses the first value of `text`, and returns the remaining text with it.
pub(super) fn parse_value(text: &str) -> Result<(Value, &str), String> {
    parse_form(text, convert_value)
}

/// Parses the map or record at the start of `text`, and returns the remaining text with it.
pub(super) fn parse_fields(text: &str) -> Result<(Fields, &str), String> {
    let (fields, remainder) = parse_form(text, |form| {
        let Edn::Map(entries) = strip_tags(form) else {
            return Err(format!("expected one event as a map, found {}", convert_value(form)));
        };
        let get_field = |name| entries.get(&Edn::key(name)).map(convert_value);
        Ok(Fields {
            process: get_field("process"),
            event_type: get_field("type"),
            function: get_field("f"),
            key: get_field("key"),
            value: get_field("value"),
        })
    })?;
    Ok((fields?, remainder))
}

fn parse_form<T>(text: &str, convert: impl FnOnce(&Edn<'_>) -> T) -> Result<(T, &str), String> {
    let source = extract_form(text)?;
    let (form, remainder) = edn::read(&source).map_err(|error| describe_error(&error.code))?;
    Ok((convert(&form), &text[source.len() - remainder.len()..]))
}

/// A tag only names the type of its value, as in `#jepsen.history.Op{...}`.
fn strip_tags<'a, 'e>(mut form: &'a Edn<'e>) -> &'a Edn<'e> {
    while let Edn::Tagged(_, value) = form {
        form = value;
    }
    form
}

fn convert_value(form: &Edn<'_>) -> Value {
    match strip_tags(form) {
        Edn::Nil => Value::Nil,
        Edn::Int(number) => Value::Integer(*number),
        Edn::BigInt(number) => i64::try_from(number)
            .map_or(Value::Unsupported("an integer of more than 64 bits"), Value::Integer),
        Edn::Str(text) => Value::String(text.to_string()),
        Edn::Double(number) => Value::Token(format!("{:?}", number.0)),
        token @ (Edn::Key(_) | Edn::Symbol(_) | Edn::Bool(_)) => Value::Token(token.to_string()),
        Edn::Vector(items) | Edn::List(items) => {
            Value::List(items.iter().map(convert_value).collect())
        }
        Edn::Map(_) => Value::Unsupported("a map"),
        Edn::Set(_) => Value::Unsupported("a set"),
        _ => Value::Unsupported("a character, a ratio or a decimal"),
    }
}

fn describe_error(code: &Code) -> String {
    let cause = match code {
        Code::UnexpectedEOF => "a string or a collection is not closed, or a key has no value",
        Code::UnmatchedDelimiter(delimiter) => &format!("unmatched `{delimiter}`"),
        Code::HashMapDuplicateKey => "a map has the same key twice",
        Code::SetDuplicateKey => "a set has the same element twice",
        Code::InvalidEscape => r#"a string has an escape other than \n, \r, \t, \" and \\"#,
        Code::InvalidNumber | Code::InvalidRadix(_) => "a number is malformed",
        Code::InvalidChar => "a character literal is malformed",
        Code::InvalidKeyword => "a keyword has no name",
        Code::InvalidTag => "`#` is not followed by a tag",
        other => &format!("{other:?}"),
    };
    format!("invalid EDN: {cause}")
}
