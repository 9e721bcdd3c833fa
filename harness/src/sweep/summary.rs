//! From a journal's rows to each cell's statistics, with one cell's values in memory at a time.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_faults::InputError;

use super::{
    Cell, Results, Summary,
    journal::{Mark, Row, Rows},
    plan::Plan,
};
use crate::{Verdict, report::NoteCounts};

/// A cell with more values than this is read several times, for a few metrics each.
const VALUES_IN_MEMORY: u64 = 2 << 20;

/// Fills in the counts and the cells of `results`. `is_whole` says that `rows` are not a shard's.
pub(super) fn summarise(
    plan: &Plan,
    rows: &Rows,
    is_whole: bool,
    results: &mut Results,
) -> Result<(), InputError> {
    let grid = plan.grid();
    let mut spans = vec![(Mark::default(), Mark::default()); grid.cells()];
    let mut acted = vec![BTreeMap::<usize, bool>::new(); grid.cells()];
    let mut note_counts = vec![NoteCounts::default(); grid.cells()];
    results.cells = (0..grid.cells())
        .map(|cell| {
            let keys = grid.axes.iter().map(|axis| axis.key.clone());
            Cell { settings: keys.zip(grid.labels(cell)).collect(), ..Cell::default() }
        })
        .collect();

    let mut reader = rows.clone();
    while let (start, Some(row)) = (reader.mark, reader.next().transpose()?) {
        let (number, _) = plan.locate(row.run);
        let cell = &mut results.cells[number];
        spans[number] = (if cell.runs == 0 { start } else { spans[number].0 }, reader.mark);
        cell.runs += 1;
        cell.failed += u64::from(row.verdict == Verdict::Fail);
        cell.unknown += u64::from(row.verdict == Verdict::Unknown);
        note_counts[number].add_run(row.notes);
        for (fault, did) in row.acted {
            *acted[number].entry(fault).or_default() |= did;
        }
    }
    for (number, cell) in results.cells.iter_mut().enumerate() {
        let own_names = plan.notes.cell_faults.get(&number);
        let find_name = |fault: &usize| {
            own_names.and_then(|names| names.get(fault)).or(plan.notes.required_faults.get(fault))
        };
        let idle = acted[number].iter().filter(|(_, has_acted)| is_whole && !**has_acted);
        cell.idle_faults = idle.filter_map(|(fault, _)| find_name(fault)).cloned().collect();
        // All of a cell's runs need the same faults, so `Row::judged` fails them all.
        if !cell.idle_faults.is_empty() {
            (cell.failed, cell.unknown) = (cell.runs, 0);
        }
        cell.notes = note_counts[number].describe(cell.runs);
    }
    let cells = || results.cells.iter();
    results.failed = cells().map(|cell| cell.failed).sum();
    results.unknown = cells().map(|cell| cell.unknown).sum();
    let idle_faults: BTreeSet<&String> = cells().flat_map(|cell| &cell.idle_faults).collect();
    results.idle_faults = idle_faults.into_iter().cloned().collect();
    results.notes = cells().flat_map(|cell| cell.label_lines(&cell.notes)).collect();

    let rows_of = |cell: usize| rows.between(spans[cell].0, spans[cell].1);
    let metrics: Vec<(usize, &String)> = plan.experiment.metrics.iter().enumerate().collect();
    for (number, cell) in results.cells.iter_mut().enumerate() {
        let baseline = grid.baseline_of(number, &plan.notes.baseline);
        for some in metrics.chunks((VALUES_IN_MEMORY / cell.runs.max(1)).max(1) as usize) {
            cell.metrics.extend(measure(plan, some, rows_of(number), baseline.map(rows_of))?);
        }
    }
    Ok(())
}

/// Summarises these numbered metrics over `rows`, pairing each with the baseline's of its seed.
fn measure(
    plan: &Plan,
    metrics: &[(usize, &String)],
    rows: Rows,
    baseline: Option<Rows>,
) -> Result<Vec<(String, Summary)>, InputError> {
    let nth_seed = |row: &Row| plan.locate(row.run).1;
    let mut samples = vec![(Vec::new(), Vec::new()); metrics.len()];
    let mut baseline = baseline.into_iter().flatten();
    let mut partner = baseline.next().transpose()?;
    for row in rows {
        let row = row?;
        // A shard has some seeds of one cell and others of the next.
        while partner.as_ref().is_some_and(|partner| nth_seed(partner) < nth_seed(&row)) {
            partner = baseline.next().transpose()?;
        }
        let partner = partner.as_ref().filter(|partner| nth_seed(partner) == nth_seed(&row));
        for (&(column, _), (values, differences)) in metrics.iter().zip(&mut samples) {
            let Some(value) = row.values[column] else { continue };
            values.push(value);
            differences.extend(partner.and_then(|partner| Some(value - partner.values[column]?)));
        }
    }
    let summaries = metrics.iter().zip(samples).filter_map(|((_, name), (values, differences))| {
        Some(((*name).clone(), Summary::of(values, &differences)?))
    });
    Ok(summaries.collect())
}
