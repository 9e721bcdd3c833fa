//! The tables and the report, from a journal that has every row.

use std::path::Path;

use shakedown_faults::InputError;

use super::{
    Percentiles, Results, Summary,
    grid::Axis,
    journal::{Row, Rows},
    page,
    plan::Plan,
    sheet::Sheet,
    summary::summarise,
};
use crate::{Shard, batch::Folder};

const NOTES: &str = "notes";
/// Separates the notes within a field.
const NOTE_SEPARATOR: &str = " | ";

const SUMMARY_HEADINGS: [&str; 22] = [
    "metric",
    "n",
    "failed",
    "mean",
    "sd",
    "ci95_low",
    "ci95_high",
    "min",
    "p5",
    "p25",
    "p50",
    "p75",
    "p95",
    "p99",
    "max",
    "baseline",
    "diff_n",
    "diff_mean",
    "diff_ci95_low",
    "diff_ci95_high",
    "unknown",
    NOTES,
];

pub(super) fn publish(
    folder: &mut Folder,
    plan: &Plan,
    mut results: Results,
) -> Result<Results, InputError> {
    let shard = folder.manifest.shard;
    let rows = Rows::new(&folder.path, plan, shard);
    summarise(plan, &rows, shard == Shard::WHOLE, &mut results)?;
    let [runs, summary, failures, report] =
        ["runs.csv", "summary.csv", "failures.csv", "report.html"]
            .map(|name| folder.path.join(name));
    let judge = |row: Row| {
        let (cell, _) = plan.locate(row.run);
        row.judged(&results.cells[cell].idle_faults)
    };
    write_runs(&runs, &failures, plan, rows.map(|row| row.map(judge)))?;
    write_summary(&summary, plan, &results)?;
    page::write(&report, folder, plan, &results)?;
    folder.finish()?;
    Ok(Results { finished: true, files: vec![runs, summary, failures, report], ..results })
}

fn headings<'a>(plan: &'a Plan, others: &[&'a str]) -> Vec<&'a str> {
    plan.grid().axes.iter().map(Axis::heading).chain(others.iter().copied()).collect()
}

fn write_runs(
    runs: &Path,
    failures: &Path,
    plan: &Plan,
    rows: impl Iterator<Item = Result<Row, InputError>>,
) -> Result<(), InputError> {
    let mut columns = headings(plan, &["seed", "verdict"]);
    let heading = |metric: &String| match columns.contains(&metric.as_str()) || metric == NOTES {
        true => format!("metrics.{metric}"),
        false => metric.clone(),
    };
    let metrics: Vec<String> = plan.experiment.metrics.iter().map(heading).collect();
    columns.extend(metrics.iter().map(String::as_str).chain([NOTES]));
    let mut runs = Sheet::create(runs, &columns)?;
    let mut failures = Sheet::create(failures, &headings(plan, &["seed", "property", "detail"]))?;
    let labels: Vec<_> = (0..plan.grid().cells()).map(|cell| plan.grid().labels(cell)).collect();
    for row in rows {
        let row = row?;
        let (labels, seed) = (&labels[plan.locate(row.run).0], row.seed.to_string());
        runs.texts(labels).texts([&seed, &row.verdict.to_string()]).numbers(row.values);
        runs.texts([row.notes.join(NOTE_SEPARATOR)]).end_row();
        if let Some(failure) = row.failure {
            failures.texts(labels).texts([seed, failure.property, failure.detail]).end_row();
        }
    }
    failures.finish()?;
    runs.finish()
}

fn write_summary(path: &Path, plan: &Plan, results: &Results) -> Result<(), InputError> {
    let ends = |interval: Option<(f64, f64)>| <[_; 2]>::from(interval.unzip());
    let mut sheet = Sheet::create(path, &headings(plan, &SUMMARY_HEADINGS))?;
    let baseline = plan.baseline();
    for cell in &results.cells {
        for metric in &plan.experiment.metrics {
            let Some(Summary { estimate, percentiles, difference }) = cell.metrics.get(metric)
            else {
                continue;
            };
            let Percentiles { min, p5, p25, p50, p75, p95, p99, max } = *percentiles;
            sheet.texts(cell.settings.iter().map(|(_, value)| value)).texts([metric]);
            sheet.numbers([estimate.n as f64, cell.failed as f64, estimate.mean]);
            sheet.numbers([estimate.sd]).numbers(ends(estimate.ci95));
            sheet.numbers([min, p5, p25, p50, p75, p95, p99, max]).texts([&baseline]);
            sheet.numbers([difference.map(|of| of.n as f64), difference.map(|of| of.mean)]);
            sheet.numbers(ends(difference.and_then(|of| of.ci95))).numbers([cell.unknown as f64]);
            sheet.texts([cell.notes.join(NOTE_SEPARATOR)]).end_row();
        }
    }
    sheet.finish()
}
