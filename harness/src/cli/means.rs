//! A sweep's means, as a terminal shows them.

use crate::sweep::{Cell, Results};

/// The most cells whose means are printed.
const MAX_PRINTED: usize = 24;
const LINE_WIDTH: usize = 100;

pub(super) fn few_means(Results { cells, .. }: &Results) -> String {
    if cells.len() <= MAX_PRINTED { means(cells) } else { String::new() }
}

/// Each cell's mean for each metric, in as many tables as the width of a line needs.
fn means(cells: &[Cell]) -> String {
    let column = |heading: &str, texts: Vec<String>| -> Vec<String> {
        let texts = [vec![heading.to_owned()], texts].concat();
        let width = texts.iter().map(|text| text.chars().count()).max().unwrap_or(0) + 2;
        texts.iter().map(|text| format!("{text:width$}")).collect()
    };
    let join = |table: &mut Vec<String>, column: Vec<String>| {
        table.iter_mut().zip(column).for_each(|(line, text)| *line += &text);
    };
    let mut keys = vec![String::new(); cells.len() + 1];
    for (index, (key, _)) in cells[0].settings.iter().enumerate() {
        let values = cells.iter().map(|cell| cell.settings[index].1.clone());
        join(&mut keys, column(key, values.collect()));
    }
    let metrics: std::collections::BTreeSet<_> =
        cells.iter().flat_map(|cell| cell.metrics.keys()).collect();
    let mut tables: Vec<Vec<String>> = Vec::new();
    for metric in metrics {
        let mean =
            |cell: &Cell| cell.metrics.get(metric).map_or("-".into(), |of| of.estimate.to_string());
        let means = column(metric, cells.iter().map(mean).collect());
        if tables.last().is_none_or(|table| table[0].len() + means[0].len() > LINE_WIDTH) {
            tables.push(keys.clone());
        }
        join(tables.last_mut().expect("just made"), means);
    }
    let lines =
        tables.iter().flat_map(|table| table.iter().map(|line| line.trim_end()).chain([""]));
    lines.fold("Means ± 95% confidence\n\n".to_owned(), |text, line| text + line + "\n")
}
