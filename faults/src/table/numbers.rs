//! Numbers, whose point or comma may mark decimals or group thousands.

use std::ops::Deref;

use super::Table;
use crate::InputError;

/// Reads a number with a decimal point or a decimal comma. A comma before exactly three digits
/// could group thousands, and is refused.
pub fn number(cell: &str) -> Result<f64, InputError> {
    if let Some(halves) = ambiguous_halves(cell, ',') {
        return Err(ambiguous(cell, halves));
    }
    let value = cell.replacen(',', ".", 1).parse::<f64>().ok().filter(|value| value.is_finite());
    value.ok_or_else(|| {
        let is_grouped = are_digits(&cell.replace([',', '.', ' ', '\u{a0}', '\u{202f}', '\''], ""));
        let hint = if is_grouped { "; leave out the thousands separators" } else { "" };
        InputError::new(format!("`{cell}` is not a number{hint}"))
    })
}

/// What a table's other numbers show of one such as `1,250` or `1.250`.
pub(crate) struct Marks {
    comma_is_decimal: bool,
    point_may_group: bool,
}

impl Marks {
    /// `cells` are those of `table` that hold numbers.
    pub fn of(table: Table<'_>, cells: impl Iterator<Item = String>) -> Self {
        let (mut comma, mut point, mut hundreds, mut padded) = (false, false, false, false);
        for cell in cells.filter(|cell| number(cell).is_ok()) {
            let could_group = ambiguous_halves(&cell, '.').is_some();
            comma |= cell.contains(',');
            point |= cell.contains('.') && !could_group;
            hundreds |= cell.len() == 3 && are_digits(&cell);
            padded |= could_group && cell.ends_with('0');
        }
        // Spreadsheets write semicolons where the comma is decimal. And what pads decimals with
        // zeros, as in 1.200, would not write 850 without any.
        let hints = match table.separator {
            b';' => true,
            b',' => comma,
            _ => comma || (hundreds && padded),
        };
        Self { comma_is_decimal: comma, point_may_group: hints && !point }
    }
}

/// `cell` with no doubt left about its mark. `marks` is looked at only if there is some.
pub(crate) fn settled(
    cell: &str,
    marks: &impl Deref<Target = Marks>,
) -> Result<String, InputError> {
    match (ambiguous_halves(cell, ','), ambiguous_halves(cell, '.')) {
        (Some((whole, part)), _) if marks.comma_is_decimal => Ok(format!("{whole}.{part}")),
        (_, Some(halves)) if marks.point_may_group => Err(ambiguous(cell, halves)),
        _ => Ok(cell.to_owned()),
    }
}

fn ambiguous(cell: &str, (whole, part): (&str, &str)) -> InputError {
    InputError::new(format!("`{cell}` is ambiguous; write {whole}{part} or {whole}.{part}0"))
}

fn ambiguous_halves(cell: &str, mark: char) -> Option<(&str, &str)> {
    cell.split_once(mark).filter(|(whole, part)| {
        let could_lead = are_digits(whole) && whole.len() <= 3 && !whole.starts_with('0');
        could_lead && are_digits(part) && part.len() == 3
    })
}

fn are_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
