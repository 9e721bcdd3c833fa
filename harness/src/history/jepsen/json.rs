//! Converts a JSON object to the fields of an event.

use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use super::{
    event::{Fields, Value},
    form::extract_form,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    process: Field,
    r#type: Field,
    f: Field,
    key: Field,
    value: Field,
}

/// Distinguishes an absent field from `null`, which a plain `Option` does not.
#[derive(Default)]
struct Field(Option<Value>);

impl<'de> Deserialize<'de> for Field {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer).map(|json| Self(Some(convert_value(json))))
    }
}

/// The keys of an EDN event are keywords, so a string as the first key identifies JSON.
pub(super) fn starts_with_object(text: &str) -> bool {
    text.strip_prefix('{').is_some_and(|members| members.trim_start().starts_with('"'))
}

/// Parses the object at the start of `text`, and returns the remaining text with it.
pub(super) fn parse_fields(text: &str) -> Result<(Fields, &str), String> {
    let source = extract_form(text)?;
    let object: Object = serde_json::from_str(&source)
        .map_err(|error| format!("invalid JSON: {error} of this event"))?;
    let fields = Fields {
        process: object.process.0,
        event_type: object.r#type.0,
        function: object.f.0,
        key: object.key.0,
        value: object.value.0,
    };
    Ok((fields, &text[source.len()..]))
}

fn convert_value(json: Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(value) => Value::Token(value.to_string()),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| Value::Token(number.to_string()), Value::Integer)
        }
        Json::String(text) => Value::String(text),
        Json::Array(items) => Value::List(items.into_iter().map(convert_value).collect()),
        Json::Object(_) => Value::Unsupported("an object"),
    }
}
