//! The list of values that `--vary` takes.

use shakedown_faults::InputError;

/// Splits at the commas that are outside brackets, braces, parentheses and quotes.
pub(crate) fn split_values(text: &str) -> Result<Vec<&str>, InputError> {
    let (mut values, mut start, mut closers) = (Vec::new(), 0, Vec::new());
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (character, closers.last().copied()) {
            ('\\', Some('"')) => _ = characters.next(),
            (_, Some(closer)) if character == closer => _ = closers.pop(),
            (_, Some('"' | '\'')) => {}
            // An apostrophe within a word opens nothing.
            ('\'', _) if text[..at].ends_with(char::is_alphanumeric) => {}
            ('"' | '\'', _) => closers.push(character),
            ('(', _) => closers.push(')'),
            ('[', _) => closers.push(']'),
            ('{', _) => closers.push('}'),
            (')' | ']' | '}', _) => {
                return Err(InputError::new(format!("`{character}` closes nothing")));
            }
            (',', None) => {
                values.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    values.push(&text[start..]);
    match closers.last() {
        Some(closer) => Err(InputError::new(format!("a closing `{closer}` is missing"))),
        None => Ok(values),
    }
}

/// `value` as `--vary` reads it back. One that came from Rust may hold a bare comma.
pub(super) fn one_value(value: &str) -> String {
    match split_values(value).as_deref() {
        Ok([_]) => value.to_owned(),
        _ => toml::Value::from(value).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::split_values;

    #[test]
    fn values_split_only_at_outer_commas() {
        let values =
            ["1", "weibull(9s, 0.7)", r#"["a", "b]"]"#, "{ a = 1, b = 2 }", "'x,y'", "it's"];
        assert_eq!(split_values(&values.join(",")).unwrap(), values);
        assert_eq!(split_values(r#""a\",b",c"#).unwrap(), [r#""a\",b""#, "c"]);
        for unbalanced in ["[1,2", "1),2", "\"a,b", "(1]"] {
            assert!(split_values(unbalanced).is_err(), "{unbalanced}");
        }
    }
}
