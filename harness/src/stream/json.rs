//! Encoded values as JSON.

use std::borrow::Cow;

use rmpv::ValueRef;
use serde::{Serialize, Serializer};

/// Writes the value in `bytes`, which is null if they hold none.
pub(super) fn serialize<S: Serializer>(mut bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    Json(&rmpv::decode::read_value_ref(&mut bytes).unwrap_or(ValueRef::Nil)).serialize(serializer)
}

/// A value in JSON's terms, where keys are text and bytes are numbers.
struct Json<'a>(&'a ValueRef<'a>);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            ValueRef::F32(number) => serializer.serialize_f64((*number).into()),
            ValueRef::String(text) => text.into_str().serialize(serializer),
            ValueRef::Binary(bytes) | ValueRef::Ext(_, bytes) => serializer.collect_seq(*bytes),
            ValueRef::Array(items) => serializer.collect_seq(items.iter().map(Json)),
            ValueRef::Map(entries) => serializer
                .collect_map(entries.iter().map(|(key, value)| (text_of(key), Json(value)))),
            ValueRef::Integer(number) => match number.as_u64() {
                Some(natural) => serializer.serialize_u64(natural),
                None => number.as_i64().serialize(serializer),
            },
            ValueRef::F64(number) => serializer.serialize_f64(*number),
            ValueRef::Boolean(truth) => serializer.serialize_bool(*truth),
            ValueRef::Nil => serializer.serialize_unit(),
        }
    }
}

fn text_of<'a>(key: &ValueRef<'a>) -> Cow<'a, str> {
    let text = if let ValueRef::String(text) = key { text.into_str() } else { None };
    text.map_or_else(|| key.to_owned().to_string().into(), Cow::from)
}
