//! Enforces the size and nesting limits on one EDN or JSON form before a library parses it.

const MAX_DEPTH: usize = 32;
const MAX_FORM_BYTES: usize = 1 << 20;

/// Returns `text` up to the delimiter that closes its first collection.
///
/// Clojure also prints `##Inf`, `#'var` and `#"regex"`, which the EDN library rejects. Their
/// prefixes are overwritten so that they parse as symbols and strings; byte offsets do not change.
pub(super) fn extract_form(text: &str) -> Result<String, String> {
    let (mut form, mut depth) = (String::new(), 0_usize);
    let (mut in_string, mut in_comment) = (false, false);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        form.push(character);
        match character {
            _ if form.len() > MAX_FORM_BYTES => {
                return Err("the event is over the limit of 1 MiB, or is not closed".into());
            }
            _ if in_comment => in_comment = character != '\n',
            '\\' => form.extend(characters.next()),
            '"' if !in_string && form.ends_with("#\"") => {
                form.replace_range(form.len() - 2.., " \"");
                in_string = true;
            }
            '"' => in_string = !in_string,
            _ if in_string => {}
            '#' | '\'' if form[..form.len() - 1].ends_with('#') => {
                form.replace_range(form.len() - 2.., "__");
            }
            ';' => in_comment = true,
            '[' | '(' | '{' if depth == MAX_DEPTH => {
                return Err(format!("collections are nested more than {MAX_DEPTH} deep"));
            }
            '[' | '(' | '{' => depth += 1,
            ']' | ')' | '}' if depth <= 1 => break,
            ']' | ')' | '}' => depth -= 1,
            _ => {}
        }
    }
    Ok(form)
}
