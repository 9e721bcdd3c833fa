//! Reading and decoding text files.

use std::{fs::File, io::Read, path::Path};

use encoding_rs::{Encoding, UTF_8};
use quick_xml::{encoding::detect_encoding, events::Event};
use unicode_normalization::UnicodeNormalization;

use crate::InputError;

/// The largest file that is read, in bytes.
pub const MAX_FILE_SIZE: u64 = 256 << 20;
/// A line takes many times its size once it is split into cells.
const MAX_LINE_SIZE: usize = 1 << 20;

/// Reads a text file, which is UTF-8 or UTF-16 with a byte-order mark, in its [`composed`] form.
/// It refuses a pipe or a device, which would not give the next run the same text.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    check_regular_file(path)?;
    read_once(path, MAX_FILE_SIZE).map(composed)
}

/// Reads an XML file as [`read_text`] does, in the encoding that it declares. A byte-order mark
/// overrides the declaration, and an encoding that the WHATWG standard lacks is read as UTF-8.
pub fn read_xml(path: &Path) -> Result<String, InputError> {
    check_regular_file(path)?;
    let bytes = read_bytes(path, MAX_FILE_SIZE)?;
    let encoding = match quick_xml::Reader::from_reader(bytes.trim_ascii_start()).read_event() {
        // A declaration that is readable as ASCII is not in UTF-16, whatever it states.
        Ok(Event::Decl(declaration)) => declaration.encoder().map(Encoding::output_encoding),
        _ => detect_encoding(&bytes).map(|detected| detected.encoding()),
    };
    decode_text(path, &bytes, encoding.unwrap_or(UTF_8)).map(composed)
}

/// `text` in Unicode's normal form C, so that a name is the same whether its accents were saved
/// with their letters or after them.
pub fn composed(text: String) -> String {
    if text.is_ascii() { text } else { text.nfc().collect() }
}

/// Reads text of at most `limit` bytes, which may come from a pipe, and changes no character.
pub fn read_once(path: &Path, limit: u64) -> Result<String, InputError> {
    decode_text(path, &read_bytes(path, limit)?, UTF_8)
}

fn check_regular_file(path: &Path) -> Result<(), InputError> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
        let cause = "is a pipe or a device, but it is read more than once; save it to a file";
        return Err(InputError::new(format!("{} {cause}", path.display())));
    }
    Ok(())
}

fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, InputError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| build_read_error(path, &error))?;
    if bytes.len() as u64 > limit {
        let (path, mebibytes) = (path.display(), limit >> 20);
        return Err(InputError::new(format!("{path} is over the limit of {mebibytes} MiB")));
    }
    Ok(bytes)
}

/// A byte-order mark overrides `encoding`. Malformed sequences become U+FFFD.
fn decode_text(
    path: &Path,
    bytes: &[u8],
    encoding: &'static Encoding,
) -> Result<String, InputError> {
    match encoding.decode(bytes) {
        (text, _, true) if text.contains('\0') => Err(InputError::new(format!(
            "{} is not text; unpack an archive, or save a spreadsheet as CSV",
            path.display()
        ))),
        (text, ..) => Ok(text.into_owned()),
    }
}

/// Refuses a text that has a record on each line if a line is too long to be one.
pub fn check_lines(text: &str) -> Result<(), InputError> {
    let is_long = |line: &str| line.split('\r').any(|part| part.len() > MAX_LINE_SIZE);
    match text.lines().position(|line| line.len() > MAX_LINE_SIZE && is_long(line)) {
        Some(index) => {
            Err(InputError::new(format!("line {} is over the limit of 1 MiB", index + 1)))
        }
        None => Ok(()),
    }
}

/// Refuses a name or a value that lost a character when its file was decoded, since it could then
/// pass for another. Comments and unused cells may be in any encoding.
pub fn check_intact(value: &str) -> Result<(), InputError> {
    match value.contains(char::REPLACEMENT_CHARACTER) {
        true => Err(InputError::new(format!("`{value}` is not UTF-8; save the file as UTF-8"))),
        false => Ok(()),
    }
}

fn build_read_error(path: &Path, error: &std::io::Error) -> InputError {
    let directory =
        path.parent().filter(|directory| *directory != Path::new("")).unwrap_or(Path::new("."));
    let siblings = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let siblings = siblings.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let hint = crate::nearest(&name, siblings)
        .filter(|_| error.kind() == std::io::ErrorKind::NotFound)
        .map_or(String::new(), |nearest| format!("; did you mean `{nearest}`?"));
    InputError::new(format!("cannot read {}: {error}{hint}", path.display()))
}
